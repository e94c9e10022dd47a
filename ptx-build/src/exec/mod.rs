//! What running a build takes, whatever it compiles: Cargo's protocol, files, processes, the
//! scheduler, and results that are cached by the files they were made from.

mod admission;
mod cargo;
mod cc_tools;
mod context;
mod digests;
pub(crate) mod files;
mod inputs;
mod memory;
pub(crate) mod msvc;
mod process;
pub(crate) mod programs;
mod progress;
mod scheduler;
mod search_path;
mod sync;
mod tracked;
pub(crate) mod words;

pub(crate) use cargo::{AfterFailure, Script};
pub(crate) use cc_tools::cc_build;
pub(crate) use context::Context;
pub(crate) use inputs::Inputs;
pub(crate) use process::Failure;
pub(crate) use scheduler::Job;
pub(crate) use search_path::{Preprocessor, SearchPath};
pub(crate) use sync::lock;
pub(crate) use tracked::Tracked;
