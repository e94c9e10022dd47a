//! A template reduction with a struct parameter and a constant table.

use ptx_runtime::{Cpu, DeviceType, Error, Launch, Queue, kernel};

ptx_runtime::embed!();

/// The build fails if this layout differs from that of the struct in kernels/reduce.cu.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Window {
    start: u32,
    len: u32,
}

kernel! {
    #[symbol = "reduce::weighted_sum<int, 256>"]
    unsafe fn weighted_sum(window: Window, values: &[i32], total: &mut [i32]);

    // This is the `__constant__` array `weights`.
    static WEIGHTS: [i32; 4];
}

const WINDOW: Window = Window {
    start: 100,
    len: 5000,
};
const TABLE: [i32; 4] = [1, -2, 3, 0];

/// The block size that the template was instantiated with.
const BLOCK: u32 = 256;

/// Adds the window's weighted sum to `total[0]`. `Queue` makes this one function serve both a
/// stream with its buffers and the CPU with slices.
///
/// # Safety
///
/// `values` must reach to the end of the window, and `total` must not be empty.
unsafe fn sum<Q: Queue>(
    queue: &Q,
    values: &Q::In<'_, i32>,
    total: &mut Q::Out<'_, i32>,
) -> Result<(), Error> {
    let launch = Launch::for_len(WINDOW.len as usize).block(BLOCK);
    // SAFETY: the caller vouches for the buffers, and the block has the template's size.
    unsafe {
        WEIGHTS.write(queue, &TABLE)?;
        weighted_sum(queue, launch, WINDOW, values, total)
    }
}

fn main() -> Result<(), Error> {
    let values: Vec<i32> = (0..10_000).collect();
    let mut total = vec![0];

    let device = if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let gpu_values = stream.clone_htod(&values)?;
        let mut gpu_total = stream.clone_htod(&total)?;
        // SAFETY: the window ends at 5,100 of 10,000 values, and the total has one element.
        unsafe { sum(&stream, &gpu_values, &mut gpu_total)? };
        total = stream.clone_dtoh(&gpu_total)?;
        "GPU"
    } else {
        // SAFETY: the window ends at 5,100 of 10,000 values, and the total has one element.
        unsafe { sum(&Cpu::new(), &values, &mut total)? };
        "CPU"
    };

    assert_eq!(total, [sum_in_rust(&values)]);
    println!("the sum, {}, is right on the {device}", total[0]);
    Ok(())
}

fn sum_in_rust(values: &[i32]) -> i32 {
    let window = &values[WINDOW.start as usize..][..WINDOW.len as usize];
    let mut total = 0;
    for (i, value) in window.iter().enumerate() {
        total += value * TABLE[i % TABLE.len()];
    }
    total
}
