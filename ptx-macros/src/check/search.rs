//! A name to look up, and the part of the catalog that it is looked up in.

use crate::{
    catalog::{Catalog, Compiled, Place},
    checked::Absence,
    syntax::{Head, Member, Scope},
};
use proc_macro2::Span;
use ptx_manifest::{Interface, Kernel, Module, Variable, join};
use std::ops::Range;
use syn::{Error, Result, ext::IdentExt};

/// The C++ name that a declaration asks for.
pub(super) struct Query<'a> {
    pub(super) name: String,
    /// Where the user wrote that name.
    pub(super) span: Span,
    pub(super) scope: &'a Scope,
}

impl<'a> Query<'a> {
    /// A declaration asks for its `#[symbol]`, or else for its own name.
    pub(super) fn of_head(head: &'a Head) -> Self {
        match &head.symbol {
            Some(symbol) => Self {
                name: symbol.value(),
                span: symbol.span(),
                scope: &head.scope,
            },
            None => Self {
                name: head.name.unraw().to_string(),
                span: head.name.span(),
                scope: &head.scope,
            },
        }
    }

    pub(super) fn of_member(member: &'a Member) -> Self {
        Self {
            name: member.symbol.value(),
            span: member.symbol.span(),
            scope: &member.scope,
        }
    }
}

/// The modules that a name is looked up in: the one that `#[module]` names, or else all.
pub(super) struct SearchArea<'a> {
    catalog: &'a Catalog,
    positions: Range<usize>,
}

impl<'a> SearchArea<'a> {
    pub(super) fn new(catalog: &'a Catalog, scope: &Scope) -> Result<Self> {
        let positions = match &scope.module {
            Some(name) => {
                let position = find_module(catalog, &name.value(), name.span())?;
                position..position + 1
            }
            None => 0..catalog.manifest.modules.len(),
        };
        Ok(Self { catalog, positions })
    }

    pub(super) fn contains(&self, place: Place) -> bool {
        self.positions.contains(&place.module)
    }

    pub(super) fn modules(&self) -> &'a [Module] {
        &self.catalog.manifest.modules[self.positions.clone()]
    }

    /// The interface of each of its [`modules`](Self::modules).
    pub(super) fn interfaces(&self) -> &'a [Interface] {
        &self.catalog.interfaces[self.positions.clone()]
    }

    pub(super) fn kernels(&self) -> Vec<Compiled<'a, Kernel>> {
        let mut kernels = Vec::new();
        for module in self.positions.clone() {
            for index in 0..self.catalog.interfaces[module].kernels.len() {
                kernels.push(self.catalog.kernel(Place { module, index }));
            }
        }
        kernels
    }

    pub(super) fn variables(&self) -> Vec<Compiled<'a, Variable>> {
        let mut variables = Vec::new();
        for module in self.positions.clone() {
            for index in 0..self.catalog.interfaces[module].variables.len() {
                variables.push(self.catalog.variable(Place { module, index }));
            }
        }
        variables
    }

    /// The names of the `__global__` templates, instantiated or not.
    pub(super) fn templates(&self) -> impl Iterator<Item = &'a String> {
        self.interfaces()
            .iter()
            .flat_map(|interface| &interface.templates)
    }

    /// Why a name that was not found here may exist in another build, if there is such a reason.
    pub(super) fn absence(&self, scope: &Scope) -> Option<Absence> {
        if self.modules().iter().any(Module::lacks_signatures) {
            return Some(Absence::CheckOnly);
        }
        let min_arch = scope.min_arch?;
        let reaches_min_arch = |module: &Module| {
            let mut archs = module.read_for.iter();
            archs.any(|arch| arch.has_features_of(min_arch))
        };
        if self.modules().iter().all(reaches_min_arch) {
            return None;
        }
        Some(Absence::Below(min_arch))
    }
}

/// The position of the module of this name. A `-` in a module's name may be written as `_`.
pub(super) fn find_module(catalog: &Catalog, name: &str, span: Span) -> Result<usize> {
    let names = || catalog.manifest.modules.iter().map(|module| &module.name);
    if let Some(position) = names().position(|known| known == name) {
        return Ok(position);
    }
    if let Some(position) = names().position(|known| known.replace('-', "_") == name) {
        return Ok(position);
    }
    let known = join(names());
    let message = format!("the build has no module `{name}`; it has: {known}");
    Err(Error::new(span, message))
}
