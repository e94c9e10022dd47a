//! Ties each declaration to compiled code.
//!
//! Names, counts and `const` are compared here. Types are only turned into [`Assertion`]s, since
//! rustc alone knows what a path or an alias means.

mod lookup;
mod names;
mod signature;

pub(crate) use lookup::{Lookup, Request};
pub(crate) use signature::{Assertion, Expectation, Fit, fit_kernel, fit_variable, where_in_cpp};

use crate::{
    catalog::{Catalog, Place},
    syntax::{Item, Param},
};
use ptx_manifest::Arch;
use syn::Error;

/// What one declaration, or one member of a family, stands for.
pub(crate) enum Binding<'a> {
    /// One kernel or variable.
    One(Fit<'a>),
    /// The overload whose assertions all hold, or else this message.
    Overloads(Vec<Fit<'a>>, String),
    /// Nothing in this build, which is an error only when it is used.
    Absent(Absence),
    /// Nothing.
    Refused(Error),
}

#[derive(Clone, Copy)]
pub(crate) enum Absence {
    CheckOnly,
    Below(Arch),
}

pub(crate) fn bind_kernel<'a>(
    catalog: &'a Catalog,
    request: &Request<'_>,
    item: &Item,
    params: &'a [Param],
) -> Binding<'a> {
    request.kernels(catalog).bind(|places| {
        let (mut fits, mut errors) = (Vec::new(), Vec::new());
        for &place in &places {
            match fit_kernel(catalog, place, item, params) {
                Ok(fit) => fits.push(fit),
                Err(error) => errors.push(error),
            }
        }
        let message = || {
            let overloads: String = places.iter().map(|&place| where_in_cpp(catalog.kernel(place))).collect();
            format!("`{}` must match exactly one of these kernels; correct its types, or pick one with `#[symbol = \"…\"]`{overloads}", item.name)
        };
        match (fits.len(), errors.len()) {
            (1, _) => Binding::One(fits.remove(0)),
            (0, 1) => Binding::Refused(errors.remove(0)),
            (0, _) => Binding::Refused(Error::new(request.span, message())),
            _ => Binding::Overloads(fits, message()),
        }
    })
}

pub(crate) fn bind_variable<'a>(
    catalog: &'a Catalog,
    request: &Request<'_>,
    item: &Item,
    ty: &'a proc_macro2::TokenStream,
) -> Binding<'a> {
    request.variable(catalog).bind(|places| {
        fit_variable(catalog, places[0], item, ty).map_or_else(Binding::Refused, Binding::One)
    })
}

impl Lookup {
    fn bind<'a>(self, found: impl FnOnce(Vec<Place>) -> Binding<'a>) -> Binding<'a> {
        match self {
            Self::Found(places) => found(places),
            Self::Absent(absence) => Binding::Absent(absence),
            Self::Failed(error) => Binding::Refused(error),
        }
    }
}
