//! Stores types as JSON: manifests, interfaces and bundles.
//!
//! Every user's build waits for this crate, so [`json!`](crate::json!) is a declarative macro over
//! a parser that has no dependencies. A derive macro would first have to wait for `syn`.

use crate::{Arch, ReadError, Type};
use nojson::JsonObjectFormatter as ObjectWriter;
use std::fmt;

pub use nojson::{
    DisplayJson, JsonFormatter as Writer, JsonParseError as NodeError, RawJsonValue as Node,
};

/// A type that is stored as JSON. Structs and enums become one through [`json!`](crate::json!).
pub trait Json: DisplayJson + for<'t, 'r> TryFrom<Node<'t, 'r>, Error = NodeError> {
    /// Parses the bytes of a file.
    fn from_json(bytes: &[u8]) -> Result<Self, ReadError> {
        parse(bytes, |root| root.try_into())
    }

    /// The bytes of a file, with no white space.
    fn to_json(&self) -> Vec<u8> {
        nojson::Json(self).to_string().into_bytes()
    }
}

impl<T: DisplayJson + for<'t, 'r> TryFrom<Node<'t, 'r>, Error = NodeError>> Json for T {}

/// Parses the bytes of a file, and gives its top value to `read`.
pub fn parse<T>(
    bytes: &[u8],
    read: impl FnOnce(Node<'_, '_>) -> Result<T, NodeError>,
) -> Result<T, ReadError> {
    let text = str::from_utf8(bytes).map_err(|error| ReadError(error.to_string()))?;
    nojson::RawJson::parse(text)
        .and_then(|file| read(file.value()))
        .map_err(|error| ReadError(error.to_string()))
}

/// The text of a file that people read and compare too.
pub fn to_indented(value: &dyn DisplayJson) -> String {
    let text = nojson::json(|out| {
        out.set_indent_size(2);
        out.set_spacing(true);
        out.value(value)
    });
    format!("{text}\n")
}

