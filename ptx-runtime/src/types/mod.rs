//! Rust types that device code can take, and how they are compared with C++ types.

mod addr;
pub(crate) mod check;
pub(crate) mod layout;
mod text;
pub(crate) mod vector;

pub use addr::{DeviceAddr, Pointee};

use crate::gpu::cudarc::{DeviceRepr, ValidAsZeroBits};
use layout::{Kind, Layout};
use ptx_manifest::Scalar;

/// A type that kernels can take by value or as a buffer's element.
///
/// Get it with [`#[derive(DeviceType)]`](derive@crate::DeviceType), which also makes the type an
/// element of cudarc's buffers.
///
/// # Safety
///
/// Only the derive macro may implement it, since its hidden items must tell the true layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    note = "derive `DeviceType` for your own structs and enums; write a pointer as `&[T]`, `&mut [T]` or `DeviceAddr<T>`",
    note = "`f16`, `bf16` and the 8-bit floats need the features `half` and `float8` of ptx-runtime"
)]
pub unsafe trait DeviceType: DeviceRepr + Copy + 'static {
    #[doc(hidden)]
    const LAYOUT: &'static Layout;

    /// The layout as a pointer sees it: without fields, so that a struct can point to itself.
    #[doc(hidden)]
    const OUTLINE: &'static Layout;

    /// The whole layout of what it points to, if it is an address.
    #[doc(hidden)]
    const POINTEE: Option<&'static Layout> = None;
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
    note = "use `ptx_runtime::Bool` in place of `bool`, and an integer or a newtype of one in place of an enum"
)]
pub unsafe trait AnyBits: DeviceType + ValidAsZeroBits {}

/// Fails to compile unless a kernel may write `T`.
pub const fn assert_any_bits<T: AnyBits>() {}

macro_rules! scalars {
    ($($(#[$cfg:meta])* $ty:ty: $name:literal $scalar:expr $(, $any_bits:ident)?;)*) => {$(
        $(#[$cfg])*
        const _: () = {
            // SAFETY: the layout is that of this scalar.
            unsafe impl DeviceType for $ty {
                const LAYOUT: &'static Layout = &Layout::of::<$ty>($name, Kind::Scalar($scalar));
                const OUTLINE: &'static Layout = Self::LAYOUT;
            }
            $(
                // SAFETY: numbers have no invalid bit patterns.
                unsafe impl $any_bits for $ty {}
            )?
        };
    )*};
}

scalars! {
    bool: "bool" Scalar::Bool;
    Bool: "Bool" Scalar::Bool, AnyBits;
    i8: "i8" Scalar::I8, AnyBits;
    i16: "i16" Scalar::I16, AnyBits;
    i32: "i32" Scalar::I32, AnyBits;
    i64: "i64" Scalar::I64, AnyBits;
    i128: "i128" Scalar::I128, AnyBits;
    isize: "isize" Scalar::integer(size_of::<isize>(), true), AnyBits;
    u8: "u8" Scalar::U8, AnyBits;
    u16: "u16" Scalar::U16, AnyBits;
    u32: "u32" Scalar::U32, AnyBits;
    u64: "u64" Scalar::U64, AnyBits;
    u128: "u128" Scalar::U128, AnyBits;
    usize: "usize" Scalar::integer(size_of::<usize>(), false), AnyBits;
    f32: "f32" Scalar::F32, AnyBits;
    f64: "f64" Scalar::F64, AnyBits;
    #[cfg(feature = "half")] half::f16: "f16" Scalar::F16, AnyBits;
    #[cfg(feature = "half")] half::bf16: "bf16" Scalar::Bf16, AnyBits;
    #[cfg(feature = "float8")] float8::F8E4M3: "F8E4M3" Scalar::F8E4M3, AnyBits;
    #[cfg(feature = "float8")] float8::F8E5M2: "F8E5M2" Scalar::F8E5M2, AnyBits;
}

// SAFETY: an array is its elements, one after the other.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const LAYOUT: &'static Layout = &Layout::of::<Self>("", Kind::Array(T::LAYOUT, N));
    const OUTLINE: &'static Layout = &Layout::of::<Self>("", Kind::Array(T::OUTLINE, N));
}

// SAFETY: as above.
unsafe impl<T: AnyBits, const N: usize> AnyBits for [T; N] {}

/// A C++ `bool` that a kernel may write. Any byte but 0 is true.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Bool(u8);

impl From<bool> for Bool {
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

impl From<Bool> for bool {
    fn from(value: Bool) -> Self {
        value.0 != 0
    }
}

impl PartialEq for Bool {
    fn eq(&self, other: &Self) -> bool {
        bool::from(*self) == bool::from(*other)
    }
}

impl Eq for Bool {}

// SAFETY: it is one byte with no invalid values.
unsafe impl DeviceRepr for Bool {}
// SAFETY: as above.
unsafe impl ValidAsZeroBits for Bool {}

/// Unused bytes in a struct, for a gap that `#[repr(C)]` would not leave. They match no C++ field.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Padding<const N: usize>(std::mem::MaybeUninit<[u8; N]>);

impl<const N: usize> Default for Padding<N> {
    fn default() -> Self {
        Self(std::mem::MaybeUninit::zeroed())
    }
}

impl<const N: usize> PartialEq for Padding<N> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

// SAFETY: it is `N` bytes that are never read.
unsafe impl<const N: usize> DeviceType for Padding<N> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>("Padding", Kind::Padding);
    const OUTLINE: &'static Layout = Self::LAYOUT;
}
// SAFETY: as above.
unsafe impl<const N: usize> AnyBits for Padding<N> {}
// SAFETY: as above.
unsafe impl<const N: usize> DeviceRepr for Padding<N> {}
// SAFETY: as above.
unsafe impl<const N: usize> ValidAsZeroBits for Padding<N> {}
