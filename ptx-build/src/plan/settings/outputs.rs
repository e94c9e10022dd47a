//! The methods that say what else a build makes or checks.

use crate::plan::{Build, CpuOptions, declare::setters};
use std::path::Path;

setters! {
    "# Launchers, the CPU and bundles", config;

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
    fn launchers(on: bool) { config.launchers = on }

    /// Sets whether [launchers](Self::launchers) link the shared CUDA runtime instead of the static
    /// one. Off by default.
    ///
    /// The program then needs the `libcudart` library wherever it runs.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").launchers(true).shared_cudart(true).compile();
    /// ```
    fn shared_cudart(on: bool) { config.shared_cudart = on }

    /// Sets whether the `.cu` files are also compiled for the CPU. Off by default.
    ///
    /// With the `cpu` feature of `ptx-runtime`, the same kernels then run without a GPU. This needs
    /// Clang, and cannot be combined with [`relocatable`](Self::relocatable).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").cpu(true).compile();
    /// ```
    fn cpu(on: bool) { config.cpu = on }

    /// Sets how the code for the [CPU](Self::cpu) is compiled.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CpuOptions};
    ///
    /// let options = CpuOptions::new().cpu_name("x86-64-v3");
    /// Build::new().dir("kernels").cpu(true).cpu_options(options).compile();
    /// ```
    fn cpu_options(options: CpuOptions) { config.cpu_options = options }

    /// Names the directory of the package's *bundle*: compiled kernels that are published with it.
    ///
    /// `cargo ptx vendor` writes the bundle. While it matches the sources, the settings and the
    /// requested targets, the build uses it and needs no CUDA toolkit. Otherwise the sources are
    /// compiled as usual.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").archs(["80", "90"]).prebuilt("prebuilt").compile();
    /// ```
    fn prebuilt(dir: impl AsRef<Path>) { config.prebuilt = Some(dir.as_ref().into()) }

    /// Keeps the code of the [bundle](Self::prebuilt) out of the package, in archives at this URL.
    ///
    /// `{file}` stands for an archive's name, and `{version}` for the package's version. If that
    /// release lacks the file, the version that was vendored is tried.
    /// `cargo ptx vendor --archives DIR` writes an archive for each target and one for all of them.
    /// A build downloads the smallest that serves it, once for each machine, and uses it only if it
    /// has the hash that the package holds. If it can get none, it compiles the sources.
    ///
    /// Downloads follow `HTTPS_PROXY`, `NO_PROXY` and their kin, and trust the system's certificates
    /// or those of `SSL_CERT_FILE`. They also heed `CARGO_HTTP_PROXY`, `CARGO_HTTP_CAINFO`,
    /// `CARGO_HTTP_TIMEOUT` and `CARGO_NET_RETRY`, but not Cargo's configuration files.
    ///
    /// This needs the Cargo feature `download`.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .prebuilt("prebuilt")
    ///     .prebuilt_url("https://example.org/releases/v{version}/{file}")
    ///     .compile();
    /// ```
    fn prebuilt_url(url: impl AsRef<str>) { config.prebuilt_url = Some(url.as_ref().trim().into()) }
}

setters! {
    "# Budgets", config;

    /// Sets whether the build fails if a kernel spills registers to local memory. Off by default.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").deny_spills(true).compile();
    /// ```
    fn deny_spills(on: bool) { config.deny_spills = on }

    /// Fails the build if a kernel uses more than this many registers per thread.
    ///
    /// This only checks the code. To make the compiler use fewer registers, set
    /// [`Options::max_registers`](crate::Options::max_registers).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").register_budget(128).compile();
    /// ```
    fn register_budget(registers: u32) { config.register_budget = Some(registers) }

    /// Fails the build if a module, after compression, is larger than this many bytes.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").size_budget(2_000_000).compile();
    /// ```
    fn size_budget(bytes: u64) { config.size_budget = Some(bytes) }
}
