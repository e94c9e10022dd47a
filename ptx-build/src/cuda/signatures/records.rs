//! The layout of structs and unions.

use super::{
    declarations::{Declared, Unit},
    declarator::Attributes,
    named_in, names,
};
use crate::cpp::lexer::Token;
use ptx_manifest::{Body, Definition, Field, MAX_NESTING, Type};

/// The type that `struct tag` names, which may not be defined yet.
pub(super) fn refer(unit: &mut Unit<'_>, tag: &str) -> Type {
    if let Some(scalar) = unit.abi.scalar_named(tag) {
        return Type::Scalar(scalar);
    }
    if !unit.known.types.contains_key(tag) {
        let definition = unit.abi.vector(tag).unwrap_or_else(|| {
            let name = names::demangle(tag);
            unknown(
                format!(
                    "the compiler keeps no definition of `{name}`, as no device code reads one"
                ),
                name,
            )
        });
        unit.known.types.insert(tag.into(), definition);
    }
    Type::Named(tag.into())
}

fn unknown(reason: String, name: String) -> Definition {
    Definition {
        name,
        size: 0,
        align: 1,
        body: Body::Unknown(reason),
    }
}

pub(super) fn define<'a>(
    unit: &mut Unit<'a>,
    key: &str,
    is_union: bool,
    members: &[&[Token<'a>]],
    attributes: Attributes,
    depth: usize,
) {
    let name = names::demangle(key);
    let members: Option<Vec<_>> = members
        .iter()
        .map(|tokens| unit.declaration(tokens, key, depth + 1))
        .collect();
    let laid_out = members
        .ok_or_else(|| format!("the compiler wrote `{name}` in a form that is not known"))
        .and_then(|members| lay_out(unit, key, is_union, &members, attributes));
    unit.known.types.insert(
        key.into(),
        laid_out.unwrap_or_else(|reason| unknown(reason, name)),
    );
}

fn lay_out(
    unit: &mut Unit<'_>,
    key: &str,
    is_union: bool,
    members: &[Declared],
    attributes: Attributes,
) -> Result<Definition, String> {
    let name = names::demangle(key);
    // Positions count bits; 128 of them cannot overflow.
    let (mut end, mut align, mut nesting) = (0u128, attributes.align.unwrap_or(1), 0);
    let (mut fields, mut opaque) = (Vec::new(), is_union || key == "CUtensorMap_st");
    for member in members {
        if member.name == "__vptr" || member.name.starts_with("__v_") {
            return Err(format!(
                "`{name}` has virtual functions or bases, which Rust cannot set up"
            ));
        }
        let (_, natural) = unit.known.measure(&member.ty)?;
        let size = c_size(unit, &member.ty);
        let natural = member.type_align.unwrap_or(natural);
        let limit = if attributes.packed || member.packed {
            Some(1)
        } else {
            unit.pack
        };
        let placed = natural
            .min(limit.unwrap_or(natural))
            .max(member.own_align.unwrap_or(1));
        let start = if is_union { 0 } else { end };
        let aligned = |to: u64| start.next_multiple_of(u128::from(to) * 8);
        let (start, len) = match member.bits.map(u128::from) {
            None => (aligned(placed), size * 8),
            Some(_) if unit.abi.microsoft => {
                return Err(format!("`{name}` has bit-fields in MSVC's layout"));
            }
            Some(0) => (aligned(natural), 0),
            Some(bits)
                if limit.is_none() && start % (u128::from(natural) * 8) + bits > size * 8 =>
            {
                (aligned(natural), bits)
            }
            Some(bits) => (start, bits),
        };
        end = end.max(start + len);
        opaque |= member.bits.is_some();
        if member.bits.is_none() || !member.name.is_empty() {
            align = align.max(placed);
        }
        if len > 0 && !names::is_padding(&member.name) && holds_data(unit, &member.ty) {
            let inner = named_in(&member.ty).filter(|_| !points(&member.ty));
            nesting = nesting.max(
                inner
                    .and_then(|inner| unit.nesting.get(inner))
                    .map_or(0, |inner| inner + 1),
            );
            let offset = (start / 8) as u64;
            fields.push(Field {
                name: names::field(&member.name),
                offset,
                ty: member.ty.clone(),
            });
        }
    }
    let size = end.next_multiple_of(u128::from(align) * 8);
    // The compiler pads to the true size, which shows whether the fields were placed as it did.
    if !is_union
        && size != end
        && members
            .last()
            .is_some_and(|last| last.name.contains("dummy_end_padding"))
    {
        return Err(format!(
            "the fields of `{name}` do not add up to the size that the compiler gives it"
        ));
    }
    if nesting >= MAX_NESTING || size >= 1 << 50 {
        return Err(format!(
            "`{name}` is too large, or nested more than {MAX_NESTING} deep"
        ));
    }
    let size = (size / 8) as u64;
    unit.c_sizes.insert(key.into(), size);
    unit.nesting.insert(key.into(), nesting);
    let size = if members.is_empty() { align } else { size };
    Ok(Definition {
        name,
        size,
        align,
        body: if opaque {
            Body::Opaque
        } else {
            Body::Fields(fields)
        },
    })
}

fn c_size(unit: &Unit<'_>, ty: &Type) -> u128 {
    match ty {
        Type::Array { of, len } => (c_size(unit, of) * u128::from(*len)).min(u64::MAX.into()),
        Type::Named(key) if unit.c_sizes.contains_key(key) => unit.c_sizes[key].into(),
        _ => unit.known.measure(ty).map_or(0, |(size, _)| size.into()),
    }
}

fn holds_data(unit: &Unit<'_>, ty: &Type) -> bool {
    match ty {
        Type::Array { of, .. } => holds_data(unit, of),
        _ => unit.known.has_data(ty),
    }
}

fn points(ty: &Type) -> bool {
    match ty {
        Type::Array { of, .. } => points(of),
        _ => matches!(ty, Type::Pointer { .. }),
    }
}
