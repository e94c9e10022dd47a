//! The test kernels' declarations, and what the tests share.

#![warn(missing_docs)]

pub mod kernels;
pub mod mirrors;

ptx_runtime::embed!();
