use ptx_runtime::{Error, cudarc::driver::CudaStream, kernel};

kernel! {
    // C++: __constant__ float coeff[4];
    pub static COEFF: [f32; 4];
}

fn set_and_get(stream: &CudaStream) -> Result<[f32; 4], Error> {
    // SAFETY: no other stream uses the variable, and its kernels are sound for any values.
    unsafe {
        COEFF.write(stream, &[0.25; 4])?;
        COEFF.read(stream)
    }
}
