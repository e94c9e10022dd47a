//! A launcher whose host code is Rust, since NVIDIA's runtime does not work with the mock driver.

use crate::kernels::features::ACCUMULATE;
use ptx_runtime::{
    __private::host::{HostCode, Launcher, Work, call_launcher},
    Error,
    cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, result, sys},
};
use std::{
    ffi::{c_char, c_int, c_void},
    ptr::with_exposed_provenance_mut,
    slice,
};

/// The kernel's parameters, and then its function and the stream.
type Parameters<'a, 'b> = (&'a [i32], &'b mut [i32], i32, i32, i64, u64, u64);
const KERNEL_PARAMETERS: usize = 5;

/// Launches `accumulate` on `stream` if the launcher takes it, and else on the default stream.
pub(super) fn accumulate(
    stream: &CudaStream,
    takes_stream: bool,
    from: &dyn DevicePtr<i32>,
    to: &mut dyn DevicePtrMut<i32>,
    tag: i32,
    cycles: i64,
) -> Result<(), Error> {
    let launcher = Launcher {
        name: "accumulate",
        code: Some(HostCode { guard, invoke }),
        work: match takes_stream {
            true => Work::OnGivenStream,
            false => Work::OnDefaultStream,
        },
        returns_status: false,
        alignments: &[],
    };
    let function = ACCUMULATE.cu_function(stream.context())? as u64;
    let handle = if takes_stream {
        stream.cu_stream() as u64
    } else {
        0
    };
    let len = to.len() as i32;
    let arguments = (from, to, len, tag, cycles, function, handle);
    // SAFETY: `invoke` takes these parameters, and the buffers are equally long.
    unsafe { call_launcher::<Parameters<'_, '_>, ()>(&launcher, stream, arguments, None) }
}

/// A module's guard, which meets no exception and no error.
///
/// # Safety
///
/// `arguments` and `result` must be what `invoke` takes.
pub unsafe extern "C" fn guard(
    invoke: unsafe extern "C" fn(*mut *mut c_void, *mut c_void),
    arguments: *mut *mut c_void,
    result: *mut c_void,
    _is_captured: bool,
    _message: *mut c_char,
    _capacity: usize,
) -> c_int {
    // SAFETY: the runtime passes what `invoke` takes.
    unsafe { invoke(arguments, result) };
    0
}

unsafe extern "C" fn invoke(arguments: *mut *mut c_void, _result: *mut c_void) {
    // SAFETY: there is a pointer for each of `Parameters`.
    unsafe {
        let handle = |position| *(*arguments.add(position)).cast::<u64>() as usize;
        let function: sys::CUfunction = with_exposed_provenance_mut(handle(KERNEL_PARAMETERS));
        let stream: sys::CUstream = with_exposed_provenance_mut(handle(KERNEL_PARAMETERS + 1));
        let arguments = slice::from_raw_parts_mut(arguments, KERNEL_PARAMETERS);
        result::launch_kernel(function, (1, 1, 1), (1, 1, 1), 0, stream, arguments).unwrap();
    }
}
