//! Runs every kernel under a checker, each faulty one in a process of its own, and prints the score.

use crate::{FAULTY, FIXED, HANGS, on_cpu, on_gpu};
use std::{
    env,
    process::{Command, ExitCode},
    sync::Mutex,
    thread,
};

#[derive(PartialEq)]
enum Verdict {
    Reported(String),
    Silent,
    Hangs,
    /// The process ended badly, and the checker did not say why.
    Fails(String),
}

pub fn cpu() -> ExitCode {
    score_faults(check);
    score_fixes(FIXED.names().map(|name| (name, check(name))))
}

pub fn gpu() -> ExitCode {
    let tools = sanitizer_tools();
    score_faults(|name| first_report(&tools, name));

    let fixes = Vec::from_iter(FIXED.names());
    for name in &fixes {
        let results = [on_gpu(name), on_cpu(name)];
        let [gpu, cpu] = results.map(|result| result.unwrap_or_else(|error| panic!("{error}")));
        assert_eq!(gpu, cpu, "{name} differs between the GPU and the CPU");
    }
    println!("every fix gives the same result on the GPU and on the CPU");
    // The sanitizer takes long to start, and the fixes can share a process.
    score_fixes(tools.iter().map(|tool| (*tool, sanitize(tool, &fixes))))
}

/// A report of the CPU target is a panic that names a line of a kernel, or a failed launch.
fn check(name: &str) -> Verdict {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["cpu", name]).env_remove("RUST_BACKTRACE");
    judge(&mut command, |line| {
        line.contains(".cu:") || line.contains("` failed in block")
    })
}

/// compute-sanitizer's tools, with the options that let them find the most.
fn sanitizer_tools() -> [&'static str; 4] {
    let help = Command::new("compute-sanitizer").arg("--help").output();
    let help = help.expect("compute-sanitizer should be in PATH").stdout;
    let sees_shared_memory = String::from_utf8_lossy(&help).contains("--initcheck-address-space");
    [
        "memcheck --padding 256",
        "racecheck --racecheck-deadlock-timeout 3000",
        "synccheck",
        match sees_shared_memory {
            true => "initcheck --initcheck-address-space all",
            false => "initcheck",
        },
    ]
}

/// The first report of any tool, or else what the last one did.
fn first_report(tools: &[&str], name: &str) -> Verdict {
    let mut verdict = Verdict::Silent;
    for tool in tools {
        verdict = sanitize(tool, &[name]);
        if let Verdict::Reported(report) = verdict {
            return Verdict::Reported(format!("{tool}\n{report}"));
        }
    }
    verdict
}

/// A warning counts as a report too.
fn sanitize(tool: &str, names: &[&str]) -> Verdict {
    let mut command = Command::new("compute-sanitizer");
    command.args(["--report-api-errors", "no", "--print-limit", "1"]);
    command.args(["--show-backtrace", "device", "--tool"]);
    command.args(tool.split(' '));
    command.arg(env::current_exe().unwrap());
    command.arg("gpu").args(names);
    judge(&mut command, |line| match line.split_once("SUMMARY: ") {
        Some((_, count)) => !count.starts_with('0'),
        None => line.contains("Deadlock"),
    })
}

fn judge(command: &mut Command, is_of_a_report: fn(&str) -> bool) -> Verdict {
    let ran = command.output();
    let ran = ran.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    if output.lines().any(is_of_a_report) {
        Verdict::Reported(output)
    } else if output.contains(HANGS) {
        Verdict::Hangs
    } else if ran.status.success() {
        Verdict::Silent
    } else {
        Verdict::Fails(format!("{}\n{output}", ran.status))
    }
}

fn score_faults(verdict_on: impl Fn(&str) -> Verdict + Sync) {
    let waiting = Mutex::new(FAULTY.names());
    let next = || waiting.lock().unwrap().next();
    let count_found = || {
        let mut found = 0;
        while let Some(name) = next() {
            let verdict = verdict_on(name);
            print_verdict(name, &verdict);
            found += usize::from(matches!(verdict, Verdict::Reported(_)));
        }
        found
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let found: usize = thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(count_found)));
        let counts = workers.into_iter().map(|worker| worker.join().unwrap());
        counts.sum()
    });
    println!("{found} of {} faults are found", FAULTY.names().len());
}

/// Fails unless every run came to its end with no report.
fn score_fixes(runs: impl Iterator<Item = (&'static str, Verdict)>) -> ExitCode {
    let objections = Vec::from_iter(runs.filter(|(_, verdict)| *verdict != Verdict::Silent));
    if objections.is_empty() {
        println!("no fix is reported");
        return ExitCode::SUCCESS;
    }
    println!("but among the fixes:");
    for (name, verdict) in &objections {
        print_verdict(name, verdict);
    }
    ExitCode::FAILURE
}

fn print_verdict(name: &str, verdict: &Verdict) {
    let indented = |text: &str| text.trim().replace('\n', "\n    ");
    match verdict {
        Verdict::Reported(report) => println!("found {name}: {}", indented(report)),
        Verdict::Silent => println!("missed {name}"),
        Verdict::Hangs => println!("missed {name}, which hangs"),
        Verdict::Fails(output) => println!("missed {name}, which fails: {}", indented(output)),
    }
}
