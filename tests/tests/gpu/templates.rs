//! Instances that are picked by value, untyped buffers, and cudarc's tensor map.

use crate::*;
use ptx_runtime::{Untyped, cudarc::driver::sys::CUtensorMap, kernel};

kernel! {
    #[symbol(f32 = "paged<float, {kv}, {head}, {split}>", u16 = "paged<token, {kv}, {head}, {split}>")]
    unsafe fn paged<T>(out: &mut [T]);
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
