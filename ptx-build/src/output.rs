//! What a build tells its script.

use ptx_manifest::Target;
use std::path::{Path, PathBuf};

/// What a build made.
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

/// One module of an [`Output`].
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) entry: ptx_manifest::Module,
    pub(crate) dir: PathBuf,
    pub(crate) cpu: Option<CpuObject>,
}

impl Module {
    /// The name that declarations use.
    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// The images that are embedded.
    pub fn targets(&self) -> &[Target] {
        self.entry.targets()
    }

    /// Its code for the CPU, if the build asked for that.
    pub fn cpu(&self) -> Option<&CpuObject> {
        self.cpu.as_ref()
    }

    /// The file that holds its images, unless the module has no device code.
    ///
    /// For a module that was [split](crate::Build::split), it holds one fatbin after another.
    pub fn fatbin(&self) -> Option<PathBuf> {
        let has_code = self.entry.fatbin.is_some();
        has_code.then(|| self.dir.join(self.entry.fatbin_file()))
    }
}

/// A module's code for the CPU.
#[derive(Clone, Debug)]
pub struct CpuObject {
    pub(crate) path: PathBuf,
    pub(crate) kernels: Vec<CpuKernel>,
}

impl CpuObject {
    /// The object file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kernels that it has.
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
    /// The C++ name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The symbol of its entry point.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// The bytes of its parameters, with padding.
    pub fn parameter_bytes(&self) -> u64 {
        self.parameter_bytes
    }

    /// The bytes of its static shared memory.
    ///
    /// Only ptxas tells them, so a build for PTX alone has none.
    pub fn static_shared_bytes(&self) -> Option<u64> {
        self.static_shared_bytes
    }
}
