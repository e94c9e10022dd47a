//! Does Cargo's part after a build script: compiles a Windows program with what the script left.
//!
//! rustc and the macros run on Linux, so they must learn the kernels' ABI from the manifest.

use crate::{
    linux,
    project::{Project, Ran},
};
use std::{env, path::Path, process::Command};

/// Compiles `src/main.rs` with the instructions that the script printed, and these flags.
pub fn compile(project: &Project, instructions: &str, flags: &[&str]) -> Ran {
    let build = env::var("CARGO_TARGET_DIR").unwrap();
    let target = env!("TARGET");
    let mut variables = vec!["env".to_owned(), "CARGO_CRATE_NAME=program".to_owned()];
    let mut rustc = vec![
        "rustc".to_owned(),
        "src/main.rs".to_owned(),
        "--edition=2024".to_owned(),
        "-Clinker=rust-lld".to_owned(),
        "-o../program.exe".to_owned(),
        format!("--target={target}"),
        format!("--extern=ptx_runtime={build}/{target}/debug/libptx_runtime.rlib"),
        format!("-Ldependency={build}/{target}/debug/deps"),
        format!("-Ldependency={build}/debug/deps"),
    ];
    // Some of the runtime's dependencies bring import libraries.
    let libraries = env::var("DEPENDENCIES_LIBRARIES").unwrap();
    rustc.extend(libraries.lines().map(|dir| format!("-L{dir}")));
    rustc.extend(flags.iter().map(|flag| flag.to_string()));
    let pairs = instructions.lines().filter_map(|line| {
        let instruction = line.strip_prefix("cargo:")?;
        instruction.trim_start_matches(':').split_once('=')
    });
    for (key, value) in pairs {
        let with_linux_path = || {
            let (name, path) = value.split_once('=').unwrap();
            format!("{name}={}", linux::path(path))
        };
        match key {
            "rustc-env" => variables.push(with_linux_path()),
            "rustc-link-search" => rustc.push(format!("-L{}", with_linux_path())),
            "rustc-link-lib" => rustc.push(format!("-l{value}")),
            "rustc-cfg" => rustc.push(format!("--cfg={value}")),
            _ => {}
        }
    }
    linux::run(&project.path(""), &[variables, rustc].concat()).into()
}

/// The program that [`compile`] wrote.
pub fn command(project: &Project) -> Command {
    Command::new(project.path("../program.exe"))
}

/// Builds the stand-in driver beside the program, where Windows looks first.
pub fn install_stand_in_driver(project: &Project) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/driver.c");
    let source = linux::path(source);
    let words = [
        "x86_64-w64-mingw32-gcc",
        "-shared",
        "-posix",
        "-static",
        &source,
        "-onvcuda.dll",
    ];
    Ran::from(linux::run(&project.path("../"), &words)).succeeds(&[]);
}

impl From<linux::Output> for Ran {
    fn from(output: linux::Output) -> Self {
        let printed = [output.stdout, output.stderr].concat();
        Self {
            success: output.status == 0,
            output: String::from_utf8_lossy(&printed).into_owned(),
        }
    }
}
