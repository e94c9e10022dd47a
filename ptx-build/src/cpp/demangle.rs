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
    match source_params(symbol) {
        Some(params) if is_overloaded => format!("static_cast<void (*){params}>(&{name})"),
        _ => format!("&{name}"),
    }
}

/// A function's parameter list as C++ accepts it. A symbol that is not mangled tells none.
pub(crate) fn source_params(symbol: &str) -> Option<String> {
    let whole = demangle_with(symbol, DemangleOptions::new());
    let params = whole.strip_prefix(&source_name(symbol))?;
    (!params.is_empty()).then(|| params.into())
}

/// Whether a symbol or a tag is private to its file, so that its name may mean something else too.
pub(crate) fn is_private(symbol: &str) -> bool {
    const MARKS: [&str; 3] = ["_GLOBAL__N", "_INTERNAL", "__nv_static_"];
    MARKS.iter().any(|mark| symbol.contains(mark))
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
