use std::ffi::c_void;

struct Undescribed(u16);

#[ptx_runtime::launchers]
#[repr(C)]
struct Params {
    values: *const f64,
    next: *const Params,
    spare: [*mut c_void; 2],
    len: i32,
    mode: u8,
}

#[ptx_runtime::launchers]
#[repr(C, align(8))]
struct Bytes {
    bytes: [u8; 16],
}

#[ptx_runtime::launchers]
#[repr(C)]
enum Swapped {
    Minus,
    Plus,
}

#[ptx_runtime::launchers]
#[repr(C)]
enum Partial {
    Plus,
}

#[ptx_runtime::launchers]
unsafe extern "C" {
    fn launch_scale(x: *mut f64, by: f64, n: u32, stream: i32);
    fn launch_with_block(x: u64, threads: *const i32, stream: usize) -> i32;
    fn fold(params: *const Params) -> f32;
    fn first_half(values: *const Undescribed, at: usize) -> f32;
    fn swap_signs(pair: Bytes, sign: i32) -> Undescribed;
    fn apply(function: extern "C" fn(i32) -> i32, x: i32) -> i32;
    fn by_arch(x: f32) -> i32;
    fn flip(sign: Swapped) -> Partial;
    fn real_of(number: u32) -> f32;
    fn read_counter(on_host: &mut [i32], stream: i64);
}

fn main() {}
