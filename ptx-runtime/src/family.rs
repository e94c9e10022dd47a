//! Groups of kernels, of which one is picked by a type or by a name.

use crate::{Error, Kernel, origin::Embedded};
use std::{
    any::{TypeId, type_name},
    fmt,
    marker::PhantomData,
};

/// What `kernel!` tells of a family.
///
/// # Safety
///
/// `find` must give, for the id of `K`, only a kernel whose signature is that of `SignatureFor<K>`.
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
/// Only `kernel!` may implement it, after it has checked that member.
#[diagnostic::on_unimplemented(
    message = "the kernel family `{Self}` has no member for `{K}`",
    note = "add it to the family's `#[symbol(…)]`, or in generic code use the handle's `of::<T>()`"
)]
pub unsafe trait Has<K> {
    #[doc(hidden)]
    const PLACE: Embedded;
}

/// Kernels that differ in their element types. The key is one type, or a tuple of them.
///
/// For `fn add<T>`, `kernel!` makes the marker type `AddFamily` and the handle `ADD: Family<AddFamily>`.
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
        let place = F::find(TypeId::of::<K>())
            .ok_or_else(|| missing(F::NAME, type_name::<K>(), F::KEYS.iter().copied()))?;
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

/// Kernels with one signature, picked by name at run time.
pub struct KernelSet<S> {
    name: &'static str,
    /// Sorted by name.
    members: &'static [(&'static str, Embedded)],
    check_only: bool,
    signature: PhantomData<fn() -> S>,
}

impl<S> KernelSet<S> {
    /// # Safety
    ///
    /// `S` must be the signature of every member.
    #[doc(hidden)]
    pub const unsafe fn __new(
        name: &'static str,
        members: &'static [(&'static str, Embedded)],
        check_only: bool,
    ) -> Self {
        Self {
            name,
            members,
            check_only,
            signature: PhantomData,
        }
    }

    /// The member with this whole C++ name. Keep the handle to skip the search next time.
    pub fn by_name(self, name: &str) -> Result<Kernel<S>, Error> {
        let found = self.members.binary_search_by_key(&name, |(known, _)| known);
        let position = found.map_err(|_| match self.members {
            [] if self.check_only => Error::CheckOnly { name: name.into() },
            _ => missing(self.name, name, self.names()),
        })?;
        // SAFETY: every member has this signature, by `__new`'s contract.
        Ok(unsafe { Kernel::__new(self.members[position].1) })
    }

    /// The members' names, in alphabetical order.
    pub fn names(self) -> impl ExactSizeIterator<Item = &'static str> + use<S> {
        self.members.iter().map(|(name, _)| *name)
    }
}

#[cold]
pub(crate) fn missing<'a>(
    owner: &str,
    asked: &str,
    available: impl Iterator<Item = &'a str>,
) -> Error {
    Error::NoSuchKernel {
        owner: owner.into(),
        asked: asked.into(),
        available: available.map(String::from).collect(),
    }
}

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

impl<S> Clone for KernelSet<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for KernelSet<S> {}

impl<S> fmt::Debug for KernelSet<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KernelSet").field(&self.name).finish()
    }
}
