//! The checks that rustc runs on a launcher's values and pointers, and their messages.

use super::{
    check::{Expected, layouts_differ, push_quoted_type, surround},
    compare::is_raw_bytes,
    layout::{Kind, Layout},
    text::Text,
};

/// A struct of up to this size may be passed in registers, whose kind depends on its fields.
const MAX_SIZE_IN_REGISTERS: usize = 32;

const HOW_TO_DESCRIBE: &str = "put `#[ptx_runtime::launchers]` on a struct or enum of your own, or \
    turn on the feature `half` or `float8` of ptx-runtime for those crates' types";

/// What is known of a declared type.
pub struct RustType {
    /// Its layout, if it is described.
    pub whole: Option<&'static Layout>,
    /// The layout of what it points to, if that is described.
    pub target: Option<&'static Layout>,
    /// Whether it is a raw pointer.
    pub is_raw_pointer: bool,
    /// Its size in bytes.
    pub size: usize,
    /// Whether the declaration has `#[unsafe(cast)]`.
    pub cast: bool,
}

impl RustType {
    const fn is_pointer(&self) -> bool {
        // A function pointer has no trait that would tell it, so the user's word and its size do.
        let is_vouched_for =
            self.cast && self.whole.is_none() && self.size == size_of::<*const ()>();
        self.is_raw_pointer || self.target.is_some() || is_vouched_for
    }
}

/// The error for a launcher's parameter or result, if there is one.
///
/// The macro gives the words that go before and after the difference.
pub const fn check_host_value(
    rust: RustType,
    expected: Expected,
    [before, after]: [&'static str; 2],
) -> Option<Text> {
    let problem = match expected {
        Expected::Value(cpp) => value_differs(&rust, cpp),
        // The macro refuses a launcher whose types are not known before it comes to this.
        Expected::Bytes(..) => Some(sentence(&["its type is not known"])),
        _ if !rust.is_pointer() => Some(not_a_pointer(&rust)),
        Expected::Pointer(cpp) | Expected::PointerOrUntyped(cpp) => pointee_differs(&rust, cpp),
        Expected::PointerToUnknown(reason) => match rust.target {
            Some(Layout {
                kind: Kind::Anything | Kind::Void,
                ..
            }) => None,
            _ => Some(sentence(&[
                reason,
                "; point to `c_void`, or vouch for the type with `#[unsafe(cast)]`",
            ])),
        },
    };
    surround(before, problem, after)
}

/// The error for a parameter that takes a stream, if there is one.
pub const fn check_stream(rust: RustType, [before, after]: [&'static str; 2]) -> Option<Text> {
    let is_wide_integer = match rust.whole {
        Some(Layout {
            kind: Kind::Scalar(scalar),
            ..
        }) => scalar.is_integer() && rust.size == size_of::<u64>(),
        _ => false,
    };
    if rust.is_pointer() || is_wide_integer {
        return None;
    }
    let problem = sentence(&["a stream is declared as a pointer or as a 64-bit integer"]);
    surround(before, Some(problem), after)
}

const fn value_differs(rust: &RustType, cpp: &'static Layout) -> Option<Text> {
    let rust_is_unit = matches!(
        rust.whole,
        Some(Layout {
            kind: Kind::Void,
            ..
        })
    );
    if matches!(cpp.kind, Kind::Void) {
        if rust_is_unit {
            return None;
        }
        return Some(sentence(&["Rust has a value but C++ has none"]));
    }
    if rust_is_unit {
        return Some(but_cpp_has("Rust has no value", cpp));
    }
    if rust.is_raw_pointer && !matches!(cpp.kind, Kind::Record(_)) {
        return Some(but_cpp_has("Rust has a pointer", cpp));
    }
    let Some(layout) = rust.whole else {
        return Some(sentence(&[
            "the layout of the Rust type is not known; ",
            HOW_TO_DESCRIBE,
        ]));
    };
    if hides_fields(layout) && !hides_fields(cpp) && cpp.size <= MAX_SIZE_IN_REGISTERS {
        return Some(sentence(&[
            "a small value is passed in registers that depend on its fields, so Rust must list them",
        ]));
    }
    layouts_differ(layout, cpp, "")
}

const fn hides_fields(layout: &Layout) -> bool {
    match layout.kind {
        Kind::Opaque | Kind::Anything => true,
        Kind::Record([only]) => is_raw_bytes(only),
        _ => false,
    }
}

const fn pointee_differs(rust: &RustType, cpp: &'static Layout) -> Option<Text> {
    match rust.target {
        _ if matches!(cpp.kind, Kind::Void) => None,
        Some(Layout {
            kind: Kind::Void, ..
        }) => None,
        Some(target) => layouts_differ(target, cpp, " a pointer to"),
        None => Some(sentence(&[
            "the layout of what Rust points to is not known; vouch for it with \
             `#[unsafe(cast)]`, or ",
            HOW_TO_DESCRIBE,
        ])),
    }
}

const fn not_a_pointer(rust: &RustType) -> Text {
    let Some(layout) = rust.whole else {
        return sentence(&[
            "C++ has a pointer but Rust has no raw pointer; a function pointer needs \
             `#[unsafe(cast)]`",
        ]);
    };
    let mut text = sentence(&["Rust has "]);
    push_quoted_type(&mut text, layout);
    text.push(" but C++ has a pointer");
    text
}

const fn but_cpp_has(start: &str, cpp: &Layout) -> Text {
    let mut text = sentence(&[start, " but C++ has "]);
    push_quoted_type(&mut text, cpp);
    text
}

const fn sentence(mut pieces: &[&str]) -> Text {
    let mut text = Text::new();
    while let [piece, rest @ ..] = pieces {
        text.push(piece);
        pieces = rest;
    }
    text
}
