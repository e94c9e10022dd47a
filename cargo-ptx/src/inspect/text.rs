//! The report of `cargo ptx inspect`, for people.

use crate::{
    modules::BuiltModule,
    report::{self, HEADING, size},
};
use ptx_manifest::{Arch, Code, Kernel, Module, Problem, Target, join};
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
    }
    if let Some(path) = compile_commands {
        report::print(format!("for clangd: {}", path.display()));
    }
}

fn contents(module: &Module) -> String {
    match &module.fatbin {
        Some(fatbin) => format!(
            "{}; {}; needs a driver for CUDA {} or later",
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
    if let Some(Problem::Unreadable(reason) | Problem::Conflicting(reason)) = &kernel.item.problem {
        report::print(format!("    cannot be checked: {reason}"));
    }
    for used in &kernel.resources {
        report::print(format!(
            "    {}: {} registers, {} B shared, {} B stack, {} B spilled",
            used.arch, used.registers, used.shared, used.stack, used.spill_stores
        ));
    }
}
