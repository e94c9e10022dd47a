//! Transposes with the tiles that the table picks, or with `tune FILE`, makes that table:
//!
//! ```sh
//! cargo run --release -p transpose -- tune examples/transpose/transpose.tuning
//! ```

use ptx_runtime::{Buffer, BufferMut, Cpu, Error, Queue, tune::Tuner};
use transpose::{TILES, TRANSPOSE, matrix, transpose};

/// Each has twice the elements of the one before.
const TUNED_SIZES: [u32; 11] = [256, 362, 512, 724, 1024, 1448, 2048, 2896, 4096, 5793, 8192];

fn main() -> Result<(), Error> {
    if let [_, command, file] = &Vec::from_iter(std::env::args())[..]
        && command == "tune"
    {
        return tune(file);
    }
    check(&Cpu::new(), 70)?;
    println!("`transpose` is right on the CPU");

    if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let n = 3001;
        check(&stream, n)?;
        let x = stream.upload(&matrix(n))?;
        let mut out = stream.zeros(x.len())?;
        let tiles = TILES.pick(&stream, n.into())?;
        let timing = ptx_runtime::time(&stream, || transpose(&stream, tiles, &x, &mut out, n))?;
        println!("`transpose` is right on the GPU, where {tiles:?} takes {timing} for n = {n}");
    }
    Ok(())
}

/// Checks the table's choice, and every instance that a later table may choose.
fn check(queue: &impl Queue, n: u32) -> Result<(), Error> {
    let values = matrix(n);
    let expected = transposed(&values, n as usize);
    let x = queue.upload(&values)?;
    for tiles in TRANSPOSE.values().chain([TILES.pick(queue, n.into())?]) {
        let mut out = queue.zeros(values.len())?;
        transpose(queue, tiles, x.input(), out.output(), n)?;
        assert!(
            queue.download(out.input())? == expected,
            "{tiles:?} is wrong"
        );
    }
    Ok(())
}

fn tune(file: &str) -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut tuner = Tuner::new(&stream, TRANSPOSE)?;
    for n in TUNED_SIZES {
        let values = matrix(n);
        let expected = transposed(&values, n as usize);
        let x = stream.upload(&values)?;
        let outcomes = tuner.measure(
            n.into(),
            || stream.zeros(x.len()),
            |tiles, out| transpose(&stream, tiles, &x, out, n),
            |out| Ok(stream.download(out)? == expected),
        )?;
        for (tiles, outcome) in outcomes {
            println!("n = {n}, {tiles:?}: {outcome:?}");
        }
    }
    tuner.save(file)
}

fn transposed(x: &[f32], n: usize) -> Vec<f32> {
    (0..n * n).map(|at| x[at % n * n + at / n]).collect()
}
