//! `cargo ptx`: checks, inspects and vendors the CUDA kernels of a Cargo package.
//!
//! Each subcommand is a module with its `Arguments` and a `run` function. They share `package`,
//! which talks to Cargo, `modules`, which reads what a build wrote, and `report`, which prints.

mod bindings;
mod cache;
mod doctor;
mod inspect;
mod install;
mod modules;
mod package;
mod report;
mod sanitize;
mod vendor;

use clap::{Parser, Subcommand};
use ptx_toolkit::TempDir;
use std::{ffi::OsString, process::ExitCode};

/// Works with the CUDA kernels of a Cargo package that uses ptx-build.
///
/// Start with `cargo ptx doctor`, which checks that this machine can build and run kernels.
///
/// The exit status is 0 on success, 1 if a command or one of its checks fails, and 2 for wrong
/// usage.
#[derive(Parser)]
#[command(name = "cargo-ptx", bin_name = "cargo ptx", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Checks the CUDA toolkit, the host compiler, the driver and the GPUs
    Doctor(doctor::Arguments),
    /// Downloads NVIDIA's compiler or headers into the cache, under NVIDIA's licence
    Install(install::Arguments),
    /// Shows the GPU code in a package or an executable: targets, sizes, kernels and registers
    Inspect(inspect::Arguments),
    /// Prints Rust declarations for the kernels and launchers of a source file or a package
    Bindings(bindings::Arguments),
    /// Writes a bundle of compiled kernels, so that a package's users need no CUDA toolkit
    Vendor(vendor::Arguments),
    /// Runs a Cargo command under compute-sanitizer, as in `cargo ptx sanitize -- test`
    ///
    /// The sanitizer waits for every process that the build starts. So if you use sccache, start
    /// its server first.
    Sanitize(sanitize::Arguments),
    /// Shows the size of the cache of compiled code, or empties it
    Cache(cache::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse_from(command_line()).command {
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Install(arguments) => install::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Bindings(arguments) => bindings::run(&arguments),
        Command::Vendor(arguments) => vendor::run(&arguments),
        Command::Sanitize(arguments) => sanitize::run(&arguments),
        Command::Cache(arguments) => cache::run(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report::error(error);
            ExitCode::FAILURE
        }
    }
}

/// Cargo runs `cargo ptx doctor` as `cargo-ptx ptx doctor`. Without the extra word, it is the same
/// as running the program directly.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == "ptx") {
        words.remove(1);
    }
    words
}

/// A place to compile in, for the commands that have no package and so no `OUT_DIR`.
fn scratch_dir() -> report::Outcome<TempDir> {
    TempDir::new_in(&std::env::temp_dir())
        .map_err(|error| format!("cannot create a temporary directory: {error}").into())
}
