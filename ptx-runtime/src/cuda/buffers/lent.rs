//! The buffers that the closure of [`lend`](crate::lend) gets.

use super::range::part_of;
use crate::{
    cudarc_api::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop},
    types::DeviceAddr,
};
use std::{marker::PhantomData, ops::RangeBounds, sync::Arc};

/// A buffer that is [lent](crate::lend) to a stream for reading.
///
/// Using it on another stream is correct but slow: the call blocks until that stream is idle.
///
/// ```
/// # use ptx_runtime::{Error, Queue, cudarc::driver::CudaSlice, lend};
/// fn first_row(x: &CudaSlice<f32>, width: usize) -> Result<Option<Vec<f32>>, Error> {
///     let stream = x.stream();
///     lend(stream, x, |x| x.slice(..width).map(|row| stream.download(&row)).transpose())?
/// }
/// ```
#[derive(Debug)]
pub struct Lent<'scope, T> {
    addr: DeviceAddr<T>,
    len: usize,
    stream: &'scope Arc<CudaStream>,
    /// The buffer's own stream, if that has another `CudaContext`. A loan must not hide this.
    foreign_owner: Option<Arc<CudaStream>>,
    /// This keeps it on one thread. CUDA's per-thread stream has the same handle on every thread,
    /// so elsewhere it would pass for the stream that the buffer is lent to.
    one_thread: PhantomData<*const ()>,
}

/// A buffer that is [lent](crate::lend) to a stream for writing.
///
/// ```
/// # use ptx_runtime::{Error, Queue, cudarc::driver::CudaSlice, lend};
/// /// Copies the first half of `x` over the second.
/// fn repeat(x: &mut CudaSlice<f32>) -> Result<(), Error> {
///     let stream = x.stream().clone();
///     lend(&stream, x, |mut x| {
///         let (front, mut back) = x.split_at_mut(x.len() / 2).expect("half is in bounds");
///         stream.copy(&front, &mut back)
///     })?
/// }
/// ```
#[derive(Debug)]
pub struct LentMut<'scope, T>(pub(super) Lent<'scope, T>);

impl<'scope, T> Lent<'scope, T> {
    /// `buffer` as it is lent to `stream`, but without an address yet.
    pub(super) fn of(
        buffer: &(impl DeviceSlice<T> + ?Sized),
        stream: &'scope Arc<CudaStream>,
    ) -> Self {
        let owner = buffer.stream();
        let is_foreign = !Arc::ptr_eq(owner.context(), stream.context());
        Self {
            addr: DeviceAddr::NULL,
            len: buffer.len(),
            stream,
            foreign_owner: is_foreign.then(|| Arc::clone(owner)),
            one_thread: PhantomData,
        }
    }

    /// The `len` elements at `address`, under the same loan.
    #[inline]
    pub(super) fn at(&self, address: u64, len: usize) -> Self {
        Self {
            addr: DeviceAddr::new(address),
            len,
            stream: self.stream,
            foreign_owner: self.foreign_owner.clone(),
            one_thread: PhantomData,
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the buffer's address, for a pointer field in a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.addr
    }

    /// Borrows a range. Returns `None` if it is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'scope, T>> {
        let part = part_of::<T>(range, self.len)?;
        let address = self.addr.get() + part.byte_offset;
        Some(self.at(address, part.len))
    }

    /// Splits the buffer before `mid`. Returns `None` if `mid` is greater than the length.
    pub fn split_at(&self, mid: usize) -> Option<(Self, Self)> {
        Some((self.slice(..mid)?, self.slice(mid..)?))
    }
}

impl<T> LentMut<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the buffer's address, for a pointer field in a struct.
    pub fn addr(&self) -> DeviceAddr<T> {
        self.0.addr
    }

    /// Borrows a range for reading. Returns `None` if it is out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Option<Lent<'_, T>> {
        self.0.slice(range)
    }

    /// Borrows a range for writing. Returns `None` if it is out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Option<LentMut<'_, T>> {
        self.0.slice(range).map(LentMut)
    }

    /// Splits the buffer before `mid`, for reading. Returns `None` if `mid` is past the end.
    pub fn split_at(&self, mid: usize) -> Option<(Lent<'_, T>, Lent<'_, T>)> {
        self.0.split_at(mid)
    }

    /// Splits the buffer before `mid`, for writing. Returns `None` if `mid` is past the end.
    pub fn split_at_mut(&mut self, mid: usize) -> Option<(LentMut<'_, T>, LentMut<'_, T>)> {
        let (front, back) = self.0.split_at(mid)?;
        Some((LentMut(front), LentMut(back)))
    }

    /// Makes a writable alias, for a call that works in place: `relu(…, &x, &mut x.alias())`.
    ///
    /// # Safety
    ///
    /// As for [`Aliased::new`](crate::Aliased::new).
    pub unsafe fn alias(&self) -> LentMut<'_, T> {
        LentMut(self.0.at(self.0.addr.get(), self.0.len))
    }
}

impl<T> DeviceSlice<T> for Lent<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.foreign_owner.as_ref().unwrap_or(self.stream)
    }
}

impl<T> DeviceSlice<T> for LentMut<'_, T> {
    fn len(&self) -> usize {
        self.0.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.0.stream()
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
