//! The limits that a launch can exceed.

use std::fmt;

/// The limit that a launch exceeded, in [`Error::LimitExceeded`](crate::Error::LimitExceeded).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Blocks along one axis of the grid: `'x'`, `'y'` or `'z'`.
    Grid(char),
    /// Threads along one axis of a block.
    Block(char),
    /// Threads in a block.
    ThreadsPerBlock,
    /// Bytes of dynamic shared memory, after the kernel's static part.
    SharedMemory,
    /// Blocks in a cluster.
    ClusterSize,
    /// Blocks of a cooperative launch, which must all be on the GPU at once.
    CooperativeBlocks,
    /// Threads in all, under a contract. Its function reports that as a broken contract.
    #[doc(hidden)]
    IndexedThreads,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grid(axis) => write!(f, "blocks along {axis}"),
            Self::Block(axis) => write!(f, "threads along {axis} of a block"),
            Self::ThreadsPerBlock => f.write_str("threads in a block"),
            Self::SharedMemory => f.write_str("bytes of dynamic shared memory"),
            Self::IndexedThreads => f.write_str("threads in all"),
            Self::ClusterSize => f.write_str("blocks in a cluster"),
            Self::CooperativeBlocks => f.write_str("blocks in a cooperative launch"),
        }
    }
}
