//! Rust types that device code can take, and how they are compared with C++ types.

mod addr;
mod check;
mod check_host;
mod compare;
mod device_type;
mod dim;
mod host_type;
mod layout;
mod padding;
mod scalar;
mod tensor_map;
mod text;
pub(crate) mod vector;

pub use addr::{DeviceAddr, Pointee};
pub use check::{Expected, check_elements, check_value};
pub use check_host::{RustType, check_enumerators, check_host_value, check_stream};
pub use device_type::{AnyBits, DeviceType, assert_any_bits, zeroed};
pub use dim::Dim;
pub use host_type::{Ask, Enumerator, HostType, Unknown, field_layout};
#[cfg(feature = "rtc")]
pub(crate) use layout::data_fields;
pub use layout::{Field, Kind, Layout};
pub use padding::Padding;
pub use scalar::Bool;
pub use tensor_map::check_tensor_map;
