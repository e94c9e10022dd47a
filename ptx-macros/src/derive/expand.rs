//! Writes the implementations of `DeviceType` and of the marker traits that go with it.

use super::check::{Checked, Field, Shape, ValidBits};
use crate::tokens::mentions;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, ext::IdentExt};

pub(super) fn device_type(input: &DeriveInput, checked: &Checked<'_>) -> TokenStream {
    let mut field_types = Vec::new();
    for field in &checked.fields {
        field_types.push(field.ty.to_token_stream());
    }
    let name = &input.ident;
    let (parameters, arguments, _) = input.generics.split_for_impl();
    let bounds = bounds(input, &field_types);
    let constants = constants(input, checked);

    let mut code = quote! {
        unsafe impl #parameters ::ptx_runtime::DeviceType for #name #arguments
        where #bounds
        {
            #constants
            const HAS_ADDRESS: bool =
                false #(|| <#field_types as ::ptx_runtime::DeviceType>::HAS_ADDRESS)*;
        }
        unsafe impl #parameters ::ptx_runtime::__private::DeviceRepr for #name #arguments
        where #bounds
        {}
    };

    // rustc refuses a bound that names no parameter and does not hold. With `for<'__ptx>` it
    // accepts the bound, and the implementation simply does not apply.
    let if_all_fields_have = |marker: TokenStream| {
        quote! {
            unsafe impl #parameters #marker for #name #arguments
            where #bounds #(for<'__ptx> #field_types: #marker,)*
            {}
        }
    };
    if checked.valid_bits != ValidBits::Unknown {
        let marker = quote!(::ptx_runtime::__private::ValidAsZeroBits);
        code.extend(if_all_fields_have(marker));
    }
    if checked.valid_bits == ValidBits::Any {
        code.extend(if_all_fields_have(quote!(::ptx_runtime::AnyBits)));
    }
    code
}

/// The predicates that every implementation has, each followed by a comma.
fn bounds(input: &DeriveInput, field_types: &[TokenStream]) -> TokenStream {
    let where_clause = input.generics.where_clause.iter();
    let written = where_clause.flat_map(|clause| &clause.predicates);

    // The bounds are on type parameters and not on the fields' types, since those would go in a
    // circle for a struct that points to itself.
    let mut in_fields = Vec::new();
    for param in input.generics.type_params() {
        if field_types.iter().any(|ty| mentions(ty, &param.ident)) {
            in_fields.push(&param.ident);
        }
    }
    quote! {
        #(#written,)*
        #(#in_fields: ::ptx_runtime::DeviceType,)*
        Self: ::core::marker::Copy + 'static,
    }
}

/// The associated constants of `DeviceType`, which describe the layout.
fn constants(input: &DeriveInput, checked: &Checked<'_>) -> TokenStream {
    // A field's type may only be named like `PhantomData`. This compiles if it is the real one.
    let phantoms = &checked.phantoms;
    let phantom_checks = quote!(#(let _: #phantoms = ::core::marker::PhantomData;)*);

    let opaque = quote!(Opaque);
    match &checked.shape {
        Shape::Struct => {
            let fields = checked.fields.iter().map(field);
            let record = quote!(Record(const { #phantom_checks &[#(#fields),*] }));
            own_layout(input, &record, &opaque)
        }
        Shape::Transparent => {
            let inner = checked.fields[0].ty;
            let inner = quote!(<#inner as ::ptx_runtime::DeviceType>);
            let layout = quote!(&'static ::ptx_runtime::__private::Layout);
            quote! {
                const LAYOUT: #layout = { #phantom_checks #inner::LAYOUT };
                const OUTLINE: #layout = #inner::OUTLINE;
                const FOLLOWED: #layout = #inner::FOLLOWED;
                const POINTEE: ::core::option::Option<#layout> = #inner::POINTEE;
            }
        }
        Shape::Union => own_layout(input, &opaque, &opaque),
        Shape::Enum {
            signed,
            aligned_integer,
        } => {
            let size = quote!(::core::mem::size_of::<Self>());
            let no_padding = aligned_integer.as_ref().map(|integer| {
                let message = format!(
                    "`align` pads `{}` beyond its integer, and C++ would read the padding as part \
                     of the value; give it a wider integer instead",
                    input.ident.unraw()
                );
                quote!(::core::assert!(#size == ::core::mem::size_of::<#integer>(), #message);)
            });
            let integer = quote!(Scalar({
                #no_padding
                ::ptx_runtime::__private::Scalar::integer(#size, #signed)
            }));
            own_layout(input, &integer, &integer)
        }
    }
}

/// `whole` and `outline` are variants of the runtime's `Kind`, for `LAYOUT` and for `OUTLINE`.
fn own_layout(input: &DeriveInput, whole: &TokenStream, outline: &TokenStream) -> TokenStream {
    let name = input.ident.unraw().to_string();
    let layout = quote!(::ptx_runtime::__private::Layout);
    let kind = quote!(::ptx_runtime::__private::Kind);
    quote! {
        const LAYOUT: &'static #layout = &#layout::of::<Self>(#name, #kind::#whole);
        const OUTLINE: &'static #layout = &#layout::of::<Self>(#name, #kind::#outline);
    }
}

/// An expression of the runtime's type `Field`.
fn field(Field { member, ty }: &Field<'_>) -> TokenStream {
    let name = member.to_token_stream().to_string().replace("r#", "");
    quote!(::ptx_runtime::__private::Field {
        name: #name,
        offset: ::core::mem::offset_of!(Self, #member),
        layout: <#ty as ::ptx_runtime::DeviceType>::LAYOUT,
    })
}
