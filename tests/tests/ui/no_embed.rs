ptx_runtime::kernel! {
    unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

fn main() {}
