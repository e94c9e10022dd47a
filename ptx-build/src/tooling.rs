//! What `cargo ptx` needs beyond the public API. It changes without notice.

pub use crate::bundle::{BUNDLE_VARIABLE, BundleOptions, Vendored, Vendoring, write_bundles};

use crate::{
    cuda::Toolkit,
    error::Result,
    exec::Script,
    interface::untyped,
    output::Output,
    pipeline,
    plan::{Build, Config},
};
use ptx_manifest::{Arch, Interface, Version, readers::Contents};
use ptx_toolkit::{Found, Release};
use std::path::{Path, PathBuf};

/// Compiles into `dir`, and says nothing to Cargo.
///
/// # Errors
///
/// Fails as [`Build::try_compile`] does.
pub fn compile_in(build: &Build, dir: &Path) -> Result<Output> {
    pipeline::build(&Script::new(dir)?, &[build])
}

/// The kernels and variables that compiled code lists, without their types.
pub fn interface_of(contents: &Contents) -> Interface {
    untyped(contents, "")
}

/// For a major version alone, its oldest release that works here. `dir` is for scratch files.
///
/// # Errors
///
/// Fails if there is no C++ compiler to ask.
pub fn narrow_release(release: Release, dir: &Path) -> Result<Release> {
    Toolkit::narrow(&Script::new(dir)?, release)
}

/// The toolkit that a build would use.
pub struct ToolkitReport {
    /// Its nvcc.
    pub nvcc: Found,
    /// Its version.
    pub version: Version,
    /// Its plain targets.
    pub archs: Vec<Arch>,
    /// The C++ compiler that it would run, or why it cannot.
    pub host_compiler: Result<PathBuf>,
}

/// Finds the toolkit and asks it about itself, with `dir` for scratch files.
///
/// # Errors
///
/// Fails if no usable toolkit is found.
pub fn find_toolkit(dir: &Path) -> Result<ToolkitReport> {
    let script = Script::new(dir)?;
    let config = Config::default();
    let toolkit = Toolkit::load(&script, &config)?;
    let plan = toolkit.plan(&script, &config, toolkit.newest_arch()?);
    Ok(ToolkitReport {
        host_compiler: plan.map(|plan| plan.preprocess.step.program),
        nvcc: toolkit.nvcc,
        version: toolkit.version,
        archs: toolkit.archs,
    })
}
