//! The scalar types that Rust and CUDA C++ have in common.

macro_rules! scalars {
    ($($variant:ident $name:literal $size:literal)*) => {
        /// A scalar, by kind, sign and width.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub enum Scalar {
            $(
                #[doc = concat!("`", $name, "`")]
                #[cfg_attr(feature = "serde", serde(rename = $name))]
                $variant,
            )*
        }

        impl Scalar {
            /// The Rust type's name.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The size in bytes, which is also the alignment.
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => $size,)* }
            }
        }
    };
}

scalars! {
    I8 "i8" 1  I16 "i16" 2  I32 "i32" 4  I64 "i64" 8  I128 "i128" 16
    U8 "u8" 1  U16 "u16" 2  U32 "u32" 4  U64 "u64" 8  U128 "u128" 16
    Bool "bool" 1  F16 "f16" 2  Bf16 "bf16" 2  F32 "f32" 4  F64 "f64" 8
    F8E4M3 "F8E4M3" 1  F8E5M2 "F8E5M2" 1
}

impl Scalar {
    /// The integer of this size in bytes; sizes above 8 give the widest.
    pub const fn integer(size: usize, signed: bool) -> Self {
        let (with_sign, without) = match size {
            1 => (Self::I8, Self::U8),
            2 => (Self::I16, Self::U16),
            4 => (Self::I32, Self::U32),
            8 => (Self::I64, Self::U64),
            _ => (Self::I128, Self::U128),
        };
        if signed { with_sign } else { without }
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        self as u8 <= Self::I128 as u8
    }

    /// Whether this is an integer of either sign.
    pub const fn is_integer(self) -> bool {
        self as u8 <= Self::U128 as u8
    }
}
