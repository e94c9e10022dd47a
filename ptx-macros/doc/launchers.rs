// For `extern "C" int launch_scale(float* x, float by, int n, cudaStream_t stream)`:
#[ptx_runtime::launchers]
unsafe extern "C" {
    pub fn launch_scale(x: *mut f32, by: f32, n: i32, stream: i64) -> i32;
}
