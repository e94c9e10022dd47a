//! The types that the by-products use without defining them.

use ptx_manifest::{Body, Definition, Field, Scalar, Type, vector_type};

/// What differs between host compilers, which device code follows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Abi {
    pub(crate) microsoft: bool,
    pub(crate) unsigned_char: bool,
}

impl Abi {
    /// The scalar that keywords such as `unsigned long` name.
    pub(super) fn arithmetic(self, words: &[&str]) -> Type {
        let count = |word| words.iter().filter(|found| **found == word).count();
        let size = match () {
            _ if count("_Complex") > 0 => {
                return Type::Unknown("`_Complex` has no Rust counterpart".into());
            }
            _ if count("double") > 0 && count("long") > 0 => {
                return Type::Unknown("`long double` has no Rust counterpart".into());
            }
            _ if count("void") > 0 => return Type::Void,
            _ if count("float") > 0 => return Type::Scalar(Scalar::F32),
            _ if count("double") > 0 => return Type::Scalar(Scalar::F64),
            _ if words == ["char"] => return Type::Scalar(Scalar::integer(1, !self.unsigned_char)),
            _ if count("char") > 0 => 1,
            _ if count("short") > 0 => 2,
            _ if count("__int128") > 0 => 16,
            _ if count("__int64") > 0 || count("long") > usize::from(self.microsoft) => 8,
            _ => 4,
        };
        Type::Scalar(Scalar::integer(size, count("unsigned") == 0))
    }

    /// The scalar that a built-in name or one of CUDA's number classes stands for.
    pub(super) fn scalar_named(self, name: &str) -> Option<Scalar> {
        Some(match name {
            "__nv_bool" | "bool" | "_Bool" => Scalar::Bool,
            "__int128_t" => Scalar::I128,
            "__uint128_t" => Scalar::U128,
            "wchar_t" if self.microsoft => Scalar::U16,
            "wchar_t" => Scalar::integer(4, !self.unsigned_char),
            "__half" | "_Float16" => Scalar::F16,
            "__nv_bfloat16" => Scalar::Bf16,
            "__nv_fp8_e4m3" => Scalar::F8E4M3,
            "__nv_fp8_e5m2" => Scalar::F8E5M2,
            _ => return None,
        })
    }

    /// The definition of one of CUDA's vector types.
    pub(super) fn vector(self, name: &str) -> Option<Definition> {
        let (scalar, lanes) = match name {
            "__half2" => (Scalar::F16, 2),
            "__nv_bfloat162" => (Scalar::Bf16, 2),
            "dim3" => (Scalar::U32, 3),
            _ => {
                let (element, lanes) = vector_type(name)?;
                let (sign, element) = element
                    .strip_prefix('u')
                    .map_or(("signed", element), |rest| ("unsigned", rest));
                let words = if element == "longlong" {
                    vec![sign, "long", "long"]
                } else {
                    vec![sign, element]
                };
                let Type::Scalar(scalar) = self.arithmetic(&words) else {
                    return None;
                };
                (scalar, lanes)
            }
        };
        let width = scalar.size() as u64;
        let align = match lanes {
            3 => width,
            _ if name.ends_with("_32a") => 32,
            _ => (width * lanes).min(16),
        };
        let field = |(lane, name): (u64, &str)| Field {
            name: name.into(),
            offset: lane * width,
            ty: Type::Scalar(scalar),
        };
        let fields = (0..lanes).zip(["x", "y", "z", "w"]).map(field).collect();
        Some(Definition {
            name: name.into(),
            size: width * lanes,
            align,
            body: Body::Fields(fields),
        })
    }
}

pub(super) fn is_arithmetic_word(word: &str) -> bool {
    matches!(
        word,
        "void"
            | "char"
            | "short"
            | "int"
            | "long"
            | "signed"
            | "unsigned"
            | "float"
            | "double"
            | "__int128"
            | "__int64"
            | "_Complex"
    )
}
