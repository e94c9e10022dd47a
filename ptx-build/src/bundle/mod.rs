//! Prebuilt bundles, with which a crate builds where there is no toolkit.

mod format;
mod load;
mod migrate;
mod provenance;
mod read;
mod shadowing;
mod tokens;
mod vendoring;
mod write;

#[cfg(feature = "fuzzing")]
pub(crate) use load::parse_index;
pub(crate) use provenance::Provenance;
pub(crate) use read::{Bundle, Lookup, Mismatch, Need};
pub use vendoring::{BUNDLE_VARIABLE, Vendoring};
pub use write::{BundleOptions, Vendored, write_bundles};
pub(crate) use write::{NewRecord, hand_over};
