//! The test kernels' declarations, and what the tests share.

#![warn(missing_docs)]

pub mod beside_nvcc;
pub mod contracted;
pub mod kernels;
pub mod mirrors;
pub mod programs;
pub mod project;
pub mod seeded;

pub mod executor;
mod files;

pub use files::files_below;

ptx_runtime::embed!();
