//! The CPU back end, which compiles a module a second time, with the host's C++ compiler, for
//! `ptx_runtime::Cpu`.
//!
//! `compile.rs` has the order of the steps.

mod assembly;
mod compile;
mod compiler;
mod entries;
mod flags;
mod headers;
mod nvcc_view;
mod order;
mod preprocess;
mod report;
pub(crate) mod rewrite;
mod source;
mod toolchain;

pub(crate) use compile::compile;
pub(crate) use compiler::Compiler;
