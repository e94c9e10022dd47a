//! Every form of declaration in `kernel!`, and the items that each one generates.

use crate::types::{
    Array, Bits, Derived, Empty, Gap, Mode, Node, Packed, Params, Plain, RawBytes, Word,
};
use ptx_runtime::float8::{F8E4M3, F8E5M2};
use ptx_runtime::half::{self, bf16, f16};
use ptx_runtime::{
    Bfloat162, Bool, Cpu, DeviceAddr, DeviceType, Error, Family, Float4, Half2, Has, Kernel,
    KernelSet, Launch, Long2, Queue, Uchar3, Variable, kernel,
};
use std::ffi::c_void;

type Count = u32;

kernel! {}

kernel! {
    /// Documentation and other attributes go to the function.
    #[inline]
    pub unsafe fn saxpy(
        /// A parameter may have documentation.
        a: f32,
        x: &[f32],
        y: &mut [f32],
        n: Count,
    );
    unsafe fn nothing();
    pub(crate) unsafe fn addBias(x: &mut [f32]);
    pub(super) unsafe fn r#match(r#type: i32, queue: i32, launch: i32);
    #[module = "ops"]
    pub unsafe fn twin(out: &mut [i32]);
    #[cfg(false)]
    pub unsafe fn never_compiled();
    #[min_arch = "990"]
    pub unsafe fn absent(out: &mut [i32]);

    #[symbol = "saxpy"]
    #[min_arch = "50"]
    pub unsafe fn optional(a: f32, x: Option<&[f32]>, y: std::option::Option<&mut [f32]>, n: u32);
    #[symbol = "saxpy"]
    pub unsafe fn addresses(a: f32, x: DeviceAddr<f32>, y: DeviceAddr<f32>, n: u32);
    pub unsafe fn lacks_const(
        #[unsafe(read_only)] x: &[f32],
        #[unsafe(read_only, cast)] y: Option<&[u8]>,
    );
    #[symbol = "saxpy"]
    #[unsafe(sizes_only)]
    pub unsafe fn by_sizes(a: u32, x: u64, y: DeviceAddr<c_void>, n: f32);

    pub unsafe fn scale(x: &mut [f64]);
    #[symbol = "scale(float*)"]
    pub unsafe fn scale_spelled(x: &mut [f32]);
    #[symbol = "_Z5scalePf"]
    pub unsafe fn scale_mangled(x: &mut [f32]);
    #[symbol = "ns::sum<float,4>"]
    pub unsafe fn sum(input: &[f32], out: &mut [f32]);

    #[symbol(f32 = "add_f32", half::f16 = "add_f16")]
    pub unsafe fn add<T>(a: &[T], b: T, out: &mut [T]);
    #[symbol((f32, i32) = "cast_f32_i32", (u8, f64) = "cast_u8_f64",)]
    pub unsafe fn cast_to<From: Copy, To>(from: &[From], to: &mut [To]);
    #[symbol(
        #[module = "ops"] i32 = "twin",
        #[module = "portable"] Word = "twin",
        #[min_arch = "990"] u8 = "absent",
        #[cfg(false)] u16 = "never_compiled",
    )]
    pub unsafe fn scoped<Q>(#[unsafe(cast)] out: &mut [Q]);

    #[symbol = "decode_*"]
    pub unsafe fn decode(#[unsafe(cast)] blocks: &[u8], out: &mut [f32]);

    pub unsafe fn integers(
        a: i8, b: i16, c: i32, d: isize, e: i128, f: u8, g: u16, h: u32, i: u64, j: u128, n: usize,
    );
    pub unsafe fn floats(a: f32, b: f64, c: f16, d: bf16, e: F8E4M3, f: F8E5M2);
    pub unsafe fn vectors(a: Float4, b: Uchar3, c: Long2, d: Half2, e: Bfloat162);
    pub unsafe fn flags(on: bool, input: &[bool], out: &mut [Bool]);
    pub unsafe fn records(
        a: Params, b: Derived, c: Gap, d: Packed, e: Node,
        f: Bits, g: RawBytes, h: Array<i16, 3>, i: Empty, j: Word,
    );
    pub unsafe fn enums(plain: Plain, mode: Mode);
    #[symbol = "enums"]
    pub unsafe fn enums_as_integers(plain: u32, mode: i16);
    pub unsafe fn pointers(
        any: &mut [f64], hidden: DeviceAddr<c_void>, one: &[f32],
        rows: &[DeviceAddr<f32>], tile: &mut [[f32; 4]],
    );
    pub unsafe fn many(
        a0: i32, a1: i32, a2: i32, a3: i32, a4: i32, a5: i32, a6: i32, a7: i32, a8: i32,
        a9: i32, a10: i32, a11: i32, a12: i32, a13: i32, a14: i32, a15: i32, a16: i32,
        a17: i32, a18: i32, a19: i32, a20: i32, a21: i32, a22: i32, a23: i32, out: &mut
        [f32],
    );

    /// A variable's name may be written in capitals.
    pub static COEFF: [f32; 16];
    static counter: i32;
    #[module = "ops"]
    #[symbol = "stats::counts"]
    pub static COUNTS: [u32; 3];
    #[min_arch = "990"]
    pub static ABSENT_VARIABLE: u8;
    #[cfg(false)]
    pub static NEVER_DEFINED: u8;
}

macro_rules! declare {
    ($visibility:vis $name:ident, $symbol:literal, $ty:ty) => {
        kernel! {
            #[symbol = $symbol]
            $visibility unsafe fn $name(x: $ty);
        }
    };
}

declare!(pub from_a_macro, "addBias", &mut [f32]);

fn inside_a_function() {
    kernel! {
        #[symbol = "nothing"]
        unsafe fn local();
        mod portable;
    }
    let _: [Kernel<()>; 1] = [LOCAL];
    let _: Kernel<(&mut [i32],)> = portable::TWIN;
}

const _: Kernel<(f32, &[f32], &mut [f32], u32)> = SAXPY;
const _: Kernel<(f32, Option<&[f32]>, Option<&mut [f32]>, u32)> = OPTIONAL;
const _: Kernel<()> = NOTHING;
const _: Kernel<(&mut [f32],)> = ADD_BIAS;
const _: Kernel<(&mut [f32],)> = FROM_A_MACRO;
const _: Kernel<(&mut [i32],)> = ABSENT;
const _: Kernel<(i32, i32, i32)> = MATCH;
const _: Kernel<(
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    (i32, &mut [f32]),
)> = MANY;
const _: Family<AddFamily> = ADD;
const _: Family<CastToFamily> = CAST_TO;
const _: Kernel<(&[f16], f16, &mut [f16])> = ADD.member::<f16>();
const _: Kernel<(&[u8], &mut [f64])> = CAST_TO.member::<(u8, f64)>();
const _: Kernel<(&mut [u8],)> = SCOPED.member::<u8>();
const _: KernelSet<(&[u8], &mut [f32])> = DECODE;
static _COEFF: &'static Variable<[f32; 16]> = &COEFF;
static _COUNTER: &'static Variable<i32> = &counter;
static _ABSENT: &'static Variable<u8> = &ABSENT_VARIABLE;

unsafe fn functions<Q: Queue, T: DeviceType>(
    queue: &Q,
    launch: impl Into<Launch> + Copy,
    bytes: &Q::In<'_, u8>,
    floats: &mut Q::Out<'_, f32>,
    input: &Q::In<'_, T>,
    value: T,
    out: &mut Q::Out<'_, T>,
) -> Result<(), Error>
where
    AddFamily: Has<T>,
{
    implements!(AddFamily: std::fmt::Debug + Has<f32> + Has<f16>);
    let _: Result<Kernel<(&[u64], u64, &mut [u64])>, Error> = ADD.of::<u64>();
    unsafe {
        nothing::<Q>(queue, launch)?;
        addBias(queue, launch, floats)?;
        r#match(queue, launch, 1, 2, 3)?;
        optional(queue, launch, 1.0, None, Some(floats), 1)?;
        addresses(queue, launch, 1.0, DeviceAddr::NULL, DeviceAddr::NULL, 1)?;
        decode(queue, launch, "decode_q4", bytes, floats)?;
        many(
            queue, launch, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
            floats,
        )?;
        add(queue, launch, input, value, out)?;
        add::<T, Q>(queue, launch, input, value, out)?;
        cast_to::<u8, f64, Cpu>(&Cpu::new(), launch, &[1], &mut [0.0])
    }
}
