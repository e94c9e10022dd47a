//! The table of nvcc's options that matter to a build, and the one parser of its command line.

use {Role::*, Syntax::*};

/// What an option means to a build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// It would undo our own options. The text is the remedy.
    Reserved(&'static str),
    /// It asks nvcc itself for files or reports, which nvcc never gets to write.
    NoEffect,
    /// It changes how nvcc works or what it says, and never the code.
    Neutral,
    HostCompiler,
    CudaRuntime,
    LibraryDirs,
    Language,
    OptionFiles,
    Standard,
    DefaultStream,
    /// It tells whether `a * b + c` may be one operation.
    Contraction,
    /// The preprocessor gets each item of its list after the same short name.
    Preprocessor(&'static str),
    /// It defines this macro.
    Defines(&'static str),
    /// Its value goes to the host compiler.
    HostOptions,
    /// It is not in the table, or it is no option.
    Other,
}

/// How an option takes its value.
#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// It has none.
    Switch,
    /// After `=`, or as the next word.
    Value,
    /// Also straight after the short name, as in `-DNDEBUG`.
    Joined,
    /// The same, but only for digits, since other options start like `-t4` too.
    JoinedNumber,
}

const TARGETS: Role = Reserved("use `archs`");
const LINKING: Role = Reserved("use `relocatable` and `link_time_optimization`");
const OUTPUT: Role = Reserved("remove it, since ptx-build chooses the output files");
const NO_CODE: Role = Reserved("remove it, since it stops nvcc from generating code");
const LAMBDAS: Role = Defines("__CUDACC_EXTENDED_LAMBDA__");

/// Each option's long name, short name, syntax and role. The names are those of `nvcc --help`.
#[rustfmt::skip]
const OPTIONS: &[(&str, &str, Syntax, Role)] = &[
    ("--gpu-architecture", "-arch", Value, TARGETS),
    ("--gpu-code", "-code", Value, TARGETS),
    ("--generate-code", "-gencode", Value, TARGETS),
    ("--relocatable-device-code", "-rdc", Value, LINKING),
    ("--device-c", "-dc", Switch, LINKING),
    ("--device-link", "-dlink", Switch, LINKING),
    ("--dlink-time-opt", "-dlto", Switch, LINKING),
    ("--lto", "-lto", Switch, LINKING),
    ("--gen-opt-lto", "-gen-opt-lto", Switch, LINKING),
    ("--output-file", "-o", Value, OUTPUT),
    ("--output-directory", "-odir", Value, OUTPUT),
    ("--compile", "-c", Switch, OUTPUT),
    ("--cuda", "-cuda", Switch, OUTPUT),
    ("--cubin", "-cubin", Switch, OUTPUT),
    ("--fatbin", "-fatbin", Switch, OUTPUT),
    ("--ptx", "-ptx", Switch, OUTPUT),
    ("--optix-ir", "-optix-ir", Switch, OUTPUT),
    ("--ltoir", "-ltoir", Switch, OUTPUT),
    ("--preprocess", "-E", Switch, OUTPUT),
    ("--device-w", "-dw", Switch, OUTPUT),
    ("--link", "-link", Switch, OUTPUT),
    ("--lib", "-lib", Switch, OUTPUT),
    ("--run", "-run", Switch, OUTPUT),
    ("--clean-targets", "-clean", Switch, OUTPUT),
    ("--generate-dependencies", "-M", Switch, OUTPUT),
    ("--generate-nonsystem-dependencies", "-MM", Switch, OUTPUT),
    ("--generate-dependencies-with-compile", "-MD", Switch, OUTPUT),
    ("--generate-nonsystem-dependencies-with-compile", "-MMD", Switch, OUTPUT),
    ("--dependency-output", "-MF", Value, OUTPUT),
    ("--help", "-h", Switch, NO_CODE),
    ("--version", "-V", Switch, NO_CODE),
    ("--list-gpu-code", "-code-ls", Switch, NO_CODE),
    ("--list-gpu-arch", "-arch-ls", Switch, NO_CODE),
    ("--fdevice-syntax-only", "-fdevice-syntax-only", Switch, NO_CODE),
    ("--dont-use-profile", "-noprof", Switch, Reserved("use `toolkit_dir`")),
    ("--keep", "-keep", Switch, NoEffect),
    ("--keep-dir", "-keep-dir", Value, NoEffect),
    ("--save-temps", "-save-temps", Switch, NoEffect),
    ("--objdir-as-tempdir", "-objtemp", Switch, NoEffect),
    ("--time", "-time", Value, NoEffect),
    ("--fdevice-time-trace", "-fdevice-time-trace", Value, NoEffect),
    ("--verbose", "-v", Switch, NoEffect),
    ("--dryrun", "-dryrun", Switch, NoEffect),
    ("--threads", "-t", JoinedNumber, Neutral),
    ("--jobserver", "-jobserver", Switch, Neutral),
    ("--allow-unsupported-compiler", "-allow-unsupported-compiler", Switch, Neutral),
    ("--use-local-env", "-use-local-env", Switch, Neutral),
    ("--resource-usage", "-res-usage", Switch, Neutral),
    ("--disable-warnings", "-w", Switch, Neutral),
    ("--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets", Switch, Neutral),
    ("--Wno-deprecated-declarations", "-Wno-deprecated-declarations", Switch, Neutral),
    ("--diag-suppress", "-diag-suppress", Value, Neutral),
    ("--diag-warn", "-diag-warn", Value, Neutral),
    ("--compiler-bindir", "-ccbin", Value, HostCompiler),
    ("--cudart", "-cudart", Value, CudaRuntime),
    ("--library-path", "-L", Joined, LibraryDirs),
    ("--x", "-x", Value, Language),
    ("--options-file", "-optf", Value, OptionFiles),
    ("--std", "-std", Value, Standard),
    ("--define-macro", "-D", Joined, Preprocessor("-D")),
    ("--undefine-macro", "-U", Joined, Preprocessor("-U")),
    ("--include-path", "-I", Joined, Preprocessor("-I")),
    ("--system-include", "-isystem", Value, Preprocessor("-isystem")),
    ("--pre-include", "-include", Value, Preprocessor("-include")),
    ("--expt-relaxed-constexpr", "-expt-relaxed-constexpr", Switch, Defines("__CUDACC_RELAXED_CONSTEXPR__")),
    ("--extended-lambda", "-extended-lambda", Switch, LAMBDAS),
    ("--expt-extended-lambda", "-expt-extended-lambda", Switch, LAMBDAS),
    ("--device-debug", "-G", Switch, Defines("__CUDACC_DEBUG__")),
    ("--extensible-whole-program", "-ewp", Switch, Defines("__CUDACC_EWP__")),
    ("--default-stream", "-default-stream", Value, DefaultStream),
    ("--fmad", "-fmad", Value, Contraction),
    ("--compiler-options", "-Xcompiler", Value, HostOptions),
];

/// One option with its value, or one word that is no option.
#[derive(Debug)]
pub(super) struct Flag {
    pub(super) role: Role,
    /// Its one or two words, as they were written.
    pub(super) words: Vec<String>,
    /// It is empty for a switch.
    pub(super) value: String,
}

impl Flag {
    /// The items of its value, which ends one at each comma that is neither escaped nor quoted.
    pub(super) fn items(&self) -> Vec<String> {
        let mut items = Vec::new();
        let mut item = String::new();
        let mut is_quoted = false;
        let mut characters = self.value.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' if !cfg!(windows) => item.extend(characters.next()),
                ',' if !is_quoted => items.push(std::mem::take(&mut item)),
                _ => item.push(character),
            }
            is_quoted ^= character == '"';
        }
        items.push(item);
        items
    }
}

