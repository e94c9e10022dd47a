//! Runs the decoder on the CPU and on the GPU if there is one, and compares it with plain Rust.

use ptx_runtime::{Cpu, Error};
use transformer::{Config, Model, decode, decode_with_a_graph, reference};

const CONFIG: Config = Config {
    vocabulary: 50,
    context: 24,
    layers: 2,
    heads: 3,
    head_size: 12,
    hidden: 70,
};

/// How far a probability may be from the reference's, as a part of that.
const TOLERANCE: f32 = 1e-3;

fn main() -> Result<(), Error> {
    let tokens: Vec<usize> = (0..CONFIG.context)
        .map(|i| i * i % CONFIG.vocabulary)
        .collect();
    let cpu = Cpu::new();
    let mut model = Model::new(&cpu, CONFIG)?;
    let expected = reference::decode(&model, &tokens);
    let compare = |results: Vec<Vec<f32>>, place: &str| {
        assert_eq!(results.len(), tokens.len());
        for (got, expected) in results.concat().into_iter().zip(expected.concat()) {
            assert!(
                (got - expected).abs() <= TOLERANCE * expected,
                "{got} for {expected} on {place}"
            );
        }
        println!("{} positions are right on {place}", tokens.len());
    };
    compare(decode(&cpu, &mut model, &tokens)?, "the CPU");

    let stream = match ptx_runtime::context(0) {
        Ok(context) => context.new_stream()?,
        Err(reason) => {
            println!("cannot launch on a GPU: {reason}");
            return Ok(());
        }
    };
    let mut model = Model::new(&stream, CONFIG)?;
    compare(decode(&stream, &mut model, &tokens)?, "the GPU");
    let mut model = Model::new(&stream, CONFIG)?;
    compare(
        decode_with_a_graph(&stream, &mut model, &tokens)?,
        "the GPU, as a graph",
    );
    Ok(())
}
