//! Explains why a name was not found, and suggests what the user may have meant.

use super::{launcher::declared_as_kernel, names::nearest, notes, search::SearchArea};
use ptx_manifest::{
    cpp_name::{base_name, hole_names},
    join,
};
use std::collections::BTreeSet;

/// How many of a template's instances an error lists.
const MAX_INSTANCES_SHOWN: usize = 8;

/// The message for a kernel that does not exist.
pub(super) fn kernel(area: &SearchArea<'_>, name: &str) -> String {
    let name = name.trim().trim_start_matches("::");
    if let Some(message) = declared_as_kernel(area, name) {
        return message;
    }
    if area.templates().any(|template| template == base_name(name)) {
        return missing_instance(area, name);
    }

    let mut known = Vec::new();
    for kernel in area.kernels() {
        let kernel = kernel.definition;
        known.push((&kernel.item.name, notes::kernel(kernel)));
    }
    for template in area.templates() {
        known.push((template, format!("\nthe template {template}")));
    }
    if let Some(suggestion) = suggestion(name, known) {
        return format!("there is no kernel `{name}`{suggestion}");
    }

    // No name is similar, so the kernel is most likely behind an `#if __CUDA_ARCH__`.
    let mut archs = BTreeSet::new();
    for module in area.modules() {
        archs.extend(module.read_for.iter().copied());
    }
    format!(
        "there is no kernel `{name}` for {}; if it needs a newer target, add `#[min_arch = \"…\"]`",
        join(archs)
    )
}

/// The message for a template that exists, but not with the arguments in `name`.
fn missing_instance(area: &SearchArea<'_>, name: &str) -> String {
    let instance = if name.contains('<') {
        name.to_owned()
    } else {
        format!("{name}<…>")
    };
    let message = format!(
        "the template was never instantiated as `{instance}`; \
         add this to the `Build` in build.rs:\n.instantiate(\"{instance}\")"
    );
    message + &existing_instances(area, name)
}

/// The message for a name with holes that nothing matches.
pub(super) fn instances(area: &SearchArea<'_>, name: &str) -> String {
    let name = name.trim().trim_start_matches("::");
    let base = base_name(name);
    let mut message = format!("no kernel matches `{name}`");
    if area.templates().any(|template| template == base) {
        let mut product = name.to_owned();
        for hole in hole_names(name) {
            product = product.replace(&format!("{{{hole}}}"), "{…, …}");
        }
        message += &format!(
            "; a hole stands for an integer, a bool or an enum value, and every argument must be \
             written. To add instances, list their values in build.rs:\n.instantiate(\"{product}\")"
        );
    } else if hole_names(base).is_empty() && existing_instances(area, name).is_empty() {
        return kernel(area, base);
    }
    message + &existing_instances(area, name)
}

/// Lists the first instances of the template in `name`, if it has any.
fn existing_instances(area: &SearchArea<'_>, name: &str) -> String {
    let mut message = String::new();
    let mut instances = area.kernels();
    instances.retain(|kernel| base_name(&kernel.definition.item.name) == base_name(name));
    if !instances.is_empty() {
        message += "\nThese instances exist:";
    }
    for kernel in instances.iter().take(MAX_INSTANCES_SHOWN) {
        message += &notes::kernel(kernel.definition);
    }
    message
}

/// The message for a variable that does not exist.
pub(super) fn variable(area: &SearchArea<'_>, name: &str) -> String {
    let mut known = Vec::new();
    for variable in area.variables() {
        let variable = variable.definition;
        known.push((&variable.item.name, notes::variable(variable)));
    }
    let suggestion = suggestion(name, known).unwrap_or_default();
    format!("there is no `__constant__` or `__device__` variable `{name}`{suggestion}")
}

/// Lists the known names that are similar to `name`. Each comes with the note that shows it.
fn suggestion(name: &str, known: Vec<(&String, String)>) -> Option<String> {
    let notes = nearest(name, known.into_iter());
    if notes.is_empty() {
        return None;
    }
    Some(format!(
        "; correct the name, or give one of these in `#[symbol = \"…\"]`{}",
        notes.concat()
    ))
}
