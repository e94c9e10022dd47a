//! Has Cargo notice when a program would behave differently.

use super::cargo::Script;
use ptx_manifest::decode_text;
use std::{collections::BTreeSet, fs::File, io::Read, path::Path};

/// A wrapper is a short script, so no more than this is read of any program.
const LONGEST_SCRIPT: u64 = 64 << 10;
/// These differ between an editor and a terminal, so watching them would rebuild all the time.
const SHELL_VARIABLES: [&str; 6] = ["PATH", "LD_LIBRARY_PATH", "PWD", "OLDPWD", "SHLVL", "_"];

/// Watches the program and, if it is a script, the variables that it expands.
///
/// No cache key relies on this. It only makes Cargo run the build script, which then asks the
/// program what it does now.
pub(crate) fn watch(script: &Script, program: &Path) {
    script.watch(program);
    let mut bytes = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(LONGEST_SCRIPT).read_to_end(&mut bytes));
    if bytes.starts_with(b"#!") {
        for name in expanded_variables(&decode_text(&bytes)) {
            script.instruct("rerun-if-env-changed", name);
        }
    }
}

/// The names in capitals that follow `$` or `${`.
fn expanded_variables(text: &str) -> BTreeSet<&str> {
    let names = text.split('$').skip(1).filter_map(|rest| {
        let mut words = rest
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.next()
    });
    names
        .filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_'))
        .filter(|name| !SHELL_VARIABLES.contains(name))
        .collect()
}
