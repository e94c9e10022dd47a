//! Runs nvcc itself on a module's files.

use crate::{
    cpp::{assembler_inputs, lexer::Lexer},
    cuda::{
        host::{self, PlainLaunchers},
        input::{InputSettings, prepare_input},
        job::{ModuleJob, compile_error},
        pack::compression_flags,
        probe::OpenQuestions,
        resources,
        signatures::instantiation,
        unit::{WrittenPtx, read_ptx},
    },
    error::{Error, Result},
    exec::{Failure, files},
    plan::Language,
};
use ptx_manifest::{Arch, Code, Launcher, Target, readers::fatbin};
use ptx_toolkit::{TempDir, path_from_bytes};
use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

/// nvcc splits its lists at commas, and pastes their items into commands for a shell.
const UNSAFE_IN_PATHS: [char; 4] = [',', '$', '`', '"'];

/// nvcc, as it is run on one file.
pub(super) struct Nvcc<'a> {
    job: &'a ModuleJob<'a>,
    file: &'a Path,
    /// Starts the names of our own files for it. They lie in `OUT_DIR`, since symbols tell that.
    stem: String,
    scratch: TempDir,
}

/// What nvcc made of one file.
pub(in crate::cuda) struct CompiledFile {
    /// An object if the build has launchers, and else a fatbin.
    pub(in crate::cuda) output: Vec<u8>,
    /// One for each architecture that is read.
    pub(in crate::cuda) ptx: Vec<WrittenPtx>,
    /// The files that it read.
    pub(in crate::cuda) inputs: Vec<PathBuf>,
    pub(in crate::cuda) host: PlainLaunchers,
    pub(super) launchers: Vec<Launcher>,
    pub(super) templates: Vec<String>,
    pub(super) instances: Vec<String>,
    pub(super) log: String,
}

impl<'a> Nvcc<'a> {
    pub(super) fn new(job: &'a ModuleJob<'a>, file: &'a Path, position: usize) -> Result<Self> {
        Ok(Self {
            job,
            file,
            stem: format!("{}-plain{position}", job.plan.stem()),
            scratch: job.context.script.new_scratch_dir()?,
        })
    }

    /// nvcc with the build's flags, for these targets.
    fn command(&self, phase: &str, targets: &[Target]) -> Command {
        let job = self.job;
        let config = job.plan.config;
        let mut command =
            job.tools
                .toolkit
                .command(job.context.script, config, self.scratch.path());
        command
            .arg(phase)
            .args(config.relocatable.then_some("-rdc=true"));
        for target in targets {
            let arch = target.arch().short_name();
            command.arg(format!("-gencode=arch=compute_{arch},code={target}"));
        }
        command
    }

    /// Returns what it wrote, and leaves its messages in `log`.
    fn run(&self, command: &mut Command, log: &mut String) -> Result<Vec<u8>, Failure> {
        let output = self.scratch.path().join("output");
        command.arg("-o").arg(&output);
        let said = self.job.context.run(command, self.scratch.path())?;
        let said = resources::without_reports(&said);
        let messages = said.lines().filter(|line| !line.starts_with("#$ "));
        *log = messages.flat_map(|line| [line, "\n"]).collect();
        files::read_output(&output).map_err(|error| Failure::Broken(error.to_string()))
    }

    fn output_of(&self, command: &mut Command) -> Result<Vec<u8>> {
        let outcome = self.run(command, &mut String::new());
        outcome.map_err(|failure| self.error(failure))
    }

    fn error(&self, failure: Failure) -> Error {
        compile_error(
            failure,
            self.file,
            self.job.tools.host_arch(),
            str::to_owned,
        )
    }

    /// The include directories and defines, and then the file with `added` after it.
    fn source_args(&self, added: &str) -> Result<Vec<OsString>> {
        let ModuleJob {
            context,
            tools,
            plan,
            ..
        } = self.job;
        let options_for = |arch| plan.config.includes_and_defines(context.script, arch);
        let for_host = options_for(tools.host_arch());
        let mut args = for_host.clone();
        // A macro goes into a header if a shell could change it, or if the targets differ in it.
        args.retain(|word| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-=.+".contains(c);
            let is_common = tools
                .targets
                .read
                .iter()
                .all(|&arch| options_for(arch).contains(word));
            let text = word.to_string_lossy();
            !text.starts_with("-D") || (is_common && text.chars().all(is_plain))
        });
        let mut header = String::new();
        let passes = tools
            .targets
            .read
            .iter()
            .map(|arch| (arch_macro(*arch), options_for(*arch)));
        for (condition, options) in passes.chain([("!defined(__CUDA_ARCH__)".into(), for_host)]) {
            for option in options.iter().filter(|option| !args.contains(option)) {
                let define = &option.to_string_lossy()["-D".len()..];
                let (name, value) = define.split_once('=').unwrap_or((define, "1"));
                header += &format!("#if {condition}\n#define {name} {value}\n#endif\n");
            }
        }

