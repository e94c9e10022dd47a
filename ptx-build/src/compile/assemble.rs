//! From PTX to machine code, and from the files of a relocatable module to one cubin.

use super::{ModuleJob, front::Group};
use crate::{
    error::{self, ErrorKind, Result},
    toolkit::Recipe,
};
use ptx_manifest::{Arch, join, readers};
use ptx_toolkit::{Key, Parts};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// A file in the module's folder, and what the tool said when it made it.
#[derive(Clone)]
pub(super) struct Object {
    pub(super) name: String,
    pub(super) log: String,
}

impl ModuleJob<'_> {
    pub(super) fn assemble_key(&self, group: &Group<'_>, arch: Arch) -> Result<Key> {
        Ok(Key::for_purpose("assemble")
            .add(group.key)
            .add(self.recipe(arch)?.assemble.key())
            .finish())
    }

    /// Turns `<stem>.ptx` in the module's folder into `<stem>.cubin`.
    pub(super) fn assemble(&self, group: &Group<'_>, arch: Arch, stem: &str) -> Result<Object> {
        let name_source = |log: &str| log.replace("unit.ptx", &self.ptx_name(group));
        let [cubin, log] = self.context.cache.get_or_make(
            self.assemble_key(group, arch)?,
            || -> Result<Parts<2>> {
                let (step, dir) = (&self.recipe(arch)?.assemble, self.context.new_dir()?);
                let ptx = error::read(&self.path(&format!("{stem}.ptx")))?;
                error::write(&dir.path().join("unit.ptx"), &ptx)?;
                let mut command = step.program_in(dir.path(), self.context.wrapper.as_deref());
                let log = self.context.runner.run(
                    command
                        .args(&step.args)
                        .args(["-v", "unit.ptx", "-o", "unit.cubin"]),
                    dir.path(),
                    None,
                );
                let log = log.map_err(|failure| {
                    failure.about(group.file, arch, |log| {
                        name_source(&super::resources::messages(log))
                    })
                })?;
                Ok([
                    error::read(&dir.path().join("unit.cubin"))?,
                    (log + &self.ignored_options(&ptx)).into(),
                ])
            },
        )?;
        self.keep(
            format!("{stem}.cubin"),
            &cubin,
            name_source(&String::from_utf8_lossy(&log)),
        )
    }

    fn ptx_name(&self, group: &Group<'_>) -> String {
        let file = group.file.display();
        if self.plan.kind == crate::plan::Kind::Ptx {
            file.to_string()
        } else {
            format!("the PTX of {file}")
        }
    }

    /// ptxas drops some options without a word.
    fn ignored_options(&self, ptx: &[u8]) -> String {
        let options = &self.plan.config.options;
        let mut ignored = BTreeMap::<_, Vec<_>>::new();
        let could_ignore = !options
            .ignored_for(&[".maxntid".into(), ".minnctapersm".into()])
            .is_empty();
        for entry in could_ignore
            .then(|| readers::ptx::read(ptx).ok())
            .flatten()
            .map_or(vec![], |contents| contents.entries)
        {
            for option in options.ignored_for(&entry.directives) {
                ignored.entry(option).or_default().push(format!(
                    "`{}`",
                    crate::cuda::signatures::demangle(&entry.symbol)
                ));
            }
        }
        let describe = |((option, reason), kernels): ((&str, &str), Vec<String>)| {
            let more = kernels
                .len()
                .checked_sub(4)
                .filter(|more| *more > 0)
                .map_or(String::new(), |more| format!(" and {more} more"));
            format!(
                "ptxas ignores {option} for {}{more}: {reason}\n",
                join(kernels.iter().take(4))
            )
        };
        ignored.into_iter().map(describe).collect()
    }

    /// Wraps the intermediate code of one file, so that the linker can optimise it.
    pub(super) fn wrap_intermediate(
        &self,
        group: &Group<'_>,
        code: &[u8],
        stem: &str,
    ) -> Result<Object> {
        let (arch, dir) = (group.archs[0], self.context.new_dir()?);
        error::write(&dir.path().join("unit.ltoir"), code)?;
        let step = &self.recipe(arch)?.pack;
        let mut command = step.program_in(dir.path(), None);
        command
            .args(&step.args)
            .arg("--create=unit.fatbin")
            .arg(format!(
                "--image3=kind=nvvm,sm={},file=unit.ltoir",
                arch.short_name()
            ));
        let log = self.context.runner.run(&mut command, dir.path(), None);
        let log = log.map_err(|failure| failure.about(group.file, arch, str::to_owned))?;
        self.keep(
            format!("{stem}.fatbin"),
            &error::read(&dir.path().join("unit.fatbin"))?,
            log,
        )
    }

    pub(super) fn link(&self, arch: Arch, objects: &[Object], module_key: Key) -> Result<Object> {
        let key = Key::for_purpose("link")
            .add(module_key)
            .add(arch.to_string())
            .finish();
        let [cubin, log] = self
            .context
            .cache
            .get_or_make(key, || -> Result<Parts<2>> {
                let (recipe, dir) = (self.recipe(arch)?, self.context.new_dir()?);
                let step = recipe
                    .link
                    .as_ref()
                    .ok_or_else(|| ErrorKind::Toolkit.with("nvcc plans no device link"))?;
                let mut command = step.program_in(dir.path(), None);
                // NVIDIA's wheels keep the device runtime in `lib`, where nvcc does not look.
                command
                    .args(&step.args)
                    .arg("-v")
                    .arg("-L")
                    .arg(PathBuf::from(&recipe.top).join("lib"));
                if self.plan.config.lto {
                    command
                        .args(["-dlto", "-Xptxas=-v", "-nvvmpath"])
                        .arg(optimiser_dir(&recipe, dir.path()));
                }
                for object in objects {
                    error::write(
                        &dir.path().join(&object.name),
                        error::read(&self.path(&object.name))?,
                    )?;
                    command.arg(&object.name);
                }
                let name_sources = |log: &str| {
                    let names = objects.iter().zip(&self.plan.files);
                    names.fold(super::resources::messages(log), |log, (object, file)| {
                        log.replace(&object.name, &file.to_string_lossy())
                    })
                };
                let log =
                    self.context
                        .runner
                        .run(command.args(["-o", "linked.cubin"]), dir.path(), None);
                let log = log.map_err(|failure| {
                    failure.about(self.plan.name.as_ref(), arch, name_sources)
                })?;
                Ok([error::read(&dir.path().join("linked.cubin"))?, log.into()])
            })?;
        let earlier: String = objects.iter().map(|object| &*object.log).collect();
        self.keep(
            format!("linked-{arch}.cubin"),
            &cubin,
            earlier + &String::from_utf8_lossy(&log),
        )
    }

    fn keep(&self, name: String, bytes: &[u8], log: String) -> Result<Object> {
        error::write(&self.path(&name), bytes).map(|()| Object { name, log })
    }
}

/// The folder whose `lib64` has libnvvm. NVIDIA's wheels keep it elsewhere, so `scratch` gets a link.
fn optimiser_dir(recipe: &Recipe, scratch: &Path) -> PathBuf {
    let usual = recipe.front.program.ancestors().nth(2).unwrap_or(scratch);
    #[cfg(unix)]
    if let Ok(entries) = std::fs::read_dir(Path::new(&recipe.top).join("lib"))
        && let Some(library) = entries.flatten().find(|entry| {
            entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(b"libnvvm.so")
        })
        && !usual.join("lib64").exists()
        && std::fs::create_dir(scratch.join("lib64")).is_ok()
        && std::os::unix::fs::symlink(library.path(), scratch.join("lib64/libnvvm.so")).is_ok()
    {
        return ".".into();
    }
    usual.into()
}
