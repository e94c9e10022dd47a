//! The first stage of the macros: from tokens to [`syntax`](crate::syntax).
//!
//! Everything that is wrong whatever the compiled code may be is refused here.

mod annotated;
mod attributes;
mod clause;
mod contract;
mod function;
mod param;
mod symbols;
pub(crate) mod types;

pub(crate) use annotated::{annotated, take_cast};

use crate::syntax::{Block, Declaration, Kind, Param, Symbol};
use attributes::Attributes;
use proc_macro2::Ident;
use quote::ToTokens;
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{Error, LitStr, Result, Token, Type, Visibility, ext::IdentExt, parse::ParseStream};

/// Reads the contents of one `kernel!`.
pub(crate) fn block(input: ParseStream<'_>) -> Result<Block> {
    let mut hasher = DefaultHasher::new();
    input.cursor().token_stream().to_string().hash(&mut hasher);

    let mut declarations = Vec::new();
    while !input.is_empty() {
        let attributes = attributes::of_declaration(input)?;
        let visibility = input.parse()?;
        let is_value = input.peek(Token![static]) || input.peek(Token![const]);
        let declaration = if is_value || input.peek(Token![mod]) {
            module_or_value(input, &attributes, visibility)?
        } else {
            function::function(input, &attributes, visibility)?
        };
        if input.parse::<Option<Token![;]>>()?.is_none() {
            let message =
                "expected `;`: a declaration has no body or value, and a kernel no result";
            return Err(input.error(message));
        }
        if declaration.kind != Kind::Launcher && !attributes.foreign.is_empty() {
            let message = "only a launcher takes `sizes_only` with a list; device code needs a \
                           type that derives `DeviceType`";
            return Err(Error::new_spanned(&declaration.name, message));
        }
        if let Some((name, _)) = attributes.types.first()
            && declaration.kind != Kind::Module
        {
            return Err(Error::new_spanned(name, "only a `mod` takes `#[types]`"));
        }
        if declaration.kind != Kind::Launcher && attributes.host_only {
            let message = "only a launcher takes `#[host_only]`";
            return Err(Error::new_spanned(&declaration.name, message));
        }
        declarations.push(Declaration {
            host_only: attributes.host_only,
            attributes: attributes.passed_on,
            sizes_only: attributes.sizes_only,
            foreign: attributes.foreign,
            ..declaration
        });
    }
    Ok(Block {
        declarations,
        id: hasher.finish(),
    })
}

/// Reads `mod name`, `static NAME: Type` or `const NAME: Type`.
fn module_or_value(
    input: ParseStream<'_>,
    attributes: &Attributes,
    visibility: Visibility,
) -> Result<Declaration> {
    if let Some(contract) = &attributes.contract {
        let message = "only a function can have a contract";
        return Err(Error::new_spanned(contract, message));
    }
    if let Some(list) = &attributes.members {
        return Err(Error::new_spanned(list, "only a function can be a family"));
    }
    if let Some((name, _)) = attributes.words.first() {
        return Err(Error::new_spanned(name, "only a function can have a hole"));
    }
    let scope = attributes.scope.clone();

    if input.parse::<Option<Token![mod]>>()?.is_some() {
        if attributes.symbol.is_some() || attributes.sizes_only || scope.min_arch.is_some() {
            let message = "a module is inferred whole, and takes only `#[module]` and `#[types]`";
            return Err(input.error(message));
        }
        let name: Ident = input.parse()?;
        let symbol = Symbol::new(attributes.scope.module.as_ref(), &name, scope);
        let pair = |(cpp, rust): &(LitStr, Type)| {
            (
                cpp.clone(),
                Param::new(name.clone(), rust.to_token_stream()),
            )
        };
        let (types, params) = attributes.types.iter().map(pair).unzip();
        return Ok(Declaration {
            params,
            types,
            ..Declaration::new(Kind::Module, visibility, name, symbol)
        });
    }

    let kind = match input.call(Ident::parse_any)? == "const" {
        true => Kind::Constant,
        false => Kind::Variable,
    };
    if kind == Kind::Constant && (attributes.sizes_only || scope.min_arch.is_some()) {
        let message =
            "a constant has one value on all targets, and takes only `#[symbol]` and `#[module]`";
        return Err(input.error(message));
    }
    let name: Ident = input.parse()?;
    input.parse::<Token![:]>()?;
    let ty = input.parse::<Type>()?.into_token_stream();
    let symbol = Symbol::new(attributes.symbol.as_ref(), &name, scope);
    Ok(Declaration {
        params: vec![Param::new(name.clone(), ty)],
        ..Declaration::new(kind, visibility, name, symbol)
    })
}
