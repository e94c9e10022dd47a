//! One declaration of every form.

use ptx_runtime::{DeviceAddr, DeviceType, kernel};
use std::ffi::c_void;

/// An alias, which rustc must see through.
pub type Count = u32;

/// A struct whose names differ from those in C++.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
pub struct Texel(pub f32, pub Count);

/// A generic struct with a pointer inside.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Image<T> {
    /// A nested struct.
    pub first: Texel,
    /// The pointer.
    pub data: DeviceAddr<T>,
}

kernel! {
    /// y += a * x
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: Count);
    #[symbol = "saxpy"]
    pub unsafe fn saxpy_at(a: core::primitive::f32, x: DeviceAddr<f32>, y: DeviceAddr<f32>, n: u32);
    pub unsafe fn copy_or_zero(#[unsafe(read_only)] from: Option<&[i32]>, to: &mut [i32]);

    #[symbol(f32 = "add_f32", i64 = "add_i64", isize = "add_i64", #[cfg(false)] u8 = "add_u8")]
    pub unsafe fn add<T>(a: &[T], b: T, out: &mut [T]);
    #[symbol((f32, i32) = "cast_f32_i32", (u8, f64) = "cast_u8_f64")]
    pub unsafe fn cast<From, To>(input: &[From], out: &mut [To]);
    #[symbol = "decode_*"]
    pub unsafe fn decode(#[unsafe(cast)] bytes: &[u8], out: &mut [f32]);

    pub unsafe fn overloaded(x: &mut [f64]);
    #[symbol = "overloaded(float*)"]
    pub unsafe fn overloaded_f32(x: &mut [f32]);
    #[symbol(f32 = "overloaded", f64 = "overloaded")]
    pub unsafe fn width<T>(x: &mut [T]);
    #[symbol(u8 = "reduce::sum<uint8_t>", f32 = "reduce::sum<float,2>")]
    pub unsafe fn sum<T>(input: &[T], out: &mut [T]);

    pub unsafe fn shade(image: Image<f32>, out: &mut [Texel]);
    #[unsafe(sizes_only)]
    pub unsafe fn unreadable(unused: DeviceAddr<c_void>, out: &mut [i32], vague: u64);

    pub static COEFF: [f32; 4];
    pub static LIMIT: i32;
    #[symbol = "counter"]
    pub static LAUNCHES: u32;
    pub static SHARED_WITH_HOST: i32;
    pub unsafe fn apply_coeff(out: &mut [f32]);

    #[module = "features"]
    pub unsafe fn twin(out: &mut [i32]);
    #[min_arch = "90"]
    pub unsafe fn from_hopper_on(out: &mut [i32]);
    #[min_arch = "990"]
    pub unsafe fn for_no_known_card(out: &mut [i32]);
    #[cfg(false)]
    pub unsafe fn not_compiled(out: &mut [i32]);

    pub unsafe fn iota(out: &mut [u32], offset: u32);
    pub unsafe fn too_new();
    pub unsafe fn broken();

    #[symbol = "ints_*"]
    pub unsafe fn ints(input: &[u32], out: &mut [u32]);
    #[symbol = "floats_*"]
    pub unsafe fn floats(input: &[f32], out: &mut [f32]);

    pub mod portable;
    pub mod basics;
    pub mod features;
    pub mod shapes;
    pub mod heavy;
    pub mod linked;
    pub mod optimised;
}

/// Declares `fill` once for each module that has it. That a macro can do so is a test too.
macro_rules! fills {
    ($($name:ident $module:literal: $value:ty;)*) => {
        kernel! {$(
            #[module = $module]
            #[symbol = "fill"]
            pub unsafe fn $name(value: $value, out: &mut [i32]);
        )*}
    };
}

fills! {
    only_old_ptx "only_old_ptx": i16;
    only_ampere "only_ampere": i16;
    no_code "no_code": i16;
    ready_cubin "ready_cubin": i16;
    ready_fatbin "ready_fatbin": i16;
}

kernel! {
    #[module = "ready_cubin"]
    pub unsafe fn fill_wide(wide: [i32; 1200], out: &mut [i32]);
    #[module = "ready_cubin"]
    pub static FILLS: i32;
}
