//! The items of a function whose type parameters pick a kernel.
//!
//! A family is represented by a marker type, `AddFamily` for `add`. The marker implements
//! `Has<Key>` for each member, which picks a kernel at compile time, and `Members`, which picks one
//! by `TypeId` at run time.

use super::{
    assertions,
    binding::{self, BindingCode},
    contract, docs,
    module_table::ModuleTable,
    wrapper::{self, Wrapper},
};
use crate::{
    checked::Binding,
    syntax::{Family, Head, Member},
    tokens::mentions,
};
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{
    Kernel,
    bindings::{Passing, camel},
};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;

/// The names that all of a family's items use.
pub(super) struct Names<'a> {
    /// The function's name, without any `r#`.
    pub(super) function: String,
    pub(super) marker: Ident,
    pub(super) type_params: Vec<&'a Ident>,
}

impl<'a> Names<'a> {
    pub(super) fn of(head: &Head, family: &'a Family) -> Self {
        let function = head.name.unraw().to_string();
        Self {
            marker: format_ident!("{}Family", camel(&function), span = head.name.span()),
            type_params: family.generics.iter().map(|param| &param.ident).collect(),
            function,
        }
    }
}

/// `bindings` has one element for each of the family's members.
pub(super) fn expand(
    table: &ModuleTable,
    head: &Head,
    family: &Family,
    bindings: &[Binding<'_, Kernel>],
) -> TokenStream {
    let names = Names::of(head, family);
    let mut items = marker_type(head, &names);
    for (member, binding) in family.members.iter().zip(bindings) {
        let mut code = binding::expand(table, binding);
        code.checks
            .extend(contract::assert_no_addresses(head, &family.params));
        items.extend(impl_has(family, &names, member, code, None));
    }
    items.extend(impl_signature_for(head, family, &names));
    items.extend(impl_members(head, family, &names));
    items.extend(handle_and_wrapper(head, family, &names, bindings));
    items
}

pub(super) fn marker_type(head: &Head, names: &Names<'_>) -> TokenStream {
    let cfgs = &head.scope.cfgs;
    let visibility = &head.visibility;
    let marker = &names.marker;
    let function = &names.function;
    let doc = format!("Stands for the family [`{function}()`] in types and bounds.");
    quote! {
        #cfgs
        #[doc = #doc]
        #[derive(::core::fmt::Debug)]
        #visibility enum #marker {}
    }
}

/// `instances` is the table of a member whose symbol has holes.
pub(super) fn impl_has(
    family: &Family,
    names: &Names<'_>,
    member: &Member,
    code: BindingCode,
    instances: Option<TokenStream>,
) -> TokenStream {
    let BindingCode { checks, embedded } = code;
    let writable = assertions::assert_writable(&family.params);
    let instances = instances.into_iter();
    let cfgs = &member.scope.cfgs;
    let marker = &names.marker;
    let type_params = &names.type_params;
    let types = &member.key;
    let key = key(types);

    let generics = &family.generics;

    // A key that missed the family's bounds would be left out of its `SignatureFor`, and safe code
    // could then implement that with any signature. Naming `within_bounds` for the key rules it out.
    //
    // The type parameters become aliases of this member's types, so the checks can use the
    // parameters' types as they were written.
    quote! {
        #cfgs
        const _: () = {
            #[allow(clippy::extra_unused_type_parameters)]
            fn within_bounds<#(#generics),*>() {}
            let _ = within_bounds::<#(#types),*>;
        };
        #cfgs
        unsafe impl ::ptx_runtime::Has<#key> for #marker {
            const PLACE: ::ptx_runtime::Embedded = {
                #(#[allow(dead_code)] type #type_params = #types;)*
                #checks
                #writable
                const PLACE: ::ptx_runtime::Embedded = #embedded;
                PLACE
            };
            #(const INSTANCES: &'static ::ptx_runtime::__private::InstanceTable = #instances;)*
        }
    }
}

