//! Rust mirrors of C++ types.

use super::names::{self, Scope};
use crate::{Body, Definition, Field, Interface, MAX_NESTING, Scalar, Type, vector_type};
use std::{collections::HashMap, fmt::Write};

/// The path that generated code reaches the runtime by.
const RUNTIME: &str = "::ptx_runtime";

/// A Rust type with the layout of a C++ one.
#[derive(Clone)]
struct Mirror {
    path: String,
    /// Rust refuses a type with `repr(align)` inside a packed struct.
    has_repr_align: bool,
}

impl Mirror {
    fn plain(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            has_repr_align: false,
        }
    }
}

/// Writes the definition of each mirror when it is first needed.
pub(super) struct Mirrors<'a> {
    interface: &'a Interface,
    scope: Scope,
    known: HashMap<&'a str, Mirror>,
    /// Structs that are pointed to, whose definitions are still to be written.
    waiting: Vec<&'a str>,
    paths: HashMap<&'a str, String>,
    pub(super) source: String,
    pub(super) features: Vec<&'static str>,
    /// The structs whose names are values too.
    pub(super) constructors: Vec<String>,
}

impl<'a> Mirrors<'a> {
    pub(super) fn new(interface: &'a Interface) -> Self {
        Self {
            interface,
            scope: Scope::default(),
            known: HashMap::new(),
            waiting: Vec::new(),
            paths: HashMap::new(),
            source: String::new(),
            features: Vec::new(),
            constructors: Vec::new(),
        }
    }

    /// The mirror of a type whose layout is known, with all that it points to.
    pub(super) fn of(&mut self, ty: &'a Type) -> String {
        let path = self.mirror(ty, 0).path;
        while let Some(key) = self.waiting.pop() {
            self.named(key, 0);
        }
        path
    }

    fn address_of(&mut self, pointee: &'a Type, depth: usize) -> String {
        let pointee = match pointee {
            _ if !self.interface.has_data(pointee) => "::core::ffi::c_void".into(),
            // Put off, since a struct may point to itself.
            Type::Named(key) if self.built_in(key).is_none() => {
                self.waiting.push(key);
                self.path(key)
            }
            _ => self.mirror(pointee, depth + 1).path,
        };
        format!("{RUNTIME}::DeviceAddr<{pointee}>")
    }

    fn mirror(&mut self, ty: &'a Type, depth: usize) -> Mirror {
        match ty {
            Type::Scalar(scalar) => Mirror::plain(self.scalar(*scalar)),
            Type::Pointer { to, .. } => Mirror::plain(self.address_of(to, depth)),
            Type::Array { of, len } => {
                let element = self.mirror(of, depth + 1);
                Mirror {
                    path: format!("[{}; {len}]", element.path),
                    ..element
                }
            }
            Type::Named(key) => self.named(key, depth + 1),
            Type::Void | Type::Unknown(_) => Mirror::plain("u8"),
        }
    }

    fn scalar(&mut self, scalar: Scalar) -> String {
        let feature = match scalar {
            Scalar::Bool => return format!("{RUNTIME}::Bool"),
            Scalar::F16 | Scalar::Bf16 => "half",
            Scalar::F8E4M3 | Scalar::F8E5M2 => "float8",
            _ => return scalar.name().into(),
        };
        self.need(feature);
        format!("{RUNTIME}::{feature}::{}", scalar.name())
    }

