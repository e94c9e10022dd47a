//! The vocabulary that `ptx-build`, `ptx-macros` and `ptx-runtime` share.
//!
//! Depend on those crates, not on this one: only the items that they re-export are stable.
//!
//! | Feature | Adds |
//! |---|---|
//! | `serde` | the manifest and the interfaces that a build script writes for the macros |
//! | `bindings` | Rust declarations inferred from an interface |
//! | `readers` | readers of PTX, cubins and fatbins |
//! | `decompress` | lets those read compressed fatbins |

#![forbid(unsafe_code)]

mod arch;
mod scalar;
mod target;
mod text;
mod version;

#[cfg(feature = "bindings")]
pub mod bindings;
pub mod cpp_name;
#[cfg(feature = "serde")]
mod interface;
#[cfg(feature = "serde")]
mod json;
#[cfg(feature = "serde")]
mod launcher;
#[cfg(feature = "serde")]
mod manifest;
#[cfg(feature = "readers")]
pub mod readers;
#[cfg(feature = "serde")]
mod types;

pub use arch::{Arch, ParseArchError, Suffix};
#[cfg(feature = "serde")]
pub use interface::{Interface, Item, Kernel, Location, Problem, Resources, Value, Variable};
#[cfg(feature = "serde")]
pub use json::Json;
#[cfg(feature = "serde")]
pub use launcher::{HostCode, Launcher};
#[cfg(feature = "serde")]
pub use manifest::{CpuCode, DIR_VARIABLE, Fatbin, MANIFEST_FILE, Manifest, Module, Part};
pub use scalar::Scalar;
pub use target::{Code, Target};
pub use text::{decode_text, join, matches_glob};
#[cfg(feature = "serde")]
pub use types::{
    Body, Definition, Field, MAX_NESTING, POINTER_SIZE, TENSOR_MAP, Type, vector_type,
};
pub use version::Version;