        let write = |extension: &str, text: &str| {
            let path = context
                .script
                .dir()
                .join(format!("{}.{extension}", self.stem));
            files::write_if_changed(&path, text).map(|()| OsString::from(path))
        };
        if !header.is_empty() {
            args.extend(["-include".into(), write("h", &header)?]);
        }
        let is_cuda = plan.config.language_of(self.file) == Language::Cuda;
        args.extend(is_cuda.then(|| "-x=cu".into()));
        args.extend((!added.is_empty()).then(|| "-include".into()));
        args.push(files::as_argument(self.file).into());
        if !added.is_empty() {
            args.push(write(
                if is_cuda { "cu" } else { "cpp" },
                &without_macros(added),
            )?);
        }
        let paths = args.iter().map(Path::new).chain([self.scratch.path()]);
        let unsafe_path = paths
            .map(|path| path.display().to_string())
            .find(|path| path.contains(UNSAFE_IN_PATHS));
        match unsafe_path {
            Some(path) => Err(Error::input(format!(
                "plain nvcc cannot be given `{path}`; move it to a path with none of {UNSAFE_IN_PATHS:?}"
            ))),
            None => Ok(args),
        }
    }

    /// Has Cargo watch the files in a rule for `make`, and the directories where others could appear.
    fn watch(&self, rule: &[u8]) -> Vec<PathBuf> {
        let script = self.job.context.script;
        let search_path = &self.job.tools.search_path;
        let inputs = prerequisites(rule);
        if inputs.is_empty() || !inputs.iter().all(|path| path.is_file()) {
            script.always_rerun();
        }
        inputs.iter().for_each(|path| script.watch(path));
        let names = Vec::from_iter(
            inputs
                .iter()
                .filter_map(|path| path.file_name())
                .map(PathBuf::from),
        );
        let users = inputs.iter().filter(|path| search_path.is_users(path));
        let dirs = users.filter_map(|path| path.parent());
        for dir in
            BTreeSet::from_iter(dirs.chain(search_path.users_dirs.iter().map(PathBuf::as_path)))
        {
            script.watch_for_headers(&script.root.join(dir), &names);
        }
        inputs
    }
}

impl CompiledFile {
    pub(super) fn new(nvcc: Nvcc<'_>) -> Result<Self> {
        let ModuleJob { tools, plan, .. } = nvcc.job;
        let config = plan.config;
        let dir = nvcc.scratch.path();
        let language = config.language_of(nvcc.file);

        // The text tells which templates and launchers the file has.
        let mut text = Vec::new();
        if config.launchers || !config.instances.is_empty() {
            let mut command = nvcc.command("-E", &[Target::new(tools.host_arch(), Code::Ptx)]);
            command.args(config.launchers.then_some("-U__CUDA_ARCH__"));
            text = nvcc.output_of(command.args(nvcc.source_args("")?))?;
        }
        assembler_inputs(&text)
            .iter()
            .for_each(|path| nvcc.job.context.script.watch(path));
        let settings = InputSettings {
            toolkit_prefix: &tools.any_plan().toolkit_prefix,
            instances: &config.instances,
            record_lines_from: None,
        };
        let summary = prepare_input(&text, &settings).summary;
        let mut added = String::new();
        for (number, instance) in summary.instances.iter().enumerate() {
            let code = instantiation(number, instance).replace("\n# 1\n", "\n");
            added += &format!(
                "#line 1 {:?}\nnamespace {{ {code} }}\n",
                format!("instantiate({instance:?})")
            );
        }
        let host = PlainLaunchers::new(nvcc.job, nvcc.file, &text);

        let mut questions = OpenQuestions::new(host.questions.iter().map(String::as_str));
        let mut log = String::new();
        let output = loop {
            let mut command = nvcc.command(
                if config.launchers { "-c" } else { "-fatbin" },
                &targets_of(nvcc.job),
            );
            command
                .args(compression_flags(nvcc.job)?)
                .args(host::plain_flags(config));
            command.args(["--keep", "--keep-dir"]).arg(dir);
            command.args(["-MD", "-MF"]).arg(dir.join("inputs"));
            command.args(nvcc.source_args(&(added.clone() + &host.text(&questions)))?);
            match nvcc.run(&mut command, &mut log) {
                Ok(output) => break output,
                Err(Failure::Refused(log)) if questions.drop_blamed(&log) => {}
                Err(failure) => return Err(nvcc.error(failure)),
            }
        };

        // `--keep` spares a run for each target whose PTX it has left.
        let mut ptx = Vec::new();
        for name in files::names_in(dir)? {
            let path = dir.join(name);
            if path.extension().is_some_and(|extension| extension == "ptx") {
                ptx.push(read_ptx(&path)?);
            }
        }
        for &arch in tools
            .targets
            .read
            .iter()
            .filter(|_| language == Language::Cuda)
        {
            if !ptx.iter().any(|known| known.contents.target.arch() == arch) {
                let mut command = nvcc.command("-ptx", &[Target::new(arch, Code::Ptx)]);
                nvcc.output_of(command.args(nvcc.source_args(&added)?))?;
                ptx.push(read_ptx(&dir.join("output"))?);
            }
        }
        ptx.sort_by_key(|ptx| ptx.contents.target);
        Ok(Self {
            inputs: nvcc.watch(&files::read(&dir.join("inputs"))?),
            launchers: host.launchers(&output),
            templates: summary
                .templates
                .into_iter()
                .map(|template| template.name)
                .collect(),
            instances: summary.instances,
            output,
            ptx,
            host,
            log,
        })
    }
}

