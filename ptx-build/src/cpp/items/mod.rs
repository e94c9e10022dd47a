//! The top-level items of preprocessed C++: what stands in a file, a namespace or a linkage block.
//!
//! This is no parser. It never looks a name up and never looks inside brackets. It finds where
//! each item ends, which scope the item is in, and what the tokens before its body say about it.

mod c_functions;
mod head;
mod reader;
#[cfg(test)]
mod tests;

pub(crate) use c_functions::{CFunction, CName, c_function_tokens, c_functions};
pub(crate) use head::{DEVICE_MARK, GLOBAL_MARK};
pub(crate) use reader::{Item, read};
