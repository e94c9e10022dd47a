//! Where a handle's kernel comes from.

use crate::{Module, Target, module::Entry};

/// Marks a [`Kernel`](crate::Kernel) whose code is part of the program, which makes it `Copy`.
#[derive(Clone, Copy, Debug)]
pub struct Embedded(pub(crate) &'static Module, pub(crate) usize);

impl Embedded {
    /// The kernel or variable at this position of a module.
    #[doc(hidden)]
    pub const fn __at(module: &'static Module, index: usize) -> Self {
        Self(module, index)
    }
}

/// What holds a [`Kernel`](crate::Kernel)'s code. The trait is sealed.
pub trait Holder {
    #[doc(hidden)]
    fn origin(&self) -> Origin<'_>;
}

impl Holder for Embedded {
    #[inline]
    fn origin(&self) -> Origin<'_> {
        Origin::Embedded(*self)
    }
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Embedded(Embedded),
    #[cfg(feature = "dynamic")]
    Dynamic(&'a crate::dynamic::Module, &'a Entry),
    #[cfg(not(feature = "dynamic"))]
    #[allow(dead_code)]
    Never(&'a std::convert::Infallible),
}

impl<'a> Origin<'a> {
    #[inline]
    pub(crate) fn kernel(self) -> &'a Entry {
        match self {
            Self::Embedded(Embedded(module, index)) => &module.kernels[index],
            #[cfg(feature = "dynamic")]
            Self::Dynamic(_, entry) => entry,
            #[cfg(not(feature = "dynamic"))]
            Self::Never(never) => match *never {},
        }
    }

    pub(crate) fn source(self) -> &'a dyn Source {
        match self {
            Self::Embedded(Embedded(module, _)) => module,
            #[cfg(feature = "dynamic")]
            Self::Dynamic(module, _) => module,
            #[cfg(not(feature = "dynamic"))]
            Self::Never(never) => match *never {},
        }
    }

    #[cfg(feature = "cpu")]
    pub(crate) fn embedded(self) -> Option<Embedded> {
        if let Self::Embedded(place) = self {
            Some(place)
        } else {
            None
        }
    }
}

/// A module of either kind, as the loader sees it.
pub(crate) trait Source {
    fn name(&self) -> &str;

    /// All its images.
    fn targets(&self) -> Vec<Target>;

    /// What to hand to the driver for a card, or nothing if it has no code at all.
    fn loadable(&self, card: crate::Arch) -> Option<crate::gpu::Loadable<'_>>;

    fn is_check_only(&self) -> bool {
        false
    }

    /// The images that have this kernel or variable.
    fn targets_with(&self, entry: &Entry) -> Vec<Target> {
        self.targets()
            .into_iter()
            .filter(|target| entry.archs.contains(&target.arch()))
            .collect()
    }
}
