//! Loads modules and kernels on first use, and explains why one does not load.

use super::{
    Device, Loaded,
    cudarc::CudaContext,
    driver::{Driver, Handle, Status},
};
use crate::{
    Code, Error, Target, Version,
    module::Entry,
    origin::{Embedded, Source},
};
use std::{
    collections::BTreeMap,
    ffi::CStr,
    ptr::{null, null_mut},
    sync::{Mutex, OnceLock, PoisonError},
};

const BINARY_IS_PRESERVED: u32 = 1;

/// A `CUlibrary`. It spans devices and outlives their contexts.
#[derive(Clone, Copy)]
pub(crate) struct Library(Handle);

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// # Safety
    ///
    /// None of its kernels may be used again.
    #[cfg(feature = "dynamic")]
    pub(crate) unsafe fn unload(self) {
        // SAFETY: passed on to the caller.
        let _ = Driver::get().map(|driver| unsafe { (driver.cuLibraryUnload)(self.0) });
    }
}

/// One image for the driver. Its bytes are whole, aligned to 8, and outlive its library.
pub(crate) struct Loadable<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) library: &'a OnceLock<Library>,
    /// Images that agree in it share a library, and so their variables: a package's library and
    /// its programs each embed the bytes.
    pub(crate) identity: Option<[&'static str; 2]>,
    pub(crate) min_driver: Version,
    pub(crate) ptx_version: Option<Version>,
}

impl Loadable<'_> {
    #[cfg_attr(not(feature = "tracing"), allow(unused_variables))]
    fn load(&self, name: &str, driver: &Driver) -> Result<Library, Status> {
        static SHARED: Mutex<BTreeMap<[&str; 2], Library>> = Mutex::new(BTreeMap::new());
        if let Some(library) = self.library.get() {
            return Ok(*library);
        }
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(library) = self.library.get().or_else(|| shared.get(&self.identity?)) {
            return Ok(*self.library.get_or_init(|| *library));
        }
        let mut handle = null_mut();
        // SAFETY: the bytes are as this type promises. One option and one value are given.
        unsafe {
            (driver.cuLibraryLoadData)(
                &mut handle,
                self.bytes.as_ptr().cast(),
                null(),
                null_mut(),
                0,
                &BINARY_IS_PRESERVED,
                &mut 1,
                1,
            )
        }
        .ok()?;
        #[cfg(feature = "tracing")]
        tracing::debug!(module = name, bytes = self.bytes.len(), "loaded a module");
        shared.extend(self.identity.map(|identity| (identity, Library(handle))));
        Ok(*self.library.get_or_init(|| Library(handle)))
    }
}

/// Runs `work` on the module's library with the context current. A failure is explained and not remembered.
fn with_library<T>(
    module: &dyn Source,
    entry: &Entry,
    context: &CudaContext,
    work: impl FnOnce(&'static Device, Handle) -> Result<T, Status>,
) -> Result<T, Error> {
    if module.is_check_only() {
        return Err(Error::CheckOnly {
            name: entry.name.to_string(),
        });
    }
    let device = Device::of(context)?;
    let Some(image) = module.loadable(device.arch()) else {
        return Err(no_code(module, entry, device));
    };
    let attempt = || {
        context.bind_to_thread()?;
        work(device, image.load(module.name(), device.driver)?.0)
    };
    attempt().map_err(|status| explain(status, module, &image, entry, device))
}

/// The kernel on this context's card, and its function in this context.
#[cold]
pub(crate) fn preload<'e>(
    module: &dyn Source,
    entry: &'e Entry,
    context: &CudaContext,
) -> Result<(&'e Loaded, Handle), Error> {
    with_library(module, entry, context, |device, library| {
        let (driver, mut kernel, mut function) = (device.driver, null_mut(), null_mut());
        #[cfg(feature = "tracing")]
        let started = std::time::Instant::now();
        // SAFETY: the library is loaded, and each call writes one handle. The second loads the code.
        unsafe {
            (driver.cuLibraryGetKernel)(&mut kernel, library, entry.symbol.as_ptr()).ok()?;
            (driver.cuKernelGetFunction)(&mut function, kernel).ok()?;
        }
        if let Some(loaded) = entry.loaded.get(device.ordinal()) {
            return Ok((loaded, function));
        }
        let loaded = Loaded::query(device, kernel, function, entry.required_block)?;
        #[cfg(feature = "tracing")]
        tracing::debug!(kernel = &*entry.name, %device, elapsed = ?started.elapsed(), "loaded a kernel");
        Ok((entry.loaded.insert(device.ordinal(), loaded), function))
    })
}

