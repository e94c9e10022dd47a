//! What `#[launchers]` gives: the block with its checks, or the type with its layout.

use super::{assertions::panic_under, host_checks};
use crate::{
    checked::{CheckedLauncher, FoundLauncher},
    syntax::{ExternBlock, ExternItemKind, HostType},
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, Field, Member, Type, ext::IdentExt};

/// `launchers` has one element for each of the block's launchers, in their order.
pub(crate) fn extern_block(block: &ExternBlock, launchers: &[CheckedLauncher<'_>]) -> TokenStream {
    let mut launchers = launchers.iter();
    let mut items = block.inner_attributes.clone();
    let mut checks = TokenStream::new();
    for item in &block.items {
        match &item.kind {
            ExternItemKind::Launcher(_) => {
                if let Some(launcher) = launchers.next() {
                    items.extend(link_name(launcher));
                    let cfgs = &launcher.declaration.head.scope.cfgs;
                    let own_checks = launcher.bindings.iter().map(host_checks::checks);
                    checks.extend(quote!(#cfgs const _: () = { #(#own_checks)* };));
                }
            }
            ExternItemKind::Unchecked => {}
            ExternItemKind::Refused { cfgs, error } => {
                let error = error.to_compile_error();
                checks.extend(quote!(#cfgs const _: () = { #error };));
            }
        }
        items.extend(item.tokens.clone());
    }

    let mut code = block.opening.clone();
    block
        .braces
        .surround(&mut code, |inside| inside.extend(items));
    let cfgs = &block.cfgs;
    code.extend(quote!(#cfgs const _: () = { #checks };));
    code
}

/// Has the declaration reach the very function that it was compared with.
///
/// Under its own name, a linker would take a namesake from another crate without a word.
fn link_name(launcher: &CheckedLauncher<'_>) -> TokenStream {
    let binding = &launcher.bindings[0];
    let name = &binding.name;
    let Ok(Some(FoundLauncher {
        code: Some(code), ..
    })) = &binding.outcome
    else {
        return quote!(#[link_name = #name]);
    };
    let alias = code.alias_symbol(name);
    // MSVC cannot give a function a second symbol.
    quote! {
        #[cfg_attr(target_env = "msvc", link_name = #name)]
        #[cfg_attr(not(target_env = "msvc"), link_name = #alias)]
    }
}

pub(crate) fn host_type(host_type: &HostType) -> TokenStream {
    let definition = &host_type.definition;
    let private = quote!(::ptx_runtime::__private);
    let mut target = quote!(::core::option::Option::None);
    let mut shallow = quote!(Opaque);
    let mut variants = TokenStream::new();
    let whole = match &definition.data {
        Data::Struct(data) => {
            if let [only] = Vec::from_iter(&data.fields)[..]
                && host_type.reprs.iter().any(|word| word == "transparent")
            {
                let ty = &only.ty;
                target = quote!(<#private::host::Ask<#ty>>::TARGET);
            }
            let fields = data.fields.iter().zip(data.fields.members());
            let fields = fields
                .zip(&host_type.casts)
                .map(|((field, member), &cast)| describe_field(field, &member, cast));
            quote!(Record(const { &[#(#fields),*] }))
        }
        Data::Union(_) => quote!(Opaque),
        Data::Enum(data) => {
            for variant in &data.variants {
                let cfgs = variant.attrs.iter().filter(is_cfg);
                let name = &variant.ident;
                let value = quote!(Self::#name as ::core::primitive::i128);
                let enumerator = host_checks::enumerator(&name.unraw().to_string(), &value);
                variants.extend(quote!(#(#cfgs)* #enumerator,));
            }
            let signed = !host_type.reprs.iter().any(|word| word.starts_with('u'));
            shallow =
                quote!(Scalar(#private::Scalar::integer(::core::mem::size_of::<Self>(), #signed)));
            shallow.clone()
        }
    };

    let name = &definition.ident;
    let text = name.unraw().to_string();
    let layout = quote!(&'static #private::Layout);
    quote! {
        #definition
        const _: () = {
            #[allow(unused_imports)]
            use #private::host::Unknown as _;
            impl #private::host::HostType for #name {
                const WHOLE: #layout = &#private::Layout::of::<Self>(#text, #private::Kind::#whole);
                const SHALLOW: #layout =
                    &#private::Layout::of::<Self>(#text, #private::Kind::#shallow);
                const TARGET: ::core::option::Option<#layout> = #target;
                const VARIANTS: &'static [#private::host::Enumerator] = &[#variants];
            }
        };
    }
}

/// An expression of the runtime's type `Field`.
fn describe_field(field: &Field, member: &Member, cast: bool) -> TokenStream {
    // An absent field of a tuple would renumber the others, so there it is left to be an error.
    let cfgs = field.attrs.iter().filter(is_cfg);
    let cfgs = cfgs.filter(|_| field.ident.is_some());
    let name = member.to_token_stream().to_string().replace("r#", "");
    let layout = field_layout(&field.ty, cast);
    quote!(#(#cfgs)* ::ptx_runtime::__private::Field {
        name: #name,
        offset: ::core::mem::offset_of!(Self, #member),
        layout: #layout,
    })
}

fn is_cfg(attribute: &&Attribute) -> bool {
    attribute.path().is_ident("cfg")
}

fn field_layout(ty: &Type, cast: bool) -> TokenStream {
    let private = quote!(::ptx_runtime::__private);
    // The runtime describes only arrays of a `DeviceType`, which a raw pointer is not.
    if let Type::Array(array) = ty {
        let element = field_layout(&array.elem, cast);
        let len = &array.len;
        let kind = quote!(#private::Kind::Array(#element, #len));
        return quote!(const { &#private::Layout::of::<#ty>("", #kind) });
    }
    let message = "the layout of this field is not known; put `#[ptx_runtime::launchers]` on its \
                   type, or `#[unsafe(cast)]` on a function pointer";
    let panic = panic_under(&ty.to_token_stream(), &quote!(#message));
    let ask = quote!(<#private::host::Ask<#ty>>);
    quote!(match #private::host::field_layout::<#ty>(#ask::WHOLE, #ask::IS_POINTER, #cast) {
        ::core::option::Option::Some(layout) => layout,
        ::core::option::Option::None => #panic,
    })
}
