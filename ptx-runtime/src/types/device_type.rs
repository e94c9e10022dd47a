//! The traits of types that device code can read and write.

use super::layout::{Kind, Layout};
use crate::cudarc_api::{DeviceRepr, ValidAsZeroBits};

/// A type that kernels can take by value or as a buffer's element.
///
/// Numbers, `bool`, arrays and CUDA's vector types implement it. For your own structs and enums,
/// use [`#[derive(DeviceType)]`](derive@crate::DeviceType), which also lets cudarc's buffers hold
/// them.
///
/// ```
/// // C++: struct Params { unsigned width; float gain; };
/// #[derive(Clone, Copy, ptx_runtime::DeviceType)]
/// #[repr(C)]
/// struct Params {
///     width: u32,
///     gain: f32,
/// }
/// ```
///
/// # Safety
///
/// Only the derive macro may implement it, since its hidden items must tell the true layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "derive `DeviceType` for your own structs and enums; write a pointer as `&[T]`, \
            `&mut [T]` or `DeviceAddr<T>`",
    note = "`f16`, `bf16` and the 8-bit floats need the features `half` and `float8` of \
            ptx-runtime"
)]
pub unsafe trait DeviceType: DeviceRepr + Copy + 'static {
    /// The whole layout, with every field.
    #[doc(hidden)]
    const LAYOUT: &'static Layout;

    /// The layout as a pointer sees it: without fields, so that a struct can point to itself.
    #[doc(hidden)]
    const OUTLINE: &'static Layout;

    /// The layout with pointers followed as far as the first struct, which has every field.
    #[doc(hidden)]
    const FOLLOWED: &'static Layout = Self::LAYOUT;

    /// The whole layout of what it points to, if it is an address.
    #[doc(hidden)]
    const POINTEE: Option<&'static Layout> = None;

    /// Whether it is an address or holds one. A union's layout does not show that.
    #[doc(hidden)]
    const HAS_ADDRESS: bool = false;
}

/// A [`DeviceType`] for which every bit pattern is a value, so that a kernel may write it.
///
/// The derive macro gives it to a struct whose fields all have it.
///
/// # Safety
///
/// Any initialised bytes must be a valid value.
#[diagnostic::on_unimplemented(
    message = "a kernel may not write `{Self}`, since not every bit pattern is a valid value",
    note = "use `ptx_runtime::Bool` in place of `bool`, and an integer or a newtype of one in \
            place of an enum"
)]
pub unsafe trait AnyBits: DeviceType + ValidAsZeroBits {}

/// A value whose bytes are all zero, for a struct that has few or no fields worth setting.
///
/// ```
/// let mut corner: ptx_runtime::Float4 = ptx_runtime::zeroed();
/// corner.w = 1.0;
/// assert_eq!(corner, [0.0, 0.0, 0.0, 1.0].into());
/// ```
pub const fn zeroed<T: AnyBits>() -> T {
    // SAFETY: any bytes are a valid `T`.
    unsafe { std::mem::zeroed() }
}

/// Fails to compile unless a kernel may write `T`.
pub const fn assert_any_bits<T: AnyBits>() {}

// SAFETY: an array is its elements, one after the other.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const LAYOUT: &'static Layout = &Layout::of::<Self>("", Kind::Array(T::LAYOUT, N));
    const OUTLINE: &'static Layout = &Layout::of::<Self>("", Kind::Array(T::OUTLINE, N));
    const FOLLOWED: &'static Layout = &Layout::of::<Self>("", Kind::Array(T::FOLLOWED, N));
    const HAS_ADDRESS: bool = T::HAS_ADDRESS;
}

// SAFETY: an array has no bytes but those of its elements, which take any bits.
unsafe impl<T: AnyBits, const N: usize> AnyBits for [T; N] {}
