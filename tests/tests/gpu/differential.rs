use crate::*;
use ptx_runtime::{AnyBits, Cpu, KernelSet};
use ptx_tests::{
    kernels::{FLOATS, INTS},
    random::Random,
};

/// Runs each kernel both ways, in flat and in three-dimensional blocks.
fn compare<T: AnyBits + Default + std::fmt::Debug>(
    set: KernelSet<(&[T], &mut [T])>,
    make: fn(u32) -> T,
    agree: fn(T, T) -> bool,
) -> Outcome {
    let (stream, mut random) = (stream(), Random(7));
    for name in set.names() {
        for launch in [Launch::new(4, 256), Launch::new((1, 2, 2), (8, 4, 8))].repeat(5) {
            let (kernel, launch) = (set.by_name(name)?, launch.shared_memory(1024));
            let (input, mut on_cpu) = (
                Vec::from_iter((0..1024).map(|_| make(random.bits()))),
                vec![T::default(); 1024],
            );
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
    compare(
        FLOATS,
        |bits| bits as i32 as f32 / i32::MAX as f32,
        |gpu, cpu| (gpu - cpu).abs() <= 1e-5 * gpu.abs().max(1.0),
    )
}
