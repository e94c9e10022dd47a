//! Runs compiler processes side by side, as many as Cargo allows.

mod process;
mod progress;
mod queue;

pub(crate) use process::{Failure, Runner};
pub(crate) use queue::{Gather, Queue};
