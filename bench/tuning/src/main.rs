//! Judges the table of `examples/transpose`, or the one in the file that the argument names.

use harness::{median, medians, run, seconds};
use ptx_runtime::{
    Error, Queue, Timing,
    cudarc::driver::CudaStream,
    tune::{Outcome, Table, Tuner},
};
use std::{env, fs, hint::black_box, process::Command, sync::Arc};
use transpose::{TILES, TRANSPOSE, matrix, transpose};

const UNTUNED_SIZES: u32 = 31;
const PROFILED_MICROSECONDS: [f64; 2] = [50.0, 2000.0];
const PROFILED_TILES: [u32; 2] = [32, 4];
const PROFILED_LAUNCHES: usize = 15;
/// The argument with which this program runs under Nsight Compute. The sizes follow it.
const PROFILED: &str = "--profiled";

fn main() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let from_file;
    let table = match env::args().nth(1).as_deref() {
        Some(PROFILED) => return launch_for_the_profiler(&stream),
        Some(file) => {
            from_file = Table::new(TRANSPOSE, fs::read_to_string(file).unwrap().leak());
            &from_file
        }
        None => &TILES,
    };
    lookups(&stream, table);
    untuned_sizes(&stream, table, 1)?;
    untuned_sizes(&stream, table, 32)?;
    beside_the_profiler(&stream)
}

/// Sizes from 200 to 10,000, whose logarithms are spread evenly, in an order with no pattern.
fn sizes(count: u32) -> impl Iterator<Item = u32> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    (1..=count).map(|at| (200.0 * 50f64.powf((f64::from(at) * GOLDEN_RATIO).fract())) as u32)
}

fn lookups(stream: &Arc<CudaStream>, table: &Table<2>) {
    let sizes = Vec::from_iter(sizes(10_000).map(u64::from));
    let [time] = medians(101, [()], |()| {
        seconds(|| {
            for &size in &sizes {
                black_box(black_box(table).pick(stream, size).unwrap());
            }
        })
    });
    println!("a lookup: {:.1} ns", time * 1e9 / sizes.len() as f64);
}

fn untuned_sizes(stream: &Arc<CudaStream>, table: &Table<2>, multiple: u32) -> Result<(), Error> {
    let mut tuner = Tuner::new(stream, TRANSPOSE)?;
    let mut losses = Vec::new();
    let sizes = sizes(2 * UNTUNED_SIZES).map(|n| n.next_multiple_of(multiple));
    // Of these sizes, the example is tuned only for the powers of two.
    for n in sizes
        .filter(|n| !n.is_power_of_two())
        .take(UNTUNED_SIZES as usize)
    {
        let x = stream.upload(&matrix(n))?;
        let outcomes = tuner.measure(
            n.into(),
            || stream.zeros(x.len()),
            |tiles, out| transpose(stream, tiles, &x, out, n),
            |_| Ok(true),
        )?;
        let times = Vec::from_iter(outcomes.into_iter().map(|(tiles, outcome)| match outcome {
            Outcome::Timed(timing) => (tiles, timing.median),
            other => panic!("{tiles:?}: {other:?}"),
        }));
        let picked = table.pick(stream, n.into())?;
        let (_, own) = times.iter().find(|(tiles, _)| *tiles == picked).unwrap();
        let (_, best) = times[0];
        let loss = 100.0 * (own.div_duration_f64(best) - 1.0);
        eprintln!("n = {n}: {picked:?} loses {loss:.1}% among {times:.2?}");
        losses.push(loss);
    }
    let worst = losses.iter().copied().fold(0.0, f64::max);
    let median = median(losses);
    println!(
        "untuned multiples of {multiple}: {median:.1}% slower than the best at the median, {worst:.1}% at worst"
    );
    Ok(())
}

fn beside_the_profiler(default_stream: &Arc<CudaStream>) -> Result<(), Error> {
    let time = |stream: &Arc<CudaStream>, n| {
        let x = stream.upload(&matrix(n))?;
        let mut out = stream.zeros(x.len())?;
        ptx_runtime::time(stream, || {
            transpose(stream, PROFILED_TILES, &x, &mut out, n)
        })
    };
    // The time grows with the square of the size.
    let trial_size = 8192;
    let trial = microseconds(time(default_stream, trial_size)?);
    let sizes = PROFILED_MICROSECONDS.map(|wanted| f64::from(trial_size) * (wanted / trial).sqrt());
    let sizes = sizes.map(|n| (n as u32).next_multiple_of(32));

    // Like `time`, the profiler leaves the clocks alone and empties the caches before each launch.
    let mut ncu = Command::new("ncu");
    ncu.args(["--clock-control", "none", "--cache-control", "all"])
        .args([
            "--metrics",
            "gpu__time_duration.sum",
            "--print-units",
            "base",
        ])
        .arg(env::current_exe().unwrap())
        .arg(PROFILED)
        .args(sizes.map(|n| n.to_string()));
    let report = run(&mut ncu);
    let rows = report
        .lines()
        .filter(|line| line.contains("gpu__time_duration.sum"));
    let last_fields = rows.map(|row| row.split_whitespace().last().unwrap().replace(',', ""));
    let nanoseconds = Vec::from_iter(last_fields.map(|field| field.parse::<f64>().unwrap()));
    assert_eq!(
        nanoseconds.len(),
        sizes.len() * PROFILED_LAUNCHES,
        "{report}"
    );

    let compare = |name: &str, stream: &Arc<CudaStream>| {
        for (n, samples) in sizes.into_iter().zip(nanoseconds.chunks(PROFILED_LAUNCHES)) {
            let own = microseconds(time(stream, n)?);
            let profiled = median(samples.to_vec()) / 1e3;
            let difference = 100.0 * (own / profiled - 1.0);
            println!(
                "n = {n}, {name}: `time` {own:.1} µs, ncu {profiled:.1} µs, {difference:+.1}%"
            );
        }
        Ok(())
    };
    compare("default stream", default_stream)?;
    // From here on, each launch also waits for its buffers' events and records them.
    compare("created stream", &default_stream.context().new_stream()?)
}

fn microseconds(timing: Timing) -> f64 {
    timing.median.as_secs_f64() * 1e6
}

fn launch_for_the_profiler(stream: &Arc<CudaStream>) -> Result<(), Error> {
    for n in env::args().skip(2).map(|n| n.parse().unwrap()) {
        let x = stream.upload(&matrix(n))?;
        let mut out = stream.zeros(x.len())?;
        for _ in 0..PROFILED_LAUNCHES {
            transpose(stream, PROFILED_TILES, &x, &mut out, n)?;
        }
    }
    Ok(stream.synchronize()?)
}
