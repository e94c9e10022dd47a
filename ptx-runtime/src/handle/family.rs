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

/// The signature that a family's member for the key `K` has, or would have.
pub trait SignatureFor<K> {
    /// The tuple of parameter types.
    type Signature;
}

/// Holds where a family has a member for the key `K`.
///
/// # Safety
///
/// Only `kernel!` may implement it, after it has checked that member against the signature that its
/// own implementation of [`SignatureFor`] gives for `K`.
#[diagnostic::on_unimplemented(
    message = "the kernel family `{Self}` has no member for `{K}`",
    note = "add it to the family's `#[symbol(…)]`, or in generic code use the handle's \
            `of::<T>()`"
)]
pub unsafe trait Has<K> {
    /// Where the member is.
    #[doc(hidden)]
    const PLACE: Embedded;

    /// In a family with holes, the member's instances. Its `PLACE` then has no code.
    #[doc(hidden)]
    const INSTANCES: &'static InstanceTable = &InstanceTable::EMPTY;
}

/// Kernels that differ in their element types. The key is one type, or a tuple of them.
///
/// For `fn add<T>`, `kernel!` makes the marker type `AddFamily` and the handle
/// `ADD: Family<AddFamily>`.
pub struct Family<F>(PhantomData<fn() -> F>);

impl<F: Members> Family<F> {
    #[doc(hidden)]
    pub const __NEW: Self = Self(PhantomData);

    /// The member for any key, or an error that lists the keys which have one.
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

    /// The member for a key that is known to have one. It can fill a constant.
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
