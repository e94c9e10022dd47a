//! Constants that make rustc compare declared types with compiled ones.

use crate::{
    catalog::{Catalog, Place},
    check::{Assertion, Expectation, Fit},
    syntax::Param,
};
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream};
use ptx_manifest::{Body, Interface, Type, bindings::Passing};
use quote::{format_ident, quote, quote_spanned};
use std::collections::HashMap;

/// A `panic!` that rustc reports as lying from `start` to `end`.
pub(super) fn panic_at(start: Span, end: Span, message: &TokenStream) -> TokenStream {
    let mut arguments = Group::new(Delimiter::Parenthesis, quote!("{}", #message));
    arguments.set_span(end);
    quote_spanned!(start=> ::core::panic! #arguments)
}

/// One `const _` for each assertion, since a generic constant stays silent in `cargo check`.
pub(super) fn assert_all(catalog: &Catalog, fit: &Fit<'_>) -> TokenStream {
    let mut layouts = Layouts::new(&catalog.interfaces[fit.place.0]);
    let mut constants = TokenStream::new();
    for assertion in &fit.assertions {
        let spans: Vec<_> = assertion
            .written
            .clone()
            .into_iter()
            .map(|token| token.span())
            .collect();
        let (check, panic) = (
            layouts.check(assertion),
            panic_at(spans[0], spans[spans.len() - 1], &quote!(message.as_str())),
        );
        constants.extend(
            quote!(const _: () = if let ::core::option::Option::Some(message) = #check { #panic };),
        );
    }
    let definitions = layouts.definitions;
    quote!(const _: () = { #definitions #constants };)
}

/// What a kernel writes must be valid whatever its bits.
pub(super) fn assert_writable(params: &[Param]) -> TokenStream {
    let written = params
        .iter()
        .filter(|param| param.passing == Passing::Out)
        .map(|param| &param.ty);
    quote!(#(const _: () = ::ptx_runtime::__private::assert_any_bits::<#written>();)*)
}

/// An expression for the place of the one overload whose assertions all hold.
pub(super) fn pick_overload(
    catalog: &Catalog,
    fits: &[Fit<'_>],
    place: impl Fn(Place) -> TokenStream,
    message: &str,
    span: Span,
) -> TokenStream {
    let mut layouts = Layouts::new(&catalog.interfaces[fits[0].place.0]);
    let (mut holds, mut arms) = (TokenStream::new(), TokenStream::new());
    for (position, fit) in fits.iter().enumerate() {
        let checks = fit
            .assertions
            .iter()
            .map(|assertion| layouts.check(assertion));
        holds.extend(quote!({ true #(&& #checks.is_none())* },));
        let (only_this, place) = (
            (0..fits.len()).map(|other| other == position),
            place(fit.place),
        );
        arms.extend(quote!([#(#only_this),*] => #place,));
    }
    let (definitions, panic) = (layouts.definitions, panic_at(span, span, &quote!(#message)));
    quote!({ #definitions match [#holds] { #arms _ => #panic } })
}

/// Writes C++ types as the runtime's `Layout`s, with one constant for each struct.
struct Layouts<'a> {
    interface: &'a Interface,
    names: HashMap<&'a str, Ident>,
    definitions: TokenStream,
}

impl<'a> Layouts<'a> {
    fn new(interface: &'a Interface) -> Self {
        Self {
            interface,
            names: HashMap::new(),
            definitions: TokenStream::new(),
        }
    }

    fn check(&mut self, assertion: &Assertion<'a>) -> TokenStream {
        let Assertion {
            ty,
            frame: [before, after],
            ..
        } = assertion;
        let (variant, arguments) = match assertion.expected {
            Expectation::Value(ty) => (quote!(Value), self.layout(ty, true)),
            Expectation::Pointer(to) => (quote!(Pointer), self.layout(to, true)),
            Expectation::PointerToUnknown(reason) => (quote!(PointerToUnknown), quote!(#reason)),
            Expectation::Bytes(size, align) => {
                let align = align
                    .map(Literal::u64_unsuffixed)
                    .map_or(quote!(None), |align| quote!(Some(#align)));
                let size = Literal::u64_unsuffixed(size);
                (quote!(Bytes), quote!(#size, ::core::option::Option::#align))
            }
        };
        let function = if assertion.is_element {
            quote!(check_elements)
        } else {
            quote!(check_value)
        };
        quote!(::ptx_runtime::__private::#function::<#ty>(::ptx_runtime::__private::Expected::#variant(#arguments), [#before, #after]))
    }

    /// A `&'static Layout`. Behind a pointer inside a type, structs are not `whole`.
    fn layout(&mut self, ty: &'a Type, whole: bool) -> TokenStream {
        let Ok((size, align)) = self.interface.measure(ty) else {
            return literal("c_void", 0, 1, &quote!(Void));
        };
        let (name, kind) = match ty {
            Type::Scalar(scalar) => (scalar.name(), scalar_kind(*scalar)),
            Type::Pointer { to, .. } => {
                let to = self.layout(to, false);
                ("", quote!(Pointer(#to)))
            }
            Type::Array { of, len } => {
                let (of, len) = (self.layout(of, whole), Literal::u64_unsuffixed(*len));
                ("", quote!(Array(#of, #len)))
            }
            Type::Named(key) => {
                let definition = &self.interface.types[key];
                let kind = match &definition.body {
                    Body::Enum {
                        repr, fixed: true, ..
                    } => {
                        return literal(repr.name(), size, align, &scalar_kind(*repr));
                    }
                    Body::Enum { .. } => quote!(Enum),
                    Body::Fields(fields) if whole => return self.record(key, definition, fields),
                    _ => quote!(Opaque),
                };
                (definition.name.as_str(), kind)
            }
            Type::Void | Type::Unknown(_) => ("c_void", quote!(Void)),
        };
        literal(name, size, align, &kind)
    }

    fn record(
        &mut self,
        key: &'a str,
        definition: &ptx_manifest::Definition,
        fields: &'a [ptx_manifest::Field],
    ) -> TokenStream {
        if let Some(name) = self.names.get(key) {
            return quote!(#name);
        }
        let constant = format_ident!("__PTX_LAYOUT_{}", self.names.len());
        self.names.insert(key, constant.clone());
        let fields = fields.iter().map(|field| {
            let (name, offset, layout) = (&field.name, Literal::u64_unsuffixed(field.offset), self.layout(&field.ty, true));
            quote!(::ptx_runtime::__private::Field { name: #name, offset: #offset, layout: #layout })
        });
        let layout = literal(
            &definition.name,
            definition.size,
            definition.align,
            &quote!(Record(&[#(#fields),*])),
        );
        self.definitions
            .extend(quote!(const #constant: &::ptx_runtime::__private::Layout = #layout;));
        quote!(#constant)
    }
}

fn literal(name: &str, size: u64, align: u64, kind: &TokenStream) -> TokenStream {
    let [size, align] = [size, align].map(Literal::u64_unsuffixed);
    quote!(&::ptx_runtime::__private::Layout { name: #name, size: #size, align: #align, kind: ::ptx_runtime::__private::Kind::#kind })
}

fn scalar_kind(scalar: ptx_manifest::Scalar) -> TokenStream {
    let variant = format_ident!("{}", format!("{scalar:?}"));
    quote!(Scalar(::ptx_runtime::__private::Scalar::#variant))
}
