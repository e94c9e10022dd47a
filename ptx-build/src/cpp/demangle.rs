//! From mangled symbols back to the names that source code uses.

use cpp_demangle::{DemangleOptions, Symbol};

/// The qualified C++ name, without parameters and without scopes that source cannot name.
pub(crate) fn demangle(symbol: &str) -> String {
    let options = DemangleOptions::new()
        .no_params()
        .hide_expression_literal_types();
    demangle_with(symbol, options)
}

/// The name as C++ accepts it, with a cast on each template argument that needs one.
pub(crate) fn source_name(symbol: &str) -> String {
    demangle_with(symbol, DemangleOptions::new().no_params())
}

/// A C++ expression for a kernel's address. A cast picks one of several overloads.
pub(crate) fn source_address(symbol: &str, is_overloaded: bool) -> String {
    let name = source_name(symbol);
    let name_and_params = demangle_with(symbol, DemangleOptions::new());
    let params = name_and_params.strip_prefix(&name).unwrap_or_default();
    if is_overloaded && !params.is_empty() {
        format!("static_cast<void (*){params}>(&{name})")
    } else {
        format!("&{name}")
    }
}

/// A symbol that is not mangled, such as that of an `extern "C"` kernel, is its own name.
fn demangle_with(symbol: &str, options: DemangleOptions) -> String {
    let symbol = strip_static_prefix(symbol).unwrap_or(symbol);
    // Without this check the demangler would take the name `f` for the type `float`.
    if symbol.starts_with("_Z")
        && let Ok(parsed) = Symbol::new(symbol)
        && let Ok(name) = parsed.demangle_with_options(&options.no_return_type())
    {
        return as_in_source(&name);
    }
    symbol.into()
}

/// Relocatable code gives `static` kernels a prefix: `__nv_static_<length>_<module id>_`.
fn strip_static_prefix(symbol: &str) -> Option<&str> {
    let (id_length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
    let id_length: usize = id_length.parse().ok()?;
    rest.get(id_length.checked_add(1)?..)
}

fn as_in_source(demangled: &str) -> String {
    // The matches in `> > >` overlap, so one pass closes only every other gap.
    let name = demangled
        .replace("(anonymous namespace)::", "")
        .replace("> >", ">>")
        .replace("> >", ">>");
    // The compiler puts what is private to a file into a namespace of its own making.
    match name.split_once("::") {
        Some((scope, rest)) if scope.starts_with("_INTERNAL") => rest.into(),
        _ => name,
    }
}
