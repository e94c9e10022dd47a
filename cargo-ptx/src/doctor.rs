//! `cargo ptx doctor`.

use crate::report::{BAD, DOUBTFUL, GOOD, Outcome, print, scratch};
use ptx_build::{Build, tooling};
use ptx_manifest::{Arch, join};
use ptx_toolkit::Machine;
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

/// Building needs no GPU, so what only launching needs is a warning.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Ok,
    Warning,
    Error,
}

type Check = (&'static str, Status, String);

fn check(name: &'static str, result: Result<String, impl ToString>, failure: Status) -> Check {
    result.map_or_else(
        |error| (name, failure, error.to_string()),
        |detail| (name, Status::Ok, detail),
    )
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let (dir, mut checks) = (scratch()?, Vec::new());
    let toolkit = tooling::find_toolkit(dir.path());
    let describe = |toolkit: &tooling::ToolkitReport| {
        let targets = join(toolkit.archs.iter().map(|arch| arch.short_name()));
        format!(
            "CUDA {} at {} (from {}), for {targets}",
            toolkit.version,
            toolkit.nvcc.path.display(),
            toolkit.nvcc.origin
        )
    };
    checks.push(check(
        "toolkit",
        toolkit.as_ref().map(describe),
        Status::Error,
    ));
    if let Ok(toolkit) = &toolkit {
        checks.push(check(
            "host compiler",
            toolkit
                .host_compiler
                .as_ref()
                .map(|path| path.display().to_string()),
            Status::Error,
        ));
        if let (Ok(_), Some(&arch)) = (&toolkit.host_compiler, toolkit.archs.last()) {
            checks.push(check(
                "trial compile",
                trial(dir.path(), arch),
                Status::Error,
            ));
        }
    }
    let machine = Machine::query()
        .map_err(|reason| format!("{reason}; builds work without it, but launches need it"));
    checks.push(check(
        "driver",
        machine
            .as_ref()
            .map(|machine| format!("supports CUDA {}", machine.driver)),
        Status::Warning,
    ));
    if let Ok(machine) = &machine {
        if let Some(toolkit) = toolkit
            .as_ref()
            .ok()
            .filter(|toolkit| toolkit.version > machine.driver)
        {
            let code = if toolkit.version.major() > machine.driver.major() {
                "code"
            } else {
                "PTX"
            };
            checks.push((
                "driver",
                Status::Warning,
                format!(
                    "it cannot load the {code} of CUDA {}; update it, or use an older toolkit",
                    toolkit.version
                ),
            ));
        }
        if machine.cards.is_empty() {
            checks.push((
                "card",
                Status::Warning,
                "the driver finds none; check `nvidia-smi` and CUDA_VISIBLE_DEVICES".into(),
            ));
        }
        for card in &machine.cards {
            let lacking = toolkit
                .as_ref()
                .is_ok_and(|toolkit| !toolkit.archs.contains(&card.arch));
            let (status, note) = if lacking {
                (
                    Status::Warning,
                    ", which this toolkit lacks; use one that has it",
                )
            } else {
                (Status::Ok, "")
            };
            checks.push((
                "card",
                status,
                format!("{}, target {}{note}", card.name, card.arch.short_name()),
            ));
        }
    }
    show(&checks, arguments.json);
    if checks.iter().any(|(_, status, _)| *status == Status::Error) {
        Err("this machine cannot build kernels".into())
    } else {
        Ok(())
    }
}

fn trial(dir: &Path, arch: Arch) -> Outcome<String> {
    // The folder's name is new each time, which keeps the cache from answering.
    let (file, name) = (
        dir.join("trial.cu"),
        ptx_toolkit::Key::of(dir.as_os_str().as_encoded_bytes()),
    );
    std::fs::write(
        &file,
        format!(
            "#include <cuda_fp16.h>\n__global__ void trial_{name:.8}(float* x) {{ *x = sinpif(*x); }}\n"
        ),
    )?;
    tooling::compile_in(Build::new().file(file).archs([arch.short_name()]), dir)?;
    Ok(format!("a kernel compiles for {arch}"))
}

fn show(checks: &[Check], as_json: bool) {
    let look = |status| match status {
        Status::Ok => (GOOD, "ok"),
        Status::Warning => (DOUBTFUL, "warning"),
        Status::Error => (BAD, "error"),
    };
    if as_json {
        let checks: Vec<_> = checks.iter().map(|(name, status, detail)| json!({ "check": name, "status": look(*status).1, "detail": detail })).collect();
        return print(format!("{:#}", json!({ "checks": checks })));
    }
    for (name, status, detail) in checks {
        let (style, word) = look(*status);
        print(format!(
            "{style}{word:>7}{style:#} {name}: {}",
            detail.replace('\n', "\n        ")
        ));
    }
}
