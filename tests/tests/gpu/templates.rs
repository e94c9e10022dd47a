//! Instances that are picked by value, untyped buffers, and cudarc's tensor map.

use crate::*;
use ptx_runtime::{Graph, Untyped, cudarc::driver::sys::CUtensorMap, kernel, lend};

kernel! {
    #[symbol(f32 = "paged<float, {kv}, {head}, {split}>", u16 = "paged<token, {kv}, {head}, {split}>")]
    unsafe fn paged<T>(out: &mut [T]);
    #[symbol(f32 = "u{op}_f32", f64 = "u{op}_f64")]
    #[hole(op = ["sqr", "halve"])]
    #[unsafe(contract(threads = n))]
    fn unary<T>(x: &mut [T], n: u32 = x.len());
    unsafe fn hopper(map: CUtensorMap, texture: u64, out: &mut [f64]);
    mod templates;
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn values_pick_the_instance() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[0f32; 3]);
    for head in [-1, 64] {
        unsafe { paged(&stream, one(), (3, head, true), &mut out)? };
        assert_eq!(get(&out), [3.0, head as f32, 1.0]);
    }
    let missing = unsafe { paged(&stream, one(), (3, 96, true), &mut out) };
    assert_fails(missing, &["[kv, head, split] = [3, 96, 1]", "[3, 64, 1]"]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_word_picks_the_kernel_in_a_graph_too() -> Outcome {
    let stream = stream();
    let mut x = put(&stream, &[3f64, 4.0]);
    unary(&stream, ["sqr"], &mut x)?;
    assert_eq!(get(&x), [9.0, 16.0]);
    let mut graph = Graph::new(&stream)?;
    for (op, expected) in [("halve", [4.5, 8.0]), ("sqr", [20.25, 64.0])] {
        // SAFETY: the launch uses only this stream and the lent buffer.
        lend(&stream, &mut x, |mut x| unsafe {
            graph.run(|| unary(&stream, [op], &mut x))
        })??;
        assert_eq!(get(&x), expected);
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn untyped_buffers_and_cudarcs_tensor_map_arrive() -> Outcome {
    let stream = stream();
    let from = put(&stream, &[1.5f32]);
    let mut to = put(&stream, &[0f32]);
    unsafe {
        let to = &mut Untyped::new(&mut to);
        templates::copy_word(&stream, one(), &Untyped::new(&from), to)?;
    }
    assert_eq!(get(&to), [1.5]);

    let mut map = CUtensorMap { opaque: [0; 16] };
    map.opaque[0] = 1;
    map.opaque[15] = 2;
    let mut out = put(&stream, &[0f64; 3]);
    unsafe { hopper(&stream, Launch::for_len(1), map, 3, &mut out)? };
    assert_eq!(get(&out), [1.0, 2.0, 3.0]);
    Ok(())
}
