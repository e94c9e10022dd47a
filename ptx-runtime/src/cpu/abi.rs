//! What the object files export and call. These mirror ptx-build's `ptx_cpu_block.h`.

use std::ffi::c_void;

/// Runs a block's threads from `first` on in a loop, or with `alone` only that one.
pub(super) type Entry = unsafe extern "C" fn(block: *mut Block, first: u32, alone: bool);

/// A module's kernels and variables, in the order of its entries. Those that a CPU lacks are null.
#[repr(C)]
pub struct CpuTable {
    pub(super) kernels: *const Option<Entry>,
    pub(super) variables: *const *mut u8,
    /// Writes out what `printf` has buffered.
    pub(super) flush: unsafe extern "C" fn(),
}

// SAFETY: the table and the arrays that it points to are constants.
unsafe impl Sync for CpuTable {}

#[repr(C)]
pub(super) struct Block {
    pub(super) arguments: *const *mut c_void,
    pub(super) grid: [u32; 3],
    pub(super) size: [u32; 3],
    pub(super) index: [u32; 3],
    pub(super) dynamic_shared: *mut u8,
    pub(super) wait: unsafe extern "C" fn(*mut Block, *const Wait) -> u64,
    pub(super) allocate: extern "C" fn(size: usize, align: usize) -> *mut u8,
    /// How the running fiber suspends. C++ does not see this field.
    pub(super) yielder: *const super::fibers::Yielder,
}

/// Why a thread stops. Only C++ makes these values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code)]
pub(super) enum Kind {
    /// `detail` is the line, and `value` the predicate.
    Barrier,
    /// `detail` is the lane to read `value` from.
    Shuffle,
    Ballot,
    Match,
    /// `__activemask()`; `detail` is the line.
    Active,
    /// `value` is the address of a static C string.
    Fail,
}

/// C++'s `Request`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Wait {
    pub(super) thread: u32,
    pub(super) kind: Kind,
    pub(super) mask: u32,
    pub(super) detail: u32,
    pub(super) value: u64,
}
