//! The raw flags that reach nvcc: a build's own, those of variables, and those in option files.

use super::{config::Config, option_files};
use crate::{
    error::{Error, Result},
    exec::Script,
};
use std::path::PathBuf;

/// The variables whose words nvcc takes before and after its arguments.
const PREPEND_VARIABLE: &str = "NVCC_PREPEND_FLAGS";
const APPEND_VARIABLE: &str = "NVCC_APPEND_FLAGS";
pub(crate) const FLAG_VARIABLES: [&str; 2] = [PREPEND_VARIABLE, APPEND_VARIABLE];
/// The variables whose words nvcc hands to one of its tools.
pub(crate) const TOOL_VARIABLES: [&str; 7] = [
    "CUDAFE_FLAGS",
    "NVVM_FLAGS",
    "OCG_FLAGS",
    "PTXAS_FLAGS",
    "NVLINK_FLAGS",
    "INCLUDES",
    "SYSTEM_INCLUDES",
];

/// How NVIDIA's tools spell the option that names files of more options.
pub(crate) const OPTIONS_FILE: [&str; 2] = ["--options-file", "-optf"];

/// Options of nvcc that would undo our own.
struct Reserved {
    /// Their long and short names, without dashes and separated by spaces.
    names: &'static str,
    remedy: &'static str,
}

const HOST_COMPILER: Reserved = Reserved {
    names: "ccbin compiler-bindir",
    remedy: "use `host_compiler`",
};

const RESERVED: [Reserved; 5] = [
    Reserved {
        names: "arch gpu-architecture code gpu-code gencode generate-code",
        remedy: "use `archs`",
    },
    Reserved {
        names: "rdc relocatable-device-code dc device-c dlink device-link dlto lto dlink-time-opt \
                gen-opt-lto",
        remedy: "use `relocatable` and `link_time_optimization`",
    },
    Reserved {
        names: "o output-file odir output-directory c compile ptx cubin fatbin E preprocess cuda \
                optix-ir ltoir dw device-w link lib run clean clean-targets \
                M generate-dependencies MM generate-nonsystem-dependencies \
                MD generate-dependencies-with-compile \
                MMD generate-nonsystem-dependencies-with-compile MF dependency-output",
        remedy: "remove it, since ptx-build chooses the output files",
    },
    Reserved {
        names: "h help V version code-ls list-gpu-code arch-ls list-gpu-arch fdevice-syntax-only",
        remedy: "remove it, since it stops nvcc from generating code",
    },
    Reserved {
        names: "noprof dont-use-profile",
        remedy: "use `toolkit_dir`",
    },
];

/// Options that ask nvcc itself for files or reports, which it never gets to write.
const WITHOUT_EFFECT: &str =
    "keep keep-dir save-temps time fdevice-time-trace v verbose dryrun objtemp objdir-as-tempdir";

/// Options that change how nvcc works or what it says, and never the code. Those in the second
/// list take a value.
const NEUTRAL_SWITCHES: &str = "allow-unsupported-compiler jobserver use-local-env w \
    disable-warnings Wno-deprecated-gpu-targets Wno-deprecated-declarations res-usage resource-usage";
const NEUTRAL_WITH_VALUE: &str = "t threads ccbin compiler-bindir diag-suppress diag-warn";

/// All the raw flags of one build.
#[derive(Debug, Default)]
pub(crate) struct Flags {
    /// What nvcc reads, in its order and with its option files expanded.
    pub(crate) words: Vec<String>,
    /// The words in the option files of the tools that nvcc runs.
    pub(crate) tool_words: Vec<String>,
    /// The option files of nvcc and of its tools.
    pub(crate) files: Vec<PathBuf>,
    /// Those of the tools alone, which nvcc's plan only names.
    pub(crate) tool_files: Vec<PathBuf>,
}

/// Who reads an option file.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Nvcc,
    Tool,
}

impl Flags {
    /// Reads the flags, watches their files, and refuses those that cannot work.
    pub(crate) fn read(script: &Script, config: &Config) -> Result<Self> {
        let mut flags = Self::default();
        flags.add_variable(script, PREPEND_VARIABLE)?;
        flags.add(script, &config.flags, "")?;
        flags.add_variable(script, APPEND_VARIABLE)?;
        for name in TOOL_VARIABLES {
            flags.add_tool_files(script, &variable_words(script, name))?;
        }
        Ok(flags)
    }

    /// Whether one of nvcc's own options has one of these names, which spaces separate.
    pub(crate) fn has(&self, names: &str) -> bool {
        own_options(&self.words).any(|flag| is_among(flag, names))
    }

    /// The host compiler that the flags choose, if they do. The last choice counts.
    pub(crate) fn host_compiler(&self) -> Option<&str> {
        let flag = own_options(&self.words)
            .filter(|flag| is_among(flag, HOST_COMPILER.names))
            .last()?;
        if let Some((_, value)) = flag.split_once('=') {
            return Some(value);
        }
        let position = self.words.iter().rposition(|word| word == flag)?;
        self.words.get(position + 1).map(String::as_str)
    }

    fn add_variable(&mut self, script: &Script, name: &'static str) -> Result<()> {
        self.add(
            script,
            &variable_words(script, name),
            &format!(" in {name}"),
        )
    }

