//! Groups of kernels, of which one is picked by values.

use super::{copy_handle, hole_values::HoleValues, instance_table::InstanceTable, kernel::Kernel};
use crate::{error::Error, types::check_holes};
use std::{fmt, marker::PhantomData};

/// Kernels with the signature `S` that differ in `N` values, such as a template's tile sizes.
///
/// A name in braces in `#[symbol = "…"]` is a *hole*, which the caller fills at run time.
/// [`kernel!`](crate::kernel) checks every kernel that matches the symbol, and defines this handle.
///
#[doc = example!("instances")]
pub struct Instances<S, const N: usize> {
    pub(crate) table: &'static InstanceTable,
    signature: PhantomData<fn() -> S>,
}

impl<S, const N: usize> Instances<S, N> {
    /// # Safety
    ///
    /// `S` must be the signature of every kernel in the table.
    #[doc(hidden)]
    pub const unsafe fn __new(table: &'static InstanceTable) -> Self {
        Self {
            table,
            signature: PhantomData,
        }
    }

    /// Returns the kernel that has these values in its holes.
    ///
    /// This is one lookup in a constant hash table, and allocates nothing unless it fails.
    ///
    /// # Errors
    ///
    /// - [`Error::NoSuchKernel`] if no kernel has these values. It lists the values that exist.
    /// - [`Error::CheckOnly`] if the crate was built without device code and no kernel is known.
    /// - [`Error::WrongSignature`] if a variant of an enum has another value in C++, or if a word
    ///   and a number are mixed up. Through the declared function, that is a compile error.
    #[inline]
    pub fn at<V: HoleValues<N>>(self, values: V) -> Result<Kernel<S>, Error> {
        if let Some(reason) = check_holes(self.table.holes, &V::TYPES) {
            return Err(Error::WrongSignature {
                kernel: self.table.symbol.into(),
                reason: reason.as_str().into(),
            });
        }
        self.__at(values)
    }

    /// Panics where [`at`](Self::at) would refuse the types, for a wrapper to call in a constant.
    #[doc(hidden)]
    pub const fn __assert_types<V: HoleValues<N>>(self) {
        if let Some(reason) = check_holes(self.table.holes, &V::TYPES) {
            panic!("{}", reason.as_str());
        }
    }

    /// [`at`](Self::at) for values whose types have been checked.
    #[doc(hidden)]
    #[inline]
    pub fn __at(self, values: impl HoleValues<N>) -> Result<Kernel<S>, Error> {
        let place = self.table.find(values.values())?;
        // SAFETY: every instance has this signature, by `__new`'s contract.
        Ok(unsafe { Kernel::__new(place) })
    }

    /// Lists the values that have a kernel, in ascending order. `false` is 0 and `true` is 1,
    /// and a word is its position in its hole's list.
    pub fn values(self) -> impl ExactSizeIterator<Item = [i128; N]> + use<S, N> {
        let instances = self.table.instances.iter();
        instances.map(|instance| std::array::from_fn(|hole| instance.values[hole]))
    }
}

copy_handle!([S, const N: usize] Instances<S, N>);

impl<S, const N: usize> fmt::Debug for Instances<S, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.table.symbol;
        f.debug_tuple("Instances").field(&symbol).finish()
    }
}
