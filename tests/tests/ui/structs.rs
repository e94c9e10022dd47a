ptx_runtime::embed!();

use ptx_runtime::{DeviceAddr, DeviceType};

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Pixel {
    gain: f32,
    size: i32,
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Image {
    pixel: Pixel,
    data: DeviceAddr<f32>,
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Short {
    gain: f32,
}

#[derive(Clone, Copy, DeviceType)]
struct Unordered(u8, u32);

ptx_runtime::kernel! {
    unsafe fn shade(image: Image, out: &mut [Short]);
    unsafe fn unreadable(wide: &mut [u128], out: &mut [i32], vague: DeviceAddr<u8>);
}

fn main() {}
