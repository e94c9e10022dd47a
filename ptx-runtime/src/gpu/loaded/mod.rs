//! A kernel that is loaded on one device, and its launch.

mod extended;

use super::{
    Device,
    cudarc::{CudaContext, CudaStream},
    driver::{Handle, Status},
};
use crate::{
    Error, Launch,
    geometry::{Bounds, Geometry},
};
use std::{
    ffi::{c_int, c_void},
    ptr::null_mut,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

/// From `CUfunction_attribute`.
const MAX_DYNAMIC_SHARED_MEMORY: c_int = 8;
const SHARED_MEMORY_WITHOUT_OPT_IN: u32 = 48 << 10;

/// What a kernel uses and allows on one card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attributes {
    /// Registers for each thread.
    pub registers: u32,
    /// Bytes of local memory for each thread: its stack and spills.
    pub local_memory: u32,
    /// Bytes of static shared memory for each block.
    pub static_shared_memory: u32,
    /// The most bytes of dynamic shared memory that a launch can ask for.
    pub max_dynamic_shared_memory: u32,
    /// The most threads that a block can have.
    pub max_threads_per_block: u32,
}

pub(crate) struct Loaded {
    /// A `CUkernel`, which launches in whichever context the stream has.
    kernel: Handle,
    /// Its `CUfunction` in the first context that launched it, which spares the driver a lookup.
    /// The `Weak` keeps a later context from having the same address.
    first_function: OnceLock<(Weak<CudaContext>, Handle)>,
    device: &'static Device,
    pub(crate) attributes: Attributes,
    bounds: Bounds,
    allows_large_shared_memory: AtomicBool,
    allows_large_clusters: AtomicBool,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Loaded {}
// SAFETY: as above.
unsafe impl Sync for Loaded {}

impl Loaded {
    pub(super) fn query(
        device: &'static Device,
        kernel: Handle,
        function: Handle,
        required_block: Option<[u32; 3]>,
    ) -> Result<Self, Status> {
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the function is loaded, and the call writes one integer.
            unsafe { (device.driver.cuFuncGetAttribute)(&mut value, which, function) }
                .ok()
                .map(|()| value.unsigned_abs())
        };
        let attributes = Attributes {
            max_threads_per_block: attribute(0)?,
            static_shared_memory: attribute(1)?,
            max_dynamic_shared_memory: device.max_shared_memory.saturating_sub(attribute(1)?),
            local_memory: attribute(3)?,
            registers: attribute(4)?,
        };
        let cluster = if device.has_clusters {
            [attribute(11)?, attribute(12)?, attribute(13)?]
        } else {
            [0; 3]
        };
        let bounds = Bounds {
            grid: device.max_grid,
            block: device.max_block,
            threads: attributes.max_threads_per_block,
            shared_memory: attributes.max_dynamic_shared_memory,
            required_block,
            required_cluster: (cluster[0] > 0).then(|| cluster.map(|blocks| blocks.max(1))),
        };
        let (allows_large_shared_memory, allows_large_clusters) = Default::default();
        Ok(Self {
            kernel,
            first_function: OnceLock::new(),
            device,
            attributes,
            bounds,
            allows_large_shared_memory,
            allows_large_clusters,
        })
    }

    #[inline]
    pub(super) fn is_current(&self, context: &CudaContext) -> bool {
        let mut current = null_mut();
        // SAFETY: the call writes one handle, or none if it fails.
        let _ = unsafe { (self.device.driver.cuCtxGetCurrent)(&mut current) };
        current == context.cu_ctx().cast()
    }

    /// The cheapest handle that launches in `context`, which must be current.
    #[inline]
    fn handle_in(&self, context: &Arc<CudaContext>) -> Handle {
        let (owner, function) = self.first_function.get_or_init(|| {
            let mut function = null_mut();
            // SAFETY: the kernel is loaded, and the call writes one handle.
            let found =
                unsafe { (self.device.driver.cuKernelGetFunction)(&mut function, self.kernel) };
            (
                Arc::downgrade(context),
                found.ok().map_or(self.kernel, |()| function),
            )
        });
        if owner.as_ptr() == Arc::as_ptr(context) {
            *function
        } else {
            self.kernel
        }
    }

