//! What a caller asks of one launch.

use crate::{cudarc_api::LaunchConfig, types::Dim};

/// How many threads a kernel runs with, and how.
///
/// A launch with no elements or no blocks does nothing and succeeds. Sizes are checked against the
/// kernel and the GPU when it is used. The methods named `get_…` and `is_…` tell what was asked
/// for, before any kernel has filled in the rest.
///
/// ```
/// # use ptx_runtime::Launch;
/// let one_thread_each = Launch::for_len(1_000_000);
/// let image = Launch::for_2d(1920, 1080).block((16, 16));
/// let explicit = Launch::new((8, 8), 128).shared_memory(100 * 1024).cluster(2);
///
/// assert_eq!(image.get_threads(), Some([1920, 1080, 1]));
/// assert_eq!(explicit.get_grid(), Some((8, 8).into()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Launch {
    pub(super) extent: Extent,
    pub(super) block: Option<Dim>,
    pub(super) shared_memory: usize,
    pub(super) cluster: Option<Dim>,
    /// The most threads in all that the kernel can index, if it has a contract.
    pub(super) max_threads: Option<u64>,
    pub(super) cooperative: bool,
    pub(super) programmatic_dependent: bool,
}

/// How the size of the grid is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    /// Exactly this many blocks.
    Blocks(Dim),
    /// At least this many threads along each of the first `axes` axes.
    Threads { sizes: [usize; 3], axes: u8 },
}

impl Launch {
    pub(super) const fn with_extent(extent: Extent) -> Self {
        Self {
            extent,
            block: None,
            shared_memory: 0,
            cluster: None,
            max_threads: None,
            cooperative: false,
            programmatic_dependent: false,
        }
    }

    /// Exactly this grid of blocks.
    pub fn new(grid: impl Into<Dim>, block: impl Into<Dim>) -> Self {
        Self::with_extent(Extent::Blocks(grid.into())).block(block)
    }

    /// At least `len` threads along x, in blocks that the kernel can run.
    ///
    /// The last block may reach past `len`, so the kernel must check its index.
    pub const fn for_len(len: usize) -> Self {
        Self::with_extent(Extent::Threads {
            sizes: [len, 1, 1],
            axes: 1,
        })
    }

    /// Like [`for_len`](Self::for_len), along x and y.
    pub const fn for_2d(width: usize, height: usize) -> Self {
        Self::with_extent(Extent::Threads {
            sizes: [width, height, 1],
            axes: 2,
        })
    }

    /// Like [`for_len`](Self::for_len), along x, y and z.
    pub const fn for_3d(width: usize, height: usize, depth: usize) -> Self {
        Self::with_extent(Extent::Threads {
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

    /// Gives each block this many bytes of dynamic shared memory.
    ///
    /// More than 48 KiB needs no further step.
    pub const fn shared_memory(self, bytes: usize) -> Self {
        Self {
            shared_memory: bytes,
            ..self
        }
    }

    /// Groups the blocks into clusters, from compute capability 9.0 on.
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

    /// Lets the kernel start before the previous one on its stream has ended, from compute
    /// capability 9.0 on.
    ///
    /// It must call `cudaGridDependencySynchronize()` before it touches that kernel's data.
    pub const fn programmatic_dependent(self) -> Self {
        Self {
            programmatic_dependent: true,
            ..self
        }
    }

    /// The grid of blocks, if it was given exactly. Otherwise see
    /// [`get_threads`](Self::get_threads).
    pub const fn get_grid(&self) -> Option<Dim> {
        match self.extent {
            Extent::Blocks(grid) => Some(grid),
            Extent::Threads { .. } => None,
        }
    }

    /// The threads to cover along x, y and z, if the launch was made from a problem size.
    pub const fn get_threads(&self) -> Option<[usize; 3]> {
        match self.extent {
            Extent::Blocks(_) => None,
            Extent::Threads { sizes, .. } => Some(sizes),
        }
    }

    /// The size of a block, unless it is left to be chosen for the kernel.
    pub const fn get_block(&self) -> Option<Dim> {
        self.block
    }

    /// The bytes of dynamic shared memory for each block.
    pub const fn get_shared_memory(&self) -> usize {
        self.shared_memory
    }

    /// The blocks in a cluster, if they were set. A kernel can also have its own.
    pub const fn get_cluster(&self) -> Option<Dim> {
        self.cluster
    }

    /// Whether [`cooperative`](Self::cooperative) was set.
    #[inline]
    pub const fn is_cooperative(&self) -> bool {
        self.cooperative
    }

    /// Whether [`programmatic_dependent`](Self::programmatic_dependent) was set.
    #[inline]
    pub const fn is_programmatic_dependent(&self) -> bool {
        self.programmatic_dependent
    }
}

impl From<LaunchConfig> for Launch {
    fn from(config: LaunchConfig) -> Self {
        Self::new(config.grid_dim, config.block_dim).shared_memory(config.shared_mem_bytes as usize)
    }
}
