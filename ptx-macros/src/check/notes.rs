//! The lines that end an error message and show the C++ that it is about.
//!
//! Each starts with a line break, so that any number of them can follow a message.

use ptx_manifest::{Item, Kernel, Launcher, Variable};

pub(super) fn kernel(kernel: &Kernel) -> String {
    line(&kernel.signature(), &kernel.item)
}

pub(super) fn launcher(launcher: &Launcher) -> String {
    line(&launcher.signature(), &launcher.item)
}

pub(super) fn variable(variable: &Variable) -> String {
    line(&variable.value.to_string(), &variable.item)
}

fn line(declaration: &str, item: &Item) -> String {
    match &item.location {
        Some(location) => format!("\n{location}: {declaration}"),
        None => format!("\n{declaration}"),
    }
}
