//! PTX to machine code.

use super::{Image, Options, Toolkit, memory, through_disk};
use crate::{Arch, Error, dynamic::Module, gpu};
use ptx_toolkit::{Env, Key, TempDir, Tool};
use std::{fs, io, path::Path, process::Command};

const NAME: &str = "the PTX";

impl Toolkit {
    /// Turns PTX into a cubin with ptxas, or with the driver where there is no ptxas.
    pub fn assemble(&self, ptx: &str, arch: Arch, options: &Options) -> Result<Image, Error> {
        options
            .validate()
            .map_err(|reason| Error::invalid_use(NAME, reason))?;
        let (text, flags) = (
            Image::from_ptx(ptx)?,
            [options.common_flags(), options.assembler_flags()].concat(),
        );
        let key = Key::for_purpose("assemble at run time")
            .add(text.as_bytes())
            .add(arch.to_string())
            .add_all(&flags);
        let assembler = match Tool::Ptxas.find(&Env::default(), self.preferred.as_deref()) {
            Ok(ptxas) => Ok(ptxas.path),
            Err(tried) => Err(gpu::driver_version().map_err(|error| Error::ToolNotFound {
                reason: format!("{tried}\nThe driver cannot stand in: {error}"),
            })?),
        };
        let key = match &assembler {
            Ok(ptxas) => key.add_program(ptxas).finish(),
            Err(driver) => key.add(driver.to_string()).finish(),
        };
        let (module, _) = memory::get_or_make(key, || {
            let [cubin] = through_disk(NAME, key, || {
                let cubin = match &assembler {
                    Ok(ptxas) => run_ptxas(ptxas, text.as_bytes(), arch, &flags)?,
                    Err(_) => {
                        let lacks = |option| Error::ToolNotFound {
                            reason: format!(
                                "ptxas was not found, and the driver's assembler lacks {option}"
                            ),
                        };
                        gpu::assemble(
                            NAME,
                            text.terminated(),
                            arch,
                            &options.driver_options().map_err(lacks)?,
                        )?
                    }
                };
                Ok([cubin])
            })?;
            Ok((
                Module::builder(NAME)
                    .image(Image::from_cubin(&cubin)?)
                    .build()?,
                String::new(),
            ))
        })?;
        module.image_for(arch).cloned().ok_or_else(|| {
            Error::invalid_use(NAME, format!("the assembler made no code for {arch}"))
        })
    }
}

fn run_ptxas(ptxas: &Path, ptx: &[u8], arch: Arch, flags: &[String]) -> Result<Vec<u8>, Error> {
    let run = || {
        let dir = TempDir::new_in(&std::env::temp_dir())?;
        fs::write(dir.path().join("input.ptx"), ptx)?;
        let mut command = Command::new(ptxas);
        let output = command
            .arg(format!("-arch={arch}"))
            .args(flags)
            .args(["input.ptx", "-o", "output.cubin"])
            .current_dir(dir.path())
            .output()?;
        let log = || {
            format!(
                "{}({})",
                String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()),
                output.status
            )
        };
        io::Result::Ok(if output.status.success() {
            Ok(fs::read(dir.path().join("output.cubin"))?)
        } else {
            Err(log())
        })
    };
    let result = run().map_err(|error| Error::ToolNotFound {
        reason: format!("{} cannot be run: {error}", ptxas.display()),
    })?;
    result.map_err(|log| Error::Compile {
        module: NAME.into(),
        log,
    })
}
