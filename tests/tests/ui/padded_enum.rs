ptx_runtime::embed!();

#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[repr(u8, align(4))]
enum Padded {
    One = 1,
}

#[derive(Clone, Copy, ptx_runtime::DeviceType)]
#[repr(u32, align(4))]
enum Whole {
    One = 1,
}

ptx_runtime::kernel! {
    #[symbol = "saxpy"]
    unsafe fn refused(a: f32, x: &[f32], y: &mut [f32], n: Padded);
    #[symbol = "saxpy"]
    unsafe fn accepted(a: f32, x: &[f32], y: &mut [f32], n: Whole);
}

fn main() {}
