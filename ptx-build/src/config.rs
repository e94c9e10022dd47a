//! What a [`Build`](crate::Build) has been told.

use crate::{
    cargo::Script,
    error::{Error, Result},
    toolkit::as_argument,
};
use ptx_toolkit::Options;
use std::{ffi::OsString, path::PathBuf};

/// How images are compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// `Balance` with toolkit 13 and later; with toolkit 12, what its oldest driver can read.
    #[default]
    Auto,
    /// Not at all.
    None,
    /// For the fastest load.
    Speed,
    /// About half the size of `Speed`. Needs toolkit 12.8 and driver 550.
    Balance,
    /// Smaller still, and much slower to build. Needs toolkit 12.8 and driver 550.
    Size,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) dirs: Vec<PathBuf>,
    pub(crate) excludes: Vec<String>,
    pub(crate) name: Option<String>,
    pub(crate) includes: Vec<PathBuf>,
    /// Each is `NAME` or `NAME=value`.
    pub(crate) defines: Vec<String>,
    pub(crate) flags: Vec<String>,
    pub(crate) instances: Vec<String>,
    pub(crate) archs: Option<Vec<String>>,
    pub(crate) min_arch: Option<String>,
    pub(crate) also_archs: Vec<String>,
    pub(crate) no_ptx_fallback: bool,
    pub(crate) options: Options,
    pub(crate) compression: Compression,
    pub(crate) relocatable: bool,
    pub(crate) lto: bool,
    pub(crate) toolkit_dir: Option<PathBuf>,
    pub(crate) host_compiler: Option<PathBuf>,
    pub(crate) prebuilt: Option<PathBuf>,
    pub(crate) cpu: bool,
    pub(crate) cpu_options: crate::CpuOptions,
    pub(crate) deny_spills: bool,
    pub(crate) register_budget: Option<u32>,
    pub(crate) size_budget: Option<u64>,
}

/// The flags of nvcc that would undo our own, each with what to do instead.
const RESERVED_FLAGS: [(&str, &str); 5] = [
    (
        "arch gpu-architecture code gpu-code gencode generate-code",
        "use `archs`",
    ),
    ("ccbin compiler-bindir", "use `host_compiler`"),
    (
        "rdc relocatable-device-code dc device-c dlink device-link dlto lto dlink-time-opt",
        "use `relocatable` and `link_time_optimization`",
    ),
    (
        "optf options-file",
        "pass its options one by one, so that changes are noticed",
    ),
    (
        "o output-file odir output-directory c compile ptx cubin fatbin E preprocess M MM MD MMD MF lib run",
        "drop it, as the build decides what is written",
    ),
];

impl Config {
    /// The include folders and defines, as a C++ compiler takes them.
    pub(crate) fn search_flags(&self, script: &Script) -> Vec<OsString> {
        let include = |dir: &PathBuf| {
            OsString::from_iter([
                "-I".as_ref(),
                as_argument(&script.relative(dir)).as_os_str(),
            ])
        };
        self.includes
            .iter()
            .map(include)
            .chain(
                self.defines
                    .iter()
                    .map(|define| format!("-D{define}").into()),
            )
            .collect()
    }

    /// Those of the raw flags that any C++ preprocessor takes.
    pub(crate) fn preprocessor_flags(&self) -> impl Iterator<Item = &String> {
        let previous = [""]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str));
        let is_wanted = |(flag, previous): &(&String, &str)| {
            ["-I", "-D", "-U"]
                .iter()
                .any(|known| flag.starts_with(known) || previous == known)
        };
        self.flags
            .iter()
            .zip(previous)
            .filter(is_wanted)
            .map(|(flag, _)| flag)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.cpu && self.relocatable {
            return Err(Error::input(
                "`cpu` compiles each file alone, so it cannot be combined with `relocatable`",
            ));
        }
        self.options.validate().map_err(Error::input)?;
        if self.lto && !self.relocatable {
            return Err(Error::input(
                "`link_time_optimization` works across files; add `.relocatable(true)`",
            ));
        }
        for define in &self.defines {
            let name = define.split(['=', '(']).next().unwrap_or_default();
            let is_identifier = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            if !is_identifier || define.contains(['\n', '\r', '\0']) {
                return Err(Error::input(format!(
                    "the define {define:?} is wrong: it takes a macro's name and a value of one line"
                )));
            }
        }
        for instance in &self.instances {
            if !instance.contains('<')
                || !instance.trim_end().ends_with('>')
                || instance.contains(['\n', '\r', ';', '#'])
            {
                return Err(Error::input(format!(
                    "cannot instantiate {instance:?}: write it like `reduce::sum<float, 256>`"
                )));
            }
        }
        // The word after `-Xptxas` and its like belongs to another tool.
        let forwards = |flag: &str| {
            !flag.contains('=') && (flag.starts_with("-X") || flag.ends_with("-options"))
        };
        let previous = [""]
            .into_iter()
            .chain(self.flags.iter().map(String::as_str));
        for (flag, _) in self
            .flags
            .iter()
            .zip(previous)
            .filter(|(flag, previous)| flag.starts_with('-') && !forwards(previous))
        {
            let name = flag
                .trim_start_matches('-')
                .split(['=', ' '])
                .next()
                .unwrap_or_default();
            if let Some((_, remedy)) = RESERVED_FLAGS
                .iter()
                .find(|(names, _)| names.split(' ').any(|reserved| reserved == name))
            {
                return Err(Error::input(format!(
                    "the flag `{flag}` cannot be passed on: {remedy}"
                )));
            }
        }
        Ok(())
    }
}
