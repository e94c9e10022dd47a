//! The repository's chores, run as `cargo xtask TASK`.

mod api;
mod candle;
mod ci;
mod compilers;
mod mutants;
mod pack;
mod parts;
mod release;
mod wine;

use cargo_metadata::{Metadata, MetadataCommand};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};
use xshell::{Shell, cmd};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: cargo xtask TASK

  ci [PART...]       what CI checks, or only these parts of it
  release [PART...]  the other checks that need no GPU, or only these parts of them
  pack-gpu           packs the GPU tests and the examples into gpu-pack/
  candle             moves the published candle to ptx, and packs its GPU tests into target/candle/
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
        ["ci", chosen @ ..] => parts::run(sh, "ci", ci::PARTS, chosen),
        ["release", chosen @ ..] => parts::run(sh, "release", release::PARTS, chosen),
        ["pack-gpu"] => pack::run(sh),
        ["candle"] => candle::run(sh),
        ["windows", test_arguments @ ..] => wine::run(sh, test_arguments),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}\n");
            println!("The parts of `ci` are {}.", parts::names(ci::PARTS));
            println!("Those of `release` are {}.", parts::names(release::PARTS));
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

/// Installs a package into `target` unless it is there, and returns the directory of its programs.
fn from_conda_forge(sh: &Shell, package: &str, version: &str) -> Result<PathBuf> {
    let prefix = root().join(format!("target/conda/{package}-{version}"));
    let programs = prefix.join("bin");
    if !programs.exists() {
        cmd!(
            sh,
            "micromamba create -q -y -p {prefix} -c conda-forge {package}={version}"
        )
        .run()?;
    }
    Ok(programs)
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
