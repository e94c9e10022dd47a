//! Tells a tool's refusal of its input from a failure that says nothing about the input.

use std::{fs, path::Path, process::ExitStatus};

/// What GCC, Clang, MSVC, sccache and NVIDIA's tools say when they get no more memory.
const LACK_OF_MEMORY: [&str; 7] = [
    ": out of memory",
    "memory exhausted",
    "Memory allocation failure",
    "std::bad_alloc",
    "out of heap space",
    "Killed signal terminated program",
    "sccache: Compiler killed by signal 9",
];
/// What they, or a wrapper, say when a write fails or a program behind them crashes.
const BREAKDOWNS: [&str; 5] = [
    "No space left on device",
    "Disk quota exceeded",
    "internal compiler error",
    "command failed due to signal",
    "sccache: error",
];

const SIGKILL: i32 = 9;
/// A shell, and so a wrapper script, reports a child's signal as this plus the signal's number.
const SHELL_SIGNAL_BASE: i32 = 128;

/// Whether a tool that failed was killed or refused memory, and so may succeed if it runs alone.
pub(super) fn lacked_memory(status: ExitStatus, log: &str) -> bool {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGKILL) {
        return true;
    }
    let was_killed = status.code() == Some(SHELL_SIGNAL_BASE + SIGKILL);
    was_killed || !status.success() && says_any(log, &LACK_OF_MEMORY)
}

/// Why a run that wrote in `dir` has given no answer, in the words that follow the tool's name.
pub(crate) fn why_no_answer(status: ExitStatus, log: &str, dir: &Path) -> Option<String> {
    // A full disk also cuts the log, and ptxas, nvlink and fatbinary ignore a write that fails.
    if let Err(error) = fs::write(dir.join("room"), [0; 4096]) {
        let dir = dir.display();
        return Some(format!("could not write in {dir} ({error}); make room"));
    }
    let log = log.trim_end();
    if lacked_memory(status, log) {
        return Some(format!(
            "failed or was killed, probably for lack of memory; build with fewer jobs \
             (`cargo build -j 1`, or PTX_JOBS=1), or with more memory\n{log}"
        ));
    }
    let is_broken = match status.code() {
        Some(0) => false,
        // A signal, a shell's code for one or for a program that it cannot run, or a Windows crash.
        None | Some(126..=192 | ..=-2) => true,
        Some(_) => log.is_empty() || says_any(log, &BREAKDOWNS),
    };
    is_broken.then(|| format!("failed ({status})\n{log}"))
}

/// Indented lines quote the user's source, which may hold any words.
fn says_any(log: &str, signs: &[&str]) -> bool {
    let mut own_lines = log.lines().filter(|line| !line.starts_with(' '));
    own_lines.any(|line| signs.iter().any(|sign| line.contains(sign)))
}
