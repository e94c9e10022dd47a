//! The vocabulary that `ptx-build`, `ptx-macros` and `ptx-runtime` share.
//!
//! Depend on those crates, not on this one: only the items that they re-export are stable.

#![forbid(unsafe_code)]

mod arch;
mod scalar;
mod target;
mod text;
mod version;

#[cfg(feature = "bindings")]
pub mod bindings;
#[cfg(feature = "serde")]
mod interface;
#[cfg(feature = "serde")]
mod manifest;
#[cfg(feature = "readers")]
pub mod readers;

pub use arch::{Arch, ParseArchError, Suffix};
#[cfg(feature = "serde")]
pub use interface::*;
#[cfg(feature = "serde")]
pub use manifest::*;
pub use scalar::Scalar;
pub use target::{Code, Target};
pub use text::{decode_text, join, matches_glob};
pub use version::Version;