/// Implements [`Json`], given all the fields of a struct or all the variants of an enum.
///
/// A struct is an object, whose other members are ignored unless it has `#[deny_unknown_members]`.
/// A field may be `#[optional]` or `#[pairs]`. A variant is its name, or an object that maps its
/// name to its contents.
///
/// ```
/// # use ptx_manifest::{Json, json};
/// struct Tile {
///     shape: Shape,
///     padded: bool,
/// }
/// json!(struct Tile { shape, #[optional] padded });
///
/// enum Shape {
///     Empty,
///     Square(u32),
///     Oblong { rows: u32, columns: u32 },
/// }
/// json!(enum Shape {
///     Empty = "empty",
///     Square(side) = "square",
///     Oblong { rows, columns } = "oblong",
/// });
///
/// let tile = Tile { shape: Shape::Square(8), padded: false };
/// assert_eq!(tile.to_json(), br#"{"shape":{"square":8}}"#);
/// ```
#[macro_export]
macro_rules! json {
    ($(#[$check:ident])? struct $name:ident { $($(#[$rule:ident])? $field:ident),* $(,)? }) => {
        impl TryFrom<$crate::json::Node<'_, '_>> for $name {
            type Error = $crate::json::NodeError;

            fn try_from(node: $crate::json::Node<'_, '_>) -> ::std::result::Result<Self, Self::Error> {
                let _known = [$(stringify!($field)),*];
                $($crate::json::$check(node, &_known)?;)?
                Ok(Self { $($field: $crate::json::$($rule::)?read(node, stringify!($field))?),* })
            }
        }

        impl $crate::json::DisplayJson for $name {
            fn fmt(&self, out: &mut $crate::json::Writer<'_, '_>) -> ::std::fmt::Result {
                out.value($crate::json::Object(&|object| {
                    $($crate::json::$($rule::)?write(object, stringify!($field), &self.$field)?;)*
                    Ok(())
                }))
            }
        }
    };
    (enum $name:ident { $(
        $variant:ident $(($inner:ident))? $({ $($(#[$rule:ident])? $field:ident),* })? = $tag:literal
    ),* $(,)? }) => {
        impl TryFrom<$crate::json::Node<'_, '_>> for $name {
            type Error = $crate::json::NodeError;

            fn try_from(node: $crate::json::Node<'_, '_>) -> ::std::result::Result<Self, Self::Error> {
                match $crate::json::tag(node)? {
                    $($tag => {
                        $(let $inner = $crate::json::read(node, $tag)?;)?
                        $(let fields = node.to_member($tag)?.required()?;
                        $(let $field = $crate::json::$($rule::)?read(fields, stringify!($field))?;)*)?
                        Ok(Self::$variant $(($inner))? $({ $($field),* })?)
                    })*
                    _ => Err(node.invalid("it is no known variant")),
                }
            }
        }

        impl $crate::json::DisplayJson for $name {
            fn fmt(&self, out: &mut $crate::json::Writer<'_, '_>) -> ::std::fmt::Result {
                match self {
                    $(Self::$variant $(($inner))? $({ $($field),* })? => {
                        $crate::json::write_variant(out, $tag, &[$($inner)? $(&$crate::json::Object(&|object| {
                            $($crate::json::$($rule::)?write(object, stringify!($field), $field)?;)*
                            Ok(())
                        }))?])
                    })*
                }
            }
        }
    };
}

/// Reads a member of an object.
pub fn read<T: Json>(object: Node<'_, '_>, name: &str) -> Result<T, NodeError> {
    object.to_member(name)?.required()?.try_into()
}

/// Writes a member of an object.
pub fn write(
    object: &mut ObjectWriter<'_, '_, '_>,
    name: &str,
    value: &dyn DisplayJson,
) -> fmt::Result {
    object.member(name, value)
}

/// A field that is left out if it is `false`, `None` or empty.
pub mod optional {
    use super::*;

    /// Reads it, or gives the default.
    pub fn read<T: Json + Default>(object: Node<'_, '_>, name: &str) -> Result<T, NodeError> {
        let member = object.to_member(name)?.optional();
        member.map_or(Ok(T::default()), T::try_from)
    }

    /// Writes it, unless it is the default.
    pub fn write<T: Json + Default + PartialEq>(
        object: &mut ObjectWriter<'_, '_, '_>,
        name: &str,
        value: &T,
    ) -> fmt::Result {
        if *value == T::default() {
            return Ok(());
        }
        super::write(object, name, value)
    }
}

/// A list of named numbers, each of which is an array of two.
pub mod pairs {
    use super::*;

    /// Reads it.
    pub fn read(object: Node<'_, '_>, name: &str) -> Result<Vec<(String, i128)>, NodeError> {
        let mut pairs = Vec::new();
        for pair in object.to_member(name)?.required()?.to_array()? {
            let [key, number]: [Node<'_, '_>; 2] = pair.try_into()?;
            pairs.push((key.try_into()?, number.try_into()?));
        }
        Ok(pairs)
    }

    /// Writes it.
    pub fn write(
        object: &mut ObjectWriter<'_, '_, '_>,
        name: &str,
        pairs: &[(String, i128)],
    ) -> fmt::Result {
        let arrays = pairs
            .iter()
            .map(|(key, number)| [key as &dyn DisplayJson, number]);
        super::write(object, name, &Vec::from_iter(arrays))
    }
}

/// An object whose members a function writes. It is not generic, so it is compiled only once.
pub struct Object<'a>(pub &'a dyn Fn(&mut ObjectWriter<'_, '_, '_>) -> fmt::Result);

impl DisplayJson for Object<'_> {
    fn fmt(&self, out: &mut Writer<'_, '_>) -> fmt::Result {
        out.object(self.0)
    }
}

/// Refuses an object that has any other members than these.
pub fn deny_unknown_members(object: Node<'_, '_>, known: &[&str]) -> Result<(), NodeError> {
    for (key, _) in object.to_object()? {
        let name = key.to_unquoted_string_str()?;
        if !known.contains(&&*name) {
            return Err(key.invalid(format!("the member `{name}` is unknown")));
        }
    }
    Ok(())
}

/// The name of an enum's variant.
pub fn tag<'t>(node: Node<'t, '_>) -> Result<&'t str, NodeError> {
    let first_member = node.to_object().ok().and_then(|mut members| members.next());
    first_member.map_or(node, |(key, _)| key).as_string_str()
}

/// Writes a variant, whose `contents` are one value or none.
pub fn write_variant(
    out: &mut Writer<'_, '_>,
    tag: &str,
    contents: &[&dyn DisplayJson],
) -> fmt::Result {
    match contents {
        [] => out.string(tag),
        [value, ..] => out.object(|object| object.member(tag, value)),
    }
}

impl TryFrom<Node<'_, '_>> for Box<Type> {
    type Error = NodeError;

    fn try_from(node: Node<'_, '_>) -> Result<Self, NodeError> {
        Type::try_from(node).map(Box::new)
    }
}

impl TryFrom<Node<'_, '_>> for Arch {
    type Error = NodeError;

    fn try_from(node: Node<'_, '_>) -> Result<Self, NodeError> {
        let arch = node.as_string_str()?.parse();
        arch.map_err(|error| node.invalid(error))
    }
}

impl DisplayJson for Arch {
    fn fmt(&self, out: &mut Writer<'_, '_>) -> fmt::Result {
        out.string(self)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Body, Json, Scalar, Type};

    #[test]
    fn enumerators_keep_all_128_bits() {
        let body = Body::Enum {
            repr: Scalar::I128,
            fixed: true,
            values: vec![("Least".into(), i128::MIN), ("Most".into(), i128::MAX)],
            is_bool: false,
        };
        assert_eq!(Body::from_json(&body.to_json()).unwrap(), body);
    }

    #[test]
    fn a_value_of_another_shape_is_refused() {
        let too_deep = r#"{"array":{"len":1,"of":"#.repeat(100_000);
        for text in [
            r#""named""#,
            r#""other""#,
            r#"{}"#,
            r#"{"array":{"of":"void"}}"#,
            r#"{"array":{"of":"void","len":-1}}"#,
            &too_deep,
        ] {
            assert!(Type::from_json(text.as_bytes()).is_err(), "{text:.50}");
        }
    }
}
