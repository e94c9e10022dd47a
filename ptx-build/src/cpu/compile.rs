//! The order of the steps that make a module's object file: preprocess, rewrite, compile, archive.

use super::{compiler::Compiler, entries, headers::PRELUDE, rewrite};
use crate::{
    artifact::Artifact,
    cpp::{lexer::Marker, lines, with_real_places},
    error::{Error, ErrorKind, Result},
    exec::{Context, Failure, Preprocessor, SearchPath, Tracked, files},
    output::CpuObject,
    plan::ModulePlan,
};
use ptx_manifest::{Arch, CpuCode, Interface, decode_text};
use ptx_toolkit::{Key, stored};
use std::{collections::HashMap, ffi::OsString, path::Path};

const TEXT_FILE: &str = "unit.ii";
const OBJECT_FILE: &str = "unit.o";
const ARCHIVE_FILE: &str = "unit.a";

/// After its first error a C++ compiler mostly reports consequences.
const LOG_LINES_SHOWN: usize = 40;

struct CpuJob<'a> {
    context: &'a Context<'a>,
    compiler: &'a Compiler,
    plan: &'a ModulePlan<'a>,
    interface: &'a Interface,
    /// The architecture whose branches of the source are taken.
    arch: Arch,
    /// The symbol of the table that the runtime reads.
    table: &'a str,
}

struct Code {
    object: Vec<u8>,
    archive: Vec<u8>,
}

stored!(Code { object, archive });

struct Compiled {
    code: Code,
    /// For each kernel of the interface, whether the object has it.
    exported: Vec<bool>,
}

stored!(Compiled { code, exported });

/// Adds code for the CPU to a module that has its signatures.
pub(crate) fn compile(
    context: &Context<'_>,
    compiler: &Compiler,
    plan: &ModulePlan<'_>,
    artifact: &mut Artifact,
) -> Result<()> {
    let script = context.script;
    let Some(&arch) = artifact.entry.read_for.last() else {
        return Ok(());
    };
    let interface = artifact.interface(script)?;
    let table = format!("{}{}", compiler.symbol_prefix, artifact.entry.stem);
    let job = CpuJob {
        context,
        compiler,
        plan,
        interface: &interface,
        arch,
        table: &table,
    };

    let mut command = compiler.command(&script.root);
    command
        .arg("-xc++")
        .args(plan.config.includes_and_defines(script));
    command.args(plan.config.preprocessor_flags());
    let preprocessor = Preprocessor {
        command,
        more_words: &[],
        toolkit_prefix: "",
        is_msvc: false,
    };
    let search_path = SearchPath::ask(script, preprocessor)?;
    let settings = Key::for_purpose("cpu object")
        .add(compiler.key)
        .add_all(job.preprocessor_args())
        .add(&table)
        .add_all(&artifact.entry.interface);
    let label = format!("{} for the CPU", plan.name);
    let compiled = context
        .scheduler
        .run_one(files::size(plan.file()), label, || {
            Ok(context
                .tracker
                .get_or_run(settings.clone(), plan.file(), &search_path, || {
                    job.run(&search_path)
                })?
                .value)
        })?;

    let path = script.dir().join(format!("{}.o", artifact.entry.stem));
    files::write_if_changed(&path, &compiled.code.object)?;
    let mut kernels = Vec::new();
    for (kernel, is_exported) in interface.kernels.iter().zip(compiled.exported) {
        if is_exported {
            kernels.push(entries::describe(kernel, &table));
        }
    }
    artifact.cpu = Some(CpuObject { path, kernels });
    if compiler.is_linked {
        // The macros name the library, so that it is linked only where the runtime can use it.
        files::write_if_changed(
            &script.dir().join(format!("lib{table}.a")),
            &compiled.code.archive,
        )?;
        script.instruct_path("rustc-link-search", "native=", &script.dir())?;
        artifact.entry.cpu = Some(CpuCode { table });
    }
    Ok(())
}

