//! Reads one parameter of a function.

use super::{
    attributes::{self, Promise},
    clause::expression,
    types::{optional_reference, ungrouped},
};
use crate::syntax::Param;
use ptx_manifest::bindings::Passing;
use quote::ToTokens;
use syn::{Attribute, Error, Result, Token, Type, parse::ParseStream};

pub(super) fn param(input: ParseStream<'_>) -> Result<Param> {
    let promises = promises(input)?;
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    let written: Type = input.parse()?;

    let computed = match input.parse::<Option<Token![=]>>()? {
        Some(_) => Some(expression(input)?),
        None => None,
    };

    let inside_option = optional_reference(&written);
    let (passing, ty) = split_slice(inside_option.unwrap_or(ungrouped(&written)))?;
    let read_only = promises.contains(&Promise::ReadOnly);
    if read_only && passing != Passing::In {
        let message = "`#[unsafe(read_only)]` is for a `&[T]`";
        return Err(Error::new_spanned(written, message));
    }

    Ok(Param {
        name,
        written: written.to_token_stream(),
        ty: ty.to_token_stream(),
        passing,
        optional: inside_option.is_some(),
        read_only,
        cast: promises.contains(&Promise::Cast),
        computed,
    })
}

/// Reads the attributes. Documentation is dropped, since Rust allows none on a parameter.
fn promises(input: ParseStream<'_>) -> Result<Vec<Promise>> {
    let mut promises = Vec::new();
    for attribute in Attribute::parse_outer(input)? {
        match attributes::promises(&attribute, &[Promise::ReadOnly, Promise::Cast])? {
            Some(made) => promises.extend(made),
            None if attribute.path().is_ident("doc") => {}
            None => {
                let message = "a parameter takes only `#[unsafe(read_only)]` and `#[unsafe(cast)]`";
                return Err(Error::new_spanned(attribute, message));
            }
        }
    }
    Ok(promises)
}

/// How a type is passed, with the slice's element type or else the type itself.
fn split_slice(ty: &Type) -> Result<(Passing, &Type)> {
    let Type::Reference(reference) = ty else {
        return Ok((Passing::Value, ty));
    };
    let Type::Slice(slice) = ungrouped(&reference.elem) else {
        let message = "a buffer is declared as a slice: `&[T]` or `&mut [T]`";
        return Err(Error::new_spanned(reference, message));
    };
    let passing = match reference.mutability {
        Some(_) => Passing::Out,
        None => Passing::In,
    };
    Ok((passing, &slice.elem))
}
