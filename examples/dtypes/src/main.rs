//! Launches a library's kernels from generic code with its own dtype trait.
//!
//! With `PTX_ARCHS=80` this still compiles, and the 8-bit kernel fails at launch with the reason.

use dtype_kernels::SQUARE;
use ptx_runtime::{Cpu, Error, Launch, cudarc::driver::DeviceRepr, float8::F8E4M3, half::bf16};
use std::fmt::Debug;

/// The library knows nothing of this trait.
trait Dtype: DeviceRepr + Copy + PartialEq + Debug + 'static {
    fn from_f32(value: f32) -> Self;
}

impl Dtype for f32 {
    fn from_f32(value: f32) -> Self {
        value
    }
}

impl Dtype for f64 {
    fn from_f32(value: f32) -> Self {
        value.into()
    }
}

impl Dtype for bf16 {
    fn from_f32(value: f32) -> Self {
        bf16::from_f32(value)
    }
}

impl Dtype for F8E4M3 {
    fn from_f32(value: f32) -> Self {
        F8E4M3::from_f32(value)
    }
}

fn main() {
    report::<f32>("f32");
    report::<bf16>("bf16");
    report::<F8E4M3>("f8");
    // The library has no kernel for this type, so the error lists the types that it has.
    report::<f64>("f64");
}

fn report<T: Dtype>(name: &str) {
    match check_squares::<T>() {
        Ok(device) => println!("{name}: the results are right on the {device}"),
        Err(reason) => println!("{name}: {reason}"),
    }
}

/// Squares three numbers, and returns the name of the device that did it.
fn check_squares<T: Dtype>() -> Result<&'static str, Error> {
    // `of` picks the kernel at run time, so `T` needs no trait of the library's.
    let kernel = SQUARE.of::<T>()?;
    let x = [1.0, 2.0, 3.0].map(T::from_f32);
    let mut squares = vec![T::from_f32(0.0); x.len()];
    let launch = Launch::for_len(x.len());

    let device = if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let gpu_x = stream.clone_htod(&x)?;
        let mut gpu_squares = stream.clone_htod(&squares)?;
        // SAFETY: both buffers have `x.len()` elements, and the kernel checks its index.
        unsafe { kernel.launch(&stream, launch, (&gpu_x, &mut gpu_squares, x.len()))? };
        squares = stream.clone_dtoh(&gpu_squares)?;
        "GPU"
    } else {
        // SAFETY: both slices have `x.len()` elements, and the kernel checks its index.
        unsafe { kernel.launch(&Cpu::new(), launch, (&x, &mut squares, x.len()))? };
        "CPU"
    };
    assert_eq!(squares, [1.0, 4.0, 9.0].map(T::from_f32));
    Ok(device)
}
