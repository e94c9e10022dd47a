//! Runs one tool, without a shell, so that it can be stopped.

use super::{
    admission::{Access, Admission, Ticket},
    failure::{lacked_memory, why_no_answer},
};
use crate::error::{Error, ErrorKind};
use ptx_toolkit::decode_output;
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

/// The size of a process is read only on every so many polls, which is ten times a second.
const POLLS_PER_SAMPLE: u32 = 12;

/// Runs tools until it is cancelled.
#[derive(Default)]
pub(crate) struct Runner {
    cancelled: AtomicBool,
    admission: Admission,
}

/// Why a tool gave no result.
pub(crate) enum Failure {
    /// It refused its input, with these messages.
    Refused(String),
    /// It has given no answer, for this reason. The build must fail, and cache nothing of it.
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
        let cannot_run = |error: io::Error| {
            Failure::Broken(format!("cannot run {}: {error}", program.display()))
        };
        let log_file = scratch.join("log");
        let mut attempt = |access| {
            redirect(command, &log_file, stdout_file)?;
            let status = self.wait_for(command, &self.admission.ticket(access))?;
            let log = decode_output(&program, &fs::read(&log_file)?);
            Ok((status, log))
        };
        let (mut status, mut log) = attempt(Access::Shared).map_err(cannot_run)?;
        if lacked_memory(status, &log) && !self.is_cancelled() {
            (status, log) = attempt(Access::Exclusive).map_err(cannot_run)?;
        }
        let name = program.file_name().unwrap_or_default().display();
        match why_no_answer(status, &log, scratch) {
            Some(reason) => Err(Failure::Broken(format!("{name} {reason}"))),
            None if status.success() => Ok(log),
            None => Err(Failure::Refused(log)),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    fn wait_for(&self, command: &mut Command, ticket: &Ticket<'_>) -> io::Result<ExitStatus> {
        while !ticket.try_start() && !self.is_cancelled() {
            std::thread::sleep(LONGEST_PAUSE * POLLS_PER_SAMPLE);
        }
        let mut child = command.spawn()?;
        let mut pause = FIRST_PAUSE;
        let mut polls = 0;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if self.is_cancelled() {
                let _ = child.kill();
                return child.wait();
            }
            polls += 1;
            if polls % POLLS_PER_SAMPLE == 0 {
                ticket.sample_memory(child.id());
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

/// The messages in a compiler's log, which blank lines separate.
pub(crate) fn messages_in(log: &str) -> impl Iterator<Item = String> {
    let messages = log.split("\n\n").map(|message| message.trim_matches('\n'));
    // The front end follows its first warning with a remark on how to suppress warnings.
    let is_shown = |message: &&str| !message.is_empty() && !message.starts_with("Remark: ");
    messages.filter(is_shown).map(String::from)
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
        match self {
            Self::Refused(log) => ErrorKind::Compile.with(format!(
                "{file} does not compile for {target}\n\n{}",
                edit_log(&log)
            )),
            Self::Broken(reason) => {
                ErrorKind::Compile.with(format!("while compiling {file} for {target}, {reason}"))
            }
        }
    }
}
