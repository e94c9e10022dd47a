//! Contracts with holes, clusters and cooperative launches.

use crate::*;
use ptx_runtime::kernel;

kernel! {
    #[unsafe(contract(threads = 1, block = 1, cluster = (out.len(), 2), requires(!out.is_empty())))]
    fn cluster_size(out: &mut [u32]);

    #[unsafe(contract(grid = seen.len(), block = 1024, cooperative, requires(!arrived.is_empty())))]
    fn count_blocks_together(arrived: &mut [u32], seen: &mut [u32]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn holes_and_bits_compute_the_launch() -> Outcome {
    ptx_tests::contracted::exercise_holes(&stream())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_contract_asks_for_clusters() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[0; 32]);
    for width in [1, 4] {
        cluster_size(&stream, &mut out.slice_mut(..width))?;
        assert_eq!(get(&out)[0] as usize, 2 * width);
    }
    assert_fails(cluster_size(&stream, &mut out), &["asks for 64"]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_contract_asks_for_a_cooperative_launch() -> Outcome {
    let stream = stream();
    let mut arrived = put(&stream, &[0]);
    let mut seen = put(&stream, &[0; 50]);
    count_blocks_together(&stream, &mut arrived, &mut seen)?;
    assert_eq!(get(&seen), [50; 50]);

    let mut too_many = put(&stream, &[0; 5000]);
    let refused = count_blocks_together(&stream, &mut arrived, &mut too_many);
    assert_fails(refused, &["asks for 5000"]);
    Ok(())
}
