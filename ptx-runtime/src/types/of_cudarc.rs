//! The layouts of cudarc's own types.
//!
//! Its `CUtensorMap` cannot be a [`DeviceType`], since that requires a trait of cudarc's which
//! only cudarc could give it.

use super::{
    described::describe,
    device_type::DeviceType,
    layout::{Kind, Layout},
};
use crate::cudarc_api::{CUevent_st, CUstream_st, CUtensorMap};

describe!([] CUstream_st => Layout::of::<()>("CUstream_st", Kind::Incomplete));
describe!([] CUevent_st => Layout::of::<()>("CUevent_st", Kind::Incomplete));

/// cudarc's `CUtensorMap`, or any [`DeviceType`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed as a tensor map",
    note = "declare cudarc's `CUtensorMap`, or a `DeviceType` of the same size and alignment"
)]
pub trait TensorMap {
    /// Its layout.
    const DECLARED: &'static Layout;
}

impl<T: DeviceType> TensorMap for T {
    const DECLARED: &'static Layout = T::FULL_LAYOUT;
}

impl TensorMap for CUtensorMap {
    // CUDA 12 aligns it to 64 bytes and CUDA 13 to 128, and cudarc follows its API level, not the
    // toolkit. An argument is copied to where the kernel wants it, so either serves both.
    const DECLARED: &'static Layout =
        &Layout::of::<Self>("CUtensorMap", Kind::Untyped { has_align: false });
}
