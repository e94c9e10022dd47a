//! Runs blocks on one worker: as plain loops, and on fibers from the first wait on.

use super::{
    abi::{Block, Entry, Wait},
    barrier::finish_block,
    speed,
    stack::Stack,
};
use corosensei::{Coroutine, CoroutineResult};
use std::{cell::Cell, ops::Range};

/// It lies on the stack of a suspended fiber, and is valid only until that goes on or is dropped.
/// A copy would not fit the register in which a switch passes its value.
pub(super) type Waiting = &'static Wait;

pub(super) type Yielder = corosensei::Yielder<u64, Waiting>;

/// What went wrong in which thread of the current block.
pub(super) struct Failure {
    pub(super) thread: u32,
    pub(super) reason: String,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    /// It goes on with this result.
    Ready(u64),
    Waiting(Waiting),
    Exited,
}

/// Returns its stack to the worker's pool on drop, without unwinding through C++.
pub(super) struct Fiber(Option<Coroutine<u64, Waiting, (), Stack>>);

impl Fiber {
    /// # Safety
    ///
    /// `block` and whatever `run` borrows must outlive the fiber.
    unsafe fn new(block: *mut Block, thread: u32, run: impl FnOnce()) -> Result<Self, Failure> {
        let stack = Stack::take(thread).map_err(|error| Failure {
            thread,
            reason: format!("there is no room for its stack ({error}); use fewer workers with `Cpu::with_threads`"),
        })?;
        let start = move |yielder: &Yielder, _| {
            // SAFETY: passed on to the caller.
            unsafe { (*block).yielder = yielder };
            run();
        };
        // SAFETY: passed on to the caller.
        Ok(Self(Some(unsafe {
            Coroutine::with_stack_unchecked(stack, start)
        })))
    }

    #[inline]
    pub(super) fn resume(&mut self, result: u64) -> State {
        match self.0.as_mut().map(|coroutine| coroutine.resume(result)) {
            Some(CoroutineResult::Yield(wait)) => State::Waiting(wait),
            _ => State::Exited,
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        let Some(mut coroutine) = self.0.take() else {
            return;
        };
        // SAFETY: nothing on a fiber's stack owns a resource or is pointed to from outside the launch.
        unsafe { coroutine.force_reset() };
        coroutine.into_stack().give_back();
    }
}

/// # Safety
///
/// It must be called on a fiber of this block, and `wait` must lie on that fiber's stack.
pub(super) unsafe extern "C" fn wait(block: *mut Block, wait: *const Wait) -> u64 {
    // SAFETY: the block's yielder is that of the running fiber, which puts it back when it goes on.
    // The scheduler replaces its reference to `wait` before it resumes this fiber.
    unsafe {
        let yielder = (*block).yielder;
        let result = (*yielder).suspend(&*wait);
        (*block).yielder = yielder;
        speed::jump_back(result)
    }
}

/// Runs the blocks with these linear indices. After a failure, `block` has the index at fault.
///
/// # Safety
///
/// `block` must be valid and describe a launch that is sound for `entry`.
pub(super) unsafe fn run_blocks(
    entry: Entry,
    block: *mut Block,
    blocks: Range<u64>,
) -> Result<(), Failure> {
    // SAFETY: passed on to the caller.
    let ([width, height, _], size) = unsafe { ((*block).grid.map(u64::from), (*block).size) };
    let (next, has_waited) = (Cell::new(blocks.start), Cell::new(false));
    while next.get() < blocks.end {
        let in_turn = || {
            let first = next.get();
            let mut index = [
                first % width,
                first / width % height,
                first / width / height,
            ]
            .map(|at| at as u32);
            while next.get() < blocks.end && !has_waited.get() {
                next.set(next.get() + 1);
                // SAFETY: passed on to the caller.
                unsafe {
                    (*block).index = index;
                    entry(block, 0, false);
                }
                index = match index {
                    [x, y, z] if u64::from(x) + 1 < width => [x + 1, y, z],
                    [_, y, z] if u64::from(y) + 1 < height => [0, y + 1, z],
                    [_, _, z] => [0, 0, z + 1],
                };
            }
        };
        // SAFETY: the fiber is dropped within this turn of the loop.
        let mut leader = unsafe { Fiber::new(block, 0, in_turn) }?;
        let State::Waiting(wait) = leader.resume(0) else {
            continue;
        };
        has_waited.set(true);

        // The threads before the leader's have exited, and those after it have not started.
        let mut states = vec![State::Exited; wait.thread as usize];
        let mut fibers: Vec<_> = states.iter().map(|_| Fiber(None)).collect();
        states.push(State::Waiting(wait));
        fibers.push(leader);
        for thread in wait.thread + 1..size[0] * size[1] * size[2] {
            // SAFETY: as for the leader.
            fibers.push(unsafe { Fiber::new(block, thread, move || entry(block, thread, true)) }?);
            states.push(State::Ready(0));
        }
        finish_block(&mut fibers, &mut states)?;
        has_waited.set(false);
    }
    Ok(())
}
