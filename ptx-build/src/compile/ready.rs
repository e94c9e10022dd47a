//! Inputs that are already compiled: PTX, cubins and fatbins.

use super::{
    ModuleJob,
    front::{Group, Source},
};
use crate::{
    cargo::Script,
    cuda::signatures,
    error::{self, Error, Result},
    jobs::Queue,
    output::Built,
    plan::ModulePlan,
};
use ptx_manifest::{Code, Json, Suffix, readers};
use ptx_toolkit::Key;
use std::path::Path;

fn damaged(file: &Path, kind: &str) -> impl Fn(String) -> Error {
    move |reason| {
        Error::input(format!(
            "{} cannot be read as {kind}: {reason}",
            file.display()
        ))
    }
}

/// PTX as ptxas takes it: without a byte-order mark, a final NUL, or other than ASCII in comments.
fn plain_ptx(bytes: &[u8]) -> Vec<u8> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let text = text.strip_suffix(b"\0").unwrap_or(text);
    text.iter()
        .filter(|&&byte| byte != b'\r')
        .map(|&byte| if byte.is_ascii() { byte } else { b'?' })
        .chain([b'\n'])
        .collect()
}

impl<'a> ModuleJob<'a> {
    pub(super) fn start_ptx(&'a self, queue: &Queue<'a>) -> Result<()> {
        let file = &self.plan.files[0];
        let text = plain_ptx(&error::read(file)?);
        let contents = readers::ptx::read(&text).map_err(damaged(file, "PTX"))?;
        let own = contents.target.arch();
        let archs: Vec<_> = self
            .selection
            .embedded_archs()
            .into_iter()
            .filter(|arch| arch.has_features_of(own))
            .collect();
        if archs.is_empty() {
            let interface = signatures::merge(vec![(
                vec![own],
                signatures::untyped(&contents, &file.to_string_lossy()),
            )]);
            let mut built = self.store(&[], &interface.to_json())?;
            if own.suffix() != Suffix::Plain
                || self.selection.embedded_archs().len() == self.selection.read.len()
            {
                built.warnings = format!(
                    "{} needs {own}, which is not among the targets, so its kernels will fail at launch",
                    file.display()
                );
            }
            self.deliver(built);
            return Ok(());
        }
        self.start_groups(
            vec![Group {
                file,
                archs,
                key: Key::of(&text),
                source: Source::Ptx(text, contents),
            }],
            queue,
        )
    }

    pub(super) fn pack_cubin(&self) -> Result<()> {
        let file = &self.plan.files[0];
        let cubin = error::read(file)?;
        let contents = readers::cubin::read(&cubin).map_err(damaged(file, "a cubin"))?;
        let key = Key::for_purpose("cubin")
            .add(self.packer()?.key())
            .add(&cubin)
            .finish();
        let [fatbin] = self.context.cache.get_or_make(key, || {
            error::write(&self.path("ready.cubin"), &cubin)?;
            self.pack(&[(contents.target, "ready.cubin".into())])
                .map(|fatbin| [fatbin])
        })?;
        let interface = signatures::merge(vec![(
            vec![contents.target.arch()],
            signatures::untyped(&contents, &file.to_string_lossy()),
        )]);
        let mut built = self.store(&fatbin, &interface.to_json())?;
        built.module.read_for = vec![contents.target.arch()];
        self.deliver(built);
        Ok(())
    }
}

/// A fatbin is embedded as it is, so it needs no toolkit.
pub(crate) fn adopt_fatbin(script: &Script, plan: &ModulePlan<'_>) -> Result<Built> {
    let file = &plan.files[0];
    let (bytes, damaged) = (error::read(file)?, damaged(file, "a fatbin"));
    let fatbin = readers::fatbin::read(&bytes).map_err(&damaged)?;
    let (mut parts, mut unread) = (Vec::new(), Vec::new());
    for image in &fatbin.images {
        match image.contents().map_err(&damaged)? {
            Some(contents) => {
                let mut interface = signatures::untyped(&contents, "");
                interface
                    .kernels
                    .iter_mut()
                    .for_each(|kernel| kernel.item.location = None);
                parts.push((vec![image.target.arch()], interface));
            }
            None => unread.push(image.target),
        }
    }
    // nvcc compresses PTX by default; the machine code that was made from it tells the same.
    unread.retain(|target| {
        target.code() == Code::Machine || !parts.iter().any(|(archs, _)| archs[0] == target.arch())
    });
    if let Some(target) = unread.first() {
        return Err(Error::input(format!(
            "the image for {target} in {} is compressed; turn on the feature `decompress` of ptx-build to check it",
            file.display()
        )));
    }
    if parts.is_empty() {
        return Err(damaged("it holds neither machine code nor PTX".into()));
    }
    let mut built = Built::store(
        script,
        plan,
        &bytes[..fatbin.len],
        &signatures::merge(parts).to_json(),
    )?;
    built.module.read_for = fatbin
        .targets()
        .iter()
        .map(|target| target.arch())
        .collect();
    built.module.read_for.dedup();
    Ok(built)
}
