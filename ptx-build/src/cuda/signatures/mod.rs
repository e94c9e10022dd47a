//! Signatures, read from what the compiler leaves behind and checked against its PTX.
//!
//! `*.cudafe1.gpu` is the device code as plain C, after preprocessing and instantiation;
//! `*.cudafe1.stub.c` has the parameter types as the source wrote them. Neither is documented,
//! so all knowledge of them stays in this module, and nothing is believed that PTX contradicts.

mod builtin;
mod declarations;
mod declarator;
mod enums;
mod merge;
mod names;
mod records;
mod stub;
mod templates;
mod wide;

pub(crate) use builtin::Abi;
pub(crate) use merge::merge;
pub(crate) use names::{INSTANCE_MARK, demangle, source_address};
pub(crate) use templates::find_templates;

use declarations::{Declared, Unit};
use ptx_manifest::{
    Body, Interface, Item, Kernel, Location, Problem, Type, Value, Variable,
    readers::{Contents, Entry, Slot},
};
use std::collections::BTreeMap;

/// The texts of one run of the compiler's front end.
pub(crate) struct ByProducts<'a> {
    pub(crate) device: &'a str,
    pub(crate) stub: &'a str,
    /// The compiler's input, if the user's part of it mentions a 128-bit integer.
    pub(crate) source_with_int128: Option<&'a str>,
    /// The spellings given to `Build::instantiate`.
    pub(crate) instances: &'a [String],
    pub(crate) abi: Abi,
}

/// The interface of C++ source that compiled to `contents`.
pub(crate) fn read(by_products: &ByProducts<'_>, contents: &Contents) -> Interface {
    let mut unit = Unit::read(by_products);
    let source_types = stub::parameter_types(by_products.stub);
    let marks = names::instance_marks(unit.enumerators.keys().copied(), by_products.instances);
    let mut interface = Interface::default();
    for entry in &contents.entries {
        let mut kernel = untyped_kernel(entry, None);
        match unit.kernel(&entry.symbol, source_types.get(entry.symbol.as_str())) {
            Ok((location, params)) => {
                kernel.item.location = Some(location);
                kernel.item.problem = adopt(&unit.known, &mut kernel.params, params)
                    .err()
                    .map(Problem::Unreadable);
            }
            Err(reason) => kernel.item.problem = Some(Problem::Unreadable(reason)),
        }
        let marked = marks
            .iter()
            .filter(|(mark, _)| names::marks(mark, &kernel.item.name));
        kernel.aliases = marked.map(|&(_, instance)| instance.clone()).collect();
        interface.kernels.push(kernel);
    }
    for (symbol, slot) in &contents.globals {
        let mut variable = untyped_variable(symbol, *slot);
        let Some((location, declared)) = unit
            .variable(symbol)
            .filter(|_| names::is_users_variable(symbol))
        else {
            continue;
        };
        // Libraries define dozens of empty objects, which are of no use to Rust.
        if unit.known.measure(&declared.ty).is_ok() && !unit.known.has_data(&declared.ty) {
            continue;
        }
        variable.item.location = Some(location);
        variable.read_only = declared.constant;
        // PTX gives a variable's own alignment, which may be above that of its type.
        variable.value.align = None;
        let values = std::slice::from_mut(&mut variable.value);
        variable.item.problem = adopt(&unit.known, values, vec![declared])
            .err()
            .map(Problem::Unreadable);
        variable.value.name = variable.item.name.clone();
        interface.variables.push(variable);
    }
    interface.types = reachable(&interface, unit.known.types);
    interface
}

/// The interface of PTX or a cubin, which tells only names and sizes.
pub(crate) fn untyped(contents: &Contents, file: &str) -> Interface {
    let globals = contents
        .globals
        .iter()
        .filter(|(symbol, _)| names::is_users_variable(symbol));
    Interface {
        kernels: contents
            .entries
            .iter()
            .map(|entry| untyped_kernel(entry, Some(file)))
            .collect(),
        variables: globals
            .map(|(symbol, slot)| untyped_variable(symbol, *slot))
            .collect(),
        ..Interface::default()
    }
}

fn item(symbol: &str, location: Option<Location>) -> Item {
    Item {
        symbol: symbol.into(),
        name: demangle(symbol),
        location,
        ..Item::default()
    }
}

fn untyped_value(Slot { size, align }: Slot) -> Value {
    Value {
        name: String::new(),
        spelling: format!("{size} bytes"),
        ty: None,
        size,
        align,
    }
}

fn untyped_kernel(entry: &Entry, file: Option<&str>) -> Kernel {
    let location = file.zip(entry.line).map(|(file, line)| Location {
        file: file.into(),
        line,
    });
    Kernel {
        item: item(&entry.symbol, location),
        params: entry.params.iter().copied().map(untyped_value).collect(),
        required_block: entry.required_block,
        max_threads: entry.max_threads,
        ..Kernel::default()
    }
}

fn untyped_variable(symbol: &str, slot: Slot) -> Variable {
    Variable {
        item: item(symbol, None),
        value: untyped_value(Slot {
            align: None,
            ..slot
        }),
        read_only: false,
    }
}

/// Gives the values their names, and their types if all of those agree with PTX.
fn adopt(known: &Interface, values: &mut [Value], declared: Vec<Declared>) -> Result<(), String> {
    if values.len() != declared.len() {
        return Err(format!(
            "its source has {} parameters but its PTX has {}",
            declared.len(),
            values.len()
        ));
    }
    for (value, declared) in values.iter_mut().zip(&declared) {
        (value.name, value.spelling) = (declared.name.clone(), declared.spelling.clone());
    }
    for (value, declared) in values.iter().zip(&declared) {
        let (size, align) = known
            .measure(&declared.ty)
            .map_err(|reason| format!("in `{value}`, {reason}"))?;
        let compiled_align = value.align.unwrap_or(align);
        if (size, align) != (value.size, compiled_align) {
            return Err(format!(
                "`{value}` reads as {size} bytes aligned to {align}, but its PTX has {} aligned to {compiled_align}",
                value.size
            ));
        }
    }
    for (value, declared) in values.iter_mut().zip(declared) {
        value.ty = Some(declared.ty);
    }
    Ok(())
}

/// The definitions that the kernels and variables lead to.
fn reachable(
    interface: &Interface,
    mut all: BTreeMap<String, ptx_manifest::Definition>,
) -> BTreeMap<String, ptx_manifest::Definition> {
    let params = interface.kernels.iter().flat_map(|kernel| &kernel.params);
    let values = params.chain(interface.variables.iter().map(|variable| &variable.value));
    let mut waiting: Vec<String> = values
        .filter_map(|value| named_in(value.ty.as_ref()?).cloned())
        .collect();
    let mut kept = BTreeMap::new();
    while let Some(key) = waiting.pop() {
        let Some(definition) = all.remove(&key) else {
            continue;
        };
        if let Body::Fields(fields) = &definition.body {
            waiting.extend(
                fields
                    .iter()
                    .filter_map(|field| named_in(&field.ty).cloned()),
            );
        }
        kept.insert(key, definition);
    }
    kept
}

fn named_in(ty: &Type) -> Option<&String> {
    match ty {
        Type::Named(key) => Some(key),
        Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } => named_in(inner),
        _ => None,
    }
}
