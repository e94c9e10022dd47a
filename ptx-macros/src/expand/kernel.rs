//! The items of a function that stands for one kernel.

use super::{
    assertions,
    binding::{self, BindingCode},
    contract, docs,
    module_table::ModuleTable,
    wrapper::{self, Wrapper},
};
use crate::{
    checked::Binding,
    syntax::{Head, Param},
};
use proc_macro2::TokenStream;
use ptx_manifest::Kernel;
use quote::quote;

pub(super) fn expand(
    table: &ModuleTable,
    head: &Head,
    params: &[Param],
    binding: &Binding<'_, Kernel>,
) -> TokenStream {
    let BindingCode { checks, embedded } = binding::expand(table, binding);
    let writable = assertions::assert_writable(params);
    let no_addresses = contract::assert_no_addresses(head, params);
    let items = handle_and_wrapper(head, params, &embedded, binding.definition());
    let cfgs = &head.scope.cfgs;
    quote! {
        #cfgs
        const _: () = { #checks #writable #no_addresses };
        #items
    }
}

/// The items without any checks. `kernel` is what the documentation shows.
pub(super) fn handle_and_wrapper(
    head: &Head,
    params: &[Param],
    embedded: &TokenStream,
    kernel: Option<&Kernel>,
) -> TokenStream {
    let handle_name = wrapper::handle_name(head);
    let signature = wrapper::signature(params);
    let handle_type = quote!(::ptx_runtime::Kernel<#signature>);
    let handle_value = quote!(unsafe { ::ptx_runtime::Kernel::__new(#embedded) });
    let mut items = wrapper::handle(head, &handle_name, &handle_type, &handle_value);

    let wrapper = Wrapper {
        doc: docs::kernels(kernel),
        kernel: quote!(#handle_name),
        ..Wrapper::default()
    };
    items.extend(wrapper::function(head, params, wrapper));
    items
}
