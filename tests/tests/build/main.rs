//! `ptx-build` from outside, with the real nvcc.

mod bundles;
mod caching;
mod cpu;
mod errors;
mod fuzz;
mod hazards;
mod options;
mod sources;
mod targets;

use ptx_tests::project::{Built, Project, Ran, nvcc};
use std::{fs, process::Command};

const KERNEL: &str = "extern \"C\" __global__ void k(float* x) { *x += 1; }\n";

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(env!("CARGO_BIN_EXE_script"), files)
}

/// Has every run of cicc and ptxas go through a shell script, with `$tool` set. Returns its path.
fn wrapper(project: &Project, body: &str) -> String {
    project.write(
        "../wrapper",
        format!(
            "#!/bin/sh\ntool=${{1##*/}}\nlog={:?}\n{body}\n",
            project.path("../log")
        ),
    );
    project.path("../wrapper").display().to_string()
}

/// The lines that were logged since the last call, sorted.
fn take_log(project: &Project) -> String {
    let log = fs::read_to_string(project.path("../log")).unwrap_or_default();
    project.write("../log", "");
    let mut lines: Vec<_> = log.lines().collect();
    lines.sort();
    lines.join(" ")
}
