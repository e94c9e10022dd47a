//! A tiled matrix product with large dynamic shared memory, and a variant picked at run time.

use ptx_runtime::{Cpu, Error, Launch, kernel};

ptx_runtime::embed!();

kernel! {
    unsafe fn matmul(a: &[f32], b: &[f32], c: &mut [f32], n: i32);

    // This kernel exists only in the code for Hopper.
    #[min_arch = "90a"]
    unsafe fn matmul_hopper(a: &[f32], b: &[f32], c: &mut [f32], n: i32);
}

/// The side of a tile, as in kernels/matmul.cu.
const TILE: usize = 96;
/// The side of a block in threads, as in kernels/matmul.cu.
const BLOCK_SIDE: u32 = 16;
const TILES_PER_SIDE: u32 = 3;
const N: usize = TILE * TILES_PER_SIDE as usize;

fn main() -> Result<(), Error> {
    let a = matrix(7);
    let b = matrix(11);
    let mut c = vec![0.0; N * N];

    // Two tiles exceed the 48 KiB that a kernel gets by default, so the launch raises that limit.
    let grid = (TILES_PER_SIDE, TILES_PER_SIDE);
    let block = (BLOCK_SIDE, BLOCK_SIDE);
    let launch = Launch::new(grid, block).shared_memory(2 * TILE * TILE * size_of::<f32>());

    if let Ok(context) = ptx_runtime::context(0) {
        // Each declaration also makes a handle, which can be chosen like any other value.
        let kernel = if MATMUL_HOPPER.runs_on(&context) {
            &MATMUL_HOPPER
        } else {
            &MATMUL
        };
        let stream = context.default_stream();
        let gpu_a = stream.clone_htod(&a)?;
        let gpu_b = stream.clone_htod(&b)?;
        let mut gpu_c = stream.clone_htod(&c)?;
        // SAFETY: the matrices are N by N, which the grid covers in whole tiles.
        unsafe { kernel.launch(&stream, launch, (&gpu_a, &gpu_b, &mut gpu_c, N as i32))? };
        assert_is_product(&stream.clone_dtoh(&gpu_c)?, &a, &b);
        println!("the product of `{}` is right on the GPU", kernel.name());
    } else {
        // SAFETY: the matrices are N by N, which the grid covers in whole tiles.
        unsafe { matmul(&Cpu::new(), launch, &a, &b, &mut c, N as i32)? };
        assert_is_product(&c, &a, &b);
        println!("the product of `{}` is right on the CPU", MATMUL.name());
    }
    Ok(())
}

/// A matrix whose elements repeat with this period. They are small integers, so every sum is exact.
fn matrix(period: usize) -> Vec<f32> {
    (0..N * N).map(|i| (i % period) as f32 - 3.0).collect()
}

fn assert_is_product(c: &[f32], a: &[f32], b: &[f32]) {
    for row in 0..N {
        for column in 0..N {
            let expected: f32 = (0..N).map(|k| a[row * N + k] * b[k * N + column]).sum();
            assert_eq!(c[row * N + column], expected);
        }
    }
}
