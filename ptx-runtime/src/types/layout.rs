//! Layouts of Rust and C++ types, and their comparison at compile time.

use ptx_manifest::Scalar;

/// How many fields deep the path to a difference is told.
const PATH_DEPTH: usize = 8;

/// The layout of a Rust or C++ type.
#[derive(Debug)]
pub struct Layout {
    /// The type's name; empty for arrays and pointers.
    pub name: &'static str,
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes.
    pub align: usize,
    /// What is inside.
    pub kind: Kind,
}

/// The inside of a [`Layout`].
#[derive(Debug)]
pub enum Kind {
    /// A number or `bool`.
    Scalar(Scalar),
    /// A C++ enum whose integer's sign the source leaves open.
    Enum,
    /// A pointer, with the outline of what it points to.
    Pointer(&'static Layout),
    /// An element and a length.
    Array(&'static Layout, usize),
    /// A struct.
    Record(&'static [Field]),
    /// Only size and alignment count.
    Opaque,
    /// Bytes that hold nothing.
    Padding,
    /// `void`. On the C++ side it matches anything.
    Void,
}

/// A field of a struct.
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// Bytes from the start of the struct.
    pub offset: usize,
    /// Its type.
    pub layout: &'static Layout,
}

/// The first place at which two layouts differ.
pub(super) struct Difference {
    pub(super) what: What,
    /// The fields that lead there on both sides, innermost first.
    pub(super) path: [[&'static str; 2]; PATH_DEPTH],
    pub(super) depth: usize,
}

/// Each pair is Rust's side, then that of C++.
pub(super) enum What {
    Type([&'static Layout; 2]),
    Extent([&'static Layout; 2]),
    Offset([usize; 2]),
    OnlyInRust(&'static Field),
    OnlyInCpp(&'static Field),
}

impl What {
    pub(super) const fn here(self) -> Difference {
        Difference {
            what: self,
            path: [[""; 2]; PATH_DEPTH],
            depth: 0,
        }
    }
}

impl Difference {
    const fn inside(mut self, rust: &Field, cpp: &Field) -> Self {
        if self.depth < PATH_DEPTH {
            self.path[self.depth] = [rust.name, cpp.name];
            self.depth += 1;
        }
        self
    }
}

impl Layout {
    /// A layout with the size and alignment of `T`.
    pub const fn of<T>(name: &'static str, kind: Kind) -> Self {
        Self {
            name,
            size: size_of::<T>(),
            align: align_of::<T>(),
            kind,
        }
    }

    /// The field of a struct that only wraps one value.
    const fn wrapped(&self) -> Option<&'static Layout> {
        match self.kind {
            Kind::Record(fields) => match with_data(fields) {
                [only, rest @ ..]
                    if with_data(rest).is_empty() && only.layout.size == self.size =>
                {
                    Some(only.layout)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// Skips leading padding and empty fields, which the C++ side never lists.
const fn with_data(mut fields: &'static [Field]) -> &'static [Field] {
    while let [first, rest @ ..] = fields {
        if first.layout.size > 0
            && !matches!(first.layout.kind, Kind::Padding)
            && !is_hollow(first.layout)
        {
            break;
        }
        fields = rest;
    }
    fields
}

/// The fields that C++ has too.
#[cfg(feature = "rtc")]
pub(crate) fn data_fields(mut fields: &'static [Field]) -> impl Iterator<Item = &'static Field> {
    std::iter::from_fn(move || {
        fields = with_data(fields);
        fields.split_off_first()
    })
}

const fn is_hollow(layout: &Layout) -> bool {
    match layout.kind {
        Kind::Record(fields) => with_data(fields).is_empty(),
        Kind::Array(element, _) => is_hollow(element),
        _ => false,
    }
}

/// Names may differ, and a struct of one field stands for that field.
pub(super) const fn compare(rust: &'static Layout, cpp: &'static Layout) -> Option<Difference> {
    let inner = match (&rust.kind, &cpp.kind) {
        (_, Kind::Void) => return None,
        (Kind::Void, _) => Some(What::Type([rust, cpp]).here()),
        (Kind::Opaque, _) | (_, Kind::Opaque) => None,
        (Kind::Record([only]), Kind::Record(_)) if is_raw_bytes(only) => None,
        (Kind::Record(ours), Kind::Record(theirs)) => compare_fields(ours, theirs),
        (Kind::Scalar(ours), Kind::Scalar(theirs)) if *ours as u8 == *theirs as u8 => None,
        (Kind::Scalar(ours), Kind::Enum) if ours.is_integer() => None,
        (Kind::Array(ours, len), Kind::Array(theirs, expected)) if *len == *expected => {
            compare(ours, theirs)
        }
        (Kind::Pointer(ours), Kind::Pointer(theirs)) if compare(ours, theirs).is_none() => None,
        _ => match (rust.wrapped(), cpp.wrapped()) {
            (Some(inner), _) => compare_unwrapped(inner, cpp),
            (_, Some(inner)) => compare_unwrapped(rust, inner),
            _ => Some(What::Type([rust, cpp]).here()),
        },
    };
    if inner.is_none() && (rust.size != cpp.size || rust.align != cpp.align) {
        return Some(What::Extent([rust, cpp]).here());
    }
    inner
}

/// The way out for a struct that Rust cannot mirror, such as a packed one with an aligned member.
const fn is_raw_bytes(field: &Field) -> bool {
    matches!(
        (field.name.as_bytes(), &field.layout.kind),
        (b"bytes", Kind::Array(Layout { size: 1, .. }, _))
    )
}

/// The wrapper's own alignment is the one that counts, and the caller compares it.
const fn compare_unwrapped(rust: &'static Layout, cpp: &'static Layout) -> Option<Difference> {
    match compare(rust, cpp) {
        Some(Difference {
            what: What::Extent([ours, theirs]),
            depth: 0,
            ..
        }) if ours.size == theirs.size && !matches!(ours.kind, Kind::Record(_)) => None,
        other => other,
    }
}

const fn compare_fields(
    mut rust: &'static [Field],
    mut cpp: &'static [Field],
) -> Option<Difference> {
    loop {
        match (with_data(rust), cpp) {
            ([], []) => return None,
            ([extra, ..], []) => return Some(What::OnlyInRust(extra).here()),
            ([], [missing, ..]) => return Some(What::OnlyInCpp(missing).here()),
            ([ours, our_rest @ ..], [theirs, their_rest @ ..]) => {
                if let Some(difference) = compare(ours.layout, theirs.layout) {
                    return Some(difference.inside(ours, theirs));
                }
                if ours.offset != theirs.offset {
                    return Some(
                        What::Offset([ours.offset, theirs.offset])
                            .here()
                            .inside(ours, theirs),
                    );
                }
                (rust, cpp) = (our_rest, their_rest);
            }
        }
    }
}
