//! The Rust types that a launcher can take, which are more than a kernel can: raw pointers too.

use super::{
    device_type::DeviceType,
    layout::{Kind, Layout},
};
use crate::cudarc_api::{CUevent_st, CUstream_st};
use std::{ffi::c_void, marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

/// A type whose layout can be compared with that of a launcher's parameter.
///
/// It only feeds comparisons, and no value is ever read by it, so it is safe to implement.
pub trait HostType {
    /// The whole layout, with every field.
    const WHOLE: &'static Layout;
    /// The layout without fields, which ends the recursion of a struct that points to itself.
    const SHALLOW: &'static Layout = Self::WHOLE;
    /// The whole layout of what it points to, if it is a pointer.
    const TARGET: Option<&'static Layout> = None;
    /// Its variants, if it is an enum.
    const VARIANTS: &'static [Enumerator] = &[];
}

/// One value of a Rust or C++ enum.
pub struct Enumerator {
    /// Its name as it is written.
    pub name: &'static str,
    /// That name in lower case and without underscores, in which the two languages agree.
    pub key: &'static str,
    /// Its number.
    pub value: i128,
}

impl<T: HostType> HostType for MaybeUninit<T> {
    const WHOLE: &'static Layout = T::WHOLE;
    const SHALLOW: &'static Layout = T::SHALLOW;
    const TARGET: Option<&'static Layout> = T::TARGET;
}

// The driver's handles point to these, which C++ never defines.
impl HostType for CUstream_st {
    const WHOLE: &'static Layout = &Layout::of::<()>("CUstream_st", Kind::Void);
}

impl HostType for CUevent_st {
    const WHOLE: &'static Layout = &Layout::of::<()>("CUevent_st", Kind::Void);
}

impl<T: DeviceType> HostType for T {
    const WHOLE: &'static Layout = T::LAYOUT;
    const SHALLOW: &'static Layout = T::OUTLINE;
    const TARGET: Option<&'static Layout> = T::POINTEE;
}

impl HostType for c_void {
    const WHOLE: &'static Layout = &Layout::of::<()>("c_void", Kind::Anything);
}

impl HostType for () {
    const WHOLE: &'static Layout = &Layout::of::<()>("()", Kind::Void);
}

/// A pointer to any type, described or not.
pub trait RawPointer {
    /// Whether it points to a type of no size, as people declare an opaque handle.
    const IS_HANDLE: bool;
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T> RawPointer for $pointer {
            const IS_HANDLE: bool = size_of::<T>() == 0;
        }

        impl<T: HostType> HostType for $pointer {
            const WHOLE: &'static Layout = &Layout::of::<Self>("*", Kind::Pointer(T::SHALLOW));
            const TARGET: Option<&'static Layout> = Some(T::WHOLE);
        }
    )*};
}

pointers!(*const T, *mut T, NonNull<T>, Option<NonNull<T>>);

/// Asks what is known of `T`, which may be any type, such as a foreign crate's stream.
///
/// rustc takes a constant from an inherent `impl` if its bounds hold, and else from [`Unknown`].
pub struct Ask<T>(PhantomData<T>);

impl<T: HostType> Ask<T> {
    /// The layout of `T`.
    pub const WHOLE: Option<&'static Layout> = Some(T::WHOLE);
    /// The layout of what `T` points to.
    pub const TARGET: Option<&'static Layout> = T::TARGET;
    /// The variants of `T`.
    pub const VARIANTS: &'static [Enumerator] = T::VARIANTS;
}

impl<T: RawPointer> Ask<T> {
    /// Whether `T` points to a type of no size.
    pub const IS_HANDLE: bool = T::IS_HANDLE;
    /// Whether `T` is a raw pointer.
    pub const IS_POINTER: bool = true;
}

/// The answers of [`Ask`] for a type that lacks the traits.
pub trait Unknown {
    /// No layout is known.
    const WHOLE: Option<&'static Layout> = None;
    /// Nor is that of a pointee.
    const TARGET: Option<&'static Layout> = None;
    /// It is no raw pointer.
    const IS_POINTER: bool = false;
    /// Nor is it a handle.
    const IS_HANDLE: bool = false;
    /// It has no known variants.
    const VARIANTS: &'static [Enumerator] = &[];
}

impl<T> Unknown for Ask<T> {}

/// The layout of a field, from the answers of [`Ask`]. With `cast`, any pointee is accepted.
pub const fn field_layout<T>(
    whole: Option<&'static Layout>,
    is_pointer: bool,
    cast: bool,
) -> Option<&'static Layout> {
    const TO_ANYTHING: &Layout = <*const c_void>::WHOLE;
    // This matches only a pointer to `void`, or to a type that C++ does not define either.
    const TO_UNKNOWN: &Layout = &Layout::of::<*const ()>("*", Kind::Pointer(UNKNOWN));
    const UNKNOWN: &Layout = &Layout::of::<()>("_", Kind::Void);
    // A function pointer has no trait that would tell it, so its size must do.
    let may_be_pointer = whole.is_none() && size_of::<T>() == size_of::<*const ()>();
    match whole {
        _ if cast && (is_pointer || may_be_pointer) => Some(TO_ANYTHING),
        None if is_pointer => Some(TO_UNKNOWN),
        _ => whole,
    }
}
