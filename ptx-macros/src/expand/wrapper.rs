//! The launch function and the handle of one declaration.

use crate::syntax::{Item, Param, mentions};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::bindings::{Passing, capitals};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

/// The longest tuple that is a `Signature`.
const TUPLE: usize = 24;

pub(super) struct Wrapper<'a> {
    item: &'a Item,
    params: &'a [Param],
    /// What the documentation says of the C++ side.
    doc: String,
    pub(super) handle: Ident,
}

/// A tuple whose last element holds those that do not fit.
fn tuple(elements: &[TokenStream]) -> TokenStream {
    if elements.len() <= TUPLE {
        return quote!((#(#elements,)*));
    }
    let (first, rest) = (&elements[..TUPLE - 1], tuple(&elements[TUPLE - 1..]));
    quote!((#(#first,)* #rest))
}

fn optional(param: &Param, ty: TokenStream) -> TokenStream {
    if param.optional {
        quote!(::core::option::Option<#ty>)
    } else {
        ty
    }
}

impl<'a> Wrapper<'a> {
    pub(super) fn new(item: &'a Item, params: &'a [Param], doc: String) -> Self {
        let handle = Ident::new(&capitals(&item.name.unraw().to_string()), item.name.span());
        Self {
            item,
            params,
            doc,
            handle,
        }
    }

    /// The tuple of the declared types.
    pub(super) fn signature(&self) -> TokenStream {
        let declared = |param @ Param { ty, .. }: &Param| match param.passing {
            Passing::Value => ty.clone(),
            Passing::In => optional(param, quote!(&'static [#ty])),
            Passing::Out => optional(param, quote!(&'static mut [#ty])),
        };
        tuple(&self.params.iter().map(declared).collect::<Vec<_>>())
    }

    pub(super) fn handle_item(&self, ty: &TokenStream, value: &TokenStream) -> TokenStream {
        let (cfgs, visibility, handle) =
            (&self.item.scope.cfgs, &self.item.visibility, &self.handle);
        let doc = format!("The handle of [`{}()`].", self.item.name.unraw());
        quote!(#cfgs #[doc = #doc] #[allow(dead_code, clippy::type_complexity)] #visibility const #handle: #ty = #value;)
    }

    /// The handle and the function for one kernel.
    pub(super) fn with_kernel_handle(&self, place: &TokenStream) -> TokenStream {
        let (signature, handle, none) = (self.signature(), &self.handle, &TokenStream::new());
        let mut items = self.handle_item(
            &quote!(::ptx_runtime::Kernel<#signature>),
            &quote!(unsafe { ::ptx_runtime::Kernel::__new(#place) }),
        );
        items.extend(self.function(none, none, none, &quote!(#handle)));
        items
    }

    /// The function, which launches what `kernel` evaluates to. `selector` goes before the arguments.
    pub(super) fn function(
        &self,
        generics: &TokenStream,
        selector: &TokenStream,
        bounds: &TokenStream,
        kernel: &TokenStream,
    ) -> TokenStream {
        // Type parameters have no hygiene.
        let mut queue_type = format_ident!("Q");
        while mentions(generics, &queue_type)
            || self
                .params
                .iter()
                .any(|param| mentions(&param.ty, &queue_type))
        {
            queue_type = format_ident!("{queue_type}Q");
        }
        let [queue, launch] = ["queue", "launch"].map(|name| Ident::new(name, Span::mixed_site()));
        let parameters = self.params.iter().map(|param @ Param { name, ty, .. }| {
            let ty = match param.passing {
                Passing::Value => ty.clone(),
                Passing::In => optional(param, quote!(&#queue_type::In<'_, #ty>)),
                Passing::Out => optional(param, quote!(&mut #queue_type::Out<'_, #ty>)),
            };
            quote!(#name: #ty)
        });
        let arguments = tuple(
            &self
                .params
                .iter()
                .map(|Param { name, .. }| quote!(#name))
                .collect::<Vec<_>>(),
        );
        let Item {
            scope,
            attributes,
            visibility,
            name,
            ..
        } = self.item;
        let cfgs = &scope.cfgs;
        let doc = format!(
            "\n{}# Safety\n\nWith these arguments and this many threads, the kernel must stay inside its buffers and be free of data races.",
            if self.doc.is_empty() {
                "Launches the kernel.\n\n"
            } else {
                &self.doc
            }
        );
        quote! {
            #cfgs #attributes #[doc = #doc]
            #[allow(dead_code, non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc)]
            #visibility unsafe fn #name<#generics #queue_type: ::ptx_runtime::Queue>(
                #queue: &#queue_type,
                #launch: impl ::core::convert::Into<::ptx_runtime::Launch>,
                #selector
                #(#parameters),*
            ) -> ::core::result::Result<(), ::ptx_runtime::Error>
            where #bounds
            {
                unsafe { #kernel.launch(#queue, #launch, #arguments) }
            }
        }
    }
}
