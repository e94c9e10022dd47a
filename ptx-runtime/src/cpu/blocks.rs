//! Runs blocks on one worker: as plain loops, and on fibers from the first wait on.
//!
//! Most kernels never wait, so one fiber, the leader, runs block after block in a plain loop. When
//! a thread does wait, the leader becomes that thread's fiber and each later thread gets its own.
//! A new leader then takes the remaining blocks.

use super::{
    abi::{Block, KernelFn, PendingRequest},
    barrier::finish_block,
    fiber::{Failure, Fiber, State},
    pauses::Rest,
    stack::Stacks,
    workers::Standstill,
};
use std::{cell::Cell, ops::Range};

/// Runs the blocks with these linear indices. After a failure, `block` has the index at fault.
///
/// A block that waits for others calls `rest`, which takes over the blocks after it.
///
/// # Safety
///
/// `block` must be valid and describe a launch that is sound for `kernel`.
pub(super) unsafe fn run_blocks(
    stacks: &Stacks,
    kernel: KernelFn,
    block: *mut Block,
    blocks: Range<u64>,
    rest: &mut impl FnMut(Range<u64>, bool) -> Result<(), Standstill>,
) -> Result<(), Failure> {
    // SAFETY: the block is valid.
    let grid = unsafe { (*block).grid };
    // The leader and this function both use these, in turns.
    let next = Cell::new(blocks.start);
    let has_waited = Cell::new(false);

    while next.get() < blocks.end {
        let lead = || {
            let mut index = coordinates(next.get(), grid);
            // A leader that has waited is one thread among others, and must end with its block.
            while next.get() < blocks.end && !has_waited.get() {
                next.set(next.get() + 1);
                // SAFETY: the block is valid, and the launch is sound for the kernel.
                unsafe {
                    (*block).index = index;
                    kernel(block, 0, false);
                }
                index = following(index, grid);
            }
        };
        // SAFETY: the fiber is dropped within this turn of the loop.
        let mut leader = unsafe { Fiber::new(stacks, block, 0, lead) }?;
        // SAFETY: it is new.
        if let State::Waiting(request) = unsafe { leader.resume(0) } {
            has_waited.set(true);
            let mut rest = |has_moved| rest(next.replace(blocks.end)..blocks.end, has_moved);
            // SAFETY: the caller's promises are the same.
            unsafe { finish_on_fibers(stacks, kernel, block, leader, request, &mut rest) }?;
            has_waited.set(false);
        }
    }
    Ok(())
}

/// Runs the rest of the block in which `leader` has just stopped with `request`.
///
/// # Safety
///
/// As for [`run_blocks`].
unsafe fn finish_on_fibers(
    stacks: &Stacks,
    kernel: KernelFn,
    block: *mut Block,
    leader: Fiber<'_>,
    request: PendingRequest,
    rest: Rest<'_>,
) -> Result<(), Failure> {
    // SAFETY: the block is valid.
    let [width, height, depth] = unsafe { (*block).size };
    let threads = width * height * depth;
    stacks.reserve(threads as usize - 1);
    let mut fibers = Vec::with_capacity(threads as usize);
    let mut states = Vec::with_capacity(threads as usize);

    // The threads before the leader's have exited, and those after it have not started.
    for _ in 0..request.thread {
        fibers.push(Fiber::exited(stacks));
        states.push(State::Exited);
    }
    fibers.push(leader);
    states.push(State::Waiting(request));
    for thread in request.thread + 1..threads {
        // SAFETY: the block is valid, and the launch is sound for the kernel.
        let run_alone = move || unsafe { kernel(block, thread, true) };
        // SAFETY: the fiber is dropped before this function returns.
        fibers.push(unsafe { Fiber::new(stacks, block, thread, run_alone) }?);
        states.push(State::NOT_STARTED);
    }
    finish_block(&mut fibers, &mut states, rest)
}

/// The x, y and z of a linear index into a grid or a block. As in CUDA, x varies fastest.
pub(super) fn coordinates(linear: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let x = linear % u64::from(width);
    let row = linear / u64::from(width);
    let y = row % u64::from(height);
    let z = row / u64::from(height);
    [x as u32, y as u32, z as u32]
}

/// The coordinates that come next, without the divisions of [`coordinates`].
#[inline]
fn following([x, y, z]: [u32; 3], [width, height, _]: [u32; 3]) -> [u32; 3] {
    if x + 1 < width {
        [x + 1, y, z]
    } else if y + 1 < height {
        [0, y + 1, z]
    } else {
        [0, 0, z + 1]
    }
}
