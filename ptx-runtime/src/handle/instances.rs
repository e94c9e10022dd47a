//! Groups of kernels, of which one is picked by values.

use super::{
    family::{Has, SignatureFor},
    hole_values::HoleValues,
    instance_table::InstanceTable,
    kernel::Kernel,
};
use crate::error::Error;
use std::{
    any::{TypeId, type_name},
    fmt,
    marker::PhantomData,
};

/// Kernels with the signature `S` that differ in `N` values, such as a template's tile sizes.
///
/// A name in braces in `#[symbol = "…"]` is a *hole*, which the caller fills at run time.
/// [`kernel!`](crate::kernel) checks every kernel that matches the symbol, and defines this handle.
///
#[doc = example!("instances")]
pub struct Instances<S, const N: usize> {
    table: &'static InstanceTable,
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
    #[inline]
    pub fn at(self, values: impl HoleValues<N>) -> Result<Kernel<S>, Error> {
        let place = self.table.find(values.numbers())?;
        // SAFETY: every instance has this signature, by `__new`'s contract.
        Ok(unsafe { Kernel::__new(place) })
    }

    /// Lists the values that have a kernel, in ascending order. `false` is 0 and `true` is 1.
    pub fn values(self) -> impl ExactSizeIterator<Item = [i128; N]> + use<S, N> {
        let instances = self.table.instances.iter();
        instances.map(|instance| std::array::from_fn(|hole| instance.values[hole]))
    }
}

/// What `kernel!` tells of a family with holes.
///
/// # Safety
///
/// `find` must give, for the id of `K`, only kernels whose signature is that of `SignatureFor<K>`.
pub unsafe trait InstanceMembers {
    /// The declaration's name.
    const NAME: &'static str;
    /// The keys as they were written.
    const KEYS: &'static [&'static str];
    /// The instances for a key.
    fn find(key: TypeId) -> Option<&'static InstanceTable>;
}

/// A [`Family`](crate::Family) whose symbols have `N` holes.
///
/// A type picks the [`Instances`], and values then pick one kernel.
///
#[doc = example!("instance_family")]
pub struct InstanceFamily<F, const N: usize>(PhantomData<fn() -> F>);

impl<F: InstanceMembers, const N: usize> InstanceFamily<F, N> {
    #[doc(hidden)]
    pub const __NEW: Self = Self(PhantomData);

    /// Looks up the instances for the key `K` at run time, so the caller needs no [`Has`] bound.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchKernel`] if the family lacks the key `K`. It lists the keys that exist.
    #[inline]
    pub fn of<K: 'static>(self) -> Result<Instances<F::Signature, N>, Error>
    where
        F: SignatureFor<K>,
    {
        let Some(table) = F::find(TypeId::of::<K>()) else {
            let keys = F::KEYS.iter().copied();
            return Err(Error::no_such_kernel(F::NAME, type_name::<K>(), keys));
        };
        // SAFETY: `InstanceMembers` promises this signature for this key.
        Ok(unsafe { Instances::__new(table) })
    }

    /// Returns the instances for the key `K`. The call does not compile if the family lacks it.
    pub const fn member<K>(self) -> Instances<F::Signature, N>
    where
        F: Has<K> + SignatureFor<K>,
    {
        // SAFETY: `Has` promises this signature for this key.
        unsafe { Instances::__new(F::INSTANCES) }
    }
}

// Deriving these traits would require them of the type parameters, which are only markers.
impl<S, const N: usize> Clone for Instances<S, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S, const N: usize> Copy for Instances<S, N> {}

impl<S, const N: usize> fmt::Debug for Instances<S, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.table.symbol;
        f.debug_tuple("Instances").field(&symbol).finish()
    }
}

impl<F, const N: usize> Clone for InstanceFamily<F, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, const N: usize> Copy for InstanceFamily<F, N> {}

impl<F: InstanceMembers, const N: usize> fmt::Debug for InstanceFamily<F, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InstanceFamily").field(&F::NAME).finish()
    }
}
