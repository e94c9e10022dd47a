macro_rules! declare {
    () => {
        fn mark_in_ops();
    };
}

#[ptx_runtime::launchers]
unsafe extern "C" {
    declare!();
    static COUNTER: i32;
    fn takes_any(count: i32, ...) -> i32;
    fn takes_class(counted: i32) -> i32;
    fn takes_shifting(shifting: *mut i32) -> i32;
    fn launch_scale(x: *mut f32, n: i32, stream: i64) -> i32;
    fn launch_skale();
    fn cudaDeviceReset() -> i32;
    fn not_linked(x: *mut f32);
    fn count();
    fn count_twice(stream: i64) -> !;
    fn read_counter(on_host: &i32, stream: i64);
}

#[ptx_runtime::launchers]
struct AnyOrder(i32, u8);

fn main() {}
