//! What running a build takes, whatever it compiles: Cargo's protocol, files, processes, the
//! scheduler, and results that are cached by the files they were made from.

mod cargo;
mod context;
mod digests;
pub(crate) mod files;
mod inputs;
mod process;
mod progress;
mod scheduler;
mod sync;
mod tracked;

pub(crate) use cargo::{AfterFailure, Script};
pub(crate) use context::Context;
pub(crate) use inputs::Inputs;
pub(crate) use process::Failure;
pub(crate) use scheduler::Job;
pub(crate) use sync::lock;
pub(crate) use tracked::{INCLUDE_PATH_VARIABLES, Tracked};
