//! The builder that build scripts call.

use crate::{
    error::Error,
    exec::{AfterFailure, Script},
    output::Output,
    pipeline,
    plan::{Compression, Config, CpuOptions, Cutlass, products},
    resolve,
};
use ptx_manifest::Arch;
use ptx_toolkit::Options;
use std::path::Path;

/// A set of kernel sources and the options that they share.
///
/// Files that need other options go into another `Build` in the same script.
/// Relative paths start at the package's directory.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) config: Config,
}

impl Build {
    /// A build with no sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `.cu`, `.ptx`, `.cubin`, `.fatbin` or `.cl` file. Its stem names the module.
    ///
    /// A `.cpp`, `.cc` or `.cxx` file is compiled as CUDA.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds several files.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.config
            .files
            .extend(paths.into_iter().map(|path| path.as_ref().into()));
        self
    }

    /// Adds every such file in a directory and below it, except hidden ones.
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.config.dirs.push(path.as_ref().into());
        self
    }

    /// Leaves out the files and directories that match a glob, such as `moe_*.cu` or `legacy/**`.
    ///
    /// `*` stands for any part of a name, `?` for one character, `[a-c]` for one of a set, and `**`
    /// for any directories. A glob may match at any depth.
    pub fn exclude(&mut self, glob: impl AsRef<str>) -> &mut Self {
        self.config.excludes.push(glob.as_ref().into());
        self
    }

    /// Names the module, where there is one file or the files are [linked](Self::relocatable).
    pub fn name(&mut self, name: impl AsRef<str>) -> &mut Self {
        self.config.name = Some(name.as_ref().into());
        self
    }

    /// Adds a directory to search for headers.
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.config.includes.push(dir.as_ref().into());
        self
    }

    /// Adds the headers of this version of CUTLASS and CuTe, such as `4.2` or `3.5.1`.
    ///
    /// They are looked for in `CUTLASS_DIR`, the Python environment and the cache, and are
    /// downloaded if `PTX_FETCH_TOOLKIT` is set. The users of a [bundle](Self::prebuilt) need none.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .file("kernels/gemm.cu")
    ///     .cutlass("4.2")
    ///     .flag("--expt-relaxed-constexpr")
    ///     .compile();
    /// ```
    pub fn cutlass(&mut self, version: impl AsRef<str>) -> &mut Self {
        self.config.cutlass = Some(Cutlass::new(version.as_ref()));
        self
    }

    /// Defines a macro. The value reaches the preprocessor as it is, and needs no quoting.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        let define = match value.into() {
            Some(value) => format!("{name}={value}"),
            None => name.into(),
        };
        self.config.defines.push(define);
        self
    }

    /// Passes one more argument to nvcc. Relative paths in it start at the package.
    pub fn flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.config.flags.push(flag.as_ref().into());
        self
    }

    /// Instantiates a kernel template, such as `reduce::sum<float, 256>`, in each file that has it.
    ///
    /// A list in braces stands for each of its entries, and several lists for every combination,
    /// of which there may be 1,024.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .instantiate("attn<{float, half}, {64, 128}, 16>")
    ///     .compile();
    /// ```
    pub fn instantiate(&mut self, instance: impl AsRef<str>) -> &mut Self {
        match products::expand(instance.as_ref().trim()) {
            Ok(instances) => self.config.instances.extend(instances),
            Err(reason) => _ = self.config.refused_instances.get_or_insert(reason),
        }
        self
    }

    /// Sets the targets. `PTX_ARCHS` overrides them; without either, `CUDAARCHS`,
    /// `CUDA_COMPUTE_CAP` or `all-major` applies.
    ///
    /// | Spelling | Meaning |
    /// |---|---|
    /// | `80`, `8.0`, `sm_80`, `90a`, `100f` | machine code, and PTX where later GPUs need it |
    /// | `80-real` | machine code only |
    /// | `80-virtual`, `compute_80` | PTX only |
    /// | `8.6+PTX` | both |
    /// | `all` | every target without a suffix that nvcc has |
    /// | `all-major` | the first target of each major version that nvcc has |
    /// | `native` | every GPU in this machine |
    pub fn archs(&mut self, archs: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.config.archs = Some(archs.into_iter().map(|arch| arch.as_ref().into()).collect());
        self
    }

    /// Keeps these sources off targets that lack the features of `arch`, whatever the list says.
    pub fn min_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.config.min_arch = Some(arch.as_ref().into());
        self
    }

    /// Adds a target that the code has a special path for, unless `PTX_ARCHS` is set.
    pub fn also_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.config.also_archs.push(arch.as_ref().into());
        self
    }

    /// Whether PTX is added for GPUs between and above the listed targets. On by default.
    pub fn ptx_fallback(&mut self, on: bool) -> &mut Self {
        self.config.no_ptx_fallback = !on;
        self
    }

    /// Sets the compiler's options.
    pub fn options(&mut self, options: Options) -> &mut Self {
        self.config.options = options;
        self
    }

    /// Sets how images are compressed.
    pub fn compression(&mut self, compression: Compression) -> &mut Self {
        self.config.compression = compression;
        self
    }

    /// Compiles each heavy `.cu` file as several parts, so that it uses many cores and an edit
    /// recompiles few of its kernels.
    ///
    /// Declarations and launches do not change. Light files, [linked](Self::relocatable) modules and
    /// files with [launchers](Self::launchers) stay whole.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").split(true).compile();
    /// ```
    pub fn split(&mut self, on: bool) -> &mut Self {
        self.config.split = on;
        self
    }

    /// Compiles several times faster into slower kernels, for development. Needs toolkit 12.9.
    ///
    /// `PTX_FAST_COMPILE` overrides this. The build warns that it is on, and `cargo ptx vendor`
    /// turns it off.
    ///
    /// ```no_run
    /// let is_debug = std::env::var("PROFILE").as_deref() == Ok("debug");
    /// ptx_build::Build::new().dir("kernels").fast_compile(is_debug).compile();
    /// ```
    pub fn fast_compile(&mut self, on: bool) -> &mut Self {
        self.config.fast_compile = on;
        self
    }

    /// Links all the `.cu` files into one module, so that they can call each other's device code.
    ///
    /// Linked code is machine code only: it has no PTX for later GPUs.
    pub fn relocatable(&mut self, on: bool) -> &mut Self {
        self.config.relocatable = on;
        self
    }

    /// Optimises across the files of a [relocatable](Self::relocatable) module.
    pub fn link_time_optimization(&mut self, on: bool) -> &mut Self {
        self.config.link_time_optimization = on;
        self
    }

    /// Also compiles the host code of the `.cu` files, and links it into the crate.
    ///
    /// Their `extern "C"` host functions are then *launchers*, which `#[ptx_runtime::launchers]`
    /// and `kernel!` check. The toolkit's static CUDA runtime and the C++ library are linked too,
    /// so the program still needs only the driver. As with nvcc, host code is optimised only with
    /// a flag such as `-O3`.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").launchers(true).flag("-O3").compile();
    /// ```
    pub fn launchers(&mut self, on: bool) -> &mut Self {
        self.config.launchers = on;
        self
    }

    /// Links [launchers](Self::launchers) with the shared CUDA runtime instead of the static one.
    ///
    /// The program then needs `libcudart` wherever it runs.
    pub fn shared_cudart(&mut self, on: bool) -> &mut Self {
        self.config.shared_cudart = on;
        self
    }

    /// Uses the toolkit in this directory instead of searching for one.
    pub fn toolkit_dir(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.config.toolkit_dir = Some(dir.as_ref().into());
        self
    }

    /// Sets the C++ compiler that nvcc preprocesses with, and that compiles launchers.
    pub fn host_compiler(&mut self, program: impl AsRef<Path>) -> &mut Self {
        self.config.host_compiler = Some(program.as_ref().into());
        self
    }

    /// Uses the bundle that `cargo ptx vendor` writes to this directory, so that no toolkit is needed.
    ///
    /// If it does not match the sources, settings and targets, they are compiled as usual.
    pub fn prebuilt(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.config.prebuilt = Some(dir.as_ref().into());
        self
    }

    /// Also compiles the `.cu` files for the CPU, for the `cpu` feature of `ptx-runtime`.
    pub fn cpu(&mut self, on: bool) -> &mut Self {
        self.config.cpu = on;
        self
    }

    /// Sets how code for the [CPU](Self::cpu) is compiled.
    pub fn cpu_options(&mut self, options: CpuOptions) -> &mut Self {
        self.config.cpu_options = options;
        self
    }

    /// Fails the build if a kernel spills registers to memory.
    pub fn deny_spills(&mut self, on: bool) -> &mut Self {
        self.config.deny_spills = on;
        self
    }

    /// Fails the build if a kernel uses more registers than this. The code does not change.
    pub fn register_budget(&mut self, registers: u32) -> &mut Self {
        self.config.register_budget = Some(registers);
        self
    }

    /// Fails the build if a module embeds more bytes than this.
    pub fn size_budget(&mut self, bytes: u64) -> &mut Self {
        self.config.size_budget = Some(bytes);
        self
    }

    /// The architectures that get code, after the variables and [`min_arch`](Self::min_arch).
    pub fn resolved_archs(&self) -> Result<Vec<Arch>, Error> {
        Script::run(AfterFailure::Continues, |script| {
            resolve::resolved_archs(script, &self.config)
        })
    }

    /// Builds the modules. On failure it prints the cause and ends the process.
    pub fn compile(&self) -> Output {
        compile_all([self])
    }

    /// Builds the modules.
    pub fn try_compile(&self) -> Result<Output, Error> {
        try_compile_all([self])
    }
}

/// Runs several builds as one job graph. On failure it prints the cause and ends the process.
pub fn compile_all<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Output {
    run_all(builds, AfterFailure::Exits).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::process::exit(1)
    })
}

/// Runs several builds as one job graph.
pub fn try_compile_all<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Result<Output, Error> {
    run_all(builds, AfterFailure::Continues)
}

fn run_all<'a>(
    builds: impl IntoIterator<Item = &'a Build>,
    after_failure: AfterFailure,
) -> Result<Output, Error> {
    let configs: Vec<_> = builds.into_iter().map(|build| &build.config).collect();
    Script::run(after_failure, |script| pipeline::build(script, &configs))
}
