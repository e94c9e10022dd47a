//! Declarations as they were written: what `parse` returns.

use crate::contract::Contract;
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{Arch, bindings::Passing};
use syn::{DeriveInput, Error, Expr, LitStr, TypeParam, Visibility, token::Brace};

/// The contents of one `kernel!`.
pub(crate) struct Block {
    pub(crate) declarations: Vec<Declaration>,
    /// The `extern "C"` functions, which need no `embed!`.
    pub(crate) launchers: Vec<Launcher>,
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
    pub(crate) contract: Option<Contract>,
    pub(crate) visibility: Visibility,
    pub(crate) name: Ident,
}

impl Head {
    /// Whether its function is `unsafe`, as all are but those that a contract makes safe.
    pub(crate) fn is_unsafe(&self) -> bool {
        self.contract
            .as_ref()
            .is_none_or(|contract| contract.is_unsafe)
    }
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
    /// A function whose symbol has holes, and whose caller picks a kernel by their values.
    Instances {
        holes: Vec<String>,
        params: Vec<Param>,
    },
    /// A family whose members' symbols all have the same holes.
    InstanceFamily { holes: Vec<String>, family: Family },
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
    /// What follows its `=`, if a contract computes it in place of the caller.
    pub(crate) computed: Option<Expr>,
}

/// A declaration of a launcher, in `kernel!` or in an `extern` block.
pub(crate) struct Launcher {
    pub(crate) head: Head,
    pub(crate) params: Vec<Param>,
    /// The return type. Where none is written, it is `()` at the place of the name.
    pub(crate) result: TokenStream,
    pub(crate) form: LauncherForm,
}

pub(crate) enum LauncherForm {
    /// It is in an `extern` block, and is called as it is.
    Raw {
        /// For each parameter, whether it is a `&T`, through which nothing may be written.
        is_shared: Vec<bool>,
        /// Whether the function has `#[unsafe(cast)]`, which is about its result.
        casts_result: bool,
    },
    /// It gets a wrapper.
    Typed {
        /// The position of the parameter that has `#[stream]`.
        stream: Option<usize>,
        /// These two are empty unless it is a family.
        generics: Vec<TypeParam>,
        members: Vec<Member>,
    },
}

/// What `#[launchers]` stands on.
pub(crate) enum Annotated {
    Block(ExternBlock),
    Type(Box<HostType>),
}

pub(crate) struct ExternBlock {
    /// The `#[cfg]` attributes of the block.
    pub(crate) cfgs: TokenStream,
    /// Everything before the opening brace.
    pub(crate) opening: TokenStream,
    pub(crate) braces: Brace,
    pub(crate) inner_attributes: TokenStream,
    pub(crate) items: Vec<ExternItem>,
}

pub(crate) struct ExternItem {
    /// The item as rustc is to get it, less its `#[link_name]`.
    pub(crate) tokens: TokenStream,
    pub(crate) kind: ExternItemKind,
}

pub(crate) enum ExternItemKind {
    Launcher(Box<Launcher>),
    /// It has `#[unsafe(unchecked)]`.
    Unchecked,
    /// It cannot be checked, which is an error where its `#[cfg]` attributes hold.
    Refused {
        cfgs: TokenStream,
        error: Error,
    },
}

/// A struct, union or enum that launchers take.
pub(crate) struct HostType {
    /// The definition, less the attributes that only we know.
    pub(crate) definition: DeriveInput,
    /// For each field of a struct, whether it has `#[unsafe(cast)]`.
    pub(crate) casts: Vec<bool>,
    /// The words of its `#[repr(…)]`.
    pub(crate) reprs: Vec<String>,
}
