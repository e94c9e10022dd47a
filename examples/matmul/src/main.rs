//! A tiled matrix product with large dynamic shared memory, and a variant that is picked at run time.

use ptx_runtime::{Cpu, Error, Launch, kernel};

ptx_runtime::embed!();

kernel! {
    unsafe fn matmul(a: &[f32], b: &[f32], c: &mut [f32], n: i32);

    #[min_arch = "90a"]
    unsafe fn matmul_hopper(a: &[f32], b: &[f32], c: &mut [f32], n: i32);
}

const TILE: usize = 96;
const TILES: u32 = 3;
const N: usize = TILE * TILES as usize;

fn main() -> Result<(), Error> {
    // Small integers make every sum exact.
    let matrix = |period| Vec::from_iter((0..N * N).map(|i| (i % period) as f32 - 3.0));
    let (a, b, mut c) = (matrix(7), matrix(11), vec![0.0; N * N]);
    let launch =
        Launch::new((TILES, TILES), (16, 16)).shared_memory(2 * TILE * TILE * size_of::<f32>());

    let (name, place) = if let Ok(context) = ptx_runtime::context(0) {
        let (stream, kernel) = (
            context.default_stream(),
            if MATMUL_HOPPER.runs_on(&context) {
                &MATMUL_HOPPER
            } else {
                &MATMUL
            },
        );
        let (left, right, mut product) = (
            stream.clone_htod(&a)?,
            stream.clone_htod(&b)?,
            stream.clone_htod(&c)?,
        );
        // SAFETY: the matrices are N by N, which the grid covers in whole tiles.
        unsafe { kernel.launch(&stream, launch, (&left, &right, &mut product, N as i32))? };
        c = stream.clone_dtoh(&product)?;
        (kernel.name(), "GPU")
    } else {
        // SAFETY: as above.
        unsafe { matmul(&Cpu::new(), launch, &a, &b, &mut c, N as i32)? };
        (MATMUL.name(), "CPU")
    };
    for (i, value) in c.into_iter().enumerate() {
        assert_eq!(
            value,
            (0..N)
                .map(|k| a[i / N * N + k] * b[k * N + i % N])
                .sum::<f32>()
        );
    }
    println!("the product of `{name}` is right on the {place}");
    Ok(())
}
