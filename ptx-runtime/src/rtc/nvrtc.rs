//! NVIDIA's run-time compiler, loaded only when something must be compiled.

use super::location::Location;
use crate::error::{Cause, Error};
use libloading::Library;
use ptx_manifest::{Arch, Version};
use std::{
    collections::BTreeMap,
    ffi::c_int,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

/// The first version that keeps results in the driver's cache.
const FIRST_WITH_OWN_CACHE: Version = Version::new(12, 9);

/// A loaded NVRTC.
pub(super) struct Nvrtc {
    library: Library,
    version: Version,
    /// What it can compile for. The list is sorted, and not empty.
    archs: Vec<Arch>,
}

impl Nvrtc {
    /// Loads the library once. It is never unloaded, since it has threads and exit handlers.
    pub(super) fn load(location: &Location) -> Result<&'static Self, Error> {
        static LOADED: Mutex<BTreeMap<Option<PathBuf>, &'static Nvrtc>> =
            Mutex::new(BTreeMap::new());
        let path = location.path().map(Path::to_owned);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nvrtc) = loaded.get(&path) {
            return Ok(nvrtc);
        }
        let library = location.open()?;
        let version = query_version(&library)?;
        let archs = query_archs(&library)?;
        let nvrtc = Box::leak(Box::new(Self {
            library,
            version,
            archs,
        }));
        Ok(loaded.entry(path).or_insert(nvrtc))
    }

    /// # Safety
    ///
    /// `F` must be the function's type.
    pub(super) unsafe fn function<F: Copy>(&'static self, name: &str) -> Result<F, Error> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { find_function(&self.library, name) }
    }

    /// Whether it starts the driver to keep results in that one's cache, unless it is told not to.
    pub(super) fn has_own_cache(&self) -> bool {
        self.version >= FIRST_WITH_OWN_CACHE
    }

    pub(super) fn newest(&self) -> Arch {
        self.archs[self.archs.len() - 1]
    }

    /// The newest target whose PTX serves `arch`, if NVRTC does not know that one itself.
    pub(super) fn fallback_for(&self, arch: Arch) -> Option<Arch> {
        // NVRTC lists its targets without their suffixes.
        let plain = Arch::new(arch.major(), arch.minor());
        let nearest = *self.archs.iter().rfind(|known| **known <= plain)?;
        (nearest != plain).then_some(nearest)
    }
}

fn query_version(library: &Library) -> Result<Version, Error> {
    type GetVersion = unsafe extern "C" fn(major: *mut c_int, minor: *mut c_int) -> c_int;
    let mut major = 0;
    let mut minor = 0;
    // SAFETY: the type is that of nvrtc.h, and the call writes two integers.
    unsafe {
        let get_version: GetVersion = find_function(library, "nvrtcVersion")?;
        get_version(&mut major, &mut minor);
    }
    Ok(Version::new(major.unsigned_abs(), minor.unsigned_abs()))
}

fn query_archs(library: &Library) -> Result<Vec<Arch>, Error> {
    type GetIntegers = unsafe extern "C" fn(*mut c_int) -> c_int;
    let mut count = 0;
    // SAFETY: the type is that of nvrtc.h, and the call writes one integer.
    unsafe {
        let get_count: GetIntegers = find_function(library, "nvrtcGetNumSupportedArchs")?;
        get_count(&mut count);
    }
    let mut numbers = vec![0u32; count.unsigned_abs() as usize];
    // SAFETY: the type is that of nvrtc.h, and the list has the length that NVRTC asked for.
    unsafe {
        let get_archs: GetIntegers = find_function(library, "nvrtcGetSupportedArchs")?;
        get_archs(numbers.as_mut_ptr().cast());
    }
    if numbers.is_empty() {
        return Err(Error::tool_not_found("NVRTC lists no target"));
    }
    // A number such as 86 is the compute capability 8.6.
    let mut archs: Vec<Arch> = numbers
        .iter()
        .map(|number| Arch::new(number / 10, number % 10))
        .collect();
    archs.sort();
    Ok(archs)
}

/// # Safety
///
/// `F` must be the function's type, and must not be used after the library is dropped.
unsafe fn find_function<F: Copy>(library: &Library, name: &str) -> Result<F, Error> {
    // SAFETY: the caller vouches for the type.
    match unsafe { library.get::<F>(name) } {
        Ok(function) => Ok(*function),
        Err(error) => Err(Error::ToolNotFound {
            reason: format!("this NVRTC has no `{name}`"),
            cause: Cause::new(error),
        }),
    }
}
