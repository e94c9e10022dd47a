//! Output, in colour where it goes to a terminal.
//!
//! Results go to standard output, so that they can be piped, and all else to standard error.

use anstyle::{AnsiColor, Style};
use std::{fmt::Display, io::Write};

/// Errors are only ever shown to the user, so their text is all that matters.
pub(crate) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub(crate) const SUCCESS: Style = AnsiColor::Green.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const HEADING: Style = Style::new().bold();

/// Prints a command's result. A reader that closes the pipe early, such as `head`, is no error.
pub(crate) fn print(text: impl Display) {
    let _ = writeln!(anstream::stdout(), "{}", text.to_string().trim_end());
}

/// Prints a command's result as indented JSON.
pub(crate) fn print_json(value: &serde_json::Value) {
    print(format_args!("{value:#}"));
}

/// Tells of progress as Cargo does, with a verb such as "Wrote" first.
pub(crate) fn status(verb: &str, message: impl Display) {
    labelled(SUCCESS, verb, message);
}

pub(crate) fn warning(message: impl Display) {
    labelled(WARNING, "warning:", message);
}

pub(crate) fn error(message: impl Display) {
    labelled(ERROR, "error:", message);
}

fn labelled(style: Style, label: &str, message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#} {message}");
}

/// A number of bytes in decimal units, such as `1.5 MB`.
pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
