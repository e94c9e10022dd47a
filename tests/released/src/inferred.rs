//! `pub mod`, with the names and types that it infers.

use ptx_runtime::float8::{F8E4M3, F8E5M2};
use ptx_runtime::half::{bf16, f16};
use ptx_runtime::{
    AnyBits, Bfloat162, Bool, Cpu, DeviceAddr, Error, Float4, Half2, Kernel, Launch, Long2,
    Padding, Uchar3, Variable, kernel,
};
use std::{
    ffi::{c_char, c_void},
    fmt::Debug,
    hash::Hash,
};

kernel! {
    /// A module may have documentation.
    pub mod ops;
    #[module = "portable"]
    pub(crate) mod on_cpu;
    #[cfg(false)]
    mod never_compiled;
}

use ops::{
    ArrayShort3, Bits, BlockQ4, Derived, Empty, Gap, Mode, Node, Packed, Params, Plain, Word,
};

const _: Kernel<(f32, &[f32], &mut [f32], u32)> = ops::SAXPY;
const _: Kernel<(&mut [f32],)> = ops::ADD_BIAS;
const _: Kernel<(&mut [f32],)> = ops::SCALE_FLOAT_PTR;
const _: Kernel<(&mut [f64],)> = ops::SCALE_DOUBLE_PTR;
const _: Kernel<(&[f32], &mut [f32])> = ops::NS_SUM_FLOAT_4;
const _: Kernel<(&[i32], &mut [i32])> = ops::NS_SUM_INT_NEG1;
const _: Kernel<(i32, i32, i32)> = ops::MATCH_;
const _: Kernel<()> = ops::LOUD;
const _: Kernel<(&[u8], &mut [f32])> = ops::DECODE_Q4;
const _: Kernel<(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, usize)> = ops::INTEGERS;
const _: Kernel<(f32, f64, f16, bf16, F8E4M3, F8E5M2)> = ops::FLOATS;
const _: Kernel<(Float4, Uchar3, Long2, Half2, Bfloat162)> = ops::VECTORS;
const _: Kernel<(bool, &[bool], &mut [Bool])> = ops::FLAGS;
const _: Kernel<(
    Params,
    Derived,
    Gap,
    Packed,
    Node,
    Bits,
    BlockQ4,
    ArrayShort3,
    Empty,
    Word,
)> = ops::RECORDS;
const _: Kernel<(Plain, Mode)> = ops::ENUMS;
const _: Kernel<(
    &mut [u8],
    DeviceAddr<c_void>,
    &[f32],
    &[DeviceAddr<f32>],
    &mut [[f32; 4]],
)> = ops::POINTERS;
static _COEFF: &'static Variable<[f32; 16]> = &ops::COEFF;
static _COUNTS: &'static Variable<[u32; 3]> = &ops::STATS_COUNTS;

unsafe fn functions(cpu: &Cpu, launch: Launch) -> Result<(), Error> {
    unsafe {
        ops::saxpy(cpu, launch, 2.0, &[1.0], &mut [1.0], 1)?;
        ops::addBias(cpu, launch, &mut [1.0])?;
        ops::scale_float_ptr(cpu, launch, &mut [1.0])?;
        ops::ns_sum_float_4(cpu, launch, &[1.0], &mut [1.0])?;
        ops::ns_sum_int_neg1(cpu, launch, &[1], &mut [1])?;
        ops::match_(cpu, launch, 1, 2, 3)?;
        ops::loud(cpu, launch)
    }
}

fn types(c: c_char) {
    implements!(Params, Derived, Gap, Packed, Node, Bits, Empty, Word: AnyBits + Debug + PartialEq);
    implements!(Plain, Mode: AnyBits + Debug + Eq + Hash);

    let _ = Params {
        width: 1u32,
        gain: 1f32,
    };
    let _ = Derived {
        base: ops::Base { a: 1i32 },
        b: 1i32,
    };
    let _ = Gap {
        c,
        padding: Padding::<7>::default(),
        e: c,
    };
    let _ = Packed { c, i: 1i32 };
    let _ = Node {
        next: DeviceAddr::<Node>::NULL,
        type_: 1i32,
    };
    let _ = Bits { bytes: [0u8; 4] };
    let _ = Word { bytes: [0u8; 4] };
    let _ = BlockQ4 { codes: [0i8; 4] };
    let _ = ArrayShort3 { v: [0i16; 3] };
    let _ = Empty;
    let _: [Plain; 3] = [Plain::X, Plain::Y, Plain(2)];
    let _: [Mode; 3] = [Mode::Down, Mode::Up, Mode(2i16)];
}
