//! Switches stacks with corosensei. `x86_64.rs` describes the same functions.

use super::{
    abi::{Block, PendingRequest, Request},
    stack::Stack,
};

type Yielder = corosensei::Yielder<u64, PendingRequest>;

pub(super) struct Coroutine(corosensei::Coroutine<u64, PendingRequest, (), Stack>);

impl Coroutine {
    pub(super) unsafe fn new(stack: Stack, block: *mut Block, run: impl FnOnce()) -> Self {
        let start = move |yielder: &Yielder, _| {
            // SAFETY: the block outlives the fiber, and only one of its fibers runs at a time.
            unsafe { (*block).scheduler = std::ptr::from_ref(yielder).cast() };
            run();
        };
        // SAFETY: the caller promises that what `start` borrows outlives the fiber.
        Self(unsafe { corosensei::Coroutine::with_stack_unchecked(stack, start) })
    }

    #[inline]
    pub(super) unsafe fn resume(&mut self, _: *mut Block, result: u64) -> Option<PendingRequest> {
        self.0.resume(result).as_yield()
    }

    pub(super) fn into_stack(mut self) -> Stack {
        // SAFETY: nothing on a fiber's stack owns a resource or is pointed to from outside the
        // launch.
        unsafe { self.0.force_reset() };
        self.0.into_stack()
    }

    pub(super) fn prefetch(&self) {}
}

pub(super) unsafe extern "C" fn wait(block: *mut Block, request: *const Request) -> u64 {
    // SAFETY: the block has the yielder of the running fiber, which puts it back when it goes on.
    // The scheduler replaces its reference to `request` before it resumes this fiber.
    unsafe {
        let yielder = (*block).scheduler;
        let result = (*yielder.cast::<Yielder>()).suspend(&*request);
        (*block).scheduler = yielder;
        result
    }
}
