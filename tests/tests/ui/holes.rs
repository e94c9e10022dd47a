ptx_runtime::embed!();

ptx_runtime::kernel! {
    #[symbol = "shift_by_{bits}"]
    unsafe fn wrong_type(x: &mut [f32]);
    #[symbol = "tiled<{shape}, Causal>"]
    unsafe fn hole_for_a_type(out: &mut [i32]);
    #[symbol = "shift_by_{bits}"]
    unsafe fn shift(x: &mut [i32]);
}

ptx_runtime::kernel! {
    #[symbol(f32 = "paged<float, 0, {head}>", u16 = "paged<token, 0, {size}>")]
    unsafe fn other_holes<T>(out: &mut [T]);
}

fn main() {
    let _ = SHIFT.at([1, 2]);
}
