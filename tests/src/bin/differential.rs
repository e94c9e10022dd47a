//! Builds sources with ptx-build and with plain nvcc, and lists where code or data differ.
//!
//! Its arguments are nvcc's flags and the sources. `TARGETS` may narrow the toolkit's targets to
//! a list with commas.

use ptx_build::{Build, tooling::compile_in};
use ptx_tests::beside_nvcc::{compare, nvcc_fatbin, plain_targets, suffixed_targets};
use std::{fs, path::Path, process::ExitCode, thread};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments = arguments.iter().map(String::as_str);
    let (flags, files): (Vec<_>, Vec<_>) = arguments.partition(|word| word.starts_with('-'));
    // One fatbin cannot hold both `100` and `100f`, so each suffix gets a round of its own.
    let mut rounds = match std::env::var("TARGETS") {
        Ok(list) => vec![list.split(',').map(String::from).collect()],
        Err(_) => vec![
            plain_targets(),
            suffixed_targets('a'),
            suffixed_targets('f'),
        ],
    };
    rounds.retain(|targets| !targets.is_empty());
    let differences: usize = rounds
        .iter()
        .map(|targets| count_differences(&files, targets, &flags))
        .sum();
    ExitCode::from(u8::from(differences > 0))
}

fn count_differences(files: &[&str], targets: &[String], flags: &[&str]) -> usize {
    let out_dir = tempfile::tempdir().unwrap();
    let mut build = Build::new();
    build.files(files).archs(targets).ptx_fallback(false);
    for flag in flags {
        build.flag(flag);
    }
    thread::scope(|scope| {
        let plain_runs = Vec::from_iter(files.iter().map(|file| {
            scope.spawn(move || nvcc_fatbin(".".as_ref(), Path::new(file), targets, flags))
        }));
        let output = compile_in(&build, out_dir.path()).unwrap();
        let mut count = 0;
        for (module, plain_run) in output.modules().iter().zip(plain_runs) {
            let ours = fs::read(module.fatbin().unwrap()).unwrap();
            let comparison = compare(&ours, &plain_run.join().unwrap());
            println!(
                "{} for {}: {} functions, {} differences",
                module.name(),
                targets.join(","),
                comparison.functions,
                comparison.differences.len()
            );
            for difference in &comparison.differences {
                println!("  {difference}");
            }
            count += comparison.differences.len();
        }
        count
    })
}
