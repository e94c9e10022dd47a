//! The interface of C++ source: what PTX lists, with the types that the by-products give it.

use super::{
    abi::Abi, c_syntax::Declared, declaration::DeclarationReader, device_code::DeviceCode,
    instances::InstanceMarks, int128::Int128Hints, stub::StubTypes, types::TypeTable,
};
use crate::interface::{is_users_variable, named_in, untyped_kernel, untyped_variable};
use ptx_manifest::{
    Body, Definition, Interface, Kernel, Problem, Value, Variable,
    readers::{Contents, Entry, Slot},
};
use std::{collections::BTreeMap, slice};

/// The texts of one run of the compiler's front end.
pub(crate) struct ByProducts<'a> {
    /// The text of `*.cudafe1.gpu`.
    pub(crate) device: &'a str,
    /// The text of `*.cudafe1.stub.c`.
    pub(crate) stub: &'a str,
    /// The compiler's input, if the user's part of it mentions a 128-bit integer.
    pub(crate) source_with_int128: Option<&'a str>,
    /// The spellings given to `Build::instantiate`.
    pub(crate) instances: &'a [String],
    pub(crate) abi: Abi,
}

/// The interface of C++ source that compiled to `contents`.
///
/// This never fails: an item whose types cannot be read keeps its sizes and gets a [`Problem`].
pub(crate) fn read(by_products: &ByProducts<'_>, contents: &Contents) -> Interface {
    let hints = Int128Hints::read(by_products.source_with_int128);
    let reader = DeclarationReader::new(by_products.abi, hints);
    let mut code = DeviceCode::read(by_products.device, reader);
    let stub = StubTypes::read(by_products.stub);
    let marks = InstanceMarks::find(code.enum_tags(), by_products.instances);

    let mut interface = Interface::default();
    for entry in &contents.entries {
        let mut kernel = typed_kernel(entry, &mut code, &stub);
        kernel.aliases = marks.spellings_of(&kernel.item.name);
        interface.kernels.push(kernel);
    }
    for (symbol, slot) in &contents.globals {
        if let Some(variable) = typed_variable(symbol, *slot, &code) {
            interface.variables.push(variable);
        }
    }
    interface.types = reachable_definitions(&interface, code.types());
    interface
}

fn typed_kernel(entry: &Entry, code: &mut DeviceCode<'_>, stub: &StubTypes<'_>) -> Kernel {
    let mut kernel = untyped_kernel(entry, None);
    let outcome = match code.take_kernel(&entry.symbol, stub.parameters(&entry.symbol)) {
        Ok(declaration) => {
            kernel.item.location = Some(declaration.location);
            adopt_types(&mut kernel.params, &declaration.params, code.types())
        }
        Err(reason) => Err(reason.to_owned()),
    };
    kernel.item.problem = outcome.err().map(Problem::Unreadable);
    kernel
}

/// The variable that a global of the PTX is, unless it is of no use to Rust.
fn typed_variable(symbol: &str, slot: Slot, code: &DeviceCode<'_>) -> Option<Variable> {
    if !is_users_variable(symbol) {
        return None;
    }
    let declaration = code.variable(symbol)?;
    let declared = &declaration.declared;
    let types = code.types();
    // Libraries define dozens of empty objects.
    if types.measure(&declared.ty).is_ok() && !types.has_data(&declared.ty) {
        return None;
    }

    let mut variable = untyped_variable(symbol, slot);
    let values = slice::from_mut(&mut variable.value);
    let outcome = adopt_types(values, slice::from_ref(declared), types);
    variable.item.problem = outcome.err().map(Problem::Unreadable);
    variable.item.location = Some(declaration.location.clone());
    variable.value.name = variable.item.name.clone();
    variable.read_only = declared.is_const;
    Some(variable)
}

/// Gives the values their names, and their types if all of those agree with PTX.
fn adopt_types(
    values: &mut [Value],
    declarations: &[Declared],
    types: &TypeTable,
) -> Result<(), String> {
    if values.len() != declarations.len() {
        return Err(format!(
            "its source has {} parameters but its PTX has {}",
            declarations.len(),
            values.len()
        ));
    }
    // The names come first, since they are of use even when a type is refused.
    for (value, declared) in values.iter_mut().zip(declarations) {
        value.name = declared.name.clone();
        value.spelling = declared.spelling.clone();
    }
    for (value, declared) in values.iter().zip(declarations) {
        check_against_ptx(value, declared, types)?;
    }
    for (value, declared) in values.iter_mut().zip(declarations) {
        value.ty = Some(declared.ty.clone());
    }
    Ok(())
}

fn check_against_ptx(value: &Value, declared: &Declared, types: &TypeTable) -> Result<(), String> {
    let layout = types
        .measure(&declared.ty)
        .map_err(|reason| format!("in `{value}`, {reason}"))?;
    let ptx_align = value.align.unwrap_or(layout.align);
    if layout.size == value.size && layout.align == ptx_align {
        return Ok(());
    }
    Err(format!(
        "`{value}` reads as {} bytes aligned to {}, but its PTX has {} aligned to {ptx_align}",
        layout.size, layout.align, value.size
    ))
}

/// The definitions that the kernels and variables lead to. Headers define many more.
fn reachable_definitions(interface: &Interface, types: &TypeTable) -> BTreeMap<String, Definition> {
    let params = interface.kernels.iter().flat_map(|kernel| &kernel.params);
    let variables = interface.variables.iter().map(|variable| &variable.value);
    let mut pending = Vec::new();
    for value in params.chain(variables) {
        pending.extend(value.ty.as_ref().and_then(named_in));
    }

    let mut reached = BTreeMap::new();
    while let Some(key) = pending.pop() {
        if reached.contains_key(key) {
            continue;
        }
        let Some(definition) = types.definition(key) else {
            continue;
        };
        if let Body::Fields(fields) = &definition.body {
            pending.extend(fields.iter().filter_map(|field| named_in(&field.ty)));
        }
        reached.insert(key.to_owned(), definition.clone());
    }
    reached
}
