//! The lines for one module's kernels.

use super::names::shortened;
use crate::report;
use ptx_manifest::{Arch, Item, Kernel, Problem, Resources, cpp_name::base_name, join};
use std::collections::BTreeMap;

/// The most characters of a name.
const NAME_WIDTH: usize = 100;
/// The most characters of a parameter's type.
const TYPE_WIDTH: usize = 40;
/// Where lists of parameters are wrapped.
const LINE_WIDTH: usize = 120;
/// A template with more instances than this gets one entry for them all.
const MAX_INSTANCES_LISTED: usize = 4;

/// Lists the user's kernels, and counts those of libraries and of large templates.
pub(super) fn print_overview(kernels: &[Kernel]) {
    let mut by_name: BTreeMap<&str, Vec<&Kernel>> = BTreeMap::new();
    for kernel in kernels.iter().filter(|kernel| !kernel.is_incidental()) {
        let name = base_name(&kernel.item.name);
        by_name.entry(name).or_default().push(kernel);
    }
    for (name, instances) in by_name {
        if instances.len() <= MAX_INSTANCES_LISTED {
            instances.into_iter().for_each(print_kernel);
        } else {
            print_template(name, &instances);
        }
    }

    let incidental = Vec::from_iter(kernels.iter().filter(|kernel| kernel.is_incidental()));
    if !incidental.is_empty() {
        let count = incidental.len();
        report::print(format!(
            "  from libraries' headers: {count}, which --filter lists"
        ));
        print_resources(&incidental);
    }
}

fn print_template(name: &str, instances: &[&Kernel]) {
    let count = instances.len();
    report::print(format!(
        "  {name}<…>: {count} instances, which --filter lists"
    ));
    let unchecked = instances
        .iter()
        .filter(|kernel| kernel.item.problem.is_some());
    if let count @ 1.. = unchecked.count() {
        report::print(format!("    {count} cannot be checked"));
    }
    print_resources(instances);
}

pub(super) fn print_kernel(kernel: &Kernel) {
    let mut line = format!("  void {}(", short_name(kernel));
    for (position, param) in kernel.params.iter().enumerate() {
        let mut param = param.clone();
        param.spelling = shortened(&param.spelling, TYPE_WIDTH);
        let param = param.to_string();
        if position > 0 {
            line += ", ";
        }
        if line.chars().count() + param.len() > LINE_WIDTH {
            report::print(&line);
            line = "      ".into();
        }
        line += &param;
    }
    report::print(line + ")");
    print_problem(&kernel.item);
    print_resources(&[kernel]);
}

/// The kernel's name if that fits, or else the user's own spelling if there is one.
pub(super) fn short_name(kernel: &Kernel) -> String {
    let name = kernel.item.readable_name();
    let alias = kernel.aliases.first().filter(|_| name.len() > NAME_WIDTH);
    shortened(alias.map_or(name, String::as_str), NAME_WIDTH)
}

pub(super) fn print_problem(item: &Item) {
    if let Some(Problem::Unreadable(reason) | Problem::Conflicting(reason)) = &item.problem {
        let reason = shortened(reason, 2 * LINE_WIDTH);
        report::print(format!("    cannot be checked: {reason}"));
    }
}

/// One line for each architecture, with a range where the kernels differ.
fn print_resources(kernels: &[&Kernel]) {
    let mut by_arch: BTreeMap<Arch, Vec<&Resources>> = BTreeMap::new();
    for used in kernels.iter().flat_map(|kernel| &kernel.resources) {
        by_arch.entry(used.arch).or_default().push(used);
    }
    for (arch, all) in by_arch {
        let range = |figure: fn(&Resources) -> u64, unit: &str| {
            let figures = all.iter().map(|used| figure(used));
            match (figures.clone().min(), figures.max()) {
                (Some(least), Some(most)) if least < most => format!("{least} to {most} {unit}"),
                (least, _) => format!("{} {unit}", least.unwrap_or_default()),
            }
        };
        let figures = [
            range(|used| used.registers, "registers"),
            range(|used| used.shared, "B shared"),
            range(|used| used.stack, "B stack"),
            range(|used| used.spill_stores, "B spilled"),
        ];
        report::print(format!("    {arch}: {}", join(figures)));
    }
}
