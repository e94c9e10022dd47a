//! The second stage of `kernel!`: ties each declaration to compiled code.
//!
//! Names, counts and `const` are compared here. Types are only turned into
//! [`Assertion`](checked::Assertion)s, since rustc alone knows what a path or an alias means.

mod bind;
mod holes;
mod inferred;
mod launcher;
mod lookup;
mod names;
mod not_found;
mod notes;
mod search;
mod signature;

pub(crate) use launcher::launcher;

use crate::{
    catalog::Catalog,
    checked::{self, MissingEmbed},
    syntax::{self, DeclarationKind, Head},
};
use lookup::Lookup;
use search::Query;
use syn::Error;

/// Checks a block against the catalog, or reports once why there is no catalog.
///
/// An empty block gives `None`, since it needs neither a catalog nor any code.
pub(crate) fn block<'a>(
    block: &'a syntax::Block,
    catalog: Result<&'a Catalog, &String>,
) -> Option<checked::Block<'a>> {
    let first = &block.declarations.first()?.head;
    let missing_embed = match catalog {
        Ok(catalog) => Ok(missing_embed(catalog, first)),
        Err(reason) => Err(Error::new_spanned(&first.name, reason)),
    };

    let mut declarations = Vec::new();
    for written in &block.declarations {
        declarations.push(declaration(catalog.ok(), written));
    }
    Some(checked::Block {
        id: block.id,
        missing_embed,
        declarations,
    })
}

/// Points at the block's first declaration, and shows its C++ if it is a kernel.
fn missing_embed(catalog: &Catalog, first: &Head) -> MissingEmbed {
    let note = match lookup::kernels(catalog, &Query::of_head(first)) {
        Ok(Lookup::Found(kernels)) => notes::kernel(kernels[0].definition),
        Ok(Lookup::Absent(_)) | Err(_) => String::new(),
    };
    MissingEmbed {
        span: first.name.span(),
        note,
    }
}

fn declaration<'a>(
    catalog: Option<&'a Catalog>,
    declaration: &'a syntax::Declaration,
) -> checked::Declaration<'a> {
    let head = &declaration.head;
    let kind = match &declaration.kind {
        DeclarationKind::Kernel { params } => checked::DeclarationKind::Kernel {
            params,
            binding: bind::kernel(catalog, Query::of_head(head), head, params),
        },
        DeclarationKind::Set { params } => {
            checked::DeclarationKind::Set(bind::set(catalog, head, params))
        }
        DeclarationKind::Family(family) => {
            let mut bindings = Vec::new();
            for member in &family.members {
                let query = Query::of_member(member);
                bindings.push(bind::kernel(catalog, query, head, &family.params));
            }
            checked::DeclarationKind::Family { family, bindings }
        }
        DeclarationKind::Instances { holes, params } => checked::DeclarationKind::Instances {
            holes,
            instances: holes::bind(catalog, &Query::of_head(head), holes, head, params),
        },
        DeclarationKind::InstanceFamily { holes, family } => {
            let mut members = Vec::new();
            for member in &family.members {
                let query = Query::of_member(member);
                members.push(holes::bind(catalog, &query, holes, head, &family.params));
            }
            checked::DeclarationKind::InstanceFamily {
                holes,
                family,
                members,
            }
        }
        DeclarationKind::Variable { ty } => checked::DeclarationKind::Variable {
            ty,
            binding: bind::variable(catalog, head, ty),
        },
        DeclarationKind::Module => {
            checked::DeclarationKind::Module(inferred::module(catalog, head))
        }
    };
    checked::Declaration { head, kind }
}
