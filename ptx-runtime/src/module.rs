//! Embedded modules and their kernels, as `embed!` describes them.

use crate::{
    Arch, Error, Target, Version,
    gpu::{self, Library, Loadable, Loaded, PerDevice, cudarc::CudaContext},
    origin::Source,
};
use std::{borrow::Cow, ffi::CStr, fmt, sync::OnceLock};

/// Gives embedded bytes the alignment that the driver expects.
#[repr(C, align(8))]
pub struct Aligned<Bytes: ?Sized>(pub Bytes);

/// A module's device code.
pub struct Fatbin {
    /// The package and the content hash. Modules that agree in it are loaded once.
    pub identity: &'static str,
    /// The bytes.
    pub bytes: &'static Aligned<[u8]>,
    /// The images in them.
    pub targets: &'static [Target],
    /// The oldest driver that can read them.
    pub min_driver: Version,
    /// The version of the PTX in them.
    pub ptx_version: Option<Version>,
}

/// One kernel or variable of a module.
pub struct Entry {
    pub(crate) symbol: Cow<'static, CStr>,
    pub(crate) name: Cow<'static, str>,
    /// The architectures that have it, whether or not their code is embedded.
    pub(crate) archs: Cow<'static, [Arch]>,
    pub(crate) required_block: Option<[u32; 3]>,
    /// What `__launch_bounds__` allows. On a GPU the driver tells.
    #[cfg_attr(not(feature = "cpu"), allow(dead_code))]
    pub(crate) max_threads: u32,
    pub(crate) loaded: PerDevice<Loaded>,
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
            loaded: PerDevice::new(),
        }
    }

    /// `symbol` comes from an image, so it has no NUL.
    #[cfg(feature = "dynamic")]
    pub(crate) fn owned(
        symbol: &str,
        name: &str,
        archs: Vec<Arch>,
        required_block: Option<[u32; 3]>,
    ) -> Self {
        let (symbol, name) = (
            std::ffi::CString::new(symbol).unwrap_or_default().into(),
            name.to_owned().into(),
        );
        Self {
            symbol,
            name,
            archs: archs.into(),
            required_block,
            max_threads: 1024,
            loaded: PerDevice::new(),
        }
    }
}

/// The code of one source file, embedded in the program. [`modules!`](crate::modules) lists them.
///
/// It is loaded when one of its kernels or variables is first used.
pub struct Module {
    name: &'static str,
    fatbin: Option<Fatbin>,
    pub(crate) check_only: bool,
    pub(crate) kernels: &'static [Entry],
    pub(crate) variables: &'static [Entry],
    opencl: Option<&'static str>,
    #[cfg(feature = "cpu")]
    pub(crate) cpu: Option<&'static crate::cpu::CpuTable>,
    library: OnceLock<Library>,
}

impl Module {
    /// # Safety
    ///
    /// The bytes must be a whole fatbin, and the entries must describe it.
    #[doc(hidden)]
    pub const unsafe fn __new(
        name: &'static str,
        fatbin: Option<Fatbin>,
        check_only: bool,
        [kernels, variables]: [&'static [Entry]; 2],
        opencl: Option<&'static str>,
    ) -> Self {
        Self {
            name,
            fatbin,
            check_only,
            kernels,
            variables,
            opencl,
            #[cfg(feature = "cpu")]
            cpu: None,
            library: OnceLock::new(),
        }
    }

    /// # Safety
    ///
    /// The table must be the one that was compiled for this module's entries.
    #[doc(hidden)]
    #[cfg(feature = "cpu")]
    pub const unsafe fn __with_cpu(mut self, table: &'static crate::cpu::CpuTable) -> Self {
        self.cpu = Some(table);
        self
    }

    /// A module that stands in for one kernel or variable which this build does not have.
    #[doc(hidden)]
    pub const fn __absent(name: &'static str, check_only: bool, entry: &'static [Entry]) -> Self {
        // SAFETY: there are no bytes.
        unsafe { Self::__new(name, None, check_only, [entry, entry], None) }
    }

    /// The source's stem, or the name that the build gave it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The images that are embedded.
    pub fn targets(&self) -> &'static [Target] {
        self.fatbin.as_ref().map_or(&[], |fatbin| fatbin.targets)
    }

    /// The embedded fatbin; empty if the module has no device code.
    pub fn as_bytes(&self) -> &'static [u8] {
        self.fatbin.as_ref().map_or(&[], |fatbin| &fatbin.bytes.0)
    }

    /// The C++ names of its kernels.
    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &'static str> + use<> {
        self.kernels.iter().map(|entry| &*entry.name)
    }

    /// The text of a `.cl` file with its local includes resolved, for any OpenCL binding.
    pub fn opencl(&self) -> Option<&'static str> {
        self.opencl
    }

    /// Loads every kernel that exists for this context's card, so that no launch has to.
    pub fn preload(&self, context: &CudaContext) -> Result<(), Error> {
        let device = gpu::Device::of(context)?;
        let best = Target::best_for(self.targets().iter().copied(), device.arch());
        // A module that is only for other cards has nothing to load; one that lacks an image is an error.
        let is_wanted = |entry: &&Entry| match best {
            Some(best) => entry.archs.contains(&best.arch()),
            None => self.check_only || device.supports_any(&entry.archs),
        };
        self.kernels
            .iter()
            .filter(is_wanted)
            .try_for_each(|entry| gpu::preload(self, entry, context).map(drop))
    }
}

impl Source for Module {
    fn name(&self) -> &str {
        self.name
    }

    fn targets(&self) -> Vec<Target> {
        Self::targets(self).to_vec()
    }

    fn loadable(&self, _: Arch) -> Option<Loadable<'_>> {
        let &Fatbin {
            identity,
            bytes,
            min_driver,
            ptx_version,
            ..
        } = self.fatbin.as_ref()?;
        Some(Loadable {
            bytes: &bytes.0,
            library: &self.library,
            identity: Some([identity, self.name]),
            min_driver,
            ptx_version,
        })
    }

    fn is_check_only(&self) -> bool {
        self.check_only
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("name", &self.name)
            .field("targets", &self.targets())
            .finish_non_exhaustive()
    }
}
