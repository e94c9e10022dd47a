//! What a build tells its script.

use ptx_manifest::Target;
use std::path::{Path, PathBuf};

/// The modules that a build made.
///
/// Most build scripts ignore this, since `ptx_runtime::embed!` finds the modules by itself.
///
/// ```no_run
/// let output = ptx_build::Build::new().dir("kernels").compile();
/// for module in output.modules() {
///     println!("{} has code for {:?}", module.name(), module.targets());
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) modules: Vec<Module>,
}

impl Output {
    /// The modules, in the order of their sources.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }
}

/// One module of an [`Output`]: a source file's code for all targets.
///
/// ```no_run
/// let output = ptx_build::Build::new().file("kernels/blas.cu").compile();
/// if let Some(fatbin) = output.modules()[0].fatbin() {
///     println!("cargo::rustc-env=BLAS_FATBIN={}", fatbin.display());
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) entry: ptx_manifest::Module,
    pub(crate) dir: PathBuf,
    pub(crate) cpu: Option<CpuObject>,
}

impl Module {
    /// The module's name, by which `kernel!` refers to it.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The targets that it has machine code or PTX for.
    pub fn targets(&self) -> &[Target] {
        self.entry.targets()
    }

    /// Its code for the CPU, if [`Build::cpu`](crate::Build::cpu) is on.
    pub fn cpu(&self) -> Option<&CpuObject> {
        self.cpu.as_ref()
    }

    /// The path of its fatbin, or `None` if the module has no device code.
    ///
    /// If the module was [split](crate::Build::split), the file holds the fatbins of its parts one
    /// after another. The driver would load only the first of them from such a file.
    pub fn fatbin(&self) -> Option<PathBuf> {
        let has_code = self.entry.fatbin.is_some();
        has_code.then(|| self.dir.join(self.entry.fatbin_file()))
    }
}

/// The object file that holds a module's code for the CPU.
///
/// ```no_run
/// let output = ptx_build::Build::new().dir("kernels").cpu(true).compile();
/// for object in output.modules().iter().filter_map(|module| module.cpu()) {
///     for kernel in object.kernels() {
///         println!("{} is {} in {}", kernel.name(), kernel.symbol(), object.path().display());
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct CpuObject {
    pub(crate) path: PathBuf,
    pub(crate) kernels: Vec<CpuKernel>,
}

impl CpuObject {
    /// The path of the object file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kernels in the object file.
    pub fn kernels(&self) -> &[CpuKernel] {
        &self.kernels
    }
}

/// One kernel of a [`CpuObject`].
#[derive(Clone, Debug)]
pub struct CpuKernel {
    pub(crate) name: String,
    pub(crate) symbol: String,
    pub(crate) parameter_bytes: u64,
    pub(crate) static_shared_bytes: Option<u64>,
}

impl CpuKernel {
    /// The kernel's name in C++.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbol of its entry point in the object file.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The size of its parameters in bytes, including padding.
    pub fn parameter_bytes(&self) -> u64 {
        self.parameter_bytes
    }

    /// The size of its static shared memory in bytes.
    ///
    /// The figure comes from ptxas, so it is `None` if the build makes only PTX.
    pub fn static_shared_bytes(&self) -> Option<u64> {
        self.static_shared_bytes
    }
}
