//! The driver's functions, looked up once so that a missing one is an error and no panic.

use super::cudarc::{self, DriverError};
use crate::{Error, Version};
use libloading::Library;
use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    sync::OnceLock,
};

/// Any of the driver's opaque handles.
pub(crate) type Handle = *mut c_void;

const OLDEST: Version = Version::new(12, 0);

/// A `CUresult`, which may be one that cuda.h did not have when this was built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(crate) struct Status(pub(super) u32);

impl Status {
    pub(super) const STUB_LIBRARY: Self = Self(34);
    pub(super) const NO_DEVICE: Self = Self(100);
    pub(super) const INVALID_IMAGE: Self = Self(200);
    pub(super) const NO_BINARY_FOR_GPU: Self = Self(209);
    pub(super) const INVALID_PTX: Self = Self(218);
    pub(super) const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub(super) const NOT_FOUND: Self = Self(500);
    pub(super) const COOPERATIVE_LAUNCH_TOO_LARGE: Self = Self(720);
    pub(super) const CAPTURE_ISOLATION: Self = Self(905);

    #[inline]
    pub(super) fn ok(self) -> Result<(), Self> {
        if self.0 == 0 { Ok(()) } else { Err(self) }
    }

    /// Whether a kernel did something after which the process cannot use CUDA any more.
    pub(super) fn is_fault(self) -> bool {
        matches!(self.0, 700 | 702 | 710 | 714..=719)
    }

    #[cold]
    pub(crate) fn into_error(self, action: impl Into<String>) -> Error {
        let (code, description) = (self.0, self.describe());
        match self {
            Self::STUB_LIBRARY => Error::StubDriver {},
            _ if self.is_fault() => Error::Fault { code, description },
            _ => Error::Driver {
                action: action.into(),
                code,
                description,
            },
        }
    }

