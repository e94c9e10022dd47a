//! One Rust type for the struct in include/field.cuh, which all crates of kernels share.

/// A number modulo a prime. Each module that uses it is checked against `field::Fp`.
#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[repr(C)]
pub struct Fp {
    /// The remainder.
    pub value: u32,
}
