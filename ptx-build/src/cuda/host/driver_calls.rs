//! Lets host code call the driver's API, although a program must link and start without a driver.
//!
//! The glue defines a stand-in for each such function, which jumps to the driver's if there is one.

use crate::{
    artifact::HostObjects,
    cpp::contains_any,
    error::Result,
    exec::{Inputs, files},
};
use ptx_manifest::readers::object::Binding;
use std::collections::BTreeSet;

/// The driver's functions among a file's symbols, if it has included their header.
pub(super) fn among(symbols: &[(&str, Binding)], inputs: &Inputs) -> Result<Vec<String>> {
    let is_candidate = |(name, binding): &&(&str, Binding)| {
        *binding == Binding::Undefined && name.starts_with("cu") && !name.starts_with("cuda")
    };
    let mut names = Vec::from_iter(
        symbols
            .iter()
            .filter(is_candidate)
            .map(|(name, _)| name.to_string()),
    );
    let mut read = inputs.system_files.iter().filter(|_| !names.is_empty());
    let Some(header) = read.find(|path| path.ends_with("cuda.h")) else {
        return Ok(Vec::new());
    };
    let header = files::read(header)?;
    // Macros add endings such as `_v2` to the names that the header declares.
    names.retain(|name| {
        let declared = name.split('_').next().unwrap_or_default();
        contains_any(&header, &[&format!("CUDAAPI {declared}")])
    });
    Ok(names)
}

/// The C++ that defines the stand-ins.
pub(super) fn source(names: &BTreeSet<String>) -> String {
    if names.is_empty() {
        return String::new();
    }
    let definitions = names
        .iter()
        .map(|name| format!("PTX_DRIVER_CALL({name})\n"));
    include_str!("driver_calls.h").to_owned() + &String::from_iter(definitions)
}

/// The symbol of a module's stand-in for `name`, if it has one.
pub(super) fn stand_in(module: &HostObjects, name: &str) -> Option<String> {
    let symbol = format!("{}_driver_{name}", module.code.prefix);
    module.symbols.contains_key(&symbol).then_some(symbol)
}
