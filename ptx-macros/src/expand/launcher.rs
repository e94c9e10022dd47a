//! The wrapper of a launcher that `kernel!` declares, and the marker type of a family of them.

use super::{
    assertions,
    contract::{self, Checker},
    embed::alignment_exponents,
    family::key,
    host_checks,
    wrapper::{function_start, nested_tuple, wrap_if_optional},
};
use crate::{
    checked::{CheckedLauncher, FoundLauncher, LauncherBinding},
    syntax::{self, LauncherForm, Member, Param},
    tokens::mentions,
};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::bindings::{Passing, camel};
use quote::{format_ident, quote};
use syn::{TypeParam, ext::IdentExt};

const SAFETY_SECTION: &str = "# Safety\n\nWith these arguments the launcher and its kernels must \
    stay inside their buffers, be free of data races, access only what is aligned for them, write \
    nothing through a `&[T]`, and write and return only valid values. What a raw pointer or a \
    `DeviceAddr` points to must stay valid for as long as they use it, and the caller orders its \
    use. In a captured graph, that holds for every replay.";

/// What differs between the wrappers of one launcher and of a family.
#[derive(Default)]
struct Dispatch {
    /// Type parameters, each followed by a comma.
    generics: TokenStream,
    /// The predicates of the `where` clause.
    bounds: TokenStream,
    /// An expression of the runtime's type `Launcher`.
    launcher: TokenStream,
}

