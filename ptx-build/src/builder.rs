//! The builder that build scripts call.

use crate::{
    Arch, Compression, CpuOptions, Error, Options, Output, cargo::Script, config::Config, run,
};
use std::path::Path;

/// A set of kernel sources and the options that they share.
///
/// Files that need other options go into another `Build` in the same script.
/// Relative paths start at the package's folder.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub(crate) config: Config,
}

impl Build {
    /// A build with no sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    fn set(&mut self, change: impl FnOnce(&mut Config)) -> &mut Self {
        change(&mut self.config);
        self
    }

    /// Adds a `.cu`, `.ptx`, `.cubin`, `.fatbin` or `.cl` file. Its stem names the module.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds several files.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.set(|config| {
            config
                .files
                .extend(paths.into_iter().map(|path| path.as_ref().into()))
        })
    }

    /// Adds every such file in a folder and below it, except hidden ones.
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|config| config.dirs.push(path.as_ref().into()))
    }

    /// Leaves out the files and folders that match a glob, such as `moe_*.cu` or `legacy/**`.
    ///
    /// `*` stands for any part of a name and `**` for any folders. A glob may match at any depth.
    pub fn exclude(&mut self, glob: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.excludes.push(glob.as_ref().into()))
    }

    /// Names the module, where there is one file or the files are [linked](Self::relocatable).
    pub fn name(&mut self, name: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.name = Some(name.as_ref().into()))
    }

    /// Adds a folder to search for headers.
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.set(|config| config.includes.push(dir.as_ref().into()))
    }

    /// Defines a macro. The value reaches the preprocessor as it is, and needs no quoting.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        let define = value
            .into()
            .map_or_else(|| name.into(), |value| format!("{name}={value}"));
        self.set(|config| config.defines.push(define))
    }

    /// Passes one more argument to nvcc.
    pub fn flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.flags.push(flag.as_ref().into()))
    }

    /// Instantiates a kernel template, such as `reduce::sum<float, 256>`, in each file that has it.
    pub fn instantiate(&mut self, instance: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.instances.push(instance.as_ref().trim().into()))
    }

    /// Sets the targets. `PTX_ARCHS` overrides them; without either, `CUDAARCHS`,
    /// `CUDA_COMPUTE_CAP` or `all-major` applies.
    ///
    /// | Spelling | Meaning |
    /// |---|---|
    /// | `80`, `8.0`, `sm_80`, `90a`, `100f` | machine code, and PTX where later cards need it |
    /// | `80-real` | machine code only |
    /// | `80-virtual`, `compute_80` | PTX only |
    /// | `8.6+PTX` | both |
    /// | `all-major` | the first target of each major version that nvcc has |
    /// | `native` | every card in this machine |
    pub fn archs(&mut self, archs: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.set(|config| {
            config.archs = Some(archs.into_iter().map(|arch| arch.as_ref().into()).collect())
        })
    }

    /// Keeps these sources off targets that lack the features of `arch`, whatever the list says.
    pub fn min_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.min_arch = Some(arch.as_ref().into()))
    }

    /// Adds a target that the code has a special path for, unless `PTX_ARCHS` is set.
    pub fn also_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.set(|config| config.also_archs.push(arch.as_ref().into()))
    }

    /// Whether PTX is added for cards between and above the listed targets. On by default.
    pub fn ptx_fallback(&mut self, on: bool) -> &mut Self {
        self.set(|config| config.no_ptx_fallback = !on)
    }

    /// Sets the compiler's options.
    pub fn options(&mut self, options: Options) -> &mut Self {
        self.set(|config| config.options = options)
    }

    /// Sets how images are compressed.
    pub fn compression(&mut self, compression: Compression) -> &mut Self {
        self.set(|config| config.compression = compression)
    }

    /// Links all the `.cu` files into one module, so that they can call each other's device code.
    ///
    /// Linked code is machine code only: it has no PTX for later cards.
    pub fn relocatable(&mut self, on: bool) -> &mut Self {
        self.set(|config| config.relocatable = on)
    }

    /// Optimises across the files of a [relocatable](Self::relocatable) module.
    pub fn link_time_optimization(&mut self, on: bool) -> &mut Self {
        self.set(|config| config.lto = on)
    }

    /// Uses the toolkit in this folder instead of searching for one.
    pub fn toolkit_dir(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.set(|config| config.toolkit_dir = Some(dir.as_ref().into()))
    }

    /// Sets the C++ compiler that nvcc preprocesses with.
    pub fn host_compiler(&mut self, program: impl AsRef<Path>) -> &mut Self {
        self.set(|config| config.host_compiler = Some(program.as_ref().into()))
    }

    /// Uses the bundle that `cargo ptx vendor` writes to this folder, so that no toolkit is needed.
    ///
    /// If it does not match the sources, settings and targets, they are compiled as usual.
    pub fn prebuilt(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.set(|config| config.prebuilt = Some(dir.as_ref().into()))
    }

    /// Also compiles the `.cu` files for the CPU, for the `cpu` feature of `ptx-runtime`.
    pub fn cpu(&mut self, on: bool) -> &mut Self {
        self.set(|config| config.cpu = on)
    }

    /// Sets how code for the [CPU](Self::cpu) is compiled.
    pub fn cpu_options(&mut self, options: CpuOptions) -> &mut Self {
        self.set(|config| config.cpu_options = options)
    }

    /// Fails the build if a kernel spills registers to memory.
    pub fn deny_spills(&mut self, on: bool) -> &mut Self {
        self.set(|config| config.deny_spills = on)
    }

    /// Fails the build if a kernel uses more registers than this. The code does not change.
    pub fn register_budget(&mut self, registers: u32) -> &mut Self {
        self.set(|config| config.register_budget = Some(registers))
    }

    /// Fails the build if a module embeds more bytes than this.
    pub fn size_budget(&mut self, bytes: u64) -> &mut Self {
        self.set(|config| config.size_budget = Some(bytes))
    }

    /// The architectures that get code, after the variables and [`min_arch`](Self::min_arch).
    pub fn resolved_archs(&self) -> Result<Vec<Arch>, Error> {
        Script::run(true, |script| run::resolved_archs(script, &self.config))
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
    run_all(builds, false).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::process::exit(1)
    })
}

/// Runs several builds as one job graph.
pub fn try_compile_all<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Result<Output, Error> {
    run_all(builds, true)
}

fn run_all<'a>(
    builds: impl IntoIterator<Item = &'a Build>,
    may_go_on: bool,
) -> Result<Output, Error> {
    let configs: Vec<_> = builds.into_iter().map(|build| &build.config).collect();
    Script::run(may_go_on, |script| run::build(script, &configs))
}
