//! Source names for the compiler's mangled and made-up ones.

use cpp_demangle::{DemangleOptions, Symbol};

/// How the symbols start of globals that the source does not define at namespace scope.
const INTERNAL_GLOBAL_PREFIXES: &[&str] = &[
    "_ZZ",       // A function's static variable.
    "_ZT",       // A virtual table, or information on a type.
    "$",         // A string literal.
    "__unnamed", // An unnamed constant.
    "__cudart",  // A table of the maths library.
    "__const",   // The initial value of a local array.
];

/// The qualified C++ name, without parameters and without scopes that source cannot name.
pub(crate) fn demangle(symbol: &str) -> String {
    let options = DemangleOptions::new()
        .no_params()
        .hide_expression_literal_types();
    demangle_with(symbol, options)
}

/// A C++ expression for a kernel's address. A cast picks one of several overloads.
pub(crate) fn source_address(symbol: &str, is_overloaded: bool) -> String {
    let name = demangle_with(symbol, DemangleOptions::new().no_params());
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

/// The last part of a name: `c` for `a::b::c`.
pub(super) fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// Whether a global is one that the source defines at namespace scope.
pub(super) fn is_users_variable(symbol: &str) -> bool {
    let has_prefix = |prefix: &&str| symbol.starts_with(prefix);
    !is_made_up(symbol) && !INTERNAL_GLOBAL_PREFIXES.iter().any(has_prefix)
}

/// A parameter's name in the source, which is empty if it has none there.
pub(super) fn parameter(name: &str) -> &str {
    if is_made_up(name) {
        return "";
    }
    // Each parameter of a pack `rest` has three numbers put in front: `__2_10_7_rest`.
    match name.strip_prefix("__") {
        Some(numbered) if starts_with_digit(numbered) => {
            numbered.splitn(4, '_').nth(3).unwrap_or(name)
        }
        _ => name,
    }
}

/// Whether the compiler made this name up for something unnamed, as it does `__T0`.
fn is_made_up(name: &str) -> bool {
    name.strip_prefix("__T").is_some_and(starts_with_digit)
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether the compiler added this member only to take up room.
pub(super) fn is_padding(member: &str) -> bool {
    member.starts_with("__nv_no_debug_dummy") || member.starts_with("__dummy_empty")
}

/// Whether the compiler added this member to bring its struct to the size that it has in C++.
pub(super) fn is_end_padding(member: &str) -> bool {
    member.contains("dummy_end_padding")
}

/// Whether this member is the pointer to a virtual table, or a virtual base.
pub(super) fn is_for_virtuals(member: &str) -> bool {
    member == "__vptr" || member.starts_with("__v_")
}

/// The name that a member gets as a field.
///
/// A base class is either one member, `__b_4Base`, which is named `base`, or is spread out into
/// members such as `__b_4Base_x`, which is named `x`.
pub(super) fn field(member: &str) -> &str {
    let mut name = member;
    while let Some(base) = name.strip_prefix("__b_") {
        match member_of_base(base) {
            Some(inner) => name = inner,
            None => return "base",
        }
    }
    name
}

/// `x` for `4Base_x`, where the number is the length of the base's name.
fn member_of_base(text: &str) -> Option<&str> {
    let digit_count = text.bytes().take_while(u8::is_ascii_digit).count();
    let (digits, rest) = text.split_at(digit_count);
    let name_length: usize = digits.parse().ok()?;
    rest.get(name_length..)?.strip_prefix('_')
}
