//! The part of a generated item's documentation that shows the C++ behind it.

use ptx_manifest::{Item, Kernel, Variable, join};

/// The paragraphs for a function's kernels, each followed by an empty line.
pub(super) fn kernels<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> String {
    let mut text = String::new();
    for kernel in kernels {
        text += &describe(&kernel.signature(), &kernel.item);
        text += "\n\n";
    }
    if text.is_empty() {
        text += "Launches the kernel.\n\n";
    }
    text
}

pub(super) fn variable(variable: Option<&Variable>) -> String {
    match variable {
        Some(variable) => describe(&variable.value.to_string(), &variable.item),
        None => "A device variable.".to_owned(),
    }
}

fn describe(declaration: &str, item: &Item) -> String {
    let name = item.readable_name();
    let location = match &item.location {
        Some(location) => format!(" at `{location}`"),
        None => String::new(),
    };
    let archs = join(&item.archs);
    format!("`{name}`{location}, for {archs}.\n\n```cpp\n{declaration}\n```")
}
