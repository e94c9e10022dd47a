//! The Rust module that `pub mod name;` gives.

use super::{kernel, module_table::ModuleTable, variable};
use crate::{
    checked::{InferredItems, InferredModule, ModuleContents},
    syntax::Head,
};
use proc_macro2::{Span, TokenStream};
use quote::quote;

pub(super) fn expand(table: &ModuleTable, head: &Head, module: &InferredModule<'_>) -> TokenStream {
    let items = match &module.contents {
        ModuleContents::Inferred(inferred) => items(table, inferred, module.span),
        ModuleContents::Refused(error) => error.to_compile_error(),
        ModuleContents::Unknown => TokenStream::new(),
    };
    let doc = documentation(module);
    let cfgs = &head.scope.cfgs;
    let attributes = &head.attributes;
    let visibility = &head.visibility;
    let name = &head.name;
    quote! {
        #cfgs
        #attributes
        #[doc = #doc]
        #[allow(dead_code)]
        #visibility mod #name { #items }
    }
}

fn items(table: &ModuleTable, inferred: &InferredItems<'_>, span: Span) -> TokenStream {
    // The module defines the table again, since `super` cannot reach the block's own when
    // `kernel!` is called inside a function.
    let mut items = table.define(span, "");
    items.extend(inferred.types.clone());

    for kernel in &inferred.kernels {
        let embedded = table.embedded(kernel.compiled.place);
        let definition = Some(kernel.compiled.definition);
        let code = kernel::handle_and_wrapper(&kernel.head, &kernel.params, &embedded, definition);
        items.extend(code);
    }
    for variable in &inferred.variables {
        let embedded = table.embedded(variable.compiled.place);
        let definition = Some(variable.compiled.definition);
        let code = variable::handle(&variable.head, &variable.ty, &embedded, definition);
        items.extend(code);
    }
    items
}

fn documentation(module: &InferredModule<'_>) -> String {
    let name = &module.name;
    let mut text = format!("\nThe kernels, variables and types of the module `{name}`.");
    let ModuleContents::Inferred(inferred) = &module.contents else {
        return text;
    };
    if inferred.lacks_signatures {
        text += "\n\nIt is empty here, since this build has neither a toolkit nor a bundle \
                 to read signatures from.";
    }
    if !inferred.refused.is_empty() {
        text += "\n\nThese must be declared by hand:\n";
    }
    for (name, reason) in &inferred.refused {
        text += &format!("\n- `{name}`: {reason}");
    }
    if !inferred.launchers.is_empty() {
        text += "\n\nIt also has these launchers, \
                 for which `cargo ptx bindings` prints declarations to review:\n";
    }
    for launcher in inferred.launchers {
        text += &format!("\n- `{}`", launcher.signature());
    }
    text
}
