//! The commands that `nvcc --dryrun` prints, made ready to run one by one.
//!
//! nvcc itself would run them through a shell, preprocess again for every change, and put the
//! source's absolute path into symbols. Users' paths and defines never reach it.

use super::{
    host::HostCompiler,
    step::{PLANNED_STEM, Step},
    words,
};
use crate::{cuda::signatures::Abi, plan::Config};
use ptx_manifest::Arch;
use ptx_toolkit::Env;
use std::{collections::HashMap, ffi::OsString, path::Path};

/// How nvcc starts each line of its plan.
pub(super) const PLAN_PREFIX: &str = "#$ ";
/// Shows where nvcc puts users' include directories.
const INCLUDES_MARK: &str = "-Iptx_includes";
/// Stands for the toolkit's directory while a command is split, since nvcc does not always quote it.
const TOOLKIT_MARK: &str = "\u{1}";
/// The variables that nvcc extends.
const SEARCH_PATHS: [&str; 2] = ["PATH", "LD_LIBRARY_PATH"];

/// How nvcc would compile for one architecture.
#[derive(Debug)]
pub(crate) struct NvccPlan {
    pub(crate) preprocess: Step,
    /// Where users' `-I` and `-D` go in the arguments of `preprocess`.
    pub(crate) includes_position: usize,
    pub(crate) front_end: Step,
    pub(crate) assemble: Step,
    pub(crate) pack: Step,
    pub(crate) link: Option<Step>,
    /// The start of the path of each of the toolkit's headers.
    pub(crate) toolkit_prefix: String,
    pub(crate) abi: Abi,
    /// What nvcc itself said of the flags.
    pub(crate) warnings: String,
}

/// The arguments of each dry run that [`NvccPlan::parse`] needs.
pub(super) fn dry_runs(config: &Config, arch: Arch, host: &HostCompiler) -> Vec<Vec<String>> {
    let arguments = |phase: &[&str]| {
        let target = format!("-gencode=arch=compute_{},code={arch}", arch.short_name());
        let mut words = Vec::from(["--dryrun", "--keep", &target, INCLUDES_MARK].map(String::from));
        words.extend_from_slice(&host.nvcc_flags);
        words.extend(config.nvcc_flags());
        words.extend(phase.iter().map(|word| word.to_string()));
        words
    };
    let source = format!("{PLANNED_STEM}.cu");
    if !config.relocatable {
        return vec![arguments(&["-fatbin", &source])];
    }
    let object = format!("{PLANNED_STEM}.fatbin");
    vec![
        arguments(&["-fatbin", "-rdc=true", &source]),
        arguments(&["-dlink", "-cubin", &object]),
    ]
}

/// Leaves only nvcc's additions to the search paths, so that the text suits any later process.
pub(super) fn without_inherited_paths(printed: &str) -> String {
    let mut text = String::new();
    for mut line in printed.lines() {
        for name in SEARCH_PATHS {
            if line.starts_with(&format!("{PLAN_PREFIX}{name}=")) {
                let inherited = Env::unwatched(name).unwrap_or_default();
                line = line
                    .strip_suffix(&*inherited.to_string_lossy())
                    .unwrap_or(line);
            }
        }
        text.extend([line, "\n"]);
    }
    text
}

/// The lines of a dry run, by kind.
#[derive(Default)]
struct DryRun<'a> {
    variables: HashMap<&'a str, &'a str>,
    commands: Vec<&'a str>,
    warnings: String,
}

