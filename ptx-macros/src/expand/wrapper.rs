//! The function that launches a kernel or calls a launcher.

use super::contract::ContractCode;
use crate::{
    syntax::{Declaration, Kind, Param},
    tokens::{local, mentions},
};
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::bindings::Passing;
use quote::{ToTokens, format_ident, quote};

/// The longest tuple that the runtime implements `Signature` for.
const MAX_TUPLE_LEN: usize = 24;

const KERNEL_SAFETY: &str = "# Safety\n\n\
    With these arguments and this launch, the kernel must stay inside its buffers and its shared \
    memory, be free of data races, access only what is aligned for it, write nothing through a \
    `&[T]`, and write only valid values. What a `DeviceAddr` points to must stay valid until the \
    kernel ends, and the caller orders its use. In a captured graph, that holds for every replay. \
    `ptx_runtime::Kernel::launch` has the whole list.";

const LAUNCHER_SAFETY: &str = "# Safety\n\nWith these arguments the launcher and its kernels must \
    stay inside their buffers, be free of data races, access only what is aligned for them, write \
    nothing through a `&[T]`, and write and return only valid values. What a raw pointer or a \
    `DeviceAddr` points to must stay valid for as long as they use it, and the caller orders its \
    use. In a captured graph, that holds for every replay.";

/// What differs between the wrapper of a kernel and that of a launcher.
struct Call {
    /// The name of the first parameter.
    queue: Ident,
    /// The type parameter for the queue, with its bound. A launcher takes only a stream.
    generic_queue: Option<TokenStream>,
    queue_type: TokenStream,
    /// The path that has the queue's types `In` and `Out`.
    buffers: TokenStream,
    /// The parameters between the queue and the declared ones, each followed by a comma.
    leading: TokenStream,
    body: TokenStream,
    safety_section: &'static str,
}

