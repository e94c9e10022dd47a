//! Every kernel of the corpus, bound with no edit to its sources, and what the benchmarks share.

#![warn(missing_docs)]

pub mod tensor;

use std::time::Instant;

ptx_runtime::embed!();

ptx_runtime::kernel! {
    pub mod affine;
    pub mod binary;
    pub mod cast;
    pub mod conv;
    pub mod fill;
    pub mod indexing;
    pub mod quantized;
    pub mod reduce;
    pub mod sort;
    pub mod ternary;
    pub mod unary;
    pub mod timed;
}

/// The seconds that `work` takes.
pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64()
}

/// The median of each contender over `rounds`, in which they take turns in a rotating order.
pub fn medians(
    rounds: usize,
    contenders: usize,
    mut measure: impl FnMut(usize) -> f64,
) -> Vec<f64> {
    let mut samples = vec![Vec::new(); contenders];
    for turn in 0..rounds * contenders {
        let contender = (turn + turn / contenders) % contenders;
        samples[contender].push(measure(contender));
    }
    samples
        .iter_mut()
        .map(|samples| *samples.select_nth_unstable_by(rounds / 2, f64::total_cmp).1)
        .collect()
}

/// The number that this program prints when it is run again with these arguments and variables.
pub fn in_new_process(arguments: &[&str], variables: &[(&str, &std::path::Path)]) -> f64 {
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(arguments)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    String::from_utf8_lossy(&output.stdout)
        .trim()
        .parse()
        .unwrap_or_else(|_| panic!("{output:?}"))
}
