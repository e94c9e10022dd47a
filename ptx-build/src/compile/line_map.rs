//! From the line numbers of a reduced text back to real files and lines.

use super::text::{MADE_UP_FILE, MADE_UP_HEADER};
use ptx_manifest::Location;

/// Kept as the bytes that the cache stores, since most builds never look inside.
#[derive(Clone, Debug, Default)]
pub(super) struct LineMap {
    /// File names, each ended by a NUL.
    pub(super) names: Vec<u8>,
    /// For each run of consecutive lines: its first number, its file and its first real line.
    pub(super) runs: Vec<u8>,
    files: u32,
    count: u32,
    continues_at: Option<(u32, u32)>,
}

impl LineMap {
    pub(super) fn stored(names: Vec<u8>, runs: Vec<u8>) -> Self {
        Self {
            names,
            runs,
            ..Self::default()
        }
    }

    pub(super) fn add_file(&mut self, name: &[u8]) -> u32 {
        self.names
            .extend_from_slice(name.strip_prefix(b"./").unwrap_or(name));
        self.names.push(0);
        self.files += 1;
        self.files - 1
    }

    /// Gives a real line the next number.
    pub(super) fn push(&mut self, file: u32, line: u32) -> u32 {
        self.count += 1;
        if self.continues_at != Some((file, line)) {
            for value in [self.count, file, line] {
                self.runs.extend_from_slice(&value.to_le_bytes());
            }
        }
        self.continues_at = Some((file, line.saturating_add(1)));
        self.count
    }

    /// Returns a function from numbers to places.
    pub(super) fn resolver(&self) -> impl Fn(u32) -> Option<Location> {
        let names: Vec<_> = self.names.split(|&byte| byte == 0).collect();
        let runs = self.runs.as_chunks::<4>().0.as_chunks::<3>().0;
        move |number| {
            let run = runs
                .partition_point(|run| u32::from_le_bytes(run[0]) <= number)
                .checked_sub(1)?;
            let [first, file, line] = runs[run].map(u32::from_le_bytes);
            let file = String::from_utf8_lossy(names.get(file as usize)?).into_owned();
            Some(Location {
                file,
                line: line.saturating_add(number - first),
            })
        }
    }

    /// The compiler's messages, with real places.
    pub(super) fn restore(&self, log: &str) -> String {
        let log = log
            .replace(MADE_UP_HEADER, MADE_UP_FILE)
            .replace(&format!(" of {MADE_UP_FILE}"), "");
        let log = log
            .lines()
            .filter(|line| !line.contains(" detected in the compilation of "))
            .collect::<Vec<_>>()
            .join("\n");
        if !log.contains(MADE_UP_FILE) {
            return log;
        }
        let resolve = self.resolver();
        let replace = |text: &str, lead: &str, write: fn(Location) -> String| {
            let mut pieces = text.split(lead);
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |text, piece| {
                let (digits, rest) =
                    piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
                text + &digits
                    .parse()
                    .ok()
                    .and_then(&resolve)
                    .map_or_else(|| format!("{lead}{digits}"), write)
                    + rest
            })
        };
        let log = replace(&log, "at line ", |place| {
            format!("at line {} of {}", place.line, place.file)
        });
        replace(&log, &format!("{MADE_UP_FILE}("), |place| {
            format!("{}({}", place.file, place.line)
        })
    }
}
