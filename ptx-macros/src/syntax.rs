//! Declarations as they were written: what `parse` returns.

use crate::{contract::Contract, foreign::ForeignTypes};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::{Arch, bindings::Passing};
use syn::{DeriveInput, Error, Expr, LitStr, TypeParam, Visibility, ext::IdentExt, token::Brace};

/// The contents of one `kernel!`.
pub(crate) struct Block {
    pub(crate) declarations: Vec<Declaration>,
    /// A hash of the tokens, which keeps the helper items of two blocks in one Rust module apart.
    pub(crate) id: u64,
}

/// One `fn`, `static`, `const` or `mod`.
pub(crate) struct Declaration {
    pub(crate) kind: Kind,
    /// The `#[cfg]` attributes, which every generated item repeats.
    pub(crate) cfgs: TokenStream,
    /// Documentation and other attributes, which are passed on to the generated item.
    pub(crate) attributes: TokenStream,
    pub(crate) visibility: Visibility,
    pub(crate) name: Ident,
    /// Type parameters, which make a function a family.
    pub(crate) generics: Vec<TypeParam>,
    /// One for each member of a family, and otherwise exactly one.
    pub(crate) symbols: Vec<Symbol>,
    /// A `static` or `const` has one, which is its value. A `mod` has one for each of its `types`.
    pub(crate) params: Vec<Param>,
    /// A launcher's result. Where none is written, it is `()` at the place of the name.
    pub(crate) result: Option<Param>,
    /// Whether that is written `Result<(), Error>`, which stands for a CUDA status.
    pub(crate) returns_status: bool,
    /// Whether it has `#[host_only]`.
    pub(crate) host_only: bool,
    /// Whether it has `#[unsafe(sizes_only)]`.
    pub(crate) sizes_only: bool,
    pub(crate) foreign: ForeignTypes,
    pub(crate) contract: Option<Contract>,
    /// The C++ names in a module's `#[types(…)]`.
    pub(crate) types: Vec<LitStr>,
}

impl Declaration {
    /// A declaration with no attributes and no parameters.
    pub(crate) fn new(kind: Kind, visibility: Visibility, name: Ident, symbol: Symbol) -> Self {
        Self {
            kind,
            cfgs: symbol.scope.cfgs.clone(),
            attributes: TokenStream::new(),
            visibility,
            name,
            generics: Vec::new(),
            symbols: vec![symbol],
            params: Vec::new(),
            result: None,
            returns_status: false,
            host_only: false,
            sizes_only: false,
            foreign: ForeignTypes::default(),
            contract: None,
            types: Vec::new(),
        }
    }

    /// Whether a parameter has `#[stream]`.
    pub(crate) fn takes_stream(&self) -> bool {
        self.params.iter().any(|param| param.is_stream)
    }
}

/// What each symbol of a declaration stands for.
#[derive(PartialEq)]
pub(crate) enum Kind {
    Kernel,
    /// Every kernel that matches a pattern, of which the caller picks one by name.
    Set,
    /// Every kernel that matches, of which the caller picks one by the values of these holes.
    Instances(Vec<Hole>),
    /// A launcher that gets a wrapper.
    Launcher,
    /// A launcher in an `extern` block, which is called as it is.
    Extern,
    Variable,
    Constant,
    /// A module, whose contents are inferred.
    Module,
}

impl Kind {
    pub(crate) fn is_launcher(&self) -> bool {
        matches!(self, Self::Launcher | Self::Extern)
    }
}

/// A name in braces in a symbol.
#[derive(Clone, PartialEq)]
pub(crate) struct Hole {
    pub(crate) name: String,
    /// What `#[hole]` lists for it. A hole for numbers has none.
    pub(crate) words: Vec<String>,
}

/// A C++ name that a declaration asks for.
#[derive(Clone)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    /// Where the user wrote that name.
    pub(crate) span: Span,
    pub(crate) scope: Scope,
    /// In a family, one type for each type parameter.
    pub(crate) key: Vec<TokenStream>,
}

impl Symbol {
    /// The name that an attribute gives, or else the declaration's own.
    pub(crate) fn new(written: Option<&LitStr>, own_name: &Ident, scope: Scope) -> Self {
        Self {
            name: written.map_or_else(|| own_name.unraw().to_string(), LitStr::value),
            span: written.map_or(own_name.span(), LitStr::span),
            scope,
            key: Vec::new(),
        }
    }
}

/// The attributes that say where and when a name exists. A family's members may have them too.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub(crate) cfgs: TokenStream,
    pub(crate) module: Option<LitStr>,
    pub(crate) min_arch: Option<Arch>,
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
    /// Whether it has `#[stream]`.
    pub(crate) is_stream: bool,
    /// What follows its `=`, if a contract computes it in place of the caller.
    pub(crate) computed: Option<Expr>,
}

impl Param {
    /// A value with no attributes.
    pub(crate) fn new(name: Ident, ty: TokenStream) -> Self {
        Self {
            name,
            written: ty.clone(),
            ty,
            passing: Passing::Value,
            optional: false,
            read_only: false,
            cast: false,
            is_stream: false,
            computed: None,
        }
    }
}

/// What `#[launchers]` stands on.
pub(crate) enum Annotated {
    Block(Box<ExternBlock>),
    Type(Box<DeriveInput>),
}

pub(crate) struct ExternBlock {
    /// The `#[cfg]` attributes of the block.
    pub(crate) cfgs: TokenStream,
    /// Everything before the opening brace.
    pub(crate) opening: TokenStream,
    pub(crate) braces: Brace,
    pub(crate) inner_attributes: TokenStream,
    /// Each function, with its tokens less its `#[link_name]`.
    pub(crate) launchers: Vec<(Declaration, TokenStream)>,
    /// Likewise for the functions that are not checked, each with its name in C++.
    pub(crate) unchecked: Vec<(String, TokenStream)>,
    /// The other items, as rustc is to get them.
    pub(crate) others: TokenStream,
    /// Why some of those are refused. Each error counts where its `#[cfg]` attributes hold.
    pub(crate) errors: Vec<(TokenStream, Error)>,
}