    /// `origin` continues the words "the flag `-x`" in messages.
    fn add(&mut self, script: &Script, words: &[String], origin: &str) -> Result<()> {
        for flag in own_options(words) {
            if let Some(reserved) = RESERVED.iter().find(|known| is_among(flag, known.names)) {
                return Err(refusal(flag, origin, reserved));
            }
            if is_among(flag, WITHOUT_EFFECT) {
                script.warn(&format!(
                    "the flag `{flag}`{origin} has no effect, \
                     since ptx-build runs nvcc's steps itself"
                ));
            }
        }

        let mut rest = words.iter();
        let mut previous = "";
        while let Some(word) = rest.next() {
            if is_own_option(word, previous) && is_among(word, "optf options-file") {
                let list = match word.split_once('=') {
                    Some((_, list)) => list,
                    None => rest.next().map_or("", String::as_str),
                };
                for path in list.split(',') {
                    self.add_file(script, path, Reader::Nvcc)?;
                }
            } else {
                self.words.push(word.clone());
            }
            previous = word;
        }
        self.add_tool_files(script, words)
    }

    /// Finds `@file` and `-optf=file` wherever they stand, as in `-Xcompiler=-O2,@file`.
    fn add_tool_files(&mut self, script: &Script, words: &[String]) -> Result<()> {
        let mut follows_option = false;
        for piece in words.iter().flat_map(|word| word.split([',', '=', ' '])) {
            let path = piece.strip_prefix('@').or(follows_option.then_some(piece));
            if let Some(path) = path.filter(|path| script.root.join(path).is_file()) {
                self.add_file(script, path, Reader::Tool)?;
            }
            follows_option = OPTIONS_FILE.contains(&piece);
        }
        Ok(())
    }

    fn add_file(&mut self, script: &Script, path: &str, reader: Reader) -> Result<()> {
        let path = script.relative(path.as_ref());
        // A file may name itself, which is for the tool to refuse.
        if self.files.contains(&path) {
            return Ok(());
        }
        let words = option_files::read(script, &path)?;
        let origin = format!(" in {}", path.display());
        self.files.push(path.clone());
        if reader == Reader::Nvcc {
            return self.add(script, &words, &origin);
        }
        self.tool_files.push(path);
        self.tool_words.extend_from_slice(&words);
        self.add_tool_files(script, &words)
    }
}

/// A variable may choose the host compiler, but a build has a method for that.
pub(super) fn refuse_host_compiler(flags: &[String]) -> Result<()> {
    match own_options(flags).find(|flag| is_among(flag, HOST_COMPILER.names)) {
        Some(flag) => Err(refusal(flag, "", &HOST_COMPILER)),
        None => Ok(()),
    }
}

/// Those words of a variable that can change the code.
pub(crate) fn shaping_words(script: &Script, variable: &'static str) -> Vec<String> {
    let mut words = variable_words(script, variable).into_iter();
    let mut shaping: Vec<String> = Vec::new();
    while let Some(word) = words.next() {
        let previous = shaping.last().map_or("", String::as_str);
        let is_own = FLAG_VARIABLES.contains(&variable) && is_own_option(&word, previous);
        let is_thread_count = word
            .strip_prefix("-t")
            .is_some_and(|count| count.parse::<u32>().is_ok());
        if is_own && is_among(&word, NEUTRAL_WITH_VALUE) {
            if !word.contains('=') {
                words.next();
            }
        } else if !(is_own && (is_thread_count || is_among(&word, NEUTRAL_SWITCHES))) {
            shaping.push(word);
        }
    }
    shaping
}

fn refusal(flag: &str, origin: &str, reserved: &Reserved) -> Error {
    let remedy = reserved.remedy;
    Error::input(format!(
        "the flag `{flag}`{origin} cannot be passed on: {remedy}"
    ))
}

fn variable_words(script: &Script, name: &'static str) -> Vec<String> {
    option_files::split(&script.env.text(name).unwrap_or_default())
}

/// The options that are meant for nvcc itself.
fn own_options(words: &[String]) -> impl Iterator<Item = &str> {
    let mut previous = "";
    words
        .iter()
        .map(String::as_str)
        .filter(move |word| is_own_option(word, std::mem::replace(&mut previous, word)))
}

/// The word after `-Xptxas`, `--compiler-options` and their like belongs to another tool.
fn is_own_option(word: &str, previous: &str) -> bool {
    let forwards = previous.starts_with("-X") || previous.ends_with("-options");
    word.starts_with('-') && (!forwards || previous.contains('='))
}

fn is_among(flag: &str, names: &str) -> bool {
    let name = flag.trim_start_matches('-').split(['=', ' ']).next();
    names.split_whitespace().any(|known| Some(known) == name)
}

/// The flags that any C++ preprocessor takes, with their values.
pub(super) fn for_preprocessor(flags: &[String]) -> Vec<&str> {
    const OPTIONS: [&str; 3] = ["-I", "-D", "-U"];
    let mut chosen = Vec::new();
    let mut previous = "";
    for flag in flags {
        if OPTIONS.contains(&previous) || OPTIONS.iter().any(|option| flag.starts_with(option)) {
            chosen.push(flag.as_str());
        }
        previous = flag;
    }
    chosen
}
