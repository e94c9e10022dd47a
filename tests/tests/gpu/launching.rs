//! Grids, blocks, shared memory, clusters and the other settings of a launch.

use crate::*;
use ptx_runtime::{DeviceAddr, Error, Foreign, Limit};
use ptx_tests::kernels::{features::*, iota};

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn problem_sizes_are_covered_within_the_kernels_bounds() -> Outcome {
    let stream = stream();
    for (launch, [width, height, depth]) in [
        (Launch::for_len(1001), [1001, 1, 1]),
        (Launch::for_2d(33, 70), [33, 70, 1]),
        (Launch::for_3d(5, 6, 7), [5, 6, 7]),
        (Launch::for_2d(9, 9).block((4, 4)), [9, 9, 1]),
        (Launch::for_len(0), [0, 1, 1]),
    ] {
        let mut count = put(&stream, &[0]);
        unsafe { count_threads(&stream, launch, width, height, depth, &mut count)? };
        assert_eq!(get(&count), [width * height * depth], "{launch:?}");
    }
    let mut out = put(&stream, &[0; 48]);
    assert_fails(
        unsafe { count_threads(&stream, Launch::new(1, 128), 1, 1, 1, &mut out) },
        &["128 threads", "at most 100"],
    );
    assert_fails(
        unsafe { iota(&stream, Launch::new(1, 32), &mut out, 0) },
        &["compiled for [48, 1, 1]"],
    );
    unsafe { iota(&stream, Launch::for_len(48), &mut out, 10)? };
    assert_eq!(get(&out), Vec::from_iter(10..58));
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn more_than_four_billion_elements() -> Outcome {
    let stream = stream();
    let len = (1 << 32) + 1001;
    let mut bytes = stream.alloc_zeros::<u8>(len)?;
    unsafe { mark_last(&stream, Launch::for_len(len), &mut bytes, len)? };
    assert_eq!(stream.clone_dtoh(&bytes.slice(len - 3..))?, [0, 1, 1]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn large_shared_memory_needs_no_further_step() -> Outcome {
    let stream = stream();
    let attributes = SUM_SHARED.attributes(stream.context())?;
    let mut out = put(&stream, &[0]);
    let most = attributes.max_dynamic_shared_memory;
    assert_eq!(attributes.static_shared_memory, 1024);
    assert_eq!(most, 226 << 10);

    // 48 KiB is over the limit only with the static part.
    for bytes in [16, 48 << 10, 200 << 10, most] {
        let launch = Launch::new(1, 256).shared_memory(bytes as usize);
        unsafe { sum_shared(&stream, launch, bytes / 4, &mut out)? };
        assert_eq!(get(&out), [bytes / 4 + 256]);
    }
    let too_much =
        unsafe { sum_shared(&stream, one().shared_memory(most as usize + 1), 0, &mut out) };
    assert!(matches!(
        too_much,
        Err(Error::LimitExceeded { limit: Limit::SharedMemory, allowed, .. })
            if allowed == u64::from(most)
    ));

    assert_eq!(SUM_SHARED.occupancy(stream.context(), 256, 200 << 10)?, 1);
    assert_eq!(SUM_SHARED.occupancy(stream.context(), 256, 0)?, 8);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn parameters_over_four_kibibytes() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[0]);
    let words = std::array::from_fn(|i| i as u32);
    unsafe { last_word(&stream, one(), Large { words }, &mut out)? };
    assert_eq!(get(&out), [1999]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn clusters() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[0]);
    for (launch, size) in [
        (Launch::new((4, 2), 1).cluster((2, 2)), 4),
        (Launch::for_len(1).cluster(16), 16),
    ] {
        unsafe { cluster_size(&stream, launch, &mut out)? };
        assert_eq!(get(&out), [size]);
    }
    assert_fails(
        unsafe { cluster_size(&stream, Launch::new(64, 1).cluster(64), &mut out) },
        &["64 blocks in a cluster", "at most 16"],
    );
    unsafe { grid_of_pairs(&stream, Launch::for_len(3).block(1), &mut out)? };
    assert_eq!(get(&out), [4]);
    assert_fails(
        unsafe { grid_of_pairs(&stream, Launch::new(4, 1).cluster(4), &mut out) },
        &["compiled for [2, 1, 1]"],
    );
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn cooperative_launch() -> Outcome {
    let stream = stream();
    let mut arrived = put(&stream, &[0]);
    let mut seen = put(&stream, &[0; 100]);
    let launch = Launch::new(100, 64).cooperative();
    unsafe { count_blocks_together(&stream, launch, &mut arrived, &mut seen)? };
    assert_eq!(get(&seen), [100; 100]);

    // All blocks of a cooperative launch must fit on the GPU at once.
    let launch = Launch::new(1 << 20, 1024).cooperative();
    let too_many = unsafe { count_blocks_together(&stream, launch, &mut arrived, &mut seen) };
    assert!(
        matches!(
            too_many,
            Err(Error::LimitExceeded {
                limit: Limit::CooperativeBlocks,
                allowed: 100..1000,
                ..
            })
        ),
        "{too_many:?}"
    );
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_dependent_launch_waits_for_its_data() -> Outcome {
    let stream = stream();
    let buffer = put(&stream, &[0; 3]);
    // `Foreign` buffers record no events, which would keep the two kernels from overlapping.
    let element = |index| {
        let address = DeviceAddr::of(&buffer, &stream).wrapping_add(index);
        unsafe { Foreign::new(&stream, address, 1) }
    };
    let mut flag = element(0);
    let mut made = element(1);
    let mut seen = element(2);
    CONSUME_LATE.preload(stream.context())?;
    unsafe {
        produce_early(&stream, one(), &mut flag, &mut made)?;
        consume_late(
            &stream,
            one().programmatic_dependent(),
            &mut flag,
            &made,
            &mut seen,
        )?;
    }
    let [_, made, seen] = get(&buffer)[..] else {
        unreachable!()
    };
    // Overlap, which shows as 2, is never promised.
    println!("the kernels overlapped: {}", made == 2);
    assert!(made > 0);
    assert_eq!(seen, made);
    Ok(())
}
