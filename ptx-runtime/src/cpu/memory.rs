//! Shared memory. The C++ code keeps its addresses for each thread, so it lives as long as the thread.

use std::{
    alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error},
    cell::RefCell,
};

/// The most dynamic shared memory that a launch may ask for, which is that of the largest cards.
pub(super) const MAX_DYNAMIC: u32 = 227 << 10;

struct Allocation(*mut u8, Layout);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and its thread is ending.
        unsafe { dealloc(self.0, self.1) }
    }
}

thread_local! {
    static ALLOCATIONS: RefCell<Vec<Allocation>> = const { RefCell::new(Vec::new()) };
    static DYNAMIC: *mut u8 = allocate(MAX_DYNAMIC as usize, 1024);
}

pub(super) extern "C" fn allocate(size: usize, align: usize) -> *mut u8 {
    let layout =
        Layout::from_size_align(size.max(1), align).expect("C++ gave the layout of a type");
    // SAFETY: the size is not zero.
    let memory = unsafe { alloc_zeroed(layout) };
    if memory.is_null() {
        handle_alloc_error(layout);
    }
    ALLOCATIONS.with_borrow_mut(|allocations| allocations.push(Allocation(memory, layout)));
    memory
}

/// Whether this thread may run blocks. One that is ending has freed what C++ still points to.
pub(super) fn is_available() -> bool {
    ALLOCATIONS.try_with(|_| ()).is_ok()
}

pub(super) fn dynamic() -> *mut u8 {
    DYNAMIC.with(|memory| *memory)
}