/// `callee` is an expression for the handle or the `Launcher`, and `bounds` the `where` clause.
pub(super) fn function(
    declaration: &Declaration,
    callee: &TokenStream,
    bounds: &TokenStream,
    mut doc: String,
) -> TokenStream {
    let contract = ContractCode::of(declaration);
    let Call {
        queue,
        generic_queue,
        queue_type,
        buffers,
        leading,
        body,
        safety_section,
    } = match declaration.kind {
        Kind::Launcher => launcher_call(declaration, callee, contract),
        _ => kernel_call(declaration, callee, bounds, contract),
    };

    let mut parameters = Vec::new();
    for param in &declaration.params {
        let Param { name, ty, .. } = param;
        let buffer = match param.passing {
            _ if param.is_stream || param.computed.is_some() => continue,
            Passing::Value => None,
            Passing::In => Some(quote!(&#buffers::In<'_, #ty>)),
            Passing::Out => Some(quote!(&mut #buffers::Out<'_, #ty>)),
        };
        let buffer = buffer.map(|buffer| wrap_if_optional(param, buffer));
        let ty = buffer.as_ref().unwrap_or(ty);
        parameters.push(quote!(#name: #ty));
    }
    let result = declaration.result.as_ref();
    let result = result.map_or_else(|| quote!(()), |result| result.ty.clone());
    let result = match declaration.returns_status {
        true => result,
        false => quote!(::core::result::Result<#result, ::ptx_runtime::Error>),
    };

    doc.extend(contract.map(ContractCode::documentation));
    let is_unsafe = contract.is_none_or(|code| code.contract.is_unsafe);
    let safety = is_unsafe.then(|| quote!(unsafe));
    doc.extend(is_unsafe.then_some(safety_section));

    let Declaration {
        cfgs,
        attributes,
        visibility,
        name,
        generics,
        ..
    } = declaration;
    // Compiled beside its caller, a wrapper can tell cudarc's own buffers from others at no cost.
    let has_own_inline = mentions(attributes, &format_ident!("inline"));
    let inline = (!has_own_inline).then(|| quote!(#[inline]));
    // A fault names the line that called the wrapper.
    let has_own_tracking = mentions(attributes, &format_ident!("track_caller"));
    let track_caller = (!has_own_tracking).then(|| quote!(#[track_caller]));
    let launcher_lints =
        (declaration.kind == Kind::Launcher).then(|| quote!(clippy::type_complexity));
    quote! {
        #cfgs
        #attributes
        #[doc = #doc]
        #inline
        #track_caller
        #[allow(
            dead_code, non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc,
            clippy::multiple_bound_locations, clippy::needless_question_mark, #launcher_lints
        )]
        #visibility #safety fn #name<#(#generics,)* #generic_queue>(
            #queue: &#queue_type,
            #leading
            #(#parameters),*
        ) -> #result
        where #bounds
        {
            #body
        }
    }
}

fn kernel_call(
    declaration: &Declaration,
    handle: &TokenStream,
    bounds: &TokenStream,
    contract: Option<ContractCode<'_>>,
) -> Call {
    let queue = local("queue");
    let mut leading = TokenStream::new();
    let launch = local("launch");
    if contract.is_none() {
        leading = quote!(#launch: impl ::core::convert::Into<::ptx_runtime::Launch>,);
    }
    let kernel = match &declaration.kind {
        Kind::Set => {
            let member = local("member");
            leading.extend(quote!(#member: &str,));
            quote!(#handle.by_name(#member)?)
        }
        Kind::Instances(holes) => {
            let values = local("holes");
            let count = holes.len();
            leading.extend(quote!(#values: impl ::ptx_runtime::HoleValues<#count>,));
            let generics = &declaration.generics;
            let types = generics.iter().map(|param| &param.ident);
            // Only a function of its own can name the type of the values in a constant.
            quote!({
                #[inline]
                fn __check<#(#generics,)* __Values: ::ptx_runtime::HoleValues<#count>>(_: &__Values)
                where #bounds
                {
                    const { #handle.__assert_types::<__Values>() }
                }
                __check::<#(#types,)* _>(&#values);
                #handle.__at(#values)?
            })
        }
        _ => handle.clone(),
    };

    let arguments = arguments(declaration, &queue);
    let body = match contract {
        Some(contract) => contract.body(
            |check| quote!(#kernel.__launch_under_contract(#queue, #launch, #arguments, #check)),
        ),
        None => quote!(unsafe { #kernel.launch(#queue, #launch, #arguments) }),
    };
    let queue_type = unused_type_name(declaration);
    Call {
        queue,
        generic_queue: Some(quote!(#queue_type: ::ptx_runtime::Queue)),
        queue_type: quote!(#queue_type),
        buffers: quote!(#queue_type),
        leading,
        body,
        safety_section: KERNEL_SAFETY,
    }
}

fn launcher_call(
    declaration: &Declaration,
    launcher: &TokenStream,
    contract: Option<ContractCode<'_>>,
) -> Call {
    let host = quote!(::ptx_runtime::__private::host);
    let stream = local("stream");
    let signature = signature(declaration);
    let arguments = arguments(declaration, &stream);
    let result = match declaration.returns_status {
        true => quote!(()),
        false => quote!(_),
    };
    let function = quote!(#host::call_launcher::<#signature, #result>);
    let call =
        |check| quote!(#function(&#launcher, #stream, #arguments, ::core::option::Option::#check));
    let mut body = match contract {
        Some(contract) => contract.body(|check| call(quote!(Some(&#check)))),
        None => {
            let call = call(quote!(None));
            quote!(unsafe { #call })
        }
    };
    let cudarc = quote!(::ptx_runtime::cudarc::driver);
    let mut queue = stream.clone();
    let mut queue_type = quote!(#cudarc::CudaStream);
    if declaration.host_only {
        // The stream only tells the runtime which context to enter.
        queue = local("context");
        queue_type = quote!(::std::sync::Arc<#cudarc::CudaContext>);
        body = quote!(let #stream = &*#queue.default_stream(); #body);
    }
    Call {
        queue,
        generic_queue: None,
        buffers: quote!(<#queue_type as ::ptx_runtime::Queue>),
        queue_type,
        leading: TokenStream::new(),
        body,
        safety_section: LAUNCHER_SAFETY,
    }
}

/// The tuple of the declared types, which is a `Signature`.
pub(super) fn signature(declaration: &Declaration) -> TokenStream {
    let is_launcher = declaration.kind == Kind::Launcher;
    // A launcher's signature stands in an expression, where each buffer has a lifetime of its own.
    let lifetime = (!is_launcher).then(|| quote!('static));
    let host_value = |ty| quote!(::ptx_runtime::__private::host::HostValue<#ty>);
    let mut types = Vec::new();
    for param in &declaration.params {
        let ty = &param.ty;
        types.push(match param.passing {
            _ if param.is_stream => host_value(quote!(*mut ::core::ffi::c_void)),
            Passing::Value if is_launcher => host_value(ty.clone()),
            Passing::Value => ty.clone(),
            Passing::In => wrap_if_optional(param, quote!(&#lifetime [#ty])),
            Passing::Out => wrap_if_optional(param, quote!(&#lifetime mut [#ty])),
        });
    }
    nested_tuple(&types)
}

/// The tuple of the arguments, with the handle of `queue` for a `#[stream]` parameter.
fn arguments(declaration: &Declaration, queue: &Ident) -> TokenStream {
    let argument = |Param {
                        name, is_stream, ..
                    }: &Param| match is_stream {
        true => quote!(#queue.cu_stream().cast()),
        false => quote!(#name),
    };
    nested_tuple(&Vec::from_iter(declaration.params.iter().map(argument)))
}

fn wrap_if_optional(param: &Param, ty: TokenStream) -> TokenStream {
    if param.optional {
        quote!(::core::option::Option<#ty>)
    } else {
        ty
    }
}

/// Type parameters have no hygiene, so this finds a name that the declaration does not use.
fn unused_type_name(declaration: &Declaration) -> Ident {
    let is_used = |name: &Ident| {
        let mut generics = declaration.generics.iter();
        let mut params = declaration.params.iter();
        generics.any(|param| mentions(&param.to_token_stream(), name))
            || params.any(|param| mentions(&param.ty, name))
    };
    let mut name = format_ident!("Q");
    while is_used(&name) {
        name = format_ident!("{name}Q");
    }
    name
}

/// A tuple of the elements. If there are too many, its last element is a tuple of the rest.
fn nested_tuple(elements: &[TokenStream]) -> TokenStream {
    if elements.len() <= MAX_TUPLE_LEN {
        return quote!((#(#elements,)*));
    }
    let (first, rest) = elements.split_at(MAX_TUPLE_LEN - 1);
    let rest = nested_tuple(rest);
    quote!((#(#first,)* #rest))
}
