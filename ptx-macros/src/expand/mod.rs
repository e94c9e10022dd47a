//! The last stage of `kernel!`: writes the Rust items for [`checked`](crate::checked) declarations.
//!
//! Generated code names everything by an absolute path, since it lands among the user's own items.

mod annotated;
mod assertions;
mod binding;
mod contract;
mod docs;
mod embed;
mod family;
mod fatbin_bytes;
mod holes;
mod host_checks;
mod inferred;
mod kernel;
mod launcher;
mod layouts;
mod module_table;
mod set;
mod values;
mod variable;
mod wrapper;

pub(crate) use annotated::{extern_block, host_type};
pub(crate) use embed::embed;
pub(crate) use launcher::launcher;
pub(crate) use module_table::embedded_modules;

use crate::checked::{Block, Declaration, DeclarationKind};
use module_table::ModuleTable;
use proc_macro2::TokenStream;

pub(crate) fn block(block: &Block<'_>) -> TokenStream {
    let table = ModuleTable::of_block(block.id);
    let mut code = match &block.missing_embed {
        Ok(missing_embed) => table.define_for_block(missing_embed),
        Err(no_catalog) => no_catalog.to_compile_error(),
    };
    for checked in &block.declarations {
        code.extend(declaration(&table, checked));
    }
    code
}

fn declaration(table: &ModuleTable, declaration: &Declaration<'_>) -> TokenStream {
    let head = declaration.head;
    match &declaration.kind {
        DeclarationKind::Kernel { params, binding } => kernel::expand(table, head, params, binding),
        DeclarationKind::Set(set) => set::expand(table, head, set),
        DeclarationKind::Family { family, bindings } => {
            family::expand(table, head, family, bindings)
        }
        DeclarationKind::Instances { holes, instances } => {
            holes::expand(table, head, holes, instances)
        }
        DeclarationKind::InstanceFamily {
            holes,
            family,
            members,
        } => holes::expand_family(table, head, holes, family, members),
        DeclarationKind::Variable { ty, binding } => variable::expand(table, head, ty, binding),
        DeclarationKind::Module(module) => inferred::expand(table, head, module),
    }
}
