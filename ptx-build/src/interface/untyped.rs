//! The interface that compiled code gives by itself: names and sizes, but no types.

use super::symbols::is_users_variable;
use crate::cpp::demangle;
use ptx_manifest::{
    Interface, Item, Kernel, Location, Value, Variable,
    readers::{Contents, Entry, Slot},
};

/// The interface of the PTX or cubin in `file`.
pub(crate) fn untyped(contents: &Contents, file: &str) -> Interface {
    let mut interface = Interface::default();
    for entry in &contents.entries {
        let location = entry.line.map(|line| Location {
            file: file.into(),
            line,
        });
        interface.kernels.push(untyped_kernel(entry, location));
    }
    for (symbol, slot) in &contents.globals {
        if is_users_variable(symbol) {
            interface.variables.push(untyped_variable(symbol, *slot));
        }
    }
    interface
}

pub(crate) fn untyped_kernel(entry: &Entry, location: Option<Location>) -> Kernel {
    Kernel {
        item: item(&entry.symbol, location),
        params: entry.params.iter().copied().map(untyped_value).collect(),
        required_block: entry.required_block,
        max_threads: entry.max_threads,
        ..Kernel::default()
    }
}

pub(crate) fn untyped_variable(symbol: &str, slot: Slot) -> Variable {
    let mut value = untyped_value(slot);
    // PTX gives a variable's own alignment, which may be above that of its type.
    value.align = None;
    Variable {
        item: item(symbol, None),
        value,
        read_only: false,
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

fn untyped_value(slot: Slot) -> Value {
    Value {
        name: String::new(),
        spelling: format!("{} bytes", slot.size),
        ty: None,
        size: slot.size,
        align: slot.align,
    }
}
