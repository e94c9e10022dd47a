//! y += a * x, on the GPU if there is one and on the CPU if not.

use ptx_runtime::{Cpu, Error, Launch, cudarc::driver::CudaStream, kernel};
use std::sync::Arc;

// This puts the code that build.rs compiled into the program.
ptx_runtime::embed!();

// The build fails if this declaration differs from the one in kernels/blas.cu.
kernel! {
    /// y += a * x
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

const A: f32 = 2.0;
const N: u32 = 100_000;

fn main() -> Result<(), Error> {
    for module in ptx_runtime::modules!() {
        let targets: Vec<_> = module.targets().iter().map(ToString::to_string).collect();
        println!("embedded `{}` for {}", module.name(), targets.join(", "));
    }

    let x: Vec<f32> = (0..N).map(|i| i as f32).collect();
    let mut y = vec![1.0; x.len()];
    let device = match ptx_runtime::context(0) {
        Ok(context) => {
            run_on_gpu(&context.default_stream(), &x, &mut y)?;
            "GPU"
        }
        Err(reason) => {
            println!("cannot launch on a GPU: {reason}");
            run_on_cpu(&x, &mut y)?;
            "CPU"
        }
    };

    for (x, y) in x.iter().zip(y) {
        assert_eq!(y, A * x + 1.0);
    }
    println!("{N} results are right on the {device}");
    Ok(())
}

fn run_on_gpu(stream: &Arc<CudaStream>, x: &[f32], y: &mut [f32]) -> Result<(), Error> {
    assert!(x.len() == N as usize && y.len() == N as usize);
    let gpu_x = stream.clone_htod(x)?;
    let mut gpu_y = stream.clone_htod(y)?;
    // `for_len` picks a grid with at least one thread for each element.
    let launch = Launch::for_len(x.len());
    // SAFETY: both buffers have N elements, and the kernel checks its index against N.
    unsafe { saxpy(stream, launch, A, &gpu_x, &mut gpu_y, N)? };
    y.copy_from_slice(&stream.clone_dtoh(&gpu_y)?);
    Ok(())
}

/// The same function runs the kernel on the CPU, where its buffers are ordinary slices.
fn run_on_cpu(x: &[f32], y: &mut [f32]) -> Result<(), Error> {
    assert!(x.len() == N as usize && y.len() == N as usize);
    let launch = Launch::for_len(x.len());
    // SAFETY: both slices have N elements, and the kernel checks its index against N.
    unsafe { saxpy(&Cpu::new(), launch, A, x, y, N) }
}
