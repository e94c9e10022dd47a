//! Writes C++ types as the runtime's `Layout`s, which rustc compares with those of Rust types.

use super::values::variant;
use crate::describe;
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::{Body, Definition, Interface, POINTER_SIZE, Scalar, Type, Value};
use quote::{format_ident, quote};
use std::collections::HashMap;

/// Writes the layouts of one module's types, as expressions of the type `Layout`.
///
/// Each struct and enum becomes a constant, so that it is written once however often it occurs.
pub(super) struct Layouts<'a> {
    interface: &'a Interface,
    /// The constant of each type by its key and `is_repeating`, or `None` while it is being written.
    constants: HashMap<(&'a str, bool), Option<Ident>>,
    /// Whether a struct is being written again, since a pointer has led back to it. No constant can
    /// contain itself, so the structs that this copy points to have only their size and alignment.
    is_repeating: bool,
    definitions: TokenStream,
}

impl<'a> Layouts<'a> {
    pub(super) fn new(interface: &'a Interface) -> Self {
        Self {
            interface,
            constants: HashMap::new(),
            is_repeating: false,
            definitions: TokenStream::new(),
        }
    }

    /// The constants that the expressions refer to.
    pub(super) fn into_definitions(self) -> TokenStream {
        self.definitions
    }

    /// The layout of a value of which only the size and the alignment are compared.
    pub(super) fn untyped(value: &Value) -> TokenStream {
        let has_align = value.align.is_some();
        let kind = quote!(Untyped { has_align: #has_align });
        literal("", value.size, value.align.unwrap_or(1), &kind)
    }

    /// The layout of a stream that C++ declares as this type.
    pub(super) fn stream(&mut self, ty: &'a Type) -> TokenStream {
        let declared = self.of(ty);
        literal("", POINTER_SIZE, POINTER_SIZE, &quote!(Stream(#declared)))
    }

    /// The layout of a parameter, variable or result, which C++ writes as `spelling`.
    ///
    /// With `read_only`, the user vouches that nothing is written through it.
    pub(super) fn value(&mut self, ty: &'a Type, spelling: &str, read_only: bool) -> TokenStream {
        let Type::Pointer { to, constant } = ty else {
            let layout = self.of(ty);
            return quote!(*#layout);
        };
        let writes = match constant {
            _ if read_only => quote!(Nothing),
            true if self.interface.has_mutable(to) => quote!(MutableMembers),
            true => quote!(Nothing),
            false => quote!(Everything),
        };
        let mut to = match self.interface.measure(to) {
            Ok((size, align)) if self.is_repeating && to.leaf_key().is_some() => {
                reference(literal("struct", size, align, &quote!(Opaque)))
            }
            _ => self.of(to),
        };
        if let Some(len) = decayed_len(spelling) {
            to = reference(literal("", 0, 1, &quote!(Decayed(#to, #len))));
        }
        quote!(::ptx_runtime::__private::Layout::cpp_pointer(
            ::ptx_runtime::__private::Writes::#writes,
            #to
        ))
    }

    /// An expression of the type `&'static Layout`.
    fn of(&mut self, ty: &'a Type) -> TokenStream {
        let (size, align) = match self.interface.measure(ty) {
            Ok(measures) => measures,
            Err(_) if *ty == Type::Void => {
                return reference(literal("c_void", 0, 1, &quote!(Void)));
            }
            Err(reason) => return reference(literal("c_void", 0, 1, &quote!(Unknown(#reason)))),
        };
        match ty {
            Type::Scalar(scalar) => {
                let name = variant(scalar);
                quote!(::ptx_runtime::__private::Layout::#name)
            }
            Type::Pointer { .. } => reference(self.value(ty, "", false)),
            Type::Array { of, len } => {
                let element = self.of(of);
                let len = *len as usize;
                reference(literal("", size, align, &quote!(Array(#element, #len))))
            }
            Type::Named(key) => self.named(key),
            Type::Void | Type::Unknown(_) => unreachable!("these cannot be measured"),
        }
    }

    /// The layout of a type whose definition is known to exist.
    pub(super) fn named(&mut self, key: &'a str) -> TokenStream {
        let definition = &self.interface.types[key];
        let Definition { size, align, .. } = *definition;
        let identity = (key, self.is_repeating);
        match self.constants.get(&identity) {
            Some(Some(constant)) => return quote!(#constant),
            // Only a damaged interface has a struct that holds itself.
            Some(None) if self.is_repeating => {
                return reference(literal(&definition.name, size, align, &quote!(Opaque)));
            }
            Some(None) => {
                self.is_repeating = true;
                let again = self.named(key);
                self.is_repeating = false;
                return again;
            }
            None => {}
        }
        let constant = format_ident!("__PTX_LAYOUT_{}", self.constants.len());
        self.constants.insert(identity, None);

        let mut name = definition.name.as_str();
        let kind = match &definition.body {
            Body::Enum {
                repr,
                fixed,
                values,
                is_bool,
            } => {
                let mut integer = quote!(None);
                if *fixed {
                    let scalar = if *is_bool { Scalar::Bool } else { *repr };
                    let variant = variant(scalar);
                    integer = quote!(Some(::ptx_runtime::__private::Scalar::#variant));
                    // A message then says which integer the declaration needs.
                    name = scalar.name();
                }
                let values = values.iter();
                let variants = values.map(|(name, value)| describe::variant(name, value));
                quote!(Enum(::core::option::Option::#integer, &[#(#variants),*]))
            }
            Body::Fields(fields) => {
                let fields = fields.iter().map(|field| {
                    let layout = self.of(&field.ty);
                    describe::field(&field.name, field.offset as usize, &layout)
                });
                quote!(Record(&[#(#fields),*]))
            }
            Body::Opaque | Body::Unknown(_) => quote!(Opaque),
        };

        let layout = literal(name, size, align, &kind);
        let definition = quote!(const #constant: &::ptx_runtime::__private::Layout = &#layout;);
        self.definitions.extend(definition);
        self.constants.insert(identity, Some(constant.clone()));
        quote!(#constant)
    }
}

/// The 4 of a parameter that is written as `int values[4]`, which its type has lost.
fn decayed_len(spelling: &str) -> Option<usize> {
    let (element, bounds) = spelling.split_once('[')?;
    let (len, _) = bounds.split_once(']')?;
    // With brackets it is a pointer or reference to an array, or has one among its arguments.
    let is_array = !element.contains('(') && spelling.ends_with(']');
    len.trim().parse().ok().filter(|_| is_array)
}

/// `kind` is a variant of the runtime's `Kind`, with its fields.
fn literal(name: &str, size: u64, align: u64, kind: &TokenStream) -> TokenStream {
    let size = size as usize;
    let align = align as usize;
    quote!(::ptx_runtime::__private::Layout {
        name: #name,
        size: #size,
        align: #align,
        kind: ::ptx_runtime::__private::Kind::#kind
    })
}

fn reference(layout: TokenStream) -> TokenStream {
    quote!(const { &#layout })
}
