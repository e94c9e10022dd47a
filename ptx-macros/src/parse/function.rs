//! Reads `unsafe fn`, and tells a kernel from a set and a family.

use super::{
    attributes::{Attributes, add_to_scope},
    contract::{Subject, contract},
    param::param,
    types::ungrouped,
};
use crate::{
    contract::Contract,
    syntax::{DeclarationKind, Family, Member, Param, Scope},
};
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{bindings::capitals, cpp_name::hole_names, join};
use quote::ToTokens;
use syn::{
    Attribute, Error, Generics, LitStr, Result, Token, Type, TypeParam, ext::IdentExt,
    parse::ParseStream, punctuated::Punctuated,
};

pub(super) struct Function {
    pub(super) name: Ident,
    pub(super) kind: DeclarationKind,
    pub(super) contract: Option<Contract>,
}

/// Reads `unsafe fn name<T>(params)`. A contract makes the `unsafe` optional.
pub(super) fn function(input: ParseStream<'_>, attributes: &Attributes) -> Result<Function> {
    if input.peek(Token![fn]) && attributes.contract.is_none() {
        return Err(input.error(
            "expected `unsafe fn`: a kernel can index out of bounds. For a safe function, say what \
             it needs in `#[unsafe(contract(…))]`",
        ));
    }
    if !input.peek(Token![unsafe]) && !input.peek(Token![fn]) {
        return Err(input.error("expected `unsafe fn`, `static` or `mod`"));
    }
    let is_unsafe = input.parse::<Option<Token![unsafe]>>()?.is_some();
    input.parse::<Token![fn]>()?;

    let name: Ident = input.parse()?;
    let generics: Generics = input.parse()?;
    let plain_name = name.unraw().to_string();
    if plain_name == capitals(&plain_name) {
        let message =
            "the handle takes this name in capitals; use lower case, with `#[symbol = \"…\"]`";
        return Err(Error::new_spanned(name, message));
    }

    let list;
    syn::parenthesized!(list in input);
    let params = Punctuated::<Param, Token![,]>::parse_terminated_with(&list, param)?;
    let params: Vec<Param> = params.into_iter().collect();
    let contract = contract(
        attributes.contract.as_ref(),
        &params,
        Subject::Kernel,
        is_unsafe,
    )?;
    let kind = classify(attributes, &generics, params)?;
    Ok(Function {
        name,
        kind,
        contract,
    })
}

pub(super) fn classify(
    attributes: &Attributes,
    generics: &Generics,
    params: Vec<Param>,
) -> Result<DeclarationKind> {
    let type_params: Vec<TypeParam> = generics.type_params().cloned().collect();
    if type_params.len() != generics.params.len() {
        let message = "a family takes only type parameters";
        return Err(Error::new_spanned(generics, message));
    }

    let Some(list) = &attributes.members else {
        if !type_params.is_empty() {
            let message = "list the family's members, as in \
                           `#[symbol(f32 = \"add_f32\", f64 = \"add_f64\")]`";
            return Err(Error::new_spanned(generics, message));
        }
        if let Some(symbol) = &attributes.symbol
            && let holes = holes_of(symbol)?
            && !holes.is_empty()
        {
            return Ok(DeclarationKind::Instances { holes, params });
        }
        return Ok(match &attributes.symbol {
            Some(symbol) if is_pattern(&symbol.value()) => DeclarationKind::Set { params },
            _ => DeclarationKind::Kernel { params },
        });
    };

    if type_params.is_empty() {
        let message = "a family needs a type parameter, as in `fn add<T>`";
        return Err(Error::new_spanned(list, message));
    }
    let members = list.parse_args_with(|input: ParseStream<'_>| {
        members(input, &attributes.scope, type_params.len())
    })?;
    let holes = common_holes(&members)?;
    let family = Family {
        generics: type_params,
        members,
        params,
    };
    Ok(if holes.is_empty() {
        DeclarationKind::Family(family)
    } else {
        DeclarationKind::InstanceFamily { holes, family }
    })
}

/// The names of a symbol's holes.
fn holes_of(symbol: &LitStr) -> Result<Vec<String>> {
    let text = symbol.value();
    let holes = Vec::from_iter(hole_names(&text).into_iter().map(String::from));
    if !holes.is_empty() && is_pattern(&text) {
        let message = "a symbol has either holes or a `*`; write a hole such as `{n}` for a value";
        return Err(Error::new_spanned(symbol, message));
    }
    Ok(holes)
}

/// The holes in the order of the first member. The others may have them in any order.
fn common_holes(members: &[Member]) -> Result<Vec<String>> {
    let Some(first) = members.first() else {
        return Ok(Vec::new());
    };
    let holes = holes_of(&first.symbol)?;
    for member in members {
        let own = holes_of(&member.symbol)?;
        if own.len() != holes.len() || own.iter().any(|hole| !holes.contains(hole)) {
            let message = format!(
                "every member needs the same holes, but this has [{}] and the first has [{}]",
                join(own),
                join(holes)
            );
            return Err(Error::new_spanned(&member.symbol, message));
        }
    }
    Ok(holes)
}

/// Whether a symbol has a wildcard. The `*` of a pointer type, as in `copy<float*>`, is not one.
fn is_pattern(symbol: &str) -> bool {
    symbol.match_indices('*').any(|(position, _)| {
        let before = &symbol[..position];
        let opened = before.matches(['<', '(']).count();
        let closed = before.matches(['>', ')']).count();
        let starts_an_argument = before.trim_end().ends_with(['<', ',']);
        opened == closed || starts_an_argument
    })
}

/// Reads the inside of `#[symbol(…)]` for a family with `arity` type parameters.
fn members(input: ParseStream<'_>, family_scope: &Scope, arity: usize) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    while !input.is_empty() {
        let mut scope = family_scope.clone();
        for attribute in Attribute::parse_outer(input)? {
            if !add_to_scope(&mut scope, &attribute)? {
                let message = "a member takes only `#[cfg]`, `#[module]` and `#[min_arch]`";
                return Err(Error::new_spanned(attribute, message));
            }
        }
        let key = key(&input.parse()?, arity)?;
        input.parse::<Token![=]>()?;
        let symbol = input.parse()?;
        members.push(Member { scope, key, symbol });

        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(members)
}

/// Splits a member's key into one type for each type parameter.
fn key(written: &Type, arity: usize) -> Result<Vec<TokenStream>> {
    match ungrouped(written) {
        only if arity == 1 => Ok(vec![only.to_token_stream()]),
        Type::Tuple(tuple) if tuple.elems.len() == arity => {
            Ok(tuple.elems.iter().map(Type::to_token_stream).collect())
        }
        other => {
            let message = format!("expected a tuple of {arity} types, one for each type parameter");
            Err(Error::new_spanned(other, message))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_pattern;

    #[test]
    fn a_pointer_is_not_a_wildcard() {
        for symbol in ["add_*", "sum<*>", "sum<float, *>", "sum<float*>*"] {
            assert!(is_pattern(symbol), "{symbol}");
        }
        for symbol in ["add", "copy<float*>", "scale(const float *, int)"] {
            assert!(!is_pattern(symbol), "{symbol}");
        }
    }
}
