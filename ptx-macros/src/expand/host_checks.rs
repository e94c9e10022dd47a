//! Constants that make rustc compare a launcher's declared types with its compiled ones.

use super::{
    assertions::{comparison, expected, panic_under},
    layouts::Layouts,
};
use crate::checked::{Expectation, HostAssertion, LauncherBinding};
use proc_macro2::TokenStream;
use ptx_manifest::{Body, Interface, Type};
use quote::quote;

/// Items that fail to compile unless the declaration is right.
pub(super) fn checks(binding: &LauncherBinding<'_>) -> TokenStream {
    let found = match &binding.outcome {
        Ok(Some(found)) => found,
        Ok(None) => return TokenStream::new(),
        Err(error) => return error.to_compile_error(),
    };
    let mut layouts = Layouts::new(found.interface).with_raw_pointers();
    let mut constants = TokenStream::new();
    for assertion in &found.assertions {
        let panic = panic_under(assertion.comparison.written, &quote!(message.as_str()));
        let of_types = host_comparison(assertion, &mut layouts);
        let of_values = enum_comparison(assertion, found.interface);
        for comparison in [of_types].into_iter().chain(of_values) {
            constants.extend(quote! {
                const _: () = if let ::core::option::Option::Some(message) = #comparison { #panic };
            });
        }
    }
    let definitions = layouts.into_definitions();
    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use ::ptx_runtime::__private::host::Unknown as _;
            #definitions
            #constants
        };
    }
}

/// A constant expression that is `None` if the assertion holds, and otherwise the message.
fn host_comparison<'a>(assertion: &HostAssertion<'a>, layouts: &mut Layouts<'a>) -> TokenStream {
    let HostAssertion {
        comparison: compared,
        is_stream,
        cast,
        is_raw,
        ..
    } = assertion;
    if compared.is_element {
        return comparison(compared, layouts);
    }
    let host = quote!(::ptx_runtime::__private::host);
    let ty = compared.ty;
    let rust = quote!(#host::RustType {
        whole: <#host::Ask<#ty>>::WHOLE,
        target: <#host::Ask<#ty>>::TARGET,
        is_raw_pointer: <#host::Ask<#ty>>::IS_POINTER,
        is_handle: <#host::Ask<#ty>>::IS_HANDLE,
        is_passed_directly: #is_raw,
        size: ::core::mem::size_of::<#ty>(),
        cast: #cast,
    });
    let message_start = &compared.message_start;
    let message_end = &compared.message_end;
    let words = quote!([#message_start, #message_end]);
    if *is_stream {
        return quote!(#host::check_stream(#rust, #words));
    }
    let expected = expected(&compared.expected, layouts);
    quote!(#host::check_host_value(#rust, ::ptx_runtime::__private::Expected::#expected, #words))
}

/// The like for the variants, if C++ has an enum by value.
fn enum_comparison(assertion: &HostAssertion<'_>, interface: &Interface) -> Option<TokenStream> {
    let compared = &assertion.comparison;
    let Expectation::Value(Type::Named(key)) = compared.expected else {
        return None;
    };
    let Body::Enum { values, .. } = &interface.types.get(key)?.body else {
        return None;
    };
    let cpp = values
        .iter()
        .map(|(name, value)| enumerator(name, &quote!(#value)));
    let host = quote!(::ptx_runtime::__private::host);
    let ty = compared.ty;
    let is_result = assertion.is_result;
    let message_start = &compared.message_start;
    let message_end = &compared.message_end;
    Some(quote!(#host::check_enumerators(
        <#host::Ask<#ty>>::VARIANTS,
        &[#(#cpp),*],
        #is_result,
        [#message_start, #message_end]
    )))
}

/// An expression of the runtime's type `Enumerator`.
pub(super) fn enumerator(name: &str, value: &TokenStream) -> TokenStream {
    let key = name.replace('_', "").to_lowercase();
    quote!(::ptx_runtime::__private::host::Enumerator { name: #name, key: #key, value: #value })
}
