//! Runs one tool, without a shell, so that it can be stopped.

use crate::error::{Error, ErrorKind};
use ptx_manifest::decode_text;
use std::{
    fmt::Display,
    fs::{self, File},
    io,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

/// A process is polled often at first, since most runs are short, and then less and less.
const FIRST_PAUSE: Duration = Duration::from_micros(500);
const LONGEST_PAUSE: Duration = Duration::from_millis(8);

const SIGKILL: i32 = 9;
/// A shell, and so a wrapper script, reports a child's signal as this plus the signal's number.
const SHELL_SIGNAL_BASE: i32 = 128;

/// Runs tools until it is cancelled.
#[derive(Default)]
pub(crate) struct Runner {
    cancelled: AtomicBool,
}

/// Why a tool gave no result.
pub(crate) enum Failure {
    /// It refused its input, with these messages.
    Refused(String),
    /// It did not start, or did not run to its end, for this reason.
    Broken(String),
}

impl Runner {
    /// Kills every tool that runs now or is started later.
    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Returns the tool's messages, which pass through a file in `scratch`.
    ///
    /// If `stdout_file` is given, the standard output goes there and is no part of the messages.
    pub(crate) fn run(
        &self,
        command: &mut Command,
        scratch: &Path,
        stdout_file: Option<&Path>,
    ) -> Result<String, Failure> {
        let program = Path::new(command.get_program()).to_owned();
        let cannot_run =
            |error| Failure::Broken(format!("cannot run {}: {error}", program.display()));
        let log_file = scratch.join("log");
        redirect(command, &log_file, stdout_file).map_err(cannot_run)?;
        let status = self.wait_for(command).map_err(cannot_run)?;
        let log = decode_text(&fs::read(&log_file).map_err(cannot_run)?).into_owned();
        if status.success() {
            return Ok(log);
        }

        let name = program.file_name().unwrap_or_default().display();
        if was_killed(status, &log) {
            return Err(Failure::Broken(format!(
                "{name} was killed, probably for lack of memory; \
                 run fewer compilers at once with PTX_JOBS=1"
            )));
        }
        let crashed = status.code().is_none();
        if crashed || log.trim().is_empty() {
            return Err(Failure::Broken(format!(
                "{name} failed ({status})\n{}",
                log.trim_end()
            )));
        }
        Err(Failure::Refused(log))
    }

    fn wait_for(&self, command: &mut Command) -> io::Result<ExitStatus> {
        let mut child = command.spawn()?;
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if self.cancelled.load(Ordering::Relaxed) {
                let _ = child.kill();
                return child.wait();
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause + pause / 4);
        }
    }
}

/// Files, unlike pipes, need no reader, and a daemon that inherits one holds nobody up.
fn redirect(command: &mut Command, log_file: &Path, stdout_file: Option<&Path>) -> io::Result<()> {
    let log = File::create(log_file)?;
    let stdout = match stdout_file {
        Some(path) => File::create(path)?,
        None => log.try_clone()?,
    };
    command.stdin(Stdio::null()).stdout(stdout).stderr(log);
    Ok(())
}

fn was_killed(status: ExitStatus, log: &str) -> bool {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGKILL) {
        return true;
    }
    // GCC's driver outlives the compiler proper, and says what became of it.
    status.code() == Some(SHELL_SIGNAL_BASE + SIGKILL)
        || log.contains("Killed signal terminated program")
}

impl Failure {
    /// The error for a tool that failed on `file`. `edit_log` makes its messages fit for the user.
    pub(crate) fn into_error(
        self,
        file: &Path,
        target: impl Display,
        edit_log: impl FnOnce(&str) -> String,
    ) -> Error {
        let file = file.display();
        ErrorKind::Compile.with(match self {
            Self::Refused(log) => {
                format!("{file} does not compile for {target}\n\n{}", edit_log(&log))
            }
            Self::Broken(reason) => format!("while compiling {file} for {target}, {reason}"),
        })
    }
}
