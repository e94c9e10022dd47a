//! A program on a crate of headers and a crate of kernels. Its constants come from the C++.

use field::Fp;
use field_kernels::{BINS, Hash, MODULUS, histogram};
use ptx_runtime::{Cpu, Error};

const FACTOR: u32 = 1_234_567_891;
const OFFSET: u32 = 42;

fn main() -> Result<(), Error> {
    let keys = Vec::from_iter((0..10_000).map(|value| Fp { value }));
    let hash = Hash {
        factor: Fp { value: FACTOR },
        offset: Fp { value: OFFSET },
    };
    let mut expected = [0; BINS];
    for key in &keys {
        let hashed = (u64::from(FACTOR) * u64::from(key.value) + u64::from(OFFSET)) % MODULUS;
        expected[hashed as usize % BINS] += 1;
    }

    let mut counts = vec![0; BINS];
    histogram(&Cpu::new(), hash, &keys, &mut counts)?;
    assert_eq!(counts, expected);
    println!("the {BINS} bins are right on the CPU");

    if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let mut counts = stream.alloc_zeros(BINS)?;
        histogram(&stream, hash, &stream.clone_htod(&keys)?, &mut counts)?;
        assert_eq!(stream.clone_dtoh(&counts)?, expected);
        println!("the {BINS} bins are right on the GPU");
    }
    Ok(())
}
