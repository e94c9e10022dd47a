//! Output, in colour where it goes to a terminal.

use anstyle::{AnsiColor, Style};
use ptx_toolkit::TempDir;
use std::{fmt::Display, io::Write};

pub(crate) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NAME: Style = Style::new().bold();

/// A line about the command's progress, on standard error.
pub(crate) fn say(style: Style, label: &str, message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#} {message}");
}

/// The command's result. A reader that has had enough, such as `head`, is no error.
pub(crate) fn print(text: impl Display) {
    let _ = writeln!(anstream::stdout(), "{}", text.to_string().trim_end());
}

pub(crate) fn bytes(count: u64) -> String {
    match count {
        ..1_000 => format!("{count} B"),
        1_000..1_000_000 => format!("{:.1} kB", count as f64 / 1e3),
        _ => format!("{:.1} MB", count as f64 / 1e6),
    }
}

pub(crate) fn scratch() -> Outcome<TempDir> {
    Ok(TempDir::new_in(&std::env::temp_dir())
        .map_err(|error| format!("cannot create a temporary folder: {error}"))?)
}