/// Sorts words into options. A mistake in them is left for nvcc to report.
pub(super) fn parse(words: &[String]) -> Vec<Flag> {
    let mut flags = Vec::new();
    let mut rest = words.iter();
    while let Some(word) = rest.next() {
        let (syntax, role, attached) = look_up(word);
        let mut words = vec![word.clone()];
        if syntax != Switch && attached.is_none() {
            words.extend(rest.next().cloned());
        }
        let value = attached.or(words.get(1).map(String::as_str));
        let value = value.unwrap_or_default().to_owned();
        flags.push(Flag { role, words, value });
    }
    flags
}

/// The syntax and role of the option that `word` names, and the value that the word holds.
fn look_up(word: &str) -> (Syntax, Role, Option<&str>) {
    let (name, attached) = match word.split_once(['=', ' ']) {
        Some((name, value)) => (name, Some(value)),
        None => (word, None),
    };
    for &(long, short, syntax, role) in OPTIONS {
        if name == long || name == short {
            return (syntax, role, attached);
        }
        if let Some(joined) = word.strip_prefix(short)
            && (syntax == Joined || syntax == JoinedNumber && joined.parse::<u32>().is_ok())
        {
            return (syntax, role, Some(joined));
        }
    }
    // Each of nvcc's tools has such a pair of options, whose value belongs to that tool.
    let forwards = name.starts_with("-X") || name.starts_with("--") && name.ends_with("-options");
    (if forwards { Value } else { Switch }, Other, attached)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_role_and_the_value() {
        for (line, role, value) in [
            ("-DA=1", Preprocessor("-D"), "A=1"),
            ("-D=A=1", Preprocessor("-D"), "A=1"),
            ("-D -o", Preprocessor("-D"), "-o"),
            ("--define-macro A", Preprocessor("-D"), "A"),
            ("-t4", Neutral, "4"),
            ("-time=t.csv", NoEffect, "t.csv"),
            ("-target-dir=x", Other, "x"),
            ("-Xptxas -v", Other, "-v"),
            ("--nvlink-options -w", Other, "-w"),
            ("-arch sm_80", TARGETS, "sm_80"),
            ("-ccbin", HostCompiler, ""),
        ] {
            let flags = parse(&Vec::from_iter(line.split(' ').map(String::from)));
            let [flag] = &flags[..] else {
                panic!("`{line}` gives {flags:?}");
            };
            assert_eq!((flag.role, &*flag.value), (role, value), "{line}");
            assert_eq!(flag.words.join(" "), line);
        }
    }
}
