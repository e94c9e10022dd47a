//! Asks the driver what kind of memory an address leads to.

use super::{
    capture::{is_capturing, is_temporary},
    driver::Driver,
    failure::OrCannot,
    status::Status,
    stream::enter,
    sys::memory_type,
};
use crate::{
    cudarc_api::{CUpointer_attribute::*, CudaStream},
    device::Device,
    error::Error,
};
use std::ffi::{c_uint, c_void};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MemoryKind {
    /// Only devices can touch it.
    Device,
    Managed,
    /// Host memory that is page-locked.
    Pinned,
    /// The driver does not know the address, as with ordinary host memory.
    Unregistered,
}

/// The kind of memory at `address`, if the driver answers.
pub(super) fn memory_kind(address: u64) -> Option<MemoryKind> {
    let query = Driver::get().ok()?.cuPointerGetAttributes;
    let mut memory_type: c_uint = 0;
    let mut is_managed: c_uint = 0;
    let attributes = [
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED,
    ];
    let mut values: [*mut c_void; 2] =
        [(&raw mut memory_type).cast(), (&raw mut is_managed).cast()];
    let count = attributes.len() as c_uint;
    // SAFETY: both arrays have `count` items, and each of these attributes is at most one integer.
    let status = unsafe { query(count, attributes.as_ptr(), values.as_mut_ptr(), address) };
    status.check().ok()?;
    Some(match memory_type {
        _ if is_managed != 0 => MemoryKind::Managed,
        memory_type::DEVICE => MemoryKind::Device,
        memory_type::HOST => MemoryKind::Pinned,
        _ => MemoryKind::Unregistered,
    })
}

/// Where the stream's GPU sees the `len` elements at `start`, if they lie in one allocation.
pub(super) fn reachable_address<T>(
    stream: &CudaStream,
    start: u64,
    len: usize,
) -> Result<u64, Error> {
    const ACTION: &str = "ask the driver about an address";
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    let end = start.saturating_add(bytes);
    let refuse = |reason: &str| {
        let reason = format!("the {len} elements at {start:#x} {reason}");
        Err(Error::invalid_use("Foreign", reason))
    };
    if bytes == 0 {
        return Ok(0);
    }
    if !start.is_multiple_of(align_of::<T>() as u64) {
        return refuse(&format!("are not aligned to {} bytes", align_of::<T>()));
    }
    let driver = enter(stream, "Foreign")?;
    // What a capture allocates has no memory until the graph runs.
    if is_capturing(stream)? && is_temporary(stream, &(start..end))? {
        return Ok(start);
    }
    // The answer is 0 where the driver has none for this address.
    let ask = |attribute, address| {
        let mut value = 0;
        // SAFETY: each of these attributes is an integer of at most 64 bits.
        match unsafe { (driver.cuPointerGetAttribute)(&mut value, attribute, address) } {
            Status::INVALID_VALUE => Ok(0),
            status => status.or_cannot(ACTION).map(|()| value),
        }
    };

    let allocation = ask(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, start)?;
    if allocation == 0 {
        return refuse(
            "are not in memory that CUDA has allocated or pinned; if they are on the host, copy \
             them to the GPU",
        );
    }
    let allocation_end = allocation + ask(CU_POINTER_ATTRIBUTE_RANGE_SIZE, start)?;
    if end > allocation_end {
        let excess = end - allocation_end;
        return refuse(&format!("end {excess} bytes after their allocation does"));
    }
    // An allocation may be mere addresses, which get their memory and its rights piece by piece.
    let mut next = start;
    while next < end {
        let piece = ask(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, next)?;
        let piece_end = piece + ask(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, next)?;
        if piece_end <= next {
            return refuse(&format!("have no memory behind {next:#x}"));
        }
        if ask(CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, next)? == 0 {
            let device = Device::of(stream.context())?;
            return refuse(&format!(
                "are out of the reach of {device}; use a stream of their own GPU, or enable access"
            ));
        }
        next = piece_end;
    }
    // A GPU may see pinned memory at another address than the host does.
    match ask(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, start)? {
        0 => refuse("are not mapped for kernels"),
        address => Ok(address),
    }
}
