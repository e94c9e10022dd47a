//! Typed compiler options, for builds and for compiling at run time.

use std::ops::RangeInclusive;

/// How device code is compiled.
///
/// ```
/// # use ptx_toolkit::{LoadCaching, Options};
/// let options = Options::new().fast_math(true).max_registers(64).load_caching(LoadCaching::Global);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Options {
    opt_level: Option<OptLevel>,
    max_registers: Option<u32>,
    threads_per_block: Option<u32>,
    min_blocks: Option<u32>,
    load_caching: Option<LoadCaching>,
    store_caching: Option<StoreCaching>,
    line_info: bool,
    device_debug: bool,
    fast_math: bool,
    cpp_standard: Option<CppStandard>,
    warnings_as_errors: bool,
}

macro_rules! choices {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $flag:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            fn flag(self) -> &'static str {
                match self { $(Self::$variant => $flag,)* }
            }
        }
    };
}

choices! {
    /// How hard device code is optimised.
    OptLevel {
        /// Neither the C++ compiler nor the assembler optimises.
        Off = "0",
        /// The assembler does not optimise.
        O0 = "0",
        /// The assembler's level 1.
        O1 = "1",
        /// The assembler's level 2.
        O2 = "2",
        /// The assembler's level 3, which is its default.
        O3 = "3",
        /// The assembler's level 4.
        O4 = "4",
    }
}

choices! {
    /// How loads from global memory are cached where the code does not say.
    LoadCaching {
        /// `ca`: at all levels.
        All = "ca",
        /// `cg`: in L2 only.
        Global = "cg",
        /// `cs`: as data that is read once.
        Streaming = "cs",
        /// `lu`: as the last use of the data.
        LastUse = "lu",
        /// `cv`: not at all.
        Volatile = "cv",
    }
}

choices! {
    /// How stores to global memory are cached where the code does not say.
    StoreCaching {
        /// `wb`: written back from all levels.
        WriteBack = "wb",
        /// `cg`: in L2 only.
        Global = "cg",
        /// `cs`: as data that is written once.
        Streaming = "cs",
        /// `wt`: written through to memory.
        WriteThrough = "wt",
    }
}

choices! {
    /// The version of C++.
    CppStandard {
        /// C++11.
        Cpp11 = "c++11",
        /// C++14.
        Cpp14 = "c++14",
        /// C++17.
        Cpp17 = "c++17",
        /// C++20.
        Cpp20 = "c++20",
    }
}

impl Options {
    /// The compiler's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the optimisation level. Cargo's profile has no effect on device code.
    pub fn opt_level(self, level: OptLevel) -> Self {
        Self {
            opt_level: Some(level),
            ..self
        }
    }

    /// Limits each thread to between 16 and 255 registers.
    pub fn max_registers(self, count: u32) -> Self {
        Self {
            max_registers: Some(count),
            ..self
        }
    }

    /// Promises that no block has more threads than this, at most 1024, like `__launch_bounds__`.
    pub fn threads_per_block(self, count: u32) -> Self {
        Self {
            threads_per_block: Some(count),
            ..self
        }
    }

    /// Asks that this many blocks, at most 32, fit on one multiprocessor.
    pub fn min_blocks_per_multiprocessor(self, count: u32) -> Self {
        Self {
            min_blocks: Some(count),
            ..self
        }
    }

    /// Sets the default caching of loads.
    pub fn load_caching(self, caching: LoadCaching) -> Self {
        Self {
            load_caching: Some(caching),
            ..self
        }
    }

    /// Sets the default caching of stores.
    pub fn store_caching(self, caching: StoreCaching) -> Self {
        Self {
            store_caching: Some(caching),
            ..self
        }
    }

    /// Records source lines for profilers and compute-sanitizer.
    pub fn line_info(self, on: bool) -> Self {
        Self {
            line_info: on,
            ..self
        }
    }

