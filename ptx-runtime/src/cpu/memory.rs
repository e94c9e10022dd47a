//! Shared memory.
//!
//! A worker runs one block at a time, so its blocks take turns with one copy. The C++ code keeps
//! the addresses in thread-local variables, so the memory lives as long as the worker's thread.

use std::{
    alloc::{Layout, alloc_zeroed, dealloc},
    cell::RefCell,
};

/// The most shared memory that a block may have, which is that of the largest GPUs.
pub(super) const MAX_SHARED: u32 = 227 << 10;

/// As strict as any alignment that CUDA asks of shared memory.
const DYNAMIC_ALIGN: usize = 1024;

struct Allocation {
    memory: *mut u8,
    layout: Layout,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and its thread is ending.
        unsafe { dealloc(self.memory, self.layout) }
    }
}

thread_local! {
    static ALLOCATIONS: RefCell<Vec<Allocation>> = const { RefCell::new(Vec::new()) };
    static DYNAMIC: *mut u8 = allocate(MAX_SHARED as usize, DYNAMIC_ALIGN);
}

/// Zeroed memory that is freed when the calling thread ends, or null if there is none.
pub(super) extern "C" fn allocate(size: usize, align: usize) -> *mut u8 {
    let Ok(layout) = Layout::from_size_align(size.max(1), align) else {
        return std::ptr::null_mut();
    };
    // SAFETY: the size is not zero.
    let memory = unsafe { alloc_zeroed(layout) };
    if !memory.is_null() {
        ALLOCATIONS.with_borrow_mut(|allocations| allocations.push(Allocation { memory, layout }));
    }
    memory
}

/// Whether this thread may run blocks. One that is ending has freed what C++ still points to.
pub(super) fn is_available() -> bool {
    ALLOCATIONS.try_with(|_| ()).is_ok()
}

/// This thread's dynamic shared memory, of [`MAX_SHARED`] bytes, or null if there was none.
pub(super) fn dynamic() -> *mut u8 {
    DYNAMIC.with(|memory| *memory)
}
