//! What `#[launchers]` makes of an `extern` block: the block, and its checks.

use super::assertions;
use crate::{catalog::Catalog, checked::Checked, syntax::ExternBlock};
use proc_macro2::TokenStream;
use ptx_manifest::Interface;
use quote::quote;

/// `checked` has one element for each of the block's launchers, in their order.
pub(crate) fn extern_block(
    block: &ExternBlock,
    checked: &[Checked<'_>],
    catalog: Option<&Catalog>,
) -> TokenStream {
    let mut items = block.inner_attributes.clone();
    items.extend(block.others.clone());
    for (name, tokens) in &block.unchecked {
        items.extend([link_name(name, catalog), tokens.clone()]);
    }
    let mut checks = TokenStream::new();
    for (cfgs, error) in &block.errors {
        let error = error.to_compile_error();
        checks.extend(quote!(#cfgs const _: () = { #error };));
    }
    for ((declaration, tokens), checked) in block.launchers.iter().zip(checked) {
        items.extend([
            link_name(&declaration.symbols[0].name, catalog),
            tokens.clone(),
        ]);
        let cfgs = &declaration.cfgs;
        let own_checks = assertions::checks(declaration, &checked.bindings[0]);
        checks.extend(quote!(#cfgs const _: () = { #own_checks };));
    }

    let mut code = block.opening.clone();
    block
        .braces
        .surround(&mut code, |inside| inside.extend(items));
    let cfgs = &block.cfgs;
    code.extend(quote!(#cfgs const _: () = { #checks };));
    code
}

/// Has a declaration reach this crate's launcher, if that has one of the name.
///
/// Under its own name, a linker would silently take a function of that name from another crate.
fn link_name(name: &str, catalog: Option<&Catalog>) -> TokenStream {
    let code = catalog.and_then(|catalog| {
        let has_it = |known: &Interface| known.launchers.iter().any(|each| each.item.name == name);
        let position = catalog.interfaces.iter().position(has_it)?;
        catalog.manifest.modules[position].host.as_ref()
    });
    let Some(code) = code else {
        return quote!(#[link_name = #name]);
    };
    let private = code.private_symbol(name);
    // MSVC's objects keep their names.
    quote! {
        #[cfg_attr(target_env = "msvc", link_name = #name)]
        #[cfg_attr(not(target_env = "msvc"), link_name = #private)]
    }
}
