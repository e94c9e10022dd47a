//! The preprocessor's output, reduced to what decides the code.
//!
//! The compiler gets only the lines that hold tokens, numbered from 1 as one made-up file. Comments
//! and the checkout's folder then change neither the cache key nor the result, and a [`LineMap`]
//! turns the numbers that the compiler reports back into real places.

use super::{inputs::path_from_bytes, line_map::LineMap};
use crate::{
    cpp::lexer::{Lexer, Marker, Token, unescape},
    cuda::signatures::{INSTANCE_MARK, find_templates},
};
use serde::{Deserialize, Serialize};
use std::{
    collections::HashMap,
    io::{BufRead, Write},
    path::{Path, PathBuf},
};

pub(super) const MADE_UP_FILE: &str = "ptx_unit.cu";
/// Headers get a name of their own, since the compiler warns of unused code only outside them.
pub(super) const MADE_UP_HEADER: &str = "ptx_unit.h";

/// What the user's own part of the text tells.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Facts {
    /// Its length, which predicts the time to compile it.
    pub(super) weight: u64,
    pub(super) mentions_int128: bool,
    pub(super) templates: Vec<String>,
    /// Those of the build's instances whose template is here.
    pub(super) instances: Vec<String>,
}

pub(crate) struct Reduced {
    pub(super) text: Vec<u8>,
    pub(super) lines: LineMap,
    pub(super) facts: Facts,
    /// Each file that was read, and whether it is the user's own.
    pub(super) files: Vec<(PathBuf, bool)>,
}

/// Which files are not the user's, and whether the code must know its real lines.
pub(crate) struct Setting<'a> {
    pub(crate) toolkit_prefix: &'a str,
    pub(crate) instances: &'a [String],
    /// The folder to make file names absolute against, if they go into the code.
    pub(crate) record_lines_from: Option<&'a Path>,
}

/// The lines of a text with their ends. `BufRead` searches with optimised code even in a build script.
pub(crate) fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let before = text;
        text.skip_until(b'\n')
            .ok()
            .filter(|len| *len > 0)
            .map(|len| &before[..len])
    })
}

#[derive(Default)]
struct Reducer {
    text: Vec<u8>,
    users_text: Vec<u8>,
    lines: LineMap,
    files: Vec<(PathBuf, bool)>,
    known: HashMap<Vec<u8>, (u32, bool)>,
    /// What the last marker in `text` said: whether a header follows, and its flags.
    state: (bool, &'static str),
}

impl Reducer {
    fn feed(&mut self, raw: &[u8], toolkit_prefix: &str) {
        let (mut file, mut line, mut flags, mut is_users) = (0, 1u32, "", false);
        for text in lines(raw).map(<[u8]>::trim_ascii) {
            if let [b'#', ..] = text
                && let Some(marker) = Marker::parse(text)
            {
                line = marker.line;
                flags = [" 3 4", " 3"]
                    .into_iter()
                    .find(|flags| marker.flags.ends_with(flags.as_bytes()))
                    .unwrap_or("");
                if !marker.file.is_empty() {
                    (file, is_users) = self.enter(&marker, !flags.is_empty(), toolkit_prefix);
                }
                continue;
            }
            if !text.is_empty() {
                let number = self.lines.push(file, line);
                self.mark(number, (file != 0, flags));
                for buffer in [&mut self.text]
                    .into_iter()
                    .chain(is_users.then_some(&mut self.users_text))
                {
                    buffer.extend_from_slice(text);
                    buffer.push(b'\n');
                }
            }
            line = line.saturating_add(1);
        }
    }

