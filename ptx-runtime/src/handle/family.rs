//! Groups of kernels, of which one is picked by a type.

use super::{holder::Embedded, instance_table::InstanceTable, kernel::Kernel};
use crate::error::Error;
use std::{
    any::{TypeId, type_name},
    fmt,
    marker::PhantomData,
};

/// What `kernel!` tells of a family.
///
/// # Safety
///
/// `find` must give, for the id of `K`, only a kernel whose signature is that of
/// `SignatureFor<K>`.
pub unsafe trait Members {
    /// The declaration's name.
    const NAME: &'static str;
    /// The keys as they were written.
    const KEYS: &'static [&'static str];
    /// The member for a key.
    fn find(key: TypeId) -> Option<Embedded>;
}

/// Gives the signature that a [`Family`]'s kernel has for the key `K`, whether or not it exists.
///
/// [`kernel!`](crate::kernel) implements this for each family's marker type.
pub trait SignatureFor<K> {
    /// The tuple of parameter types.
    type Signature;
}

/// The bound which says that a [`Family`] has a kernel for the key `K`.
///
/// Generic code needs it to call the family's function, as the example of [`Family`] shows.
///
/// # Safety
///
/// Only `kernel!` may implement it, after it has checked that member against the signature that its
/// own implementation of [`SignatureFor`] gives for `K`.
#[diagnostic::on_unimplemented(
    message = "the kernel family `{Self}` has no member for `{K}`",
    note = "add it to the family's `#[symbol(…)]`; in generic code, add the bound \
            `{Self}: Has<{K}>` or use the handle's `of::<T>()`"
)]
pub unsafe trait Has<K> {
    /// Where the member is.
    #[doc(hidden)]
    const PLACE: Embedded;

    /// In a family with holes, the member's instances. Its `PLACE` then has no code.
    #[doc(hidden)]
    const INSTANCES: &'static InstanceTable = &InstanceTable::EMPTY;
}

/// Kernels that differ only in their types, such as `add_f32` and `add_i64`.
///
/// A type, called the *key*, picks one of them. With several type parameters, the key is a tuple.
/// For `fn add<T>`, [`kernel!`](crate::kernel) defines the generic function `add`, the marker type
/// `AddFamily` and the handle `ADD: Family<AddFamily>`.
///
#[doc = example!("family")]
pub struct Family<F>(PhantomData<fn() -> F>);

impl<F: Members> Family<F> {
    #[doc(hidden)]
    pub const __NEW: Self = Self(PhantomData);

    /// Looks up the kernel for the key `K` at run time, so the caller needs no [`Has`] bound.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchKernel`] if the family has no kernel for `K`. It lists the keys that have
    /// one.
    #[inline]
    pub fn of<K: 'static>(self) -> Result<Kernel<F::Signature>, Error>
    where
        F: SignatureFor<K>,
    {
        let Some(place) = F::find(TypeId::of::<K>()) else {
            let keys = F::KEYS.iter().copied();
            return Err(Error::no_such_kernel(F::NAME, type_name::<K>(), keys));
        };
        // SAFETY: `Members` promises this signature for this key.
        Ok(unsafe { Kernel::__new(place) })
    }

    /// Returns the kernel for the key `K`. The call does not compile if there is none.
    pub const fn member<K>(self) -> Kernel<F::Signature>
    where
        F: Has<K> + SignatureFor<K>,
    {
        // SAFETY: `Has` promises this signature for this key.
        unsafe { Kernel::__new(F::PLACE) }
    }
}

// Deriving these traits would require them of the type parameter, which is only a marker.
impl<F> Clone for Family<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Family<F> {}

impl<F: Members> fmt::Debug for Family<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Family").field(&F::NAME).finish()
    }
}
