//! The two items that every function declaration gives: its wrapper and its handle.

use super::contract::Checker;
use crate::{
    syntax::{Head, Param},
    tokens::mentions,
};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::bindings::{Passing, capitals};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

/// The longest tuple that the runtime implements `Signature` for.
const MAX_TUPLE_LEN: usize = 24;

const SAFETY_SECTION: &str = "# Safety\n\n\
    With these arguments and this launch, the kernel must stay inside its buffers and its shared \
    memory, be free of data races, access only what is aligned for it, write nothing through a \
    `&[T]`, and write only valid values. What a `DeviceAddr` points to must stay valid until the \
    kernel ends, and the caller orders its use. In a captured graph, that holds for every replay. \
    `ptx_runtime::Kernel::launch` has the whole list.";

/// What differs between the wrappers of a kernel, a set and a family.
#[derive(Default)]
pub(super) struct Wrapper {
    /// The documentation of the C++ side.
    pub(super) doc: String,
    /// Type parameters, each followed by a comma.
    pub(super) generics: TokenStream,
    /// The predicates of the `where` clause.
    pub(super) bounds: TokenStream,
    /// A parameter that picks the kernel at run time, followed by a comma.
    pub(super) selector: TokenStream,
    /// An expression for the `Kernel` to launch.
    pub(super) kernel: TokenStream,
}

/// The function that launches a kernel.
pub(super) fn function(head: &Head, params: &[Param], wrapper: Wrapper) -> TokenStream {
    let Wrapper {
        doc,
        generics,
        bounds,
        selector,
        kernel,
    } = wrapper;

    // These names are hygienic, so a kernel may have its own `queue` or `launch`.
    let queue = Ident::new("queue", Span::mixed_site());
    let launch = Ident::new("launch", Span::mixed_site());
    let queue_type = queue_type(&generics, params);

    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    for param in params {
        let name = &param.name;
        let ty = argument_type(param, &queue_type);
        if param.computed.is_none() {
            parameters.push(quote!(#name: #ty));
        }
        arguments.push(quote!(#name));
    }
    let arguments = nested_tuple(&arguments);

    let mut doc = format!("\n{doc}");
    let mut launch_parameter = None;
    let body;
    if let Some(contract) = &head.contract
        && let Some(sizes) = &contract.launch
    {
        let checker = Checker {
            head,
            contract,
            params,
        };
        doc += &checker.documentation();
        body = checker.kernel_body(sizes, &kernel, &queue, &arguments);
    } else {
        launch_parameter =
            Some(quote!(#launch: impl ::core::convert::Into<::ptx_runtime::Launch>,));
        body = quote!(unsafe { #kernel.launch(#queue, #launch, #arguments) });
    }
    let start = function_start(head, doc, SAFETY_SECTION);
    quote! {
        #start<#generics #queue_type: ::ptx_runtime::Queue>(
            #queue: &#queue_type,
            #launch_parameter
            #selector
            #(#parameters),*
        ) -> ::core::result::Result<(), ::ptx_runtime::Error>
        where #bounds
        {
            #body
        }
    }
}

/// The wrapper of a kernel or a launcher, from its attributes up to its name.
///
/// `safety_section` ends the documentation if the function is `unsafe`.
pub(super) fn function_start(head: &Head, mut doc: String, safety_section: &str) -> TokenStream {
    let safety = head.is_unsafe().then(|| quote!(unsafe));
    if head.is_unsafe() {
        doc += safety_section;
    }
    let cfgs = &head.scope.cfgs;
    let attributes = &head.attributes;
    let visibility = &head.visibility;
    let name = &head.name;
    // Compiled beside its caller, a wrapper can tell cudarc's own buffers from others at no cost.
    let has_own_inline = mentions(attributes, &format_ident!("inline"));
    let inline = (!has_own_inline).then(|| quote!(#[inline]));
    quote! {
        #cfgs
        #attributes
        #[doc = #doc]
        #inline
        #[allow(dead_code, non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc)]
        #visibility #safety fn #name
    }
}

/// The handle's name, which is the function's in capitals.
pub(super) fn handle_name(head: &Head) -> Ident {
    let name = capitals(&head.name.unraw().to_string());
    Ident::new(&name, head.name.span())
}

/// The constant `name`, with the declaration's visibility.
pub(super) fn handle(
    head: &Head,
    name: &Ident,
    ty: &TokenStream,
    value: &TokenStream,
) -> TokenStream {
    let cfgs = &head.scope.cfgs;
    let visibility = &head.visibility;
    let doc = format!("The handle of [`{}()`].", head.name.unraw());
    quote! {
        #cfgs
        #[doc = #doc]
        #[allow(dead_code, clippy::type_complexity)]
        #visibility const #name: #ty = #value;
    }
}

/// The tuple of the declared types, which is a handle's `Signature`.
pub(super) fn signature(params: &[Param]) -> TokenStream {
    let mut types = Vec::new();
    for param in params {
        let ty = &param.ty;
        types.push(match param.passing {
            Passing::Value => ty.clone(),
            Passing::In => wrap_if_optional(param, quote!(&'static [#ty])),
            Passing::Out => wrap_if_optional(param, quote!(&'static mut [#ty])),
        });
    }
    nested_tuple(&types)
}

/// The type that the wrapper takes for a parameter: a slice becomes the queue's kind of buffer.
fn argument_type(param: &Param, queue_type: &Ident) -> TokenStream {
    let ty = &param.ty;
    match param.passing {
        Passing::Value => ty.clone(),
        Passing::In => wrap_if_optional(param, quote!(&#queue_type::In<'_, #ty>)),
        Passing::Out => wrap_if_optional(param, quote!(&mut #queue_type::Out<'_, #ty>)),
    }
}

pub(super) fn wrap_if_optional(param: &Param, ty: TokenStream) -> TokenStream {
    if param.optional {
        quote!(::core::option::Option<#ty>)
    } else {
        ty
    }
}

/// Type parameters have no hygiene, so this finds a name that the declaration does not use.
fn queue_type(generics: &TokenStream, params: &[Param]) -> Ident {
    let mut name = format_ident!("Q");
    while mentions(generics, &name) || params.iter().any(|param| mentions(&param.ty, &name)) {
        name = format_ident!("{name}Q");
    }
    name
}

/// A tuple of the elements. If there are too many, its last element is a tuple of the rest.
pub(super) fn nested_tuple(elements: &[TokenStream]) -> TokenStream {
    if elements.len() <= MAX_TUPLE_LEN {
        return quote!((#(#elements,)*));
    }
    let (first, rest) = elements.split_at(MAX_TUPLE_LEN - 1);
    let rest = nested_tuple(rest);
    quote!((#(#first,)* #rest))
}
