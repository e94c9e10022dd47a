//! What the code that `kernel!` writes for a contract calls: checked arithmetic, and its errors.
//!
//! Every number is widened to `u128`. A contract speaks of sizes, so a negative one is an error
//! wherever it turns up: two of them would multiply to a size that looks right.

#![expect(clippy::missing_errors_doc, reason = "only generated code calls these")]

use super::request::{Extent, Launch};
use crate::{
    error::{Error, Limit},
    types::{DeviceType, Dim},
};
use std::{any::type_name, fmt::Write};

/// One part of a contract, with the values of the `N` operands that it names.
#[derive(Clone, Copy)]
pub struct Clause<const N: usize> {
    /// How it is written.
    pub source: &'static Source,
    /// In the order of the source's operands.
    pub values: [Operand; N],
}

/// The text of a clause, for messages.
pub struct Source {
    /// The declared function.
    pub function: &'static str,
    /// The whole clause.
    pub text: &'static str,
    /// Each parameter, field, length and constant in it.
    pub operands: &'static [&'static str],
}

/// The value of an operand, of whichever integer type, or a `bool` as 0 or 1.
#[derive(Clone, Copy)]
pub struct Operand {
    magnitude: u128,
    is_negative: bool,
    is_bool: bool,
}

/// A `bool` as an operand.
#[inline(always)]
pub fn truth(value: bool) -> Operand {
    Operand {
        magnitude: value.into(),
        is_negative: false,
        is_bool: true,
    }
}

/// Why a clause refuses a launch.
#[derive(Clone, Copy)]
pub enum Flaw {
    /// Its condition is false.
    False,
    /// An operand or a difference is below zero.
    Negative,
    /// A result has more than 128 bits.
    Overflow,
    /// A divisor is zero.
    DivisionByZero,
    /// A result is too large for the type with this name.
    DoesNotFit(u128, &'static str),
}

/// The types that a contract computes with.
#[diagnostic::on_unimplemented(
    message = "a contract computes only with integers, and this is `{Self}`",
    note = "for a buffer, write `.len()`"
)]
pub trait Integer {
    /// The value, widened.
    fn operand(self) -> Operand;
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Integer for $unsigned {
            #[inline]
            fn operand(self) -> Operand {
                Operand { magnitude: self as u128, is_negative: false, is_bool: false }
            }
        }

        #[diagnostic::do_not_recommend]
        impl Integer for $signed {
            #[inline]
            fn operand(self) -> Operand {
                Operand { magnitude: self.unsigned_abs() as u128, is_negative: self < 0, is_bool: false }
            }
        }
    )*};
}

integers! {
    u8, i8;
    u16, i16;
    u32, i32;
    u64, i64;
    u128, i128;
    usize, isize;
}

impl<const N: usize> Clause<N> {
    /// Computes the clause from its operands.
    #[inline(always)]
    pub fn evaluate<R>(
        self,
        compute: impl FnOnce([u128; N]) -> Result<R, Flaw>,
    ) -> Result<R, Error> {
        let mut magnitudes = [0; N];
        for (magnitude, value) in magnitudes.iter_mut().zip(self.values) {
            if value.is_negative {
                return Err(self.refuse(Flaw::Negative));
            }
            *magnitude = value.magnitude;
        }
        compute(magnitudes).map_err(|flaw| self.refuse(flaw))
    }

    /// Fails unless `address` is a multiple of `alignment`, which this clause has computed.
    #[inline(always)]
    pub fn require_aligned(self, address: u64, alignment: u64) -> Result<(), Error> {
        if address.is_multiple_of(alignment) {
            return Ok(());
        }
        Err(self.error(format!("does not hold for the address {address:#x}")))
    }

    /// Blames this clause, which sizes the launch, if that had too many threads for the index type.
    #[cold]
    pub fn explain(self, error: Error) -> Error {
        match error {
            Error::LimitExceeded {
                limit: Limit::IndexedThreads,
                asked,
                allowed,
                ..
            } => self.error(format!(
                "takes {asked} threads in whole blocks, but the contract's `index` type counts \
                 only to {allowed}"
            )),
            other => other,
        }
    }

    #[cold]
    fn refuse(self, flaw: Flaw) -> Error {
        self.error(match flaw {
            Flaw::False => "does not hold".into(),
            Flaw::Negative => "has a negative value".into(),
            Flaw::Overflow => "overflows".into(),
            Flaw::DivisionByZero => "divides by zero".into(),
            Flaw::DoesNotFit(value, ty) => format!("gives {value}, which does not fit `{ty}`"),
        })
    }

    #[cold]
    fn error(self, mut reason: String) -> Error {
        for (position, (name, value)) in self.source.operands.iter().zip(self.values).enumerate() {
            let separator = if position == 0 { ", with" } else { "," };
            let sign = if value.is_negative { "-" } else { "" };
            let _ = if value.is_bool {
                write!(reason, "{separator} {name} = {}", value.magnitude == 1)
            } else {
                write!(reason, "{separator} {name} = {sign}{}", value.magnitude)
            };
        }
        Error::BrokenContract {
            kernel: self.source.function.into(),
            clause: self.source.text,
            reason,
        }
    }
}

