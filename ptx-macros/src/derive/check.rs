//! Decides whether a type has a layout that C++ can share, and which bit patterns it allows.

use super::parse::Attributes;
use quote::ToTokens;
use syn::{Data, DataEnum, DataStruct, DeriveInput, Error, Member, Result, Type};

/// A type that can be a `DeviceType`.
pub(super) struct Checked<'a> {
    pub(super) shape: Shape,
    /// The fields that hold data.
    pub(super) fields: Vec<Field<'a>>,
    /// The types of the fields that are named like `PhantomData`, which C++ does not have.
    pub(super) phantoms: Vec<&'a Type>,
    pub(super) valid_bits: ValidBits,
}

pub(super) struct Field<'a> {
    pub(super) member: Member,
    pub(super) ty: &'a Type,
}

/// How a type is compared with a C++ one.
pub(super) enum Shape {
    /// Field by field.
    Struct,
    /// As its only field.
    Transparent,
    /// By size and alignment alone.
    Union,
    /// As an integer. `align` can make the enum larger than that, so with it the integer is kept.
    Enum {
        signed: bool,
        aligned_integer: Option<Box<Type>>,
    },
}

/// Which bit patterns are values of a type, provided that they are values of its fields.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ValidBits {
    /// None is known to be, so only Rust code may make a value.
    Unknown,
    /// All zeroes.
    Zero,
    /// Every pattern.
    Any,
}

pub(super) fn device_type<'a>(
    input: &'a DeriveInput,
    attributes: &Attributes,
) -> Result<Checked<'a>> {
    let has_repr = |wanted: &str| attributes.reprs.iter().any(|repr| repr == wanted);
    let is_transparent = has_repr("transparent");

    let mut checked = match &input.data {
        Data::Struct(data) if data.fields.is_empty() || has_repr("C") || is_transparent => {
            structure(data, is_transparent)
        }
        Data::Union(data) if has_repr("C") => {
            let mut fields = Vec::new();
            for field in &data.fields.named {
                let member = field.ident.clone().map(Member::Named);
                let ty = &field.ty;
                fields.extend(member.map(|member| Field { member, ty }));
            }
            Checked {
                shape: Shape::Union,
                fields,
                phantoms: Vec::new(),
                valid_bits: ValidBits::Any,
            }
        }
        Data::Struct(_) | Data::Union(_) => {
            let message = "add `#[repr(C)]`, since Rust may otherwise reorder the fields";
            return Err(Error::new_spanned(&input.ident, message));
        }
        Data::Enum(data) => enumeration(input, data, &attributes.reprs)?,
    };
    if attributes.read_only {
        checked.valid_bits = ValidBits::Unknown;
    }
    Ok(checked)
}

fn structure(data: &DataStruct, is_transparent: bool) -> Checked<'_> {
    let mut fields = Vec::new();
    let mut phantoms = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        let ty = &field.ty;
        if is_named_phantom_data(ty) {
            phantoms.push(ty);
        } else {
            fields.push(Field { member, ty });
        }
    }
    let shape = if is_transparent && fields.len() == 1 {
        Shape::Transparent
    } else {
        Shape::Struct
    };
    Checked {
        shape,
        fields,
        phantoms,
        valid_bits: ValidBits::Any,
    }
}

fn is_named_phantom_data(ty: &Type) -> bool {
    let Type::Path(ty) = ty else {
        return false;
    };
    let last = ty.path.segments.last();
    last.is_some_and(|segment| segment.ident == "PhantomData")
}

fn enumeration<'a>(input: &DeriveInput, data: &DataEnum, reprs: &[String]) -> Result<Checked<'a>> {
    for variant in &data.variants {
        if !variant.fields.is_empty() {
            let message = "C++ has no enum with fields; use a struct with a tag";
            return Err(Error::new_spanned(variant, message));
        }
    }

    // `#[repr(C)]` gives an enum the size of C's `int`.
    let is_integer = |repr: &&String| *repr == "C" || repr.starts_with(['i', 'u']);
    let Some(integer) = reprs.iter().find(is_integer) else {
        let message = "add `#[repr(i32)]`, or the integer that the C++ enum has";
        return Err(Error::new_spanned(&input.ident, message));
    };
    let signed = !integer.starts_with('u');
    let mut aligned_integer = None;
    if reprs.iter().any(|repr| repr.starts_with("align")) {
        let path = match integer.as_str() {
            "C" => "::core::ffi::c_int".into(),
            primitive => format!("::core::primitive::{primitive}"),
        };
        aligned_integer = Some(syn::parse_str(&path)?);
    }

    let valid_bits = if has_zero_variant(data) {
        ValidBits::Zero
    } else {
        ValidBits::Unknown
    };
    Ok(Checked {
        shape: Shape::Enum {
            signed,
            aligned_integer: aligned_integer.map(Box::new),
        },
        fields: Vec::new(),
        phantoms: Vec::new(),
        valid_bits,
    })
}

/// A macro cannot evaluate discriminants, so this finds only a zero that is plain to see.
fn has_zero_variant(data: &DataEnum) -> bool {
    let mut variants = data.variants.iter().enumerate();
    variants.any(|(position, variant)| match &variant.discriminant {
        Some((_, value)) => value.to_token_stream().to_string() == "0",
        None => position == 0,
    })
}
