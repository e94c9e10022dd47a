//! The checks that `kernel!` has rustc run, and their messages.

use super::{
    DeviceType,
    layout::{Difference, Kind, Layout, What, compare},
    text::Text,
};

/// What the compiled code has for one parameter or variable.
#[derive(Clone, Copy)]
pub enum Expected {
    /// A value of this type.
    Value(&'static Layout),
    /// A pointer to this type.
    Pointer(&'static Layout),
    /// A pointer to a type whose layout is not known, for this reason.
    PointerToUnknown(&'static str),
    /// This many bytes, with this alignment if the code tells.
    Bytes(usize, Option<usize>),
}

/// The words before and after the difference in a message.
type Frame = [&'static str; 2];

/// The error for a parameter or variable that is declared as `T`, if there is one.
pub const fn check_value<T: DeviceType>(expected: Expected, frame: Frame) -> Option<Text> {
    let rust = T::LAYOUT;
    match (expected, T::POINTEE) {
        // A unit struct stands for an empty C++ struct, which has one byte.
        (
            Expected::Value(Layout {
                size: 1,
                kind: Kind::Record([]),
                ..
            }),
            _,
        ) if rust.size == 0 => None,
        (Expected::Value(cpp), _) => report(compare(rust, cpp), "", frame),
        (Expected::Pointer(cpp), Some(pointee)) => {
            report(compare(pointee, cpp), " a pointer to", frame)
        }
        (
            Expected::PointerToUnknown(_),
            Some(Layout {
                kind: Kind::Void, ..
            }),
        ) => None,
        (Expected::PointerToUnknown(reason), Some(_)) => Some(unknown_pointee(reason, frame)),
        (Expected::Pointer(_) | Expected::PointerToUnknown(_), None) => {
            let mut text = Text::new();
            describe(text.push(&[frame[0], "Rust has "]), rust);
            text.push(&[
                " but C++ has a pointer; declare `&[T]`, `&mut [T]` or `DeviceAddr<T>`",
                frame[1],
            ]);
            Some(text)
        }
        (Expected::Bytes(size, Some(align)), _) if rust.size == size && rust.align == align => None,
        (Expected::Bytes(size, None), _) if rust.size == size => None,
        (Expected::Bytes(1, _), _) if rust.size == 0 => None,
        (Expected::Bytes(size, align), _) => {
            let mut text = Text::new();
            describe(text.push(&[frame[0], "Rust has "]), rust);
            extent(text.push(&[", which is "]), rust.size, Some(rust.align));
            extent(text.push(&[", but the code has "]), size, align);
            text.push(&[frame[1]]);
            Some(text)
        }
    }
}

/// The error for a parameter that is declared as a slice of `T`, if there is one.
pub const fn check_elements<T: DeviceType>(expected: Expected, frame: Frame) -> Option<Text> {
    match expected {
        Expected::Pointer(cpp) => report(compare(T::LAYOUT, cpp), " elements of", frame),
        Expected::PointerToUnknown(reason) => Some(unknown_pointee(reason, frame)),
        Expected::Value(_) | Expected::Bytes(..) => None,
    }
}

const fn unknown_pointee(reason: &str, [before, after]: Frame) -> Text {
    let mut text = Text::new();
    text.push(&[
        before,
        reason,
        "; declare `DeviceAddr<c_void>`, or vouch for the type with `#[unsafe(cast)]`",
        after,
    ]);
    text
}

const fn report(
    difference: Option<Difference>,
    relation: &str,
    [before, after]: Frame,
) -> Option<Text> {
    let Some(difference) = difference else {
        return None;
    };
    let mut text = Text::new();
    text.push(&[before]);
    let relation = if difference.depth > 0 { "" } else { relation };
    if difference.depth > 0 {
        path(text.push(&["in the field `"]), &difference, 0);
        path(text.push(&["` (in C++ `"]), &difference, 1);
        text.push(&["`), "]);
    }
    match difference.what {
        What::Type([rust, cpp]) => {
            describe(text.push(&["Rust has", relation, " "]), rust);
            describe(text.push(&[" but C++ has", relation, " "]), cpp);
        }
        What::Extent([rust, cpp]) => {
            describe(text.push(&["Rust's "]), rust);
            extent(text.push(&[" is "]), rust.size, Some(rust.align));
            describe(text.push(&[", but C++'s "]), cpp);
            extent(text.push(&[" is "]), cpp.size, Some(cpp.align));
        }
        What::Offset([rust, cpp]) => {
            _ = text
                .push(&["the offset is "])
                .number(rust)
                .push(&[" in Rust but "])
                .number(cpp)
                .push(&[" in C++"])
        }
        What::OnlyInRust(field) => {
            _ = text.push(&[
                "Rust has the field `",
                field.name,
                "`, but C++ has no more fields",
            ])
        }
        What::OnlyInCpp(field) => {
            describe(
                text.push(&[
                    "Rust has no more fields, but C++ has `",
                    field.name,
                    "` of type ",
                ]),
                field.layout,
            );
        }
    }
    text.push(&[after]);
    Some(text)
}

const fn path(text: &mut Text, difference: &Difference, side: usize) {
    let mut depth = difference.depth;
    while depth > 0 {
        depth -= 1;
        text.push(&[
            difference.path[depth][side],
            if depth > 0 { "." } else { "" },
        ]);
    }
}

const fn extent(text: &mut Text, size: usize, align: Option<usize>) {
    text.number(size)
        .push(&[if size == 1 { " byte" } else { " bytes" }]);
    if let Some(align) = align {
        text.push(&[" aligned to "]).number(align);
    }
}

const fn describe(text: &mut Text, layout: &Layout) {
    spell(text.push(&["`"]), layout);
    text.push(&["`"]);
}

/// Both sides are spelled in Rust, which is what the declaration must say.
const fn spell(text: &mut Text, layout: &Layout) {
    match layout.kind {
        Kind::Array(element, len) => {
            spell(text.push(&["["]), element);
            text.push(&["; "]).number(len).push(&["]"]);
        }
        Kind::Pointer(pointee) => {
            spell(text.push(&["DeviceAddr<"]), pointee);
            text.push(&[">"]);
        }
        _ => _ = text.push(&[layout.name]),
    }
}
