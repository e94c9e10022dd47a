ptx_runtime::embed!();

ptx_runtime::kernel! {
    #[symbol(f32 = "u{op}_f32", f64 = "u{op}_f64")]
    #[hole(op = ["sqr", "negate"])]
    unsafe fn missing_for_one_type<T>(x: &mut [T], n: u32);
    #[symbol = "usqr_{ty}"]
    #[hole(ty = ["f32", "f64"])]
    unsafe fn wrong_for_one_word(x: &mut [f32], n: u32);
    #[symbol = "u{op}_f32"]
    unsafe fn no_list(x: &mut [f32], n: u32);
}

ptx_runtime::kernel! {
    #[symbol = "u{op}_f32"]
    #[hole(operation = ["sqr"])]
    unsafe fn no_such_hole(x: &mut [f32], n: u32);
}

ptx_runtime::kernel! {
    #[symbol = "u{op}_f32"]
    #[hole(op = ["sqr", "sqr"])]
    unsafe fn twice(x: &mut [f32], n: u32);
}

fn main() {}
