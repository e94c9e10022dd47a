//! Times launches of a million threads, and of ten times as many. A debug build checks them.

use harness::{medians, seconds};
use ptx_runtime::{Cpu, Launch, kernel};

ptx_runtime::embed!();

kernel! {
    #[symbol = "staged_*"]
    unsafe fn staged(input: &[u32], out: &mut [u32]);
}

const BLOCK: usize = 256;
const MILLION: usize = 1 << 20;

fn main() {
    for name in ["staged_reverse", "staged_tree_sum", "staged_last_block"] {
        let [small, large] = medians(3, [MILLION, 10 * MILLION], |threads| time(name, threads));
        let ratio = large / small;
        println!("{name}: {small:.2} s, and {ratio:.1} times that for ten times the threads");
    }
}

fn time(name: &str, threads: usize) -> f64 {
    let input = vec![1; threads];
    let mut out = vec![0; threads];
    let launch = Launch::new((threads / BLOCK) as u32, BLOCK as u32);
    // SAFETY: both slices have an element for each thread.
    let time = seconds(|| unsafe { staged(&Cpu::new(), launch, name, &input, &mut out).unwrap() });
    let expected = if name.ends_with("reverse") {
        1
    } else {
        threads
    };
    assert_eq!(out[0] as usize, expected);
    time
}
