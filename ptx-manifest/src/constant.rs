//! The values of C++ constant expressions.

use crate::json;
use std::fmt;

/// What a module makes of an argument of `Build::constant`. Users' bundles hold this type.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// An integer or enumerator that is not negative.
    Natural(u128),
    /// One that is.
    Negative(i128),
    /// A `bool`.
    Bool(bool),
    /// The bits of a `float`.
    Float(u32),
    /// The bits of a `double`.
    Double(u64),
    /// The module knows the expression, but has no one value for it, for this reason.
    Refused(String),
}

json!(
    enum Constant {
        Natural(value) = "natural",
        Negative(value) = "negative",
        Bool(value) = "bool",
        Float(bits) = "float",
        Double(bits) = "double",
        Refused(reason) = "refused",
    }
);

/// Prints what follows "it is".
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Natural(value) => write!(f, "the integer {value}"),
            Self::Negative(value) => write!(f, "the integer {value}"),
            Self::Bool(value) => write!(f, "the `bool` {value}"),
            Self::Float(bits) => write!(f, "the `float` {:?}", f32::from_bits(*bits)),
            Self::Double(bits) => write!(f, "the `double` {:?}", f64::from_bits(*bits)),
            Self::Refused(reason) => f.write_str(reason),
        }
    }
}
