ptx_runtime::embed!();

ptx_runtime::kernel! {
    #[symbol = "saxpy"]
    unsafe fn width(a: f32, x: &[f32], y: &mut [f32], n: usize);
    #[symbol = "saxpy"]
    unsafe fn kind(a: u32, x: &[f32], y: &mut [f32], n: u32);
    #[symbol = "saxpy"]
    unsafe fn sign(a: f32, x: &[f32], y: &mut [f32], n: i32);
    #[symbol = "saxpy"]
    unsafe fn element(a: f32, x: &[f64], y: &mut [f32], n: u32);
    #[symbol = "saxpy"]
    unsafe fn written(a: f32, x: &[f32], y: &[f32], n: u32);
    #[symbol = "saxpy"]
    unsafe fn integer_for_pointer(a: f32, x: u64, y: &mut [f32], n: u32);
    #[symbol = "saxpy"]
    unsafe fn slice_for_scalar(a: &[f32], x: &[f32], y: &mut [f32], n: u32);
    #[symbol(f32 = "add_f32", u64 = "add_i64")]
    unsafe fn member<T>(a: &[i64], b: i64, out: &mut [T]);
    unsafe fn iota(out: &mut [u32], offset: u16);
    static COEFF: [f32; 5];
}

fn main() {}
