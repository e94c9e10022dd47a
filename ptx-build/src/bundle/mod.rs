//! Prebuilt bundles, with which a crate builds where there is no toolkit.

mod format;
mod namesakes;
mod provenance;
mod read;
mod vendoring;
mod write;

#[cfg(feature = "fuzzing")]
pub(crate) use format::Index;
pub(crate) use read::{Bundle, Lookup, Mismatch, Need};
pub use vendoring::VENDOR_VARIABLE;
pub(crate) use vendoring::Vendoring;
pub use write::{BundleOptions, Vendored, write_bundles};
pub(crate) use write::{NewRecord, hand_over};
