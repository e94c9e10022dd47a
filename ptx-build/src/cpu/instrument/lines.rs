//! Reads the source lines of instructions from a module's debug information.

use super::syntax::number_after;
use std::collections::HashMap;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Place<'a> {
    /// As LLVM escapes it.
    pub(super) file: &'a str,
    pub(super) line: usize,
    pub(super) column: usize,
}

/// The module's metadata by number.
pub(super) struct Lines<'a>(HashMap<usize, &'a str>);

impl<'a> Lines<'a> {
    pub(super) fn of(module: &'a str) -> Self {
        let node = |line: &'a str| {
            let (number, node) = line.strip_prefix('!')?.split_once(' ')?;
            Some((number.parse().ok()?, node))
        };
        Self(module.lines().filter_map(node).collect())
    }

    /// Where an instruction is in the user's code. For what was inlined from our headers or the C++
    /// library's, that is the call.
    pub(super) fn place(&self, instruction: &str) -> Option<Place<'a>> {
        let mut location = self.node(instruction, "!dbg !")?;
        loop {
            let place = Place {
                file: self.file(location)?,
                line: number_after(location, "line: ")?,
                column: number_after(location, "column: ").unwrap_or(0),
            };
            match self.node(location, "inlinedAt: !") {
                Some(call) if is_librarys(place.file) || place.line == 0 => location = call,
                // Code that the optimiser has merged has the line 0.
                _ => return (place.line > 0).then_some(place),
            }
        }
    }

    pub(super) fn is_from_library(&self, instruction: &str) -> bool {
        let location = self.node(instruction, "!dbg !");
        location
            .and_then(|it| self.file(it))
            .is_some_and(is_librarys)
    }

    fn file(&self, location: &str) -> Option<&'a str> {
        let scope = self.node(location, "scope: !")?;
        self.node(scope, "file: !")?.split('"').nth(1)
    }

    fn node(&self, text: &str, label: &str) -> Option<&'a str> {
        self.0.get(&number_after(text, label)?).copied()
    }
}

fn is_librarys(file: &str) -> bool {
    file.starts_with("ptx-build/include") || file.contains("/c++/")
}
