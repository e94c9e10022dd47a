//! Removes each barrier and bounds check of the examples' kernels in turn, and runs the example on
//! the CPU target. The checker or the example itself must notice.
//!
//! A copy of the examples is compiled once, with a switch at each such place.

use crate::{Result, root, workspace};
use std::{collections::BTreeMap, path::Path};
use xshell::{Shell, cmd};

/// Each program that launches kernels on the CPU, followed by the libraries that it uses.
const EXAMPLES: &[&[&str]] = &[
    &["saxpy"],
    &["dtypes", "dtype-kernels"],
    &["histogram", "field-kernels", "field"],
    &["reduce"],
    &["transpose"],
    &["matmul"],
    &["attention"],
    &["transformer"],
];

/// The places whose change leaves the kernel correct, each with the reason.
const HARMLESS: [(&str, &str); 2] = [
    ("attention.cu:15", "a tile that starts at `len` has no keys"),
    (
        "decoder.cu:31",
        "each instance of `over_block` has its own array, and no kernel calls one twice",
    ),
];

const MISSED: &str = "MISSED";
const BARRIER: &str = "__syncthreads();";

/// A place that can be switched. Its number is its index in the list of all.
struct Site {
    program: &'static str,
    /// The file and the line.
    place: String,
    change: String,
}

pub(crate) fn run(sh: &Shell) -> Result {
    refuse_forgotten_examples(sh)?;
    let copy = workspace()?.target_directory.join("mutants");
    let sites = copy_with_switches(sh, copy.as_std_path())?;
    let _in_copy = sh.push_dir(&copy);
    let _own_target = sh.push_env("CARGO_TARGET_DIR", copy.join("target"));
    // With no GPU, the examples use the CPU.
    let _no_gpu = sh.push_env("CUDA_VISIBLE_DEVICES", "");
    cmd!(sh, "cargo build --bins").run()?;

    let launch = |program: &str, mutant: &str| {
        cmd!(sh, "{copy}/target/debug/{program}").env("MUTANT", mutant)
    };
    for crates in EXAMPLES {
        launch(crates[0], "-1").ignore_stdout().run()?;
    }
    let mut counts = BTreeMap::new();
    for (number, site) in sites.iter().enumerate() {
        let launch = launch(site.program, &number.to_string());
        let ran = launch.ignore_status().output()?;
        let printed = String::from_utf8_lossy(&ran.stderr);
        let excuse = HARMLESS
            .iter()
            .find(|(place, _)| site.place.ends_with(place));
        let verdict = if printed.contains(".cu:") {
            "reported by the checker"
        } else if printed.contains("panicked at examples") {
            "in bounds, but the example finds its result wrong"
        } else if ran.status.success() && excuse.is_some() {
            "harmless"
        } else {
            MISSED
        };
        *counts.entry(verdict).or_insert(0) += 1;
        println!("{}: {}: {verdict}", site.place, site.change);
        if let Some((_, reason)) = excuse {
            println!("    {reason}");
        }
    }
    for (verdict, count) in &counts {
        println!("{count} of {} mutants are {verdict}", sites.len());
    }
    if counts.contains_key(MISSED) {
        return Err("a mutant is neither found nor known to be harmless".into());
    }
    Ok(())
}

fn refuse_forgotten_examples(sh: &Shell) -> Result {
    let scripts = cmd!(sh, "git grep -l -F .cpu(true) examples").read()?;
    let listed = EXAMPLES.concat();
    let mut names = scripts.lines().filter_map(|path| path.split('/').nth(1));
    match names.find(|name| !listed.contains(name)) {
        Some(name) => Err(format!("`{name}` runs on the CPU; add it to {}", file!()).into()),
        None => Ok(()),
    }
}

/// Makes a workspace of the examples, which uses this checkout's crates.
fn copy_with_switches(sh: &Shell, copy: &Path) -> Result<Vec<Site>> {
    let manifest = sh.read_file("Cargo.toml")?;
    let (_, settings) = manifest
        .split_once("[workspace.package]")
        .ok_or("Cargo.toml has no [workspace.package]")?;
    let settings = settings.replace("path = \"", &format!("path = \"{}/", root().display()));
    let members = "[workspace]\nresolver = \"3\"\nmembers = [\"examples/*\"]";
    let manifest = format!("{members}\n[workspace.package]{settings}");
    sh.write_file(copy.join("Cargo.toml"), manifest)?;
    sh.copy_file("Cargo.lock", copy)?;
    sh.remove_path(copy.join("examples"))?;

    let mut sites = Vec::new();
    for crates in EXAMPLES {
        let dirs = crates.iter().map(|name| format!("examples/{name}"));
        for file in cmd!(sh, "git ls-files {dirs...}").read()?.lines() {
            let mut text = sh.read_file(file)?;
            if file.ends_with(".cu") {
                text = with_switches(&text, file, crates[0], &mut sites);
            }
            sh.write_file(copy.join(file), text)?;
        }
    }
    Ok(sites)
}

/// It relies on the examples' style: only a comparison has spaces around its `<`.
fn with_switches(source: &str, file: &str, program: &'static str, sites: &mut Vec<Site>) -> String {
    let mut text = format!("{}#line 1\n", include_str!("mutants.cuh"));
    for (index, line) in source.lines().enumerate() {
        let code = line.split("//").next().unwrap_or_default();
        let words = Vec::from_iter(code.split_whitespace());
        for (at, &word) in words.iter().enumerate() {
            let mut new_site = |change: String| {
                let place = format!("{file}:{}", index + 1);
                sites.push(Site {
                    program,
                    place,
                    change,
                });
                sites.len() - 1
            };
            if word == BARRIER {
                let site = new_site("no barrier".to_owned());
                text += &format!("{{ if (!is_mutant({site})) {BARRIER} }}");
            } else if let Some(first) = word.strip_prefix("min(") {
                let site = new_site(format!("`min` is `{}`", first.trim_end_matches(',')));
                text += &format!("removable_min<{site}>({first}");
            // A capital starts a constant, which is the shape of a loop and no check.
            } else if word == "<" && !words[at + 1].starts_with(char::is_uppercase) {
                let index = words[at - 1].trim_start_matches('(');
                let limit = words[at + 1].trim_end_matches([';', ',']);
                let ends_a_loop = words[0] == "for" && words[2] == index;
                let site = new_site(match ends_a_loop {
                    true => format!("`{index} <= {limit}`"),
                    false => format!("no `{index} < {}`", limit.trim_end_matches(')')),
                });
                text += &format!("< Bound<{site}, {ends_a_loop}>() <");
            } else {
                text += word;
            }
            text += " ";
        }
        text.truncate(text.trim_end_matches(' ').len());
        text += "\n";
    }
    text
}
