use ptx_runtime::{Error, cudarc::driver::CudaSlice, kernel};

kernel! {
    #[unsafe(contract(threads = y.len(), requires(x.len() == y.len())))]
    pub fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = y.len());
}

fn add_twice(x: &CudaSlice<f32>, y: &mut CudaSlice<f32>) -> Result<(), Error> {
    saxpy(x.stream(), 2.0, x, y)
}
