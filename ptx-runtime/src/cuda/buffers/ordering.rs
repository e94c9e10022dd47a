//! What a launch does for each buffer: check its device, and record its use afterwards.

use crate::{
    cuda::memory::{MemoryKind, memory_kind},
    cudarc_api::{
        CudaEvent, CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut,
        SyncOnDrop,
    },
    error::Error,
};
use std::{mem::ManuallyDrop, num::NonZeroU64, ptr};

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

/// Records a buffer's use when it is dropped, as cudarc's own launches do.
///
/// cudarc's guard records nothing while a context has a single stream. That is right for device
/// memory, but the host waits for the same event before it touches managed or pinned memory.
pub struct BufferGuard<'a> {
    /// Its destructor is a call, which is saved where there is nothing to record.
    guard: ManuallyDrop<SyncOnDrop<'a>>,
    /// The buffer's address, unless it is known to be in device memory.
    unknown_memory: Option<NonZeroU64>,
}

/// Makes `stream` wait until `buffer` may be read, and gives its address.
#[inline]
pub(crate) fn begin_read<'a, T>(
    buffer: &'a (dyn DevicePtr<T> + '_),
    stream: &'a CudaStream,
) -> (u64, BufferGuard<'a>) {
    let data = ptr::from_ref(buffer).cast::<()>();
    let is_device_memory = ptr::eq(buffer, data.cast::<CudaSlice<T>>())
        || ptr::eq(buffer, data.cast::<CudaView<'_, T>>())
        || ptr::eq(buffer, data.cast::<CudaViewMut<'_, T>>());
    BufferGuard::wrap(buffer.device_ptr(stream), is_device_memory)
}

/// Makes `stream` wait until `buffer` may be written, and gives its address.
#[inline]
pub(crate) fn begin_write<'a, T>(
    buffer: &'a mut (dyn DevicePtrMut<T> + '_),
    stream: &'a CudaStream,
) -> (u64, BufferGuard<'a>) {
    let data = ptr::from_ref(buffer).cast::<()>();
    let is_device_memory = ptr::eq(buffer, data.cast::<CudaSlice<T>>())
        || ptr::eq(buffer, data.cast::<CudaViewMut<'_, T>>());
    BufferGuard::wrap(buffer.device_ptr_mut(stream), is_device_memory)
}

impl<'a> BufferGuard<'a> {
    /// Wraps what cudarc gives for a buffer of any kind.
    #[inline]
    pub(crate) fn of_any(pointer: (u64, SyncOnDrop<'a>)) -> (u64, Self) {
        Self::wrap(pointer, false)
    }

    /// `is_device_memory` only saves a question to the driver, so it may be false in error. That
    /// lets callers compare vtables: equal ones mean equal behaviour, though a type can have several.
    #[inline]
    fn wrap((address, guard): (u64, SyncOnDrop<'a>), is_device_memory: bool) -> (u64, Self) {
        let guard = Self {
            guard: ManuallyDrop::new(guard),
            unknown_memory: NonZeroU64::new(address).filter(|_| !is_device_memory),
        };
        (address, guard)
    }
}

impl Drop for BufferGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        match *self.guard {
            SyncOnDrop::Record(None) => {}
            SyncOnDrop::Record(Some((event, stream)))
                if !stream.context().is_managing_stream_synchronization() =>
            {
                if let Some(address) = self.unknown_memory {
                    record_for_the_host(address.get(), event, stream);
                }
            }
            // SAFETY: it is not used again.
            _ => unsafe { ManuallyDrop::drop(&mut self.guard) },
        }
    }
}

/// Records `event` if the host can touch the memory at `address`, or if that is not known.
fn record_for_the_host(address: u64, event: &CudaEvent, stream: &CudaStream) {
    if memory_kind(address) != Some(MemoryKind::Device) {
        stream.context().record_err(event.record(stream));
    }
}
