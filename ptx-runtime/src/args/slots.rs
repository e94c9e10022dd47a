//! The array of pointers to arguments that a back end takes.

use std::{ffi::c_void, mem::MaybeUninit};

/// The most parameters that a kernel may have.
pub(crate) const MAX_PARAMETERS: usize = 256;

/// One pointer for each argument, on the stack so that a launch allocates nothing.
pub struct Slots {
    pointers: [MaybeUninit<*const c_void>; MAX_PARAMETERS],
    len: usize,
    /// The buffers of a launch on the CPU.
    #[cfg(feature = "cpu")]
    pub(super) slices: Vec<crate::cpu::Slice>,
}

impl Slots {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            pointers: [const { MaybeUninit::uninit() }; MAX_PARAMETERS],
            len: 0,
            #[cfg(feature = "cpu")]
            slices: Vec::new(),
        }
    }

    /// Adds a pointer to `value`, which must stay where it is until the launch is submitted.
    ///
    /// The value is never viewed as bytes, since its padding is not initialised.
    #[inline]
    pub(super) fn push<T>(&mut self, value: &T) {
        // An empty C++ struct takes one byte, which the driver reads, but its Rust twin has none.
        let pointer = if size_of::<T>() == 0 {
            std::ptr::from_ref(&0u8).cast()
        } else {
            std::ptr::from_ref(value).cast()
        };
        self.pointers[self.len].write(pointer);
        self.len += 1;
    }

    /// Tells that the last argument is this slice.
    #[cfg(feature = "cpu")]
    pub(super) fn note_slice(&mut self, slice: crate::cpu::Slice) {
        let position = self.len as u32 - 1;
        self.slices.push(crate::cpu::Slice { position, ..slice });
    }

    /// The address of the buffer at this position, counted from 0.
    ///
    /// # Safety
    ///
    /// That argument must be a buffer, and its value must still be in place.
    #[inline]
    pub unsafe fn buffer_address(&self, position: usize) -> u64 {
        // SAFETY: a buffer's slot was pushed, and points to its address.
        unsafe { self.pointers[position].assume_init().cast::<u64>().read() }
    }

    #[inline]
    pub(super) fn as_mut_ptr(&mut self) -> *mut *mut c_void {
        self.pointers.as_mut_ptr().cast()
    }
}
