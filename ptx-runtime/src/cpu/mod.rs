//! The CPU back end: runs the object files that ptx-build compiled from the same `.cu` sources.
//!
//! `queue` checks a launch and picks its threads, and `grid` shares the blocks among those workers.
//! `blocks` runs a block as a plain loop until one of its threads has to wait for others. From then
//! on each thread is a `fiber`, and `barrier`, `tile` and `warp` decide which one goes on.

mod abi;
mod barrier;
mod blocks;
mod fiber;
mod fork;
mod grid;
mod location;
mod memory;
mod queue;
mod speed;
mod stack;
mod tile;
mod warp;

pub use abi::CpuTable;
pub(crate) use location::Location;
pub use queue::Cpu;
pub(crate) use queue::CpuKernel;
