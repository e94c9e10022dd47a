//! The time and memory that processes take, as Linux tells them.

use std::{fs, process::Child, thread, time::Duration};

const TICKS_PER_SECOND: f64 = 100.0;
const MEGABYTES_PER_KIBIBYTE: f64 = 1024e-6;
const SAMPLE_EVERY: Duration = Duration::from_millis(100);

/// What a build script has taken by its end.
pub struct Usage {
    /// With those of all its tools.
    pub cpu_seconds: f64,
    pub own_cpu_seconds: f64,
    pub own_megabytes: f64,
}

impl Usage {
    /// What this process leaves for [`parse`](Self::parse).
    pub fn report() -> String {
        let read = |name| fs::read_to_string(format!("/proc/self/{name}")).unwrap();
        read("stat") + &read("status")
    }

    pub fn parse(report: &str) -> Self {
        /// How many fields lie between the program's name and its times.
        const BEFORE_TIMES: usize = 11;
        let (_, fields) = report.split_once(')').unwrap();
        let mut times = fields.split_whitespace().skip(BEFORE_TIMES);
        let mut next_seconds = || times.next().unwrap().parse::<f64>().unwrap() / TICKS_PER_SECOND;
        // The time in user code comes first, and then that in the kernel.
        let own_cpu_seconds = next_seconds() + next_seconds();
        Self {
            cpu_seconds: own_cpu_seconds + next_seconds() + next_seconds(),
            own_cpu_seconds,
            own_megabytes: megabytes(report, "VmHWM:").unwrap(),
        }
    }
}

fn field<'a>(status: &'a str, label: &str) -> Option<&'a str> {
    status.split_once(label)?.1.split_whitespace().next()
}

fn megabytes(status: &str, label: &str) -> Option<f64> {
    Some(field(status, label)?.parse::<f64>().ok()? * MEGABYTES_PER_KIBIBYTE)
}

/// Waits for a process, and gives the most memory that it and all below it were seen to have.
pub fn peak_megabytes(mut child: Child) -> f64 {
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        peak = tree_megabytes(&child.id().to_string())
            .unwrap_or(0.0)
            .max(peak);
        thread::sleep(SAMPLE_EVERY);
    }
    peak
}

/// Files that are mapped, such as the compilers themselves, do not count.
fn tree_megabytes(id: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
    let mut total = megabytes(&status, "RssAnon:")?;
    for task in fs::read_dir(format!("/proc/{id}/task")).ok()?.flatten() {
        let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
        total += children
            .split_whitespace()
            .filter_map(tree_megabytes)
            .sum::<f64>();
    }
    Some(total)
}

/// The numbers of the cores that this process may use, from a list such as `0-3,8`.
pub fn allowed_cores() -> Vec<usize> {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let ranges = field(&status, "Cpus_allowed_list:").unwrap().split(',');
    Vec::from_iter(ranges.flat_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().unwrap()..=last.parse().unwrap()
    }))
}
