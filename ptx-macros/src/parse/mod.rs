//! The first stage of `kernel!`: from tokens to [`syntax`](crate::syntax).
//!
//! Everything that is wrong whatever the compiled code may be is refused here.

mod annotated;
mod attributes;
mod clause;
mod contract;
mod function;
mod launcher;
mod param;
mod types;

pub(crate) use annotated::annotated;

use crate::syntax::{Block, Declaration, DeclarationKind, Head};
use attributes::Attributes;
use proc_macro2::Ident;
use quote::ToTokens;
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{Error, Result, Token, Type, parse::ParseStream};

/// Reads the contents of one `kernel!`.
pub(crate) fn block(input: ParseStream<'_>) -> Result<Block> {
    let mut hasher = DefaultHasher::new();
    input.cursor().token_stream().to_string().hash(&mut hasher);

    let mut declarations = Vec::new();
    let mut launchers = Vec::new();
    while !input.is_empty() {
        if launcher::is_next(input) {
            launchers.push(launcher::launcher(input)?);
        } else {
            declarations.push(declaration(input)?);
        }
    }
    Ok(Block {
        declarations,
        launchers,
        id: hasher.finish(),
    })
}

fn declaration(input: ParseStream<'_>) -> Result<Declaration> {
    let attributes = attributes::of_declaration(input)?;
    let visibility = input.parse()?;
    let mut contract = None;
    let (name, kind) = if input.peek(Token![mod]) {
        module(input, &attributes)?
    } else if input.peek(Token![static]) {
        variable(input, &attributes)?
    } else {
        let function = function::function(input, &attributes)?;
        contract = function.contract;
        (function.name, function.kind)
    };

    if !input.peek(Token![;]) {
        return Err(input.error("expected `;`: a declaration has no body, value or return type"));
    }
    input.parse::<Token![;]>()?;

    let head = Head {
        scope: attributes.scope,
        attributes: attributes.passed_on,
        symbol: attributes.symbol,
        sizes_only: attributes.sizes_only,
        contract,
        visibility,
        name,
    };
    Ok(Declaration { head, kind })
}

/// Reads `mod name`.
fn module(input: ParseStream<'_>, attributes: &Attributes) -> Result<(Ident, DeclarationKind)> {
    input.parse::<Token![mod]>()?;
    if attributes.symbol.is_some() || attributes.sizes_only || attributes.scope.min_arch.is_some() {
        return Err(input.error("a module is inferred whole, and takes only `#[module = \"…\"]`"));
    }
    let name = input.parse()?;
    refuse_function_attributes(attributes)?;
    Ok((name, DeclarationKind::Module))
}

/// Reads `static NAME: Type`.
fn variable(input: ParseStream<'_>, attributes: &Attributes) -> Result<(Ident, DeclarationKind)> {
    input.parse::<Token![static]>()?;
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    let ty = input.parse::<Type>()?.into_token_stream();
    refuse_function_attributes(attributes)?;
    Ok((name, DeclarationKind::Variable { ty }))
}

fn refuse_function_attributes(attributes: &Attributes) -> Result<()> {
    if let Some(contract) = &attributes.contract {
        return Err(Error::new_spanned(
            contract,
            "only a function can have a contract",
        ));
    }
    match &attributes.members {
        Some(list) => Err(Error::new_spanned(list, "only a function can be a family")),
        None => Ok(()),
    }
}
