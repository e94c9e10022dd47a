//! `#[derive(DeviceType)]`.

use crate::syntax::mentions;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Data, DataEnum, DeriveInput, Error, Field, Member, Meta, Result, Type, ext::IdentExt};

/// What differs between structs, unions and enums.
struct Shape {
    /// The trait's constants.
    constants: TokenStream,
    /// The types that must all have a property for this one to have it.
    fields: Vec<TokenStream>,
    may_be_zero: bool,
    may_be_anything: bool,
}

pub(crate) fn device_type(input: &DeriveInput) -> Result<TokenStream> {
    let reprs = reprs(input);
    let shape = match &input.data {
        Data::Struct(data)
            if data.fields.is_empty()
                || reprs
                    .iter()
                    .any(|repr| repr == "C" || repr == "transparent") =>
        {
            record(
                input,
                data.fields.members().zip(&data.fields).collect(),
                reprs.iter().any(|repr| repr == "transparent"),
            )
        }
        Data::Union(data) if reprs.iter().any(|repr| repr == "C") => {
            let fields = data
                .fields
                .named
                .iter()
                .map(|field| field.ty.to_token_stream())
                .collect();
            Shape {
                constants: constants(input, &quote!(Opaque), &quote!(Opaque)),
                fields,
                may_be_zero: true,
                may_be_anything: true,
            }
        }
        Data::Enum(data) => enumeration(input, data, &reprs)?,
        _ => {
            return Err(Error::new_spanned(
                &input.ident,
                "add `#[repr(C)]`, since Rust may otherwise reorder the fields",
            ));
        }
    };
    let (name, fields, constants) = (&input.ident, &shape.fields, &shape.constants);
    let (parameters, arguments, written_bounds) = input.generics.split_for_impl();
    let written_bounds: Vec<_> = written_bounds
        .iter()
        .flat_map(|clause| &clause.predicates)
        .collect();
    // Bounds on the fields' types would go in a circle for a struct that points to itself.
    let held = input
        .generics
        .type_params()
        .map(|param| &param.ident)
        .filter(|param| fields.iter().any(|field| mentions(field, param)));
    let bounds = quote!(#(#written_bounds,)* #(#held: ::ptx_runtime::DeviceType,)* Self: ::core::marker::Copy + 'static,);
    // The `for` keeps a bound that does not hold from being an error.
    let if_all_fields = |path: TokenStream| quote!(unsafe impl #parameters #path for #name #arguments where #bounds #(for<'__ptx> #fields: #path,)* {});
    let zero = shape
        .may_be_zero
        .then(|| if_all_fields(quote!(::ptx_runtime::__private::ValidAsZeroBits)));
    let anything = shape
        .may_be_anything
        .then(|| if_all_fields(quote!(::ptx_runtime::AnyBits)));
    Ok(quote! {
        unsafe impl #parameters ::ptx_runtime::DeviceType for #name #arguments where #bounds { #constants }
        unsafe impl #parameters ::ptx_runtime::__private::DeviceRepr for #name #arguments where #bounds {}
        #zero
        #anything
    })
}

/// The words in `#[repr(…)]`.
fn reprs(input: &DeriveInput) -> Vec<String> {
    let lists = input
        .attrs
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("repr") => Some(list.tokens.clone()),
            _ => None,
        });
    let words = |token| match token {
        TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::None => {
            group.stream().to_string()
        }
        other => other.to_string(),
    };
    lists.flatten().map(words).collect()
}

fn constants(input: &DeriveInput, whole: &TokenStream, outline: &TokenStream) -> TokenStream {
    let name = input.ident.unraw().to_string();
    let layout = quote!(::ptx_runtime::__private::Layout);
    quote! {
        const LAYOUT: &'static #layout = &#layout::of::<Self>(#name, ::ptx_runtime::__private::Kind::#whole);
        const OUTLINE: &'static #layout = &#layout::of::<Self>(#name, ::ptx_runtime::__private::Kind::#outline);
    }
}

fn record(input: &DeriveInput, fields: Vec<(Member, &Field)>, transparent: bool) -> Shape {
    let is_phantom = |field: &Field| matches!(&field.ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData"));
    let (phantoms, fields): (Vec<_>, Vec<_>) =
        fields.into_iter().partition(|(_, field)| is_phantom(field));
    let types: Vec<_> = fields
        .iter()
        .map(|(_, field)| field.ty.to_token_stream())
        .collect();
    // The name alone does not prove that a field is the real `PhantomData`.
    let phantoms = phantoms
        .iter()
        .map(|(_, Field { ty, .. })| quote!(let _: #ty = ::core::marker::PhantomData;));
    let constants = match &types[..] {
        [inner] if transparent => quote! {
            const LAYOUT: &'static ::ptx_runtime::__private::Layout = { #(#phantoms)* <#inner as ::ptx_runtime::DeviceType>::LAYOUT };
            const OUTLINE: &'static ::ptx_runtime::__private::Layout = <#inner as ::ptx_runtime::DeviceType>::OUTLINE;
            const POINTEE: ::core::option::Option<&'static ::ptx_runtime::__private::Layout> = <#inner as ::ptx_runtime::DeviceType>::POINTEE;
        },
        _ => {
            let fields = fields.iter().map(|(member, Field { ty, .. })| {
                let name = member.to_token_stream().to_string().replace("r#", "");
                quote!(::ptx_runtime::__private::Field {
                    name: #name,
                    offset: ::core::mem::offset_of!(Self, #member),
                    layout: <#ty as ::ptx_runtime::DeviceType>::LAYOUT,
                })
            });
            constants(
                input,
                &quote!(Record(const { #(#phantoms)* &[#(#fields),*] })),
                &quote!(Opaque),
            )
        }
    };
    Shape {
        constants,
        fields: types,
        may_be_zero: true,
        may_be_anything: true,
    }
}

fn enumeration(input: &DeriveInput, data: &DataEnum, reprs: &[String]) -> Result<Shape> {
    if let Some(variant) = data
        .variants
        .iter()
        .find(|variant| !variant.fields.is_empty())
    {
        return Err(Error::new_spanned(
            variant,
            "C++ has no enum with fields; use a struct with a tag",
        ));
    }
    let integer = reprs
        .iter()
        .find(|repr| *repr == "C" || repr.starts_with(['i', 'u']));
    let missing = || {
        Error::new_spanned(
            &input.ident,
            "add `#[repr(i32)]`, or the integer that the C++ enum has",
        )
    };
    let signed = !integer.ok_or_else(missing)?.starts_with('u');
    let kind = quote!(Scalar(::ptx_runtime::__private::Scalar::integer(::core::mem::size_of::<Self>(), #signed)));
    let is_zero = |(position, variant): (usize, &syn::Variant)| {
        variant
            .discriminant
            .as_ref()
            .map_or(position == 0, |(_, value)| {
                value.to_token_stream().to_string() == "0"
            })
    };
    let may_be_zero = data.variants.iter().enumerate().any(is_zero);
    Ok(Shape {
        constants: constants(input, &kind, &kind),
        fields: Vec::new(),
        may_be_zero,
        may_be_anything: false,
    })
}
