//! The last stage of the macros: writes the Rust items for checked declarations.
//!
//! Generated code names everything by an absolute path, since it lands among the user's own items.

mod assertions;
mod constant;
mod contract;
mod docs;
mod embed;
mod extern_block;
mod family;
mod fatbin_bytes;
mod handle;
mod inferred;
mod layouts;
mod member;
mod module_table;
mod values;
mod wrapper;

pub(crate) use embed::embed;
pub(crate) use extern_block::extern_block;
pub(crate) use module_table::embedded_modules;

use crate::{
    checked::{Binding, Checked},
    syntax::{Declaration, Kind},
};
use module_table::ModuleTable;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Error;

/// `id` is the [block's](crate::syntax::Block::id). `no_catalog` says why there is none.
pub(crate) fn block(id: u64, all: &[Checked<'_>], no_catalog: Option<&String>) -> TokenStream {
    let table = ModuleTable::of_block(id);
    let mut code = TokenStream::new();

    // Launchers need no `embed!`. For the others, its lack is reported once, at the first of them.
    if let Some(first) = all.iter().find(|each| !each.declaration.kind.is_launcher()) {
        let span = first.declaration.name.span();
        let found = first.bindings.iter().flat_map(Binding::found).next();
        let note = found.map(|found| found.compiled.note()).unwrap_or_default();
        code = match no_catalog {
            Some(reason) => Error::new(span, reason).into_compile_error(),
            None => table.define(span, &note),
        };
    }

    for checked in all {
        let declaration = checked.declaration;
        if declaration.kind == Kind::Module {
            code.extend(inferred::module(&table, checked));
        } else if declaration.kind == Kind::Constant {
            code.extend(constant::item(checked));
        } else if declaration.generics.is_empty() {
            let binding = &checked.bindings[0];
            let cfgs = &declaration.cfgs;
            let checks = assertions::checks(declaration, binding);
            code.extend(quote!(#cfgs const _: () = { #checks };));
            code.extend(single(&table, declaration, binding));
        } else {
            code.extend(family::expand(&table, declaration, &checked.bindings));
        }
    }
    code
}

/// The items of a declaration that is no family, without its checks.
fn single(table: &ModuleTable, declaration: &Declaration, binding: &Binding<'_>) -> TokenStream {
    let member = member::value(table, declaration, &declaration.symbols[0], binding);
    let doc = docs::of(declaration, std::slice::from_ref(binding));
    match declaration.kind {
        Kind::Variable => handle::variable(declaration, binding, &member, &doc),
        Kind::Launcher => {
            wrapper::function(declaration, &quote!(const { #member }), &quote!(), doc)
        }
        _ => {
            let name = handle::name(declaration);
            let mut items = handle::of_kernels(declaration, &name, &member);
            items.extend(wrapper::function(
                declaration,
                &quote!(#name),
                &quote!(),
                doc,
            ));
            items
        }
    }
}
