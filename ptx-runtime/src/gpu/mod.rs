//! Everything that talks to the NVIDIA driver.

#[cfg(feature = "rtc")]
mod assemble;
pub(crate) mod cudarc;
mod device;
mod driver;
mod load;
mod loaded;
mod per_device;
mod stream;

#[cfg(feature = "rtc")]
pub(crate) use assemble::{assemble, driver_version};
pub use device::{Device, context};
pub(crate) use driver::Status;
pub(crate) use load::{Library, Loadable, preload};
pub use loaded::Attributes;
pub(crate) use loaded::Loaded;
pub(crate) use per_device::PerDevice;
pub(crate) use stream::same_device;
