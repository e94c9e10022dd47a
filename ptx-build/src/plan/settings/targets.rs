//! The methods that say which GPUs get code.

use crate::plan::{Build, declare::setters, spelling::join_list};

setters! {
    "# Targets", config;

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
    fn archs(list: impl IntoIterator<Item = impl AsRef<str>>) {
        config.archs = Some(join_list(list));
    }

    /// Sets the targets for when neither [`archs`](Self::archs) nor any variable gives a list.
    ///
    /// The default is `all-major`. So is `native` here, on a machine with no GPU and in a bundle.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").default_archs(["native"]).compile();
    /// ```
    fn default_archs(list: impl IntoIterator<Item = impl AsRef<str>>) {
        config.default_archs = Some(join_list(list));
    }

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
    fn min_arch(arch: impl AsRef<str>) { config.min_arch = Some(arch.as_ref().into()) }

    /// Adds one target to the list, for code that has a special path for that GPU.
    ///
    /// The target is not added if `PTX_ARCHS` is set, or if the toolkit does not support it.
    ///
    /// ```no_run
    /// // The default list has 80 and 90, but FP8 instructions start at 89.
    /// ptx_build::Build::new().file("kernels/fp8.cu").also_arch("89").compile();
    /// ```
    fn also_arch(arch: impl AsRef<str>) { config.also_archs.push(arch.as_ref().into()) }

    /// Sets whether PTX is added for the GPUs that none of the machine code runs on. On by default.
    ///
    /// Those are the GPUs newer than the last target, and those in a gap between two targets. The
    /// driver compiles the PTX for them on first use.
    ///
    /// ```no_run
    /// // Runs on compute capability 9.0 and nothing newer.
    /// ptx_build::Build::new().dir("kernels").archs(["90"]).ptx_fallback(false).compile();
    /// ```
    fn ptx_fallback(on: bool) { config.no_ptx_fallback = !on }
}
