use ptx_runtime::{Error, Kernel, kernel};

kernel! {
    // C++: template <class Shape, Mask M> __global__ void tiled(int* out);
    #[symbol = "tiled<Tile<{rows}, {columns}>, Causal>"]
    pub unsafe fn tiled(out: &mut [i32]);
}

fn for_rows(rows: usize) -> Result<Kernel<(&'static mut [i32],)>, Error> {
    TILED.at([rows, 16])
}
