//! Reads the attributes that `kernel!` gives a meaning to.

use crate::{foreign::ForeignTypes, syntax::Scope};
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::join;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::{
    Attribute, Error, LitStr, Meta, MetaList, Result, Token, Type, ext::IdentExt,
    meta::ParseNestedMeta, parse::ParseStream, punctuated::Punctuated,
};

/// The attributes before a declaration, sorted by what they mean.
#[derive(Default)]
pub(super) struct Attributes {
    pub(super) scope: Scope,
    /// The text of `#[symbol = "…"]`.
    pub(super) symbol: Option<LitStr>,
    /// A family's `#[symbol(…)]`, which cannot be read until its type parameters are known.
    pub(super) members: Option<Attribute>,
    /// What `#[hole(…)]` lists for each name.
    pub(super) words: Vec<(Ident, Vec<String>)>,
    /// The pairs of `#[types(…)]`.
    pub(super) types: Vec<(LitStr, Type)>,
    pub(super) host_only: bool,
    pub(super) sizes_only: bool,
    pub(super) foreign: ForeignTypes,
    /// The `contract(…)`, which cannot be read until the parameters are known.
    pub(super) contract: Option<MetaList>,
    /// Those that mean nothing here, such as documentation.
    pub(super) passed_on: TokenStream,
}

/// A word inside `#[unsafe(…)]`, with which the user vouches for something that is not checked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Promise {
    SizesOnly,
    ReadOnly,
    Cast,
    Unchecked,
}

impl Promise {
    fn word(self) -> &'static str {
        match self {
            Self::SizesOnly => "sizes_only",
            Self::ReadOnly => "read_only",
            Self::Cast => "cast",
            Self::Unchecked => "unchecked",
        }
    }
}

pub(super) fn of_declaration(input: ParseStream<'_>) -> Result<Attributes> {
    let mut written = Attribute::parse_outer(input)?;
    let mut attributes = Attributes {
        foreign: ForeignTypes::default().with_listed(&mut written)?,
        ..Attributes::default()
    };
    for attribute in written {
        if attribute.path().is_ident("symbol") {
            if attributes.symbol.is_some() || attributes.members.is_some() {
                let message = "a declaration takes one `#[symbol]`";
                return Err(Error::new_spanned(attribute, message));
            }
            match attribute.meta {
                Meta::List(_) => attributes.members = Some(attribute),
                _ => attributes.symbol = Some(string_value(&attribute)?),
            }
            continue;
        }
        if attribute.path().is_ident("hole") {
            attribute.parse_nested_meta(|list| add_words(&mut attributes.words, &list))?;
            continue;
        }
        if attribute.path().is_ident("types") {
            let pairs = |list: ParseStream<'_>| list.parse_terminated(type_pair, Token![,]);
            attributes.types.extend(attribute.parse_args_with(pairs)?);
            continue;
        }
        if attribute.path().is_ident("host_only") {
            attribute.meta.require_path_only()?;
            attributes.host_only = true;
            continue;
        }
        if add_to_scope(&mut attributes.scope, &attribute)? {
            continue;
        }
        if let Some(contract) = contract_in(&attribute)? {
            if attributes.contract.replace(contract).is_some() {
                return Err(Error::new_spanned(
                    attribute,
                    "a declaration takes one contract",
                ));
            }
            continue;
        }
        match promises(&attribute, &[Promise::SizesOnly])? {
            Some(made) => attributes.sizes_only |= made.contains(&Promise::SizesOnly),
            None => attribute.to_tokens(&mut attributes.passed_on),
        }
    }
    Ok(attributes)
}

/// Reads `"cpp::Name" = rust::Type`.
fn type_pair(input: ParseStream<'_>) -> Result<(LitStr, Type)> {
    let name = input.parse()?;
    input.parse::<Token![=]>()?;
    Ok((name, input.parse()?))
}

