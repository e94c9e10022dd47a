//! A module that was compiled as several parts.

use crate::*;
use ptx_tests::kernels::heavy;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_part_runs_and_the_variables_are_the_kernels_own() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[1]);
    // SAFETY: the one thread of each kernel reads and writes one element.
    unsafe {
        heavy::first_prime(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [3]);
        heavy::doubled_prime(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [14]);
        heavy::TOTAL.write(&stream, &100)?;
        heavy::add_to_total(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [105]);
        assert_eq!(heavy::TOTAL.read(&stream)?, 105);
    }
    Ok(())
}
