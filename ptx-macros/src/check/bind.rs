//! Decides what a function or a `static` stands for: a lookup, then a comparison of signatures.

use super::{
    lookup::{self, Lookup},
    notes,
    search::Query,
    signature,
};
use crate::{
    catalog::{Catalog, Compiled},
    checked::{Absence, Binding, Candidate, Set, SetMember},
    syntax::{Head, Param},
};
use proc_macro2::TokenStream;
use ptx_manifest::{Kernel, Variable};
use syn::Error;

/// Binds a function, or one member of a family.
pub(super) fn kernel<'a>(
    catalog: Option<&'a Catalog>,
    query: Query<'_>,
    head: &Head,
    params: &'a [Param],
) -> Binding<'a, Kernel> {
    let Some(catalog) = catalog else {
        return absent(query, Absence::CheckOnly);
    };
    match lookup::kernels(catalog, &query) {
        Ok(Lookup::Found(overloads)) => narrow_overloads(&overloads, query, head, params),
        Ok(Lookup::Absent(absence)) => absent(query, absence),
        Err(error) => refused(query, error),
    }
}

/// Drops the overloads that cannot match whatever the types are. rustc decides among the rest.
fn narrow_overloads<'a>(
    overloads: &[Compiled<'a, Kernel>],
    query: Query<'_>,
    head: &Head,
    params: &'a [Param],
) -> Binding<'a, Kernel> {
    let mut candidates = Vec::new();
    for &compiled in overloads {
        match signature::compare_kernel(compiled, head, params) {
            Ok(assertions) => candidates.push(Candidate {
                compiled,
                assertions,
            }),
            // The user can only have meant this kernel, so its own error is the most precise.
            Err(error) if overloads.len() == 1 => return refused(query, error),
            Err(_) => {}
        }
    }
    if candidates.len() == 1 {
        return Binding::One(candidates.remove(0));
    }

    let mut message = format!(
        "`{}` must match exactly one of these kernels; \
         correct its types, or pick one with `#[symbol = \"…\"]`",
        head.name
    );
    for overload in overloads {
        message += &notes::kernel(overload.definition);
    }
    let span = query.span;
    if candidates.is_empty() {
        return refused(query, Error::new(span, message));
    }
    Binding::Overloads {
        candidates,
        message,
        span,
    }
}

/// Binds every kernel that matches the declaration's pattern.
pub(super) fn set<'a>(catalog: Option<&'a Catalog>, head: &Head, params: &'a [Param]) -> Set<'a> {
    let Some(catalog) = catalog else {
        return Set {
            params,
            members: Ok(Vec::new()),
            check_only: false,
        };
    };
    let member = |kernel| SetMember {
        kernel,
        assertions: signature::compare_kernel(kernel, head, params),
    };
    let members = match lookup::set(catalog, &Query::of_head(head)) {
        Ok(Lookup::Found(kernels)) => Ok(kernels.into_iter().map(member).collect()),
        Ok(Lookup::Absent(_)) => Ok(Vec::new()),
        Err(error) => Err(error),
    };
    let modules = &catalog.manifest.modules;
    Set {
        params,
        members,
        check_only: modules.iter().any(|module| module.check_only),
    }
}

/// Binds a `static` of the type `ty`.
pub(super) fn variable<'a>(
    catalog: Option<&'a Catalog>,
    head: &Head,
    ty: &'a TokenStream,
) -> Binding<'a, Variable> {
    let query = Query::of_head(head);
    let Some(catalog) = catalog else {
        return absent(query, Absence::CheckOnly);
    };
    let compiled = match lookup::variable(catalog, &query) {
        Ok(Lookup::Found(compiled)) => compiled,
        Ok(Lookup::Absent(absence)) => return absent(query, absence),
        Err(error) => return refused(query, error),
    };
    match signature::compare_variable(compiled, head, ty) {
        Ok(assertion) => Binding::One(Candidate {
            compiled,
            assertions: vec![assertion],
        }),
        Err(error) => refused(query, error),
    }
}

fn absent<'a, T>(query: Query<'_>, absence: Absence) -> Binding<'a, T> {
    Binding::Absent {
        name: query.name,
        absence,
    }
}

fn refused<'a, T>(query: Query<'_>, error: Error) -> Binding<'a, T> {
    Binding::Refused {
        name: query.name,
        error,
    }
}
