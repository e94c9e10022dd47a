//! Rust types that device code can take, and how they are compared with C++ types.

mod addr;
mod compare;
mod described;
mod device_type;
mod dim;
mod holes;
mod layout;
#[cfg(feature = "cudarc")]
mod of_cudarc;
mod padding;
mod queries;
mod scalar;
mod text;
pub(crate) mod vector;

pub use addr::{DeviceAddr, Pointee};
pub use compare::{Callee, check};
pub use described::{Depth, Described, Fallback, FullDepth, LayoutAt, Reflect, SizesOnly};
pub use device_type::{AnyBits, DeviceType, assert_any_bits, device_layout, zeroed};
pub use dim::Dim;
pub use holes::Hole;
pub(crate) use holes::check_holes;
pub use layout::{Field, Kind, Layout, Name, Pointer, Variant, Writes};
#[cfg(feature = "cudarc")]
pub use of_cudarc::TensorMap;
pub use padding::Padding;
pub use scalar::Bool;
