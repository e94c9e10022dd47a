//! Constants that make rustc compare a launcher's declared types with its compiled ones.

use super::{
    assertions::{comparison, expected, panic_under},
    layouts::Layouts,
};
use crate::checked::{HostAssertion, LauncherBinding};
use proc_macro2::TokenStream;
use quote::quote;

/// Items that fail to compile unless the declaration is right.
pub(super) fn checks(binding: &LauncherBinding<'_>) -> TokenStream {
    let found = match &binding.outcome {
        Ok(Some(found)) => found,
        Ok(None) => return TokenStream::new(),
        Err(error) => return error.to_compile_error(),
    };
    let mut layouts = Layouts::new(found.interface);
    let mut constants = TokenStream::new();
    for assertion in &found.assertions {
        let comparison = host_comparison(assertion, &mut layouts);
        let panic = panic_under(assertion.comparison.written, &quote!(message.as_str()));
        constants.extend(quote! {
            const _: () = if let ::core::option::Option::Some(message) = #comparison { #panic };
        });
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
