//! The Rust module that `pub mod name;` gives.

use super::{assertions, layouts::Layouts, module_table::ModuleTable, single};
use crate::{
    checked::{Checked, Inferred},
    syntax::Declaration,
};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

pub(super) fn module(table: &ModuleTable, checked: &Checked<'_>) -> TokenStream {
    let symbol = &checked.declaration.symbols[0];
    let module = &symbol.name;
    let mut doc = format!("\nThe kernels, variables and types of the module `{module}`.");
    let mut items = TokenStream::new();
    match &checked.inferred {
        Some(Ok(inferred)) => {
            doc += &what_is_left_out(inferred);
            // The module defines the table again, since `super` cannot reach the block's own when
            // `kernel!` is called inside a function.
            items.extend([table.define(symbol.span, ""), inferred.types.clone()]);
            for (declaration, binding) in &inferred.declarations {
                items.extend(single(table, declaration, binding));
            }
            if !inferred.given.is_empty() {
                items.extend(given_types(checked.declaration, inferred));
            }
        }
        Some(Err(error)) => items = error.to_compile_error(),
        None => {}
    }

    let Declaration {
        cfgs,
        attributes,
        visibility,
        name,
        ..
    } = checked.declaration;
    quote! {
        #cfgs
        #attributes
        #[doc = #doc]
        #[allow(dead_code)]
        #visibility mod #name { #items }
    }
}

/// An alias for each type in `#[types]`, and the checks that let it stand for the C++ type.
fn given_types(declaration: &Declaration, inferred: &Inferred<'_>) -> TokenStream {
    let mut layouts = Layouts::new(inferred.interface);
    let mut aliases = TokenStream::new();
    let mut checks = TokenStream::new();
    for &(key, position) in &inferred.given {
        let ty = &declaration.params[position].ty;
        let alias = format_ident!("Type{position}");
        let moved = two_modules_in(ty.clone());
        aliases.extend(quote!(pub(super) type #alias = #moved;));
        let rust = quote!(__ptx_given::#alias);
        checks.extend(assertions::stands_for(
            &rust,
            ty,
            layouts.named(key),
            &inferred.interface.types[key],
        ));
    }
    let definitions = layouts.into_definitions();
    let functions = inferred.declarations.iter();
    checks.extend(functions.map(|(function, _)| assertions::any_bits(function)));
    quote! {
        // Here no inferred name can hide one of the user's.
        mod __ptx_given {
            #[allow(unused_imports, clippy::wildcard_imports)]
            use super::super::*;
            #aliases
        }
        const _: () = { #definitions #checks };
    }
}

/// A type as the aliases must write it, which are two modules further in than it was written.
fn two_modules_in(ty: TokenStream) -> TokenStream {
    let mut moved = TokenStream::new();
    let mut is_in_path = false;
    for token in ty {
        moved.extend(match &token {
            TokenTree::Ident(word) if word == "super" && !is_in_path => quote!(super::super::#word),
            TokenTree::Group(group) => {
                let inside = Group::new(group.delimiter(), two_modules_in(group.stream()));
                quote!(#inside)
            }
            _ => quote!(#token),
        });
        is_in_path = matches!(token, TokenTree::Punct(mark) if mark.as_char() == ':');
    }
    moved
}

fn what_is_left_out(inferred: &Inferred<'_>) -> String {
    let mut text = String::new();
    if inferred.module.lacks_signatures() {
        text += "\n\nIt is empty here, since this build has neither a toolkit nor a bundle \
                 to read signatures from.";
    }
    if !inferred.refused.is_empty() {
        text += "\n\nThese must be declared by hand:\n";
    }
    for (name, reason) in &inferred.refused {
        text += &format!("\n- `{name}`: {reason}");
    }
    // C++ does not say which of a launcher's pointers are host pointers.
    if !inferred.interface.launchers.is_empty() {
        text += "\n\nIt also has these launchers, \
                 for which `cargo ptx bindings` prints declarations to review:\n";
    }
    for launcher in &inferred.interface.launchers {
        text += &format!("\n- `{}`", launcher.signature());
    }
    text
}
