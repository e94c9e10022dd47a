//! What can fill the holes of a symbol.

use crate::types::{DeviceType, Kind, Layout};
use ptx_manifest::Scalar;
use std::{fmt, mem::transmute_copy};

/// The values that pick one kernel of [`Instances`](crate::Instances), one for each of `N` holes.
///
/// Pass an array, or a tuple of up to eight values if their types differ. Each value is an integer,
/// a `bool`, or an enum or transparent newtype that derives `DeviceType`. Values are compared as
/// numbers, so `64u8` and `64usize` pick the same kernel. An enum's variants must have the values
/// that C++ gives to their names. Any other `DeviceType`, such as a float, is a compile error. A hole
/// that lists words takes a `&str`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot fill the {N} holes of this symbol",
    note = "pass one value for each hole, as in `[head, 16]`, or `(head, causal)` if their types \
            differ; an enum needs `#[derive(DeviceType)]`, or a cast with `as`"
)]
pub trait HoleValues<const N: usize>: Sealed {
    /// The type of each value that is no word.
    #[doc(hidden)]
    const TYPES: [Option<&'static Layout>; N];

    /// The values in one form.
    #[doc(hidden)]
    fn values(&self) -> [Value<'_>; N];
}

/// What is in one hole. It prints as the user writes it.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(i128),
    Word(&'a str),
}

impl Value<'_> {
    /// The number for a contract, which is known to name no hole that takes words.
    #[inline]
    pub fn number(self) -> i128 {
        match self {
            Self::Number(number) => number,
            Self::Word(_) => unreachable!("the wrapper has checked the holes' types"),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Word(word) => write!(f, "{word:?}"),
        }
    }
}

/// A type that can fill one hole. Users cannot name this trait.
pub trait HoleValue {
    const TYPE: Option<&'static Layout>;

    fn value(&self) -> Value<'_>;
}

impl<T: DeviceType> HoleValue for T {
    const TYPE: Option<&'static Layout> = Some(T::FULL_LAYOUT);

    #[inline]
    fn value(&self) -> Value<'_> {
        Value::Number(number(*self))
    }
}

impl HoleValue for &str {
    const TYPE: Option<&'static Layout> = None;

    #[inline]
    fn value(&self) -> Value<'_> {
        Value::Word(self)
    }
}

/// Users cannot name this trait.
pub trait Sealed {}

impl<T: HoleValue, const N: usize> Sealed for [T; N] {}

impl<T: HoleValue, const N: usize> HoleValues<N> for [T; N] {
    const TYPES: [Option<&'static Layout>; N] = [T::TYPE; N];

    #[inline]
    fn values(&self) -> [Value<'_>; N] {
        self.each_ref().map(T::value)
    }
}

/// Implements `HoleValues` for the tuple in each row.
macro_rules! tuples {
    ($($len:literal: $($name:ident $index:tt)+;)*) => {$(
        impl<$($name: HoleValue),+> Sealed for ($($name,)+) {}

        impl<$($name: HoleValue),+> HoleValues<$len> for ($($name,)+) {
            const TYPES: [Option<&'static Layout>; $len] = [$($name::TYPE),+];

            #[inline]
            fn values(&self) -> [Value<'_>; $len] {
                [$(self.$index.value()),+]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}

#[inline]
fn number<T: DeviceType>(value: T) -> i128 {
    let scalar = const {
        match T::FULL_LAYOUT.kind {
            Kind::Enum(Some(integer), _) => integer,
            Kind::Scalar(scalar) if scalar.is_integer() || matches!(scalar, Scalar::Bool) => scalar,
            _ => panic!("a hole takes an integer, a `bool` or an enum"),
        }
    };
    // SAFETY: by `DeviceType`'s contract, the value is this scalar and has no padding.
    unsafe {
        match scalar {
            Scalar::Bool => (transmute_copy::<T, u8>(&value) != 0).into(),
            Scalar::I8 => transmute_copy::<T, i8>(&value).into(),
            Scalar::I16 => transmute_copy::<T, i16>(&value).into(),
            Scalar::I32 => transmute_copy::<T, i32>(&value).into(),
            Scalar::I64 => transmute_copy::<T, i64>(&value).into(),
            Scalar::U8 => transmute_copy::<T, u8>(&value).into(),
            Scalar::U16 => transmute_copy::<T, u16>(&value).into(),
            Scalar::U32 => transmute_copy::<T, u32>(&value).into(),
            Scalar::U64 => transmute_copy::<T, u64>(&value).into(),
            // A value that does not fit must not wrap around to that of some kernel.
            Scalar::U128 => i128::try_from(transmute_copy::<T, u128>(&value)).unwrap_or(i128::MAX),
            _ => transmute_copy::<T, i128>(&value),
        }
    }
}
