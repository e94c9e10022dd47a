//! The repository's chores, run as `cargo xtask TASK`.

mod api;
mod candle;
mod ci;
mod compilers;
mod pack;
mod wine;

use cargo_metadata::{Metadata, MetadataCommand};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use xshell::Shell;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: cargo xtask TASK

  ci [PART...]       everything that needs no GPU, or only these parts of it
  pack-gpu           packs the GPU tests and the examples into gpu-pack/
  candle             moves the published candle to ptx, and packs its GPU tests into target/candle/
  api                compares the public API with the release's
  differential       compares the corpus's machine code with plain nvcc's
  toolkits           runs the tests that depend on the compiler with four versions of CUDA
  windows [ARG...]   runs the tests in tests/windows under Wine, with these arguments of `cargo test`";

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match run(&Vec::from_iter(arguments.iter().map(String::as_str))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result {
    let sh = &Shell::new()?;
    sh.change_dir(root());
    match arguments {
        ["ci", parts @ ..] => ci::run(sh, parts),
        ["pack-gpu"] => pack::run(sh),
        ["candle"] => candle::run(sh),
        ["api"] => api::run(sh),
        ["differential"] => compilers::differential(sh),
        ["toolkits"] => compilers::toolkits(sh),
        ["windows", test_arguments @ ..] => wine::run(sh, test_arguments),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}\n\nThe parts of `ci` are {}.", ci::part_names());
            Ok(())
        }
        _ => Err(format!("there is no task `{}`\n\n{USAGE}", arguments.join(" ")).into()),
    }
}

/// The top of the repository.
fn root() -> &'static Path {
    let own_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    own_dir.parent().unwrap_or(own_dir)
}

/// The main workspace's own packages, and its target directory.
fn workspace() -> Result<Metadata> {
    Ok(MetadataCommand::new()
        .current_dir(root())
        .no_deps()
        .exec()?)
}

/// The published candle-kernels, in Cargo's registry.
fn candle_kernels_dir() -> Result<PathBuf> {
    let benchmarks = MetadataCommand::new()
        .current_dir(root().join("bench"))
        .exec()?;
    let mut packages = benchmarks.packages.into_iter();
    let candle = packages.find(|package| package.name.as_str() == "candle-kernels");
    let mut dir = candle
        .ok_or("the benchmarks do not depend on candle-kernels")?
        .manifest_path;
    dir.pop();
    Ok(dir.into())
}
