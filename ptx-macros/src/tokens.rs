//! Questions about tokens that several of the macros ask.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::{Attribute, Meta};

/// Whether an identifier occurs anywhere in the tokens.
pub(crate) fn mentions(tokens: &TokenStream, name: &Ident) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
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
