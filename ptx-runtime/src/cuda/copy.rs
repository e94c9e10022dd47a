//! Allocating buffers and copying them, for code that is generic over its queue.

use super::{
    buffers::{begin_read, begin_write, check_same_device},
    capture::is_capturing,
    driver::Driver,
    failure::driver_error,
    memory::{MemoryKind, memory_kind},
    stream::begin_work,
    sys::PER_THREAD_STREAM,
};
use crate::{
    cudarc_api::{CudaSlice, CudaStream, DevicePtr, DevicePtrMut, ValidAsZeroBits},
    error::Error,
    types::DeviceType,
};
use std::sync::Arc;

/// A stream that can own the buffers of `stream`, of which we have no `Arc` to give them.
pub(crate) fn allocator_for(stream: &CudaStream) -> Result<Arc<CudaStream>, Error> {
    let context = stream.context();
    // The driver orders the default streams against each other, and cudarc's events the rest.
    let is_default = stream.cu_stream().addr() <= PER_THREAD_STREAM;
    context.bind_to_thread()?;
    if (is_default || context.is_managing_stream_synchronization()) && !is_capturing(stream)? {
        return Ok(context.default_stream());
    }
    let reason = "a buffer must keep its stream alive; allocate through the `Arc<CudaStream>` \
                  instead of a `&CudaStream`";
    Err(Error::invalid_use("CudaStream", reason))
}

pub(crate) fn allocate_zeros<T: DeviceType + ValidAsZeroBits>(
    stream: &Arc<CudaStream>,
    len: usize,
) -> Result<CudaSlice<T>, Error> {
    // cudarc would let the size wrap round, and then the buffer would have less than its length.
    if len.checked_mul(size_of::<T>()).is_none() {
        return Err(Error::too_many_elements(len));
    }
    begin_work(stream, "zeros")?;
    let allocated = stream.alloc_zeros(len);
    allocated.map_err(|error| driver_error(error.into(), format!("allocate {len} elements")))
}

pub(crate) fn upload<T: DeviceType>(
    stream: &Arc<CudaStream>,
    values: &[T],
) -> Result<CudaSlice<T>, Error> {
    refuse_capture(stream, "upload")?;
    let len = values.len();
    // SAFETY: every element is written before the buffer is returned.
    let mut buffer = unsafe { stream.alloc(len) }
        .map_err(|error| driver_error(error.into(), format!("allocate {len} elements")))?;
    upload_into(stream, values, &mut buffer)?;
    Ok(buffer)
}

pub(crate) fn upload_into<T: DeviceType>(
    stream: &CudaStream,
    values: &[T],
    to: &mut (dyn DevicePtrMut<T> + '_),
) -> Result<(), Error> {
    const NAME: &str = "upload_into";
    Error::require_same_len(NAME, values.len(), to.len())?;
    check_same_device(to.stream(), stream).map_err(|mismatch| mismatch.into_error(2))?;
    refuse_capture(stream, NAME)?;
    let (address, _guard) = begin_write(to, stream);
    begin_work(stream, NAME)?;

    let copy = Driver::get()?.cuMemcpyHtoDAsync_v2;
    let from = values.as_ptr().cast::<u8>();
    // SAFETY: both places have this many bytes, and `values` is read before this function returns.
    unsafe {
        copy(
            address,
            from,
            size_of_val(values),
            stream.cu_stream().cast(),
        )
    }
    .check()
    .map_err(|status| driver_error(status, "copy to a buffer"))?;
    // The driver has taken what it needs of ordinary memory, but reads other kinds later.
    if memory_kind(from.addr() as u64) != Some(MemoryKind::Unregistered) {
        stream.synchronize()?;
    }
    Ok(())
}

pub(crate) fn download<T: DeviceType>(
    stream: &CudaStream,
    from: &(dyn DevicePtr<T> + '_),
) -> Result<Vec<T>, Error> {
    const NAME: &str = "download";
    check_same_device(from.stream(), stream).map_err(|mismatch| mismatch.into_error(1))?;
    refuse_capture(stream, NAME)?;
    let len = from.len();
    let mut values = Vec::<T>::new();
    values
        .try_reserve_exact(len)
        .map_err(|_| Error::too_many_elements(len))?;
    let (address, _guard) = begin_read(from, stream);
    begin_work(stream, NAME)?;

    let copy = Driver::get()?.cuMemcpyDtoHAsync_v2;
    let to = values.as_mut_ptr().cast();
    // SAFETY: both places have this many bytes, and the copy ends before this function returns.
    unsafe { copy(to, address, len * size_of::<T>(), stream.cu_stream().cast()) }
        .check()
        .map_err(|status| driver_error(status, "copy from a buffer"))?;
    stream.synchronize()?;
    // SAFETY: the copy has filled them with the buffer's elements.
    unsafe { values.set_len(len) };
    Ok(values)
}

pub(crate) fn copy_between<T: DeviceType>(
    stream: &CudaStream,
    from: &(dyn DevicePtr<T> + '_),
    to: &mut (dyn DevicePtrMut<T> + '_),
) -> Result<(), Error> {
    const NAME: &str = "copy";
    Error::require_same_len(NAME, from.len(), to.len())?;
    check_same_device(from.stream(), stream).map_err(|mismatch| mismatch.into_error(1))?;
    check_same_device(to.stream(), stream).map_err(|mismatch| mismatch.into_error(2))?;
    let bytes = from.num_bytes();
    let (source, _read) = begin_read(from, stream);
    let (target, _write) = begin_write(to, stream);
    begin_work(stream, NAME)?;
    if bytes == 0 {
        return Ok(());
    }
    // This form finds out by itself whether each side is device, managed or pinned memory.
    let copy = Driver::get()?.cuMemcpyAsync()?;
    // SAFETY: both buffers have this many bytes, and their guards order the copy.
    unsafe { copy(target, source, bytes, stream.cu_stream().cast()) }
        .check()
        .map_err(|status| driver_error(status, "copy between buffers"))
}

fn refuse_capture(stream: &CudaStream, name: &str) -> Result<(), Error> {
    begin_work(stream, name)?;
    if is_capturing(stream)? {
        let reason = "a graph would keep a pointer to the host's values; copy them outside the \
                      capture, or `copy` with a lent `Pinned` buffer";
        return Err(Error::invalid_use(name, reason));
    }
    Ok(())
}
