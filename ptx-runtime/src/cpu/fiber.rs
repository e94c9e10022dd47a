//! One CUDA thread that can be suspended, on a stack of its own.

use super::{
    abi::{Block, PendingRequest, Request, Yielder},
    speed,
    stack::{Stack, Stacks},
};
use corosensei::{Coroutine, CoroutineResult, stack::Stack as _};

/// What went wrong in which thread of the current block.
pub(super) struct Failure {
    /// The thread's linear index.
    pub(super) thread: u32,
    pub(super) reason: String,
}

/// Where a thread stands.
#[derive(Clone, Copy)]
pub(super) enum State {
    /// It goes on with this result.
    Ready(u64),
    Waiting(PendingRequest),
    Exited,
}

impl State {
    /// A thread that has not run yet, and so ignores the result.
    pub(super) const NOT_STARTED: Self = Self::Ready(0);
}

/// On drop it returns its stack to the worker, without unwinding through C++.
pub(super) struct Fiber<'a> {
    coroutine: Option<Coroutine<u64, PendingRequest, (), Stack>>,
    stacks: &'a Stacks,
    /// The address just above its stack.
    top: usize,
}

impl<'a> Fiber<'a> {
    /// Holds the place of a thread that ended before the block needed fibers.
    pub(super) fn exited(stacks: &'a Stacks) -> Self {
        Self {
            coroutine: None,
            stacks,
            top: 0,
        }
    }

    /// A fiber that calls `run` when it is first resumed.
    ///
    /// # Safety
    ///
    /// `block` and whatever `run` borrows must outlive the fiber.
    pub(super) unsafe fn new(
        stacks: &'a Stacks,
        block: *mut Block,
        thread: u32,
        run: impl FnOnce(),
    ) -> Result<Self, Failure> {
        let stack = stacks.take(thread).map_err(|error| Failure {
            thread,
            reason: format!(
                "there is no room for its stack ({error}); use fewer workers with \
                 `Cpu::with_threads`"
            ),
        })?;
        let top = stack.base().get();
        let start = move |yielder: &Yielder, _| {
            // SAFETY: the block outlives the fiber, and only one of its fibers runs at a time.
            unsafe { (*block).yielder = yielder };
            run();
        };
        // SAFETY: the caller promises that what `start` borrows outlives the fiber.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
        Ok(Self {
            coroutine: Some(coroutine),
            stacks,
            top,
        })
    }

    /// Adds what is on its stack to a hash. C++'s `poll` has put the registers there too.
    pub(super) fn fingerprint(&self, state: State, mut hash: u64) -> u64 {
        let State::Waiting(request) = state else {
            return hash;
        };
        let mut address = std::ptr::from_ref(request).addr();
        while address < self.top {
            // SAFETY: the request lies on the stack, all of which the system has initialised.
            let word = unsafe { *(address as *const u64) };
            hash = (hash ^ hash >> 29 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            address += size_of::<u64>();
        }
        hash
    }

    /// Runs it until it waits again or ends. `result` answers its last request.
    #[inline]
    pub(super) fn resume(&mut self, result: u64) -> State {
        let Some(coroutine) = &mut self.coroutine else {
            return State::Exited;
        };
        match coroutine.resume(result) {
            CoroutineResult::Yield(request) => State::Waiting(request),
            CoroutineResult::Return(()) => State::Exited,
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        let Some(mut coroutine) = self.coroutine.take() else {
            return;
        };
        // SAFETY: nothing on a fiber's stack owns a resource or is pointed to from outside the
        // launch.
        unsafe { coroutine.force_reset() };
        self.stacks.give_back(coroutine.into_stack());
    }
}

/// What C++ calls to suspend the running fiber until `request` is met.
///
/// # Safety
///
/// It must be called on a fiber of this block, and `request` must lie on that fiber's stack.
pub(super) unsafe extern "C" fn wait(block: *mut Block, request: *const Request) -> u64 {
    // SAFETY: the block's yielder is that of the running fiber, which puts it back when it goes on.
    // The scheduler replaces its reference to `request` before it resumes this fiber.
    unsafe {
        let yielder = (*block).yielder;
        let result = (*yielder).suspend(&*request);
        (*block).yielder = yielder;
        speed::jump_back(result)
    }
}
