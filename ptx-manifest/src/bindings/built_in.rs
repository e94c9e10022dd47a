//! The C++ types that Rust or the runtime already has a type for.

use super::{names::camel, source::RUNTIME};
use crate::{Body, Definition, Scalar, Type, vector_type};

/// The greatest alignment of the runtime's vector types, in bytes.
const MAX_VECTOR_ALIGN: u64 = 16;

/// A type that needs no definition.
pub(super) struct BuiltIn {
    pub(super) path: String,
    /// The feature of `ptx-runtime` that provides it.
    pub(super) feature: Option<&'static str>,
}

/// The type for a scalar in memory that a kernel may write.
pub(super) fn scalar(scalar: Scalar) -> BuiltIn {
    // The runtime re-exports each of these crates under the name of the feature.
    let feature = match scalar {
        Scalar::F16 | Scalar::Bf16 => Some("half"),
        Scalar::F8E4M3 | Scalar::F8E5M2 => Some("float8"),
        _ => None,
    };
    let path = match feature {
        Some(crate_name) => format!("{RUNTIME}::{crate_name}::{}", scalar.name()),
        None if scalar == Scalar::Bool => format!("{RUNTIME}::Bool"),
        None => scalar.name().to_owned(),
    };
    BuiltIn { path, feature }
}

/// The runtime's type for a struct, if that is one of CUDA's vector types.
pub(super) fn vector(key: &str, definition: &Definition) -> Option<BuiltIn> {
    let half_pair = |name: &str| BuiltIn {
        path: format!("{RUNTIME}::{name}"),
        feature: Some("half"),
    };
    match key {
        "__half2" => return Some(half_pair("Half2")),
        "__nv_bfloat162" => return Some(half_pair("Bfloat162")),
        _ => {}
    }

    let (element, lanes) = vector_type(key)?;
    let Body::Fields(fields) = &definition.body else {
        return None;
    };
    let Type::Scalar(lane) = fields.first()?.ty else {
        return None;
    };
    if definition.align > MAX_VECTOR_ALIGN {
        return None;
    }

    // The runtime's `Long` always has 64 bits, but C++'s `long` has 32 on Windows.
    let has_32_bits = lane.size() == size_of::<i32>();
    let element = match element {
        "long" if has_32_bits => "int",
        "ulong" if has_32_bits => "uint",
        "longlong" => "long",
        "ulonglong" => "ulong",
        other => other,
    };
    Some(BuiltIn {
        path: format!("{RUNTIME}::{}{lanes}", camel(element)),
        feature: None,
    })
}
