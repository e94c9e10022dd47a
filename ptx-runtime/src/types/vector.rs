//! CUDA's vector types, with CUDA's alignment.

/// Defines one vector type from its Rust and C++ names, element, alignment and lanes.
macro_rules! vector {
    ($name:ident $cpp:expr, $element:ty, $align:literal, $lanes:literal, $($field:ident)+) => {
        #[doc = concat!("CUDA's `", $cpp, "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, ptx_macros::DeviceType)]
        #[repr(C, align($align))]
        pub struct $name {
            $(
                #[doc = concat!("The lane `", stringify!($field), "`.")]
                pub $field: $element,
            )+
        }

        impl From<[$element; $lanes]> for $name {
            fn from([$($field),+]: [$element; $lanes]) -> Self {
                Self { $($field),+ }
            }
        }

        impl From<$name> for [$element; $lanes] {
            fn from($name { $($field),+ }: $name) -> Self {
                [$($field),+]
            }
        }
    };
}

/// Defines the vectors of one to four lanes for each element. A row ends with the alignments of
/// one, two and four lanes; CUDA aligns three lanes like one.
macro_rules! vectors {
    ($(
        $cpp:literal $element:ty: $one:ident $two:ident $three:ident $four:ident,
        $align_one:literal $align_two:literal $align_four:literal;
    )*) => {$(
        vector!($one concat!($cpp, "1"), $element, $align_one, 1, x);
        vector!($two concat!($cpp, "2"), $element, $align_two, 2, x y);
        vector!($three concat!($cpp, "3"), $element, $align_one, 3, x y z);
        vector!($four concat!($cpp, "4"), $element, $align_four, 4, x y z w);
    )*};
}

vectors! {
    "char" i8: Char1 Char2 Char3 Char4, 1 2 4;
    "uchar" u8: Uchar1 Uchar2 Uchar3 Uchar4, 1 2 4;
    "short" i16: Short1 Short2 Short3 Short4, 2 4 8;
    "ushort" u16: Ushort1 Ushort2 Ushort3 Ushort4, 2 4 8;
    "int" i32: Int1 Int2 Int3 Int4, 4 8 16;
    "uint" u32: Uint1 Uint2 Uint3 Uint4, 4 8 16;
    "longlong" i64: Long1 Long2 Long3 Long4, 8 16 16;
    "ulonglong" u64: Ulong1 Ulong2 Ulong3 Ulong4, 8 16 16;
    "float" f32: Float1 Float2 Float3 Float4, 4 8 16;
    "double" f64: Double1 Double2 Double3 Double4, 8 16 16;
}

#[cfg(feature = "half")]
vector!(Half2 "__half2", half::f16, 4, 2, x y);
#[cfg(feature = "half")]
vector!(Bfloat162 "__nv_bfloat162", half::bf16, 4, 2, x y);
