//! From a range of elements to a part of a buffer.

use std::ops::{Bound, RangeBounds};

/// A part of a buffer.
pub(super) struct Part {
    pub(super) byte_offset: u64,
    /// The number of elements.
    pub(super) len: usize,
}

/// The part that `range` covers of a buffer with `len` elements, if it lies inside.
pub(super) fn part_of<T>(range: impl RangeBounds<usize>, len: usize) -> Option<Part> {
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
    if start > end || end > len {
        return None;
    }
    Some(Part {
        byte_offset: (start as u64).checked_mul(size_of::<T>() as u64)?,
        len: end - start,
    })
}
