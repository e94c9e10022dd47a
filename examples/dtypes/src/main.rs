//! Launches a library's kernels from generic code with its own dtype trait.
//!
//! With `PTX_ARCHS=80` this still compiles, and the 8-bit kernel fails at launch with the reason.

use dtype_kernels::SQUARE;
use ptx_runtime::{Cpu, Error, Launch, cudarc::driver::DeviceRepr, float8::F8E4M3, half::bf16};

/// The library knows nothing of this trait.
trait Dtype: DeviceRepr + Copy + PartialEq + std::fmt::Debug + 'static {
    fn from_f32(value: f32) -> Self;
}

macro_rules! dtypes {
    ($($ty:ty: $convert:expr;)*) => {$(
        impl Dtype for $ty {
            fn from_f32(value: f32) -> Self {
                $convert(value)
            }
        }
    )*};
}

dtypes! {
    f32: f32::from;
    f64: f64::from;
    bf16: bf16::from_f32;
    F8E4M3: F8E4M3::from_f32;
}

fn check_squares<T: Dtype>() -> Result<&'static str, Error> {
    let (kernel, xs) = (SQUARE.of::<T>()?, [1.0, 2.0, 3.0].map(T::from_f32));
    let (launch, mut out) = (Launch::for_len(xs.len()), xs.to_vec());
    let place = if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let (x, mut squares) = (stream.clone_htod(&xs)?, stream.clone_htod(&out)?);
        // SAFETY: both buffers have `xs.len()` elements.
        unsafe { kernel.launch(&stream, launch, (&x, &mut squares, xs.len()))? };
        out = stream.clone_dtoh(&squares)?;
        "GPU"
    } else {
        // SAFETY: as above.
        unsafe { kernel.launch(&Cpu::new(), launch, (&xs, &mut out, xs.len()))? };
        "CPU"
    };
    assert_eq!(out, [1.0, 4.0, 9.0].map(T::from_f32));
    Ok(place)
}

fn main() {
    let results = [
        ("f32", check_squares::<f32>()),
        ("bf16", check_squares::<bf16>()),
        ("f8", check_squares::<F8E4M3>()),
        ("f64", check_squares::<f64>()),
    ];
    for (name, result) in results {
        match result {
            Ok(place) => println!("{name}: the results are right on the {place}"),
            Err(reason) => println!("{name}: {reason}"),
        }
    }
}
