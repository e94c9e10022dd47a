//! From images to one compressed fatbin.

use super::ModuleJob;
use crate::{
    Compression,
    error::{self, Error, Result},
    toolkit::Step,
};
use ptx_manifest::{Code, Target, Version};

impl ModuleJob<'_> {
    /// fatbinary with every option but the images.
    pub(super) fn packer(&self) -> Result<Step> {
        let (version, compression) = (self.toolkit.version, self.plan.config.compression);
        let has_modes = version >= Version::new(12, 8);
        let mode = match compression {
            Compression::None => None,
            Compression::Auto if version.major() >= 13 => Some("balance"),
            Compression::Auto | Compression::Speed => Some("speed"),
            _ if !has_modes => {
                return Err(Error::input(format!(
                    "`Compression::{compression:?}` needs CUDA 12.8, and this is {version}; use `Compression::Auto`"
                )));
            }
            Compression::Balance => Some("balance"),
            Compression::Size => Some("size"),
        };
        let arch = self
            .selection
            .read
            .first()
            .or(self.toolkit.archs.last())
            .copied();
        let mut step = self
            .recipe(arch.ok_or_else(|| Error::input("nvcc lists no target"))?)?
            .pack
            .clone();
        step.args.retain(|word| word != "--device-c");
        step.args.push(
            if mode.is_some() {
                "--compress-all"
            } else {
                "--compress=false"
            }
            .into(),
        );
        step.args.extend(
            mode.filter(|_| has_modes)
                .map(|mode| format!("--compress-mode={mode}")),
        );
        Ok(step)
    }

    /// Packs files of the module's folder.
    pub(super) fn pack(&self, images: &[(Target, String)]) -> Result<Vec<u8>> {
        let Some((first, _)) = images.first() else {
            return Ok(Vec::new());
        };
        let step = self.packer()?;
        let mut command = step.program_in(self.dir.path(), None);
        command.args(&step.args).arg("--create=packed.fatbin");
        for (target, name) in images {
            let kind = if target.code() == Code::Ptx {
                "ptx"
            } else {
                "elf"
            };
            command.arg(format!(
                "--image3=kind={kind},sm={},file={name}",
                target.arch().short_name()
            ));
        }
        let log = self.context.runner.run(&mut command, self.dir.path(), None);
        log.map_err(|failure| failure.about(&self.plan.files[0], first.arch(), str::to_owned))?;
        error::read(&self.path("packed.fatbin"))
    }
}
