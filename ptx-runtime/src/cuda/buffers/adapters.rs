//! Unsafe ways to make a buffer argument.

use super::range::part_of;
use crate::{
    cudarc_api::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop},
    types::DeviceAddr,
};
use std::{marker::PhantomData, mem::ManuallyDrop, ops::RangeBounds, sync::Arc};

/// A buffer that is written through a shared reference: for in-place calls, and caches behind `&`.
///
/// Launches with it are ordered across streams as writes to the buffer.
///
/// ```
/// # use ptx_runtime::{Aliased, Error, Kernel, Launch, cudarc::driver::CudaSlice};
/// fn apply(relu: Kernel<(&[f32], &mut [f32], usize)>, x: &CudaSlice<f32>) -> Result<(), Error> {
///     let launch = Launch::for_len(x.len());
///     // SAFETY: each thread reads and then writes its own element, and nothing else uses `x`.
///     unsafe { relu.launch(x.stream(), launch, (x, &mut Aliased::new(x), x.len())) }
/// }
/// ```
pub struct Aliased<'a, T> {
    /// A bitwise copy of the buffer, which shares its memory and events and is never dropped.
    /// cudarc orders a write only through `&mut`, which the original cannot give.
    alias: ManuallyDrop<CudaSlice<T>>,
    byte_offset: u64,
    len: usize,
    original: PhantomData<&'a CudaSlice<T>>,
}

impl<'a, T> Aliased<'a, T> {
    /// Makes all of `buffer` writable.
    ///
    /// # Safety
    ///
    /// Until all work that gets the result has ended, nothing else may use the elements that it
    /// writes, and its own reads of them must not race with those writes. Such a kernel must not
    /// declare the two pointers `__restrict__`. No other thread may use the buffer meanwhile, and
    /// code that holds a reference to it must not rely on its elements staying the same.
    pub unsafe fn new(buffer: &'a CudaSlice<T>) -> Self {
        // SAFETY: a slice holds only handles and an `Arc`, which the borrow keeps alive, and
        // `device_ptr_mut` changes none of them.
        let alias = ManuallyDrop::new(unsafe { std::ptr::read(buffer) });
        Self {
            alias,
            byte_offset: 0,
            len: buffer.len(),
            original: PhantomData,
        }
    }

    /// A part of it, or nothing if the range is out of bounds.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Option<Self> {
        let part = part_of::<T>(range, self.len)?;
        Some(Self {
            byte_offset: self.byte_offset + part.byte_offset,
            len: part.len,
            ..self
        })
    }
}

impl<T> DeviceSlice<T> for Aliased<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.alias.stream()
    }
}

impl<T> DevicePtrMut<T> for Aliased<'_, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        let (address, guard) = self.alias.device_ptr_mut(stream);
        (address + self.byte_offset, guard)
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
