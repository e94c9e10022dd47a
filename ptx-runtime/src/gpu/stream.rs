//! cudarc's streams as queues.

use super::{
    Device,
    cudarc::{CudaStream, DevicePtr, DevicePtrMut, SyncOnDrop},
    driver::{Driver, Handle, Status},
    load,
};
use crate::{
    Error, Launch, Queue,
    origin::{Embedded, Origin},
    queue::{Backend, Binding},
    signature::Slots,
};
use std::{mem::ManuallyDrop, sync::Arc};

/// Fails with both ordinals if a buffer's stream is on another device.
#[inline]
pub(crate) fn same_device(buffer: &CudaStream, stream: &CudaStream) -> Result<(), [usize; 2]> {
    let ordinals = [buffer.context().ordinal(), stream.context().ordinal()];
    if ordinals[0] == ordinals[1] {
        Ok(())
    } else {
        Err(ordinals)
    }
}

/// Records a buffer's use when it is dropped, without a call where there is nothing to record.
pub struct Guard<'a>(ManuallyDrop<SyncOnDrop<'a>>);

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        match *self.0 {
            SyncOnDrop::Record(None) => {}
            SyncOnDrop::Record(Some((_, stream)))
                if !stream.context().is_managing_stream_synchronization() => {}
            // SAFETY: it is not used again.
            _ => unsafe { ManuallyDrop::drop(&mut self.0) },
        }
    }
}

#[inline]
fn guarded((address, guard): (u64, SyncOnDrop<'_>)) -> (u64, Guard<'_>) {
    (address, Guard(ManuallyDrop::new(guard)))
}

/// # Safety
///
/// As for [`Backend::submit`].
unsafe fn submit(
    stream: &CudaStream,
    origin: Origin<'_>,
    launch: &Launch,
    slots: &mut Slots,
) -> Result<(), Error> {
    let (context, entry) = (stream.context(), origin.kernel());
    // This reports what failed while the buffers were ordered, which cudarc only notes down.
    context
        .check_err()
        .map_err(|error| not_ordered(error.into(), &entry.name))?;
    if let Some(loaded) = entry.loaded.get(context.ordinal())
        && loaded.is_current(context)
        && let Some(geometry) = loaded.plain_geometry(launch)
    {
        // SAFETY: the context is current; the rest is passed on to the caller.
        return unsafe { loaded.launch_plain(&entry.name, geometry, stream, slots.as_mut_ptr()) };
    }
    // SAFETY: passed on to the caller.
    unsafe { submit_any(stream, origin, launch, slots) }
}

/// Takes first launches, rare ones and wrong ones, so that [`submit`] stays short.
///
/// # Safety
///
/// As for [`Backend::submit`].
#[cold]
#[inline(never)]
unsafe fn submit_any(
    stream: &CudaStream,
    origin: Origin<'_>,
    launch: &Launch,
    slots: &mut Slots,
) -> Result<(), Error> {
    let (context, entry) = (stream.context(), origin.kernel());
    context
        .bind_to_thread()
        .map_err(|error| not_ordered(error.into(), &entry.name))?;
    let loaded = match entry.loaded.get(context.ordinal()) {
        Some(loaded) => loaded,
        None => load::preload(origin.source(), entry, context)?.0,
    };
    // SAFETY: the context is current; the rest is passed on to the caller.
    unsafe { loaded.launch(&entry.name, launch, stream, slots.as_mut_ptr()) }
}

#[cold]
fn not_ordered(status: Status, kernel: &str) -> Error {
    if status == Status::CAPTURE_ISOLATION {
        return Error::invalid_use(
            kernel,
            "a graph capture cannot wait for a buffer's earlier work; `lend` the buffers and capture inside the closure",
        );
    }
    status.into_error(format!("launch `{kernel}`"))
}

/// Runs a copy from or to a variable, given its address.
fn copy(
    stream: &CudaStream,
    variable: Embedded,
    run: impl FnOnce(&Driver, u64, Handle) -> Result<(), Status>,
) -> Result<(), Error> {
    let (name, address) = (
        &variable.0.variables[variable.1].name,
        load::locate(variable, stream.context())?,
    );
    let (driver, handle, mut capturing) = (
        Device::of(stream.context())?.driver,
        stream.cu_stream().cast(),
        0,
    );
    let failed = |status: Status| status.into_error(format!("copy `{name}`"));
    // SAFETY: the stream is alive, and the call writes one integer.
    unsafe { (driver.cuStreamIsCapturing)(handle, &mut capturing) }
        .ok()
        .map_err(failed)?;
    if capturing != 0 {
        return Err(Error::invalid_use(
            name,
            "a graph would keep a pointer to the host's value; copy it outside the capture",
        ));
    }
    run(driver, address, handle).map_err(failed)
}

macro_rules! queues {
    ($($stream:ty),*) => {$(
        impl Queue for $stream {
            type In<'a, T: 'a> = dyn DevicePtr<T> + 'a;
            type Out<'a, T: 'a> = dyn DevicePtrMut<T> + 'a;

            #[inline]
            fn bind_in<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a Self::In<'b, T>) -> Binding<'a, Self> {
                same_device(buffer.stream(), self).map(|()| guarded(buffer.device_ptr(self)))
            }

            #[inline]
            fn bind_out<'a, 'b: 'a, T: 'b>(&'a self, buffer: &'a mut Self::Out<'b, T>) -> Binding<'a, Self> {
                same_device(buffer.stream(), self).map(|()| guarded(buffer.device_ptr_mut(self)))
            }
        }

        impl Backend for $stream {
            type Guard<'a> = Guard<'a> where Self: 'a;

            #[inline]
            unsafe fn submit(&self, origin: Origin<'_>, launch: &Launch, slots: &mut Slots) -> Result<(), Error> {
                // SAFETY: passed on to the caller.
                unsafe { submit(self, origin, launch, slots) }
            }

            fn locate(&self, variable: Embedded) -> Result<u64, Error> {
                load::locate(variable, self.context())
            }

            unsafe fn write(&self, variable: Embedded, from: *const u8, len: usize) -> Result<(), Error> {
                // The driver is done with pageable memory when the call returns, but `from` could be pinned.
                let mut pageable = Box::<[u8]>::new_uninit_slice(len);
                // SAFETY: all three places have `len` bytes.
                unsafe {
                    from.copy_to_nonoverlapping(pageable.as_mut_ptr().cast(), len);
                    copy(self, variable, |driver, to, stream| (driver.cuMemcpyHtoDAsync_v2)(to, pageable.as_ptr().cast(), len, stream).ok())
                }
            }

            unsafe fn read(&self, variable: Embedded, to: *mut u8, len: usize) -> Result<(), Error> {
                copy(self, variable, |driver, from, stream| {
                    // SAFETY: both places have `len` bytes, and the copy ends before this returns.
                    unsafe { (driver.cuMemcpyDtoHAsync_v2)(to, from, len, stream) }.ok()?;
                    Ok(self.synchronize()?)
                })
            }
        }
    )*};
}

// The last lets `&stream` work where `stream` is a reference already.
queues!(CudaStream, Arc<CudaStream>, &Arc<CudaStream>);
