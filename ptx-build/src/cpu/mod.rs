//! Compiles a module a second time, with the host's C++ compiler, for `ptx_runtime::Cpu`.

mod compiler;
mod entries;
mod options;
pub(crate) mod rewrite;

pub(crate) use compiler::Compiler;
pub use entries::CpuKernel;
pub use options::{CpuOptions, Relocation};

use crate::{
    compile::{Context, Inputs, lines, path_from_bytes},
    cpp::lexer::{Marker, unescape},
    error::{self, Error, ErrorKind, Result},
    jobs::Failure,
    output::{Built, write_if_changed},
    plan::ModulePlan,
    toolkit::as_argument,
};
use ptx_manifest::{Arch, CpuCode, Interface};
use ptx_toolkit::{Key, Parts};
use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

/// A module's code for the CPU.
#[derive(Clone, Debug)]
pub struct CpuObject {
    path: PathBuf,
    kernels: Vec<CpuKernel>,
}

impl CpuObject {
    /// The object file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kernels that it has.
    pub fn kernels(&self) -> &[CpuKernel] {
        &self.kernels
    }
}

struct Job<'a> {
    context: &'a Context<'a>,
    compiler: &'a Compiler,
    file: &'a Path,
    args: Vec<OsString>,
    /// The architecture whose branches of the source are taken.
    arch: Arch,
    table: String,
}

pub(crate) fn compile(
    context: &Context<'_>,
    compiler: &Compiler,
    plan: &ModulePlan<'_>,
    built: &mut Built,
) -> Result<()> {
    let (script, file, module, interface) = (
        context.script,
        &plan.files[0],
        &built.module,
        built.interface(context.script)?,
    );
    let Some(&arch) = module.read_for.last() else {
        return Ok(());
    };
    let mut args = Vec::from(
        [
            "-E",
            "-xc++",
            "-include",
            "ptx_cpu.h",
            "-DPTX_CPU=1",
            "-D__CUDACC__",
        ]
        .map(OsString::from),
    );
    args.push(format!("-D__CUDA_ARCH__={}{}0", arch.major(), arch.minor()).into());
    args.extend(
        plan.config
            .search_flags(script)
            .into_iter()
            .chain(plan.config.preprocessor_flags().map(Into::into)),
    );
    args.push(as_argument(file).into());
    let job = Job {
        context,
        compiler,
        file,
        args,
        arch,
        table: format!("{}{}", compiler.prefix, module.stem),
    };

    let key = Key::for_purpose("cpu object")
        .add(concat!(
            include_str!("rewrite.rs"),
            include_str!("entries.rs")
        ))
        .add(compiler.key)
        .add_all(&job.args)
        .add(&job.table)
        .add_all(&module.interface);
    let (_, [object, archive, exported]) =
        context.tracked(key, file, || job.run(&interface, &plan.config.includes))?;
    let path = script.dir().join(format!("{}.o", module.stem));
    write_if_changed(&path, &object)?;
    let kernels = interface
        .kernels
        .iter()
        .zip(exported)
        .filter(|(_, exported)| *exported == 1);
    built.cpu = Some(CpuObject {
        path,
        kernels: kernels
            .map(|(kernel, _)| CpuKernel::new(kernel, &job.table))
            .collect(),
    });
    if compiler.links {
        write_if_changed(&script.dir().join(format!("lib{}.a", job.table)), &archive)?;
        script.instruct_path("rustc-link-search", "native=", &script.dir())?;
        built.module.cpu = Some(CpuCode { table: job.table });
    }
    Ok(())
}

impl Job<'_> {
    fn refused(&self, reason: &str) -> Error {
        ErrorKind::Compile.with(format!(
            "{} does not compile for the CPU\n\n{}\n\nhint: put what needs a GPU between `#ifndef PTX_CPU` and `#endif`, \
             or move the file to a `Build` without `.cpu(true)`",
            self.file.display(),
            reason.trim_end()
        ))
    }

    fn failed(&self, failure: Failure) -> Error {
        match failure {
            Failure::Refused(log) => {
                self.refused(&log.lines().take(40).collect::<Vec<_>>().join("\n"))
            }
            broken => broken.about(self.file, "the CPU", str::to_owned),
        }
    }

    fn run(&self, interface: &Interface, includes: &[PathBuf]) -> Result<(Inputs, Parts<3>)> {
        let (
            Self {
                context, compiler, ..
            },
            dir,
        ) = (self, self.context.new_dir()?);
        let source = dir.path().join("unit.ii");
        let run = |command: &mut _, output| {
            context
                .runner
                .run(command, dir.path(), output)
                .map_err(|failure| self.failed(failure))
        };
        run(
            compiler
                .command(&context.script.root)
                .arg("-isystem")
                .arg(&compiler.headers)
                .args(&self.args),
            Some(&source),
        )?;
        let (users_text, system_texts, mut files) = separate(&error::read(&source)?);
        files.retain(|(path, _)| !path.starts_with(&compiler.headers));

        let rewritten = rewrite::rewrite(&users_text).map_err(|reason| self.refused(&reason))?;
        let (entries, exported) =
            entries::generate(interface, self.arch, &rewritten.defined, &self.table);
        let mut system_texts = system_texts.iter().map(String::as_str);
        let text: String = rewritten
            .text
            .split(rewrite::SYSTEM_TEXT)
            .flat_map(|users| [users, system_texts.next().unwrap_or(&entries)])
            .collect();
        let key = Key::for_purpose("cpu code")
            .add(compiler.key)
            .add(text.replace(&*compiler.headers.to_string_lossy(), ""))
            .finish();
        let [object, archive] = context.cache.get_or_make(key, || -> Result<_> {
            error::write(&source, &text)?;
            run(
                compiler
                    .command(dir.path())
                    .args(["-c", "unit.ii", "-o", "unit.o"]),
                None,
            )?;
            run(
                compiler
                    .archiver(dir.path())
                    .args(["crs", "unit.a", "unit.o"]),
                None,
            )?;
            Ok([
                error::read(&dir.path().join("unit.o"))?,
                error::read(&dir.path().join("unit.a"))?,
            ])
        })?;
        let includes: Vec<_> = includes
            .iter()
            .map(|dir| context.script.relative(dir))
            .collect();
        Ok((Inputs::new(files, &includes), [object, archive, exported]))
    }
}

/// The user's text with a line for each stretch of system headers, those stretches, and the files read.
fn separate(raw: &[u8]) -> (String, Vec<String>, Vec<(PathBuf, bool)>) {
    let (mut users_text, mut system_texts) = (String::new(), Vec::<String>::new());
    let (mut known, mut files, mut in_users) = (HashMap::new(), Vec::new(), true);
    for line in lines(raw) {
        if let Some(marker) = Marker::parse(line.trim_ascii()) {
            // A system header's macro also sets the flag in the user's file, so the first marker decides.
            let is_users = *known.entry(marker.file).or_insert_with(|| {
                files.push((
                    path_from_bytes(&unescape(marker.file)),
                    !marker.flags.contains(&b'3'),
                ));
                !marker.flags.contains(&b'3')
            });
            if in_users && !is_users {
                users_text += &format!("{}\n", rewrite::SYSTEM_TEXT);
                system_texts.push(String::new());
            }
            in_users = is_users;
        }
        *system_texts
            .last_mut()
            .filter(|_| !in_users)
            .unwrap_or(&mut users_text) += &String::from_utf8_lossy(line);
    }
    (users_text, system_texts, files)
}
