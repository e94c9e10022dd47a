//! What the build script and the library both use: assertions, and the types of both crates.

use std::panic::{RefUnwindSafe, UnwindSafe};

/// Compiles only if each type has all the traits. `with T;` lets the traits name a type parameter.
macro_rules! implements {
    (with $parameter:ident; $($ty:ty),+: $($bounds:tt)+) => {{
        fn check<Checked: $($bounds)+, $parameter>() {}
        $(check::<$ty, $parameter>();)+
    }};
    ($($ty:ty),+: $($bounds:tt)+) => {{
        fn check<Checked: $($bounds)+>() {}
        $(check::<$ty>();)+
    }};
}

/// The traits that a type has, or silently loses, through its private fields.
pub trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T> Auto for T where T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

/// Uses `Arch` and its kin under the names that are in scope.
macro_rules! targets {
    () => {
        fn targets(list: impl IntoIterator<Item = Target>) {
            use std::{fmt::Debug, fmt::Display, hash::Hash, str::FromStr};

            implements!(Arch, Suffix, Code, Target: Auto + Copy + Debug + Ord + Hash);
            implements!(Arch, Target: Display);
            implements!(Arch: FromStr<Err = ParseArchError>);
            implements!(ParseArchError: Auto + Clone + Eq + std::error::Error);

            const ARCH: Arch = Arch::new(9u32, 0u32).with_suffix(Suffix::Specific);
            const _: (u32, u32, Suffix) = (ARCH.major(), ARCH.minor(), ARCH.suffix());
            let _: fn(Arch) -> String = Arch::short_name;
            let _: fn(Arch, Arch) -> bool = Arch::has_features_of;
            let _: [Suffix; 3] = [Suffix::Plain, Suffix::Family, Suffix::Specific];
            let _: [Code; 2] = [Code::Machine, Code::Ptx];

            const TARGET: Target = Target::new(ARCH, Code::Ptx);
            const _: (Arch, Code) = (TARGET.arch(), TARGET.code());
            let _: fn(Target, Arch) -> bool = Target::runs_on;
            let _: Option<Target> = Target::best_for(list, ARCH);
        }
    };
}

/// Uses `Options` and its choices under the names that are in scope.
macro_rules! options {
    () => {
        fn options() {
            use std::{fmt::Debug, hash::Hash};

            implements!(Options: Auto + Clone + Debug + Default + Eq + Hash);
            implements!(OptLevel, CppStandard: Auto + Copy + Debug + Eq + Hash);
            implements!(LoadCaching, StoreCaching: Auto + Copy + Debug + Eq + Hash);

            let _: fn() -> Options = Options::new;
            let _: fn(Options, OptLevel) -> Options = Options::opt_level;
            let _: fn(Options, u32) -> Options = Options::max_registers;
            let _: fn(Options, u32) -> Options = Options::threads_per_block;
            let _: fn(Options, u32) -> Options = Options::min_blocks_per_multiprocessor;
            let _: fn(Options, LoadCaching) -> Options = Options::load_caching;
            let _: fn(Options, StoreCaching) -> Options = Options::store_caching;
            let _: fn(Options, bool) -> Options = Options::line_info;
            let _: fn(Options, bool) -> Options = Options::device_debug;
            let _: fn(Options, bool) -> Options = Options::fast_math;
            let _: fn(Options, CppStandard) -> Options = Options::cpp_standard;
            let _: fn(Options, bool) -> Options = Options::warnings_as_errors;

            let _: [OptLevel; 6] = [
                OptLevel::Off,
                OptLevel::O0,
                OptLevel::O1,
                OptLevel::O2,
                OptLevel::O3,
                OptLevel::O4,
            ];
            let _: [LoadCaching; 5] = [
                LoadCaching::All,
                LoadCaching::Global,
                LoadCaching::Streaming,
                LoadCaching::LastUse,
                LoadCaching::Volatile,
            ];
            let _: [StoreCaching; 4] = [
                StoreCaching::WriteBack,
                StoreCaching::Global,
                StoreCaching::Streaming,
                StoreCaching::WriteThrough,
            ];
            let _: [CppStandard; 4] = [
                CppStandard::Cpp11,
                CppStandard::Cpp14,
                CppStandard::Cpp17,
                CppStandard::Cpp20,
            ];
        }
    };
}
