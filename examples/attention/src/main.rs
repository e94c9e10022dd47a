//! Picks one of eight instances of a template by its element type and two run-time sizes.

use ptx_runtime::{
    AnyBits, Cpu, Error, Has, Launch, cudarc::driver::CudaStream, half::f16, kernel,
};
use std::sync::Arc;

ptx_runtime::embed!();

kernel! {
    // The type picks a member of the family, and the caller's values fill its holes.
    #[symbol(f32 = "attn<float, {head}, {tile}>", f16 = "attn<half, {head}, {tile}>")]
    unsafe fn attn<T>(q: &[T], k: &[T], v: &[T], out: &mut [T], len: i32);
}

/// The number of rows, which no tile size divides.
const LEN: usize = 37;

trait Element: AnyBits + Into<f32> {
    /// The largest error that rounding to this type explains.
    const TOLERANCE: f32;
    fn from_f32(value: f32) -> Self;
}

impl Element for f32 {
    const TOLERANCE: f32 = 1e-5;
    fn from_f32(value: f32) -> Self {
        value
    }
}

impl Element for f16 {
    const TOLERANCE: f32 = 1e-3;
    fn from_f32(value: f32) -> Self {
        f16::from_f32(value)
    }
}

fn main() -> Result<(), Error> {
    let gpu = ptx_runtime::context(0).ok();
    let stream = gpu.map(|context| context.default_stream());
    for head in [16, 32] {
        for tile in [8, 16] {
            check::<f32>(stream.as_ref(), head, tile)?;
            check::<f16>(stream.as_ref(), head, tile)?;
        }
    }
    let places = match stream {
        Some(_) => "the GPU and the CPU",
        None => "the CPU",
    };
    println!("all 8 instances of `attn` are right on {places}");

    // A handle is picked in the same way, and the error lists what exists.
    if let Err(error) = ATTN.of::<f16>()?.at([24, 8]) {
        println!("{error}");
    }
    Ok(())
}

fn check<T: Element>(
    stream: Option<&Arc<CudaStream>>,
    head: usize,
    tile: usize,
) -> Result<(), Error>
where
    AttnFamily: Has<T>,
{
    let [q, k, v] = [7, 11, 13].map(|period| matrix::<T>(head, period));
    let expected = attention(&q, &k, &v, head);
    let launch = Launch::new(LEN.div_ceil(tile) as u32, tile as u32);
    let len = LEN as i32;

    let mut out = vec![T::from_f32(0.0); q.len()];
    // SAFETY: each buffer has `len` rows of `head` elements, and a block has `tile` threads.
    unsafe { attn(&Cpu::new(), launch, [head, tile], &q, &k, &v, &mut out, len)? };
    assert_close(&out, &expected);

    if let Some(stream) = stream {
        let mut out = stream.alloc_zeros::<T>(q.len())?;
        let q = stream.clone_htod(&q)?;
        let k = stream.clone_htod(&k)?;
        let v = stream.clone_htod(&v)?;
        // SAFETY: as on the CPU.
        unsafe { attn(stream, launch, [head, tile], &q, &k, &v, &mut out, len)? };
        assert_close(&stream.clone_dtoh(&out)?, &expected);
    }
    Ok(())
}

/// Rows whose elements repeat with this period, between -1 and 1.
fn matrix<T: Element>(head: usize, period: usize) -> Vec<T> {
    let element = |at: usize| T::from_f32((at % period) as f32 / 8.0 - 0.75);
    (0..LEN * head).map(element).collect()
}

/// The plain way, with all of a row's weights at once.
fn attention<T: Element>(q: &[T], k: &[T], v: &[T], head: usize) -> Vec<f32> {
    let mut out = Vec::new();
    for query in q.chunks(head) {
        let weight = |key: &[T]| {
            let products = query.iter().zip(key).map(|(&a, &b)| a.into() * b.into());
            (products.sum::<f32>() / (head as f32).sqrt()).exp()
        };
        let weights: Vec<f32> = k.chunks(head).map(weight).collect();
        let total: f32 = weights.iter().sum();
        for column in 0..head {
            let rows = weights.iter().zip(v.chunks(head));
            let sum: f32 = rows.map(|(weight, row)| weight * row[column].into()).sum();
            out.push(sum / total);
        }
    }
    out
}

fn assert_close<T: Element>(found: &[T], expected: &[f32]) {
    assert_eq!(found.len(), expected.len());
    for (&found, expected) in found.iter().zip(expected) {
        let found: f32 = found.into();
        assert!(
            (found - expected).abs() <= T::TOLERANCE,
            "{found} is not {expected}"
        );
    }
}
