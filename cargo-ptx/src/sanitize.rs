//! `cargo ptx sanitize`: runs a Cargo command under NVIDIA's compute-sanitizer.
//!
//! The sanitizer gets Cargo itself, and follows every process that Cargo starts. As the runner of
//! each test program it would fail those that use no GPU. It can be told to accept them, but then
//! it also reports success for a program that it could not start.

use crate::{package::cargo_program, report::Outcome};
use ptx_toolkit::{Env, Tool, find_tool};
use std::{env, ffi::OsString, process::Command};

const LINE_INFO_VARIABLE: &str = "PTX_LINE_INFO";

const OPTIONS: [&str; 4] = [
    "--error-exitcode=1",
    "--target-processes=all",
    // The build may take any time before a program first calls CUDA.
    "--launch-timeout=0",
    // A call that the driver refuses is an `Err` already, which a program may expect.
    "--report-api-errors=no",
];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to look for: bad addresses, races in shared memory, unset memory or misused barriers
    #[arg(long, default_value = "memcheck")]
    #[arg(value_parser = ["memcheck", "racecheck", "initcheck", "synccheck"])]
    tool: String,
    /// The Cargo command and its arguments, such as `test` or `run --release`
    #[arg(last = true, required = true)]
    cargo: Vec<OsString>,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let sanitizer = find_tool(Tool::ComputeSanitizer, &Env::default(), None).map_err(|tried| {
        format!("{tried}\nIt is part of NVIDIA's full CUDA toolkit; point CUDA_HOME at one.")
    })?;
    let mut command = Command::new(&sanitizer.path);
    command.arg(format!("--tool={}", arguments.tool));
    if arguments.tool == "memcheck" {
        // Without a gap, an access past the end of a buffer may pass for one of the next buffer.
        command.arg("--padding=256");
    }
    command
        .args(OPTIONS)
        .arg(cargo_program())
        .args(&arguments.cargo);
    if env::var_os(LINE_INFO_VARIABLE).is_none_or(|value| value.is_empty()) {
        command.env(LINE_INFO_VARIABLE, "1");
    }
    let status = command
        .status()
        .map_err(|error| format!("cannot run {}: {error}", sanitizer.path.display()))?;
    if !status.success() {
        let causes = "it has found a fault, the Cargo command failed, or nothing used the GPU";
        return Err(format!("compute-sanitizer ended with {status}: {causes}").into());
    }
    Ok(())
}
