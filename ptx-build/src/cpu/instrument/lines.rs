//! Reads the source lines of instructions from a module's debug information.

use super::syntax::number_after;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// As LLVM escapes it.
    pub(super) file: &'a str,
    pub(super) line: usize,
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

    /// Where an instruction or function is in the user's code. For what was inlined from our
    /// headers or the C++ library's, that is the call.
    pub(super) fn place(&self, text: &str) -> Option<Place<'a>> {
        let mut location = self.node(text, "!dbg !")?;
        loop {
            let scope = self.node(location, "scope: !").unwrap_or(location);
            let file = self.node(scope, "file: !")?.split('"').nth(1)?;
            let line = number_after(location, "line: ")?;
            let is_library = file.starts_with("ptx-build/include") || file.contains("/c++/");
            match self.node(location, "inlinedAt: !") {
                Some(call) if is_library || line == 0 => location = call,
                // Code that the optimiser has merged has the line 0.
                _ => return (line > 0).then_some(Place { file, line }),
            }
        }
    }

    fn node(&self, text: &str, label: &str) -> Option<&'a str> {
        self.0.get(&number_after(text, label)?).copied()
    }
}
