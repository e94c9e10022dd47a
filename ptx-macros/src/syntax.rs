//! Declarations as they were written.

use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{Arch, bindings::Passing};
use syn::{LitStr, TypeParam, Visibility};

/// The contents of one `kernel!`.
pub(crate) struct Block {
    pub(crate) items: Vec<Item>,
    /// Differs between the blocks of one Rust module.
    pub(crate) id: u64,
}

pub(crate) struct Item {
    pub(crate) scope: Scope,
    /// Documentation and other attributes, which the generated items get.
    pub(crate) attributes: TokenStream,
    pub(crate) symbol: Option<LitStr>,
    pub(crate) sizes_only: bool,
    pub(crate) visibility: Visibility,
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
}

/// The attributes that a declaration and each member of a family may have.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) cfgs: TokenStream,
    pub(crate) module: Option<LitStr>,
    pub(crate) min_arch: Option<Arch>,
}

pub(crate) enum Kind {
    Kernel(Vec<Param>),
    Set(Vec<Param>),
    Family {
        generics: Vec<TypeParam>,
        members: Vec<Member>,
        params: Vec<Param>,
    },
    Variable(TokenStream),
    Module,
}

pub(crate) struct Member {
    /// Includes that of the declaration.
    pub(crate) scope: Scope,
    /// One type for each of the family's type parameters.
    pub(crate) key: Vec<TokenStream>,
    pub(crate) symbol: LitStr,
}

pub(crate) struct Param {
    pub(crate) name: Ident,
    /// The whole type, which errors underline.
    pub(crate) written: TokenStream,
    /// The type of the value, or of the slice's elements.
    pub(crate) ty: TokenStream,
    pub(crate) passing: Passing,
    pub(crate) optional: bool,
    pub(crate) read_only: bool,
    pub(crate) cast: bool,
}

/// Whether an identifier occurs anywhere in the tokens.
pub(crate) fn mentions(tokens: &TokenStream, name: &Ident) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(ident) => ident == *name,
        proc_macro2::TokenTree::Group(group) => mentions(&group.stream(), name),
        _ => false,
    })
}