    /// Every thread sets the same value, the highest, so a race changes nothing.
    fn opt_in(&self, done: &AtomicBool, attribute: c_int, value: u32) -> Result<(), Status> {
        if !done.load(Ordering::Acquire) {
            // SAFETY: the kernel is loaded.
            unsafe {
                (self.device.driver.cuKernelSetAttribute)(
                    attribute,
                    value as c_int,
                    self.kernel,
                    self.device.handle,
                )
            }
            .ok()?;
            done.store(true, Ordering::Release);
        }
        Ok(())
    }

    #[inline]
    fn needs_opt_in(&self, dynamic: u32) -> bool {
        dynamic > SHARED_MEMORY_WITHOUT_OPT_IN.saturating_sub(self.attributes.static_shared_memory)
    }

    fn allow_shared_memory(&self, dynamic: u32) -> Result<(), Status> {
        if !self.needs_opt_in(dynamic) {
            return Ok(());
        }
        self.opt_in(
            &self.allows_large_shared_memory,
            MAX_DYNAMIC_SHARED_MEMORY,
            self.bounds.shared_memory,
        )
    }

    /// The sizes of a launch that is ready for [`launch_plain`](Self::launch_plain), as most are.
    #[inline]
    pub(super) fn plain_geometry(&self, launch: &Launch) -> Option<Geometry> {
        self.bounds.fit_plain(launch).filter(|geometry| {
            !(launch.cooperative | launch.programmatic_dependent)
                && (!self.needs_opt_in(geometry.shared_memory)
                    || self.allows_large_shared_memory.load(Ordering::Acquire))
        })
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    pub(super) unsafe fn launch_plain(
        &self,
        name: &str,
        Geometry {
            grid: [gx, gy, gz],
            block: [bx, by, bz],
            shared_memory,
        }: Geometry,
        stream: &CudaStream,
        arguments: *mut *mut c_void,
    ) -> Result<(), Error> {
        let (kernel, stream) = (self.handle_in(stream.context()), stream.cu_stream().cast());
        let launch = self.device.driver.cuLaunchKernel;
        // SAFETY: passed on to the caller.
        unsafe {
            launch(
                kernel,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_memory,
                stream,
                arguments,
                null_mut(),
            )
        }
        .ok()
        .map_err(|status| self.refused(name, status))
    }

    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::Kernel::launch). The stream's context must be current.
    pub(super) unsafe fn launch(
        &self,
        name: &str,
        launch: &Launch,
        stream: &CudaStream,
        arguments: *mut *mut c_void,
    ) -> Result<(), Error> {
        let Some(geometry) = self.bounds.fit(launch, name)? else {
            return Ok(());
        };
        let refused = |status| self.refused(name, status);
        self.allow_shared_memory(geometry.shared_memory)
            .map_err(refused)?;
        let has_clusters = self.bounds.cluster_for(launch).is_some();
        // SAFETY: passed on to the caller.
        unsafe {
            if has_clusters || launch.cooperative || launch.programmatic_dependent {
                let stream = stream.cu_stream().cast();
                self.launch_with_attributes(name, launch, geometry, stream, arguments)?
                    .map_err(refused)
            } else {
                self.launch_plain(name, geometry, stream, arguments)
            }
        }
    }

    #[cold]
    fn refused(&self, name: &str, status: Status) -> Error {
        status.into_error(format!("launch `{name}` on {}", self.device))
    }

    pub(crate) fn occupancy(
        &self,
        name: &str,
        function: Handle,
        threads: u32,
        shared_memory: usize,
    ) -> Result<u32, Error> {
        if threads > self.bounds.threads || shared_memory > self.bounds.shared_memory as usize {
            return Ok(0);
        }
        let (query, mut blocks) = (
            self.device
                .driver
                .cuOccupancyMaxActiveBlocksPerMultiprocessor,
            0,
        );
        self.allow_shared_memory(shared_memory as u32)
            .and_then(|()| {
                // SAFETY: the function is loaded, and the call writes one integer.
                unsafe { query(&mut blocks, function, threads as c_int, shared_memory) }.ok()
            })
            .map(|()| blocks.unsigned_abs())
            .map_err(|status| status.into_error(format!("get the occupancy of `{name}`")))
    }
}
