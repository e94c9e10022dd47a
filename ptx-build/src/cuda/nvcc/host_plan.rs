//! The part of nvcc's plan for `-c` that makes host code.

use super::step::Step;
use crate::{exec::Script, plan::Config};
use std::{ffi::OsString, path::PathBuf};

/// The options by which nvcc tells a linker where the toolkit's libraries are.
const LIBRARY_DIR_OPTIONS: [&str; 2] = ["-L", "/LIBPATH:"];

/// How nvcc would compile a file's host code.
#[derive(Debug)]
pub(crate) struct HostPlan {
    pub(crate) preprocess: Step,
    /// Where users' `-I` and `-D` go in the arguments of `preprocess`.
    pub(super) includes_position: usize,
    /// cudafe++, which takes the device code out and turns `<<<…>>>` into calls.
    pub(crate) translate: Step,
    pub(crate) compile: Step,
    /// Where nvcc would have the linker look for the CUDA runtime.
    pub(crate) library_dirs: Vec<PathBuf>,
}

impl HostPlan {
    /// The options of `preprocess`, with the build's include directories and defines.
    pub(crate) fn preprocessor_args(&self, script: &Script, config: &Config) -> Vec<OsString> {
        let mut args = Vec::from_iter(self.preprocess.args.iter().map(OsString::from));
        let at = self.includes_position;
        args.splice(at..at, config.includes_and_defines(script));
        args
    }
}

/// The directories among the words of nvcc's variable `LIBRARIES`.
pub(super) fn library_dirs(words: &[String]) -> Vec<PathBuf> {
    let dir_of = |word: &String| {
        let mut options = LIBRARY_DIR_OPTIONS.iter();
        options.find_map(|option| Some(PathBuf::from(word.strip_prefix(option)?)))
    };
    words.iter().filter_map(dir_of).collect()
}
