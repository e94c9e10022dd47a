//! That a launch stays off the heap, counted by this program's own allocator.

use crate::*;
use ptx_tests::kernels::{ADD, features::cluster_size, saxpy};
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract for this allocator.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got the pointer from the system's allocator.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_warm_launch_allocates_nothing() -> Outcome {
    let stream = stream();
    let x = put(&stream, &[1.0]);
    let mut y = put(&stream, &[0.0]);
    let mut size = put(&stream, &[0]);
    let mut launch = || unsafe {
        saxpy(&stream, Launch::for_len(1), 1.0, &x, &mut y, 1)?;
        ADD.of::<f32>()?.launch(&stream, one(), (&x, 1.0, &mut y))?;
        cluster_size(
            &stream,
            Launch::new(2, 1).cluster(2).shared_memory(100 << 10),
            &mut size,
        )
    };
    launch()?;
    let before = ALLOCATIONS.get();
    assert!(before > 0, "the allocator does not count");
    for _ in 0..100 {
        launch()?;
    }
    assert_eq!(ALLOCATIONS.get(), before);
    Ok(())
}
