//! Typed compiler options, for builds and for compiling at run time.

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

/// The options as each tool spells them; for the other ptx crates.
#[doc(hidden)]
impl Options {
    pub fn validate(&self) -> Result<(), String> {
        for (name, value, allowed) in [
            ("max_registers", self.max_registers, 16..=255),
            ("threads_per_block", self.threads_per_block, 1..=1024),
            ("min_blocks_per_multiprocessor", self.min_blocks, 1..=32),
        ] {
            if let Some(value) = value.filter(|value| !allowed.contains(value)) {
                return Err(format!(
                    "{name}({value}) is out of range: it takes {} to {}",
                    allowed.start(),
                    allowed.end()
                ));
            }
        }
        if self.device_debug && !matches!(self.opt_level, None | Some(OptLevel::Off | OptLevel::O0))
        {
            return Err(
                "device_debug turns optimisation off; drop opt_level, or use line_info instead"
                    .into(),
            );
        }
        Ok(())
    }

    /// The options that ptxas ignores for a kernel with these PTX directives, each with the reason.
    pub fn ignored_for(&self, directives: &[String]) -> Vec<(&'static str, &'static str)> {
        let has = |name: &str| directives.iter().any(|directive| directive == name);
        let bounded = has(".maxntid") || has(".reqntid");
        let limited = self.max_registers.map(|_| "max_registers is set too");
        let own = |present: bool| present.then_some("the kernel sets its own bound");
        let unbounded = (!bounded && self.threads_per_block.is_none())
            .then_some("it needs threads_per_block or __launch_bounds__");
        let checks = [
            (
                "max_registers",
                self.max_registers,
                own(has(".maxnreg") || bounded),
            ),
            (
                "threads_per_block",
                self.threads_per_block,
                own(bounded).or(limited),
            ),
            (
                "min_blocks_per_multiprocessor",
                self.min_blocks,
                own(has(".minnctapersm")).or(limited).or(unbounded),
            ),
        ];
        checks
            .into_iter()
            .filter_map(|(name, value, reason)| value.and(Some((name, reason?))))
            .collect()
    }

    /// What nvcc and NVRTC take, and pass on to ptxas where it needs them.
    pub fn compiler_flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(
            self.cpp_standard
                .map(|standard| format!("--std={}", standard.flag())),
        );
        flags.extend(self.fast_math.then(|| "--use_fast_math".into()));
        flags.extend(self.common_flags());
        flags
    }

    /// What nvcc, NVRTC and ptxas spell alike.
    pub fn common_flags(&self) -> Vec<String> {
        let mut flags = Vec::from_iter(
            self.max_registers
                .map(|count| format!("--maxrregcount={count}")),
        );
        flags.extend((self.line_info && !self.device_debug).then(|| "--generate-line-info".into()));
        flags.extend(self.device_debug.then(|| "--device-debug".into()));
        flags
    }

    /// What only ptxas takes.
    pub fn assembler_flags(&self) -> Vec<String> {
        [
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
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// What only nvcc takes.
    pub fn nvcc_flags(&self) -> Vec<String> {
        let mut flags = self.compiler_flags();
        flags.extend(
            self.assembler_flags()
                .iter()
                .map(|flag| format!("-Xptxas={flag}")),
        );
        flags.extend((self.opt_level == Some(OptLevel::Off)).then(|| "-Xcicc=-O0".into()));
        flags.extend(
            self.warnings_as_errors
                .then(|| "-Werror=all-warnings".into()),
        );
        flags
    }

    /// The options as pairs of `CUjit_option` and value, or the first that the driver lacks.
    pub fn driver_options(&self) -> Result<Vec<(u32, u32)>, &'static str> {
        let cache_mode = match self.load_caching {
            None => None,
            Some(LoadCaching::Global) => Some(1),
            Some(LoadCaching::All) => Some(2),
            Some(_) => return Err("this load_caching"),
        };
        if self.store_caching.is_some() {
            return Err("store_caching");
        }
        if self.warnings_as_errors {
            return Err("warnings_as_errors");
        }
        let options = [
            (0, self.max_registers),
            (
                7,
                self.opt_level.and_then(|level| level.flag().parse().ok()),
            ),
            (11, self.device_debug.then_some(1)),
            (13, self.line_info.then_some(1)),
            (14, cache_mode),
            (31, self.min_blocks),
            (32, self.threads_per_block),
        ];
        Ok(options
            .into_iter()
            .filter_map(|(option, value)| Some((option, value?)))
            .collect())
    }
}
