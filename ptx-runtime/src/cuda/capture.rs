//! What launches and copies must know of graph captures.

use super::{driver::Driver, failure::driver_error, sys::capture_status};
use crate::{cudarc_api::CudaStream, error::Error};

/// Whether work on `stream` is recorded in place of being run. Its context must be current.
pub(super) fn is_capturing(stream: &CudaStream) -> Result<bool, Error> {
    let query = Driver::get()?.cuStreamIsCapturing;
    let mut capture = capture_status::NONE;
    // SAFETY: the stream is alive, and the call writes one integer.
    unsafe { query(stream.cu_stream().cast(), &mut capture) }
        .check()
        .map_err(|status| driver_error(status, "ask whether a stream is being captured"))?;
    Ok(capture != capture_status::NONE)
}
