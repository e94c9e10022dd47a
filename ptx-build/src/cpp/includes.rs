//! The files that a run of the preprocessor read, and the headers that it looked for.

use super::{
    lexer::unescape,
    output::{HeaderName, LineKind, output_lines},
};
use ptx_toolkit::path_from_bytes;
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

/// What the output of `-E -dI` tells of the run's inputs.
#[derive(Default)]
pub(crate) struct Includes {
    /// Each file that a line marker names. `#line` can name any, even one that does not exist.
    pub(crate) named: Vec<PathBuf>,
    /// Those that the preprocessor says it opened.
    entered: Vec<PathBuf>,
    pub(crate) lookups: Vec<Lookup>,
}

/// One search for a header.
pub(crate) struct Lookup {
    pub(crate) name: PathBuf,
    /// The directory that is tried before the search path, if the name is in quotes.
    pub(crate) first_dir: Option<PathBuf>,
    /// The file that asks.
    pub(crate) asker: PathBuf,
}

impl Lookup {
    /// The search that a directive in `file` makes.
    pub(crate) fn new(header: HeaderName<'_>, file: &Path) -> Self {
        let dir = file.parent().unwrap_or(file);
        Self {
            name: path_from_bytes(header.name),
            first_dir: header.is_quoted.then(|| dir.into()),
            asker: file.into(),
        }
    }

    pub(crate) fn first_place(&self) -> Option<PathBuf> {
        Some(self.first_dir.as_ref()?.join(&self.name))
    }
}

impl Includes {
    pub(crate) fn read(output: &[u8]) -> Self {
        let mut includes = Self::default();
        let mut seen = HashSet::new();
        // The files that are open, innermost last. `#line` renames a file but does not move it.
        let mut open: Vec<PathBuf> = Vec::new();
        for line in output_lines(output) {
            match line.kind {
                LineKind::Marker(marker) => {
                    let path = || path_from_bytes(&unescape(marker.file));
                    // Names such as `<built-in>` are no paths.
                    let is_path = !matches!(marker.file, [] | [b'<', ..]);
                    let enters = marker.flags.starts_with(b" 1") || open.is_empty();
                    if is_path && seen.insert(marker.file) {
                        includes.named.push(path());
                        includes.entered.extend(enters.then(path));
                    }
                    if enters {
                        open.push(path());
                    } else if marker.flags.starts_with(b" 2") && open.len() > 1 {
                        open.pop();
                    }
                }
                LineKind::Include(header) => {
                    let lookup = open.last().map(|file| Lookup::new(header, file));
                    includes.lookups.extend(lookup);
                }
                LineKind::Text { .. } => {}
            }
        }
        includes
    }

    /// Whether each file that was read can be found by the name that the output gives it.
    pub(crate) fn are_all_known(&self) -> bool {
        !self.entered.is_empty() && self.entered.iter().all(|path| path.is_file())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_name_is_looked_for_beside_the_real_file() {
        let output = "# 0 \"src/k.cu\"\n# 0 \"<built-in>\"\n# 1 \"src/k.cu\"\n#include <a.h>\n\
            # 1 \"lib/a.h\" 1\n# 7 \"made/up.y\"\n#include \"b.h\"\n# 2 \"src/k.cu\" 2\n\
            #include \"c.h\" /* clang -E -dI */\n";
        let includes = Includes::read(output.as_bytes());
        assert_eq!(includes.entered, ["src/k.cu", "lib/a.h"].map(PathBuf::from));
        let lookups = includes.lookups.iter();
        let first_tried = lookups.map(Lookup::first_place);
        assert_eq!(
            Vec::from_iter(first_tried),
            [None, Some("lib/b.h".into()), Some("src/c.h".into())]
        );
    }
}
