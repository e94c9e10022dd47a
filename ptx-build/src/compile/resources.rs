//! What `ptxas -v` and `nvlink -v` say of each kernel.

use ptx_manifest::{Arch, Resources};
use std::collections::HashMap;

fn is_report(line: &str) -> bool {
    line.starts_with("ptxas info")
        || line.starts_with("nvlink info")
        || line.starts_with("info ")
        || line.contains(" bytes stack frame, ")
}

/// The warnings and errors among the reports.
pub(super) fn messages(log: &str) -> String {
    log.lines()
        .filter(|line| !is_report(line))
        .map(|line| format!("{line}\n"))
        .collect()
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
    let (mut functions, mut current) = (HashMap::new(), "");
    for line in log.lines().filter(|line| is_report(line)) {
        if let Some((_, name)) = line.split_once("Function properties for ") {
            current = name
                .split([' ', ':'])
                .next()
                .unwrap_or_default()
                .trim_matches('\'');
            continue;
        }
        if !line.contains(" registers") && !line.contains(" bytes stack frame") {
            continue;
        }
        let resources = functions.entry(current).or_insert(blank);
        for figure in line.split([',', ':']) {
            let mut words = figure
                .split_whitespace()
                .skip_while(|word| word.eq_ignore_ascii_case("used"));
            let Some(number) = words.next().and_then(|word| word.parse().ok()) else {
                continue;
            };
            match words.collect::<Vec<_>>()[..] {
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
    }
    functions
}
