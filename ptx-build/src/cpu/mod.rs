//! The CPU back end, which compiles a module a second time, with the host's C++ compiler, for
//! `ptx_runtime::Cpu`.

mod compile;
mod compiler;
mod entries;
mod flags;
mod headers;
pub(crate) mod rewrite;

pub(crate) use compile::compile;
pub(crate) use compiler::Compiler;
