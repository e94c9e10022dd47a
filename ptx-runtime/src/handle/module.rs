//! Embedded modules, as `embed!` describes them.

#[cfg(feature = "cpu")]
use crate::cpu::{self, CpuTable};
use crate::{
    args::Origin,
    cuda::{self, AnyKernel, Entry, Identity, Library, Loadable, ModuleCode},
    cudarc_api::CudaContext,
    device::Device,
    error::Error,
};
use ptx_manifest::{Arch, Target, Version};
use std::{fmt, ops::Range, sync::OnceLock};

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

/// One of the fatbins of a module that was split.
pub struct Part {
    /// Where it lies in the module's bytes.
    bytes: Range<usize>,
    library: OnceLock<Library>,
}

impl Part {
    /// A part that is not loaded yet.
    pub const fn new(bytes: Range<usize>) -> Self {
        Self {
            bytes,
            library: OnceLock::new(),
        }
    }
}

/// The compiled code of one source file, embedded in the program.
///
/// A module is loaded when one of its kernels or variables is first used.
/// [`modules!`](crate::modules) lists all the modules of a crate.
///
#[doc = example!("module")]
pub struct Module {
    name: &'static str,
    fatbin: Option<Fatbin>,
    /// Whether the crate was built without code, so that only its declarations are checked.
    check_only: bool,
    kernels: &'static [Entry],
    variables: &'static [Entry],
    opencl: Option<&'static str>,
    #[cfg(feature = "cpu")]
    cpu: Option<&'static CpuTable>,
    shared_with_launchers: Option<AnyKernel>,
    /// A module that is not split has none, and is loaded into `library`.
    parts: &'static [Part],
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
            shared_with_launchers: None,
            parts: &[],
            library: OnceLock::new(),
        }
    }

    /// # Safety
    ///
    /// The table must be the one that was compiled for this module's entries.
    #[doc(hidden)]
    #[cfg(feature = "cpu")]
    pub const unsafe fn __with_cpu(mut self, table: &'static CpuTable) -> Self {
        self.cpu = Some(table);
        self
    }

    /// # Safety
    ///
    /// The function must be the one that was compiled with this module's host code.
    #[doc(hidden)]
    pub const unsafe fn __shared_with_launchers(mut self, any_kernel: AnyKernel) -> Self {
        self.shared_with_launchers = Some(any_kernel);
        self
    }

    /// # Safety
    ///
    /// Each part must be a whole fatbin at a multiple of 8, with the entries that name it.
    #[doc(hidden)]
    pub const unsafe fn __with_parts(mut self, parts: &'static [Part]) -> Self {
        self.parts = parts;
        self
    }

    /// A module that stands in for one kernel or variable which this build does not have.
    #[doc(hidden)]
    pub const fn __absent(name: &'static str, check_only: bool, entry: &'static [Entry]) -> Self {
        // SAFETY: there are no bytes.
        unsafe { Self::__new(name, None, check_only, [entry, entry], None) }
    }

    /// Returns the source file's name without its extension, or the name that the build script set.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Lists the targets that are embedded. Each is a cubin or PTX.
    pub fn targets(&self) -> &'static [Target] {
        self.fatbin.as_ref().map_or(&[], |fatbin| fatbin.targets)
    }

    /// Returns the embedded fatbin, which is empty if the module has no device code.
    ///
    /// If the build split the module, the bytes are several fatbins, one after another.
    pub fn as_bytes(&self) -> &'static [u8] {
        self.fatbin.as_ref().map_or(&[], |fatbin| &fatbin.bytes.0)
    }

    /// Lists the C++ names of the module's kernels.
    pub fn kernel_names(&self) -> impl ExactSizeIterator<Item = &'static str> + use<> {
        self.kernels.iter().map(|entry| &*entry.name)
    }

    /// Returns the text of a `.cl` file with its local includes resolved, for any OpenCL binding.
    pub fn opencl(&self) -> Option<&'static str> {
        self.opencl
    }

    /// Loads every kernel that exists for this context's GPU, so that no launch has to.
    ///
    /// # Errors
    ///
    /// The errors of [`Kernel::preload`](crate::Kernel::preload). A kernel that exists only for
    /// other GPUs is skipped.
    pub fn preload(&self, context: &CudaContext) -> Result<(), Error> {
        let device = Device::of(context)?;
        let best = Target::best_for(self.targets().iter().copied(), device.arch());
        for entry in self.kernels {
            let is_wanted = match best {
                Some(best) => entry.archs.contains(&best.arch()),
                // A kernel that is only for other GPUs is skipped. One that should have had an
                // image is tried, so that the loader reports why it has none.
                None => self.check_only || device.supports_any(&entry.archs),
            };
            if is_wanted {
                let symbol = cuda::Symbol {
                    module: self,
                    entry,
                };
                cuda::load_kernel(symbol, context)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn kernel_origin(&self, index: usize) -> Origin<'_> {
        self.origin(self.kernels, index)
    }

    pub(super) fn variable_origin(&self, index: usize) -> Origin<'_> {
        self.origin(self.variables, index)
    }

    #[inline]
    fn origin(&self, entries: &'static [Entry], index: usize) -> Origin<'_> {
        Origin {
            cuda: cuda::Symbol {
                module: self,
                entry: &entries[index],
            },
            #[cfg(feature = "cpu")]
            cpu: match self.cpu {
                _ if self.check_only => cpu::Location::CheckOnly,
                Some(table) => cpu::Location::InTable { table, index },
                None => cpu::Location::Absent,
            },
        }
    }
}

impl ModuleCode for Module {
    fn name(&self) -> &str {
        self.name
    }

    fn targets(&self) -> Vec<Target> {
        Self::targets(self).to_vec()
    }

    fn loadable(&self, entry: &Entry, _: Arch) -> Option<Loadable<'_>> {
        // The driver picks the image from the fatbin, so every GPU gets the same bytes.
        let fatbin = self.fatbin.as_ref()?;
        let (bytes, library) = match self.parts.get(entry.part) {
            Some(part) => (fatbin.bytes.0.get(part.bytes.clone())?, &part.library),
            None => (&fatbin.bytes.0, &self.library),
        };
        Some(Loadable {
            bytes,
            library,
            identity: Some(Identity {
                content: fatbin.identity,
                module: self.name,
                part: entry.part,
            }),
            min_driver: fatbin.min_driver,
            ptx_version: fatbin.ptx_version,
        })
    }

    fn is_check_only(&self) -> bool {
        self.check_only
    }

    fn shared_with_launchers(&self) -> Option<AnyKernel> {
        self.shared_with_launchers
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
