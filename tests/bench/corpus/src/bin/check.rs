//! Runs kernels of the corpus on the GPU and on the CPU, and compares both with plain Rust.

use corpus::tensor::*;
use ptx_runtime::{
    Cpu, DeviceType, Error, Launch,
    cudarc::driver::CudaStream,
    half::{bf16, f16},
};
use std::{fmt::Debug, sync::Arc};

const N: usize = 1000;

/// Launches one handle on both queues, and checks the buffer after `=>` against the last expression.
macro_rules! both {
    ($stream:ident, $kernel:expr, [$($input:ident)*] => $out:ident, $arguments:tt, $expected:expr) => {{
        let (kernel, expected) = ($kernel, Vec::from_iter((0..N).map($expected)));
        let mut $out = expected.iter().map(|_| Default::default()).collect::<Vec<_>>();
        if let Some(stream) = $stream {
            $(let $input = stream.clone_htod(&$input)?;)*
            let mut $out = stream.clone_htod(&$out)?;
            unsafe { kernel.launch(stream, Launch::for_len(N), $arguments)? };
            assert_eq!(stream.clone_dtoh(&$out)?, expected, "{kernel:?} on the GPU");
        }
        unsafe { kernel.launch(&Cpu::new(), Launch::for_len(N), $arguments)? };
        assert_eq!($out, expected, "{kernel:?} on the CPU");
        1
    }};
}

/// The inputs are small integers, so every result is exact in every type.
fn check<T: DeviceType + Default + PartialEq + Debug>(
    stream: Option<&Arc<CudaStream>>,
    of: fn(u8) -> T,
) -> Result<usize, Error> {
    let (left, right) = (|i: usize| (i % 13) as u8, |i: usize| (i % 7) as u8);
    let column = |value: &dyn Fn(usize) -> u8| Vec::from_iter((0..N).map(|i| of(value(i))));
    let (a, b, squares) = (column(&left), column(&right), column(&|i| left(i).pow(2)));
    let (odd, ids) = (
        Vec::from_iter((0..N).map(|i| i as u8 % 2)),
        Vec::from_iter((0..N as u32).rev()),
    );
    let (flat, transposed) = (vec![N, 1, 1, 1], vec![10, 100, 1, 10]);
    let mut launches = both!(stream, AFFINE.of::<T>()?, [a] => out, (N, 1, None, &a, &mut out, of(3), of(2)), |i| of(3 * left(i) + 2))
        + both!(stream, MUL.of::<T>()?, [a b] => out, (N, 1, None, &a, &b, &mut out), |i| of(left(i) * right(i)))
        + both!(stream, LESS.of::<T>()?, [a b] => out, (N, 1, None, &a, &b, &mut out), |i| u8::from(left(i) < right(i)))
        + both!(stream, FILL.of::<T>()?, [] => out, (&mut out, of(9), N), |_| of(9))
        + both!(stream, COPY.of::<T>()?, [a transposed] => out, (N, 2, Some(&transposed), &a, &mut out), |i| a[i / 100 + i % 100 * 10])
        + both!(stream, CHOOSE.of::<T>()?, [flat odd a b] => out, (N, 1, &flat, &odd, &a, &b, &mut out), |i| [b[i], a[i]][i % 2])
        + both!(stream, SELECT.of::<T>()?, [flat ids a] => out, (N, 1, &flat, &ids, &a, &mut out, 1, N, N, 1), |i| a[N - 1 - i]);
    if let Ok(sqrt) = SQRT.of::<T>() {
        launches +=
            both!(stream, sqrt, [squares] => out, (N, 1, None, &squares, &mut out), |i| a[i]);
    }
    if let Some(stream) = stream {
        let (values, mut order) = (
            stream.clone_htod(&[5, 1, 9, 3].map(of))?,
            stream.alloc_zeros(4)?,
        );
        unsafe {
            SORT.of::<T>()?.launch(
                stream,
                Launch::new(1, 4).shared_memory(16),
                (&values, &mut order, 4, 4),
            )?
        };
        assert_eq!(stream.clone_dtoh(&order)?, [1, 3, 0, 2]);
    }
    Ok(launches)
}

fn main() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)
        .map(|context| context.default_stream())
        .ok();
    let stream = stream.as_ref();
    let kernels = check(stream, f32::from)?
        + check(stream, f64::from)?
        + check(stream, f16::from)?
        + check(stream, bf16::from)?
        + check(stream, u8::from)?
        + check(stream, u32::from)?
        + check(stream, i64::from)?;
    println!(
        "{kernels} kernels are right on the CPU{}",
        if stream.is_some() {
            " and on the GPU"
        } else {
            "; there is no GPU"
        }
    );
    Ok(())
}
