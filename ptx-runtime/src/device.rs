//! What is known about one GPU.
//!
//! Errors hold a [`Device`], so this is only the description. `Device::of`, which asks the driver
//! and can fail, is in `cuda/gpu.rs`.

use crate::types::Dim;
use ptx_manifest::{Arch, Suffix, Version};
use std::fmt;

/// The description of a GPU: its name, compute capability and limits.
///
/// A kernel's own limits can be lower; see [`Kernel::attributes`](crate::Kernel::attributes).
///
/// ```no_run
/// use ptx_runtime::{Device, Launch};
///
/// let context = ptx_runtime::context(0)?;
/// let device = Device::of(&context)?;
/// let one_block_each = Launch::new(device.multiprocessors(), device.max_threads_per_block());
/// # Ok::<(), ptx_runtime::Error>(())
/// ```
pub struct Device {
    pub(crate) ordinal: usize,
    pub(crate) name: String,
    pub(crate) arch: Arch,
    pub(crate) driver_version: Version,
    pub(crate) max_grid: Dim,
    pub(crate) max_block: Dim,
    pub(crate) max_threads_per_block: u32,
    pub(crate) max_shared_memory_per_block: u32,
    pub(crate) multiprocessors: u32,
    pub(crate) supports_cooperative_launch: bool,
    pub(crate) supports_clusters: bool,
}

impl Device {
    /// The GPU's index among those that this process can see.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The product name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The compute capability.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The newest CUDA version that the driver supports.
    pub fn driver_version(&self) -> Version {
        self.driver_version
    }

    /// The most blocks that a grid can have along each axis.
    pub fn max_grid(&self) -> Dim {
        self.max_grid
    }

    /// The most threads that a block can have along each axis.
    pub fn max_block(&self) -> Dim {
        self.max_block
    }

    /// The most threads that a block can have, over all axes.
    pub fn max_threads_per_block(&self) -> u32 {
        self.max_threads_per_block
    }

    /// The most bytes of shared memory that a block can have, static and dynamic together.
    ///
    /// This is the figure after opting in to more than 48 KiB, which a launch does by itself.
    pub fn max_shared_memory_per_block(&self) -> u32 {
        self.max_shared_memory_per_block
    }

    /// The number of streaming multiprocessors.
    pub fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    /// Whether the GPU supports [cooperative](crate::Launch::cooperative) launches.
    pub fn supports_cooperative_launch(&self) -> bool {
        self.supports_cooperative_launch
    }

    /// Whether the GPU supports [thread block clusters](crate::Launch::cluster).
    pub fn supports_clusters(&self) -> bool {
        self.supports_clusters
    }

    /// Whether the GPU has the features of one of these architectures.
    pub(crate) fn supports_any(&self, archs: &[Arch]) -> bool {
        // A real GPU has the features that are specific to its compute capability too.
        let own = self.arch.with_suffix(Suffix::Specific);
        archs.iter().any(|arch| own.has_features_of(*arch))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "GPU {} ({}, {}, driver for CUDA {})",
            self.ordinal, self.name, self.arch, self.driver_version
        )
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