pub(super) fn impl_signature_for(head: &Head, family: &Family, names: &Names<'_>) -> TokenStream {
    let cfgs = &head.scope.cfgs;
    let generics = &family.generics;
    let marker = &names.marker;
    let type_params = &names.type_params;
    let key = key(type_params);
    let signature = wrapper::signature(&family.params);
    quote! {
        #cfgs
        impl<#(#generics),*> ::ptx_runtime::SignatureFor<#key> for #marker
        where #(#type_params: 'static),*
        {
            type Signature = #signature;
        }
    }
}

fn impl_members(head: &Head, family: &Family, names: &Names<'_>) -> TokenStream {
    let mut spellings = TokenStream::new();
    let mut comparisons = TokenStream::new();
    for member in &family.members {
        let cfgs = &member.scope.cfgs;
        let key = key(&member.key);
        let spelling = spell(&key);
        spellings.extend(quote!(#cfgs #spelling,));
        comparisons.extend(quote! {
            #cfgs
            if key == ::core::any::TypeId::of::<#key>() {
                return ::core::option::Option::Some(<Self as ::ptx_runtime::Has<#key>>::PLACE);
            }
        });
    }

    let cfgs = &head.scope.cfgs;
    let marker = &names.marker;
    let function = &names.function;
    quote! {
        #cfgs
        unsafe impl ::ptx_runtime::__private::Members for #marker {
            const NAME: &'static str = #function;
            const KEYS: &'static [&'static str] = &[#spellings];

            #[inline]
            #[allow(unused_variables)]
            fn find(key: ::core::any::TypeId) -> ::core::option::Option<::ptx_runtime::Embedded> {
                #comparisons
                ::core::option::Option::None
            }
        }
    }
}

fn handle_and_wrapper(
    head: &Head,
    family: &Family,
    names: &Names<'_>,
    bindings: &[Binding<'_, Kernel>],
) -> TokenStream {
    let marker = &names.marker;
    let handle_name = wrapper::handle_name(head);
    let handle_type = quote!(::ptx_runtime::Family<#marker>);
    let handle_value = quote!(::ptx_runtime::Family::__NEW);
    let mut items = wrapper::handle(head, &handle_name, &handle_type, &handle_value);

    let generics = &family.generics;
    let key = key(&names.type_params);
    let wrapper = Wrapper {
        doc: docs::kernels(bindings.iter().filter_map(Binding::definition)),
        generics: quote!(#(#generics,)*),
        bounds: wrapper_bounds(family, names),
        kernel: quote!(#handle_name.member::<#key>()),
        ..Wrapper::default()
    };
    items.extend(wrapper::function(head, &family.params, wrapper));
    items
}

pub(super) fn wrapper_bounds(family: &Family, names: &Names<'_>) -> TokenStream {
    let type_params = &names.type_params;

    // A slice of any element is a `Signature`, but a value is one only if it is a `DeviceType`.
    let mut generic_values = Vec::new();
    for param in &family.params {
        if param.passing == Passing::Value
            && type_params.iter().any(|name| mentions(&param.ty, name))
        {
            generic_values.push(&param.ty);
        }
    }

    let marker = &names.marker;
    let key = key(type_params);
    quote! {
        #(#type_params: 'static,)*
        #(#generic_values: ::ptx_runtime::DeviceType,)*
        #marker: ::ptx_runtime::Has<#key>
    }
}

/// Tokens print with spaces that nobody writes, and errors show a key's text to the user.
pub(super) fn spell(key: &TokenStream) -> String {
    key.to_string().replace(" :: ", "::").replace(" ,", ",")
}

/// The type that picks a member: one type as it is, and several as a tuple.
pub(super) fn key(types: &[impl ToTokens]) -> TokenStream {
    match types {
        [only] => only.to_token_stream(),
        _ => quote!((#(#types),*)),
    }
}