impl<'a> DryRun<'a> {
    fn read(printed: &'a str) -> Self {
        let is_name = |name: &str| {
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let mut run = Self::default();
        for line in printed.lines() {
            let Some(line) = line.strip_prefix(PLAN_PREFIX) else {
                run.warnings.extend([line, "\n"]);
                continue;
            };
            match line.split_once('=') {
                Some((name, value)) if is_name(name) => _ = run.variables.insert(name, value),
                _ => run.commands.push(line),
            }
        }
        run
    }

    /// The words of a command. `toolkit` is the directory as nvcc spells it.
    fn split(&self, command: &str, toolkit: &str) -> Result<Vec<String>, String> {
        let mut words = words::split(&command.replace(toolkit, TOOLKIT_MARK))
            .ok_or_else(|| format!("a flag has a quote that is not closed, in: {command}"))?;
        for word in &mut words {
            *word = word.replace(TOOLKIT_MARK, toolkit);
        }
        if let (Some(program), Some(dir)) = (words.first_mut(), self.variables.get("CICC_PATH")) {
            *program = program
                .replace("$CICC_PATH", dir)
                .replace("%CICC_PATH%", dir);
        }
        Ok(words)
    }

    /// The variables that nvcc sets for its tools.
    fn env(&self, host: &HostCompiler) -> Vec<(OsString, OsString)> {
        let mut env = host.env.clone();
        if let Some(dir) = self.variables.get("NVVMIR_LIBRARY_DIR") {
            env.push(("NVVMIR_LIBRARY_DIR".into(), dir.into()));
        }
        for name in SEARCH_PATHS {
            let mut value = OsString::from(self.variables.get(name).unwrap_or(&""));
            value.push(Env::unwatched(name).unwrap_or_default());
            env.push((name.into(), value));
        }
        env
    }
}

impl NvccPlan {
    pub(super) fn parse(
        printed: &str,
        config: &Config,
        host: &HostCompiler,
    ) -> Result<Self, String> {
        let printed = without_inherited_paths(printed);
        let run = DryRun::read(&printed);
        let nvcc_dir = *run
            .variables
            .get("_HERE_")
            .ok_or("its dry run does not name its directory")?;
        let toolkit = format!("{nvcc_dir}/..");
        let mut commands = Vec::new();
        for command in &run.commands {
            commands.push(run.split(command, &toolkit)?);
        }
        let env = run.env(host);

        let only_step = |description: &str, is_wanted: &dyn Fn(&[String]) -> bool| {
            let mut wanted = commands.iter().filter(|words| is_wanted(words));
            match (
                wanted.next().and_then(|words| words.split_first()),
                wanted.next(),
            ) {
                (Some((program, args)), None) => Step::new(program, args, &env),
                _ => Err(format!(
                    "it does not plan one run of {description}; \
                     drop the flags that choose targets or outputs"
                )),
            }
        };
        let tool_step = |tool: &str| only_step(tool, &|words| runs_program(words, tool));

        let mut preprocess = only_step("the preprocessor", &preprocesses_device_code)?;
        let includes_position = preprocess
            .args
            .iter()
            .position(|word| word == INCLUDES_MARK)
            .ok_or("it drops include directories")?;
        preprocess.args.remove(includes_position);
        let front_end = tool_step("cicc")?;
        let has_flag = |flag: &str| front_end.args.iter().any(|word| word.starts_with(flag));
        let abi = Abi {
            microsoft: has_flag("--microsoft_version"),
            unsigned_char: has_flag("--unsigned_chars"),
        };
        Ok(Self {
            preprocess,
            includes_position,
            front_end,
            assemble: tool_step("ptxas")?,
            pack: tool_step("fatbinary")?,
            link: config
                .relocatable
                .then(|| tool_step("nvlink"))
                .transpose()?,
            toolkit_prefix: run.variables.get("TOP").unwrap_or(&nvcc_dir).to_string(),
            abi,
            warnings: run.warnings,
        })
    }

    /// Whether source lines are recorded in the code.
    pub(crate) fn records_lines(&self) -> bool {
        let asks_for_lines =
            |word: &String| matches!(word.as_str(), "-generate-line-info" | "-g" | "--debug_mode");
        self.front_end.args.iter().any(asks_for_lines)
    }
}

fn runs_program(words: &[String], stem: &str) -> bool {
    words
        .first()
        .is_some_and(|program| Path::new(program).file_stem() == Some(stem.as_ref()))
}

fn preprocesses_device_code(words: &[String]) -> bool {
    words
        .iter()
        .any(|word| word.starts_with("-D__CUDA_ARCH__="))
}