impl CpuJob<'_> {
    fn preprocessor_args(&self) -> Vec<OsString> {
        let config = self.plan.config;
        let fixed = [
            "-E",
            "-dI",
            "-xc++",
            "-include",
            PRELUDE,
            "-DPTX_CPU=1",
            "-D__CUDACC__",
        ];
        let mut args = Vec::from(fixed.map(OsString::from));
        args.push(
            format!(
                "-D__CUDA_ARCH__={}{}0",
                self.arch.major(),
                self.arch.minor()
            )
            .into(),
        );
        args.extend(config.includes_and_defines(self.context.script));
        args.extend(config.preprocessor_flags().into_iter().map(OsString::from));
        args.push(files::as_argument(self.plan.file()).into());
        args
    }

    fn run(&self, search_path: &SearchPath) -> Result<Tracked<Compiled>> {
        let script = self.context.script;
        let headers_dir = &self.compiler.headers_dir;
        let scratch = script.new_scratch_dir()?;
        let dir = scratch.path();

        let raw = self.preprocess(dir)?;
        let inputs = self.context.tracker.inputs_of(&raw, search_path, &[])?;
        let source = Separated::new(&with_real_places(&raw, None));
        let rewritten =
            rewrite::rewrite(&source.users_text).map_err(|reason| self.refusal(&reason))?;
        let entry_points =
            entries::generate(self.interface, self.arch, &rewritten.defined, self.table);
        let text = source.rejoin(&rewritten.text) + &entry_points.text;

        // Our headers lie in `OUT_DIR`, whose path differs between profiles and changes no code.
        let portable_text = text.replace(&*headers_dir.to_string_lossy(), "");
        let key = Key::for_purpose("cpu code")
            .add(self.compiler.key)
            .add(portable_text)
            .finish();
        let code = self
            .context
            .cache
            .get_or_make(key, || self.compile_text(dir, &text))?;

        Ok(Tracked {
            value: Compiled {
                code,
                exported: entry_points.exported,
            },
            inputs,
        })
    }

    fn preprocess(&self, dir: &Path) -> Result<Vec<u8>> {
        let mut command = self.compiler.command(&self.context.script.root);
        command
            .arg("-isystem")
            .arg(&self.compiler.headers_dir)
            .args(self.preprocessor_args());
        let output = dir.join(TEXT_FILE);
        self.context
            .run_into(&mut command, dir, &output)
            .map_err(|failure| self.error(failure))?;
        files::read(&output)
    }

    fn compile_text(&self, dir: &Path, text: &str) -> Result<Code> {
        files::write(&dir.join(TEXT_FILE), text)?;
        let mut compile = self.compiler.command(dir);
        compile.args(["-c", TEXT_FILE, "-o", OBJECT_FILE]);
        let mut archive = self.compiler.archiver(dir);
        archive.args(["crs", ARCHIVE_FILE, OBJECT_FILE]);
        for command in [&mut compile, &mut archive] {
            self.context
                .run(command, dir)
                .map_err(|failure| self.error(failure))?;
        }
        Ok(Code {
            object: files::read(&dir.join(OBJECT_FILE))?,
            archive: files::read(&dir.join(ARCHIVE_FILE))?,
        })
    }

    fn error(&self, failure: Failure) -> Error {
        match failure {
            Failure::Refused(log) => {
                let first_lines: Vec<&str> = log.lines().take(LOG_LINES_SHOWN).collect();
                self.refusal(&first_lines.join("\n"))
            }
            Failure::Broken(_) => failure.into_error(self.plan.file(), "the CPU", str::to_owned),
        }
    }

    fn refusal(&self, reason: &str) -> Error {
        ErrorKind::Compile.with(format!(
            "{} does not compile for the CPU\n\n{}\n\n\
             hint: put what needs a GPU between `#ifndef PTX_CPU` and `#endif`, \
             or move the file to a `Build` without `.cpu(true)`",
            self.plan.file().display(),
            reason.trim_end()
        ))
    }
}

/// Preprocessed text with the system headers set aside, since only the user's code is rewritten.
#[derive(Default)]
struct Separated {
    /// It has a line that stands for each stretch of system headers.
    users_text: String,
    system_stretches: Vec<String>,
}

impl Separated {
    fn new(raw: &[u8]) -> Self {
        let mut separated = Self::default();
        let mut is_users_file: HashMap<&[u8], bool> = HashMap::new();
        let mut in_users_text = true;
        for line in lines(raw) {
            if let Some(marker) = Marker::parse(line.trim_ascii()) {
                // A system header's macro also sets the flag in the user's file, so the first
                // marker decides.
                let is_users = *is_users_file
                    .entry(marker.file)
                    .or_insert(!marker.flags.contains(&b'3'));
                if in_users_text && !is_users {
                    separated.users_text.extend([rewrite::SYSTEM_TEXT, "\n"]);
                    separated.system_stretches.push(String::new());
                }
                in_users_text = is_users;
            }
            let text = match separated.system_stretches.last_mut() {
                Some(stretch) if !in_users_text => stretch,
                _ => &mut separated.users_text,
            };
            *text += &decode_text(line);
        }
        separated
    }

    /// Puts the system headers back into the user's text as it was rewritten.
    fn rejoin(&self, rewritten: &str) -> String {
        let mut stretches = self.system_stretches.iter();
        let mut text = String::new();
        for users_part in rewritten.split(rewrite::SYSTEM_TEXT) {
            text += users_part;
            text += stretches.next().map_or("", String::as_str);
        }
        text
    }
}
