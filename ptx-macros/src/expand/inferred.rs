//! `pub mod name;`: every kernel, variable and type of a module.

use super::{Expander, wrapper::Wrapper};
use crate::{
    catalog::Catalog,
    check::Request,
    syntax::{Item, Kind, Param, Scope},
};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::bindings::{self, Bindings};
use quote::quote;
use std::collections::HashMap;
use syn::{Error, Visibility, ext::IdentExt};

const FEATURES: [(&str, bool); 2] = [
    ("half", cfg!(feature = "half")),
    ("float8", cfg!(feature = "float8")),
];

impl Expander<'_> {
    pub(super) fn inferred_module(&self, item: &Item) -> TokenStream {
        let Item {
            scope: Scope { cfgs, module, .. },
            attributes,
            visibility,
            name,
            ..
        } = item;
        let (wanted, span) = module.as_ref().map_or_else(
            || (name.unraw().to_string(), name.span()),
            |module| (module.value(), module.span()),
        );
        let contents = self
            .catalog
            .map(|catalog| self.contents(catalog, Request::module(catalog, &wanted, span)?, span));
        let (notes, items) = contents
            .unwrap_or(Ok(Default::default()))
            .unwrap_or_else(|error| (String::new(), error.into_compile_error()));
        let doc = format!("\nThe kernels, variables and types of the module `{wanted}`.{notes}");
        quote!(#cfgs #attributes #[doc = #doc] #[allow(dead_code)] #visibility mod #name { #items })
    }

    /// What the documentation adds, and the items.
    fn contents(
        &self,
        catalog: &Catalog,
        module: usize,
        span: Span,
    ) -> Result<(String, TokenStream), Error> {
        let Bindings {
            types,
            kernels,
            variables,
            refused,
            features,
        } = bindings::infer(&catalog.interfaces[module]);
        let lacking: Vec<_> = FEATURES
            .iter()
            .filter(|(name, on)| !on && features.contains(name))
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        if !lacking.is_empty() {
            return Err(Error::new(
                span,
                format!(
                    "this module's types need these features of ptx-runtime: {}",
                    lacking.join(", ")
                ),
            ));
        }
        let mut notes = String::new();
        if catalog.manifest.modules[module].interface.is_none()
            && catalog.manifest.modules[module].check_only
        {
            notes += "\n\nIt is empty here, since this build has neither a toolkit nor a bundle to read signatures from.";
        }
        if !refused.is_empty() {
            notes += "\n\nThese must be declared by hand:\n";
            notes.extend(
                refused
                    .iter()
                    .map(|(name, reason)| format!("\n- `{name}`: {reason}")),
            );
        }

        let mut parsed = HashMap::new();
        let mut parse = |source: String| -> TokenStream {
            let parse = |source: &String| {
                source
                    .parse()
                    .unwrap_or_else(|error| Error::new(span, error).into_compile_error())
            };
            parsed.entry(source).or_insert_with_key(parse).clone()
        };
        // `super` would not see a block's constant if the declaration stands in a function.
        let (modules, embedded) = (&self.modules, super::embedded_modules(span, ""));
        let mut items = quote!(const #modules: &[&::ptx_runtime::Module] = #embedded;);
        items.extend(parse(types));
        for function in kernels {
            let params =
                function
                    .params
                    .into_iter()
                    .map(|bindings::Param { name, passing, ty }| {
                        let (name, ty) = (Ident::new(&name, Span::call_site()), parse(ty));
                        Param {
                            name,
                            written: TokenStream::new(),
                            ty,
                            passing,
                            optional: false,
                            read_only: false,
                            cast: false,
                        }
                    });
            let (item, params, place) = (
                public(&function.name),
                params.collect::<Vec<_>>(),
                (module, function.index),
            );
            items.extend(
                Wrapper::new(&item, &params, self.describe_kernels([place]))
                    .with_kernel_handle(&self.place(place)),
            );
        }
        for variable in variables {
            let place = (module, variable.index);
            items.extend(self.variable_handle(
                &public(&variable.name),
                &parse(variable.ty),
                &self.place(place),
                Some(place),
            ));
        }
        Ok((notes, items))
    }
}

fn public(name: &str) -> Item {
    Item {
        scope: Scope::default(),
        attributes: TokenStream::new(),
        symbol: None,
        sizes_only: false,
        visibility: Visibility::Public(Default::default()),
        name: Ident::new(name, Span::call_site()),
        kind: Kind::Module,
    }
}
