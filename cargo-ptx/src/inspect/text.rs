//! The report of `cargo ptx inspect`, for people.

use crate::{
    modules::BuiltModule,
    report::{self, HEADING, size},
};
use ptx_manifest::{Arch, Code, Item, Kernel, Module, Problem, Target, join};
use std::path::Path;

pub(super) fn print(modules: &[BuiltModule], compile_commands: Option<&Path>, gpu: Option<Arch>) {
    for built in modules {
        let module = &built.module;
        report::print(format!(
            "{HEADING}{}{HEADING:#}: {}",
            module.name,
            contents(module)
        ));
        if let Some(gpu) = gpu {
            report::print(format!("  on {gpu} {}", how_it_runs(built.target_for(gpu))));
        }
        for kernel in &built.interface.kernels {
            print_kernel(kernel);
        }
        for launcher in &built.interface.launchers {
            report::print(format!("  launcher {}", launcher.signature()));
            print_problem(&launcher.item);
        }
        if let unlinked @ [_, ..] = &built.interface.unlinked_launchers[..] {
            let names = join(unlinked);
            report::print(format!("  linked only with `.launchers(true)`: {names}"));
        }
    }
    if let Some(path) = compile_commands {
        report::print(format!("for clangd: {}", path.display()));
    }
}

fn contents(module: &Module) -> String {
    let parts = match module.parts.len() {
        0 => String::new(),
        count => format!(" in {count} parts"),
    };
    match &module.fatbin {
        Some(fatbin) => format!(
            "{}; {}{parts}; needs a driver for CUDA {} or later",
            join(&fatbin.targets),
            size(fatbin.size),
            fatbin.min_driver
        ),
        None if module.opencl.is_some() => "OpenCL text".into(),
        None => "no code".into(),
    }
}

fn how_it_runs(target: Option<Target>) -> String {
    match target {
        Some(target) if target.code() == Code::Machine => {
            format!("it runs the machine code for {target}")
        }
        Some(target) => format!("the driver compiles {target} on first use"),
        None => "it does not run".into(),
    }
}

fn print_kernel(kernel: &Kernel) {
    report::print(format!("  {}", kernel.signature()));
    print_problem(&kernel.item);
    for used in &kernel.resources {
        report::print(format!(
            "    {}: {} registers, {} B shared, {} B stack, {} B spilled",
            used.arch, used.registers, used.shared, used.stack, used.spill_stores
        ));
    }
}

fn print_problem(item: &Item) {
    if let Some(Problem::Unreadable(reason) | Problem::Conflicting(reason)) = &item.problem {
        report::print(format!("    cannot be checked: {reason}"));
    }
}
