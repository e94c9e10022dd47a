//! The stacks of fibers, which each worker keeps for its later blocks.

use corosensei::stack::{DefaultStack, StackPointer};
use std::{cell::RefCell, io};

/// The size of a stack. Only the pages that a thread touches take memory.
const STACK_BYTES: usize = 1 << 20;

// Stacks that all started at the end of a page would fight for the same few cache lines, so their
// tops are staggered over a page.
const STAGGER_STEPS: usize = 15;
const STAGGER_BYTES: usize = 256;

thread_local! {
    static SPARE: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Stack {
    memory: DefaultStack,
    /// The bytes that are skipped to stagger it.
    unused_top: usize,
}

impl Stack {
    /// A spare stack of this worker, or else a new one, for the thread with this linear index.
    pub(super) fn take(thread: u32) -> io::Result<Self> {
        // A worker that is ending has no spares any more.
        let memory = match SPARE.try_with(|spare| spare.borrow_mut().pop()) {
            Ok(Some(memory)) => memory,
            Ok(None) | Err(_) => DefaultStack::new(STACK_BYTES)?,
        };
        // Windows keeps its own record of a stack's bounds, which must agree with ours.
        let unused_top = if cfg!(windows) {
            0
        } else {
            thread as usize % STAGGER_STEPS * STAGGER_BYTES
        };
        Ok(Self { memory, unused_top })
    }

    /// Keeps it for a later fiber, or frees it if the worker is ending.
    pub(super) fn give_back(self) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(self.memory));
    }
}

// SAFETY: it is the lower part of a guarded stack, and its top stays aligned.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        let top = self.memory.base();
        StackPointer::new(top.get() - self.unused_top).unwrap_or(top)
    }

    fn limit(&self) -> StackPointer {
        self.memory.limit()
    }

    #[cfg(windows)]
    fn teb_fields(&self) -> corosensei::stack::StackTebFields {
        self.memory.teb_fields()
    }

    #[cfg(windows)]
    fn update_teb_fields(&mut self, stack_limit: usize, guaranteed_stack_bytes: usize) {
        self.memory
            .update_teb_fields(stack_limit, guaranteed_stack_bytes);
    }
}
