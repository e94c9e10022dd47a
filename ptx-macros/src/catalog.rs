//! What the build script compiled, read once for all the macro calls of a crate.

use ptx_manifest::{DIR_VARIABLE, Interface, Json, MANIFEST_FILE, Manifest};
use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

/// The position of a module, and of a kernel or variable in it.
pub(crate) type Place = (usize, usize);

pub(crate) struct Catalog {
    pub(crate) manifest: Manifest,
    /// One for each module; empty where no signatures were read.
    pub(crate) interfaces: Vec<Interface>,
    /// The kernels by every name that they can be declared under.
    pub(crate) kernels_by_name: OnceLock<HashMap<String, Vec<Place>>>,
}

/// The catalog, or why there is none.
pub(crate) type Current = Result<Arc<Catalog>, String>;

impl Catalog {
    pub(crate) fn current() -> Current {
        // rust-analyzer keeps this process for many crates and builds. The manifest is small and
        // holds a hash of all else, so it shows whether the last catalog still applies.
        static LAST: Mutex<Option<(Vec<u8>, Arc<Catalog>)>> = Mutex::new(None);
        let dir = PathBuf::from(std::env::var_os(DIR_VARIABLE).ok_or(
            "this package's build script compiled no kernels; add `ptx-build` to `[build-dependencies]` and call \
             `ptx_build::Build::new().dir(\"kernels\").compile();` in build.rs",
        )?);
        let bytes = read(&dir.join(MANIFEST_FILE))?;
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, catalog)) = last.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(catalog.clone());
        }
        let catalog = Arc::new(Self::load(&dir, &bytes)?);
        Ok(last.insert((bytes, catalog)).1.clone())
    }

    fn load(dir: &Path, bytes: &[u8]) -> Result<Self, String> {
        let unreadable = |reason| {
            format!(
                "the output of `ptx-build` cannot be read ({reason}); use one version of `ptx-build` and `ptx-runtime`"
            )
        };
        let manifest = Manifest::from_json(bytes).map_err(unreadable)?;
        if manifest.version != Manifest::VERSION {
            return Err(unreadable(format!(
                "it has format {}, not {}",
                manifest.version,
                Manifest::VERSION
            )));
        }
        let interface = |module: &ptx_manifest::Module| match module.interface {
            Some(_) => {
                Interface::from_json(&read(&dir.join(module.interface_file()))?).map_err(unreadable)
            }
            None => Ok(Interface::default()),
        };
        let interfaces = manifest
            .modules
            .iter()
            .map(interface)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            manifest,
            interfaces,
            kernels_by_name: OnceLock::new(),
        })
    }

    pub(crate) fn kernel(&self, (module, index): Place) -> &ptx_manifest::Kernel {
        &self.interfaces[module].kernels[index]
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| {
        format!(
            "cannot read {}: {error}; run `cargo clean` and build again",
            path.display()
        )
    })
}
