//! The documentation's examples that need kernels, and which traits the derive gives.

mod forms;

use ptx_runtime::{
    AnyBits, Cpu, DeviceType, Launch,
    cudarc::driver::{DeviceRepr, ValidAsZeroBits},
};
use std::marker::PhantomData;

include!("../../../ptx-macros/doc/embed.rs");
include!("../../../ptx-macros/doc/modules.rs");
include!("../../../ptx-macros/doc/read_only.rs");

/// Compiles each example of a crate's `doc/` in a module of its own.
macro_rules! examples {
    ($directory:literal: $($name:ident)*) => {$(
        #[allow(dead_code)]
        pub mod $name {
            include!(concat!("../../../", $directory, "/doc/", stringify!($name), ".rs"));
        }
    )*};
}

mod of_macros {
    examples!("ptx-macros": call contract device_type holes host_type kernel lend module);
}

mod of_runtime {
    examples!("ptx-runtime": build_script quick_start);
    examples!("ptx-runtime": family instance_family instances kernel kernel_set module variable);
}

#[test]
fn the_documented_declarations_are_bound() {
    assert_eq!(SAXPY.name(), "saxpy");
    assert_eq!(of_macros::kernel::COEFF.name(), "coeff");
    assert!(device_code_size() > SAXPY.module().as_bytes().len());

    // The values and names that the examples pick at run time exist.
    assert!(of_macros::holes::SHIFT.values().eq([[2], [10]]));
    assert!(of_runtime::instances::TILED.at([64, 16]).is_ok());
    let paged = of_runtime::instance_family::PAGED.member::<f32>();
    assert!(paged.at((64, true)).is_ok());
    let decoders = of_runtime::kernel_set::DECODE.names();
    assert!(decoders.eq(["decode_i8", "decode_u16"]));
}

/// Whether a type implements a trait. An inherent constant wins over a trait's, if its bound holds.
macro_rules! implements {
    ($ty:ty: $bound:path) => {{
        struct Probe<T>(PhantomData<T>);
        #[allow(dead_code)]
        trait Otherwise {
            const ANSWER: bool = false;
        }
        impl<T> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $bound> Probe<T> {
            const ANSWER: bool = true;
        }
        Probe::<$ty>::ANSWER
    }};
}

#[derive(Debug, PartialEq)]
struct Abilities {
    passed: bool,
    zeroed: bool,
    written: bool,
}

const UNRESTRICTED: Abilities = Abilities {
    passed: true,
    zeroed: true,
    written: true,
};

const ONLY_PASSED: Abilities = Abilities {
    passed: true,
    zeroed: false,
    written: false,
};

macro_rules! abilities {
    ($ty:ty) => {
        Abilities {
            passed: implements!($ty: DeviceType) && implements!($ty: DeviceRepr),
            zeroed: implements!($ty: ValidAsZeroBits),
            written: implements!($ty: AnyBits),
        }
    };
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Holder<T> {
    count: u32,
    inner: T,
}

#[derive(Clone, Copy, DeviceType)]
#[device_type(read_only)]
#[repr(C)]
struct Range<T> {
    start: T,
    end: T,
}

#[derive(Clone, Copy, DeviceType)]
#[device_type(read_only)]
#[repr(C)]
union Word {
    integer: u32,
    float: f32,
}

#[derive(Clone, Copy, DeviceType)]
#[device_type(read_only)]
#[repr(u8)]
#[allow(dead_code)]
enum Mode {
    Off = 0,
    On = 1,
}

#[test]
fn private_fields_alone_restrict_nothing() {
    assert_eq!(abilities!(Holder<f32>), UNRESTRICTED);
}

#[test]
fn a_read_only_type_is_neither_zeroed_nor_written() {
    assert_eq!(abilities!(Divisor), ONLY_PASSED);
    assert_eq!(abilities!(Range<u32>), ONLY_PASSED);
    assert_eq!(abilities!(Word), ONLY_PASSED);
    assert_eq!(abilities!(Mode), ONLY_PASSED);
}

#[test]
fn what_contains_a_read_only_type_is_read_only() {
    assert_eq!(abilities!(Holder<Divisor>), ONLY_PASSED);
    assert_eq!(abilities!([Divisor; 2]), ONLY_PASSED);
}

ptx_runtime::kernel! {
    #[symbol = "saxpy"]
    unsafe fn by_value(a: f32, x: &[f32], y: &mut [f32], n: Divisor);

    #[symbol = "ints_*"]
    unsafe fn from_divisors(input: &[Divisor], out: &mut [u32]);
    #[symbol = "ints_*"]
    unsafe fn from_numbers(input: &[u32], out: &mut [u32]);
}

#[test]
fn a_kernel_reads_a_read_only_type_like_its_field() {
    const THREADS: u32 = 1024;
    const KERNEL: &str = "ints_warp_sum";
    let launch = Launch::new(4, THREADS / 4);
    let numbers: Vec<u32> = (1..=THREADS).collect();
    let divisors: Vec<Divisor> = numbers.iter().copied().filter_map(Divisor::new).collect();

    let mut expected = vec![0; numbers.len()];
    let mut actual = vec![0; numbers.len()];
    // SAFETY: each buffer has one element for each thread.
    unsafe {
        from_numbers(&Cpu::new(), launch, KERNEL, &numbers, &mut expected).unwrap();
        from_divisors(&Cpu::new(), launch, KERNEL, &divisors, &mut actual).unwrap();
    }
    assert!(expected.iter().any(|&value| value != 0));
    assert_eq!(actual, expected);
}
