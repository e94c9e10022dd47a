//! Kernels for other crates to launch. A library names no `cuda-*` feature.

use ptx_runtime::{float8::F8E4M3, half::bf16};

ptx_runtime::embed!();

// One declaration covers a kernel for each element type, and every one of them is checked.
ptx_runtime::kernel! {
    /// out = x * x
    #[symbol(f32 = "square_f32", bf16 = "square_bf16", #[min_arch = "89"] F8E4M3 = "square_f8")]
    pub unsafe fn square<T>(x: &[T], out: &mut [T], n: usize);
}
