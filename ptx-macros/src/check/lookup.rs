//! Finds the kernels, variable or module that a name means.

use super::{
    Absence,
    names::{base, nearest, normalise},
    where_in_cpp,
};
use crate::{
    catalog::{Catalog, Place},
    syntax::Scope,
};
use proc_macro2::{Ident, Span};
use ptx_manifest::{bindings::capitals, join, matches_glob};
use std::collections::HashMap;
use syn::{Error, LitStr, ext::IdentExt};

/// A name to look up, and where to look.
pub(crate) struct Request<'a> {
    pub(crate) name: String,
    pub(crate) span: Span,
    pub(crate) scope: &'a Scope,
}

pub(crate) enum Lookup {
    /// At least one.
    Found(Vec<Place>),
    Absent(Absence),
    Failed(Error),
}

impl<'a> Request<'a> {
    pub(crate) fn new(rust_name: &Ident, symbol: Option<&LitStr>, scope: &'a Scope) -> Self {
        let (name, span) = symbol.map_or_else(
            || (rust_name.unraw().to_string(), rust_name.span()),
            |symbol| (symbol.value(), symbol.span()),
        );
        Self { name, span, scope }
    }

    /// The overloads or instances of this name, all in one module.
    pub(crate) fn kernels(&self, catalog: &Catalog) -> Lookup {
        let index = catalog.kernels_by_name.get_or_init(|| index(catalog));
        let mut places = index
            .get(&normalise(&self.name))
            .cloned()
            .unwrap_or_default();
        places.retain(|(module, _)| self.covers(catalog, *module));
        self.conclude(
            catalog,
            places,
            |place| where_in_cpp(catalog.kernel(place)),
            |_, _| true,
            || self.no_kernel(catalog),
        )
    }

    /// The kernels that match this pattern, sorted by name.
    pub(crate) fn set(&self, catalog: &Catalog) -> Lookup {
        let (pattern, name) = (normalise(&self.name), |place| {
            &catalog.kernel(place).item.name
        });
        let mut places: Vec<_> = self
            .all_kernels(catalog)
            .filter(|&place| matches_glob(&pattern, &normalise(name(place))))
            .collect();
        places.sort_by_key(|&place| name(place));
        if let Some(pair) = places
            .windows(2)
            .find(|pair| name(pair[0]) == name(pair[1]) && pair[0].0 == pair[1].0)
        {
            return Lookup::Failed(Error::new(
                self.span,
                format!(
                    "a set is picked from by name, but `{}` is overloaded",
                    name(pair[0])
                ),
            ));
        }
        let missing = || format!("no kernel matches `{}`", self.name);
        self.conclude(
            catalog,
            places,
            |place| where_in_cpp(catalog.kernel(place)),
            |a, b| name(a) == name(b),
            missing,
        )
    }

    /// The variable of this name, which may be written in capitals.
    pub(crate) fn variable(&self, catalog: &Catalog) -> Lookup {
        let variable = |(module, index): Place| &catalog.interfaces[module].variables[index];
        let all = || {
            self.modules(catalog).flat_map(|module| {
                (0..catalog.interfaces[module].variables.len()).map(move |index| (module, index))
            })
        };
        let wanted = normalise(&self.name);
        let mut places: Vec<_> = all()
            .filter(|&place| {
                normalise(&variable(place).item.name) == wanted
                    || variable(place).item.symbol == wanted
            })
            .collect();
        if places.is_empty() {
            places = all()
                .filter(|&place| capitals(&variable(place).item.name) == wanted)
                .collect();
        }
        let describe = |place| {
            super::signature::place_of(&variable(place).value.to_string(), &variable(place).item)
        };
        if places.len() > 1 && places.iter().all(|place| place.0 == places[0].0) {
            let all: String = places.into_iter().map(describe).collect();
            return Lookup::Failed(Error::new(
                self.span,
                format!(
                    "`{wanted}` could be several variables; pick one with `#[symbol = \"…\"]`{all}"
                ),
            ));
        }
        let missing = || {
            let near = nearest(
                &wanted,
                all().map(|place| (&variable(place).item.name, describe(place))),
            );
            format!(
                "there is no `__constant__` or `__device__` variable `{wanted}`{}",
                suggest(&near)
            )
        };
        self.conclude(catalog, places, describe, |_, _| true, missing)
    }