/// Text that is to mean what it says, whatever macros the source before it has defined.
fn without_macros(text: &str) -> String {
    let words = Lexer::new(text).filter(|token| token.is_word() && !token.text.starts_with("__"));
    let names = BTreeSet::from_iter(words.map(|token| token.text));
    String::from_iter(names.iter().map(|name| format!("#undef {name}\n"))) + text
}

/// Host code needs some target even if none is embedded.
fn targets_of(job: &ModuleJob<'_>) -> Vec<Target> {
    let mut targets = Vec::from_iter(job.tools.targets.embedded.iter().copied());
    targets.extend(
        targets
            .is_empty()
            .then(|| Target::new(job.tools.host_arch(), Code::Ptx)),
    );
    targets
}

fn arch_macro(arch: Arch) -> String {
    let number = arch.major() * 100 + arch.minor() * 10;
    format!("defined(__CUDA_ARCH__) && __CUDA_ARCH__ == {number}")
}

/// The files in a rule for `make`, of which nvcc writes one on each line.
pub(in crate::cuda) fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let rule = ptx_manifest::decode_text(rule);
    let (_, list) = rule.split_once(": ").unwrap_or_default();
    let names = list
        .lines()
        .map(|line| line.trim_end().trim_end_matches(" \\").trim());
    let names = names.filter(|name| !name.is_empty());
    names
        .map(|name| path_from_bytes(name.replace("\\ ", " ").as_bytes()))
        .collect()
}

/// The device code of a relocatable module, in the same form as that of its files.
pub(super) fn link(job: &ModuleJob<'_>, files: &[CompiledFile]) -> Result<Option<Vec<u8>>> {
    let config = job.plan.config;
    if !config.relocatable || job.tools.targets.embedded.is_empty() {
        return Ok(None);
    }
    let nvcc = Nvcc::new(job, job.plan.name.as_ref(), files.len())?;
    let mut command = nvcc.command("-dlink", &targets_of(job));
    command
        .args(compression_flags(job)?)
        .args(host::plain_flags(config));
    command.args((!config.launchers).then_some("-fatbin"));
    // NVIDIA's wheels keep the device runtime in `lib`, where nvcc does not look.
    command.arg(format!("-L{}/lib", job.tools.any_plan().toolkit_prefix));
    for (position, file) in files.iter().enumerate() {
        let name = format!(
            "file{position}.{}",
            if config.launchers { "o" } else { "fatbin" }
        );
        job.write(&name, &file.output)?;
        command.arg(job.dir.path().join(name));
    }
    nvcc.output_of(&mut command).map(Some)
}

/// The fatbin in what nvcc wrote. In an object it follows the host code's own data.
pub(super) fn fatbin_in<'o>(job: &ModuleJob<'_>, output: &'o [u8]) -> Result<&'o [u8]> {
    if job.tools.targets.embedded.is_empty() || job.plan.cuda_files().next().is_none() {
        return Ok(&[]);
    }
    let starts = (0..output.len())
        .rev()
        .filter(|&at| output[at] == fatbin::MAGIC[0]);
    let mut found =
        starts.filter_map(|at| output[at..].get(..fatbin::read(&output[at..]).ok()?.len));
    let name = &job.plan.name;
    found.next().ok_or_else(|| {
        Error::toolkit(format!(
            "nvcc wrote no fatbin for `{name}` that can be read"
        ))
    })
}

/// The fatbin of PTX or machine code, which nvcc tells apart by `name`.
pub(in crate::cuda) fn pack(
    job: &ModuleJob<'_>,
    name: &str,
    code: &[u8],
    targets: &[Target],
) -> Result<Vec<u8>> {
    job.write(name, code)?;
    let nvcc = Nvcc::new(job, job.plan.file(), 0)?;
    let mut command = nvcc.command("-fatbin", targets);
    nvcc.output_of(
        command
            .args(compression_flags(job)?)
            .arg(job.dir.path().join(name)),
    )
}
