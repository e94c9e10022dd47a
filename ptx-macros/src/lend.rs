//! `#[derive(Lend)]`: lends a struct by lending each of its fields.
//!
//! The struct has a type parameter for each kind of buffer, so what is lent is the same struct with
//! other arguments, and one generic function takes both.

use crate::tokens::mentions;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Data, DeriveInput, Error, Field, GenericArgument, GenericParam, Member, PathArguments, Result,
    Type, parse_quote, spanned::Spanned,
};

const ADVICE: &str = "make the buffer's type a parameter, as in \
    `struct Layer<B = CudaSlice<f32>> { weights: B }`, or mark a field that holds no buffer with \
    `#[lend(clone)]`";

/// A field, and whether it is cloned in place of being lent.
struct Part<'a> {
    member: Member,
    ty: &'a Type,
    is_cloned: bool,
}

pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(
            &input.ident,
            "only a struct can derive `Lend`",
        ));
    };
    let type_params: Vec<&Ident> = input
        .generics
        .type_params()
        .map(|param| &param.ident)
        .collect();

    let mut parts = Vec::new();
    for (member, field) in data.fields.members().zip(&data.fields) {
        let ty = &field.ty;
        let is_cloned = is_cloned(field)?;
        if !is_cloned && !holds_a_parameter(ty, &type_params) {
            return Err(Error::new_spanned(ty, ADVICE));
        }
        parts.push(Part {
            member,
            ty,
            is_cloned,
        });
    }

    let mut buffers = Vec::new();
    for param in input.generics.type_params() {
        let is_in = |part: &Part<'_>| mentions(&part.ty.to_token_stream(), &param.ident);
        if !parts.iter().any(|part| !part.is_cloned && is_in(part)) {
            continue;
        }
        if !param.bounds.is_empty() {
            let message =
                "a lent buffer has another type, so put this bound on the functions instead";
            return Err(Error::new_spanned(&param.bounds, message));
        }
        buffers.push(&param.ident);
    }

    let shared = implement(input, &parts, &buffers, false);
    let mutable = implement(input, &parts, &buffers, true);
    Ok(quote!(#shared #mutable))
}

/// Whether the field has `#[lend(clone)]`.
fn is_cloned(field: &Field) -> Result<bool> {
    let mut is_cloned = false;
    for attribute in field
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("lend"))
    {
        match attribute.parse_args::<Ident>() {
            Ok(word) if word == "clone" => is_cloned = true,
            _ => return Err(Error::new_spanned(attribute, "expected `#[lend(clone)]`")),
        }
    }
    Ok(is_cloned)
}

/// Whether a type is one of the parameters, or has one where a buffer could stand.
fn holds_a_parameter(ty: &Type, params: &[&Ident]) -> bool {
    match ty {
        Type::Group(group) => holds_a_parameter(&group.elem, params),
        Type::Paren(paren) => holds_a_parameter(&paren.elem, params),
        Type::Array(array) => holds_a_parameter(&array.elem, params),
        Type::Path(path) if path.qself.is_none() => {
            let segments = &path.path.segments;
            if let Some(first) = segments.first()
                && params.contains(&&first.ident)
            {
                // `Q::Buffer<f32>` stays what it is whatever is lent.
                return segments.len() == 1;
            }
            let Some(last) = segments.last().filter(|last| last.ident != "CudaSlice") else {
                return false;
            };
            let PathArguments::AngleBracketed(list) = &last.arguments else {
                return false;
            };
            list.args.iter().any(|argument| {
                matches!(argument, GenericArgument::Type(ty) if holds_a_parameter(ty, params))
            })
        }
        _ => false,
    }
}

/// The implementation of `LendMut` if `is_mutable`, and else of `LendRef`.
fn implement(
    input: &DeriveInput,
    parts: &[Part<'_>],
    buffers: &[&Ident],
    is_mutable: bool,
) -> TokenStream {
    let mutable = is_mutable.then(|| quote!(mut));
    let lend = format_ident!("{}", if is_mutable { "LendMut" } else { "LendRef" });
    let method = format_ident!("{}", if is_mutable { "lend_mut" } else { "lend_ref" });
    let elements_of = |buffer: &Ident| format_ident!("__ElementsOf{buffer}");

    let mut generics = input.generics.clone();
    for &buffer in buffers {
        let elements = elements_of(buffer);
        generics.params.push(parse_quote!(#elements));
        let bound = parse_quote!(#buffer: ::ptx_runtime::#lend<#elements>);
        generics.make_where_clause().predicates.push(bound);
    }

    let lent_arguments = input.generics.params.iter().map(|param| match param {
        GenericParam::Type(param) if buffers.contains(&&param.ident) => {
            let buffer = &param.ident;
            let elements = elements_of(buffer);
            quote!(<#buffer as ::ptx_runtime::#lend<#elements>>::Lent<'__scope>)
        }
        GenericParam::Type(param) => param.ident.to_token_stream(),
        GenericParam::Const(param) => param.ident.to_token_stream(),
        GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
    });

    let loan = quote!(__loan);
    let mut fields = TokenStream::new();
    for Part {
        member,
        ty,
        is_cloned,
    } in parts
    {
        let value = if *is_cloned {
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(#ty: ::core::clone::Clone));
            quote!(::core::clone::Clone::clone(&self.#member))
        } else {
            let field = quote!(&#mutable self.#member);
            quote_spanned!(ty.span()=> ::ptx_runtime::#lend::#method(#field, #loan)?)
        };
        fields.extend(quote!(#member: #value,));
    }

    let name = &input.ident;
    let elements = buffers.iter().map(|buffer| elements_of(buffer));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = input.generics.split_for_impl();
    quote! {
        impl #parameters ::ptx_runtime::#lend<::ptx_runtime::__private::Fields<(#(#elements,)*)>>
            for #name #arguments
        #bounds
        {
            type Lent<'__scope> = #name<#(#lent_arguments),*>;

            fn #method<'__scope>(
                &'__scope #mutable self,
                #loan: &mut ::ptx_runtime::__private::Loan<'__scope>,
            ) -> ::core::result::Result<Self::Lent<'__scope>, ::ptx_runtime::Error> {
                ::core::result::Result::Ok(#name { #fields })
            }
        }
    }
}
