//! What `ptxas -v` and `nvlink -v` report of each kernel.
//!
//! ```text
//! ptxas info    : Function properties for saxpy
//!     8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
//! ptxas info    : Used 10 registers, used 1 barriers, 1024 bytes smem
//! ```

use ptx_manifest::{Arch, Resources};
use std::collections::HashMap;

fn is_report(line: &str) -> bool {
    // A notice has a number, as in `(C7510) Potential Performance Loss`, and needs no `-v`.
    (line.starts_with("ptxas info") && !line.contains(": (C"))
        || line.starts_with("nvlink info")
        || line.starts_with("info ")
        || line.contains(" bytes stack frame, ")
}

/// The warnings and errors in a log.
pub(super) fn without_reports(log: &str) -> String {
    let messages = log.lines().filter(|line| !is_report(line));
    messages.flat_map(|line| [line, "\n"]).collect()
}

/// The rest of a log, less the times, which differ from run to run.
pub(super) fn reports(log: &str) -> String {
    let is_shown = |line: &&str| is_report(line) && !line.contains("Compile time");
    let reports = log.lines().filter(is_shown);
    reports.flat_map(|line| [line, "\n"]).collect()
}

/// The figures of each function. Later reports, such as the linker's, correct earlier ones.
pub(super) fn read(log: &str, arch: Arch) -> HashMap<&str, Resources> {
    let blank = Resources {
        arch,
        registers: 0,
        shared: 0,
        stack: 0,
        spill_stores: 0,
        spill_loads: 0,
        code: 0,
    };
    let mut functions = HashMap::new();
    let mut function = "";
    for line in log.lines().filter(|line| is_report(line)) {
        if let Some((_, rest)) = line.split_once("Function properties for ") {
            // The linker writes the name in quotes, and a colon after it.
            let quoted = rest.split([' ', ':']).next().unwrap_or_default();
            function = quoted.trim_matches('\'');
        } else if line.contains(" registers") || line.contains(" bytes stack frame") {
            let resources = functions.entry(function).or_insert(blank);
            for figure in line.split([',', ':']) {
                read_figure(figure, resources);
            }
        }
    }
    functions
}

/// Reads a figure such as `Used 10 registers`.
fn read_figure(figure: &str, resources: &mut Resources) {
    let mut words = figure
        .split_whitespace()
        .skip_while(|word| word.eq_ignore_ascii_case("used"));
    let Some(number) = words.next().and_then(|word| word.parse().ok()) else {
        return;
    };
    let unit: Vec<&str> = words.collect();
    match unit[..] {
        ["registers"] => resources.registers = number,
        ["bytes", "smem"] => resources.shared = number,
        ["bytes", "stack", "frame"] | ["stack"] | ["bytes", "cumulative", ..] => {
            resources.stack = number
        }
        ["bytes", "spill", "stores"] => resources.spill_stores = number,
        ["bytes", "spill", "loads"] => resources.spill_loads = number,
        _ => {}
    }
}
