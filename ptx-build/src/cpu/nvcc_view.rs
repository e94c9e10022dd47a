//! The flags and macros with which nvcc preprocesses device code, less the toolkit's own headers.

use crate::{
    error::Result,
    exec::Script,
    plan::{Config, Flags, expand_option_files},
};
use ptx_manifest::{Arch, Module, Version};
use ptx_toolkit::path_from_bytes;
use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

/// The options of a C++ compiler that steer its preprocessor and take a value.
const PREPROCESSOR_OPTIONS: [&str; 8] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
];

/// Those of cl.exe, without their dash or slash, and each as GCC spells it.
const MSVC_SPELLINGS: [(&str, &str); 6] = [
    ("D", "-D"),
    ("U", "-U"),
    ("I", "-I"),
    ("FI", "-include"),
    ("J", "-funsigned-char"),
    ("std:", "-std="),
];

/// nvcc's options that take a list, each with the C++ compiler's option for one entry of it.
const LIST_OPTIONS: [(&str, &str, &str); 6] = [
    ("-D", "--define-macro", "-D"),
    ("-U", "--undefine-macro", "-U"),
    ("-I", "--include-path", "-I"),
    ("-isystem", "--system-include", "-isystem"),
    ("-include", "--pre-include", "-include"),
    ("-Xcompiler", "--compiler-options", ""),
];

/// nvcc's switches that define a macro, without their dashes.
const MACRO_SWITCHES: [(&str, &str); 5] = [
    ("expt-relaxed-constexpr", "__CUDACC_RELAXED_CONSTEXPR__"),
    ("extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"),
    ("expt-extended-lambda", "__CUDACC_EXTENDED_LAMBDA__"),
    ("G", "__CUDACC_DEBUG__"),
    ("device-debug", "__CUDACC_DEBUG__"),
];

/// What the CPU's compiler is told, so that it reads a source as nvcc does.
#[derive(Debug, Default, PartialEq)]
pub(super) struct NvccView {
    /// The macros and the search path.
    pub(super) args: Vec<OsString>,
    /// The options that name a file to read before the source.
    pub(super) first_files: Vec<OsString>,
    /// The options for the language, which the compiler needs too.
    pub(super) language: Vec<OsString>,
}

impl NvccView {
    /// Picks from the arguments that nvcc gives its preprocessor.
    pub(super) fn of_plan(script: &Script, planned: Vec<OsString>) -> Result<Self> {
        let mut view = Self::default();
        // Our headers need C++17.
        let mut standard = "17".to_owned();
        let mut system_dirs = Vec::new();
        let mut words = expand_option_files(script, planned)?.into_iter();
        while let Some(mut word) = words.next() {
            if cfg!(windows) {
                word = in_gnu_spelling(word);
            }
            let text = word.to_string_lossy();
            if let Some((_, year)) = text
                .strip_prefix("-std=")
                .and_then(|name| name.split_once("++"))
            {
                standard = if year.starts_with('2') { year } else { "17" }.to_owned();
            } else if let Some(option) = PREPROCESSOR_OPTIONS
                .into_iter()
                .find(|option| text.starts_with(option))
            {
                let value = match &word.as_encoded_bytes()[option.len()..] {
                    [] => words.next().unwrap_or_default(),
                    attached => path_from_bytes(attached).into(),
                };
                match option {
                    "-include" if value == "cuda_runtime.h" => {}
                    "-include" | "-imacros" => view.first_files.extend([option.into(), value]),
                    "-D" if announces_special_instructions(&value) => {}
                    "-D" | "-U" => view.args.extend([option.into(), value]),
                    _ if holds_toolkit_headers(&script.root.join(&value)) => {}
                    // Only the compiler's own headers and ours may count as the system's.
                    "-isystem" => system_dirs.extend(["-I".into(), value]),
                    _ => view.args.extend([option.into(), value]),
                }
            }
        }
        view.args.extend(system_dirs);
        view.language.push(format!("-std=gnu++{standard}").into());
        Ok(view)
    }

    /// Does what nvcc would, for a module from a bundle, where there may be no nvcc to ask.
    pub(super) fn without_nvcc(script: &Script, config: &Config, module: &Module) -> Result<Self> {
        let mut planned = Vec::from_iter(built_in_macros(module).into_iter().map(OsString::from));
        planned.extend(config.includes_and_defines(script));
        let mut flags = config.options.compiler_flags();
        flags.extend(Flags::read(script, config)?.words);
        planned.extend(translate(&flags).into_iter().map(OsString::from));
        Self::of_plan(script, planned)
    }
}

