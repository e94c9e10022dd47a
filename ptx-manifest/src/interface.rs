//! What a module offers to Rust: its kernels, variables and types.

use crate::{Arch, Scalar};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// How deep types may nest before they are refused.
pub const MAX_NESTING: usize = 48;

/// The kernels, variables and types of one module.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// The kernels. Generated code refers to them by position.
    pub kernels: Vec<Kernel>,
    /// The `__constant__` and `__device__` variables.
    pub variables: Vec<Variable>,
    /// The definitions that [`Type::Named`] refers to.
    pub types: BTreeMap<String, Definition>,
    /// The qualified names of the `__global__` templates, instantiated or not.
    pub templates: Vec<String>,
}

/// What kernels and variables have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// The name in the compiled code.
    pub symbol: String,
    /// The qualified C++ name, with template arguments.
    pub name: String,
    /// Where it is defined, if the input tells.
    pub location: Option<Location>,
    /// The architectures that have it, whether or not their code is embedded.
    pub archs: Vec<Arch>,
    /// Why it cannot be bound with every check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<Problem>,
}

/// One `__global__` function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Its names and place.
    pub item: Item,
    /// The parameters.
    pub params: Vec<Value>,
    /// The spellings that the build script instantiated it by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The only block size that it can be launched with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub required_block: Option<[u32; 3]>,
    /// The most threads that its launch bounds allow in a block.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_threads: Option<u32>,
    /// What it uses on each architecture that has machine code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Resources>,
}

/// One `__constant__` or `__device__` variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Its names and place.
    pub item: Item,
    /// Its type and size.
    pub value: Value,
    /// Whether it is `const`, so that the compiler may have folded its value into the code.
    pub read_only: bool,
}

/// A parameter, or the contents of a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// The C++ name; empty if it has none.
    pub name: String,
    /// The type as C++ writes it.
    pub spelling: String,
    /// The type, unless the input tells only sizes.
    pub ty: Option<Type>,
    /// The size in the compiled code.
    pub size: u64,
    /// The alignment in the compiled code, if it tells.
    pub align: Option<u64>,
}

/// Why an item cannot be bound with every check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    /// The types could not be read, but the sizes are right.
    Unreadable(String),
    /// Targets disagree, so that no declaration is right for all.
    Conflicting(String),
}

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The path, relative to the package if it lies inside.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

/// What a kernel uses on one architecture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// The architecture.
    pub arch: Arch,
    /// Registers for each thread.
    pub registers: u64,
    /// Bytes of static shared memory for each block.
    pub shared: u64,
    /// Bytes of stack for each thread.
    pub stack: u64,
    /// Bytes of spill stores.
    pub spill_stores: u64,
    /// Bytes of spill loads.
    pub spill_loads: u64,
    /// Bytes of machine code, before compression.
    pub code: u64,
}

/// A C++ type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// `void`, behind a pointer.
    Void,
    /// A number or `bool`.
    Scalar(Scalar),
    /// A pointer or reference.
    Pointer {
        /// What it points to.
        to: Box<Type>,
        /// Whether that is `const`.
        constant: bool,
    },
    /// An array.
    Array {
        /// The element.
        of: Box<Type>,
        /// The number of elements.
        len: u64,
    },
    /// An entry of [`Interface::types`].
    Named(String),
    /// A type whose layout is not known, with the reason.
    Unknown(String),
}

/// A struct, union or enum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// The qualified C++ name.
    pub name: String,
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes.
    pub align: u64,
    /// What is inside.
    pub body: Body,
}

/// The inside of a [`Definition`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// The fields of a struct, less those that hold no data.
    Fields(Vec<Field>),
    /// An enum.
    Enum {
        /// The integer that holds it.
        repr: Scalar,
        /// Whether the source fixes that integer's sign.
        fixed: bool,
        /// The enumerators, where their values could be read.
        values: Vec<(String, i128)>,
    },
    /// A union, a struct with bit-fields or a handle: only size and alignment count.
    Opaque,
    /// The layout is not known, for this reason.
    Unknown(String),
}

/// A field of a struct.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// The C++ name.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u64,
    /// The type.
    pub ty: Type,
}

impl Interface {
    /// Whether the type has a known layout and is not an empty struct.
    pub fn has_data(&self, ty: &Type) -> bool {
        let empty = |key| {
            self.types
                .get(key)
                .is_some_and(|found| found.body == Body::Fields(vec![]))
        };
        self.measure(ty).is_ok() && !matches!(ty, Type::Named(key) if empty(key))
    }

    /// The size and alignment of a type, or the reason why they are not known.
    pub fn measure<'a>(&'a self, ty: &'a Type) -> Result<(u64, u64), &'a str> {
        match ty {
            Type::Void => Err("`void` has no size"),
            Type::Unknown(reason) => Err(reason),
            Type::Scalar(scalar) => Ok((scalar.size() as u64, scalar.size() as u64)),
            Type::Pointer { .. } => Ok((8, 8)),
            Type::Array { of, len } => {
                let (size, align) = self.measure(of)?;
                Ok((
                    size.checked_mul(*len).ok_or("an array is too large")?,
                    align,
                ))
            }
            Type::Named(key) => match self.types.get(key) {
                None => Err("a type's definition is missing"),
                Some(Definition {
                    body: Body::Unknown(reason),
                    ..
                }) => Err(reason),
                Some(definition) => Ok((definition.size, definition.align)),
            },
        }
    }
}

/// Splits the name of one of CUDA's vector types, such as `float4`, into element and lanes.
pub fn vector_type(name: &str) -> Option<(&str, u64)> {
    let name = name
        .strip_suffix("_16a")
        .or_else(|| name.strip_suffix("_32a"))
        .unwrap_or(name);
    let (element, lanes) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let integer = element.strip_prefix('u').unwrap_or(element);
    let known = matches!(integer, "char" | "short" | "int" | "long" | "longlong")
        || matches!(element, "float" | "double");
    Some((
        element,
        lanes
            .parse()
            .ok()
            .filter(|lanes| known && (1..=4).contains(lanes))?,
    ))
}

impl Kernel {
    /// The C++ declaration.
    pub fn signature(&self) -> String {
        format!("void {}({})", self.item.name, crate::join(&self.params))
    }
}

/// Prints the C++ declaration.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { spelling, name, .. } = self;
        // The name goes inside `float (*)[4]`, before `[4]` and after anything else.
        let inside = spelling
            .find("(*")
            .and_then(|at| Some(at + spelling[at..].find(')')?));
        let array = spelling.find('[').filter(|_| spelling.ends_with(']'));
        let (before, after) = spelling.split_at(inside.or(array).unwrap_or(spelling.len()));
        let gap = if name.is_empty() || inside.is_some() {
            ""
        } else {
            " "
        };
        write!(f, "{before}{gap}{name}{after}")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
