//! The stacks of fibers, which each worker keeps for its later blocks.

use corosensei::stack::{DefaultStack, StackPointer};
use std::{cell::RefCell, io};

/// Only the pages that a thread touches take memory.
const BYTES: usize = 1 << 20;

thread_local!(static SPARE: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) });

pub(super) struct Stack {
    memory: DefaultStack,
    /// Stacks that all start at a page's end would fight for the same few cache lines.
    unused_top: usize,
}

impl Stack {
    pub(super) fn take(thread: u32) -> io::Result<Self> {
        let spare = SPARE
            .try_with(|spare| spare.borrow_mut().pop())
            .ok()
            .flatten();
        let memory = spare.map_or_else(|| DefaultStack::new(BYTES), Ok)?;
        Ok(Self {
            memory,
            unused_top: if cfg!(windows) {
                0
            } else {
                thread as usize % 15 * 256
            },
        })
    }

    pub(super) fn give_back(self) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().push(self.memory));
    }
}

// SAFETY: it is the lower part of a guarded stack, and its top stays aligned.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.memory.base().get() - self.unused_top).unwrap_or(self.memory.base())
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
