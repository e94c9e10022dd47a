//! Cards and their contexts.

use super::{
    PerDevice,
    cudarc::CudaContext,
    driver::{Driver, Status},
};
use crate::{Arch, Error, Suffix, Version};
use std::{
    ffi::{CStr, c_int},
    fmt,
    sync::{Arc, Mutex, PoisonError, Weak},
};

/// The primary context of the card with this ordinal, or an error if there is no driver or no card.
///
/// Every call gives the same `Arc` for as long as one is alive. Prefer it to `CudaContext::new`,
/// which panics without a driver, and whose results do not order their buffers against each other.
pub fn context(ordinal: usize) -> Result<Arc<CudaContext>, Error> {
    static CONTEXTS: Mutex<Vec<Weak<CudaContext>>> = Mutex::new(Vec::new());
    Device::get(ordinal)?;
    let mut contexts = CONTEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    contexts.retain(|context| context.strong_count() > 0);
    if let Some(context) = contexts
        .iter()
        .filter_map(Weak::upgrade)
        .find(|context| context.ordinal() == ordinal)
    {
        return Ok(context);
    }
    let context = CudaContext::new(ordinal).map_err(|error| {
        Status::from(error).into_error(format!("create a context on GPU {ordinal}"))
    })?;
    contexts.push(Arc::downgrade(&context));
    Ok(context)
}

/// A card, as errors describe it.
pub struct Device {
    ordinal: usize,
    name: String,
    arch: Arch,
    pub(super) driver: &'static Driver,
    pub(super) handle: c_int,
    pub(super) max_grid: [u32; 3],
    pub(super) max_block: [u32; 3],
    /// Static and dynamic together, after opting in.
    pub(super) max_shared_memory: u32,
    pub(super) multiprocessors: u32,
    pub(super) has_cooperative_launch: bool,
    pub(super) has_clusters: bool,
}

impl Device {
    /// The card of a context.
    pub fn of(context: &CudaContext) -> Result<&'static Self, Error> {
        Self::get(context.ordinal())
    }

    fn get(ordinal: usize) -> Result<&'static Self, Error> {
        static DEVICES: PerDevice<Device> = PerDevice::new();
        if let Some(device) = DEVICES.get(ordinal) {
            return Ok(device);
        }
        let (driver, mut count) = (Driver::get()?, 0);
        // SAFETY: the second call writes one integer.
        match unsafe {
            (driver.cuInit)(0)
                .ok()
                .and_then(|()| (driver.cuDeviceGetCount)(&mut count).ok())
        } {
            Ok(()) | Err(Status::NO_DEVICE) => {}
            Err(status) => return Err(status.into_error("start the NVIDIA driver")),
        }
        let count = count.unsigned_abs() as usize;
        if ordinal >= count {
            return Err(Error::NoDevice { ordinal, count });
        }
        let device = Self::query(driver, ordinal)
            .map_err(|status| status.into_error(format!("query GPU {ordinal}")))?;
        Ok(DEVICES.insert(ordinal, device))
    }

    fn query(driver: &'static Driver, ordinal: usize) -> Result<Self, Status> {
        let (mut handle, mut name) = (0, [0u8; 256]);
        // SAFETY: the calls write one integer, and at most 255 bytes.
        unsafe {
            (driver.cuDeviceGet)(&mut handle, ordinal as c_int).ok()?;
            (driver.cuDeviceGetName)(name.as_mut_ptr().cast(), 255, handle).ok()?;
        }
        // The numbers are those of `CUdevice_attribute`.
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the call writes one integer.
            unsafe { (driver.cuDeviceGetAttribute)(&mut value, which, handle) }
                .ok()
                .map(|()| value.unsigned_abs())
        };
        Ok(Self {
            ordinal,
            name: CStr::from_bytes_until_nul(&name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            arch: Arch::new(attribute(75)?, attribute(76)?),
            driver,
            handle,
            max_block: [attribute(2)?, attribute(3)?, attribute(4)?],
            max_grid: [attribute(5)?, attribute(6)?, attribute(7)?],
            max_shared_memory: attribute(8)?.max(attribute(97)?),
            multiprocessors: attribute(16)?,
            has_cooperative_launch: attribute(95)? != 0,
            has_clusters: attribute(120)? != 0,
        })
    }

    /// Its number among this process's cards.
    pub fn ordinal(&self) -> usize {
        self.ordinal
    }

    /// The product name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The compute capability.
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// The newest CUDA version that the driver supports.
    pub fn driver_version(&self) -> Version {
        self.driver.version
    }

    /// Whether the card has the features of one of these architectures.
    pub(crate) fn supports_any(&self, archs: &[Arch]) -> bool {
        archs.iter().any(|arch| {
            self.arch
                .with_suffix(Suffix::Specific)
                .has_features_of(*arch)
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "GPU {} ({}, {}, driver for CUDA {})",
            self.ordinal, self.name, self.arch, self.driver.version
        )
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
