//! Every setting of a [`Build`]. The macro [`settings!`] says how to declare one.

use super::{
    compression::Compression,
    config::{DefineBelow, definition},
    cpu_options::CpuOptions,
    declare::{CachedStep, Recorded, settings},
    instances::expand_lists,
    libraries::{Cutlass, GitInclude},
    spelling::join_list,
};
use crate::exec::Script;
use ptx_toolkit::{Key, Options};
use std::path::{Path, PathBuf};

/// A set of kernel source files, and the settings to compile them with.
///
/// Name the sources, change any settings, and call [`compile`](Self::compile):
///
/// ```no_run
/// ptx_build::Build::new()
///     .dir("kernels")
///     .archs(["80", "90"])
///     .define("TILE", "16")
///     .compile();
/// ```
///
/// Relative paths start at the package's root directory. The settings are checked when you
/// compile, so the methods that set them never fail.
///
/// All files of a `Build` share its settings. Give files that need other settings a `Build` of
/// their own, and pass both to [`compile_all`](crate::compile_all).
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) config: Config,
}

settings! {
    "# Sources and headers"

    // A bundle records each module's files, however the build came by them.
    files: Vec<PathBuf> { cache: commands, bundle: ignores }
    /// Adds a source file, which becomes a module named after the file without its extension.
    ///
    /// The file may be CUDA C++ (`.cu`), PTX (`.ptx`), compiled code (`.cubin`, `.fatbin`) or OpenCL C
    /// (`.cl`). With [launchers](Self::launchers), the host compiler gets a `.cpp`, `.cc`, `.cxx` or
    /// `.c` file. Without them, the first three are compiled as CUDA C++.
    ///
    /// ```no_run
    /// // The module is named `blas`.
    /// ptx_build::Build::new().file("kernels/blas.cu").compile();
    /// ```
    fn file(path: impl AsRef<Path>) { files.push(path.as_ref().into()) }

    /// Adds several source files, as [`file`](Self::file) adds one.
    ///
    /// ```no_run
    /// ptx_build::Build::new().files(["kernels/blas.cu", "kernels/scan.ptx"]).compile();
    /// ```
    fn files(paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        files.extend(paths.into_iter().map(|path| path.as_ref().into()));
    }

    dirs: Vec<PathBuf> { cache: commands, bundle: ignores }
    /// Adds every `.cu`, `.ptx`, `.cubin`, `.fatbin` and `.cl` file in a directory and its
    /// subdirectories.
    ///
    /// Hidden files are skipped. Cargo reruns the build script when a file is added or removed.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").compile();
    /// ```
    fn dir(path: impl AsRef<Path>) { dirs.push(path.as_ref().into()) }

    excludes: Vec<String> { cache: commands, bundle: ignores }
    /// Leaves out the files and directories that match a glob pattern.
    ///
    /// `*` matches any part of a name, `?` one character, `[a-c]` one character of a set, and `**`
    /// any number of directories. The pattern may match at any depth.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").exclude("moe_*.cu").exclude("legacy/**").compile();
    /// ```
    fn exclude(glob: impl AsRef<str>) { excludes.push(glob.as_ref().into()) }

    // A bundle finds a module by its name.
    name: Option<String> { cache: commands, bundle: ignores }
    /// Sets the name of the module, in place of the file's name.
    ///
    /// The build must make exactly one module: it has one file, or it is
    /// [`relocatable`](Self::relocatable).
    ///
    /// ```no_run
    /// ptx_build::Build::new().file("vendor/kernels.cu").name("attention").compile();
    /// ```
    fn name(module: impl AsRef<str>) { *name = Some(module.as_ref().into()) }

    includes: Vec<PathBuf> { cache: commands, bundle: "include" }
    /// Adds a directory to search for headers, like nvcc's `-I`.
    ///
    /// Every header that a source reads is watched for changes, wherever it is.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").include("third_party/include").compile();
    /// ```
    fn include(dir: impl AsRef<Path>) { includes.push(dir.as_ref().into()) }

    dependencies: Vec<String> { cache: commands, bundle: "include_dep" }
    /// Adds the headers of the dependency that has this `links` value, and those that it passes on.
    ///
    /// They are what its build script gave [`export_include`](crate::export_include). It need not
    /// know ptx: for `field`, the first of Cargo's `DEP_FIELD_INCLUDE`, `DEP_FIELD_ROOT` and
    /// `DEP_FIELD` counts. So `blst_c_src` finds `DEP_BLST_C_SRC`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").include_dep("field").compile();
    /// ```
    fn include_dep(links: impl AsRef<str>) { dependencies.push(links.as_ref().into()) }

    git_includes: Vec<GitInclude> { cache: commands, bundle: "include_git" }
    /// Adds a directory of one commit of a Git repository. `commit` is its whole hash.
    ///
    /// git fetches it into the cache, once for each machine, without submodules or Git LFS. Users of
    /// a [bundle](Self::prebuilt) do not need it.
    ///
    /// ```no_run
    /// let url = "https://example.org/tiles.git";
    /// let commit = "3f1c0b7e9a5d4c2b8e6f0a1d7c9b5e3a2f4d6c80";
    /// ptx_build::Build::new().dir("kernels").include_git(url, commit, "include").compile();
    /// ```
    fn include_git(url: impl AsRef<str>, commit: impl AsRef<str>, dir: impl AsRef<Path>) {
        git_includes.push(GitInclude::new(url.as_ref(), commit.as_ref(), dir.as_ref()));
    }

    cutlass: Option<Cutlass> { cache: commands, bundle: "cutlass" }
    /// Adds the headers of this version of CUTLASS and CuTe, such as `4.2` or `3.5.1`.
    ///
    /// The build looks for them in `CUTLASS_DIR`, the active Python environment and the cache. If
    /// they are missing, it downloads them with pip. Users of a [bundle](Self::prebuilt) need neither.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .file("kernels/gemm.cu")
    ///     .cutlass("4.2")
    ///     .flag("--expt-relaxed-constexpr")
    ///     .compile();
    /// ```
    fn cutlass(version: impl AsRef<str>) { *cutlass = Some(Cutlass::new(version.as_ref())) }

    defines: Vec<String> { cache: commands, bundle: "define" }
    /// Defines a preprocessor macro, like nvcc's `-D`.
    ///
    /// The value reaches the preprocessor exactly as written, so it needs no shell quoting. With
    /// `None`, the macro is defined as 1.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .define("SHAPE", "Tile<16, 8>")
    ///     .define("NDEBUG", None)
    ///     .compile();
    /// ```
    fn define<'a>(name: &str, value: impl Into<Option<&'a str>>) {
        defines.push(definition(name, value.into()));
    }

    defines_below: Vec<DefineBelow> { cache: commands, bundle: "define_below" }
    /// Defines a macro like [`define`](Self::define), but only for the targets below `arch`.
    ///
    /// Host code gets it only if every target that gets code is below `arch`. It replaces a
    /// definition from `define`, or from a call with a higher limit.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").define_below("80", "NO_BF16_KERNEL", None).compile();
    /// ```
    fn define_below<'a>(arch: impl AsRef<str>, name: &str, value: impl Into<Option<&'a str>>) {
        let limit = arch.as_ref().parse();
        defines_below.push(DefineBelow { limit, define: definition(name, value.into()) });
    }

    instances: Vec<String> { cache: preprocessor, bundle: "instantiate" }
    /// Instantiates a kernel template, in each file that has a template of that name.
    ///
    /// A list in braces makes one instance for each of its entries. Several lists make every
    /// combination, up to 1,024 in one call.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .instantiate("reduce::sum<float, 256>")
    ///     .instantiate("attn<{float, half}, {64, 128}, 16>") // four kernels
    ///     .compile();
    /// ```
    fn instantiate(instance: impl AsRef<str>) { instances.extend(expand_lists(instance.as_ref())) }

    constants: Vec<String> { cache: preprocessor, bundle: "constant" }
    /// Reads a C++ constant, so that `kernel!` can declare it as a `const`.
    ///
    /// It may be any constant expression of an integer, enum, `bool`, `float` or `double`, with
    /// macros too. It means what it would in device code at the end of each file that knows its
    /// names, and must be the same on every target, the [CPU](Self::cpu) included.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").constant("TILE").constant("sizeof(Row)").compile();
    /// ```
    fn constant(expression: impl AsRef<str>) { constants.push(expression.as_ref().trim().into()) }

    tunable: bool { cache: no_code, bundle: ignores }
    /// Sets whether each module gets a hash of its sources, which ties a tuning table to them. Off
    /// by default. The `Tuner` of `ptx-runtime` needs it.
    ///
    /// The hash covers your files, instances, defines and compiler options. It leaves out comments,
    /// paths, targets and the toolkit.
    fn tunable(on: bool) { *tunable = on }

    "# Targets"

    archs: Option<String> { cache: commands, bundle: "archs" }
    /// Sets the targets: the compute capabilities to compile for.
    ///
    /// ```no_run
    /// // Machine code for Ampere, Ada and Hopper, and PTX for every later GPU.
    /// ptx_build::Build::new().dir("kernels").archs(["80", "90"]).compile();
    /// ```
    ///
    /// | Spelling | What is embedded |
    /// |---|---|
    /// | `80`, `8.0`, `sm_80`, `90a`, `100f` | machine code, and PTX [where other GPUs need it](Self::ptx_fallback) |
    /// | `80-real` | machine code only |
    /// | `80-virtual`, `compute_80` | PTX only |
    /// | `8.6+PTX` | machine code and PTX |
    /// | `all` | every target without a suffix that nvcc supports |
    /// | `all-major` | the first target of each major version that nvcc supports |
    /// | `native` | for each GPU in this machine, the target with all its features, such as `90a` |
    ///
    /// The environment variable `PTX_ARCHS` overrides this list, but keeps its suffixes: `90` there
    /// picks your `90a`. If you set neither, the list comes from the first of `CUDAARCHS`,
    /// `CUDA_COMPUTE_CAP`, `TORCH_CUDA_ARCH_LIST` and [`default_archs`](Self::default_archs).
    fn archs(list: impl IntoIterator<Item = impl AsRef<str>>) { *archs = Some(join_list(list)) }

    default_archs: Option<String> { cache: commands, bundle: "default_archs" }
    /// Sets the targets for when neither [`archs`](Self::archs) nor any variable gives a list.
    ///
    /// The default is `all-major`. So is `native` here, on a machine with no GPU and in a bundle.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").default_archs(["native"]).compile();
    /// ```
    fn default_archs(list: impl IntoIterator<Item = impl AsRef<str>>) {
        *default_archs = Some(join_list(list));
    }

    min_arch: Option<String> { cache: commands, bundle: "min_arch" }
    /// Skips the targets that lack the features of `arch`, wherever the list of targets comes from.
    ///
    /// Use it for sources that do not compile for older GPUs. If no target is left, the kernels can
    /// still be declared, and launching one returns an error. One with a suffix, such as `90a`,
    /// joins `all` and the default list.
    ///
    /// ```no_run
    /// // With `PTX_ARCHS=75,80`, this file is compiled for 80 only.
    /// ptx_build::Build::new().file("kernels/bf16.cu").min_arch("80").compile();
    /// ```
    fn min_arch(arch: impl AsRef<str>) { *min_arch = Some(arch.as_ref().into()) }

    also_archs: Vec<String> { cache: commands, bundle: "also_arch" }
    /// Adds one target to the list, for code that has a special path for that GPU.
    ///
    /// The target is not added if `PTX_ARCHS` is set, or if the toolkit does not support it.
    ///
    /// ```no_run
    /// // The default list has 80 and 90, but FP8 instructions start at 89.
    /// ptx_build::Build::new().file("kernels/fp8.cu").also_arch("89").compile();
    /// ```
    fn also_arch(arch: impl AsRef<str>) { also_archs.push(arch.as_ref().into()) }

    no_ptx_fallback: bool { cache: commands, bundle: "no_ptx_fallback" }
    /// Sets whether PTX is added for the GPUs that none of the machine code runs on. On by default.
    ///
    /// Those are the GPUs newer than the last target, and those in a gap between two targets. The
    /// driver compiles the PTX for them on first use.
    ///
    /// ```no_run
    /// // Runs on compute capability 9.0 and nothing newer.
    /// ptx_build::Build::new().dir("kernels").archs(["90"]).ptx_fallback(false).compile();
    /// ```
    fn ptx_fallback(on: bool) { *no_ptx_fallback = !on }

    "# The compiler"

    options: Options { cache: commands, bundle: "option" }
    /// Sets the options of the device compiler, replacing any that were set before.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CppStandard, Options};
    ///
    /// let options = Options::new().cpp_standard(CppStandard::Cpp20).fast_math(true);
    /// Build::new().dir("kernels").options(options).compile();
    /// ```
    fn options(device_options: Options) { *options = device_options }

    flags: Vec<String> { cache: commands, bundle: "flag" }
    /// Passes one more argument to nvcc.
    ///
    /// Relative paths in it start at the package's root. Flags that choose targets, linking or output
    /// files, such as `-arch`, `-rdc` and `-o`, fail the build with the name of the method to use.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").flag("--expt-relaxed-constexpr").compile();
    /// ```
    fn flag(flag: impl AsRef<str>) { flags.push(flag.as_ref().into()) }

    compression: Compression { cache: commands, bundle: "compression" }
    /// Sets how the embedded code is compressed.
    ///
    /// ```no_run
    /// use ptx_build::{Build, Compression};
    ///
    /// Build::new().dir("kernels").compression(Compression::Size).compile();
    /// ```
    fn compression(mode: Compression) { *compression = mode }

    split: bool { cache: commands, bundle: "split" }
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
    fn split(on: bool) { *split = on }

    ptx_text: bool { cache: no_code, bundle: "ptx_text" }
    /// Sets whether each module is also embedded as PTX text, for `Module::ptx`. Off by default.
    ///
    /// The text is the whole module for its oldest target, even if it is [`split`](Self::split).
    /// Modules of `.cubin` and `.fatbin` files have none.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").ptx_text(true).compile();
    /// ```
    fn ptx_text(on: bool) { *ptx_text = on }

    // A bundle is never made with it, and has the better code.
    fast_compile: bool { cache: commands, bundle: ignores }
    /// Sets whether nvcc optimises less, to compile faster during development. Off by default.
    ///
    /// The kernels run slower, so the build prints a warning while this is on. It needs CUDA 12.9 or
    /// later. `PTX_FAST_COMPILE` overrides it, and `cargo ptx vendor` always turns it off.
    ///
    /// ```no_run
    /// let is_debug = std::env::var("PROFILE").as_deref() == Ok("debug");
    /// ptx_build::Build::new().dir("kernels").fast_compile(is_debug).compile();
    /// ```
    fn fast_compile(on: bool) { *fast_compile = on }

    relocatable: bool { cache: commands, bundle: "relocatable" }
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
    fn relocatable(on: bool) { *relocatable = on }

    link_time_optimization: bool { cache: front_end, bundle: "link_time_optimization" }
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
    fn link_time_optimization(on: bool) { *link_time_optimization = on }

    // A bundle serves whichever tools its user has, if any.
    toolkit_dir: Option<PathBuf> { cache: commands, bundle: ignores }
    /// Uses the CUDA toolkit in this directory, instead of searching for one.
    ///
    /// The directory must contain `bin/nvcc`. A published crate should not call this, since it
    /// overrides its users' `CUDA_HOME`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").toolkit_dir("/usr/local/cuda-13.0").compile();
    /// ```
    fn toolkit_dir(dir: impl AsRef<Path>) { *toolkit_dir = Some(dir.as_ref().into()) }

    host_compiler: Option<PathBuf> { cache: commands, bundle: ignores }
    /// Sets the C++ compiler that nvcc runs, like nvcc's `-ccbin`.
    ///
    /// It preprocesses all sources, and compiles the host code of [launchers](Self::launchers). This
    /// setting overrides `NVCC_CCBIN` and `CUDAHOSTCXX`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").host_compiler("g++-13").compile();
    /// ```
    fn host_compiler(program: impl AsRef<Path>) { *host_compiler = Some(program.as_ref().into()) }

    "# Launchers, the CPU and bundles"

    launchers: bool { cache: front_end, bundle: "launchers" }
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
    fn launchers(on: bool) { *launchers = on }

    shared_cudart: bool { cache: no_code, bundle: ignores }
    /// Sets whether [launchers](Self::launchers) link the shared CUDA runtime instead of the static
    /// one. Off by default.
    ///
    /// The program then needs the `libcudart` library wherever it runs.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").launchers(true).shared_cudart(true).compile();
    /// ```
    fn shared_cudart(on: bool) { *shared_cudart = on }

    // Code for the CPU is always compiled from the sources.
    cpu: bool { cache: commands, bundle: ignores }
    /// Sets whether the `.cu` files are also compiled for the CPU. Off by default.
    ///
    /// With the `cpu` feature of `ptx-runtime`, the same kernels then run without a GPU. This needs
    /// Clang, and cannot be combined with [`relocatable`](Self::relocatable).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").cpu(true).compile();
    /// ```
    fn cpu(on: bool) { *cpu = on }

    cpu_options: CpuOptions { cache: commands, bundle: ignores }
    /// Sets how the code for the [CPU](Self::cpu) is compiled.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CpuOptions};
    ///
    /// let options = CpuOptions::new().cpu_name("x86-64-v3");
    /// Build::new().dir("kernels").cpu(true).cpu_options(options).compile();
    /// ```
    fn cpu_options(options: CpuOptions) { *cpu_options = options }

    prebuilt: Option<PathBuf> { cache: no_code, bundle: ignores }
    /// Names the directory of the package's *bundle*: compiled kernels that are published with it.
    ///
    /// `cargo ptx vendor` writes the bundle. While it matches the sources, the settings and the
    /// requested targets, the build uses it and needs no CUDA toolkit. Otherwise the sources are
    /// compiled as usual.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").archs(["80", "90"]).prebuilt("prebuilt").compile();
    /// ```
    fn prebuilt(dir: impl AsRef<Path>) { *prebuilt = Some(dir.as_ref().into()) }

    // An archive is known by its hash, wherever it comes from.
    prebuilt_url: Option<String> { cache: no_code, bundle: ignores }
    /// Keeps the code of the [bundle](Self::prebuilt) out of the package, in archives at this URL.
    ///
    /// `{file}` stands for an archive's name, and `{version}` for the package's version.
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
    #[cfg(feature = "download")]
    fn prebuilt_url(url: impl AsRef<str>) { *prebuilt_url = Some(url.as_ref().trim().into()) }

    "# Budgets"

    deny_spills: bool { cache: no_code, bundle: ignores }
    /// Sets whether the build fails if a kernel spills registers to local memory. Off by default.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").deny_spills(true).compile();
    /// ```
    fn deny_spills(on: bool) { *deny_spills = on }

    register_budget: Option<u32> { cache: no_code, bundle: ignores }
    /// Fails the build if a kernel uses more than this many registers per thread.
    ///
    /// This only checks the code. To make the compiler use fewer registers, set
    /// [`Options::max_registers`](crate::Options::max_registers).
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").register_budget(128).compile();
    /// ```
    fn register_budget(registers: u32) { *register_budget = Some(registers) }

    size_budget: Option<u64> { cache: no_code, bundle: ignores }
    /// Fails the build if a module, after compression, is larger than this many bytes.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").size_budget(2_000_000).compile();
    /// ```
    fn size_budget(bytes: u64) { *size_budget = Some(bytes) }
}
