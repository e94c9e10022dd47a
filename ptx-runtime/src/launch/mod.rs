//! The sizes of a launch: what is asked for, and what a kernel can run with.

pub mod contract;
mod geometry;
mod request;
#[cfg(test)]
mod tests;

#[cfg(feature = "cpu")]
pub(crate) use geometry::WARP_SIZE;
pub(crate) use geometry::{Bounds, Geometry, volume};
pub use request::Launch;
