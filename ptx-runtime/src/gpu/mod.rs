//! Everything that talks to the NVIDIA driver.

pub(crate) mod cudarc;
mod device;
mod driver;
mod load;
mod loaded;
mod per_device;
mod stream;

pub use device::{Device, context};
pub(crate) use driver::Status;
pub(crate) use load::{Library, preload};
pub use loaded::Attributes;
pub(crate) use loaded::Loaded;
pub(crate) use per_device::PerDevice;
pub(crate) use stream::same_device;
