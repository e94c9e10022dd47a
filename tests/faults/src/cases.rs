//! How each kernel is launched. The kernels say what is wrong with them.

use ptx_runtime::Launch;

/// The threads of a block, as in kernels/case.cuh.
const BLOCK: u32 = 128;
const BLOCKS: u32 = 4;
const THREADS: usize = (BLOCKS * BLOCK) as usize;
const INT: usize = size_of::<i32>();

#[derive(Clone, Copy)]
pub struct Sizes {
    pub launch: Launch,
    /// The kernel's last argument.
    pub n: i32,
    pub input: usize,
    pub output: usize,
    /// The elements that follow the output in its allocation.
    pub after_output: usize,
    /// Whether the output is zeroed. A slice on the CPU always is.
    pub is_zeroed: bool,
}

/// One element for each thread.
fn whole() -> Sizes {
    Sizes {
        launch: Launch::new(BLOCKS, BLOCK),
        n: THREADS as i32,
        input: THREADS,
        output: THREADS,
        after_output: 0,
        is_zeroed: true,
    }
}

/// The last block has threads without an element.
fn ragged() -> Sizes {
    Sizes {
        n: 500,
        input: 500,
        output: 500,
        ..whole()
    }
}

/// A square matrix, under four blocks of 16 by 16.
fn square(side: usize) -> Sizes {
    Sizes {
        launch: Launch::new((2, 2), (16, 16)),
        n: side as i32,
        input: side * side,
        output: side * side,
        ..whole()
    }
}

fn with_shared(bytes: usize) -> Sizes {
    let launch = whole().launch.shared_memory(bytes);
    Sizes { launch, ..whole() }
}

/// The sizes for the kernel `faulty_CASE` or `fixed_CASE`.
pub fn sizes(case: &str, is_fixed: bool) -> Sizes {
    let block = BLOCK as usize;
    match case {
        "shuffle_skipped"
        | "tail_unchecked"
        | "off_by_one"
        | "window_before_start"
        | "padding_id"
        | "index_overflows"
        | "last_group_unpadded"
        | "vector_at_odd_offset"
        | "tile_partly_loaded" => ragged(),
        "barrier_in_uneven_loop" => Sizes {
            output: THREADS,
            ..ragged()
        },
        "row_of_a_cache" => Sizes {
            launch: Launch::new(1, BLOCK),
            after_output: 1500,
            ..ragged()
        },
        "transpose_unsynced" => square(32),
        "column_unchecked" => square(30),
        "arrays_overlap" => with_shared((160 + block) * INT),
        "wide_after_narrow" => with_shared((3 * block + 2) * INT),
        "shared_size_in_elements" if is_fixed => with_shared(block * INT),
        "shared_size_in_elements" => with_shared(block),
        "local_array_too_short" => Sizes {
            output: 8 * THREADS,
            ..whole()
        },
        "tree_beyond_block" => Sizes {
            launch: Launch::new(BLOCKS, 96),
            ..whole()
        },
        "fresh_output_read" => Sizes {
            is_zeroed: false,
            ..whole()
        },
        _ => whole(),
    }
}
