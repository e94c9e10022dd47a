//! What a build script calls once it has chosen its settings, which are in `plan::settings`.

use crate::{
    error::Error,
    exec::Script,
    output::Output,
    pipeline,
    plan::{self, Build},
    resolve,
};
use ptx_manifest::Arch;
use std::path::Path;

/// # Compiling
impl Build {
    /// Creates a build with no sources and the default settings.
    ///
    /// ```no_run
    /// let mut build = ptx_build::Build::new();
    /// build.file("kernels/blas.cu");
    /// if cfg!(feature = "attention") {
    ///     build.file("kernels/attention.cu");
    /// }
    /// build.compile();
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles the sources, and tells Cargo which files and variables to watch.
    ///
    /// If the build fails, this prints the error and exits the build script with status 1. Call
    /// [`try_compile`](Self::try_compile) to handle the error yourself.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").compile();
    /// ```
    pub fn compile(&self) -> Output {
        compile_all([self])
    }

    /// Compiles the sources like [`compile`](Self::compile), but returns any error.
    ///
    /// ```no_run
    /// use ptx_build::{Build, ErrorKind};
    ///
    /// println!("cargo::rustc-check-cfg=cfg(has_kernels)");
    /// match Build::new().dir("kernels").try_compile() {
    ///     Ok(_) => println!("cargo::rustc-cfg=has_kernels"),
    ///     Err(error) if error.kind() == ErrorKind::Toolkit => println!("cargo::warning=no CUDA"),
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if a setting or an environment variable is wrong, no usable toolkit is found, a source
    /// does not compile, a budget is exceeded, a bundle is corrupt, or a file cannot be read or
    /// written. [`Error::kind`] tells these apart.
    pub fn try_compile(&self) -> Result<Output, Error> {
        try_compile_all([self])
    }

    /// Returns the compute capabilities that this build would compile for, without compiling.
    ///
    /// The result takes the environment variables, [`min_arch`](Self::min_arch) and
    /// [`also_arch`](Self::also_arch) into account.
    ///
    /// ```no_run
    /// use ptx_build::{Arch, Build};
    ///
    /// let mut build = Build::new();
    /// build.dir("kernels");
    /// let archs = build.resolved_archs()?;
    /// if archs.iter().all(|arch| arch.has_features_of(Arch::new(8, 0))) {
    ///     build.define("HAS_BF16", None);
    /// }
    /// build.compile();
    /// # Ok::<(), ptx_build::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if a target is misspelt. Where the result depends on the toolkit, as with `all-major`,
    /// it also fails if there is neither a usable toolkit nor a [bundle](Self::prebuilt). `native`
    /// fails on a machine without a GPU.
    pub fn resolved_archs(&self) -> Result<Vec<Arch>, Error> {
        Script::run(|script| resolve::resolved_archs(script, &self.config))
    }
}

/// Compiles several builds at the same time, which is faster than one after another.
///
/// If a build fails, this prints the error and exits the build script with status 1. Call
/// [`try_compile_all`] to handle the error yourself.
///
/// ```no_run
/// use ptx_build::{Build, compile_all};
///
/// let mut common = Build::new();
/// common.dir("kernels/common").archs(["80", "90"]);
///
/// let mut hopper = Build::new();
/// hopper.dir("kernels/hopper").archs(["90a"]);
///
/// compile_all([&common, &hopper]);
/// ```
///
/// The list holds `&Build`, while a chain of settings returns `&mut Build`. To write the chains in
/// the list itself, put `&*` before the first one. Rust then converts the others:
///
/// ```no_run
/// # use ptx_build::{Build, compile_all};
/// compile_all([
///     &*Build::new().dir("kernels/common").archs(["80", "90"]),
///     Build::new().dir("kernels/hopper").archs(["90a"]),
/// ]);
/// ```
pub fn compile_all<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Output {
    let builds = Vec::from_iter(builds);
    // A failed build exits before it prints Cargo's instructions, which would bury the message.
    let build_or_exit = |script: &Script| Ok(pipeline::build(script, &builds).unwrap_or_else(exit));
    Script::run(build_or_exit).unwrap_or_else(exit)
}

/// Compiles several builds like [`compile_all`], but returns any error.
///
/// ```no_run
/// use ptx_build::{Build, try_compile_all};
///
/// let mut builds = Vec::new();
/// for tile in ["16", "32"] {
///     let mut build = Build::new();
///     build.file("kernels/matmul.cu").name(format!("matmul_{tile}")).define("TILE", tile);
///     builds.push(build);
/// }
/// try_compile_all(&builds)?;
/// # Ok::<(), ptx_build::Error>(())
/// ```
///
/// # Errors
///
/// Fails if any build fails as described at [`Build::try_compile`], or if two modules have the same
/// name.
pub fn try_compile_all<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Result<Output, Error> {
    Script::run(|script| pipeline::build(script, &Vec::from_iter(builds)))
}

/// Offers a directory of headers to the packages that depend on this one.
///
/// This package needs a `links` key in its Cargo.toml, which they pass to [`Build::include_dep`].
/// They also get the headers that this package's own dependencies offer. No toolkit is needed, and
/// each call adds a directory.
///
/// If there is no such key or directory, this prints the error and exits with status 1.
///
/// ```no_run
/// ptx_build::export_include("include");
/// ```
pub fn export_include(dir: impl AsRef<Path>) {
    Script::run(|script| plan::export(script, dir.as_ref())).unwrap_or_else(exit)
}

fn exit<T>(error: Error) -> T {
    eprintln!("error: {error}");
    std::process::exit(1)
}
