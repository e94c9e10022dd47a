//! Modules that arrive at run time, as files or from another compiler.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use ptx_runtime::dynamic::{Image, Module};
//!
//! let module = Module::builder("blas")
//!     .image(Image::from_cubin(&std::fs::read("blas.sm_90.cubin")?)?)
//!     .image(Image::from_ptx(&std::fs::read_to_string("blas.ptx")?)?)
//!     .build()?;
//! let saxpy = module.kernel::<(f32, &[f32], &mut [f32], u32)>("saxpy")?;
//! # Ok(()) }
//! ```

pub(crate) mod describe;
mod image;

pub use describe::Checkable;
pub use image::Image;

use crate::{
    Arch, Error, Holder, Target,
    family::missing,
    gpu::Loadable,
    module::Entry,
    origin::{Origin, Source},
    signature::MAX_PARAMETERS,
};
use ptx_manifest::{join, readers};
use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

/// The handle of a kernel that was not embedded. It keeps its module loaded, and is cheap to clone.
pub type Kernel<S> = crate::Kernel<S, Shared>;

/// Marks a [`Kernel`](crate::Kernel) that shares its code with a [`Module`].
#[derive(Clone)]
pub struct Shared(Module, Arc<Entry>);

impl Holder for Shared {
    #[inline]
    fn origin(&self) -> Origin<'_> {
        Origin::Dynamic(&self.0, &self.1)
    }
}

/// One module in several forms, of which each card gets the best. Clones share it.
///
/// An image is loaded on first use, and unloaded when its last module and kernel are dropped.
#[derive(Clone)]
pub struct Module(Arc<Inner>);

struct Inner {
    name: String,
    images: Vec<Image>,
    opencl: Option<String>,
    entries: Mutex<HashMap<String, Arc<Entry>>>,
}

/// Collects the forms of a [`Module`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ModuleBuilder {
    name: String,
    images: Vec<Image>,
    opencl: Vec<String>,
}

impl ModuleBuilder {
    /// Adds PTX or a cubin, at most one for each target, or the one fatbin.
    pub fn image(mut self, image: Image) -> Self {
        self.images.push(image);
        self
    }

    /// Adds the one OpenCL text, which is only kept for whoever asks for it.
    pub fn opencl(mut self, text: impl Into<String>) -> Self {
        self.opencl.push(text.into());
        self
    }

    /// The module, or an error if one kind of code was added twice.
    pub fn build(mut self) -> Result<Module, Error> {
        let kind = |image: &Image| {
            if image.0.is_fatbin {
                "a fatbin".into()
            } else {
                format!("code for {}", join(image.targets()))
            }
        };
        let kinds: Vec<String> = self
            .images
            .iter()
            .map(kind)
            .chain(self.opencl.iter().map(|_| "OpenCL text".into()))
            .collect();
        if let Some((_, kind)) = kinds
            .iter()
            .enumerate()
            .find(|(at, kind)| kinds[..*at].contains(kind))
        {
            return Err(Error::invalid_use(
                &self.name,
                format!("{kind} was added twice"),
            ));
        }
        Ok(Module(Arc::new(Inner {
            name: self.name,
            images: self.images,
            opencl: self.opencl.pop(),
            entries: Mutex::default(),
        })))
    }
}

impl Module {
    /// Starts a module. The name is for messages.
    pub fn builder(name: impl Into<String>) -> ModuleBuilder {
        ModuleBuilder {
            name: name.into(),
            images: Vec::new(),
            opencl: Vec::new(),
        }
    }

    /// The image that a card of this capability gets.
    pub fn image_for(&self, card: Arch) -> Option<&Image> {
        let best = Target::best_for(self.targets(), card)?;
        self.0
            .images
            .iter()
            .find(|image| image.targets().contains(&best))
    }

    /// The OpenCL text.
    pub fn opencl(&self) -> Option<&str> {
        self.0.opencl.as_deref()
    }

    /// The kernel with this symbol, if the sizes of `S` are those that every image records for it.
    ///
    /// Compiled code tells no more than sizes, so `i32` passes for a `float`. No GPU is needed.
    pub fn kernel<S: Checkable>(&self, symbol: &str) -> Result<Kernel<S>, Error> {
        self.kernel_named(symbol, symbol)
    }

    pub(crate) fn kernel_named<S: Checkable>(
        &self,
        symbol: &str,
        name: &str,
    ) -> Result<Kernel<S>, Error> {
        let contents = || self.0.images.iter().flat_map(|image| &image.0.contents);
        let all = || {
            contents().flat_map(|contents| {
                contents
                    .entries
                    .iter()
                    .map(|entry| (contents.target, entry))
            })
        };
        let found: Vec<(Target, &readers::Entry)> =
            all().filter(|(_, entry)| entry.symbol == symbol).collect();
        let Some((_, first)) = found.first() else {
            let symbols = std::collections::BTreeSet::from_iter(
                all().map(|(_, entry)| entry.symbol.as_str()),
            );
            return Err(missing(&self.0.name, symbol, symbols.into_iter()));
        };
        let declared: Vec<_> = describe::parameters::<S>()
            .iter()
            .map(|parameter| parameter.size as u64)
            .collect();
        for (target, entry) in &found {
            let compiled: Vec<_> = entry.params.iter().map(|slot| slot.size).collect();
            if compiled != declared || compiled.len() > MAX_PARAMETERS {
                let reason = format!(
                    "its parameters have {compiled:?} bytes in the code for {target}, but are declared with {declared:?}"
                );
                return Err(Error::WrongSignature {
                    kernel: name.into(),
                    reason,
                });
            }
        }
        let mut entries = self
            .0
            .entries
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let archs = || found.iter().map(|(target, _)| target.arch()).collect();
        let entry = entries
            .entry(symbol.into())
            .or_insert_with(|| Arc::new(Entry::owned(symbol, name, archs(), first.required_block)));
        // SAFETY: each argument has the size that the driver will read.
        Ok(unsafe { Kernel::new(Shared(self.clone(), entry.clone())) })
    }
}

impl Source for Module {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn targets(&self) -> Vec<Target> {
        self.0.images.iter().flat_map(Image::targets).collect()
    }

    fn loadable(&self, card: Arch) -> Option<Loadable<'_>> {
        // Where the rules find nothing the driver still has the last word, on the likeliest image.
        let image = self.image_for(card).or_else(|| {
            self.0
                .images
                .iter()
                .max_by_key(|image| (image.0.is_fatbin, image.targets()))
        })?;
        let ptx_version = image
            .0
            .contents
            .iter()
            .filter_map(|contents| contents.ptx_version)
            .max();
        Some(Loadable {
            bytes: image.terminated(),
            library: &image.0.library,
            identity: None,
            min_driver: image.0.min_driver,
            ptx_version,
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("name", &self.0.name)
            .field("images", &self.0.images)
            .finish_non_exhaustive()
    }
}
