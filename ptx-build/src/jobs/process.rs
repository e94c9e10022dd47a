//! Runs one tool, without a shell, so that it can be stopped.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Command, ExitStatus, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

#[derive(Default)]
pub(crate) struct Runner {
    cancelled: AtomicBool,
}

/// Why a tool gave no result.
pub(crate) enum Failure {
    /// It ran and said this.
    Refused(String),
    /// It did not run to its end.
    Broken(String),
}

impl Runner {
    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Returns what the tool said. Its standard output goes to `output` instead, if that is given.
    pub(crate) fn run(
        &self,
        command: &mut Command,
        dir: &Path,
        output: Option<&Path>,
    ) -> Result<String, Failure> {
        let name = Path::new(command.get_program())
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        let log_path = dir.join("log");
        // Files, unlike pipes, need no reader, and a daemon that inherits one holds nobody up.
        let mut run = || {
            let log = File::create(&log_path)?;
            let output = output.map_or_else(|| log.try_clone(), File::create)?;
            let status = self.wait_for(command.stdin(Stdio::null()).stdout(output).stderr(log))?;
            io::Result::Ok((
                status,
                String::from_utf8_lossy(&fs::read(&log_path)?).into_owned(),
            ))
        };
        match run() {
            Err(error) => Err(Failure::Broken(format!(
                "cannot run {}: {error}",
                command.get_program().display()
            ))),
            Ok((status, log)) if status.success() => Ok(log),
            Ok((status, log)) if was_killed(status, &log) => Err(Failure::Broken(format!(
                "{name} was killed, probably for lack of memory; run fewer compilers at once with PTX_JOBS=1"
            ))),
            Ok((status, log)) if log.trim().is_empty() || status.code().is_none() => Err(
                Failure::Broken(format!("{name} failed ({status})\n{}", log.trim_end())),
            ),
            Ok((_, log)) => Err(Failure::Refused(log)),
        }
    }

    fn wait_for(&self, command: &mut Command) -> io::Result<ExitStatus> {
        let mut child = command.spawn()?;
        let mut pause = Duration::from_micros(500);
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if self.cancelled.load(Ordering::Relaxed) {
                let _ = child.kill();
                return child.wait();
            }
            std::thread::sleep(pause);
            pause = Duration::from_millis(8).min(pause + pause / 4);
        }
    }
}

fn was_killed(status: ExitStatus, log: &str) -> bool {
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(9) {
        return true;
    }
    status.code() == Some(128 + 9) || log.contains("Killed signal terminated program")
}
