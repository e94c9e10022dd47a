//! The description of one launch.

use crate::gpu::cudarc::LaunchConfig;

/// The size of a grid, block or cluster: a `u32`, or a tuple or array of two or three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim(pub(crate) [u32; 3]);

impl From<u32> for Dim {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Dim {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dim {
    fn from(sizes: (u32, u32, u32)) -> Self {
        Self(sizes.into())
    }
}

impl From<[u32; 2]> for Dim {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dim {
    fn from(sizes: [u32; 3]) -> Self {
        Self(sizes)
    }
}

/// How many threads a kernel runs with, and how.
///
/// A launch with no elements or no blocks does nothing and succeeds. Sizes are checked against the
/// kernel and the card when it is used.
///
/// ```
/// # use ptx_runtime::Launch;
/// let one_thread_each = Launch::for_len(1_000_000);
/// let image = Launch::for_2d(1920, 1080).block((16, 16));
/// let explicit = Launch::new((8, 8), 128).shared_memory(100 * 1024).cluster(2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    pub(crate) extent: Extent,
    pub(crate) block: Option<Dim>,
    pub(crate) shared_memory: usize,
    pub(crate) cluster: Option<Dim>,
    pub(crate) cooperative: bool,
    pub(crate) programmatic_dependent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Blocks(Dim),
    /// At least this many threads along each of the first `axes` axes.
    Threads {
        sizes: [usize; 3],
        axes: u8,
    },
}

impl Launch {
    const fn over(extent: Extent) -> Self {
        Self {
            extent,
            block: None,
            shared_memory: 0,
            cluster: None,
            cooperative: false,
            programmatic_dependent: false,
        }
    }

    /// Exactly this grid of blocks.
    pub fn new(grid: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        Self::over(Extent::Blocks(grid.into())).block(block)
    }

    /// At least `len` threads along x, in blocks that the kernel can run.
    ///
    /// The last block may reach past `len`, so the kernel must check its index.
    pub const fn for_len(len: usize) -> Self {
        Self::over(Extent::Threads {
            sizes: [len, 1, 1],
            axes: 1,
        })
    }

    /// Like [`for_len`](Self::for_len), along x and y.
    pub const fn for_2d(width: usize, height: usize) -> Self {
        Self::over(Extent::Threads {
            sizes: [width, height, 1],
            axes: 2,
        })
    }

    /// Like [`for_len`](Self::for_len), along x, y and z.
    pub const fn for_3d(width: usize, height: usize, depth: usize) -> Self {
        Self::over(Extent::Threads {
            sizes: [width, height, depth],
            axes: 3,
        })
    }

    /// Sets the size of a block.
    pub fn block(self, block: impl Into<Dim>) -> Self {
        Self {
            block: Some(block.into()),
            ..self
        }
    }

    /// Gives each block this many bytes of dynamic shared memory. More than 48 KiB needs no further step.
    pub const fn shared_memory(self, bytes: usize) -> Self {
        Self {
            shared_memory: bytes,
            ..self
        }
    }

    /// Groups the blocks into clusters, on cards from 9.0 on.
    ///
    /// A grid that covers a problem size grows to whole clusters; an explicit one must fit.
    pub fn cluster(self, blocks: impl Into<Dim>) -> Self {
        Self {
            cluster: Some(blocks.into()),
            ..self
        }
    }

    /// Has all blocks run at once, so that the kernel may synchronise the whole grid.
    pub const fn cooperative(self) -> Self {
        Self {
            cooperative: true,
            ..self
        }
    }

    /// Lets the kernel start before the previous one on its stream has ended, on cards from 9.0 on.
    ///
    /// It must call `cudaGridDependencySynchronize()` before it touches that kernel's data.
    pub const fn programmatic_dependent(self) -> Self {
        Self {
            programmatic_dependent: true,
            ..self
        }
    }
}

impl From<LaunchConfig> for Launch {
    fn from(config: LaunchConfig) -> Self {
        Self::new(config.grid_dim, config.block_dim).shared_memory(config.shared_mem_bytes as usize)
    }
}