    fn mark(&mut self, number: u32, state @ (is_header, flags): (bool, &'static str)) {
        if number == 1 {
            let _ = writeln!(self.text, "# 1 \"{MADE_UP_FILE}\"");
        }
        if state != self.state {
            let (name, step) = if is_header {
                (MADE_UP_HEADER, " 1")
            } else {
                (MADE_UP_FILE, " 2")
            };
            let step = if is_header == self.state.0 { "" } else { step };
            let _ = writeln!(self.text, "# {number} \"{name}\"{step}{flags}");
            self.state = state;
        }
    }

    fn enter(&mut self, marker: &Marker<'_>, is_system: bool, toolkit_prefix: &str) -> (u32, bool) {
        if let Some(known) = self.known.get(marker.file) {
            return *known;
        }
        let name = unescape(marker.file);
        let is_users = !is_system && !name.starts_with(toolkit_prefix.as_bytes());
        let known = (self.lines.add_file(&name), is_users);
        self.files.push((path_from_bytes(&name), is_users));
        self.known.insert(marker.file.to_vec(), known);
        known
    }
}

pub(crate) fn reduce(raw: &[u8], setting: &Setting<'_>) -> Reduced {
    let mut reducer = Reducer::default();
    reducer.feed(raw, setting.toolkit_prefix);
    let (files, users_text) = (
        reducer.files.clone(),
        String::from_utf8_lossy(&reducer.users_text).into_owned(),
    );
    let tokens: Vec<_> = Lexer::new(&users_text).collect();
    let templates = find_templates(&tokens);
    let is_here = |instance: &&String| {
        let name = format!(
            "::{}",
            instance
                .split('<')
                .next()
                .unwrap_or_default()
                .trim()
                .trim_start_matches("::")
        );
        templates
            .iter()
            .any(|template| format!("::{template}").ends_with(&name))
    };
    let instances: Vec<_> = setting.instances.iter().filter(is_here).cloned().collect();
    let appended: String = instances
        .iter()
        .enumerate()
        .map(|(index, instance)| instantiation(index, instance))
        .collect();
    reducer.feed(appended.as_bytes(), setting.toolkit_prefix);

    if setting.record_lines_from.is_some() || tokens.iter().any(depends_on_layout) {
        reducer.text = with_real_lines(raw, setting.record_lines_from);
        reducer.text.extend(appended.bytes());
    }
    let mentions_int128 = tokens
        .iter()
        .any(|token| matches!(token.text, "__int128" | "__int128_t" | "__uint128_t"));
    let facts = Facts {
        weight: users_text.len() as u64,
        mentions_int128,
        templates,
        instances,
    };
    Reduced {
        text: reducer.text,
        lines: reducer.lines,
        facts,
        files,
    }
}

/// Host code that takes a kernel's address instantiates it. The enum's name shows which kernel that was.
fn instantiation(index: usize, instance: &str) -> String {
    let (mark, origin) = (
        format!("{INSTANCE_MARK}{index}"),
        format!("instantiate({instance:?})"),
    );
    format!(
        "# 1 {origin:?}\n\
         template <class F, F* K> struct {mark} {{ enum Mark {{ mark }}; }};\n\
         # 1\n\
         void* {mark}_use() {{ return (char*)(void*)&{instance} + {mark}<decltype({instance}), &{instance} >::mark; }}\n"
    )
}

/// Whether the token's value can change with blank lines, indentation or the file's name.
fn depends_on_layout(token: &Token<'_>) -> bool {
    matches!(
        token.text,
        "__builtin_LINE"
            | "__builtin_COLUMN"
            | "__builtin_FILE"
            | "__builtin_source_location"
            | "source_location"
    ) || token.text.ends_with('"') && token.is_word()
}

fn with_real_lines(raw: &[u8], root: Option<&Path>) -> Vec<u8> {
    let Some(root) = root else {
        return raw.to_vec();
    };
    let mut text = Vec::with_capacity(raw.len());
    for line in lines(raw) {
        match Marker::parse(line.trim_ascii())
            .filter(|marker| !matches!(marker.file, [] | [b'<' | b'/', ..]))
        {
            Some(marker) => {
                let path = root
                    .join(path_from_bytes(&unescape(marker.file)))
                    .display()
                    .to_string();
                let path = path
                    .replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('\n', "\\n");
                let _ = writeln!(
                    text,
                    "# {} \"{path}\"{}",
                    marker.line,
                    marker.flags.escape_ascii()
                );
            }
            None => text.extend_from_slice(line),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduced(raw: &str) -> Reduced {
        reduce(
            raw.as_bytes(),
            &Setting {
                toolkit_prefix: "/cuda",
                instances: &[],
                record_lines_from: None,
            },
        )
    }

    #[test]
    fn moved_lines_give_the_same_text_and_their_own_places() {
        let before =
            reduced("# 1 \"k.cu\"\nint a;\n# 1 \"/cuda/h.h\" 1\nint b;\n# 3 \"k.cu\" 2\nint c;\n");
        let after = reduced(
            "# 1 \"k.cu\"\n\n  int a;\r\n# 1 \"/cuda/h.h\" 1\nint b;\n# 9 \"k.cu\" 2\n\nint c;\n",
        );
        assert_eq!(before.text, after.text);
        assert_eq!(
            after.files,
            [("k.cu".into(), true), ("/cuda/h.h".into(), false)]
        );
        assert_eq!(
            before.lines.restore("ptx_unit.cu(3): declared at line 2"),
            "k.cu(3): declared at line 1 of /cuda/h.h"
        );
        assert_eq!(after.lines.restore("ptx_unit.cu(3): x"), "k.cu(10): x");
    }

    #[test]
    fn raw_strings_keep_their_blank_lines() {
        let with = |body: &str| reduced(&format!("# 1 \"k.cu\"\nauto s = R\"(a{body}b)\";\n")).text;
        assert_ne!(with("\n\n"), with("\n"));
    }
}
