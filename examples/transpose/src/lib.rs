//! A transpose of square matrices, whose tiles were tuned for each size.

use ptx_runtime::{kernel, tune::Table};

ptx_runtime::embed!();

kernel! {
    #[symbol = "transpose<{tile}, {step}>"]
    #[unsafe(contract(
        grid = (n.div_ceil(tile), n.div_ceil(tile)),
        block = (tile, step),
        requires(x.len() == n * n, out.len() == n * n)
    ))]
    pub fn transpose(x: &[f32], out: &mut [f32], n: u32);
}

/// The fastest `tile` and `step` for each `n`.
pub static TILES: Table<2> = Table::new(TRANSPOSE, include_str!("../transpose.tuning"));

/// A matrix in which no two elements are equal.
pub fn matrix(n: u32) -> Vec<f32> {
    (0..n * n)
        .map(|at| f32::from_bits(1f32.to_bits() + at))
        .collect()
}

#[test]
fn the_table_belongs_to_the_kernel() -> Result<(), ptx_runtime::Error> {
    TILES.verify()
}
