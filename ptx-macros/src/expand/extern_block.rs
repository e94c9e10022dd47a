//! What `#[launchers]` makes of an `extern` block: the block, and its checks.

use super::assertions;
use crate::{checked::Checked, syntax::ExternBlock};
use proc_macro2::TokenStream;
use quote::quote;

/// `checked` has one element for each of the block's launchers, in their order.
pub(crate) fn extern_block(block: &ExternBlock, checked: &[Checked<'_>]) -> TokenStream {
    let mut items = block.inner_attributes.clone();
    items.extend(block.others.clone());
    let mut checks = TokenStream::new();
    for (cfgs, error) in &block.errors {
        let error = error.to_compile_error();
        checks.extend(quote!(#cfgs const _: () = { #error };));
    }
    for ((declaration, tokens), checked) in block.launchers.iter().zip(checked) {
        items.extend([link_name(checked), tokens.clone()]);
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

/// Has the declaration reach the very function that it was compared with.
///
/// Under its own name, a linker would silently take a function of that name from another crate.
fn link_name(checked: &Checked<'_>) -> TokenStream {
    let name = &checked.declaration.symbols[0].name;
    let found = checked.bindings[0].found().first();
    let Some(code) = found.and_then(|found| found.compiled.module.host.as_ref()) else {
        return quote!(#[link_name = #name]);
    };
    let private = code.private_symbol(name);
    // MSVC's objects keep their names.
    quote! {
        #[cfg_attr(target_env = "msvc", link_name = #name)]
        #[cfg_attr(not(target_env = "msvc"), link_name = #private)]
    }
}