/// The error for `Some` of an empty buffer, where `clause` tests whether that buffer is there.
#[cold]
pub fn empty_but_present(function: &str, clause: &'static str, buffer: &str) -> Error {
    Error::BrokenContract {
        kernel: function.into(),
        clause,
        reason: format!(
            "asks whether `{buffer}` is there, but it is `Some` of an empty buffer, which the \
             kernel cannot tell from `None`; pass `None` or at least one element"
        ),
    }
}

/// The result of one step of a clause.
type Step = Result<u128, Flaw>;

/// `left + right`
#[inline(always)]
pub fn add(left: u128, right: u128) -> Step {
    left.checked_add(right).ok_or(Flaw::Overflow)
}

/// `left - right`
#[inline(always)]
pub fn sub(left: u128, right: u128) -> Step {
    left.checked_sub(right).ok_or(Flaw::Negative)
}

/// `left * right`
#[inline(always)]
pub fn mul(left: u128, right: u128) -> Step {
    left.checked_mul(right).ok_or(Flaw::Overflow)
}

/// `left / right`
#[inline(always)]
pub fn div(left: u128, right: u128) -> Step {
    left.checked_div(right).ok_or(Flaw::DivisionByZero)
}

/// `left % right`
#[inline(always)]
pub fn rem(left: u128, right: u128) -> Step {
    left.checked_rem(right).ok_or(Flaw::DivisionByZero)
}

/// `left.div_ceil(right)`
#[inline(always)]
pub fn div_ceil(left: u128, right: u128) -> Step {
    if right == 0 {
        return Err(Flaw::DivisionByZero);
    }
    Ok(left.div_ceil(right))
}

/// `left.min(right)`
#[inline(always)]
pub fn min(left: u128, right: u128) -> Step {
    Ok(left.min(right))
}

/// `left.max(right)`
#[inline(always)]
pub fn max(left: u128, right: u128) -> Step {
    Ok(left.max(right))
}

/// Ends a clause that is a condition.
#[inline(always)]
pub fn holds(condition: bool) -> Result<(), Flaw> {
    if condition { Ok(()) } else { Err(Flaw::False) }
}

/// Ends a clause that gives a value.
#[inline(always)]
pub fn narrow<T: Integer + TryFrom<u128>>(value: u128) -> Result<T, Flaw> {
    T::try_from(value).map_err(|_| Flaw::DoesNotFit(value, type_name::<T>()))
}

/// A size of one, two or three axes.
#[inline(always)]
pub fn dim<const AXES: usize>(sizes: [u32; AXES]) -> Dim {
    Dim::from(padded(sizes, 1))
}

/// A launch with at least this many threads along each axis.
#[inline(always)]
pub fn covering<const AXES: usize>(sizes: [usize; AXES]) -> Launch {
    Launch::with_extent(Extent::Threads {
        sizes: padded(sizes, 1),
        axes: AXES as u8,
    })
}

#[inline(always)]
fn padded<T: Copy, const AXES: usize>(sizes: [T; AXES], one: T) -> [T; 3] {
    let mut all = [one; 3];
    all[..AXES].copy_from_slice(&sizes);
    all
}

/// The same launch, which is refused if it has more than `limit` threads in all.
#[inline(always)]
pub fn limit_threads(launch: Launch, limit: u64) -> Launch {
    Launch {
        max_threads: Some(limit),
        ..launch
    }
}

/// Whether a `T` is or holds a [`DeviceAddr`](crate::DeviceAddr), whose target no contract can know.
pub const fn has_address<T: DeviceType>() -> bool {
    T::HAS_ADDRESS
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRODUCT: Source = Source {
        function: "f",
        text: "n = a * b",
        operands: &["a", "b"],
    };

    fn product(a: impl Integer, b: impl Integer) -> Result<i32, String> {
        let clause = Clause {
            source: &PRODUCT,
            values: [a.operand(), b.operand()],
        };
        let result = clause.evaluate(|[a, b]| narrow(mul(a, b)?));
        result.map_err(|error| error.to_string())
    }

    #[test]
    fn nothing_wraps() {
        assert_eq!(product(6u8, 7i64), Ok(42));
        assert_eq!(
            product(-1i32, i64::MIN).unwrap_err(),
            "`f` was not launched: `n = a * b` has a negative value, \
             with a = -1, b = -9223372036854775808"
        );
        assert!(
            product(1u64 << 32, 1u64 << 32)
                .unwrap_err()
                .contains("does not fit `i32`")
        );
        assert!(
            product(1u128 << 64, 1u128 << 64)
                .unwrap_err()
                .contains("overflows")
        );
    }
}
