ptx_runtime::embed!();

ptx_runtime::kernel! {
    unsafe extern "C" fn launch_scale(x: &[f32], by: f32, #[stream] n: i32, stream: i64) -> i32;
    unsafe extern "C" fn mark_in_ops(out: &mut [i32], stream: i64);
    #[symbol(i32 = "add_i32", f32 = "add_f64")]
    unsafe extern "C" fn add<T>(x: &mut [T], amount: T, #[stream] stream: i64);
    unsafe fn count_twice();
    unsafe fn not_linked(x: &mut [f32]);
    unsafe extern "C" fn read_counter(on_host: *mut i32, #[stream] stream: i64) -> Result<(), ptx_runtime::Error>;
}

ptx_runtime::kernel! {
    #[host_only]
    unsafe extern "C" fn copy_without_stream(from: &[i32], to: &mut [i32], cycles: i64);
}

fn main() {}
