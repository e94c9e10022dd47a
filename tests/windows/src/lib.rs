//! What the tests under wine and the stand-ins for Microsoft's tools share.

#[path = "../../src/beside_nvcc.rs"]
pub mod beside_nvcc;
pub mod linux;
pub mod program;
#[path = "../../src/project.rs"]
pub mod project;

#[path = "../../src/files.rs"]
mod files;

pub use files::files_below;
