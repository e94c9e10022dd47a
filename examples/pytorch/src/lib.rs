//! A shared library that scales a PyTorch tensor in place. scale.py is its Python side.

use ptx_runtime::{DeviceAddr, Error, Foreign, cudarc::driver::sys::CUstream, kernel};
use std::{
    cell::RefCell,
    ffi::{CString, c_char},
};

ptx_runtime::embed!();

kernel! {
    #[unsafe(contract(threads = n))]
    fn scale(x: &mut [f32], by: f32, n: u32 = x.len());
}

/// Returns null, or an error's message that lasts until the thread's next call.
///
/// # Safety
///
/// `stream` must be a stream of that GPU's primary context. The `len` floats at `x` must be in use
/// on no other stream, and stay allocated for the work that is on this one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scale_f32(
    gpu: usize,
    stream: CUstream,
    x: DeviceAddr<f32>,
    len: usize,
    by: f32,
) -> *const c_char {
    thread_local!(static MESSAGE: RefCell<CString> = RefCell::default());
    let launch = || -> Result<(), Error> {
        // PyTorch uses the primary context too.
        let context = ptx_runtime::context(gpu)?;
        // SAFETY: the caller vouches for the stream.
        let stream = unsafe { context.wrap_borrowed_stream(stream) };
        // SAFETY: the caller vouches for the memory's lifetime and order.
        let mut x = unsafe { Foreign::checked(&stream, x, len)? };
        scale(&stream, &mut x, by)
    };
    let Err(error) = launch() else {
        return std::ptr::null();
    };
    MESSAGE.set(CString::new(error.to_string()).unwrap_or_default());
    MESSAGE.with_borrow(|message| message.as_ptr())
}
