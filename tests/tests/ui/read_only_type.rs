ptx_runtime::embed!();

use ptx_runtime::DeviceType;

#[derive(Clone, Copy, DeviceType)]
#[device_type(read_only)]
#[repr(transparent)]
struct Gain(f32);

ptx_runtime::kernel! {
    unsafe fn saxpy(a: Gain, x: &[Gain], y: &mut [Gain], n: u32);
}

fn zeroable<T: ptx_runtime::cudarc::driver::ValidAsZeroBits>() {}

#[derive(Clone, Copy, DeviceType)]
#[device_type(readonly)]
#[repr(C)]
struct Misspelt(u32);

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct OnField(#[device_type(read_only)] u32);

fn main() {
    zeroable::<Gain>();
}
