//! Finds Visual Studio as rustc does, so that no developer prompt is needed.

use crate::exec::Script;
use ptx_toolkit::Env;
use std::{
    env::{consts::ARCH, join_paths, split_paths},
    ffi::OsString,
    path::{Path, PathBuf},
};

/// cl.exe lies this many levels below its toolset's directory, as in `bin/Hostx64/x64/cl.exe`.
const DEPTH_IN_TOOLSET: usize = 4;

/// A cl.exe, and the variables that it and nvcc need.
pub(super) struct Msvc {
    pub(super) program: PathBuf,
    pub(super) env: Vec<(OsString, OsString)>,
}

impl Msvc {
    /// The developer prompt's compiler, or else the newest that is installed.
    pub(super) fn find() -> Option<Self> {
        // CUDA has no 32-bit host, even where Rust's toolchain is one.
        let processor = if ARCH == "aarch64" { ARCH } else { "x86_64" };
        let tool = cc::windows_registry::find_tool(processor, "cl.exe")?;
        let env = tool
            .get_envs()
            .map(|(name, value)| (name.into(), value.into()));
        Some(Self {
            program: tool.path().into(),
            env: env.collect(),
        })
    }

    /// Changes to another cl.exe, or to the one in a directory. The Windows SDK stays the same.
    pub(super) fn choose(&mut self, script: &Script, chosen: &Path) {
        let mut program = chosen.to_owned();
        if program.is_dir() {
            program.push("cl.exe");
        }
        // nvcc refuses a compiler that is not also the first in PATH.
        self.put_first("PATH", program.parent(), Env::unwatched("PATH"));
        // Each toolset's headers refuse to be read by an older compiler.
        let toolset = program.ancestors().nth(DEPTH_IN_TOOLSET);
        let headers = toolset.map(|dir| dir.join("include"));
        self.put_first("INCLUDE", headers.as_deref(), script.env.get("INCLUDE"));
        self.program = program;
    }

    /// Puts a directory at the start of a list, which is `inherited` unless we have set it.
    fn put_first(&mut self, name: &str, dir: Option<&Path>, inherited: Option<OsString>) {
        let ours = self.env.iter().rfind(|(known, _)| known == name);
        let list = ours.map(|(_, list)| list.clone()).or(inherited);
        let first = dir.filter(|dir| dir.is_dir()).map(PathBuf::from);
        let dirs = first.into_iter().chain(list.iter().flat_map(split_paths));
        if let Ok(list) = join_paths(dirs) {
            self.env.push((name.into(), list));
        }
    }
}
