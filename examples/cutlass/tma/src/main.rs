//! Launches a CuTe kernel that reads through a tensor map, with no host code in C++.

use ptx_runtime::{DeviceAddr, Error, Launch, cudarc::driver::sys, kernel};

ptx_runtime::embed!();

kernel! {
    mod tiles;
}

/// As in kernels/tiles.cu.
const TILE_ROWS: u32 = 16;
const TILE_COLUMNS: u32 = 32;

const ROWS: u32 = 3 * TILE_ROWS;
const COLUMNS: u32 = 2 * TILE_COLUMNS;

fn main() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let values: Vec<f32> = (0..ROWS * COLUMNS).map(|at| at as f32).collect();
    let matrix = stream.clone_htod(&values)?;
    let mut out = stream.alloc_zeros::<f32>(values.len())?;

    let map = tensor_map(DeviceAddr::of(&matrix, &stream))?;
    let grid = (COLUMNS / TILE_COLUMNS, ROWS / TILE_ROWS);
    let launch = Launch::new(grid, (TILE_COLUMNS, TILE_ROWS));
    // A static layout carries nothing, so it needs no name here.
    let layout = ptx_runtime::zeroed();
    // SAFETY: the grid covers both matrices in whole tiles, and `matrix` outlives the kernel.
    unsafe { tiles::transpose_Tile(&stream, launch, map.into(), layout, &mut out, ROWS as i32)? };

    let transposed = |at| (at % ROWS * COLUMNS + at / ROWS) as f32;
    let expected: Vec<f32> = (0..ROWS * COLUMNS).map(transposed).collect();
    assert_eq!(stream.clone_dtoh(&out)?, expected);
    println!("the transpose through a tensor map is right on the GPU");
    Ok(())
}

/// Describes the matrix and its tiles to the copy engine. The fastest dimension comes first.
fn tensor_map(matrix: DeviceAddr<f32>) -> Result<sys::CUtensorMap, Error> {
    let sizes = [COLUMNS, ROWS].map(u64::from);
    let row_bytes = [sizes[0] * size_of::<f32>() as u64];
    let tile = [TILE_COLUMNS, TILE_ROWS];
    let steps = [1, 1];
    let mut map = sys::CUtensorMap { opaque: [0; 16] };
    // SAFETY: each array has the length that two dimensions call for.
    let status = unsafe {
        sys::cuTensorMapEncodeTiled(
            &mut map,
            sys::CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
            2,
            matrix.get() as *mut _,
            sizes.as_ptr(),
            row_bytes.as_ptr(),
            tile.as_ptr(),
            steps.as_ptr(),
            sys::CUtensorMapInterleave::CU_TENSOR_MAP_INTERLEAVE_NONE,
            sys::CUtensorMapSwizzle::CU_TENSOR_MAP_SWIZZLE_NONE,
            sys::CUtensorMapL2promotion::CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    status.result()?;
    Ok(map)
}
