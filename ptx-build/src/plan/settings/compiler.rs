//! The methods that say how, and with which tools, the code is compiled.

use crate::plan::{Build, Compression, declare::setters};
use ptx_toolkit::Options;
use std::path::Path;

setters! {
    "# The compiler", config;

    /// Sets the options of the device compiler, replacing any that were set before.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CppStandard, Options};
    ///
    /// let options = Options::new().cpp_standard(CppStandard::Cpp20).fast_math(true);
    /// Build::new().dir("kernels").options(options).compile();
    /// ```
    fn options(device_options: Options) { config.options = device_options }

    /// Passes one more argument to nvcc.
    ///
    /// Relative paths in it start at the package's root. Flags that choose targets, linking or output
    /// files, such as `-arch`, `-rdc` and `-o`, fail the build with the name of the method to use.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").flag("--expt-relaxed-constexpr").compile();
    /// ```
    fn flag(flag: impl AsRef<str>) { config.flags.push(flag.as_ref().into()) }

    /// Sets how the embedded code is compressed.
    ///
    /// ```no_run
    /// use ptx_build::{Build, Compression};
    ///
    /// Build::new().dir("kernels").compression(Compression::Size).compile();
    /// ```
    fn compression(mode: Compression) { config.compression = mode }

    /// Sets whether a `.cu` file that is slow to compile is compiled in several parts. Off by default.
    ///
    /// The parts compile in parallel, and an edit recompiles only the parts that contain the edited
    /// function. Declarations and launches do not change. Small files,
    /// [`relocatable`](Self::relocatable) modules and files with [launchers](Self::launchers) are
    /// never split.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").split(true).compile();
    /// ```
    fn split(on: bool) { config.split = on }

    /// Sets whether each module is also embedded as PTX text, for `Module::ptx`. Off by default.
    ///
    /// The text is the whole module for its oldest target, even if it is [`split`](Self::split).
    /// Modules of `.cubin` and `.fatbin` files have none.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").ptx_text(true).compile();
    /// ```
    fn ptx_text(on: bool) { config.ptx_text = on }

    /// Sets whether nvcc optimises less, to compile faster during development. Off by default.
    ///
    /// The kernels run slower, so the build prints a warning while this is on. It needs CUDA 12.9 or
    /// later. `PTX_FAST_COMPILE` overrides it, and `cargo ptx vendor` always turns it off.
    ///
    /// ```no_run
    /// let is_debug = std::env::var("PROFILE").as_deref() == Ok("debug");
    /// ptx_build::Build::new().dir("kernels").fast_compile(is_debug).compile();
    /// ```
    fn fast_compile(on: bool) { config.fast_compile = on }

    /// Sets whether the `.cu` files are linked into one module, like nvcc's `-rdc`. Off by default.
    ///
    /// Device code in one file can then call device code in another. Give the module a
    /// [`name`](Self::name). It holds machine code only, with no PTX for later GPUs.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .files(["kernels/trace.cu", "kernels/shapes.cu"])
    ///     .relocatable(true)
    ///     .name("tracer")
    ///     .compile();
    /// ```
    fn relocatable(on: bool) { config.relocatable = on }

    /// Sets whether a [`relocatable`](Self::relocatable) module is optimised across its files, like
    /// nvcc's `-dlto`. Off by default.
    ///
    /// It does not work for kernels that launch other kernels.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .relocatable(true)
    ///     .link_time_optimization(true)
    ///     .name("tracer")
    ///     .compile();
    /// ```
    fn link_time_optimization(on: bool) { config.link_time_optimization = on }

    /// Uses the CUDA toolkit in this directory, instead of searching for one.
    ///
    /// The directory must contain `bin/nvcc`. A published crate should not call this, since it
    /// overrides its users' `CUDA_HOME`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").toolkit_dir("/usr/local/cuda-13.0").compile();
    /// ```
    fn toolkit_dir(dir: impl AsRef<Path>) { config.toolkit_dir = Some(dir.as_ref().into()) }

    /// Sets the C++ compiler that nvcc runs, like nvcc's `-ccbin`.
    ///
    /// It preprocesses all sources, and compiles the host code of [launchers](Self::launchers). This
    /// setting overrides `NVCC_CCBIN` and `CUDAHOSTCXX`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").host_compiler("g++-13").compile();
    /// ```
    fn host_compiler(program: impl AsRef<Path>) {
        config.host_compiler = Some(program.as_ref().into());
    }
}
