//! `cargo ptx doctor`: checks that this machine can build kernels and launch them.

use crate::{
    report::{self, Outcome},
    scratch,
};
use anstyle::Style;
use ptx_build::{
    Build,
    tooling::{self, ToolkitReport},
};
use ptx_manifest::{Arch, join};
use ptx_toolkit::{Key, Machine};
use serde_json::json;
use std::{fmt::Display, path::Path};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Ok,
    /// Kernels can be built, but may not launch. Build machines often have no GPU.
    Warning,
    /// Kernels cannot be built.
    Error,
}

impl Status {
    fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Ok => report::SUCCESS,
            Self::Warning => report::WARNING,
            Self::Error => report::ERROR,
        }
    }
}

/// One line of the report.
struct Check {
    /// What was checked. Scripts read this in the JSON, so it must not change.
    name: &'static str,
    status: Status,
    detail: String,
}

impl Check {
    fn new(name: &'static str, status: Status, detail: impl Display) -> Self {
        Self {
            name,
            status,
            detail: detail.to_string(),
        }
    }
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let scratch = scratch::directory()?;
    let toolkit = tooling::find_toolkit(scratch.path());
    let mut checks = match &toolkit {
        Ok(toolkit) => check_building(toolkit, scratch.path()),
        Err(error) => vec![Check::new("toolkit", Status::Error, error)],
    };
    checks.extend(check_launching(toolkit.as_ref().ok()));

    if arguments.json {
        print_as_json(&checks);
    } else {
        print_as_text(&checks);
    }
    if checks.iter().any(|check| check.status == Status::Error) {
        return Err("this machine cannot build kernels".into());
    }
    Ok(())
}

/// Checks the toolkit, its host compiler, and that the two work together.
fn check_building(toolkit: &ToolkitReport, scratch: &Path) -> Vec<Check> {
    let description = format!(
        "CUDA {} at {} (from {}), for {}",
        toolkit.version,
        toolkit.nvcc.path.display(),
        toolkit.nvcc.origin,
        join(toolkit.archs.iter().map(|arch| arch.short_name()))
    );
    let mut checks = vec![Check::new("toolkit", Status::Ok, description)];

    checks.push(match &toolkit.host_compiler {
        Ok(path) => Check::new("host compiler", Status::Ok, path.display()),
        Err(error) => Check::new("host compiler", Status::Error, error),
    });
    if toolkit.host_compiler.is_ok()
        && let Some(&newest) = toolkit.archs.last()
    {
        checks.push(match compile_trial(scratch, newest) {
            Ok(()) => {
                let detail = format!("a kernel compiles for {newest}");
                Check::new("trial compile", Status::Ok, detail)
            }
            Err(error) => Check::new("trial compile", Status::Error, error),
        });
    }
    checks
}

fn compile_trial(scratch: &Path, arch: Arch) -> Outcome {
    // The directory's name is new each time, so a kernel named after it is never in the cache.
    let unique = Key::of(scratch.as_os_str().as_encoded_bytes());
    let source = format!(
        "#include <cuda_fp16.h>\n\
         __global__ void trial_{unique:.8}(float* x) {{ *x = sinpif(*x); }}\n"
    );
    let file = scratch.join("trial.cu");
    std::fs::write(&file, source)?;
    tooling::compile_in(Build::new().file(file).archs([arch.short_name()]), scratch)?;
    Ok(())
}

/// Checks the driver and the GPUs, and that the toolkit's code suits them.
fn check_launching(toolkit: Option<&ToolkitReport>) -> Vec<Check> {
    let machine = match Machine::query() {
        Ok(machine) => machine,
        Err(reason) => {
            let detail = format!("{reason}; builds work without it, but launches need it");
            return vec![Check::new("driver", Status::Warning, detail)];
        }
    };
    let mut checks = check_driver(&machine, toolkit);
    checks.extend(check_gpus(&machine, toolkit));
    checks
}

fn check_driver(machine: &Machine, toolkit: Option<&ToolkitReport>) -> Vec<Check> {
    let supports = format!("supports CUDA {}", machine.driver);
    let mut checks = vec![Check::new("driver", Status::Ok, supports)];
    if let Some(toolkit) = toolkit
        && toolkit.version > machine.driver
    {
        // Within one major version, an older driver still loads machine code, but not newer PTX.
        let is_newer_major = toolkit.version.major() > machine.driver.major();
        let unloadable = if is_newer_major { "code" } else { "PTX" };
        let detail = format!(
            "it cannot load the {unloadable} of CUDA {}; update it, or use an older toolkit",
            toolkit.version
        );
        checks.push(Check::new("driver", Status::Warning, detail));
    }
    checks
}

fn check_gpus(machine: &Machine, toolkit: Option<&ToolkitReport>) -> Vec<Check> {
    if machine.gpus.is_empty() {
        let detail = "the driver finds none; check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
        return vec![Check::new("card", Status::Warning, detail)];
    }
    let mut checks = Vec::new();
    for gpu in &machine.gpus {
        let description = format!("{}, target {}", gpu.name, gpu.arch.short_name());
        if toolkit.is_some_and(|toolkit| !toolkit.archs.contains(&gpu.arch)) {
            let detail =
                format!("{description}, which this toolkit does not support; use one that does");
            checks.push(Check::new("card", Status::Warning, detail));
        } else {
            checks.push(Check::new("card", Status::Ok, description));
        }
    }
    checks
}

fn print_as_text(checks: &[Check]) {
    for check in checks {
        let style = check.status.style();
        let word = check.status.word();
        // Further lines start in the column of the check's name.
        let detail = check.detail.replace('\n', "\n        ");
        report::print(format!(
            "{style}{word:>7}{style:#} {}: {detail}",
            check.name
        ));
    }
}

fn print_as_json(checks: &[Check]) {
    let mut entries = Vec::new();
    for check in checks {
        entries.push(json!({
            "check": check.name,
            "status": check.status.word(),
            "detail": check.detail,
        }));
    }
    report::print_json(&json!({ "checks": entries }));
}
