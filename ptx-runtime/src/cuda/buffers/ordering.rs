//! What a launch does for each buffer: check its device, and record its use afterwards.

use crate::{
    cudarc_api::{CudaStream, SyncOnDrop},
    error::Error,
};
use std::mem::ManuallyDrop;

/// The ordinals of a buffer's device and of a stream's, where they differ.
pub struct DeviceMismatch {
    buffer: usize,
    stream: usize,
}

impl DeviceMismatch {
    /// The error for the argument at this position, counted from 1.
    #[inline]
    pub(crate) fn into_error(self, argument: usize) -> Error {
        Error::WrongDevice {
            argument,
            buffer: self.buffer,
            stream: self.stream,
        }
    }
}

/// Fails if the stream that a buffer belongs to is on another device than `stream`.
#[inline]
pub(crate) fn check_same_device(
    buffer_stream: &CudaStream,
    stream: &CudaStream,
) -> Result<(), DeviceMismatch> {
    let buffer = buffer_stream.context().ordinal();
    let stream = stream.context().ordinal();
    if buffer == stream {
        Ok(())
    } else {
        Err(DeviceMismatch { buffer, stream })
    }
}

/// Records a buffer's use when it is dropped.
///
/// It wraps cudarc's guard to save the call to its destructor where there is nothing to record.
pub struct BufferGuard<'a>(ManuallyDrop<SyncOnDrop<'a>>);

impl<'a> BufferGuard<'a> {
    #[inline]
    pub(crate) fn new(guard: SyncOnDrop<'a>) -> Self {
        Self(ManuallyDrop::new(guard))
    }
}

impl Drop for BufferGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        let has_work = match *self.0 {
            SyncOnDrop::Record(None) => false,
            SyncOnDrop::Record(Some((_, stream))) => {
                stream.context().is_managing_stream_synchronization()
            }
            _ => true,
        };
        if has_work {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}
