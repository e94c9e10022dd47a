//! Tells whoever watches a long build what it is doing. Cargo hides a script's own output.

use ptx_toolkit::Env;
use std::{
    fs::File,
    io::{IsTerminal, Write},
    time::{Duration, Instant},
};

const FIRST_AFTER: Duration = Duration::from_secs(3);
const THEN_EVERY: Duration = Duration::from_secs(10);

pub(super) struct Progress {
    pub(super) finished: usize,
    due: Instant,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self {
            finished: 0,
            due: Instant::now() + FIRST_AFTER,
        }
    }

    pub(super) fn show(&mut self, running: &[String], waiting: usize) {
        if Instant::now() < self.due || running.is_empty() {
            return;
        }
        self.due = Instant::now() + THEN_EVERY;
        if let Some(mut terminal) = cargos_terminal() {
            let (done, left) = (self.finished, running.len() + waiting);
            let now = running[..running.len().min(3)]
                .join(", ")
                .replace(char::is_control, "?");
            // The first codes wipe Cargo's progress bar, which it then draws again below.
            let _ = writeln!(
                terminal,
                "\r\x1b[K     Kernels {done} steps done, {left} ready: {now}"
            );
        }
    }
}

/// Cargo's own standard error, if that is a terminal. Under an editor it is not.
fn cargos_terminal() -> Option<File> {
    if Env::unwatched("CARGO_TERM_QUIET").is_some_and(|quiet| quiet == "true") {
        return None;
    }
    #[cfg(unix)]
    let path = std::path::PathBuf::from(format!(
        "/proc/{}/fd/2",
        std::os::unix::process::parent_id()
    ));
    #[cfg(unix)]
    // Opening a pipe could block, so the link is looked at first.
    path.read_link()
        .ok()
        .filter(|target| target.starts_with("/dev"))?;
    #[cfg(not(unix))]
    let path = "CONOUT$";
    File::options()
        .append(true)
        .open(path)
        .ok()
        .filter(File::is_terminal)
}
