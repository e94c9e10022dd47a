//! The commands that `nvcc --dryrun` prints, made ready to run one by one.
//!
//! nvcc itself would run them through a shell, preprocess again for every change, and put the
//! source's absolute path into symbols. Users' paths and defines never reach it.

use super::{host::Host, words};
use crate::{config::Config, cuda::signatures::Abi};
use ptx_manifest::Arch;
use ptx_toolkit::{Env, Key, find_on_path};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

/// The stem of the made-up input, and so of every file that nvcc plans to write.
const UNIT: &str = "ptx_unit";
/// Shows where nvcc puts users' include folders.
const INCLUDES: &str = "-Iptx_includes";
/// Stands for the toolkit's folder while a command is split, whatever characters that has.
const HERE: &str = "\u{1}";
/// The variables that nvcc extends.
const SEARCH_PATHS: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// One tool with its options, less the names of inputs and outputs.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<String>,
    env: Vec<(OsString, OsString)>,
    identity: Key,
}

/// How to compile for one architecture.
#[derive(Debug)]
pub(crate) struct Recipe {
    pub(crate) preprocess: Step,
    /// Where users' `-I` and `-D` go in the arguments of `preprocess`.
    pub(crate) includes_at: usize,
    pub(crate) front: Step,
    pub(crate) assemble: Step,
    pub(crate) pack: Step,
    pub(crate) link: Option<Step>,
    /// The start of the path of each of the toolkit's headers.
    pub(crate) top: String,
    pub(crate) abi: Abi,
    /// What nvcc itself said of the flags.
    pub(crate) warnings: String,
}

/// The arguments of each dry run that [`Recipe::parse`] needs.
pub(super) fn dry_runs(config: &Config, arch: Arch, host_flags: &[String]) -> Vec<Vec<String>> {
    let run = |phase: &[&str]| {
        let target = format!("-gencode=arch=compute_{},code={arch}", arch.short_name());
        let start = ["--dryrun", "--keep", &target, INCLUDES].map(String::from);
        let phase: Vec<_> = phase.iter().map(|word| word.to_string()).collect();
        [
            &start[..],
            host_flags,
            &config.options.nvcc_flags(),
            &config.flags,
            &phase,
        ]
        .concat()
    };
    let (source, object) = (format!("{UNIT}.cu"), format!("{UNIT}.fatbin"));
    match config.relocatable {
        false => vec![run(&["-fatbin", &source])],
        true => vec![
            run(&["-fatbin", "-rdc=true", &source]),
            run(&["-dlink", "-cubin", &object]),
        ],
    }
}

/// Leaves only nvcc's additions to the search paths, so that the text suits any later process.
pub(super) fn without_inherited_paths(printed: &str) -> String {
    let shorten = |line: &str| {
        let name = SEARCH_PATHS
            .iter()
            .find(|name| line.starts_with(&format!("#$ {name}=")));
        let inherited = name
            .and_then(|name| Env::unwatched(name))
            .unwrap_or_default();
        line.strip_suffix(&*inherited.to_string_lossy())
            .unwrap_or(line)
            .to_owned()
            + "\n"
    };
    printed.lines().map(shorten).collect()
}

