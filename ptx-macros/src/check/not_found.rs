//! Explains why a name was not found, and suggests what the user may have meant.

use super::{lookup, search::Search, spelling::nearest};
use crate::{compiled::Compiled, syntax::Kind};
use ptx_manifest::{
    cpp_name::{base_name, hole_names},
    join,
};
use std::collections::BTreeSet;

/// How many of a template's instances an error lists.
const MAX_INSTANCES_SHOWN: usize = 8;

const TURN_LAUNCHERS_ON: &str = "add `.launchers(true)` to its `Build` in build.rs";

const CORRECT_THE_NAME: &str = "; correct the name, or give one of these in `#[symbol = \"…\"]`";

pub(super) fn message(search: &Search<'_>, kind: &Kind) -> String {
    let name = search.symbol.name.trim().trim_start_matches("::");
    match kind {
        Kind::Kernel | Kind::Module | Kind::Constant => kernel(search, name),
        Kind::Set => format!("no kernel matches `{name}`"),
        Kind::Instances(_) => instances(search, name),
        Kind::Launcher | Kind::Extern => launcher(search, name, kind),
        Kind::Variable => {
            let similar = similar(name, search.variables().iter().map(with_note));
            let advice =
                similar.map_or(String::new(), |notes| CORRECT_THE_NAME.to_owned() + &notes);
            format!("there is no `__constant__` or `__device__` variable `{name}`{advice}")
        }
    }
}

fn kernel(search: &Search<'_>, name: &str) -> String {
    let is_launcher = format!("`{name}` is a host function and no kernel");
    let remedy = "declare it as `unsafe extern \"C\" fn`";
    if is_unlinked(search, name) {
        return format!("{is_launcher}; {TURN_LAUNCHERS_ON}, and {remedy}");
    }
    if let Some(launcher) = lookup::launcher(search) {
        return format!("{is_launcher}; {remedy}{}", launcher.note());
    }
    if templates(search).any(|template| template == base_name(name)) {
        let arguments = if name.contains('<') { "" } else { "<…>" };
        let existing = existing_instances(search, name);
        return format!(
            "the template was never instantiated as `{name}{arguments}`; add this to the `Build` \
             in build.rs:\n.instantiate(\"{name}{arguments}\"){existing}"
        );
    }

    let kernels = search.kernels();
    let templates = templates(search).map(|name| (name, format!("\nthe template {name}")));
    if let Some(notes) = similar(name, kernels.iter().map(with_note).chain(templates)) {
        return format!("there is no kernel `{name}`{CORRECT_THE_NAME}{notes}");
    }

    // No name is similar, so the kernel is most likely behind an `#if __CUDA_ARCH__`.
    let modules = search.modules().iter();
    let archs = join(BTreeSet::from_iter(
        modules.flat_map(|module| &module.read_for),
    ));
    format!(
        "there is no kernel `{name}` for {archs}; if it needs a newer target, add \
         `#[min_arch = \"…\"]`"
    )
}

fn instances(search: &Search<'_>, name: &str) -> String {
    let base = base_name(name);
    let existing = existing_instances(search, name);
    let mut message = format!("no kernel matches `{name}`");
    if templates(search).any(|template| template == base) {
        let mut product = name.to_owned();
        for hole in hole_names(name) {
            product = product.replace(&format!("{{{hole}}}"), "{…, …}");
        }
        message += &format!(
            "; a hole stands for an integer, a bool or an enum value, and every argument must be \
             written. To add instances, list their values in build.rs:\n.instantiate(\"{product}\")"
        );
    } else if hole_names(base).is_empty() && existing.is_empty() {
        return kernel(search, base);
    } else if !hole_names(base).is_empty() {
        message += "; a hole stands for a number, unless `#[hole(name = [\"…\"])]` lists its words";
    }
    message + &existing
}

/// Lists the first instances of the template in `name`, if it has any.
fn existing_instances(search: &Search<'_>, name: &str) -> String {
    let mut instances = search.kernels();
    instances.retain(|kernel| base_name(&kernel.item().name) == base_name(name));
    if instances.is_empty() {
        return String::new();
    }
    let notes = instances
        .iter()
        .take(MAX_INSTANCES_SHOWN)
        .map(Compiled::note);
    format!("\nThese instances exist:{}", String::from_iter(notes))
}

fn launcher(search: &Search<'_>, name: &str, kind: &Kind) -> String {
    if is_unlinked(search, name) {
        return format!("`{name}` is a host function, which is not linked; {TURN_LAUNCHERS_ON}");
    }
    let mut kernels = search.kernels().into_iter();
    if let Some(kernel) = kernels.find(|kernel| kernel.item().name == name) {
        let note = kernel.note();
        return format!(
            "`{name}` is a kernel and no host function; \
             declare it in `kernel!` as `unsafe fn`, without `extern \"C\"`{note}"
        );
    }
    if let Some(notes) = similar(name, search.launchers().iter().map(with_note)) {
        return format!("there is no launcher `{name}`; these have similar names:{notes}");
    }
    let mut message = format!(
        "there is no launcher `{name}`; it must be defined as `extern \"C\"`, neither `static` nor \
         `inline`, in a `.cu` file of a `Build` with `.launchers(true)`"
    );
    if *kind == Kind::Extern {
        message += ". If another library has it, add `#[unsafe(unchecked)]`";
    }
    message
}

/// The names of the `__global__` templates, instantiated or not.
fn templates<'a>(search: &Search<'a>) -> impl Iterator<Item = &'a String> {
    let interfaces = search.interfaces().iter();
    interfaces.flat_map(|interface| &interface.templates)
}

fn is_unlinked(search: &Search<'_>, name: &str) -> bool {
    let interfaces = search.interfaces().iter();
    let mut unlinked = interfaces.flat_map(|interface| &interface.unlinked_launchers);
    unlinked.any(|known| known == name)
}

fn with_note<'a>(compiled: &Compiled<'a>) -> (&'a String, String) {
    (&compiled.item().name, compiled.note())
}

/// The notes of the known names that are similar to `name`, if there are any.
fn similar<'a>(name: &str, known: impl Iterator<Item = (&'a String, String)>) -> Option<String> {
    Some(nearest(name, known).concat()).filter(|notes| !notes.is_empty())
}
