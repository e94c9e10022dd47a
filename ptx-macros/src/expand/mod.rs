//! Writes the Rust items for a `kernel!` block.

mod assertions;
mod embed;
mod family;
mod inferred;
mod wrapper;

pub(crate) use embed::{embed, embedded_modules};

use crate::{
    catalog::{Catalog, Current, Place},
    check::{self, Absence, Binding, Lookup, Request},
    syntax::{Block, Item, Kind, Param},
};
use proc_macro2::{Ident, Literal, TokenStream};
use ptx_manifest::join;
use quote::{format_ident, quote};
use wrapper::Wrapper;

/// What the items of one block share.
struct Expander<'a> {
    /// Absent if there is no manifest, which is reported once.
    catalog: Option<&'a Catalog>,
    /// The constant that holds the embedded modules.
    modules: Ident,
}

/// The code for one binding.
struct Bound {
    /// Items that fail to compile unless the declaration is right.
    checks: TokenStream,
    /// An expression of the type `Embedded`.
    place: TokenStream,
    /// The kernel or variable, where it is known.
    known: Option<Place>,
}

pub(crate) fn block(block: &Block, catalog: &Current) -> TokenStream {
    let Some(first) = block.items.first() else {
        return TokenStream::new();
    };
    let expander = Expander {
        catalog: catalog.as_deref().ok(),
        modules: format_ident!("__PTX_MODULES_{:X}", block.id),
    };
    let mut code = match catalog {
        Ok(catalog) => {
            let found =
                Request::new(&first.name, first.symbol.as_ref(), &first.scope).kernels(catalog);
            let cpp = if let Lookup::Found(places) = found {
                check::where_in_cpp(catalog.kernel(places[0]))
            } else {
                String::new()
            };
            let (name, modules) = (&expander.modules, embedded_modules(first.name.span(), &cpp));
            quote!(#[allow(dead_code)] const #name: &[&::ptx_runtime::Module] = #modules;)
        }
        Err(reason) => syn::Error::new_spanned(&first.name, reason).into_compile_error(),
    };
    for item in &block.items {
        code.extend(match &item.kind {
            Kind::Kernel(params) => expander.kernel(item, params),
            Kind::Set(params) => expander.set(item, params),
            Kind::Family {
                generics,
                members,
                params,
            } => expander.family(item, generics, members, params),
            Kind::Variable(ty) => expander.variable(item, ty),
            Kind::Module => expander.inferred_module(item),
        });
    }
    code
}

impl<'a> Expander<'a> {
    fn place(&self, (module, index): Place) -> TokenStream {
        let (modules, module, index) = (
            &self.modules,
            Literal::usize_unsuffixed(module),
            Literal::usize_unsuffixed(index),
        );
        quote!(::ptx_runtime::Embedded::__at(#modules[#module], #index))
    }

    /// A declaration that is refused still gets its items, so that its uses add no errors.
    fn bind<'b>(
        &self,
        request: &Request<'_>,
        bind: impl FnOnce(&'a Catalog) -> Binding<'b>,
    ) -> Bound {
        let absent = |checks, absence| Bound {
            checks,
            place: embed::absent(&request.name, absence),
            known: None,
        };
        let Some(catalog) = self.catalog else {
            return absent(quote!(), Absence::CheckOnly);
        };
        match bind(catalog) {
            Binding::One(fit) => Bound {
                checks: assertions::assert_all(catalog, &fit),
                place: self.place(fit.place),
                known: Some(fit.place),
            },
            Binding::Overloads(fits, message) => {
                let place = assertions::pick_overload(
                    catalog,
                    &fits,
                    |place| self.place(place),
                    &message,
                    request.span,
                );
                Bound {
                    checks: quote!(),
                    place,
                    known: None,
                }
            }
            Binding::Absent(absence) => absent(quote!(), absence),
            Binding::Refused(error) => absent(error.into_compile_error(), Absence::CheckOnly),
        }
    }

    fn kernel(&self, item: &Item, params: &[Param]) -> TokenStream {
        let request = Request::new(&item.name, item.symbol.as_ref(), &item.scope);
        let Bound {
            checks,
            place,
            known,
        } = self.bind(&request, |catalog| {
            check::bind_kernel(catalog, &request, item, params)
        });
        let wrapper = Wrapper::new(item, params, self.describe_kernels(known));
        let (cfgs, writable, items) = (
            &item.scope.cfgs,
            assertions::assert_writable(params),
            wrapper.with_kernel_handle(&place),
        );
        quote!(#cfgs const _: () = { #checks #writable }; #items)
    }

    fn set(&self, item: &Item, params: &[Param]) -> TokenStream {
        let (mut checks, mut places) = (assertions::assert_writable(params), Vec::new());
        let request = Request::new(&item.name, item.symbol.as_ref(), &item.scope);
        let mut members = TokenStream::new();
        match self.catalog.map(|catalog| (catalog, request.set(catalog))) {
            Some((catalog, Lookup::Found(found))) => {
                for place in found {
                    match check::fit_kernel(catalog, place, item, params) {
                        Ok(fit) => checks.extend(assertions::assert_all(catalog, &fit)),
                        Err(error) => checks.extend(error.into_compile_error()),
                    }
                    let (name, embedded) = (&catalog.kernel(place).item.name, self.place(place));
                    members.extend(quote!((#name, #embedded),));
                    places.push(place);
                }
            }
            Some((_, Lookup::Failed(error))) => checks.extend(error.into_compile_error()),
            _ => {}
        }
        let check_only = self.catalog.is_some_and(|catalog| {
            catalog
                .manifest
                .modules
                .iter()
                .any(|module| module.check_only)
        });
        let wrapper = Wrapper::new(item, params, self.describe_kernels(places));
        let (cfgs, name, signature, handle) = (
            &item.scope.cfgs,
            item.name.to_string(),
            wrapper.signature(),
            &wrapper.handle,
        );
        let value = quote!(unsafe { ::ptx_runtime::KernelSet::__new(#name, const { &[#members] }, #check_only) });
        let constant = wrapper.handle_item(&quote!(::ptx_runtime::KernelSet<#signature>), &value);
        let member = Ident::new("member", proc_macro2::Span::mixed_site());
        let function = wrapper.function(
            &quote!(),
            &quote!(#member: &str,),
            &quote!(),
            &quote!(#handle.by_name(#member)?),
        );
        quote!(#cfgs const _: () = { #checks }; #constant #function)
    }

    fn variable(&self, item: &Item, ty: &TokenStream) -> TokenStream {
        let request = Request::new(&item.name, item.symbol.as_ref(), &item.scope);
        let Bound {
            checks,
            place,
            known,
        } = self.bind(&request, |catalog| {
            check::bind_variable(catalog, &request, item, ty)
        });
        let (cfgs, handle) = (
            &item.scope.cfgs,
            self.variable_handle(item, ty, &place, known),
        );
        quote!(#cfgs const _: () = { #checks }; #handle)
    }

    fn variable_handle(
        &self,
        item: &Item,
        ty: &TokenStream,
        place: &TokenStream,
        known: Option<Place>,
    ) -> TokenStream {
        let variable = self
            .catalog
            .zip(known)
            .map(|(catalog, (module, index))| &catalog.interfaces[module].variables[index]);
        let doc = variable.map_or("A device variable.".into(), |variable| {
            describe(&variable.value.to_string(), &variable.item)
        });
        let read_only = variable.is_some_and(|variable| variable.read_only);
        let Item {
            scope,
            attributes,
            visibility,
            name,
            ..
        } = item;
        let cfgs = &scope.cfgs;
        quote! {
            #cfgs #attributes #[doc = ""] #[doc = #doc]
            #[allow(non_upper_case_globals)]
            #visibility static #name: ::ptx_runtime::Variable<#ty> = unsafe { ::ptx_runtime::Variable::__new(#place, #read_only) };
        }
    }

    fn describe_kernels(&self, places: impl IntoIterator<Item = Place>) -> String {
        let kernels = places
            .into_iter()
            .filter_map(|place| Some(self.catalog?.kernel(place)));
        kernels
            .map(|kernel| describe(&kernel.signature(), &kernel.item) + "\n\n")
            .collect()
    }
}

/// The part of an item's documentation that comes from C++.
fn describe(declaration: &str, item: &ptx_manifest::Item) -> String {
    let place = item
        .location
        .as_ref()
        .map_or(String::new(), |location| format!(" at `{location}`"));
    format!(
        "`{}`{place}, for {}.\n\n```cpp\n{declaration}\n```",
        item.name,
        join(&item.archs)
    )
}
