//! One instance of a kernel template, compiled when its arguments are known.

use super::{
    Image, Options, Sources, Toolkit, memory,
    nvrtc::{Location, Nvrtc, Request},
    sources::{c_string, resolve},
    through_disk, verify,
};
use crate::{
    Arch, Error,
    dynamic::{Checkable, Kernel, Module, describe::parameters},
    family::missing,
};
use ptx_toolkit::{Key, Parts};

/// What NVRTC is to compile: a kernel or an instance of a template, in one file of a tree.
#[derive(Clone, Debug)]
#[must_use]
pub struct Specialization {
    sources: Sources,
    file: String,
    kernel: String,
    defines: Vec<String>,
    options: Options,
    toolkit: Toolkit,
}

impl Specialization {
    /// The kernel is named as in C++, such as `scale<float, 8>`.
    pub fn new(sources: &Sources, file: &str, kernel: impl Into<String>) -> Self {
        let (defines, options, toolkit) = Default::default();
        Self {
            sources: sources.clone(),
            file: resolve("", file),
            kernel: kernel.into(),
            defines,
            options,
            toolkit,
        }
    }

    /// Defines a macro.
    pub fn define(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.defines.push(format!("-D{name}={value}"));
        self
    }

    /// Sets the compiler's options.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets where NVRTC is looked for.
    pub fn toolkit(self, toolkit: Toolkit) -> Self {
        Self { toolkit, ..self }
    }

    /// Compiles it, and has the C++ compiler verify the signature `S`. No GPU is needed.
    ///
    /// An architecture that NVRTC does not know gets the PTX of the newest one before it.
    pub fn compile<S: Checkable>(&self, arch: Arch) -> Result<Kernel<S>, Error> {
        self.options
            .validate()
            .map_err(|reason| Error::invalid_use(&self.kernel, reason))?;
        let checks = verify::checks(&self.kernel, &parameters::<S>());
        let key = Key::for_purpose("specialize")
            .add(self.sources.key)
            .add(&self.file)
            .add(&checks)
            .add_all(&self.defines);
        let key = key
            .add_all(self.options.nvcc_flags())
            .add(arch.to_string())
            .add_all(&self.toolkit.preferred);
        let (module, symbol) = memory::get_or_make(key.clone().finish(), || {
            let location = Location::find(&self.toolkit);
            let [code, symbol] =
                through_disk(&self.kernel, location.identify(key)?.finish(), || {
                    self.run(&location, arch, &checks)
                })?;
            let image = if code.starts_with(b"\x7fELF") {
                Image::from_cubin(&code)
            } else {
                Image::from_ptx(&String::from_utf8_lossy(&code))
            };
            Ok((
                Module::builder(&self.file).image(image?).build()?,
                String::from_utf8_lossy(&symbol).into_owned(),
            ))
        })?;
        module.kernel_named(&symbol, &self.kernel)
    }

    fn run(&self, location: &Location, arch: Arch, checks: &str) -> Result<Parts<2>, Error> {
        let (name, files) = (c_string(&self.file, &*self.file)?, &self.sources.files);
        if !files.contains_key(&name) {
            return Err(missing(
                "the sources",
                &self.file,
                files.keys().filter_map(|name| name.to_str().ok()),
            ));
        }
        let nvrtc = Nvrtc::load(location)?;
        let fallback = nvrtc.fallback_for(arch);
        let mut flags = vec![fallback.map_or(format!("-arch={arch}"), |older| {
            format!("-arch=compute_{}", older.short_name())
        })];
        flags.extend(nvrtc.has_own_cache().then(|| "--no-cache".into()));
        flags.extend(
            self.options
                .compiler_flags()
                .into_iter()
                .chain(self.defines.iter().cloned()),
        );
        flags.extend(
            self.options
                .assembler_flags()
                .iter()
                .map(|flag| format!("--ptxas-options={flag}")),
        );
        flags.extend(
            location
                .includes()
                .iter()
                .map(|dir| format!("-I{}", dir.display())),
        );
        let request = Request {
            sources: &self.sources,
            name: c"the signature",
            text: &c_string(&self.kernel, format!("#include <{}>\n{checks}", self.file))?,
            expression: &c_string(&self.kernel, format!("&{}", self.kernel))?,
            flags: &flags
                .iter()
                .map(|flag| c_string(flag, flag.as_str()))
                .collect::<Result<Vec<_>, _>>()?,
            wants_ptx: fallback.is_some(),
        };
        nvrtc
            .compile(&request)?
            .map_err(|log| match verify::mismatch(&log) {
                Some(reason) => Error::WrongSignature {
                    kernel: self.kernel.clone(),
                    reason,
                },
                None => Error::Compile {
                    module: self.file.clone(),
                    log,
                },
            })
    }
}