impl Recipe {
    pub(super) fn parse(printed: &str, config: &Config, host: &Host) -> Result<Self, String> {
        let printed = without_inherited_paths(printed);
        let (mut variables, mut commands, mut warnings) = (Vec::new(), Vec::new(), String::new());
        for line in printed.lines() {
            let Some(line) = line.strip_prefix("#$ ") else {
                warnings += &format!("{line}\n");
                continue;
            };
            match line
                .split_once('=')
                .filter(|(name, _)| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'))
            {
                Some(assignment) => variables.push(assignment),
                None => commands.push(line),
            }
        }
        let variable = |name: &str| {
            variables
                .iter()
                .rfind(|(known, _)| *known == name)
                .map(|(_, value)| *value)
        };
        let here = variable("_HERE_").ok_or("its dry run does not name its folder")?;
        let split = |command: &str| -> Vec<String> {
            let command = command.replace(&format!("{here}/.."), HERE);
            let mut words: Vec<_> = words::split(&command)
                .iter()
                .map(|word| word.replace(HERE, &format!("{here}/..")))
                .collect();
            if let (Some(program), Some(dir)) = (words.first_mut(), variable("CICC_PATH")) {
                *program = program
                    .replace("$CICC_PATH", dir)
                    .replace("%CICC_PATH%", dir);
            }
            words
        };
        let commands: Vec<_> = commands
            .into_iter()
            .map(split)
            .filter(|words| !words.is_empty())
            .collect();

        let mut env = host.env.clone();
        env.extend(
            variable("NVVMIR_LIBRARY_DIR").map(|dir| ("NVVMIR_LIBRARY_DIR".into(), dir.into())),
        );
        for name in SEARCH_PATHS {
            let mut value = OsString::from(variable(name).unwrap_or_default());
            value.push(Env::unwatched(name).unwrap_or_default());
            env.push((name.into(), value));
        }
        let step = |tool: &str| {
            let is_tool = |words: &&Vec<String>| match tool {
                "the preprocessor" => words
                    .iter()
                    .any(|word| word.starts_with("-D__CUDA_ARCH__=")),
                _ => Path::new(&words[0])
                    .file_stem()
                    .is_some_and(|stem| stem == tool),
            };
            match commands.iter().filter(is_tool).collect::<Vec<_>>()[..] {
                [words] => Step::new(words, &env),
                _ => Err(format!(
                    "it does not plan one run of {tool}; drop the flags that choose targets or outputs"
                )),
            }
        };
        let (mut preprocess, front) = (step("the preprocessor")?, step("cicc")?);
        let includes_at = preprocess
            .args
            .iter()
            .position(|word| word == INCLUDES)
            .ok_or("it drops include folders")?;
        preprocess.args.remove(includes_at);
        let has = |flag: &str| front.args.iter().any(|word| word.starts_with(flag));
        Ok(Self {
            abi: Abi {
                microsoft: has("--microsoft_version"),
                unsigned_char: has("--unsigned_chars"),
            },
            preprocess,
            includes_at,
            front,
            assemble: step("ptxas")?,
            pack: step("fatbinary")?,
            link: config.relocatable.then(|| step("nvlink")).transpose()?,
            top: variable("TOP").unwrap_or(here).into(),
            warnings,
        })
    }

    /// Whether source lines are recorded in the code.
    pub(crate) fn records_lines(&self) -> bool {
        self.front
            .args
            .iter()
            .any(|word| matches!(word.as_str(), "-generate-line-info" | "-g" | "--debug_mode"))
    }
}

impl Step {
    fn new(words: &[String], env: &[(OsString, OsString)]) -> Result<Self, String> {
        let path = env
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .map(|(_, value)| value.clone())
            .unwrap_or_default();
        let program =
            std::env::split_paths(&path).find_map(|dir| find_on_path(dir.join(&words[0]).as_ref()));
        let program =
            program.ok_or_else(|| format!("it needs {}, which was not found", words[0]))?;
        let mut args: Vec<String> = Vec::new();
        for word in &words[1..] {
            if word.contains(UNIT) || args.last().is_some_and(|option| option == "-o") {
                args.pop_if(|option| {
                    matches!(option.as_str(), "-o" | ">")
                        || option.ends_with("_name")
                        || option.ends_with("_path")
                });
            } else if word != "--gen_module_id_file" {
                args.push(word.clone());
            }
        }
        let identity = Key::for_purpose("tool").add_program(&program).finish();
        Ok(Self {
            program,
            args,
            env: env.to_vec(),
            identity,
        })
    }

    /// Covers the program and its options.
    pub(crate) fn key(&self) -> Key {
        Key::for_purpose("step")
            .add(self.identity)
            .add_all(&self.args)
            .finish()
    }

    /// The program, behind `wrapper` if there is one, with nvcc's variables and no arguments yet.
    pub(crate) fn program_in(&self, dir: &Path, wrapper: Option<&Path>) -> Command {
        let mut command = Command::new(wrapper.unwrap_or(&self.program));
        command
            .args(wrapper.map(|_| &self.program))
            .current_dir(dir)
            .envs(self.env.iter().cloned());
        command
    }
}
