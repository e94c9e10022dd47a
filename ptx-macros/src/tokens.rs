//! Helpers for tokens that several of the macros need.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use std::hash::{DefaultHasher, Hasher};
use syn::{Attribute, Error, Meta, Result};

/// A hygienic name, which none of the user's parameters can hide.
pub(crate) fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// A number that is the same for two names if they differ only in case and underscores.
pub(crate) fn name_key(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(name.replace('_', "").to_lowercase().as_bytes());
    hasher.finish()
}

/// A `panic!` that rustc reports as lying from `start` to `end`.
///
/// Stable Rust cannot join two spans, but rustc underlines a macro call from its first token to
/// its last.
pub(crate) fn panic_at(start: Span, end: Span, message: &TokenStream) -> TokenStream {
    let mut arguments = Group::new(Delimiter::Parenthesis, quote!("{}", #message));
    arguments.set_span(end);
    quote_spanned!(start=> ::core::panic! #arguments)
}

/// A `panic!` whose error underlines these tokens.
pub(crate) fn panic_under(tokens: &TokenStream, message: &TokenStream) -> TokenStream {
    let mut spans = tokens.clone().into_iter().map(|token| token.span());
    let start = spans.next().unwrap_or_else(Span::call_site);
    let end = spans.last().unwrap_or(start);
    panic_at(start, end, message)
}

/// The `#[cfg]` attributes among these.
pub(crate) fn cfgs_among(attributes: &[Attribute]) -> TokenStream {
    let is_cfg = |attribute: &&Attribute| attribute.path().is_ident("cfg");
    let cfgs = attributes.iter().filter(is_cfg);
    quote!(#(#cfgs)*)
}

/// Whether an identifier occurs anywhere in the tokens.
pub(crate) fn mentions(tokens: &TokenStream, name: &Ident) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// Whether there is `#[helper(word)]`. Any other word is refused, so that no misspelling is ignored.
pub(crate) fn has_helper(attributes: &[Attribute], helper: &str, word: &str) -> Result<bool> {
    let mut is_found = false;
    for attribute in attributes
        .iter()
        .filter(|each| each.path().is_ident(helper))
    {
        is_found = attribute
            .parse_args()
            .is_ok_and(|given: Ident| given == word);
        if !is_found {
            let message = format!("expected `#[{helper}({word})]`");
            return Err(Error::new_spanned(attribute, message));
        }
    }
    Ok(is_found)
}

/// The words of every `#[repr(…)]`.
pub(crate) fn reprs(attributes: &[Attribute]) -> Vec<String> {
    let mut words = Vec::new();
    for attribute in attributes {
        if let Meta::List(list) = &attribute.meta
            && list.path.is_ident("repr")
        {
            words.extend(list.tokens.clone().into_iter().map(word));
        }
    }
    words
}

/// The text of a token, without the invisible brackets that `macro_rules!` puts around a fragment.
fn word(token: TokenTree) -> String {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            group.stream().to_string()
        }
        other => other.to_string(),
    }
}
