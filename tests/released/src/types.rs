//! The types that kernels take, and every form of `#[derive(DeviceType)]`.

use crate::shared::Auto;
use ptx_runtime::cudarc::driver::{CudaStream, DevicePtr, DeviceRepr, ValidAsZeroBits};
use ptx_runtime::float8::{F8E4M3, F8E5M2};
use ptx_runtime::half::{bf16, f16};
use ptx_runtime::{AnyBits, Bool, DeviceAddr, DeviceType, Padding, Pointee, Signature};
use std::{ffi::c_void, fmt::Debug, hash::Hash, marker::PhantomData};

fn scalars() {
    implements!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize: AnyBits);
    implements!(f32, f64, f16, bf16, F8E4M3, F8E5M2: AnyBits);
    implements!(bool: DeviceType);
    implements!(c_void: Pointee);
    implements!(Bool: Auto + AnyBits + Debug + Default + Eq + From<bool> + Into<bool>);
}

fn implied<T: DeviceType, Bits: AnyBits, Target: Pointee, const N: usize>() {
    implements!(T: DeviceRepr + Copy + Pointee + Signature + 'static);
    implements!(Bits: DeviceType + ValidAsZeroBits);
    implements!([T; N]: DeviceType);
    implements!([Bits; N], DeviceAddr<Target>: AnyBits);
    implements!(Padding<N>: Auto + AnyBits + Debug + Default + PartialEq);
}

fn addresses<T, Buffer: DevicePtr<T> + ?Sized>() {
    implements!(DeviceAddr<T>: Auto + Copy + Debug + Default + Eq + Hash);
    implements!(DeviceAddr<T>: DeviceRepr + ValidAsZeroBits);
    let _: DeviceAddr<T> = DeviceAddr::NULL;
    let _: fn(&Buffer, &CudaStream) -> DeviceAddr<T> = DeviceAddr::of;
    let _: fn(*const T) -> DeviceAddr<T> = DeviceAddr::from_host;
    let _: DeviceAddr<T> = const { DeviceAddr::new(8u64).wrapping_add(1usize) };
    const _: u64 = DeviceAddr::<u8>::NULL.cast::<f32>().get();
}

/// A row has the element, then each type with its alignment and its lanes.
macro_rules! vectors {
    ($($element:ty: $($name:ident $align:literal { $($lane:ident),+ })+;)+) => {$($(
        const _: fn($element) = |element| {
            use ptx_runtime::$name;
            implements!($name: Auto + AnyBits + Debug + Default + PartialEq);
            const _: () = assert!(align_of::<$name>() == $align);
            let vector = $name { $($lane: element),+ };
            let mut lanes = [$(vector.$lane),+];
            lanes = $name::from(lanes).into();
        };
    )+)+};
}

vectors! {
    i8: Char1 1 { x } Char2 2 { x, y } Char3 1 { x, y, z } Char4 4 { x, y, z, w };
    u8: Uchar1 1 { x } Uchar2 2 { x, y } Uchar3 1 { x, y, z } Uchar4 4 { x, y, z, w };
    i16: Short1 2 { x } Short2 4 { x, y } Short3 2 { x, y, z } Short4 8 { x, y, z, w };
    u16: Ushort1 2 { x } Ushort2 4 { x, y } Ushort3 2 { x, y, z } Ushort4 8 { x, y, z, w };
    i32: Int1 4 { x } Int2 8 { x, y } Int3 4 { x, y, z } Int4 16 { x, y, z, w };
    u32: Uint1 4 { x } Uint2 8 { x, y } Uint3 4 { x, y, z } Uint4 16 { x, y, z, w };
    i64: Long1 8 { x } Long2 16 { x, y } Long3 8 { x, y, z } Long4 16 { x, y, z, w };
    u64: Ulong1 8 { x } Ulong2 16 { x, y } Ulong3 8 { x, y, z } Ulong4 16 { x, y, z, w };
    f32: Float1 4 { x } Float2 8 { x, y } Float3 4 { x, y, z } Float4 16 { x, y, z, w };
    f64: Double1 8 { x } Double2 16 { x, y } Double3 8 { x, y, z } Double4 16 { x, y, z, w };
    f16: Half2 4 { x, y };
    bf16: Bfloat162 4 { x, y };
}

macro_rules! mirrors {
    ($($item:item)*) => {$(#[derive(Clone, Copy, DeviceType)] $item)*};
}

mirrors! {
    #[repr(C)] pub struct Params { pub width: u32, pub gain: f32 }
    #[repr(C)] pub struct Base(pub i32);
    #[repr(C)] pub struct Derived(pub Base, pub i32);
    #[repr(C, align(8))] pub struct Gap(pub std::ffi::c_char, pub Padding<7>, pub std::ffi::c_char);
    #[repr(C, packed)] pub struct Packed(pub std::ffi::c_char, pub i32);
    #[repr(C, packed(2))] pub struct PackedTwo(pub i8, pub i32);
    #[repr(C)] pub struct Node { pub next: DeviceAddr<Node>, pub r#type: i32 }
    #[repr(transparent)] pub struct Bits(pub u32);
    #[repr(C)] pub struct RawBytes { pub bytes: [u8; 4] }
    #[repr(C)] pub struct Array<T, const N: usize>(pub [T; N]) where T: Copy;
    #[repr(C)] pub struct Tagged<Tag: Copy = ()>(pub u32, pub PhantomData<Tag>);
    #[repr(C)] pub struct Private { value: u32 }
    #[repr(C)] pub struct WithBool(pub bool);
    pub struct Empty;
    #[repr(C)] pub union Word { pub f: f32, pub i: i32 }
    #[repr(C)] pub enum Plain { X, Y }
    #[repr(i16)] pub enum Mode { Down = -1, Up }
    #[repr(u8)] pub enum Byte { One = 1, Zero = 0 }
}

fn derived() {
    implements!(Params, Derived, Gap, Packed, PackedTwo, Node, Bits, RawBytes: AnyBits);
    implements!(Array<i16, 3>, Tagged, Tagged<&'static str>, Private, Empty, Word: AnyBits);
    implements!(WithBool, Plain, Byte: DeviceType + ValidAsZeroBits);
    implements!(Mode: DeviceType + DeviceRepr);
}

// Users may make this promise themselves. It is untrue here, and no kernel is given a `Byte`.
unsafe impl AnyBits for Byte {}
