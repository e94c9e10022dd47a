//! Declarations as they were written: what `parse` returns.

use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{Arch, bindings::Passing};
use syn::{LitStr, TypeParam, Visibility};

/// The contents of one `kernel!`.
pub(crate) struct Block {
    pub(crate) declarations: Vec<Declaration>,
    /// A hash of the tokens, which keeps the helper items of two blocks in one Rust module apart.
    pub(crate) id: u64,
}

/// One `fn`, `static` or `mod`.
pub(crate) struct Declaration {
    pub(crate) head: Head,
    pub(crate) kind: DeclarationKind,
}

/// What every kind of declaration has: its attributes, its visibility and its name.
pub(crate) struct Head {
    pub(crate) scope: Scope,
    /// Documentation and other attributes, which are passed on to the generated item.
    pub(crate) attributes: TokenStream,
    /// The C++ name from `#[symbol = "…"]`.
    pub(crate) symbol: Option<LitStr>,
    /// Whether it has `#[unsafe(sizes_only)]`.
    pub(crate) sizes_only: bool,
    pub(crate) visibility: Visibility,
    pub(crate) name: Ident,
}

/// The attributes that say where and when a name exists. A family's members may have them too.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    /// The `#[cfg]` attributes, which every generated item repeats.
    pub(crate) cfgs: TokenStream,
    pub(crate) module: Option<LitStr>,
    pub(crate) min_arch: Option<Arch>,
}

pub(crate) enum DeclarationKind {
    /// A function that stands for one kernel.
    Kernel { params: Vec<Param> },
    /// A function whose symbol is a pattern, and whose caller picks a kernel by name.
    Set { params: Vec<Param> },
    /// A function whose type parameters pick a kernel.
    Family(Family),
    /// A `static`.
    Variable { ty: TokenStream },
    /// A `mod`, whose contents are inferred.
    Module,
}

pub(crate) struct Family {
    pub(crate) generics: Vec<TypeParam>,
    pub(crate) members: Vec<Member>,
    pub(crate) params: Vec<Param>,
}

/// One `f32 = "add_f32"` of a family's `#[symbol(…)]`.
pub(crate) struct Member {
    /// The declaration's scope, with the member's own attributes applied to it.
    pub(crate) scope: Scope,
    /// One type for each of the family's type parameters.
    pub(crate) key: Vec<TokenStream>,
    pub(crate) symbol: LitStr,
}

pub(crate) struct Param {
    pub(crate) name: Ident,
    /// The whole type as it was written, which errors underline.
    pub(crate) written: TokenStream,
    /// The type of the value, or of the slice's elements.
    pub(crate) ty: TokenStream,
    pub(crate) passing: Passing,
    /// Whether the slice is inside an `Option`.
    pub(crate) optional: bool,
    /// Whether it has `#[unsafe(read_only)]`.
    pub(crate) read_only: bool,
    /// Whether it has `#[unsafe(cast)]`.
    pub(crate) cast: bool,
}
