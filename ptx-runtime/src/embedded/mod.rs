//! What `embed!` puts into the program. None of it needs cudarc.

mod module;
mod ptx_text;

pub use module::{Aligned, Fatbin, Module, Part};
pub use ptx_text::PtxText;
