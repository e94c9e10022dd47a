//! From what a build was told to the modules and targets that it makes. No compiler runs here.

mod char_sign;
mod config;
mod cpu_options;
mod cutlass;
mod flags;
mod modules;
mod option_files;
pub(crate) mod products;
mod sources;
mod spelling;
mod targets;

pub(crate) use char_sign::CharSign;
pub use config::Compression;
pub(crate) use config::Config;
pub use cpu_options::{CpuOptions, Relocation};
pub(crate) use cutlass::Cutlass;
pub(crate) use flags::{FLAG_VARIABLES, Flags, OPTIONS_FILE, TOOL_VARIABLES, shaping_words};
pub(crate) use modules::{BuildPlan, ModulePlan, plan_build};
pub(crate) use option_files::expand_option_files;
pub(crate) use sources::SourceKind;
pub(crate) use targets::{TargetRequest, Targets};
