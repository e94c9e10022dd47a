//! A template reduction with a struct parameter and a constant table.

use ptx_runtime::{Cpu, DeviceType, Error, Launch, Queue, kernel};

ptx_runtime::embed!();

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Window {
    start: u32,
    len: u32,
}

kernel! {
    #[symbol = "reduce::weighted_sum<int, 256>"]
    unsafe fn weighted_sum(window: Window, values: &[i32], total: &mut [i32]);

    static WEIGHTS: [i32; 4];
}

const WINDOW: Window = Window {
    start: 100,
    len: 5000,
};
const TABLE: [i32; 4] = [1, -2, 3, 0];

/// # Safety
///
/// `values` must reach to the end of the window, and `total` must not be empty.
unsafe fn sum<Q: Queue>(
    queue: &Q,
    values: &Q::In<'_, i32>,
    total: &mut Q::Out<'_, i32>,
) -> Result<(), Error> {
    // SAFETY: passed on to the caller. The block has the size that the template was given.
    unsafe {
        WEIGHTS.write(queue, &TABLE)?;
        weighted_sum(
            queue,
            Launch::for_len(WINDOW.len as usize).block(256),
            WINDOW,
            values,
            total,
        )
    }
}

fn main() -> Result<(), Error> {
    let (values, mut total) = (Vec::from_iter(0..10_000), vec![0]);
    let place = if let Ok(context) = ptx_runtime::context(0) {
        let stream = context.default_stream();
        let mut on_device = stream.clone_htod(&total)?;
        // SAFETY: the window ends at 5100.
        unsafe { sum(&stream, &stream.clone_htod(&values)?, &mut on_device)? };
        total = stream.clone_dtoh(&on_device)?;
        "GPU"
    } else {
        // SAFETY: as above.
        unsafe { sum(&Cpu::new(), &values, &mut total)? };
        "CPU"
    };
    let window = values
        .iter()
        .skip(WINDOW.start as usize)
        .take(WINDOW.len as usize);
    assert_eq!(
        total,
        [window
            .zip(TABLE.iter().cycle())
            .map(|(value, weight)| value * weight)
            .sum::<i32>()]
    );
    println!("the sum, {}, is right on the {place}", total[0]);
    Ok(())
}
