//! Source names for the compiler's mangled and made-up ones.

use cpp_demangle::{DemangleOptions, Symbol};

/// The start of the name of the struct that ties an instance's spelling to its kernel.
pub(crate) const INSTANCE_MARK: &str = "__ptx_instance_";

/// The qualified C++ name, without parameters and without scopes that source cannot name.
pub(crate) fn demangle(symbol: &str) -> String {
    demangle_with(
        symbol,
        DemangleOptions::new()
            .no_params()
            .hide_expression_literal_types(),
    )
}

/// A C++ expression for a kernel's address.
pub(crate) fn source_address(symbol: &str, is_overloaded: bool) -> String {
    let name = demangle_with(symbol, DemangleOptions::new().no_params());
    match demangle_with(symbol, DemangleOptions::new()).strip_prefix(&name) {
        Some(params) if is_overloaded && !params.is_empty() => {
            format!("static_cast<void (*){params}>(&{name})")
        }
        _ => format!("&{name}"),
    }
}

fn demangle_with(symbol: &str, options: DemangleOptions) -> String {
    // Relocatable code gives `static` kernels a prefix: `__nv_static_<length>_<module id>_`.
    let unprefixed = symbol.strip_prefix("__nv_static_").and_then(|rest| {
        let (len, rest) = rest.split_once('_')?;
        rest.get(len.parse::<usize>().ok()?.checked_add(1)?..)
    });
    let symbol = unprefixed.unwrap_or(symbol);
    let options = options.no_return_type();
    let parsed = symbol
        .starts_with("_Z")
        .then(|| Symbol::new(symbol).ok())
        .flatten();
    let Some(name) = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()) else {
        return symbol.into();
    };
    let name = name
        .replace("(anonymous namespace)::", "")
        .replace("> >", ">>")
        .replace("> >", ">>");
    match name.split_once("::") {
        Some((scope, rest)) if scope.starts_with("_INTERNAL") => rest.into(),
        _ => name,
    }
}

/// The demangled name of each instance's mark, with the instance's spelling.
pub(super) fn instance_marks<'s, 'a>(
    enums: impl Iterator<Item = &'a str>,
    instances: &'s [String],
) -> Vec<(String, &'s String)> {
    let read = |key: &str| {
        let index = key
            .split_once(INSTANCE_MARK)?
            .1
            .split(|c: char| !c.is_ascii_digit())
            .next()?;
        Some((demangle(key), instances.get(index.parse::<usize>().ok()?)?))
    };
    let mut marks: Vec<_> = enums.filter_map(read).collect();
    marks.sort();
    marks
}

/// Whether a mark takes the address of this kernel.
pub(super) fn marks(mark: &str, kernel: &str) -> bool {
    let starts_name = |at: usize| mark[..at].ends_with([' ', '&', '(']);
    kernel.ends_with('>') && mark.match_indices(kernel).any(|(at, _)| starts_name(at))
}

/// Whether a global is one that the source defines at namespace scope.
pub(super) fn is_users_variable(symbol: &str) -> bool {
    let made_up = ["_ZZ", "_ZT", "$", "__unnamed", "__cudart", "__const"];
    !is_generated(symbol) && !made_up.iter().any(|prefix| symbol.starts_with(prefix))
}

/// Nothing for an unnamed parameter, and `rest` for `__2_10_7_rest`, which is one of a pack.
pub(super) fn parameter(name: &str) -> &str {
    match name.strip_prefix("__") {
        _ if is_generated(name) => "",
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_digit()) => {
            rest.splitn(4, '_').nth(3).unwrap_or(name)
        }
        _ => name,
    }
}

/// Whether the compiler made this name up for something unnamed.
fn is_generated(name: &str) -> bool {
    name.strip_prefix("__T")
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn is_padding(field: &str) -> bool {
    field.starts_with("__nv_no_debug_dummy") || field.starts_with("__dummy_empty")
}

/// A base class is the field `__b_4Base`, or is spread out as `__b_4Base_x`.
pub(super) fn field(name: &str) -> String {
    let Some(base) = name.strip_prefix("__b_") else {
        return name.into();
    };
    let digits = base.bytes().take_while(u8::is_ascii_digit).count();
    let after = base[..digits]
        .parse::<usize>()
        .ok()
        .and_then(|len| base.get(digits.checked_add(len)?..));
    after
        .and_then(|after| after.strip_prefix('_'))
        .map_or_else(|| "base".into(), field)
}

/// A type as people write it: `const float*`.
pub(super) fn spell<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let (mut text, mut skipped_depth) = (String::new(), None);
    for word in words {
        match (word, &mut skipped_depth) {
            ("__attribute__", None) => skipped_depth = Some(0),
            ("(", Some(depth)) => *depth += 1,
            (")", Some(1)) => skipped_depth = None,
            (")", Some(depth)) => *depth -= 1,
            (_, Some(_)) => {}
            (
                "struct" | "union" | "enum" | "static" | "extern" | "__var_used__" | "__restrict__",
                _,
            ) => {}
            _ => {
                let is_word = word.starts_with(|c: char| c.is_alphanumeric() || c == '_');
                let after_word =
                    text.ends_with(|c: char| c.is_alphanumeric() || "_>*,".contains(c));
                if after_word && (is_word || word == "(") {
                    text.push(' ');
                }
                text += &if word == "__nv_bool" {
                    "bool".into()
                } else {
                    demangle(word)
                };
            }
        }
    }
    text
}
