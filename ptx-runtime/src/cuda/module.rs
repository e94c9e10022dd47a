//! What the loader needs to know of a module, embedded or not, and of its kernels and variables.

use super::{
    capture::CodeOwner,
    kernel::LoadedKernel,
    library::{AnyKernel, Loadable},
    per_device::PerDevice,
};
use ptx_manifest::{Arch, Target};
use std::{borrow::Cow, ffi::CStr};

/// The device code of a module.
pub(crate) trait ModuleCode {
    /// The module's name, for messages.
    fn name(&self) -> &str;

    /// All its images.
    fn targets(&self) -> Vec<Target>;

    /// What to hand to the driver for this entry and compute capability, if there is any code.
    fn loadable(&self, entry: &Entry, arch: Arch) -> Option<Loadable<'_>>;

    /// Whether its crate was built without code on purpose.
    fn is_check_only(&self) -> bool {
        false
    }

    /// What keeps its code loaded, unless that is part of the program.
    fn owner(&self) -> Option<CodeOwner> {
        None
    }

    /// The way to the copy that its launchers use, if it has variables to share with them.
    fn shared_with_launchers(&self) -> Option<AnyKernel> {
        None
    }
}

/// A kernel or variable, with the module that has it.
#[derive(Clone, Copy)]
pub(crate) struct Symbol<'a> {
    pub(crate) module: &'a dyn ModuleCode,
    pub(crate) entry: &'a Entry,
}

impl Symbol<'_> {
    /// The module's images that have it.
    pub(crate) fn targets(self) -> Vec<Target> {
        let mut targets = self.module.targets();
        targets.retain(|target| self.entry.archs.contains(&target.arch()));
        targets
    }
}

/// One kernel or variable of a module.
pub struct Entry {
    /// Its name in the compiled code, which may be mangled.
    pub(crate) symbol: Cow<'static, CStr>,
    /// Its name in C++.
    pub(crate) name: Cow<'static, str>,
    /// The architectures that have it, whether or not their code is embedded.
    pub(crate) archs: Cow<'static, [Arch]>,
    /// The only block that it was compiled for, if there is one.
    pub(crate) required_block: Option<[u32; 3]>,
    /// What `__launch_bounds__` allows. Only the CPU needs it, since on a GPU the driver tells.
    #[cfg_attr(not(feature = "cpu"), allow(dead_code))]
    pub(crate) max_threads: u32,
    /// Which part of a split module has it.
    pub(crate) part: usize,
    /// See [`with_alignments`](Self::with_alignments).
    pub(crate) alignments: &'static [u8],
    /// It is kept here so that a warm launch looks nothing up.
    pub(super) loaded: PerDevice<LoadedKernel>,
}

impl Entry {
    /// An entry that is not loaded yet.
    pub const fn new(
        symbol: &'static CStr,
        name: &'static str,
        archs: &'static [Arch],
        required_block: Option<[u32; 3]>,
        max_threads: u32,
    ) -> Self {
        Self {
            symbol: Cow::Borrowed(symbol),
            name: Cow::Borrowed(name),
            archs: Cow::Borrowed(archs),
            required_block,
            max_threads,
            part: 0,
            alignments: &[],
            loaded: PerDevice::new(),
        }
    }

    /// The same entry in another part than the first.
    pub const fn in_part(mut self, part: usize) -> Self {
        self.part = part;
        self
    }

    /// Sets, for each parameter, the power of two that what it points to is aligned to.
    #[must_use]
    pub const fn with_alignments(mut self, exponents: &'static [u8]) -> Self {
        self.alignments = exponents;
        self
    }

    /// The entry of a kernel that was found in an image at run time.
    #[cfg(feature = "dynamic")]
    pub(crate) fn owned(
        symbol: &str,
        name: &str,
        archs: Vec<Arch>,
        required_block: Option<[u32; 3]>,
    ) -> Self {
        /// What CUDA allows a kernel without launch bounds.
        const MAX_THREADS: u32 = 1024;
        // The symbol was read from an image, so it has no NUL.
        let symbol = std::ffi::CString::new(symbol).unwrap_or_default();
        Self {
            symbol: Cow::Owned(symbol),
            name: Cow::Owned(name.to_owned()),
            archs: Cow::Owned(archs),
            ..Self::new(c"", "", &[], required_block, MAX_THREADS)
        }
    }
}
