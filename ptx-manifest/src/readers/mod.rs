//! Readers of PTX, cubins and fatbins. They never trust a length or an offset in their input.
//!
//! An error is a clause about the file, such as "it is truncated", for the caller to put after the
//! file's name.

mod binary;
mod contents;
pub mod cubin;
mod elf;
pub mod fatbin;
pub mod ptx;
mod ptx_tokens;

pub use contents::{Contents, Entry, Slot};
