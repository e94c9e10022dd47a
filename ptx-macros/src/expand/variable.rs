//! The items of a `static`.

use super::{
    binding::{self, BindingCode},
    docs,
    module_table::ModuleTable,
};
use crate::{checked::Binding, syntax::Head};
use proc_macro2::TokenStream;
use ptx_manifest::Variable;
use quote::quote;

pub(super) fn expand(
    table: &ModuleTable,
    head: &Head,
    ty: &TokenStream,
    binding: &Binding<'_, Variable>,
) -> TokenStream {
    let BindingCode { checks, embedded } = binding::expand(table, binding);
    let handle = handle(head, ty, &embedded, binding.definition());
    let cfgs = &head.scope.cfgs;
    quote! {
        #cfgs
        const _: () = { #checks };
        #handle
    }
}

/// The `static` without any checks. `variable` is `None` if this build does not have it.
pub(super) fn handle(
    head: &Head,
    ty: &TokenStream,
    embedded: &TokenStream,
    variable: Option<&Variable>,
) -> TokenStream {
    let doc = docs::variable(variable);
    let read_only = variable.is_some_and(|variable| variable.read_only);
    let cfgs = &head.scope.cfgs;
    let attributes = &head.attributes;
    let visibility = &head.visibility;
    let name = &head.name;
    quote! {
        #cfgs
        #attributes
        #[doc = ""]
        #[doc = #doc]
        #[allow(non_upper_case_globals)]
        #visibility static #name: ::ptx_runtime::Variable<#ty> =
            unsafe { ::ptx_runtime::Variable::__new(#embedded, #read_only) };
    }
}
