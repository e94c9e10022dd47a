//! Every function that the CPU's headers define, beside NVIDIA's on a real GPU.

#[path = "../expected/mod.rs"]
mod expected;
mod inputs;
mod label;

use inputs::{Input, RANDOM_ROUNDS, THREADS};
use label::{LABEL_WORDS, Label};
use ptx_runtime::{Cpu, Error, Launch, cudarc::driver::CudaStream, kernel};
use ptx_tests::seeded::Sampler;
use std::{collections::BTreeMap, sync::Arc};

ptx_runtime::embed!();

kernel! {
    #[symbol = "checks_*"]
    unsafe fn checks(inputs: &[u64], results: &mut [u64], labels: &mut [u64], cells: &mut [u64]);
    #[symbol = "gives_*"]
    unsafe fn gives(out: &mut [i32]);
}

/// No kernel records more values than this for a thread.
const MAX_CHECKS: usize = 512;
const CELL_WORDS: usize = 4;
const BLOCK: usize = 256;

fn launch() -> Launch {
    Launch::new((THREADS / BLOCK) as u32, BLOCK as u32)
}

/// The edge values, and then the random ones.
fn rounds() -> Vec<Vec<Input>> {
    let mut sampler = Sampler::default();
    let mut rounds = vec![inputs::edges(&mut sampler)];
    rounds.extend((0..RANDOM_ROUNDS).map(|round| inputs::random(&mut sampler, round)));
    rounds
}

struct Recorded {
    labels: Vec<Label>,
    /// For each label, the value of each thread.
    results: Vec<u64>,
}

fn on_cpu(kernel: &str, inputs: &[u64]) -> Result<Recorded, Error> {
    let mut results = vec![0; MAX_CHECKS * THREADS];
    let mut labels = vec![0; MAX_CHECKS * LABEL_WORDS];
    let mut cells = vec![0; CELL_WORDS * THREADS];
    unsafe {
        checks(
            &Cpu::new(),
            launch(),
            kernel,
            inputs,
            &mut results,
            &mut labels,
            &mut cells,
        )?
    };
    let labels = Label::read_all(&labels);
    Ok(Recorded { labels, results })
}

fn on_gpu(stream: &Arc<CudaStream>, kernel: &str, inputs: &[u64]) -> Result<Recorded, Error> {
    let inputs = stream.clone_htod(inputs)?;
    let mut results = stream.alloc_zeros(MAX_CHECKS * THREADS)?;
    let mut labels = stream.alloc_zeros(MAX_CHECKS * LABEL_WORDS)?;
    let mut cells = stream.alloc_zeros(CELL_WORDS * THREADS)?;
    unsafe {
        checks(
            stream,
            launch(),
            kernel,
            &inputs,
            &mut results,
            &mut labels,
            &mut cells,
        )?
    };
    Ok(Recorded {
        labels: Label::read_all(&stream.clone_dtoh(&labels)?),
        results: stream.clone_dtoh(&results)?,
    })
}

/// For each check that disagrees, by its position, its first disagreement.
fn disagreements(gpu: &Recorded, cpu: &Recorded, inputs: &[Input]) -> BTreeMap<usize, String> {
    assert_eq!(gpu.labels.len(), cpu.labels.len());
    let mut found = BTreeMap::new();
    let rows = gpu.results.chunks(THREADS).zip(cpu.results.chunks(THREADS));
    for (position, (label, (on_gpu, on_cpu))) in gpu.labels.iter().zip(rows).enumerate() {
        let disagrees = |&thread: &usize| !label.agree(on_gpu[thread], on_cpu[thread]);
        if on_gpu != on_cpu
            && let Some(thread) = (0..THREADS).find(disagrees)
        {
            let [on_gpu, on_cpu] = [on_gpu, on_cpu].map(|row| label.show(row[thread]));
            let text = &label.text;
            let input = inputs[thread];
            found.insert(
                position,
                format!("{text} is {on_gpu} on the GPU but {on_cpu} on the CPU, for {input:x?}"),
            );
        }
    }
    found
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_intrinsic_agrees_with_the_gpu() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut failures = BTreeMap::new();
    let mut compared = 0;
    for inputs in rounds() {
        let words = Vec::from_iter(inputs.iter().flat_map(Input::words));
        for kernel in CHECKS.names() {
            let gpu = on_gpu(&stream, kernel, &words)?;
            compared += gpu.labels.len() * THREADS;
            for (position, text) in disagreements(&gpu, &on_cpu(kernel, &words)?, &inputs) {
                failures.entry((kernel, position)).or_insert(text);
            }
        }
    }
    for ((kernel, _), text) in &failures {
        println!("{kernel}: {text}");
    }
    println!("{compared} values were compared");
    assert_eq!(failures.len(), 0);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_gpu_gives_what_is_expected_of_the_cpu() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    for (name, expected) in expected::RESULTS {
        let mut out = stream.alloc_zeros(expected.len())?;
        unsafe { gives(&stream, Launch::new(1, 32), name, &mut out)? };
        assert_eq!(stream.clone_dtoh(&out)?, *expected, "{name}");
    }
    Ok(())
}

#[test]
fn the_checks_run_on_the_cpu_and_a_changed_bit_is_found() -> Result<(), Error> {
    let inputs = inputs::edges(&mut Sampler::default());
    let words = Vec::from_iter(inputs.iter().flat_map(Input::words));
    for kernel in CHECKS.names() {
        let count = on_cpu(kernel, &words)?.labels.len();
        assert!(
            (1..MAX_CHECKS).contains(&count),
            "{kernel} has {count} checks"
        );
    }

    let right = on_cpu("checks_whole", &words)?;
    let mut wrong = on_cpu("checks_whole", &words)?;
    wrong.results[THREADS + 7] ^= 1;
    let found = disagreements(&right, &wrong, &inputs);
    assert_eq!(Vec::from_iter(found.keys()), [&1]);
    Ok(())
}
