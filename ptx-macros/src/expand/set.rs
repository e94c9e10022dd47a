//! The items of a function that stands for every kernel that matches a pattern.

use super::{
    assertions, contract, docs,
    module_table::ModuleTable,
    wrapper::{self, Wrapper},
};
use crate::{catalog::Compiled, checked::Set, syntax::Head};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::Kernel;
use quote::quote;

pub(super) fn expand(table: &ModuleTable, head: &Head, set: &Set<'_>) -> TokenStream {
    let checks = checks(head, set);
    let members = set.members.as_deref().unwrap_or_default();

    let mut entries = TokenStream::new();
    let mut other_spellings = TokenStream::new();
    let mut with_32_bit_long = TokenStream::new();
    for (position, member) in members.iter().enumerate() {
        if member.kernel.interface.long_has_32_bits {
            with_32_bit_long.extend(quote!(#position,));
        }
        for spelling in member.kernel.definition.spellings().skip(1) {
            other_spellings.extend(quote!((#spelling, #position),));
        }
        let name = &member.kernel.definition.item.name;
        let embedded = table.embedded(member.kernel.place);
        entries.extend(quote!((#name, #embedded),));
    }

    let name = head.name.to_string();
    let check_only = set.check_only;
    let signature = wrapper::signature(set.params);
    let handle_name = wrapper::handle_name(head);
    let handle_type = quote!(::ptx_runtime::KernelSet<#signature>);
    let handle_value = quote! {
        unsafe {
            ::ptx_runtime::KernelSet::__new(
                #name, const { &[#entries] }, &[#other_spellings], &[#with_32_bit_long], #check_only
            )
        }
    };
    let handle = wrapper::handle(head, &handle_name, &handle_type, &handle_value);

    // The name is hygienic, so a kernel may have its own `member`.
    let member_name = Ident::new("member", Span::mixed_site());
    let wrapper = Wrapper {
        doc: docs::kernels(members.iter().map(|member| member.kernel.definition)),
        selector: quote!(#member_name: &str,),
        kernel: quote!(#handle_name.by_name(#member_name)?),
        ..Wrapper::default()
    };
    let function = wrapper::function(head, set.params, wrapper);

    let cfgs = &head.scope.cfgs;
    quote! {
        #cfgs
        const _: () = { #checks };
        #handle
        #function
    }
}

/// Items that fail to compile unless the one signature is right for every member.
pub(super) fn checks(head: &Head, set: &Set<'_>) -> TokenStream {
    let mut checks = assertions::assert_writable(set.params);
    checks.extend(contract::assert_no_addresses(head, set.params));
    match &set.members {
        Ok(members) => {
            // The instances of a template mostly have the same parameters, which one check covers.
            let mut checked: Vec<Compiled<'_, Kernel>> = Vec::new();
            for member in members {
                let kernel = member.kernel;
                if checked.iter().any(|known| has_same_checks(*known, kernel)) {
                    continue;
                }
                checked.push(kernel);
                checks.extend(match &member.assertions {
                    Ok(assertions) => assertions::assert_all(member.kernel.interface, assertions),
                    Err(error) => error.to_compile_error(),
                });
            }
        }
        Err(error) => checks.extend(error.to_compile_error()),
    }
    checks
}

/// The names of types mean the same only within one module.
fn has_same_checks(first: Compiled<'_, Kernel>, other: Compiled<'_, Kernel>) -> bool {
    first.place.module == other.place.module
        && first.definition.params == other.definition.params
        && first.definition.item.problem == other.definition.item.problem
}
