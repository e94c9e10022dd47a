//! Buffer arguments beyond cudarc's own.

mod adapters;
mod lend;

pub use adapters::{Aliased, Foreign};
pub use lend::{Lend, Lent, LentMut, lend};

use std::ops::{Bound, RangeBounds};

/// Implements `DeviceSlice` for a type with a `len` and a `stream`.
macro_rules! device_slice {
    ($name:ident, |$this:ident| $len:expr, $stream:expr) => {
        impl<T> $crate::gpu::cudarc::DeviceSlice<T> for $name<'_, T> {
            fn len(&self) -> usize {
                let $this = self;
                $len
            }

            fn stream(&self) -> &std::sync::Arc<$crate::gpu::cudarc::CudaStream> {
                let $this = self;
                $stream
            }
        }
    };
}
use device_slice;

/// The offset in bytes and the length of a range of elements, if it lies inside `len`.
fn narrow<T>(range: impl RangeBounds<usize>, len: usize) -> Option<(u64, usize)> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.checked_add(1)?,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.checked_add(1)?,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (end <= len).then_some((
        (start as u64).checked_mul(size_of::<T>() as u64)?,
        end.checked_sub(start)?,
    ))
}
