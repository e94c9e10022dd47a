//! Memory that cudarc does not manage, as a buffer.

use crate::{
    cudarc_api::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop},
    types::DeviceAddr,
};
use std::sync::Arc;

/// A buffer in memory that cudarc does not manage, such as another library's or a peer GPU's.
///
/// Launches do not synchronise it with other streams.
///
/// ```
/// # use ptx_runtime::{DeviceAddr, Error, Foreign, Queue, cudarc::driver::CudaStream};
/// # use std::sync::Arc;
/// /// # Safety
/// ///
/// /// `address` must point to `len` floats on the stream's GPU, which nothing is writing.
/// unsafe fn read(stream: &Arc<CudaStream>, address: u64, len: usize) -> Result<Vec<f32>, Error> {
///     // SAFETY: the caller promises this.
///     let tensor = unsafe { Foreign::new(stream, DeviceAddr::<f32>::new(address), len) };
///     stream.download(&tensor)
/// }
/// ```
#[derive(Debug)]
pub struct Foreign<'a, T> {
    addr: DeviceAddr<T>,
    len: usize,
    stream: &'a Arc<CudaStream>,
}

impl<'a, T> Foreign<'a, T> {
    /// Makes a buffer of the `len` elements at `addr`.
    ///
    /// # Safety
    ///
    /// `addr` must be aligned for `T`, and lead to `len` valid elements that the stream's device can
    /// reach, until all work with them has ended, every replay of a graph included. They must be
    /// writable if the result is used through `&mut`, and what is written must be valid for the
    /// memory's owner. The caller orders that work against every other use of the memory.
    pub unsafe fn new(stream: &'a Arc<CudaStream>, addr: DeviceAddr<T>, len: usize) -> Self {
        Self { addr, len, stream }
    }
}

impl<T> DeviceSlice<T> for Foreign<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.stream
    }
}

impl<T> DevicePtr<T> for Foreign<'_, T> {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        (self.addr.get(), SyncOnDrop::Record(None))
    }
}

impl<T> DevicePtrMut<T> for Foreign<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        Self::device_ptr(self, stream)
    }
}