    fn need(&mut self, feature: &'static str) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    /// The runtime's own type for one of CUDA's vector types.
    fn built_in(&mut self, key: &str) -> Option<Mirror> {
        let definition = self.interface.types.get(key)?;
        let name = match (key, &definition.body) {
            ("__half2", _) => "Half2".into(),
            ("__nv_bfloat162", _) => "Bfloat162".into(),
            (_, Body::Fields(fields)) => {
                let (element, lanes) = vector_type(key)?;
                let Type::Scalar(scalar) = fields.first()?.ty else {
                    return None;
                };
                let narrow_long = matches!(element, "long" | "ulong") && scalar.size() == 4;
                let element = if narrow_long {
                    element.replace("long", "int")
                } else {
                    element.into()
                };
                (definition.align <= 16).then(|| {
                    names::camel(&format!("{}{lanes}", element.replace("longlong", "long")))
                })?
            }
            _ => return None,
        };
        if key.starts_with("__") {
            self.need("half");
        }
        Some(Mirror {
            path: format!("{RUNTIME}::{name}"),
            has_repr_align: true,
        })
    }

    fn path(&mut self, key: &'a str) -> String {
        let name = self
            .interface
            .types
            .get(key)
            .map_or(key, |definition| &definition.name);
        self.paths
            .entry(key)
            .or_insert_with(|| self.scope.claim(names::camel(name)))
            .clone()
    }

    fn named(&mut self, key: &'a str, depth: usize) -> Mirror {
        if let Some(mirror) = self.known.get(key).cloned().or_else(|| self.built_in(key)) {
            return mirror;
        }
        let Some(definition) = self.interface.types.get(key) else {
            return Mirror::plain("u8");
        };
        let path = self.path(key);
        let inside = match &definition.body {
            Body::Enum { repr, values, .. } => {
                self.constructors.push(path.clone());
                Some((enum_source(&path, *repr, values), false))
            }
            Body::Fields(fields) if depth < MAX_NESTING => {
                self.record(&path, definition, fields, depth)
            }
            _ => None,
        };
        let (item, has_repr_align) =
            inside.unwrap_or_else(|| (opaque_source(&path, definition), true));
        let _ = write!(
            self.source,
            "#[doc = {:?}]\n#[derive(Clone, Copy, Debug, PartialEq, {RUNTIME}::DeviceType)]\n{item}\n",
            format!("The C++ type `{}`.", definition.name),
        );
        let mirror = Mirror {
            path,
            has_repr_align,
        };
        self.known.insert(key, mirror.clone());
        mirror
    }

    /// Nothing if no Rust struct can have these fields at these offsets.
    fn record(
        &mut self,
        path: &str,
        record: &Definition,
        fields: &'a [Field],
        depth: usize,
    ) -> Option<(String, bool)> {
        let (mut scope, mut body) = (Scope::default(), String::new());
        let (mut end, mut widest, mut holds_repr_align) = (0u64, 1, false);
        for field in fields {
            let (size, align) = self.interface.measure(&field.ty).ok()?;
            let placed = align.min(record.align).max(1);
            if field.offset % placed != 0 || field.offset < end {
                return None;
            }
            if end.checked_next_multiple_of(placed)? != field.offset {
                pad(&mut body, &mut scope, field.offset - end);
            }
            let mirror = self.mirror(&field.ty, depth);
            let name = scope.claim(names::plain(&field.name, "unnamed"));
            let _ = writeln!(
                body,
                "    /// At offset {}.\n    pub {name}: {},",
                field.offset, mirror.path
            );
            end = field.offset.checked_add(size)?;
            widest = widest.max(align);
            holds_repr_align |= mirror.has_repr_align;
        }
        if end.checked_next_multiple_of(record.align)? != record.size {
            pad(&mut body, &mut scope, record.size.checked_sub(end)?);
        }
        let repr = match widest.cmp(&record.align) {
            std::cmp::Ordering::Less => format!(", align({})", record.align),
            std::cmp::Ordering::Equal => String::new(),
            std::cmp::Ordering::Greater if holds_repr_align => return None,
            std::cmp::Ordering::Greater => format!(", packed({})", record.align),
        };
        let item = if fields.is_empty() && record.size == 1 {
            self.constructors.push(path.into());
            format!("#[repr(C)]\npub struct {path};\n")
        } else {
            format!("#[repr(C{repr})]\n#[allow(non_snake_case)]\npub struct {path} {{\n{body}}}\n")
        };
        Some((item, holds_repr_align || widest < record.align))
    }
}

fn pad(body: &mut String, scope: &mut Scope, len: u64) {
    let name = scope.claim("padding".into());
    let _ = writeln!(
        body,
        "    /// Unused bytes.\n    pub {name}: {RUNTIME}::Padding<{len}>,"
    );
}

fn opaque_source(path: &str, Definition { size, align, .. }: &Definition) -> String {
    format!(
        "#[repr(C, align({align}))]\npub struct {path} {{\n    /// Its bytes.\n    pub bytes: [u8; {size}],\n}}\n"
    )
}

/// A newtype, because a kernel may store a value that is no enumerator.
fn enum_source(path: &str, repr: Scalar, values: &[(String, i128)]) -> String {
    let mut source = format!(
        "#[derive(Eq, Hash)]\n#[repr(transparent)]\npub struct {path}(pub {});\n",
        repr.name()
    );
    let _ = writeln!(source, "\n#[allow(non_upper_case_globals)]\nimpl {path} {{");
    let mut scope = Scope::default();
    for (name, value) in values {
        let name = scope.claim(names::plain(name, "Value"));
        let _ = writeln!(
            source,
            "    /// The value {value}.\n    pub const {name}: Self = Self({value});"
        );
    }
    source + "}\n"
}
