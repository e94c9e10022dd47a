//! cudarc's streams as queues.

use super::{
    origin::Origin,
    queue::{Backend, Binding, BoundBuffer, Queue},
    slots::Slots,
};
use crate::{
    cuda::{self, BufferGuard},
    cudarc_api::{CudaStream, DevicePtr, DevicePtrMut},
    error::Error,
    launch::Launch,
};
use std::sync::Arc;

/// Makes a queue of a type that dereferences to a stream.
macro_rules! impl_queue {
    ($stream:ty) => {
        impl Queue for $stream {
            type In<'a, T: 'a> = dyn DevicePtr<T> + 'a;
            type Out<'a, T: 'a> = dyn DevicePtrMut<T> + 'a;
            type Guard<'a>
                = BufferGuard<'a>
            where
                Self: 'a;

            #[inline]
            fn bind_in<'a, 'b: 'a, T: 'b>(
                &'a self,
                buffer: &'a Self::In<'b, T>,
            ) -> Binding<'a, Self> {
                cuda::check_same_device(buffer.stream(), self)?;
                let (address, guard) = cuda::begin_read(buffer, self);
                Ok(BoundBuffer::new(address, guard))
            }

            #[inline]
            fn bind_out<'a, 'b: 'a, T: 'b>(
                &'a self,
                buffer: &'a mut Self::Out<'b, T>,
            ) -> Binding<'a, Self> {
                cuda::check_same_device(buffer.stream(), self)?;
                let (address, guard) = cuda::begin_write(buffer, self);
                Ok(BoundBuffer::new(address, guard))
            }
        }

        impl Backend for $stream {
            #[inline]
            unsafe fn submit(
                &self,
                kernel: Origin<'_>,
                launch: &Launch,
                slots: &mut Slots,
            ) -> Result<(), Error> {
                // SAFETY: the caller vouches for the launch and the slots.
                unsafe { cuda::submit(self, kernel.cuda, launch, slots.as_mut_ptr()) }
            }

            fn locate(&self, variable: Origin<'_>) -> Result<u64, Error> {
                cuda::locate_variable(variable.cuda, self.context())
            }

            unsafe fn write(
                &self,
                variable: Origin<'_>,
                from: *const u8,
                len: usize,
            ) -> Result<(), Error> {
                // SAFETY: the caller vouches for both sizes and excludes other users.
                unsafe { cuda::write_variable(self, variable.cuda, from, len) }
            }

            unsafe fn read(
                &self,
                variable: Origin<'_>,
                to: *mut u8,
                len: usize,
            ) -> Result<(), Error> {
                // SAFETY: the caller vouches for both sizes and excludes writers.
                unsafe { cuda::read_variable(self, variable.cuda, to, len) }
            }
        }
    };
}

impl_queue!(CudaStream);
impl_queue!(Arc<CudaStream>);
// This lets `&stream` work where `stream` is a reference already.
impl_queue!(&Arc<CudaStream>);
