//! The settings for host code, code for the CPU, and bundles.

use super::Build;
use crate::plan::CpuOptions;
use std::path::Path;

/// # Launchers, the CPU and bundles
impl Build {
    /// Sets whether the host code of the `.cu` files is compiled and linked too. Off by default.
    ///
    /// A *launcher* is an `extern "C"` host function, usually one that starts kernels with
    /// `<<<…>>>`. Declare it with `#[ptx_runtime::launchers]` or in `kernel!`, and its signature is
    /// checked.
    ///
    /// The static CUDA runtime and the C++ standard library are linked for you. As with nvcc, host
    /// code is optimised only if you pass a flag such as `-O3`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").launchers(true).flag("-O3").compile();
    /// ```
    pub fn launchers(&mut self, on: bool) -> &mut Self {
        self.config.launchers = on;
        self
    }

    /// Sets whether [launchers](Self::launchers) link the shared CUDA runtime instead of the static
    /// one. Off by default.
    ///
    /// The program then needs the `libcudart` library wherever it runs.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").launchers(true).shared_cudart(true).compile();
    /// ```
    pub fn shared_cudart(&mut self, on: bool) -> &mut Self {
        self.config.shared_cudart = on;
        self
    }

    /// Sets whether the `.cu` files are also compiled for the CPU. Off by default.
    ///
    /// With the `cpu` feature of `ptx-runtime`, the same kernels then run without a GPU. This cannot
    /// be combined with [`relocatable`](Self::relocatable).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").cpu(true).compile();
    /// ```
    pub fn cpu(&mut self, on: bool) -> &mut Self {
        self.config.cpu = on;
        self
    }

    /// Sets how the code for the [CPU](Self::cpu) is compiled.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CpuOptions};
    ///
    /// let options = CpuOptions::new().cpu_name("x86-64-v3");
    /// Build::new().dir("kernels").cpu(true).cpu_options(options).compile();
    /// ```
    pub fn cpu_options(&mut self, options: CpuOptions) -> &mut Self {
        self.config.cpu_options = options;
        self
    }

    /// Names the directory of the package's *bundle*: compiled kernels that are published with it.
    ///
    /// `cargo ptx vendor` writes the bundle. While it matches the sources, the settings and the
    /// requested targets, the build uses it and needs no CUDA toolkit. Otherwise the sources are
    /// compiled as usual.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").archs(["80", "90"]).prebuilt("prebuilt").compile();
    /// ```
    pub fn prebuilt(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.config.prebuilt = Some(dir.as_ref().into());
        self
    }
}
