//! Writes what a [`Binding`] stands for, and the checks that go with it.

use super::{
    assertions,
    module_table::ModuleTable,
    values::{self, MAX_BLOCK_THREADS},
};
use crate::checked::{Absence, Binding};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

pub(super) struct BindingCode {
    /// Items that fail to compile unless the declaration is right.
    pub(super) checks: TokenStream,
    /// An expression of the runtime's type `Embedded`.
    pub(super) embedded: TokenStream,
}

pub(super) fn expand<T>(table: &ModuleTable, binding: &Binding<'_, T>) -> BindingCode {
    match binding {
        Binding::One(candidate) => BindingCode {
            checks: assertions::assert_all(candidate.compiled.interface, &candidate.assertions),
            embedded: table.embedded(candidate.compiled.place),
        },
        Binding::Overloads {
            candidates,
            message,
            span,
        } => BindingCode {
            checks: TokenStream::new(),
            embedded: assertions::pick_overload(table, candidates, message, *span),
        },
        Binding::Absent { name, absence } => BindingCode {
            checks: TokenStream::new(),
            embedded: placeholder(name, *absence),
        },
        // This never runs, so any placeholder will do to keep the declaration's uses compiling.
        Binding::Refused { name, error } => BindingCode {
            checks: error.to_compile_error(),
            embedded: placeholder(name, Absence::CheckOnly),
        },
    }
}

/// An `Embedded` in a module that has no code, and that says why when the program uses it.
pub(super) fn placeholder(name: &str, absence: Absence) -> TokenStream {
    let check_only = matches!(absence, Absence::CheckOnly);
    let min_arch = match absence {
        Absence::Below(arch) => Some(values::arch(arch)),
        Absence::CheckOnly => None,
    };
    let max_threads = Literal::u32_unsuffixed(MAX_BLOCK_THREADS);
    quote!({
        #[allow(unused_imports)]
        use ::ptx_runtime::{__private::Entry, Arch, Embedded, Module, Suffix};
        use ::core::option::Option::None;
        static ENTRY: [Entry; 1] = [Entry::new(c"", #name, &[#min_arch], None, #max_threads)];
        static MODULE: Module = Module::__absent(#name, #check_only, &ENTRY);
        Embedded::__at(&MODULE, 0)
    })
}
