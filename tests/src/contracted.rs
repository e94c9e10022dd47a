//! Declarations with contracts, and code that is generic over its queue.

use ptx_runtime::{Buffer, BufferMut, DeviceType, Error, Length, Queue, kernel};

/// A struct whose fields a contract uses.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Extents {
    /// A signed field.
    pub rows: i32,
    /// An array.
    pub sides: [u8; 2],
}

const TOLD: usize = 7;

kernel! {
    #[unsafe(contract(threads = y.len(), requires(x.len() == y.len())))]
    pub fn axpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = y.len());

    #[unsafe(contract(
        grid = (extents.rows.div_ceil(2), min(queue, 3), 1 + queue % 2),
        block = (extents.sides[0], extents.sides[1].max(1)),
        shared_memory = 4 * launch,
        requires(out.len() >= TOLD, bias.is_none() || bias.len() == queue / 2, aligned(bias, 16))
    ))]
    pub fn tell_sizes(
        extents: Extents,
        queue: i64,
        launch: u8 = (queue - 1) * extents.rows / extents.sides[1],
        bias: Option<&[f32]>,
        out: &mut [u32],
    );

    #[symbol = "tell_sizes"]
    #[unsafe(contract(threads = (len, extents.rows), requires(out.len() >= TOLD)))]
    pub fn cover(extents: Extents, len: i64, zero: u8 = 0, bias: Option<&[f32]>, out: &mut [u32]);

    #[symbol = "tell_sizes"]
    #[unsafe(contract(threads = len, block = 256, index = u32, requires(out.len() >= TOLD)))]
    pub fn cover_far(extents: Extents, len: i64, zero: u8 = 0, bias: Option<&[f32]>, out: &mut [u32]);

    #[unsafe(contract(threads = n, requires(chosen.is_some() || x.len() >= n, !x.is_empty())))]
    pub fn clear(x: &mut [f32], chosen: Option<&[u32]>, count: i32 = chosen.len(), n: i32);

    #[unsafe(contract(threads = 1, block = 1, requires(!(wanted && out.is_empty()))))]
    pub fn mark_if(wanted: bool, out: Option<&mut [u32]>);

    #[symbol(u32 = "count_up_u32", f64 = "count_up_f64")]
    #[unsafe(contract(threads = n, requires(aligned(out, size_of::<T>()))))]
    pub fn count_up<T>(out: &mut [T], n: i32 = out.len());

    #[symbol = "count_up_*"]
    #[unsafe(contract(threads = n, requires(out.len() >= 8 * n)))]
    pub fn count_up_bytes(#[unsafe(cast)] out: &mut [u8], n: i32);

    #[symbol = "tell_tiles<{tile}, {wide}>"]
    #[unsafe(contract(
        grid = (a & 0xff).next_multiple_of(tile) >> 2,
        block = tile << wide,
        requires(out.len() >= 4, tile.is_power_of_two(), !wide || a.next_multiple_of(b) & 1 == 0)
    ))]
    pub fn tell_tiles(computed: u64 = a << b >> 64 >> tile, a: u64, b: u64, out: &mut [u64]);
}

/// Uses every operation that generic code has, and asserts the results.
pub fn exercise<Q: Queue>(queue: &Q) -> Result<(), Error> {
    let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = queue.zeros::<f32>(6)?;
    assert_eq!([x.len(), x.input().len(), y.output().len()], [3, 3, 6]);

    let (mut front, mut back) = y.split_view_mut(3)?;
    axpy(queue, 2.0, x.input(), front.output())?;
    axpy(queue, 10.0, front.input(), back.output())?;
    queue.copy(x.view(..1)?.input(), back.view_mut(2..)?.output())?;
    drop((front, back));
    queue.upload_into(&[-1.0], y.view_mut(..=0)?.output())?;
    assert_eq!(
        queue.download(y.input())?,
        [-1.0, 4.0, 6.0, 20.0, 40.0, 1.0]
    );
    let (_, last) = y.split_view(5)?;
    assert_eq!(queue.download(last.input())?, [1.0]);

    let mut empty = queue.zeros::<f32>(0)?;
    axpy(queue, 1.0, x.view(3..)?.input(), empty.output())?;
    queue.copy(queue.upload::<f32>(&[])?.input(), empty.output())?;
    assert!(queue.download(empty.input())?.is_empty());

    let refusal = |error: Option<Error>| error.expect("an error").to_string();
    assert!(
        refusal(x.view(2..4).err()).contains("2..4 is out of bounds for a buffer of 3 elements")
    );
    assert!(refusal(x.view(..=usize::MAX).err()).contains("out of bounds"));
    assert!(refusal(empty.view_mut(..1).err()).contains("`view_mut`: ..1 is out of bounds"));
    assert!(refusal(x.split_view(4).err()).contains("`split_view`: a buffer of 3 elements"));
    let message = refusal(empty.split_view_mut(1).err());
    assert!(message.contains("`split_view_mut`: a buffer of 0 elements cannot be split at 1"));
    assert!(
        refusal(queue.copy(x.input(), empty.output()).err())
            .contains("3 elements but the destination has 0")
    );
    assert!(refusal(queue.upload_into(&[0.0], empty.output()).err()).contains("destination has 0"));
    assert!(refusal(queue.zeros::<f32>((1 << 62) + 1).err()).contains("not enough memory"));
    Ok(())
}

/// Asserts what a contract computes from holes and bits, and that none of it wraps.
pub fn exercise_holes<Q: Queue>(queue: &Q) -> Result<(), Error> {
    let told = |holes: (i32, bool), a, b| {
        let mut out = queue.zeros(4)?;
        tell_tiles(queue, holes, a, b, out.output())?;
        queue.download(out.input())
    };
    assert_eq!(told((8, false), 0x111, 73)?, [6, 8, 0x222, 16]);
    assert_eq!(told((8, true), 3, 2)?, [2, 16, 0, 17]);
    assert_eq!(told((8, false), 1, 127)?, [2, 8, 1 << 55, 16]);

    for (holes, a, b, reason) in [
        (
            (24, false),
            1,
            0,
            "`tile.is_power_of_two()` does not hold, with tile = 24",
        ),
        (
            (-8, false),
            1,
            0,
            "has a negative value, with a = 1, b = 0, tile = -8",
        ),
        (
            (16, false),
            1,
            0,
            "has no match for `[tile, wide] = [16, 0]`",
        ),
        (
            (8, true),
            2,
            3,
            "does not hold, with wide = 1, a = 2, b = 3",
        ),
        ((8, true), 2, 0, "divides by zero"),
        ((8, false), 2, 127, "overflows"),
        ((8, false), 1, 128, "overflows"),
        ((8, false), 1, 1 << 32, "overflows"),
        ((128, false), 1, 0, "overflows"),
    ] {
        let message = told(holes, a, b).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    Ok(())
}
