//! The report of `cargo ptx inspect`, for people.

use super::kernels::{print_kernel, print_overview, print_problem};
use crate::{
    modules::BuiltModule,
    report::{self, HEADING, size},
};
use ptx_manifest::{Arch, Code, Target, join};

/// Without `lists_all`, large templates and libraries' kernels are only counted.
pub(super) fn print(
    modules: &[BuiltModule],
    compile_commands: Option<String>,
    gpu: Option<Arch>,
    lists_all: bool,
) {
    for built in modules {
        let name = &built.module.name;
        report::print(format!(
            "{HEADING}{name}{HEADING:#}: {}",
            contents(built, gpu)
        ));
        if let Some(gpu) = gpu {
            report::print(format!("  on {gpu} {}", how_it_runs(built.target_for(gpu))));
        }
        if lists_all {
            built.interface.kernels.iter().for_each(print_kernel);
        } else {
            print_overview(&built.interface.kernels);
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
        report::print(format!("for clangd: {path}"));
    }
}

fn contents(built: &BuiltModule, gpu: Option<Arch>) -> String {
    let module = &built.module;
    let parts = match module.parts.len() {
        0 => String::new(),
        count => format!(" in {count} parts"),
    };
    match module.fatbin.as_ref().zip(built.min_driver(gpu)) {
        Some((fatbin, driver)) => format!(
            "{}; {}{parts}; needs a driver for CUDA {driver} or later",
            join(&fatbin.targets),
            size(fatbin.size)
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
