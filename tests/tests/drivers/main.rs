//! The runtime against a stand-in driver, which needs no GPU and tells what it was asked to do.
//!
//! The stand-in runs no kernel, so no launch here can touch memory, whatever its arguments.

mod arguments;
mod attributes;
mod faults;
mod history;
mod lending;
mod machines;
mod ordering;
mod programs;
mod returning;
mod stand_in;
mod tuning;
mod variables;

ptx_runtime::embed!();
