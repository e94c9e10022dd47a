//! C++ types, as far as their layout goes.
//!
//! Users' bundles hold these types in serialised form, so they may only gain optional fields.

use crate::{Scalar, json};

/// How deep types may nest before they are refused.
pub const MAX_NESTING: usize = 48;

/// The size and the alignment of a pointer in device code, in bytes.
pub const POINTER_SIZE: u64 = 8;

/// The tag of `CUtensorMap`, and so its key and its name.
pub const TENSOR_MAP: &str = "CUtensorMap_st";

/// The most elements that one of CUDA's vector types has.
const MAX_LANES: u64 = 4;

/// A C++ type.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// `void`, behind a pointer.
    #[default]
    Void,
    /// A number or `bool`.
    Scalar(Scalar),
    /// A pointer or reference.
    Pointer {
        /// What it points to.
        to: Box<Type>,
        /// Whether that is `const`.
        constant: bool,
    },
    /// An array.
    Array {
        /// The element.
        of: Box<Type>,
        /// The number of elements.
        len: u64,
    },
    /// An entry of [`Interface::types`](crate::Interface::types).
    Named(String),
    /// A type whose layout is not known, with the reason.
    Unknown(String),
}

json!(enum Type {
    Void = "void",
    Scalar(scalar) = "scalar",
    Pointer { to, constant } = "pointer",
    Array { of, len } = "array",
    Named(key) = "named",
    Unknown(reason) = "unknown",
});

impl Type {
    /// What is left of it without its pointers and arrays.
    pub fn leaf(&self) -> &Self {
        match self {
            Self::Pointer { to: inner, .. } | Self::Array { of: inner, .. } => inner.leaf(),
            _ => self,
        }
    }

    /// The key of the definition that its [`leaf`](Self::leaf) is.
    pub fn leaf_key(&self) -> Option<&str> {
        match self.leaf() {
            Self::Named(key) => Some(key),
            _ => None,
        }
    }
}

/// A struct, union or enum.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    /// The qualified C++ name.
    pub name: String,
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u64,
    /// What is inside.
    pub body: Body,
    /// Whether it holds a `mutable` member, which code may write through a pointer to `const`.
    pub has_mutable: bool,
}

json!(struct Definition { name, size, align, body, #[optional] has_mutable });

/// The inside of a [`Definition`].
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// The fields of a struct, less those that hold no data.
    Fields(Vec<Field>),
    /// An enum.
    Enum {
        /// The integer that holds it.
        repr: Scalar,
        /// Whether the source fixes that integer's sign.
        fixed: bool,
        /// The enumerators of all targets, where their values could be read.
        values: Vec<(String, i128)>,
        /// Whether the source fixes `bool`. `repr` is then that of `char`.
        is_bool: bool,
    },
    /// A union, a struct with bit-fields or a handle: only size and alignment count.
    Opaque,
    /// The layout is not known, for this reason.
    Unknown(String),
}

json!(enum Body {
    Fields(fields) = "fields",
    Enum { repr, fixed, #[pairs] values, #[optional] is_bool } = "enum",
    Opaque = "opaque",
    Unknown(reason) = "unknown",
});

/// A field of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The C++ name.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u64,
    /// The type.
    pub ty: Type,
}

json!(struct Field { name, offset, ty });

/// Splits the name of one of CUDA's vector types, such as `float4`, into element and lanes.
pub fn vector_type(name: &str) -> Option<(&str, u64)> {
    // CUDA 13 has the widest vectors in two alignments, such as `double4_16a` and `double4_32a`.
    let name = name
        .strip_suffix("_16a")
        .or_else(|| name.strip_suffix("_32a"))
        .unwrap_or(name);
    let (element, last_digit) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let lanes = last_digit.parse().ok()?;

    let signed_element = element.strip_prefix('u').unwrap_or(element);
    let is_integer = matches!(
        signed_element,
        "char" | "short" | "int" | "long" | "longlong"
    );
    let is_float = matches!(element, "float" | "double");
    let is_vector = (is_integer || is_float) && (1..=MAX_LANES).contains(&lanes);
    is_vector.then_some((element, lanes))
}
