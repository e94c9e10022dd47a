//! Times kernels on the CPU beside plain Rust on the same threads.

use corpus::{medians, seconds, timed};
use ptx_runtime::{Cpu, Launch};
use rayon::prelude::*;

fn peak_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse::<f64>()
        .unwrap()
        * 1024e-6
}

fn main() {
    let (cpu, workers) = (Cpu::new(), rayon::current_num_threads());
    for blocks in [16, 16_000] {
        unsafe { timed::barriers(&cpu, Launch::new(blocks, 256), 1).unwrap() };
        println!(
            "peak memory after {blocks} blocks with a barrier: {:.1} MB",
            peak_megabytes()
        );
    }
    for threads in [32, 256, 1024] {
        let (cpu, launch) = (
            Cpu::with_threads(workers).unwrap(),
            Launch::new(32 * workers as u32, threads),
        );
        let time = medians(11, 1, |_| {
            seconds(|| unsafe { timed::barriers(&cpu, launch, 100).unwrap() })
        })[0];
        let nanoseconds = time * 1e9 / f64::from(32 * threads * 100);
        println!(
            "a barrier in blocks of {threads}, {workers} at a time: {nanoseconds:.1} ns a thread"
        );
    }
    for len in [1 << 18, 1 << 20, 1 << 25] {
        let (x, mut y) = (vec![1.0f32; len], vec![2.0f32; len]);
        let times = medians(201, 3, |contender| match contender {
            0 => seconds(|| {
                y.par_chunks_mut(8192)
                    .zip(x.par_chunks(8192))
                    .for_each(|(y, x)| y.iter_mut().zip(x).for_each(|(y, x)| *y += 2.0 * x))
            }),
            1 => seconds(|| unsafe {
                timed::saxpy(&cpu, Launch::for_len(len), 2.0, &x, &mut y, len as u32).unwrap()
            }),
            _ => seconds(|| unsafe {
                timed::saxpy_wide(&cpu, Launch::for_len(len), 2.0, &x, &mut y, len as _).unwrap()
            }),
        });
        println!(
            "saxpy of {len} on {workers} threads: Rust {:.0} µs, kernel {:.2}×, with a 64-bit index {:.2}×",
            times[0] * 1e6,
            times[1] / times[0],
            times[2] / times[0]
        );
    }
}
