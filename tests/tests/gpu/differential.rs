//! The same kernels on the GPU and on the CPU, with random input.

use crate::*;
use proptest::collection::vec;
use ptx_runtime::{AnyBits, Cpu, KernelSet};
use ptx_tests::{
    kernels::{FLOATS, INTS},
    seeded::Sampler,
};

/// One element for each thread of either launch.
const LEN: usize = 1024;
const ROUNDS: usize = 5;

/// Runs each kernel both ways, in flat and in three-dimensional blocks.
fn compare<T: AnyBits + Default + std::fmt::Debug>(
    set: KernelSet<(&[T], &mut [T])>,
    from_bits: fn(u32) -> T,
    agree: fn(T, T) -> bool,
) -> Outcome {
    let stream = stream();
    let mut sampler = Sampler::default();
    let flat = Launch::new(4, 256).shared_memory(1024);
    let cubic = Launch::new((1, 2, 2), (8, 4, 8)).shared_memory(1024);
    for name in set.names() {
        let kernel = set.by_name(name)?;
        for launch in [flat, cubic].repeat(ROUNDS) {
            let bits = sampler.draw(vec(0..=u32::MAX, LEN));
            let input: Vec<T> = bits.into_iter().map(from_bits).collect();
            let mut on_cpu = vec![T::default(); LEN];
            let mut on_gpu = put(&stream, &on_cpu);
            unsafe {
                kernel.launch(&stream, launch, (&put(&stream, &input), &mut on_gpu))?;
                kernel.launch(&Cpu::new(), launch, (&input, &mut on_cpu))?;
            }
            for (at, (gpu, cpu)) in get(&on_gpu).into_iter().zip(on_cpu).enumerate() {
                assert!(
                    agree(gpu, cpu),
                    "{name}[{at}] is {gpu:?} on the GPU but {cpu:?} on the CPU"
                );
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_cpu_agrees_with_the_gpu() -> Outcome {
    assert!(INTS.names().len() + FLOATS.names().len() >= 25);
    compare(INTS, |bits| bits, |gpu, cpu| gpu == cpu)?;

    // The two may round differently, so floats between -1 and 1 need only be close.
    let to_float = |bits: u32| bits as i32 as f32 / i32::MAX as f32;
    let close = |gpu: f32, cpu: f32| (gpu - cpu).abs() <= 1e-5 * gpu.abs().max(1.0);
    compare(FLOATS, to_float, close)
}