/// An option of cl.exe as GCC has it.
fn in_gnu_spelling(word: OsString) -> OsString {
    let Some(option) = word.to_str().and_then(|text| text.strip_prefix(['-', '/'])) else {
        return word;
    };
    let respelled = MSVC_SPELLINGS
        .iter()
        .find_map(|(msvc, gnu)| Some(format!("{gnu}{}", option.strip_prefix(msvc)?)));
    respelled.map_or(word, OsString::from)
}

/// The macros of `a` and `f` targets guard inline PTX, so a CPU takes the plain target's branch.
fn announces_special_instructions(define: &OsStr) -> bool {
    let starts = [
        "__CUDA_ARCH_FEAT_",
        "__CUDA_ARCH_SPECIFIC__",
        "__CUDA_ARCH_FAMILY_SPECIFIC__",
    ];
    let define = define.as_encoded_bytes();
    starts
        .iter()
        .any(|start| define.starts_with(start.as_bytes()))
}

/// Our headers stand in for these, also where the user names their directory.
fn holds_toolkit_headers(dir: &Path) -> bool {
    dir.join("cuda_runtime.h").is_file() || dir.join("cuda/std/limits").is_file()
}

fn built_in_macros(module: &Module) -> Vec<String> {
    // A bundle from before the toolkit was recorded still tells its major version.
    let oldest_driver = module.fatbin.as_ref().map(|fatbin| fatbin.min_driver);
    let toolkit = module
        .toolkit
        .or(oldest_driver)
        .unwrap_or(Version::new(12, 0));
    let mut macros = vec![
        "-D__CUDACC__".to_owned(),
        "-D__NVCC__".to_owned(),
        format!("-D__CUDACC_VER_MAJOR__={}", toolkit.major()),
        format!("-D__CUDACC_VER_MINOR__={}", toolkit.minor()),
        format!("-D__CUDA_API_VER_MAJOR__={}", toolkit.major()),
        format!("-D__CUDA_API_VER_MINOR__={}", toolkit.minor()),
    ];
    let number = |arch: &Arch| (arch.major() * 100 + arch.minor() * 10).to_string();
    let mut numbers = Vec::from_iter(module.read_for.iter().map(number));
    numbers.dedup();
    macros.push(format!("-D__CUDA_ARCH_LIST__={}", numbers.join(",")));
    if let Some(arch) = module.read_for.last() {
        macros.push(format!("-D__CUDA_ARCH__={}", number(arch)));
    }
    macros
}

/// Turns nvcc's flags into those that it hands to the preprocessor.
fn translate(flags: &[String]) -> Vec<String> {
    let mut translated = Vec::new();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let mut value_of = |short: &str, long: &str| {
            let rest = flag.strip_prefix(long).or(flag.strip_prefix(short))?;
            match rest {
                "" => flags.next().map(String::as_str),
                _ => Some(rest.strip_prefix('=').unwrap_or(rest)),
            }
        };
        if let Some(standard) = value_of("-std", "--std") {
            translated.push(format!("-std={standard}"));
        }
        for (short, long, option) in LIST_OPTIONS {
            for entry in value_of(short, long).map(split_list).unwrap_or_default() {
                match option {
                    "" => translated.extend(entry.split_whitespace().map(String::from)),
                    _ => translated.extend([option.to_owned(), entry]),
                }
            }
        }
        let switch = MACRO_SWITCHES
            .iter()
            .find(|(name, _)| *name == flag.trim_start_matches('-'));
        translated.extend(switch.map(|(_, name)| format!("-D{name}")));
    }
    translated
}

/// Splits at each comma that is neither escaped nor between quotes.
fn split_list(list: &str) -> Vec<String> {
    let mut entries = Vec::new();
    let mut entry = String::new();
    let mut is_quoted = false;
    let mut characters = list.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' if !cfg!(windows) => entry.extend(characters.next()),
            ',' if !is_quoted => entries.push(std::mem::take(&mut entry)),
            _ => entry.push(character),
        }
        is_quoted ^= character == '"';
    }
    entries.push(entry);
    entries
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn nvccs_spellings_become_the_preprocessors() {
        let flags = "--define-macro=A=2 -DZ=0,B=2 -U C --pre-include a.h,b.h -Xcompiler -O2,-DE \
                     --std c++20 -Iinc --expt-relaxed-constexpr --use_fast_math";
        let flags = Vec::from_iter(flags.split_whitespace().map(String::from));
        assert_eq!(
            translate(&flags).join(" "),
            "-D A=2 -D Z=0 -D B=2 -U C -include a.h -include b.h -O2 -DE -std=c++20 -I inc \
             -D__CUDACC_RELAXED_CONSTEXPR__"
        );
    }
}
