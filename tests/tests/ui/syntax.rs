ptx_runtime::embed!();

ptx_runtime::kernel! {
    fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

ptx_runtime::kernel! {
    unsafe fn saxpy(a: f32, x: &[f32], #[read_only] y: &[f32], n: u32);
}

fn main() {}
