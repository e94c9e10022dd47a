//! Asks the driver what kind of memory an address leads to.

use super::{
    driver::Driver,
    sys::{memory_type, pointer_attribute},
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
    let query = Driver::get().ok()?.cuPointerGetAttributes().ok()?;
    let mut memory_type: c_uint = 0;
    let mut is_managed: c_uint = 0;
    let attributes = [
        pointer_attribute::MEMORY_TYPE,
        pointer_attribute::IS_MANAGED,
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
