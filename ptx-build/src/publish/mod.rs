//! The last step: checks the finished modules, and hands them to Cargo and the macros.

mod budgets;
mod clangd;
mod finished;
mod manifest;

pub(crate) use finished::{FinishedBuild, FinishedModule, publish};
pub(crate) use manifest::refuse_duplicate_names;
