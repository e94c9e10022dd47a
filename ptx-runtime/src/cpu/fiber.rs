//! One CUDA thread that can be suspended, on a stack of its own.

use super::{
    abi::{Block, PendingRequest},
    stack::Stacks,
    switch::Coroutine,
};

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
    coroutine: Option<Coroutine>,
    block: *mut Block,
    stacks: &'a Stacks,
    /// The address just above its stack.
    top: usize,
}

impl<'a> Fiber<'a> {
    /// Holds the place of a thread that ended before the block needed fibers.
    pub(super) fn exited(stacks: &'a Stacks) -> Self {
        Self {
            coroutine: None,
            block: std::ptr::null_mut(),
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
        Ok(Self {
            top: stack.top,
            // SAFETY: the caller's promises are the same.
            coroutine: Some(unsafe { Coroutine::new(stack, block, run) }),
            block,
            stacks,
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
    ///
    /// # Safety
    ///
    /// It must not have ended.
    #[inline(always)]
    pub(super) unsafe fn resume(&mut self, result: u64) -> State {
        let Some(coroutine) = &mut self.coroutine else {
            return State::Exited;
        };
        // SAFETY: the block outlives the fiber, and only one of its fibers runs at a time.
        unsafe { (*self.block).stack_top = self.top };
        // SAFETY: it has not ended, and this is its block.
        match unsafe { coroutine.resume(self.block, result) } {
            Some(request) => State::Waiting(request),
            None => State::Exited,
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self) {
        if let Some(coroutine) = &self.coroutine {
            coroutine.prefetch();
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        if let Some(coroutine) = self.coroutine.take() {
            self.stacks.give_back(coroutine.into_stack());
        }
    }
}
