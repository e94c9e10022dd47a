//! Unsafe ways to make a buffer argument.

use super::{device_slice, narrow};
use crate::{
    DeviceAddr,
    gpu::cudarc::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop},
};
use std::{marker::PhantomData, mem::ManuallyDrop, ops::RangeBounds, sync::Arc};

/// A buffer that is written through a shared reference: for in-place calls, and caches behind `&`.
///
/// Launches with it are ordered across streams as writes to the buffer.
///
/// ```ignore
/// unsafe { relu(&stream, launch, &x, &mut Aliased::new(&x), n)? };
/// ```
pub struct Aliased<'a, T> {
    /// A bitwise twin, which shares the original's memory and events and is never dropped.
    twin: ManuallyDrop<CudaSlice<T>>,
    offset: u64,
    len: usize,
    original: PhantomData<&'a CudaSlice<T>>,
}

impl<'a, T> Aliased<'a, T> {
    /// # Safety
    ///
    /// Nothing else may use the elements that are written while the kernel runs, except that kernel
    /// itself in a way that is right for it, and no other thread may launch with the buffer meanwhile.
    pub unsafe fn new(buffer: &'a CudaSlice<T>) -> Self {
        // SAFETY: a slice holds only handles and an `Arc`, which the borrow keeps alive, and
        // `device_ptr_mut` changes none of them.
        let twin = ManuallyDrop::new(unsafe { std::ptr::read(buffer) });
        Self {
            twin,
            offset: 0,
            len: buffer.len(),
            original: PhantomData,
        }
    }

    /// A part of it, or nothing if the range is out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Option<Self> {
        let (offset, len) = narrow::<T>(range, self.len)?;
        Some(Self {
            offset: self.offset + offset,
            len,
            ..self
        })
    }
}

device_slice!(Aliased, |this| this.len, this.twin.stream());

impl<T> DevicePtrMut<T> for Aliased<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        let (address, guard) = self.twin.device_ptr_mut(stream);
        (address + self.offset, guard)
    }
}

/// Memory that cudarc does not manage: another library's, or a peer device's. Nothing orders it.
#[derive(Debug)]
pub struct Foreign<'a, T> {
    addr: DeviceAddr<T>,
    len: usize,
    stream: &'a Arc<CudaStream>,
}

impl<'a, T> Foreign<'a, T> {
    /// # Safety
    ///
    /// `addr` must lead to `len` valid elements that the stream's device can reach, until all work
    /// with them has ended. The caller orders that work against every other use of the memory.
    pub unsafe fn new(stream: &'a Arc<CudaStream>, addr: DeviceAddr<T>, len: usize) -> Self {
        Self { addr, len, stream }
    }
}

device_slice!(Foreign, |this| this.len, this.stream);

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
