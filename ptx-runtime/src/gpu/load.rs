//! Loads modules and kernels on first use, and explains why one does not load.

use super::{
    Device, Loaded,
    cudarc::CudaContext,
    driver::{Driver, Handle, Status},
};
use crate::{
    Code, Error, Module, Target, Version,
    kernel::Embedded,
    module::{Entry, Fatbin},
};
use std::{
    collections::BTreeMap,
    ffi::CStr,
    ptr::{null, null_mut},
    sync::{Mutex, PoisonError},
};

const BINARY_IS_PRESERVED: u32 = 1;
const ERROR_LOG_AND_SIZE: [u32; 2] = [5, 6];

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
    /// `image` must be a whole image, aligned to 8 bytes, that outlives the library.
    unsafe fn load(driver: &Driver, image: &[u8]) -> Result<Self, Status> {
        let mut handle = null_mut();
        // SAFETY: passed on to the caller. One option and one value are given.
        unsafe {
            (driver.cuLibraryLoadData)(
                &mut handle,
                image.as_ptr().cast(),
                null(),
                null_mut(),
                0,
                &BINARY_IS_PRESERVED,
                &mut 1,
                1,
            )
        }
        .ok()?;
        Ok(Self(handle))
    }
}

/// A package's library and its programs each embed the bytes, but must see the same variables.
fn library(module: &Module, fatbin: &Fatbin, driver: &Driver) -> Result<Library, Status> {
    static LOADED: Mutex<BTreeMap<(&str, &str), Library>> = Mutex::new(BTreeMap::new());
    if let Some(library) = module.library.get() {
        return Ok(*library);
    }
    let (mut loaded, key) =
        (LOADED.lock().unwrap_or_else(PoisonError::into_inner), (fatbin.identity, module.name()));
    let library = match loaded.get(&key) {
        Some(library) => *library,
        // SAFETY: `Module::__new` promises a whole fatbin, which is static and aligned.
        None => unsafe { Library::load(driver, &fatbin.bytes.0) }.inspect(|library| {
            #[cfg(feature = "tracing")]
            tracing::debug!(
                module = module.name(),
                bytes = fatbin.bytes.0.len(),
                "loaded a module"
            );
            loaded.insert(key, *library);
        })?,
    };
    Ok(*module.library.get_or_init(|| library))
}

/// Runs `work` on the module's library with the context current. A failure is explained and not remembered.
fn with_library<T>(
    module: &Module,
    entry: &Entry,
    context: &CudaContext,
    work: impl FnOnce(&'static Device, Handle) -> Result<T, Status>,
) -> Result<T, Error> {
    if module.check_only {
        return Err(Error::CheckOnly { name: entry.name.to_string() });
    }
    let device = Device::of(context)?;
    let Some(fatbin) = &module.fatbin else { return Err(no_code(module, entry, device)) };
    let attempt = || {
        context.bind_to_thread()?;
        work(device, library(module, fatbin, device.driver)?.0)
    };
    attempt().map_err(|status| explain(status, module, fatbin, entry, device))
}

/// The kernel on this context's card, and its function in this context.
#[cold]
pub(crate) fn preload<'e>(
    module: &Module,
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

fn no_code(module: &Module, entry: &Entry, device: &'static Device) -> Error {
    let name = entry.name.to_string();
    if entry.archs.is_empty() || device.supports_any(entry.archs) {
        Error::NoImage { name, device, embedded: module.targets_with(entry) }
    } else {
        Error::UnsupportedDevice { name, device, archs: entry.archs.to_vec() }
    }
}

/// The rules only explain a refusal; the driver is always asked first.
fn explain(
    status: Status,
    module: &Module,
    fatbin: &Fatbin,
    entry: &Entry,
    device: &'static Device,
) -> Error {
    let best = Target::best_for(fatbin.targets.iter().copied(), device.arch());
    let unreadable =
        matches!(status, Status::INVALID_IMAGE | Status::NO_BINARY_FOR_GPU | Status::NOT_FOUND);
    match best {
        None if unreadable => {
            // A kernel that is in every image is not tied to them, as far as anyone can tell.
            let everywhere = module.targets_with(entry).len() == fatbin.targets.len();
            if everywhere {
                Error::NoImage {
                    name: entry.name.to_string(),
                    device,
                    embedded: fatbin.targets.to_vec(),
                }
            } else {
                no_code(module, entry, device)
            }
        }
        Some(best) if unreadable && !entry.archs.contains(&best.arch()) => {
            no_code(module, entry, device)
        }
        _ if unreadable && device.driver_version() < fatbin.min_driver => Error::DriverTooOld {
            needed_by: format!("the machine code or the compression of `{}`", module.name()),
            needed: fatbin.min_driver,
            installed: device.driver_version(),
        },
        _ => explain_jit(status, module.name(), &fatbin.bytes.0, fatbin.ptx_version, device, best),
    }
}

fn explain_jit(
    status: Status,
    module: &str,
    image: &[u8],
    ptx: Option<Version>,
    device: &'static Device,
    best: Option<Target>,
) -> Error {
    let needed = ptx.map(cuda_version_of_ptx);
    let too_new =
        best.is_some_and(|best| best.code() == Code::Ptx) && needed > Some(device.driver_version());
    match status {
        Status::UNSUPPORTED_PTX_VERSION => {
            Error::PtxTooNew { module: module.into(), device, needed }
        }
        Status::INVALID_PTX | Status::NO_BINARY_FOR_GPU if too_new => {
            Error::PtxTooNew { module: module.into(), device, needed }
        }
        Status::INVALID_PTX => {
            Error::Compile { module: module.into(), log: jit_log(device.driver, image) }
        }
        _ => status.into_error(format!("load `{module}` on {device}")),
    }
}

/// PTX 8.x came with CUDA 12.x and 9.x with 13.x, but there was no CUDA 12.7.
fn cuda_version_of_ptx(ptx: Version) -> Version {
    let skipped = u32::from(ptx.major() == 8 && ptx.minor() >= 6);
    Version::new(ptx.major().saturating_add(4), ptx.minor().saturating_add(skipped))
}

/// A library compiles lazily and keeps no log, so the image is loaded once more, at once.
fn jit_log(driver: &Driver, image: &[u8]) -> String {
    let (mut log, mut handle) = (vec![0u8; 16 << 10], null_mut());
    let mut values = [log.as_mut_ptr().expose_provenance(), log.len() - 1];
    // SAFETY: the image was fit to load as a library, and the log has the size that is given.
    unsafe {
        if (driver.cuModuleLoadDataEx)(
            &mut handle,
            image.as_ptr().cast(),
            2,
            ERROR_LOG_AND_SIZE.as_ptr(),
            values.as_mut_ptr(),
        )
        .ok()
        .is_ok()
        {
            let _ = (driver.cuModuleUnload)(handle);
        }
    }
    CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into_owned()
}
