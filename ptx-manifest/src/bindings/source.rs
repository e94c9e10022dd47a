//! The Rust source text of the structs that mirror C++ types.

use super::names::{Namespace, identifier};
use crate::{Definition, Scalar};

/// The path that generated code reaches the runtime by.
pub(super) const RUNTIME: &str = "::ptx_runtime";

/// The fields of a struct that is being written.
#[derive(Default)]
pub(super) struct Fields {
    names: Namespace,
    source: String,
}

impl Fields {
    pub(super) fn push(&mut self, cpp_name: &str, offset: u64, ty: &str) {
        let name = self.names.claim(identifier(cpp_name, "unnamed"));
        self.source += &format!("    /// At offset {offset}.\n    pub {name}: {ty},\n");
    }

    pub(super) fn push_padding(&mut self, len: u64) {
        let name = self.names.claim("padding".to_owned());
        self.source +=
            &format!("    /// Unused bytes.\n    pub {name}: {RUNTIME}::Padding<{len}>,\n");
    }
}

pub(super) fn documented(cpp_name: &str, item: &str, is_hidden: bool) -> String {
    let hidden = if is_hidden { "#[doc(hidden)]\n" } else { "" };
    let doc = format!("The C++ type `{cpp_name}`.");
    format!("{hidden}#[doc = {doc:?}]\n{item}\n")
}

/// What precedes each of the items below.
pub(super) fn derives(has_given: bool) -> String {
    let optional = if has_given { "" } else { "Debug, PartialEq, " };
    format!("#[derive(Clone, Copy, {optional}{RUNTIME}::DeviceType)]\n")
}

pub(super) fn struct_with_fields(name: &str, repr: &str, fields: &Fields) -> String {
    let fields = &fields.source;
    format!("#[repr({repr})]\n#[allow(non_snake_case)]\npub struct {name} {{\n{fields}}}\n")
}

pub(super) fn unit_struct(name: &str) -> String {
    format!("#[repr(C)]\npub struct {name};\n")
}

/// A struct that has only the size and the alignment of the C++ type.
pub(super) fn opaque_struct(name: &str, definition: &Definition) -> String {
    let Definition { size, align, .. } = definition;
    let field = format!("    /// Its bytes.\n    pub bytes: [u8; {size}],\n");
    format!("#[repr(C, align({align}))]\npub struct {name} {{\n{field}}}\n")
}

/// For the opaque struct of a tensor map, which the driver fills in as cudarc's type.
pub(super) fn impl_from_tensor_map(name: &str) -> String {
    let map = format!("{RUNTIME}::cudarc::driver::sys::CUtensorMap");
    format!(
        "\nimpl ::core::convert::From<{map}> for {name} {{\n    \
         fn from(map: {map}) -> Self {{\n        \
         let bytes = ::core::array::from_fn(|at| map.opaque[at / 8].to_ne_bytes()[at % 8]);\n        \
         Self {{ bytes }}\n    }}\n}}\n"
    )
}

/// An enum becomes a newtype with constants, since a kernel may store a value that has no name.
pub(super) fn enum_newtype(name: &str, repr: Scalar, enumerators: &[(String, i128)]) -> String {
    let mut names = Namespace::default();
    let mut constants = String::new();
    for (enumerator, value) in enumerators {
        let depends_on_target =
            |(other, rival): &(String, i128)| other == enumerator && rival != value;
        if enumerators.iter().any(depends_on_target) {
            continue;
        }
        let constant = names.claim(identifier(enumerator, "Value"));
        constants += &format!("    /// The value {value}.\n");
        constants += &format!("    pub const {constant}: Self = Self({value});\n");
    }
    let integer = repr.name();
    format!(
        "#[derive(Eq, Hash)]\n\
         #[repr(transparent)]\n\
         pub struct {name}(pub {integer});\n\
         \n\
         #[allow(non_upper_case_globals)]\n\
         impl {name} {{\n\
         {constants}}}\n"
    )
}
