//! Rust types that device code can take, and how they are compared with C++ types.

mod addr;
mod check;
mod compare;
mod device_type;
mod dim;
mod layout;
mod padding;
mod scalar;
mod text;
pub(crate) mod vector;

pub use addr::{DeviceAddr, Pointee};
pub use check::{Expected, check_elements, check_value};
pub use device_type::{AnyBits, DeviceType, assert_any_bits};
pub use dim::Dim;
#[cfg(feature = "rtc")]
pub(crate) use layout::data_fields;
pub use layout::{Field, Kind, Layout};
pub use padding::Padding;
pub use scalar::Bool;
