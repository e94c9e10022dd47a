//! Lets host code call the driver's API, although a program must link and start without a driver.
//!
//! The glue defines a stand-in for each such function, which jumps to the driver's if there is one.

use super::HostObjects;
use crate::{cpp::contains_any, error::Result, exec::files};
use ptx_manifest::readers::object::Binding;
use std::path::PathBuf;

/// The C++ that defines a stand-in for each function of the driver that a module's files call.
pub(super) fn source<'a>(
    module: &HostObjects,
    mut headers: impl Iterator<Item = &'a PathBuf>,
) -> Result<String> {
    let mut names = Vec::from_iter(module.symbols.keys());
    names.retain(|name| module.symbols[*name] == Binding::Undefined);
    names.retain(|name| name.starts_with("cu") && !name.starts_with("cuda"));
    let Some(header) = headers.find(|path| !names.is_empty() && path.ends_with("cuda.h")) else {
        return Ok(String::new());
    };
    let header = files::read(header)?;
    let mut text = include_str!("driver_calls.h").replace("PTX_PREFIX", &module.code.prefix);
    for name in names {
        // Macros add endings such as `_v2` and `_ptsz` to the names that the header declares.
        let ending = name.find("_v").or(name.find("_pt"));
        let declared = &name[..ending.unwrap_or(name.len())];
        if contains_any(
            &header,
            &[&format!(" {declared}("), &format!("\n{declared}(")],
        ) {
            text += &format!("PTX_DRIVER_CALL({name})\n");
        }
    }
    Ok(text)
}

/// The symbol of a module's stand-in for `name`, if it has one.
pub(super) fn stand_in(module: &HostObjects, name: &str) -> Option<String> {
    let symbol = format!("{}_driver_{name}", module.code.prefix);
    module.symbols.contains_key(&symbol).then_some(symbol)
}
