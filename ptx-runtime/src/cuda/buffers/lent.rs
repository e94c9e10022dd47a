//! The buffers that the closure of [`lend`](crate::lend) gets.

use super::range::part_of;
use crate::{
    cudarc_api::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop},
    types::DeviceAddr,
};
use std::{marker::PhantomData, ops::RangeBounds, sync::Arc};

/// A buffer that is [lent](crate::lend) for reading.
///
/// On another stream it stays ordered, but slowly: the call then waits for that stream to finish.
#[derive(Debug)]
pub struct Lent<'scope, T> {
    addr: DeviceAddr<T>,
    len: usize,
    stream: &'scope Arc<CudaStream>,
    /// This keeps it on one thread. CUDA's per-thread stream has the same handle on every thread,
    /// so elsewhere it would pass for the stream that the buffer is lent to.
    one_thread: PhantomData<*const ()>,
}

/// A buffer that is [lent](crate::lend) for writing.
#[derive(Debug)]
pub struct LentMut<'scope, T>(pub(super) Lent<'scope, T>);

impl<'scope, T> Lent<'scope, T> {
    pub(super) fn new(address: u64, len: usize, stream: &'scope Arc<CudaStream>) -> Self {
        Self {
            addr: DeviceAddr::new(address),
            len,
            stream,
            one_thread: PhantomData,
        }
    }

    /// Its address, for a pointer inside a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.addr
    }

    /// A part of it, or nothing if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'scope, T>> {
        let part = part_of::<T>(range, self.len)?;
        let address = self.addr.get() + part.byte_offset;
        Some(Lent::new(address, part.len, self.stream))
    }
}

impl<T> LentMut<'_, T> {
    /// Its address, for a pointer inside a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.0.addr
    }

    /// A part of it to read, or nothing if the range is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'_, T>> {
        self.0.slice(range)
    }

    /// A part of it to write, or nothing if the range is out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<LentMut<'_, T>> {
        self.0.slice(range).map(LentMut)
    }
}

impl<T> DeviceSlice<T> for Lent<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream
    }
}

impl<T> DeviceSlice<T> for LentMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream
    }
}

impl<T> DevicePtr<T> for Lent<'_, T> {
    #[inline]
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        // Comparing addresses settles the usual case without a call.
        let guard = if std::ptr::eq(stream, &**self.stream) {
            SyncOnDrop::Record(None)
        } else {
            order_on_other_stream(self.stream, stream)
        };
        (self.addr.get(), guard)
    }
}

/// Orders the use of a lent buffer on what may be another stream.
#[cold]
fn order_on_other_stream<'a>(lender: &CudaStream, stream: &'a CudaStream) -> SyncOnDrop<'a> {
    if stream == lender {
        return SyncOnDrop::Record(None);
    }
    // This stream waits for the lender's work so far. The lender's later work must wait in turn,
    // and the only way that cudarc's guard has for that is to block the host until this one ends.
    stream.context().record_err(stream.join(lender));
    SyncOnDrop::sync_stream(stream)
}

impl<T> DevicePtr<T> for LentMut<'_, T> {
    #[inline]
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.0.device_ptr(stream)
    }
}

impl<T> DevicePtrMut<T> for LentMut<'_, T> {
    #[inline]
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.0.device_ptr(stream)
    }
}
