ptx_runtime::embed!();

use ptx_runtime::{DeviceAddr, DeviceType, kernel};

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
union Hidden {
    number: u64,
    address: DeviceAddr<f32>,
}

/// Each block is refused at its first mistake.
macro_rules! with_contract {
    ($(($($contract:tt)*))*) => {$(
        kernel! {
            #[unsafe(contract($($contract)*))]
            fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
        }
    )*};
}

with_contract! {
    (requires(x.len() >= n))
    (thread = n)
    (threads = n, threads = 1)
    (threads = n, grid = 1, block = 1)
    (grid = n)
    (threads = (1, 1, 1, n))
    (threads = n, index = u16)
    (threads = n as usize)
    (threads = n ^ 1)
    (threads = x)
    (threads = n.len())
    (threads = n, requires(n))
    (threads = n, requires(x.is_some()))
    (threads = n, requires(aligned(x, 12)))
    (threads = n, requires(n == 0 || aligned(x, 16)))
}

kernel! {
    #[contract(threads = n)]
    fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

kernel! {
    unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = y.len());
}

kernel! {
    #[unsafe(contract(threads = n))]
    fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32 = n + 1);
}

kernel! {
    #[symbol = "saxpy"]
    #[unsafe(contract(threads = a, requires(m > 0)))]
    fn wrong_operands(a: f32, x: &[f32], y: &mut [f32], n: u32);

    #[symbol = "saxpy"]
    #[unsafe(contract(threads = n))]
    fn addresses(a: f32, x: Hidden, y: DeviceAddr<f32>, n: u32);
}

kernel! {
    #[unsafe(contract(threads = n))]
    extern "C" fn launcher(n: i32);
}

kernel! {
    #[unsafe(contract(requires(n > 0)))]
    extern "C" fn launcher(on_host: *mut i32, n: i32);
}

kernel! {
    #[symbol = "shift_by_{n}"]
    #[unsafe(contract(threads = n))]
    fn hole_or_parameter(n: i32);
}

kernel! {
    #[symbol = "u{op}_f32"]
    #[hole(op = ["sqr"])]
    #[unsafe(contract(threads = op))]
    fn word(x: &mut [f32], n: u32);
}

const BITS: i128 = 2;

kernel! {
    #[symbol = "shift_by_{BITS}"]
    #[unsafe(contract(threads = BITS))]
    fn hole_or_constant(x: &mut [i32]);
}

fn main() {}
