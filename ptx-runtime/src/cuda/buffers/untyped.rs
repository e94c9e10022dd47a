//! A buffer of any element, as the bytes that stand for `void*`.

use crate::cudarc_api::{CudaStream, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop};
use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut},
    slice,
    sync::Arc,
};

/// Passes a buffer of any element type to a parameter that is declared as a slice of `u8`.
///
/// `pub mod` in [`kernel!`](crate::kernel) declares every `void*` that way. `Untyped` wraps a
/// reference to a device buffer or, for the CPU, to a slice. Launches synchronise it as they would
/// the buffer itself.
///
/// ```
/// # use ptx_runtime::{Error, Kernel, Launch, Untyped, cudarc::driver::CudaSlice};
/// fn copy(
///     kernel: Kernel<(&[u8], &mut [u8])>,
///     from: &CudaSlice<f32>,
///     to: &mut CudaSlice<f32>,
/// ) -> Result<(), Error> {
///     let launch = Launch::for_len(from.len().min(to.len()));
///     // SAFETY: each thread copies one whole `f32`.
///     unsafe { kernel.launch(from.stream(), launch, (&Untyped::new(from), &mut Untyped::new(to))) }
/// }
/// ```
#[derive(Debug)]
pub struct Untyped<Reference, T> {
    buffer: Reference,
    element: PhantomData<fn() -> T>,
}

impl<Reference, T> Untyped<Reference, T> {
    /// Hides the element type of `&buffer` or `&mut buffer`.
    ///
    /// # Safety
    ///
    /// The result may only be given to kernels and launchers, since padding in `T` is no valid
    /// `u8`. What they write must leave valid values of `T`.
    pub unsafe fn new(buffer: Reference) -> Self {
        Self {
            buffer,
            element: PhantomData,
        }
    }
}

impl<R: Deref<Target: DeviceSlice<T>>, T> DeviceSlice<u8> for Untyped<R, T> {
    fn len(&self) -> usize {
        self.buffer.num_bytes()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.buffer.stream()
    }
}

impl<R: Deref<Target: DevicePtr<T>>, T> DevicePtr<u8> for Untyped<R, T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.buffer.device_ptr(stream)
    }
}

impl<R: DerefMut<Target: DevicePtrMut<T>>, T> DevicePtrMut<u8> for Untyped<R, T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        self.buffer.device_ptr_mut(stream)
    }
}

impl<R: Deref<Target: AsRef<[T]>>, T> Deref for Untyped<R, T> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let elements = self.buffer.as_ref();
        // SAFETY: these are the elements' own bytes, which only a kernel reads, by `new`'s contract.
        unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
    }
}

impl<R: DerefMut<Target: AsRef<[T]> + AsMut<[T]>>, T> DerefMut for Untyped<R, T> {
    fn deref_mut(&mut self) -> &mut [u8] {
        let elements = self.buffer.as_mut();
        let len = size_of_val(elements);
        // SAFETY: these are the elements' own bytes, which stay valid, by `new`'s contract.
        unsafe { slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), len) }
    }
}
