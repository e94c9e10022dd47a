//! What `types`, `embedded` and generated code name of cudarc and of the CUDA back end, for a build
//! that has neither. So the macros write the same code whichever crate turns the feature on.

#![expect(missing_docs, clippy::missing_safety_doc)]

use ptx_manifest::Arch;
use std::{
    borrow::Cow,
    ffi::{CStr, c_void},
};

pub unsafe trait DeviceRepr {}
pub unsafe trait ValidAsZeroBits {}

pub(crate) type AnyKernel = unsafe extern "C" fn(kernel: *mut *mut c_void) -> u32;
pub(crate) enum Library {}

/// Implements a marker for the types that cudarc implements it for.
macro_rules! mark {
    ($marker:ident) => {
        mark!($marker: bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64);
        #[cfg(feature = "half")]
        mark!($marker: half::f16, half::bf16);
        #[cfg(feature = "float8")]
        mark!($marker: float8::F8E4M3, float8::F8E5M2);
        // SAFETY: an array has no bytes but those of its elements.
        unsafe impl<T: $marker, const N: usize> $marker for [T; N] {}
    };
    ($marker:ident: $($ty:ty),*) => {$(
        // SAFETY: it is a plain number.
        unsafe impl $marker for $ty {}
    )*};
}

mark!(DeviceRepr);
mark!(ValidAsZeroBits);

/// A kernel or variable, less what only a launch needs.
pub struct Entry {
    pub(crate) symbol: &'static CStr,
    pub(crate) name: Cow<'static, str>,
    pub(crate) part: usize,
}

impl Entry {
    pub const fn new(
        symbol: &'static CStr,
        name: &'static str,
        _: &[Arch],
        _: Option<[u32; 3]>,
        _: u32,
    ) -> Self {
        Self {
            symbol,
            name: Cow::Borrowed(name),
            part: 0,
        }
    }

    pub const fn in_part(mut self, part: usize) -> Self {
        self.part = part;
        self
    }

    pub const fn with_alignments(self, _: &[u8]) -> Self {
        self
    }
}

/// Declares kernels, which takes the feature `cudarc`.
#[macro_export]
macro_rules! kernel {
    ($($declarations:tt)*) => {
        ::core::compile_error!("`kernel!` needs the feature `cudarc` of ptx-runtime; turn it on");
    };
}
