//! Calls the kernels with hostile sizes. Each call must be refused or stay inside its buffers.
//!
//! A debug build sees to the second part, since it checks each launch on the CPU.

#![cfg(all(debug_assertions, target_os = "linux"))]

use proptest::{
    prelude::*,
    sample::select,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use ptx_runtime::{Cpu, Error};
use std::cell::Cell;
use transformer::kernels::{attend, embed, project, rms_norm, softmax, swiglu};

const CASES: u32 = 1000;
const LONGEST_BUFFER: u32 = 5000;

/// Sizes that a kernel can take, and sizes whose products are negative or wrap to something small.
fn size() -> impl Strategy<Value = i64> {
    let ordinary = [0, 1, 2, 3, 33, 130];
    let hostile = [
        -1,
        -2,
        1 << 16,
        1 << 30,
        i32::MAX.into(),
        i32::MIN.into(),
        1 << 32,
        1 << 62,
        i64::MAX,
        i64::MIN,
    ];
    prop_oneof![3 => select(ordinary.to_vec()), 1 => select(hostile.to_vec())]
}

/// How much longer a buffer is than the kernel needs. `None` makes it empty.
fn surplus() -> impl Strategy<Value = Option<i32>> {
    prop_oneof![8 => Just(Some(0)), 1 => select(vec![Some(-1), Some(1), None])]
}

/// A buffer for the product of `sizes`, as careless code would compute that.
fn buffer(sizes: &[i64], surplus: Option<i32>) -> Vec<f32> {
    let wrapped = sizes
        .iter()
        .fold(1u32, |product, &size| product.wrapping_mul(size as u32));
    let len = surplus.map_or(0, |surplus| wrapped.saturating_add_signed(surplus));
    vec![1.0; len.min(LONGEST_BUFFER) as usize]
}

/// Makes the same calls every time, and returns how many were refused. Some must not be.
fn refusals(call: impl Fn(&Cpu, [i64; 3], [Option<i32>; 4]) -> Result<(), Error>) -> u32 {
    let config = Config {
        cases: CASES,
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let inputs = (
        [size(), size(), size()],
        [surplus(), surplus(), surplus(), surplus()],
    );
    let refused = Cell::new(0);
    let outcome = runner.run(&inputs, |(sizes, surpluses)| {
        match call(&Cpu::new(), sizes, surpluses) {
            Ok(()) => {}
            Err(Error::BrokenContract { .. } | Error::LimitExceeded { .. }) => {
                refused.set(refused.get() + 1)
            }
            Err(error) => return Err(TestCaseError::fail(error.to_string())),
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(
        refused.get() < CASES * 9 / 10,
        "too few calls reach the kernel"
    );
    refused.get()
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn each_call_is_refused_or_stays_in_bounds() {
    let embeddings = refusals(|cpu, [token, position, width], [a, b, c, _]| {
        let tokens = buffer(&[token.wrapping_add(1), width], a);
        let positions = buffer(&[position.wrapping_add(1), width], b);
        embed(
            cpu,
            &tokens,
            &positions,
            token as usize,
            position as usize,
            &mut buffer(&[width], c),
        )
    });
    let attentions = refusals(|cpu, [heads, head_size, len], [a, b, c, d]| {
        let query = buffer(&[heads, head_size], a);
        let keys = buffer(&[heads, head_size, len], b);
        let values = buffer(&[heads, head_size, len], c);
        let mut out = buffer(&[heads, head_size], d);
        attend(
            cpu,
            &query,
            &keys,
            &values,
            &mut out,
            heads as i32,
            head_size as i32,
            len,
        )
    });
    let projections = refusals(|cpu, [rows, columns, _], [a, b, c, _]| {
        // Every row is a block, so their number is kept small.
        let rows = rows % 7;
        let matrix = buffer(&[rows, columns], a);
        project(
            cpu,
            &matrix,
            &buffer(&[columns], b),
            &mut buffer(&[rows.abs()], c),
            true,
        )
    });
    let elementwise = refusals(|cpu, [n, ..], [a, b, c, _]| {
        softmax(cpu, &mut buffer(&[n], a))?;
        let normed = rms_norm(
            cpu,
            &buffer(&[n], a),
            &buffer(&[n], b),
            &mut buffer(&[n], c),
        );
        swiglu(cpu, &buffer(&[n], a), &mut buffer(&[n], b)).and(normed)
    });
    assert!(
        [embeddings, attentions, projections, elementwise]
            .iter()
            .all(|&refused| refused > 0)
    );
}

ptx_runtime::embed!();

ptx_runtime::kernel! {
    /// Its contract forgets that a row starts at `token * width` and goes on from there.
    #[symbol = "embed"]
    #[unsafe(contract(
        threads = width,
        requires(tokens.len() >= token * width, positions.len() >= (position + 1) * width)
    ))]
    fn weak_embed(
        tokens: &[f32],
        positions: &[f32],
        token: usize,
        position: usize,
        x: &mut [f32],
        width: i32 = x.len(),
    );
}

#[test]
#[should_panic(expected = "access out of bounds in `embed`, block (0, 0, 0), on `tokens[4]`")]
fn a_contract_that_is_too_weak_is_caught() {
    let row = [1.0; 4];
    weak_embed(&Cpu::new(), &row, &row, 1, 0, &mut [0.0; 4]).unwrap();
}