    /// The position of the module of this name.
    pub(crate) fn module(catalog: &Catalog, name: &str, span: Span) -> Result<usize, Error> {
        let names = || catalog.manifest.modules.iter().map(|module| &module.name);
        let position = names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| known.replace('-', "_") == name));
        position.ok_or_else(|| {
            Error::new(
                span,
                format!(
                    "the build has no module `{name}`; it has: {}",
                    join(names())
                ),
            )
        })
    }

    fn covers(&self, catalog: &Catalog, module: usize) -> bool {
        self.scope.module.as_ref().is_none_or(|name| {
            Self::module(catalog, &name.value(), name.span()).is_ok_and(|found| found == module)
        })
    }

    fn modules(&self, catalog: &Catalog) -> impl Iterator<Item = usize> {
        (0..catalog.interfaces.len()).filter(|module| self.covers(catalog, *module))
    }

    fn all_kernels(&self, catalog: &Catalog) -> impl Iterator<Item = Place> {
        self.modules(catalog).flat_map(|module| {
            (0..catalog.interfaces[module].kernels.len()).map(move |index| (module, index))
        })
    }

    /// `rivals` tells whether two neighbouring places may not be in different modules.
    fn conclude(
        &self,
        catalog: &Catalog,
        places: Vec<Place>,
        describe: impl Fn(Place) -> String,
        rivals: impl Fn(Place, Place) -> bool,
        missing: impl FnOnce() -> String,
    ) -> Lookup {
        if let Some(Err(error)) = self
            .scope
            .module
            .as_ref()
            .map(|name| Self::module(catalog, &name.value(), name.span()))
        {
            return Lookup::Failed(error);
        }
        if let Some(&[a, b]) = places
            .windows(2)
            .find(|pair| pair[0].0 != pair[1].0 && rivals(pair[0], pair[1]))
        {
            let [first, second] = [a, b].map(|(module, _)| &catalog.manifest.modules[module].name);
            let message = format!(
                "`{}` is in the modules `{first}` and `{second}`; pick one with `#[module = \"{first}\"]`{}{}",
                self.name,
                describe(a),
                describe(b)
            );
            return Lookup::Failed(Error::new(self.span, message));
        }
        let modules = || {
            self.modules(catalog)
                .map(|module| &catalog.manifest.modules[module])
        };
        let was_left_out = |min: &_| {
            modules().any(|module| {
                !module
                    .read_for
                    .iter()
                    .any(|arch| arch.has_features_of(*min))
            })
        };
        match self.scope.min_arch.filter(was_left_out) {
            _ if !places.is_empty() => Lookup::Found(places),
            _ if modules().any(|module| module.check_only && module.interface.is_none()) => {
                Lookup::Absent(Absence::CheckOnly)
            }
            Some(min) => Lookup::Absent(Absence::Below(min)),
            None => Lookup::Failed(Error::new(self.span, missing())),
        }
    }

    fn no_kernel(&self, catalog: &Catalog) -> String {
        let name = self.name.trim().trim_start_matches("::");
        let templates = || {
            self.modules(catalog)
                .flat_map(|module| &catalog.interfaces[module].templates)
        };
        let kernels = || self.all_kernels(catalog).map(|place| catalog.kernel(place));
        if templates().any(|template| template == base(name)) {
            let instance = if name.contains('<') {
                name.into()
            } else {
                format!("{name}<…>")
            };
            let others: String = kernels()
                .filter(|kernel| base(&kernel.item.name) == base(name))
                .take(8)
                .map(where_in_cpp)
                .collect();
            let others = if others.is_empty() {
                others
            } else {
                format!("\nThese instances exist:{others}")
            };
            return format!(
                "the template was never instantiated as `{instance}`; add this to the `Build` in build.rs:\n.instantiate(\"{instance}\"){others}"
            );
        }
        let described = kernels().map(|kernel| (&kernel.item.name, where_in_cpp(kernel)));
        let near = nearest(
            name,
            described.chain(
                templates().map(|template| (template, format!("\nthe template {template}"))),
            ),
        );
        let archs: std::collections::BTreeSet<_> = self
            .modules(catalog)
            .flat_map(|module| &catalog.manifest.modules[module].read_for)
            .collect();
        let other_targets = format!(
            " for {}; if it needs a newer target, add `#[min_arch = \"…\"]`",
            join(archs)
        );
        format!(
            "there is no kernel `{name}`{}",
            if near.is_empty() {
                other_targets
            } else {
                suggest(&near)
            }
        )
    }
}

fn suggest(near: &[String]) -> String {
    if near.is_empty() {
        String::new()
    } else {
        format!(
            "; correct the name, or give one of these in `#[symbol = \"…\"]`{}",
            near.concat()
        )
    }
}

fn index(catalog: &Catalog) -> HashMap<String, Vec<Place>> {
    let mut index = HashMap::<_, Vec<_>>::new();
    for (module, interface) in catalog.interfaces.iter().enumerate() {
        for (position, kernel) in interface.kernels.iter().enumerate() {
            let ptx_manifest::Item { name, symbol, .. } = &kernel.item;
            let mut names = vec![symbol.clone()];
            if name != symbol {
                let with_params = format!(
                    "{name}({})",
                    join(kernel.params.iter().map(|param| &param.spelling))
                );
                names.extend(
                    [name, base(name), &with_params]
                        .into_iter()
                        .chain(kernel.aliases.iter().map(String::as_str))
                        .map(normalise),
                );
                names.sort();
                names.dedup();
            }
            names
                .into_iter()
                .for_each(|name| index.entry(name).or_default().push((module, position)));
        }
    }
    index
}
