//! How the CPU's object file is compiled.

/// How code for the CPU is compiled. The defaults suit the crate that Cargo is building.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CpuOptions {
    pub(crate) target: Option<String>,
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<Vec<String>>,
    pub(crate) relocation: Relocation,
    pub(crate) prefix: Option<String>,
    pub(crate) gpu_only: Vec<String>,
    pub(crate) no_arithmetic_checks: bool,
}

/// Where an object's code may be loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocation {
    /// At a fixed address. Rust links that only with `-C relocation-model=static`.
    Static,
    /// Anywhere, with a small table of addresses: `-fpic`.
    SmallPic,
    /// Anywhere: `-fPIC`.
    #[default]
    BigPic,
    /// Anywhere in a program but not in a shared library, with a small table: `-fpie`.
    SmallPie,
    /// Anywhere in a program but not in a shared library: `-fPIE`.
    BigPie,
}

impl CpuOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles for another target triple than Cargo's. That object is only written, and not linked.
    pub fn target(self, triple: impl Into<String>) -> Self {
        Self {
            target: Some(triple.into()),
            ..self
        }
    }

    /// Compiles for one processor, such as `x86-64-v3` or `neoverse-v1`.
    pub fn cpu_name(self, name: impl Into<String>) -> Self {
        Self {
            cpu: Some(name.into()),
            ..self
        }
    }

    /// Sets the target features in place of Cargo's, such as `+avx2` and `-fma`.
    pub fn features(self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            features: Some(features.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Sets the relocation model.
    pub fn relocation(self, relocation: Relocation) -> Self {
        Self { relocation, ..self }
    }

    /// Sets the start of each exported symbol. The default is unique to the package and its version.
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self {
            prefix: Some(prefix.into()),
            ..self
        }
    }

    /// Leaves out the kernels whose C++ name matches `pattern`, in which `*` stands for any text.
    ///
    /// Only those kernels may then need what a CPU lacks, such as inline PTX, and the build does
    /// not warn that they are missing. A template's name matches all its instances. Launching one on
    /// the CPU gives `Error::NoCpuCode`.
    ///
    /// ```no_run
    /// use ptx_build::{Build, CpuOptions};
    ///
    /// let options = CpuOptions::new().gpu_only("gemm_wmma").gpu_only("flash::*");
    /// Build::new().dir("kernels").cpu(true).cpu_options(options).compile();
    /// ```
    pub fn gpu_only(mut self, pattern: impl Into<String>) -> Self {
        self.gpu_only.push(pattern.into());
        self
    }

    /// Sets whether a launch fails where C++ has no result and a CPU's differs from a GPU's.
    ///
    /// That is a cast of a float to an integer type that cannot hold it, a shift by the type's
    /// width or more, and an integer division by zero. The checks are on by default. Turn them off
    /// for kernels that discard such results; on x86, a division by zero then ends the process.
    pub fn arithmetic_checks(self, on: bool) -> Self {
        Self {
            no_arithmetic_checks: !on,
            ..self
        }
    }
}
