//! Options for the driver's own compiler, and its log.

use super::{failure::text_until_nul, sys::jit_option};
use std::ffi::c_uint;

const LOG_CAPACITY: usize = 16 << 10;

/// Options in the two parallel arrays that the driver takes. They always ask for an error log.
pub(super) struct JitOptions {
    keys: Vec<u32>,
    /// Each is a number or an address, as its key says. The driver writes some of them back.
    values: Vec<usize>,
    /// The driver writes here through an address in `values`, so it is never resized.
    log: Vec<u8>,
}

impl JitOptions {
    /// Takes pairs of `CUjit_option` and value.
    pub(super) fn new(options: &[(u32, u32)]) -> Self {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        for &(key, value) in options {
            keys.push(key);
            values.push(value as usize);
        }

        let mut log = vec![0u8; LOG_CAPACITY];
        keys.push(jit_option::ERROR_LOG_BUFFER);
        values.push(log.as_mut_ptr().expose_provenance());
        // The last byte is kept back, so that a full log still ends with a NUL.
        keys.push(jit_option::ERROR_LOG_BUFFER_SIZE_BYTES);
        values.push(LOG_CAPACITY - 1);
        Self { keys, values, log }
    }

    pub(super) fn count(&self) -> c_uint {
        self.keys.len() as c_uint
    }

    pub(super) fn keys(&self) -> *const u32 {
        self.keys.as_ptr()
    }

    pub(super) fn values(&mut self) -> *mut usize {
        self.values.as_mut_ptr()
    }

    /// The errors that the compiler has written.
    pub(super) fn log(&self) -> String {
        text_until_nul(&self.log)
    }
}