/// Reads `name = ["word", …]`.
fn add_words(lists: &mut Vec<(Ident, Vec<String>)>, list: &ParseNestedMeta<'_>) -> Result<()> {
    let name = list.path.require_ident()?.unraw();
    let value = list.value()?;
    let inside;
    syn::bracketed!(inside in value);
    let literals = Punctuated::<LitStr, Token![,]>::parse_terminated(&inside)?;
    let words = Vec::from_iter(literals.iter().map(LitStr::value));
    let has_repeats = BTreeSet::from_iter(&words).len() < words.len();
    if words.is_empty() || has_repeats || lists.iter().any(|(known, _)| *known == name) {
        return Err(list.error("a hole takes one list, of at least one word and each word once"));
    }
    lists.push((name, words));
    Ok(())
}

/// The inside of `#[unsafe(contract(…))]`. Other attributes give `None`.
fn contract_in(attribute: &Attribute) -> Result<Option<MetaList>> {
    if attribute.path().is_ident("contract") {
        let message = "nothing checks a contract against the kernel, so it is a promise: \
                       `#[unsafe(contract(…))]`";
        return Err(Error::new_spanned(attribute, message));
    }
    let starts_with_contract = |input: ParseStream<'_>| {
        let first: Ident = input.parse()?;
        input.parse::<TokenStream>()?;
        Ok(first == "contract")
    };
    if attribute.path().is_ident("unsafe")
        && attribute
            .parse_args_with(starts_with_contract)
            .unwrap_or(false)
    {
        return attribute.parse_args().map(Some);
    }
    Ok(None)
}

/// Applies `#[cfg]`, `#[module]` or `#[min_arch]`. Returns false for any other attribute.
pub(super) fn add_to_scope(scope: &mut Scope, attribute: &Attribute) -> Result<bool> {
    let Some(name) = attribute.path().get_ident() else {
        return Ok(false);
    };
    match name.to_string().as_str() {
        "cfg" => attribute.to_tokens(&mut scope.cfgs),
        "module" => scope.module = Some(string_value(attribute)?),
        "min_arch" => {
            let literal = string_value(attribute)?;
            match literal.value().parse() {
                Ok(arch) => scope.min_arch = Some(arch),
                Err(error) => return Err(Error::new_spanned(literal, error)),
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Removes each `#[unsafe(…)]`, whose words must be among `allowed`, and returns those words.
pub(super) fn take_promises(
    attributes: &mut Vec<Attribute>,
    allowed: &[Promise],
) -> Result<Vec<Promise>> {
    let mut promises = Vec::new();
    for attribute in std::mem::take(attributes) {
        match self::promises(&attribute, allowed)? {
            Some(made) => promises.extend(made),
            None => attributes.push(attribute),
        }
    }
    Ok(promises)
}

/// Reads `#[unsafe(…)]`, whose words must be among `allowed`. Other attributes give `None`.
fn promises(attribute: &Attribute, allowed: &[Promise]) -> Result<Option<Vec<Promise>>> {
    let path = attribute.path();
    if allowed.iter().any(|promise| path.is_ident(promise.word())) {
        let message = format!(
            "this turns a check off, so it is written inside `unsafe`: {}",
            spell(allowed)
        );
        return Err(Error::new_spanned(attribute, message));
    }
    if !path.is_ident("unsafe") {
        return Ok(None);
    }

    let mut made = Vec::new();
    for word in attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)? {
        let Some(&promise) = allowed.iter().find(|promise| word == promise.word()) else {
            let message = format!("expected {} here", spell(allowed));
            return Err(Error::new_spanned(word, message));
        };
        made.push(promise);
    }
    Ok(Some(made))
}

fn spell(promises: &[Promise]) -> String {
    let as_attribute = |promise: &Promise| format!("`#[unsafe({})]`", promise.word());
    join(promises.iter().map(as_attribute))
}

/// The string of `#[name = "…"]`.
fn string_value(attribute: &Attribute) -> Result<LitStr> {
    let value = &attribute.meta.require_name_value()?.value;
    syn::parse2(value.to_token_stream())
}
