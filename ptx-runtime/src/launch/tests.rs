//! Tests of how launches are fitted to a kernel.

use super::{geometry::Bounds, request::Launch};

const GPU: Bounds = Bounds {
    grid: [i32::MAX as u32, 65535, 65535],
    block: [1024, 1024, 64],
    threads: 1024,
    shared_memory: 1000,
    required_block: None,
    required_cluster: None,
};

#[track_caller]
fn assert_fit(bounds: Bounds, launch: Launch, grid: [u32; 3], block: [u32; 3]) {
    let geometry = bounds.fit(&launch, "k").unwrap().unwrap();
    assert_eq!(geometry.grid, grid);
    assert_eq!(geometry.block, block);
}

#[test]
fn sizes_are_covered_by_blocks_that_the_kernel_can_run() {
    assert_fit(GPU, Launch::for_len(1 << 40), [1 << 30, 1, 1], [1024, 1, 1]);

    let few_threads = Bounds {
        threads: 100,
        ..GPU
    };
    assert_fit(few_threads, Launch::for_len(200), [3, 1, 1], [96, 1, 1]);

    let less_than_a_warp = Bounds { threads: 8, ..GPU };
    assert_fit(less_than_a_warp, Launch::for_2d(9, 2), [2, 2, 1], [8, 1, 1]);

    let fixed_block = Bounds {
        required_block: Some([48, 1, 1]),
        ..GPU
    };
    assert_fit(fixed_block, Launch::for_len(49), [2, 1, 1], [48, 1, 1]);

    let fixed_cluster = Bounds {
        required_cluster: Some([4, 1, 1]),
        ..GPU
    };
    assert_fit(fixed_cluster, Launch::for_len(1), [4, 1, 1], [256, 1, 1]);
}

#[test]
fn the_fast_path_agrees_with_the_general_one() {
    let sizes = [
        0,
        1,
        2,
        48,
        64,
        65,
        1024,
        1025,
        65535,
        65536,
        i32::MAX as u32,
        u32::MAX,
    ];
    let mut launches = Vec::new();
    for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
        let long = a as usize;
        let wide = b as usize;
        launches.extend([
            Launch::for_len(long).shared_memory(wide),
            Launch::for_len(long).block(b),
            Launch::for_len(long + 1).block(b),
            Launch::for_2d(long, wide),
            Launch::for_3d(1, 1, long).block((1, 1, b)),
            Launch::new(a, b),
            Launch::new((1, a, b), 48),
            Launch::new(1, (2, a, b)),
        ]);
    }
    let required = Bounds {
        required_block: Some([48, 1, 1]),
        ..GPU
    };
    for bounds in [GPU, required, Bounds { threads: 64, ..GPU }] {
        for launch in &launches {
            assert_eq!(
                bounds.fit_plain(launch),
                bounds.fit(launch, "k").ok().flatten(),
                "{launch:?}"
            );
        }
    }
    let one = Launch::new(2, 1);
    assert_eq!(GPU.fit_plain(&one.cluster(2)), None);
    assert_eq!(
        Bounds {
            required_cluster: Some([2, 1, 1]),
            ..GPU
        }
        .fit_plain(&one),
        None
    );
}

#[test]
fn errors_give_both_figures() {
    for (launch, message) in [
        (
            Launch::for_len(usize::MAX),
            "18014398509481984 blocks along x, but at most 2147483647",
        ),
        (
            Launch::new((1, 70000), 1),
            "70000 blocks along y, but at most 65535",
        ),
        (
            Launch::new(1, (64, 32)),
            "2048 threads in a block, but at most 1024",
        ),
        (
            Launch::new(1, (1, 1, 65)),
            "65 threads along z of a block, but at most 64",
        ),
        (
            Launch::new(1, 1).shared_memory(1001),
            "1001 bytes of dynamic shared memory, but at most 1000",
        ),
        (
            Launch::new(3, 1).cluster(2),
            "3 blocks along x are not whole clusters of 2",
        ),
        (Launch::for_len(1).block(0), "the block [0, 1, 1] is empty"),
    ] {
        let error = GPU.fit(&launch, "k").unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
