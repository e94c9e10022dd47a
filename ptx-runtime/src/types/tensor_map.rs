//! What may be declared where a kernel takes a tensor map by value.
//!
//! cudarc's `CUtensorMap` cannot be a [`DeviceType`], since that requires a trait of cudarc's which
//! only cudarc could give it.

use super::{
    check::{Expected, check_layout},
    device_type::DeviceType,
    layout::{Kind, Layout},
    text::Text,
};
use crate::cudarc_api::CUtensorMap;

/// cudarc's `CUtensorMap`, or any [`DeviceType`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a tensor map",
    note = "declare cudarc's `CUtensorMap`, or a `DeviceType` of the same size and alignment"
)]
pub trait TensorMap {
    /// Its layout.
    const DECLARED: &'static Layout;
    /// Whether its alignment must be that of the C++ type.
    const MUST_ALIGN: bool;
}

impl<T: DeviceType> TensorMap for T {
    const DECLARED: &'static Layout = T::LAYOUT;
    const MUST_ALIGN: bool = true;
}

impl TensorMap for CUtensorMap {
    const DECLARED: &'static Layout = &Layout::of::<Self>("CUtensorMap", Kind::Opaque);
    // CUDA 12 aligns it to 64 bytes and CUDA 13 to 128, and cudarc follows its API level, not the
    // toolkit. An argument is copied to where the kernel wants it, so either serves both.
    const MUST_ALIGN: bool = false;
}

/// Like `check_value`, for a parameter that is a tensor map in C++.
pub const fn check_tensor_map<T: TensorMap>(
    expected: Expected,
    around: [&'static str; 2],
) -> Option<Text> {
    let expected = match expected {
        Expected::Value(cpp) if !T::MUST_ALIGN => Expected::Bytes(cpp.size, None),
        other => other,
    };
    check_layout(T::DECLARED, None, expected, around)
}
