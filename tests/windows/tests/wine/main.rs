//! `ptx-build` and `ptx-runtime` as Windows programs, with NVIDIA's real tools for Windows.

mod building;
mod bundles;
mod cpu;
mod launchers;
mod paths;
mod running;
mod signatures;

use ptx_tests::{
    linux, program,
    project::{Built, Project, Ran, nvcc},
};
use std::fs;

/// A source for the tests in which the code does not matter.
const KERNEL: &str = "extern \"C\" __global__ void k(float* x) { *x += 1; }\n";

/// A package with these names and texts.
fn project(files: &[(&str, &str)]) -> Project {
    Project::new(env!("CARGO_BIN_EXE_script"), files)
}

/// The PTX of the last build's first module.
fn ptx_of(project: &Project) -> String {
    String::from_utf8(project.module().image("compute_80")).unwrap()
}

/// The warnings among a script's instructions.
fn warnings(instructions: &str) -> Vec<&str> {
    let lines = instructions.lines();
    Vec::from_iter(lines.filter_map(|line| line.strip_prefix("cargo:warning=")))
}
