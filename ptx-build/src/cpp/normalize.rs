//! The preprocessor's output, reduced to what decides the code.
//!
//! The compiler gets only the lines that hold tokens, numbered from 1 as one made-up file. Comments
//! and the checkout's directory then change neither the cache key nor the result, and a
//! [`LineMap`] turns the numbers that the compiler reports back into real places.

use super::{
    lexer::{Marker, Token, unescape},
    line_map::{HEADER_NAME, LineMap, LineMapBuilder, UNIT_NAME},
};
use ptx_toolkit::path_from_bytes;
use std::{
    collections::HashMap,
    io::{BufRead, Write},
    path::{Path, PathBuf},
};

/// The flags that end a line marker in a system header, with and without an implied `extern "C"`.
const SYSTEM_FLAGS: [&str; 2] = [" 3 4", " 3"];
const ENTER_FLAG: &str = " 1";
const RETURN_FLAG: &str = " 2";

/// A file that a line marker named.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    /// Whether it belongs neither to the system nor to the toolkit.
    pub(crate) is_users: bool,
}

/// The lines of a text with their ends.
///
/// `BufRead` searches with the standard library's optimised code even in a build script.
pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let rest = text;
        let len = text.skip_until(b'\n').ok()?;
        (len > 0).then(|| &rest[..len])
    })
}

#[derive(Clone, Copy, Default)]
struct KnownFile {
    /// The source file comes first, and so has the index 0.
    index: u32,
    is_users: bool,
}

/// All that the compiler is told about where a line comes from.
#[derive(Clone, Copy, Default, PartialEq)]
struct Origin {
    is_header: bool,
    system_flags: &'static str,
}

/// Takes preprocessed text piece by piece.
#[derive(Default)]
pub(crate) struct Normalizer<'a> {
    /// The start of the path of each of the toolkit's headers.
    toolkit_prefix: &'a str,
    text: Vec<u8>,
    users_text: Vec<u8>,
    lines: LineMapBuilder,
    files: Vec<SourceFile>,
    /// The files by their names as markers write them.
    known: HashMap<Vec<u8>, KnownFile>,
    /// What the last marker in `text` said.
    origin: Origin,
}

/// What the compiler is given, and the way back from it.
pub(crate) struct Normalized {
    pub(crate) text: Vec<u8>,
    pub(crate) lines: LineMap,
}

impl<'a> Normalizer<'a> {
    pub(crate) fn new(toolkit_prefix: &'a str) -> Self {
        Self {
            toolkit_prefix,
            ..Self::default()
        }
    }

    /// Adds text that starts with a line marker.
    pub(crate) fn feed(&mut self, raw: &[u8]) {
        let mut file = KnownFile::default();
        let mut system_flags = "";
        let mut line: u32 = 1;
        for text in lines(raw).map(<[u8]>::trim_ascii) {
            if let [b'#', ..] = text
                && let Some(marker) = Marker::parse(text)
            {
                line = marker.line;
                let ends_marker = |flags: &&str| marker.flags.ends_with(flags.as_bytes());
                system_flags = SYSTEM_FLAGS.into_iter().find(ends_marker).unwrap_or("");
                if !marker.file.is_empty() {
                    file = self.enter(marker.file, !system_flags.is_empty());
                }
                continue;
            }
            if !text.is_empty() {
                let number = self.lines.add_line(file.index, line);
                self.mark(
                    number,
                    Origin {
                        is_header: file.index != 0,
                        system_flags,
                    },
                );
                push_line(&mut self.text, text);
                if file.is_users {
                    push_line(&mut self.users_text, text);
                }
            }
            line = line.saturating_add(1);
        }
    }

    /// The lines so far that come from the user's own files.
    pub(crate) fn users_text(&self) -> &[u8] {
        &self.users_text
    }

    /// The files that markers have named so far.
    pub(crate) fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub(crate) fn finish(self) -> Normalized {
        Normalized {
            text: self.text,
            lines: self.lines.finish(),
        }
    }

    /// Writes a marker if the next line's origin differs from that of the last.
    fn mark(&mut self, number: u32, origin: Origin) {
        if number == 1 {
            let _ = writeln!(self.text, "# 1 \"{UNIT_NAME}\"");
        }
        if origin == self.origin {
            return;
        }
        let name = if origin.is_header {
            HEADER_NAME
        } else {
            UNIT_NAME
        };
        let step = match (self.origin.is_header, origin.is_header) {
            (false, true) => ENTER_FLAG,
            (true, false) => RETURN_FLAG,
            _ => "",
        };
        let _ = writeln!(
            self.text,
            "# {number} \"{name}\"{step}{}",
            origin.system_flags
        );
        self.origin = origin;
    }

    /// The first marker decides whose a file is, because a system header's macro also sets the
    /// system flag in the file that uses it.
    fn enter(&mut self, escaped_name: &[u8], is_system: bool) -> KnownFile {
        if let Some(known) = self.known.get(escaped_name) {
            return *known;
        }
        let name = unescape(escaped_name);
        let is_users = !is_system && !name.starts_with(self.toolkit_prefix.as_bytes());
        let known = KnownFile {
            index: self.lines.add_file(&name),
            is_users,
        };
        self.files.push(SourceFile {
            path: path_from_bytes(&name),
            is_users,
        });
        self.known.insert(escaped_name.to_vec(), known);
        known
    }
}

fn push_line(text: &mut Vec<u8>, line: &[u8]) {
    text.extend_from_slice(line);
    text.push(b'\n');
}

/// Whether the token's value can change with blank lines, indentation or the file's name.
pub(crate) fn depends_on_layout(token: &Token<'_>) -> bool {
    let is_raw_string = token.is_word() && token.text.ends_with('"');
    is_raw_string
        || matches!(
            token.text,
            "__builtin_LINE"
                | "__builtin_COLUMN"
                | "__builtin_FILE"
                | "__builtin_source_location"
                | "source_location"
        )
}

/// The preprocessor's output with each relative file name joined to `root`, so that a debugger
/// finds the files.
pub(crate) fn with_absolute_paths(raw: &[u8], root: &Path) -> Vec<u8> {
    let mut text = Vec::with_capacity(raw.len());
    for line in lines(raw) {
        // Names such as `<built-in>` are no paths.
        let is_relative = |marker: &Marker<'_>| !matches!(marker.file, [] | [b'<' | b'/', ..]);
        let Some(marker) = Marker::parse(line.trim_ascii()).filter(is_relative) else {
            text.extend_from_slice(line);
            continue;
        };
        let path = root
            .join(path_from_bytes(&unescape(marker.file)))
            .display()
            .to_string();
        let escaped = path
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n");
        let _ = writeln!(
            text,
            "# {} \"{escaped}\"{}",
            marker.line,
            marker.flags.escape_ascii()
        );
    }
    text
}