pub(crate) fn launcher(checked: &CheckedLauncher<'_>) -> TokenStream {
    let declaration = checked.declaration;
    let LauncherForm::Typed {
        stream,
        generics,
        members,
    } = &declaration.form
    else {
        return TokenStream::new();
    };
    let writable = assertions::assert_writable(&declaration.params);
    let params = declaration.params.iter().enumerate();
    let given = params.filter_map(|(position, param)| (*stream != Some(position)).then_some(param));
    let no_addresses = contract::assert_no_addresses(&declaration.head, given);
    let checked_value = |binding| {
        let checks = host_checks::checks(binding);
        let value = value(binding, stream.is_some());
        quote!({ #checks #writable #no_addresses #value })
    };

    if generics.is_empty() {
        let value = checked_value(&checked.bindings[0]);
        let dispatch = Dispatch {
            launcher: quote!(const #value),
            ..Dispatch::default()
        };
        return wrapper(checked, *stream, dispatch);
    }
    let values = checked.bindings.iter().map(checked_value);
    let (mut items, dispatch) = family(declaration, generics, members.iter().zip(values));
    items.extend(wrapper(checked, *stream, dispatch));
    items
}

/// An expression of the runtime's type `Launcher`.
fn value(binding: &LauncherBinding<'_>, takes_stream: bool) -> TokenStream {
    let host = quote!(::ptx_runtime::__private::host);
    let name = &binding.name;
    let code = match &binding.outcome {
        Ok(Some(FoundLauncher {
            code: Some(code), ..
        })) => {
            let guard = code.guard_symbol();
            let invoke = code.invoke_symbol(name);
            let pointer = quote!(*mut ::core::ffi::c_void);
            quote!(::core::option::Option::Some({
                unsafe extern "C" {
                    #[link_name = #guard]
                    fn guard(
                        invoke: unsafe extern "C" fn(*mut #pointer, #pointer),
                        arguments: *mut #pointer,
                        result: #pointer,
                        message: *mut ::core::ffi::c_char,
                        capacity: ::core::primitive::usize,
                    ) -> ::core::ffi::c_int;
                    #[link_name = #invoke]
                    fn invoke(arguments: *mut #pointer, result: #pointer);
                }
                #host::HostCode { guard, invoke }
            }))
        }
        _ => quote!(::core::option::Option::None),
    };
    let alignments = match &binding.outcome {
        Ok(Some(found)) => alignment_exponents(found.interface, &found.definition.params),
        _ => Vec::new(),
    };
    quote!(#host::Launcher {
        name: #name,
        code: #code,
        takes_stream: #takes_stream,
        alignments: &[#(#alignments),*],
    })
}

/// The marker type with its members, and how the wrapper picks one.
fn family<'a>(
    declaration: &syntax::Launcher,
    generics: &[TypeParam],
    members: impl Iterator<Item = (&'a Member, TokenStream)>,
) -> (TokenStream, Dispatch) {
    let head = &declaration.head;
    let function = head.name.unraw().to_string();
    let marker = format_ident!("{}Family", camel(&function), span = head.name.span());
    let type_params: Vec<&Ident> = generics.iter().map(|param| &param.ident).collect();

    let cfgs = &head.scope.cfgs;
    let visibility = &head.visibility;
    let doc = format!("Stands for the family [`{function}()`] in bounds.");
    let mut items = quote! {
        #cfgs
        #[doc = #doc]
        #[derive(::core::fmt::Debug)]
        #visibility enum #marker {}
    };
    for (member, value) in members {
        let cfgs = &member.scope.cfgs;
        let types = &member.key;
        let key = key(types);
        // The type parameters become aliases of this member's types, so the checks can use the
        // parameters' types as they were written.
        items.extend(quote! {
            #cfgs
            unsafe impl ::ptx_runtime::HasLauncher<#key> for #marker {
                const LAUNCHER: ::ptx_runtime::__private::host::Launcher = {
                    #(#[allow(dead_code)] type #type_params = #types;)*
                    #value
                };
            }
        });
    }

    let is_generic_value = |param: &&Param| {
        param.passing == Passing::Value && type_params.iter().any(|name| mentions(&param.ty, name))
    };
    let values = declaration.params.iter().filter(is_generic_value);
    let value_types = values.map(|param| &param.ty);
    let key = key(&type_params);
    let dispatch = Dispatch {
        generics: quote!(#(#generics,)*),
        bounds: quote! {
            #(#type_params: 'static,)*
            #(#value_types: ::core::marker::Copy,)*
            #marker: ::ptx_runtime::HasLauncher<#key>
        },
        launcher: quote!(<#marker as ::ptx_runtime::HasLauncher<#key>>::LAUNCHER),
    };
    (items, dispatch)
}

/// The function that calls the launcher. `stream_position` is that of the `#[stream]` parameter.
fn wrapper(
    checked: &CheckedLauncher<'_>,
    stream_position: Option<usize>,
    dispatch: Dispatch,
) -> TokenStream {
    let syntax::Launcher {
        head,
        params,
        result,
        ..
    } = checked.declaration;
    let host = quote!(::ptx_runtime::__private::host);
    // The name is hygienic, so a launcher may have its own `stream`.
    let stream = Ident::new("stream", Span::mixed_site());

    let mut parameters = Vec::new();
    let mut signature = Vec::new();
    let mut arguments = Vec::new();
    for (position, param) in params.iter().enumerate() {
        if stream_position == Some(position) {
            signature.push(quote!(#host::HostValue<*mut ::core::ffi::c_void>));
            arguments.push(quote!(#stream.cu_stream().cast()));
            continue;
        }
        let name = &param.name;
        let ty = argument_type(param);
        if param.computed.is_none() {
            parameters.push(quote!(#name: #ty));
        }
        signature.push(signature_type(param));
        arguments.push(quote!(#name));
    }
    let signature = nested_tuple(&signature);
    let arguments = nested_tuple(&arguments);

    let Dispatch {
        generics,
        bounds,
        launcher,
    } = dispatch;
    let mut doc = documentation(checked, stream_position.is_some());
    let body = match &head.contract {
        Some(contract) => {
            let checker = Checker {
                head,
                contract,
                params,
            };
            doc += &checker.documentation();
            let prologue = checker.prologue();
            let address_check = checker.address_check();
            let check = Ident::new("check", Span::mixed_site());
            quote! {
                #prologue
                let #check = #address_check;
                unsafe {
                    #host::call_under_contract::<#signature, _>(&#launcher, #stream, #arguments, #check)
                }
            }
        }
        None => {
            quote!(unsafe { #host::call_launcher::<#signature, _>(&#launcher, #stream, #arguments) })
        }
    };
    let start = function_start(head, doc, SAFETY_SECTION);
    quote! {
        #[allow(clippy::type_complexity)]
        #start<#generics>(
            #stream: &::ptx_runtime::cudarc::driver::CudaStream,
            #(#parameters),*
        ) -> ::core::result::Result<#result, ::ptx_runtime::Error>
        where #bounds
        {
            #body
        }
    }
}

/// The type that the wrapper takes for a parameter: a slice becomes any of cudarc's buffers.
fn argument_type(param: &Param) -> TokenStream {
    let driver = quote!(::ptx_runtime::cudarc::driver);
    let queue = quote!(<#driver::CudaStream as ::ptx_runtime::Queue>);
    let ty = &param.ty;
    match param.passing {
        Passing::Value => ty.clone(),
        Passing::In => wrap_if_optional(param, quote!(&#queue::In<'_, #ty>)),
        Passing::Out => wrap_if_optional(param, quote!(&mut #queue::Out<'_, #ty>)),
    }
}

/// The type that stands for a parameter in a `Signature`.
fn signature_type(param: &Param) -> TokenStream {
    let ty = &param.ty;
    match param.passing {
        Passing::Value => quote!(::ptx_runtime::__private::host::HostValue<#ty>),
        Passing::In => wrap_if_optional(param, quote!(&[#ty])),
        Passing::Out => wrap_if_optional(param, quote!(&mut [#ty])),
    }
}

fn documentation(checked: &CheckedLauncher<'_>, takes_stream: bool) -> String {
    let mut text = String::from("\n");
    for binding in &checked.bindings {
        let Ok(Some(FoundLauncher { definition, .. })) = &binding.outcome else {
            text += &format!("Calls the launcher `{}`.\n\n", binding.name);
            continue;
        };
        text += &format!("The launcher `{}`", binding.name);
        if let Some(location) = &definition.item.location {
            text += &format!(" at `{location}`");
        }
        text += &format!(".\n\n```cpp\n{}\n```\n\n", definition.signature());
    }
    if !takes_stream {
        text += "It works on a default stream, which is ordered against `stream` before and after \
                 the call, and so cannot be captured in a graph.\n\n";
    }
    text
}
