//! Checks a range of a buffer's elements.

use std::ops::{Bound, Range, RangeBounds};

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
