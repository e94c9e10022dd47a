use ptx_runtime::{Error, cudarc::driver::CudaSlice, kernel};

kernel! {
    // C++: extern "C" int launch_scale(float* x, float by, int n, cudaStream_t stream)
    pub unsafe extern "C" fn launch_scale(
        x: &mut [f32], by: f32, n: i32, #[stream] stream: i64,
    ) -> i32;
}

pub fn double(x: &mut CudaSlice<f32>) -> Result<i32, Error> {
    let stream = x.stream().clone();
    let n = x.len().min(1 << 30) as i32;
    // SAFETY: the buffer has at least `n` elements.
    unsafe { launch_scale(&stream, x, 2.0, n) }
}
