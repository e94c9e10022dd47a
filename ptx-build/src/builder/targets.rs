//! The settings that say which GPUs get code.

use super::Build;
use crate::{
    error::Error,
    exec::{AfterFailure, Script},
    resolve,
};
use ptx_manifest::Arch;

/// # Targets
impl Build {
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
    /// | `native` | the target of every GPU in this machine |
    ///
    /// The environment variable `PTX_ARCHS` overrides this list. If you set neither, the list comes
    /// from `CUDAARCHS`, then from `CUDA_COMPUTE_CAP`, and is otherwise `all-major`.
    pub fn archs(&mut self, archs: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.config.archs = Some(archs.into_iter().map(|arch| arch.as_ref().into()).collect());
        self
    }

    /// Skips the targets that lack the features of `arch`, wherever the list of targets comes from.
    ///
    /// Use it for sources that do not compile for older GPUs. If no target is left, the kernels can
    /// still be declared, and launching one returns an error.
    ///
    /// ```no_run
    /// // With `PTX_ARCHS=75,80`, this file is compiled for 80 only.
    /// ptx_build::Build::new().file("kernels/bf16.cu").min_arch("80").compile();
    /// ```
    pub fn min_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.config.min_arch = Some(arch.as_ref().into());
        self
    }

    /// Adds one target to the list, for code that has a special path for that GPU.
    ///
    /// The target is not added if `PTX_ARCHS` is set, or if the toolkit does not support it.
    ///
    /// ```no_run
    /// // The default list has 80 and 90, but FP8 instructions start at 89.
    /// ptx_build::Build::new().file("kernels/fp8.cu").also_arch("89").compile();
    /// ```
    pub fn also_arch(&mut self, arch: impl AsRef<str>) -> &mut Self {
        self.config.also_archs.push(arch.as_ref().into());
        self
    }

    /// Sets whether PTX is added for the GPUs that none of the machine code runs on. On by default.
    ///
    /// Those are the GPUs newer than the last target, and those in a gap between two targets. The
    /// driver compiles the PTX for them on first use.
    ///
    /// ```no_run
    /// // Runs on compute capability 9.0 and nothing newer.
    /// ptx_build::Build::new().dir("kernels").archs(["90"]).ptx_fallback(false).compile();
    /// ```
    pub fn ptx_fallback(&mut self, on: bool) -> &mut Self {
        self.config.no_ptx_fallback = !on;
        self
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
        Script::run(AfterFailure::Continues, |script| {
            resolve::resolved_archs(script, &self.config)
        })
    }
}
