use ptx_runtime::{Error, Launch, kernel};

kernel! {
    // C++: __global__ void saxpy(float a, const float* x, float* y, unsigned n)
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

fn run() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let x = stream.clone_htod(&[1.0, 2.0, 3.0])?;
    let mut y = stream.clone_htod(&[0.5; 3])?;
    // SAFETY: both buffers have the 3 elements that the kernel touches.
    unsafe { saxpy(&stream, Launch::for_len(3), 2.0, &x, &mut y, 3) }
}
