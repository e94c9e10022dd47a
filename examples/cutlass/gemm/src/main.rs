//! Calls one of CUTLASS's matrix products through a launcher.

use ptx_runtime::{Error, cudarc::driver::sys::CUstream, half::f16, kernel};

kernel! {
    /// c = a bᵀ. The result is CUTLASS's status, which is 0 for success.
    unsafe extern "C" fn gemm(
        a: &[f16],
        b: &[f16],
        c: &mut [f32],
        m: i32,
        n: i32,
        k: i32,
        #[stream] stream: CUstream,
    ) -> i32;
}

const M: usize = 200;
const N: usize = 136;
const K: usize = 96;

fn main() -> Result<(), Error> {
    let a = matrix(M, 7);
    let b = matrix(N, 11);
    let stream = ptx_runtime::context(0)?.new_stream()?;
    let gpu_a = stream.clone_htod(&a)?;
    let gpu_b = stream.clone_htod(&b)?;
    let mut gpu_c = stream.alloc_zeros::<f32>(M * N)?;

    let [m, n, k] = [M, N, K].map(|size| size as i32);
    // SAFETY: the buffers have these sizes.
    let status = unsafe { gemm(&stream, &gpu_a, &gpu_b, &mut gpu_c, m, n, k)? };
    assert_eq!(status, 0);

    let mut expected = Vec::new();
    for row in a.chunks(K) {
        for column in b.chunks(K) {
            let products = row.iter().zip(column).map(|(a, b)| a.to_f32() * b.to_f32());
            expected.push(products.sum::<f32>());
        }
    }
    assert_eq!(stream.clone_dtoh(&gpu_c)?, expected);
    println!("CUTLASS's product of {M} by {N} by {K} is right on the GPU");
    Ok(())
}

/// Rows whose elements repeat with this period. They are small integers, so every sum is exact.
fn matrix(rows: usize, period: usize) -> Vec<f16> {
    let element = |at: usize| f16::from_f32((at % period) as f32 - 3.0);
    (0..rows * K).map(element).collect()
}