    fn describe(self) -> String {
        let ask = |function: unsafe extern "system" fn(Status, *mut *const c_char) -> Status| {
            let mut text = std::ptr::null();
            // SAFETY: the driver stores a pointer to a static C string in `text`, or fails.
            unsafe {
                (function(self, &mut text).ok().is_ok() && !text.is_null())
                    .then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        let words = Driver::get()
            .ok()
            .and_then(|driver| Some((ask(driver.cuGetErrorName)?, ask(driver.cuGetErrorString)?)));
        words.map_or_else(
            || format!("CUDA error {}", self.0),
            |(name, text)| format!("{name} ({text})"),
        )
    }
}

impl From<DriverError> for Status {
    fn from(error: DriverError) -> Self {
        Self(error.0 as u32)
    }
}

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(super) struct LaunchAttribute {
    pub(super) id: u32,
    pub(super) padding: u32,
    pub(super) value: [u32; 16],
}

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct LaunchConfig {
    pub(super) grid: [c_uint; 3],
    pub(super) block: [c_uint; 3],
    pub(super) shared_memory: c_uint,
    pub(super) stream: Handle,
    pub(super) attributes: *const LaunchAttribute,
    pub(super) count: c_uint,
}

macro_rules! functions {
    ($($(#[$cfg:meta])* $name:ident($($argument:ty),*);)*) => {
        /// The functions of the driver API that we call, all of which CUDA 12.0 has.
        #[allow(non_snake_case)]
        pub(crate) struct Driver {
            pub(super) version: Version,
            $($(#[$cfg])* pub(super) $name: unsafe extern "system" fn($($argument),*) -> Status,)*
            _library: Library,
        }

        impl Driver {
            fn look_up(library: Library, version: Version) -> Result<Self, Error> {
                Ok(Self {
                    version,
                    // SAFETY: the types are those of cuda.h, and the library stays loaded beside them.
                    $($(#[$cfg])* $name: unsafe { symbol(&library, stringify!($name))? },)*
                    _library: library,
                })
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuCtxGetCurrent(*mut Handle);
    cuLibraryLoadData(*mut Handle, *const c_void, *const u32, *mut usize, c_uint, *const u32, *mut usize, c_uint);
    cuLibraryGetKernel(*mut Handle, Handle, *const c_char);
    cuLibraryGetGlobal(*mut u64, *mut usize, Handle, *const c_char);
    cuLibraryGetManaged(*mut u64, *mut usize, Handle, *const c_char);
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *const u32, *mut usize);
    cuModuleUnload(Handle);
    cuKernelGetFunction(*mut Handle, Handle);
    cuKernelSetAttribute(c_int, c_int, Handle, c_int);
    cuFuncGetAttribute(*mut c_int, c_int, Handle);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, Handle, c_int, usize);
    cuOccupancyMaxPotentialClusterSize(*mut c_int, Handle, *const LaunchConfig);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
    cuLaunchKernelEx(*const LaunchConfig, Handle, *mut *mut c_void, *mut *mut c_void);
    #[cfg(feature = "dynamic")] cuLibraryUnload(Handle);
    #[cfg(feature = "rtc")] cuLinkCreate_v2(c_uint, *const u32, *mut usize, *mut Handle);
    #[cfg(feature = "rtc")] cuLinkAddData_v2(Handle, u32, *const u8, usize, *const c_char, c_uint, *const u32, *mut usize);
    #[cfg(feature = "rtc")] cuLinkComplete(Handle, *mut *const u8, *mut usize);
    #[cfg(feature = "rtc")] cuLinkDestroy(Handle);
    cuStreamIsCapturing(Handle, *mut c_int);
    cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, u64, usize, Handle);
}

/// # Safety
///
/// `F` must be the function's type, and must not outlive the library.
unsafe fn symbol<F: Copy>(library: &Library, symbol: &'static str) -> Result<F, Error> {
    // SAFETY: passed on to the caller.
    unsafe { library.get::<F>(symbol) }
        .map(|function| *function)
        .map_err(|_| Error::MissingSymbol { symbol })
}

impl Driver {
    /// Loads the driver's library. A failure is not remembered.
    pub(crate) fn get() -> Result<&'static Self, Error> {
        static DRIVER: OnceLock<Driver> = OnceLock::new();
        match DRIVER.get() {
            Some(driver) => Ok(driver),
            None => Self::load().map(|driver| DRIVER.get_or_init(|| driver)),
        }
    }

    fn load() -> Result<Self, Error> {
        let (library, mut number) = (open().ok_or(Error::NoDriver {})?, 0);
        // SAFETY: this is the function's type, and it writes one integer.
        let status = unsafe {
            symbol::<unsafe extern "system" fn(*mut c_int) -> Status>(
                &library,
                "cuDriverGetVersion",
            )?(&mut number)
        };
        let installed = Version::from_driver(number);
        if status == Status::STUB_LIBRARY {
            return Err(Error::StubDriver {});
        }
        if installed < OLDEST {
            return Err(Error::DriverTooOld {
                needed_by: "this program".into(),
                needed: OLDEST,
                installed,
            });
        }
        for name in cudarc::SYMBOLS {
            // SAFETY: the pointer is only tested for being there.
            unsafe { symbol::<*const c_void>(&library, name)? };
        }
        Self::look_up(library, installed)
    }
}

/// The library that cudarc uses: the one that is linked in, or else the first that it would find.
fn open() -> Option<Library> {
    #[cfg(unix)]
    {
        let program = Library::from(libloading::os::unix::Library::this());
        // SAFETY: the pointer is only tested for being there.
        if unsafe { symbol::<*const c_void>(&program, "cuLibraryLoadData") }.is_ok() {
            return Some(program);
        }
    }
    let names: &[&str] = if cfg!(windows) {
        &["nvcuda.dll"]
    } else {
        &["libcuda.so", "libcuda.so.1"]
    };
    // SAFETY: the driver's initialisers have no preconditions.
    names
        .iter()
        .find_map(|name| unsafe { Library::new(*name) }.ok())
}
