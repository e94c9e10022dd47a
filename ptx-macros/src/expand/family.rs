//! The items of a declaration with type parameters.

use super::{Bound, Expander, assertions, wrapper::Wrapper};
use crate::{
    check::{self, Request},
    syntax::{Item, Member, Param, mentions},
};
use proc_macro2::TokenStream;
use ptx_manifest::bindings::{Passing, camel};
use quote::{ToTokens, format_ident, quote};
use syn::{TypeParam, ext::IdentExt};

/// One type as it is, and several as a tuple.
fn key(types: &[impl ToTokens]) -> TokenStream {
    if let [only] = types {
        only.to_token_stream()
    } else {
        quote!((#(#types),*))
    }
}

impl Expander<'_> {
    pub(super) fn family(
        &self,
        item: &Item,
        generics: &[TypeParam],
        members: &[Member],
        params: &[Param],
    ) -> TokenStream {
        let (cfgs, visibility, name) = (
            &item.scope.cfgs,
            &item.visibility,
            item.name.unraw().to_string(),
        );
        let marker = format_ident!("{}Family", camel(&name), span = item.name.span());
        let names: Vec<_> = generics.iter().map(|generic| &generic.ident).collect();
        let (mut implementations, mut arms, mut keys, mut known) =
            (quote!(), quote!(), quote!(), Vec::new());
        for Member {
            scope,
            key: types,
            symbol,
        } in members
        {
            let request = Request::new(&item.name, Some(symbol), scope);
            let Bound {
                checks,
                place,
                known: found,
            } = self.bind(&request, |catalog| {
                check::bind_kernel(catalog, &request, item, params)
            });
            let (cfgs, key, writable) =
                (&scope.cfgs, key(types), assertions::assert_writable(params));
            let spelled = key.to_string().replace(" :: ", "::").replace(" ,", ",");
            // The type parameters become aliases, so that the same checks serve every member.
            implementations.extend(quote! {
                #cfgs
                unsafe impl ::ptx_runtime::Has<#key> for #marker {
                    const PLACE: ::ptx_runtime::Embedded = {
                        #(#[allow(dead_code)] type #names = #types;)*
                        #checks #writable
                        const PLACE: ::ptx_runtime::Embedded = #place;
                        PLACE
                    };
                }
            });
            arms.extend(quote! {
                #cfgs
                if key == ::core::any::TypeId::of::<#key>() {
                    return ::core::option::Option::Some(<Self as ::ptx_runtime::Has<#key>>::PLACE);
                }
            });
            keys.extend(quote!(#cfgs #spelled,));
            known.extend(found);
        }

        let wrapper = Wrapper::new(item, params, self.describe_kernels(known));
        let (signature, handle, key) = (wrapper.signature(), &wrapper.handle, key(&names));
        let is_generic_value = |param: &&Param| {
            param.passing == Passing::Value && names.iter().any(|name| mentions(&param.ty, name))
        };
        let values = params
            .iter()
            .filter(is_generic_value)
            .map(|param| &param.ty);
        let bounds = quote!(#(#names: 'static,)* #(#values: ::ptx_runtime::DeviceType,)* #marker: ::ptx_runtime::Has<#key>);
        let function = wrapper.function(
            &quote!(#(#generics,)*),
            &quote!(),
            &bounds,
            &quote!(#handle.member::<#key>()),
        );
        let constant = wrapper.handle_item(
            &quote!(::ptx_runtime::Family<#marker>),
            &quote!(::ptx_runtime::Family::__NEW),
        );
        let doc = format!("Stands for the family [`{name}()`] in types and bounds.");
        quote! {
            #cfgs #[doc = #doc] #[derive(::core::fmt::Debug)] #visibility enum #marker {}
            #implementations
            #cfgs
            impl<#(#generics),*> ::ptx_runtime::SignatureFor<#key> for #marker where #(#names: 'static),* {
                type Signature = #signature;
            }
            #cfgs
            unsafe impl ::ptx_runtime::__private::Members for #marker {
                const NAME: &'static str = #name;
                const KEYS: &'static [&'static str] = &[#keys];

                #[inline]
                #[allow(unused_variables)]
                fn find(key: ::core::any::TypeId) -> ::core::option::Option<::ptx_runtime::Embedded> {
                    #arms
                    ::core::option::Option::None
                }
            }
            #constant
            #function
        }
    }
}
