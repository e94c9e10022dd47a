ptx_runtime::embed!();

ptx_runtime::kernel! {
    #[symbol = "saxpy"]
    unsafe fn missing(a: f32, y: &mut [f32], n: u32);
    #[symbol = "saxpy"]
    unsafe fn extra(a: f32, b: f32, x: &[f32], y: &mut [f32], n: u32);
    unsafe fn saxby(a: f32, x: &[f32], y: &mut [f32], n: u32);
    unsafe fn twin(out: &mut [i32]);
    unsafe fn overloaded(x: &mut [i32]);
    #[symbol = "reduce::never_instantiated<float>"]
    unsafe fn template(x: &mut [f32]);
    unsafe fn shifting(value: i32);
    unsafe fn by_value(value: [u64; 2]);
    #[module = "basic"]
    static LIMIT: i32;
}

fn main() {}
