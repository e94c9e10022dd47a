//! Removes each barrier and bounds check of the examples' kernels in turn, and runs the example on
//! the CPU target, which must report that.
//!
//! A copy of the examples is compiled once, with a switch at each such place.

use crate::{Result, root, workspace};
use std::path::Path;
use xshell::{Shell, cmd};

/// Each example whose kernels run on the CPU, and the program that launches them.
const EXAMPLES: [(&str, &str); 6] = [
    ("saxpy", "saxpy"),
    ("dtype-kernels", "dtypes"),
    ("reduce", "reduce"),
    ("matmul", "matmul"),
    ("attention", "attention"),
    ("transformer", "transformer"),
];

/// The changes that leave a kernel correct, each with the reason.
const HARMLESS: [(&str, &str); 0] = [];

const BARRIER: &str = "__syncthreads();";

/// A place that can be switched. Its number is its index in the list of all.
struct Site {
    program: &'static str,
    /// The file and the line.
    place: String,
    change: String,
}

pub(crate) fn run(sh: &Shell) -> Result {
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
    for (_, program) in EXAMPLES {
        launch(program, "-1").ignore_stdout().run()?;
    }
    let mut reported = 0;
    let mut harmless = 0;
    for (number, site) in sites.iter().enumerate() {
        let launch = launch(site.program, &number.to_string());
        let ran = launch.ignore_status().output()?;
        let printed = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
        let excuse = HARMLESS.iter().find(|(change, _)| *change == site.change);
        let verdict = match excuse {
            _ if printed.contains(".cu:") => {
                reported += 1;
                "reported"
            }
            Some((_, reason)) if ran.status.success() => {
                harmless += 1;
                &format!("harmless, as {reason}")
            }
            _ => &format!("MISSED; the example ends with {}", ran.status),
        };
        println!("{}: {}: {verdict}", site.place, site.change);
    }
    let all = sites.len();
    println!("of {all} mutants, {reported} are reported and {harmless} are harmless");
    match all - reported - harmless {
        0 => Ok(()),
        missed => Err(format!("{missed} mutants are missed").into()),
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
    for (example, program) in EXAMPLES {
        for file in cmd!(sh, "git ls-files examples/{example} examples/{program}")
            .read()?
            .lines()
        {
            let mut text = sh.read_file(file)?;
            if file.ends_with(".cu") {
                text = with_switches(&text, file, program, &mut sites);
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