    /// Records everything that a debugger needs, and turns optimisation off.
    pub fn device_debug(self, on: bool) -> Self {
        Self {
            device_debug: on,
            ..self
        }
    }

    /// Trades the precision of division, square roots and other functions for speed.
    pub fn fast_math(self, on: bool) -> Self {
        Self {
            fast_math: on,
            ..self
        }
    }

    /// Sets the version of C++.
    pub fn cpp_standard(self, standard: CppStandard) -> Self {
        Self {
            cpp_standard: Some(standard),
            ..self
        }
    }

    /// Fails on any warning of the compiler or the assembler.
    pub fn warnings_as_errors(self, on: bool) -> Self {
        Self {
            warnings_as_errors: on,
            ..self
        }
    }
}

/// An option that ptxas drops for some kernel, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IgnoredOption {
    /// The name of its method in [`Options`].
    pub name: &'static str,
    /// Why it has no effect.
    pub reason: &'static str,
}

/// The values of `CUjit_option` and `CUjit_cacheMode` in cuda.h.
mod jit {
    pub(super) const MAX_REGISTERS: u32 = 0;
    pub(super) const OPTIMIZATION_LEVEL: u32 = 7;
    pub(super) const GENERATE_DEBUG_INFO: u32 = 11;
    pub(super) const GENERATE_LINE_INFO: u32 = 13;
    pub(super) const CACHE_MODE: u32 = 14;
    pub(super) const MIN_CTA_PER_SM: u32 = 31;
    pub(super) const MAX_THREADS_PER_BLOCK: u32 = 32;

    pub(super) const CACHE_OPTION_CG: u32 = 1;
    pub(super) const CACHE_OPTION_CA: u32 = 2;
}

fn check_range(name: &str, value: Option<u32>, allowed: RangeInclusive<u32>) -> Result<(), String> {
    match value {
        Some(value) if !allowed.contains(&value) => Err(format!(
            "{name}({value}) is out of range: it takes {} to {}",
            allowed.start(),
            allowed.end()
        )),
        _ => Ok(()),
    }
}

/// The options as each tool spells them; for the other ptx crates.
#[doc(hidden)]
impl Options {
    /// Refuses values that no GPU allows, and options that contradict each other.
    pub fn validate(&self) -> Result<(), String> {
        check_range("max_registers", self.max_registers, 16..=255)?;
        check_range("threads_per_block", self.threads_per_block, 1..=1024)?;
        check_range("min_blocks_per_multiprocessor", self.min_blocks, 1..=32)?;
        let optimises = !matches!(self.opt_level, None | Some(OptLevel::Off | OptLevel::O0));
        if self.device_debug && optimises {
            return Err(
                "device_debug turns optimisation off; drop opt_level, or use line_info instead"
                    .into(),
            );
        }
        Ok(())
    }

    /// Whether any of the options is one that ptxas may ignore.
    pub fn has_launch_bounds(&self) -> bool {
        self.max_registers.is_some()
            || self.threads_per_block.is_some()
            || self.min_blocks.is_some()
    }

    /// The options that ptxas ignores for a kernel with these PTX directives.
    pub fn ignored_for(&self, directives: &[String]) -> Vec<IgnoredOption> {
        const OWN_BOUND: &str = "the kernel sets its own bound";
        const REGISTERS_WIN: &str = "max_registers is set too";
        const NO_BLOCK_SIZE: &str = "it needs threads_per_block or __launch_bounds__";

        let has = |name: &str| directives.iter().any(|directive| directive == name);
        let has_block_size = has(".maxntid") || has(".reqntid");
        let mut ignored = Vec::new();
        let mut ignore = |name, reason| ignored.push(IgnoredOption { name, reason });
        if self.max_registers.is_some() && (has_block_size || has(".maxnreg")) {
            ignore("max_registers", OWN_BOUND);
        }
        if self.threads_per_block.is_some() {
            let name = "threads_per_block";
            if has_block_size {
                ignore(name, OWN_BOUND);
            } else if self.max_registers.is_some() {
                ignore(name, REGISTERS_WIN);
            }
        }
        if self.min_blocks.is_some() {
            let name = "min_blocks_per_multiprocessor";
            if has(".minnctapersm") {
                ignore(name, OWN_BOUND);
            } else if self.max_registers.is_some() {
                ignore(name, REGISTERS_WIN);
            } else if !has_block_size && self.threads_per_block.is_none() {
                ignore(name, NO_BLOCK_SIZE);
            }
        }
        ignored
    }