/// A variable's address, which belongs to one context and so is never kept.
pub(super) fn locate(
    Embedded(module, index): Embedded,
    context: &CudaContext,
) -> Result<u64, Error> {
    let entry = &module.variables[index];
    with_library(module, entry, context, |device, library| {
        let (driver, symbol, mut address, mut size) = (device.driver, entry.symbol.as_ptr(), 0, 0);
        // SAFETY: the library is loaded, and each call writes one address and one size.
        unsafe {
            let global = (driver.cuLibraryGetGlobal)(&mut address, &mut size, library, symbol).ok();
            global.or_else(|status| {
                (driver.cuLibraryGetManaged)(&mut address, &mut size, library, symbol)
                    .ok()
                    .or(Err(status))
            })?;
        }
        Ok(address)
    })
}

fn no_code(module: &dyn Source, entry: &Entry, device: &'static Device) -> Error {
    let (name, embedded, all) = (
        entry.name.to_string(),
        module.targets_with(entry),
        module.targets(),
    );
    // A kernel that is in every image is not tied to them, as far as anyone can tell.
    if device.supports_any(&entry.archs) || !all.is_empty() && embedded == all {
        Error::NoImage {
            name,
            device,
            embedded,
        }
    } else {
        Error::UnsupportedDevice {
            name,
            device,
            archs: entry.archs.to_vec(),
        }
    }
}

/// The rules only explain a refusal; the driver is always asked first.
fn explain(
    status: Status,
    module: &dyn Source,
    image: &Loadable<'_>,
    entry: &Entry,
    device: &'static Device,
) -> Error {
    let (name, installed) = (module.name(), device.driver_version());
    let best = Target::best_for(module.targets(), device.arch())
        .filter(|best| entry.archs.contains(&best.arch()));
    let unusable = matches!(
        status,
        Status::INVALID_IMAGE | Status::NO_BINARY_FOR_GPU | Status::NOT_FOUND | Status::INVALID_PTX
    );
    let needed = image.ptx_version.map(cuda_version_of_ptx);
    let ptx_too_new =
        unusable && best.is_some_and(|best| best.code() == Code::Ptx) && needed > Some(installed);
    match status {
        _ if unusable && best.is_none() => no_code(module, entry, device),
        _ if ptx_too_new || status == Status::UNSUPPORTED_PTX_VERSION => Error::PtxTooNew {
            module: name.into(),
            device,
            needed,
        },
        _ if unusable && installed < image.min_driver => Error::DriverTooOld {
            needed_by: format!("the machine code or the compression of `{name}`"),
            needed: image.min_driver,
            installed,
        },
        Status::INVALID_PTX => Error::Compile {
            module: name.into(),
            log: jit_log(device.driver, image),
        },
        _ => status.into_error(format!("load `{name}` on {device}")),
    }
}

/// PTX 8.x came with CUDA 12.x and 9.x with 13.x, but there was no CUDA 12.7.
fn cuda_version_of_ptx(ptx: Version) -> Version {
    let skipped = u32::from(ptx.major() == 8 && ptx.minor() >= 6);
    Version::new(
        ptx.major().saturating_add(4),
        ptx.minor().saturating_add(skipped),
    )
}

/// A library compiles lazily and keeps no log, so the image is loaded once more, at once.
fn jit_log(driver: &Driver, image: &Loadable<'_>) -> String {
    let (mut log, mut handle) = (ErrorLog::new(), null_mut());
    let (keys, mut values): (Vec<_>, Vec<_>) = log.options().into_iter().unzip();
    // SAFETY: the image is whole, and the log outlives the call.
    unsafe {
        if (driver.cuModuleLoadDataEx)(
            &mut handle,
            image.bytes.as_ptr().cast(),
            2,
            keys.as_ptr(),
            values.as_mut_ptr(),
        )
        .ok()
        .is_ok()
        {
            let _ = (driver.cuModuleUnload)(handle);
        }
    }
    log.text()
}

/// Where the driver's compiler writes its errors.
pub(super) struct ErrorLog(Vec<u8>);

impl ErrorLog {
    pub(super) fn new() -> Self {
        Self(vec![0; 16 << 10])
    }

    /// The pairs of `CUjit_option` and value that name it.
    pub(super) fn options(&mut self) -> [(u32, usize); 2] {
        [
            (5, self.0.as_mut_ptr().expose_provenance()),
            (6, self.0.len() - 1),
        ]
    }

    pub(super) fn text(&self) -> String {
        CStr::from_bytes_until_nul(&self.0)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }
}
