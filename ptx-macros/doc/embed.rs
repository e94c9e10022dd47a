// src/lib.rs or src/main.rs
ptx_runtime::embed!();

ptx_runtime::kernel! {
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}
