//! `cargo ptx`: checks, inspects and vendors the CUDA kernels of a Cargo package.

mod bindings;
mod doctor;
mod inspect;
mod package;
mod report;
mod storage;
mod vendor;

use clap::{Parser, Subcommand};
use report::{Outcome, say};
use std::process::ExitCode;

/// Checks, inspects and vendors the CUDA kernels of a Cargo package.
///
/// The exit status is 0 on success, 1 if a command or one of its checks fails, and 2 for wrong usage.
#[derive(Parser)]
#[command(name = "cargo-ptx", bin_name = "cargo ptx", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Checks the toolkit, the host compiler, the driver and the cards
    Doctor(doctor::Arguments),
    /// Downloads NVIDIA's compiler into the cache, under NVIDIA's licence
    Install(storage::Install),
    /// Shows what a package or an executable embeds
    Inspect(inspect::Arguments),
    /// Prints `kernel!` declarations and structs for a source file
    Bindings(bindings::Arguments),
    /// Writes a package's prebuilt bundle, so that its users need no toolkit
    Vendor(vendor::Arguments),
    /// Shows or empties the cache
    Cache(storage::CacheArguments),
}

fn main() -> ExitCode {
    // Cargo passes the subcommand's own name first.
    let words = std::env::args_os()
        .enumerate()
        .filter(|(at, word)| *at != 1 || word != "ptx");
    let outcome: Outcome = match Arguments::parse_from(words.map(|(_, word)| word)).command {
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Install(arguments) => storage::install(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Bindings(arguments) => bindings::run(&arguments),
        Command::Vendor(arguments) => vendor::run(&arguments),
        Command::Cache(arguments) => storage::cache(&arguments),
    };
    outcome.map_or_else(
        |error| {
            say(report::BAD, "error:", error);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