    /// What nvcc and NVRTC take, and pass on to ptxas where it needs them.
    pub fn compiler_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(standard) = self.cpp_standard {
            flags.push(format!("--std={}", standard.flag()));
        }
        if self.fast_math {
            flags.push("--use_fast_math".into());
        }
        flags.extend(self.common_flags());
        flags
    }

    /// What nvcc, NVRTC and ptxas spell alike.
    pub fn common_flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(count) = self.max_registers {
            flags.push(format!("--maxrregcount={count}"));
        }
        // Debug information includes the lines, and nvcc warns when it is asked for both.
        if self.device_debug {
            flags.push("--device-debug".into());
        } else if self.line_info {
            flags.push("--generate-line-info".into());
        }
        flags
    }

    /// What only ptxas takes.
    pub fn assembler_flags(&self) -> Vec<String> {
        let flags = [
            self.opt_level.map(|level| format!("-O{}", level.flag())),
            self.threads_per_block
                .map(|count| format!("-maxntid={count}")),
            self.min_blocks
                .map(|count| format!("-minnctapersm={count}")),
            self.load_caching
                .map(|caching| format!("-dlcm={}", caching.flag())),
            self.store_caching
                .map(|caching| format!("-dscm={}", caching.flag())),
            self.warnings_as_errors.then(|| "--warning-as-error".into()),
        ];
        flags.into_iter().flatten().collect()
    }

    /// Every option as nvcc takes it. Bundles store these words, so their spelling never changes.
    pub fn nvcc_flags(&self) -> Vec<String> {
        let mut flags = self.compiler_flags();
        for flag in self.assembler_flags() {
            flags.push(format!("-Xptxas={flag}"));
        }
        if self.opt_level == Some(OptLevel::Off) {
            flags.push("-Xcicc=-O0".into());
        }
        if self.warnings_as_errors {
            flags.push("-Werror=all-warnings".into());
        }
        flags
    }

    /// The options as pairs of `CUjit_option` and value, or the first that the driver lacks.
    pub fn driver_options(&self) -> Result<Vec<(u32, u32)>, &'static str> {
        let cache_mode = match self.load_caching {
            None => None,
            Some(LoadCaching::Global) => Some(jit::CACHE_OPTION_CG),
            Some(LoadCaching::All) => Some(jit::CACHE_OPTION_CA),
            Some(_) => return Err("this load_caching"),
        };
        if self.store_caching.is_some() {
            return Err("store_caching");
        }
        if self.warnings_as_errors {
            return Err("warnings_as_errors");
        }
        let level = self.opt_level.and_then(|level| level.flag().parse().ok());
        let options = [
            (jit::MAX_REGISTERS, self.max_registers),
            (jit::OPTIMIZATION_LEVEL, level),
            (jit::GENERATE_DEBUG_INFO, self.device_debug.then_some(1)),
            (jit::GENERATE_LINE_INFO, self.line_info.then_some(1)),
            (jit::CACHE_MODE, cache_mode),
            (jit::MIN_CTA_PER_SM, self.min_blocks),
            (jit::MAX_THREADS_PER_BLOCK, self.threads_per_block),
        ];
        let chosen = options
            .into_iter()
            .filter_map(|(option, value)| Some((option, value?)));
        Ok(chosen.collect())
    }
}
