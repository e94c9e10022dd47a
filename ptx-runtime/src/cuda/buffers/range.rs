//! From a range of elements to a part of a buffer.

use std::ops::{Bound, Range, RangeBounds};

/// A part of a buffer.
pub(super) struct Part {
    pub(super) byte_offset: u64,
    /// The number of elements.
    pub(super) len: usize,
}

/// The part that `range` covers of a buffer with `len` elements, if it lies inside.
pub(super) fn part_of<T>(range: impl RangeBounds<usize>, len: usize) -> Option<Part> {
    let range = resolve_range(&range, len)?;
    Some(Part {
        byte_offset: (range.start as u64).checked_mul(size_of::<T>() as u64)?,
        len: range.len(),
    })
}

/// Both ends of `range` in a buffer with `len` elements, if it lies inside.
#[inline]
pub(crate) fn resolve_range(range: &impl RangeBounds<usize>, len: usize) -> Option<Range<usize>> {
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
    (start <= end && end <= len).then_some(start..end)
}
