//! A kernel that is loaded on one device, and its launch.

use super::{
    Device,
    cudarc::{CudaContext, CudaStream},
    driver::{Handle, LaunchAttribute, LaunchConfig, Status},
};
use crate::{
    Error, Launch, Limit,
    geometry::{Bounds, Geometry, exceeded, volume},
};
use std::{
    ffi::{c_int, c_void},
    ptr::null_mut,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

// From `CUfunction_attribute` and `CUlaunchAttributeID`.
const MAX_DYNAMIC_SHARED_MEMORY: c_int = 8;
const NON_PORTABLE_CLUSTERS: c_int = 14;
const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
const PROGRAMMATIC_SERIALIZATION: u32 = 6;

const SHARED_MEMORY_WITHOUT_OPT_IN: u32 = 48 << 10;
const PORTABLE_CLUSTER: u64 = 8;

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

    /// The cheapest handle that launches in `context`, which must be current.
    #[inline]
    fn handle_in(&self, context: &Arc<CudaContext>) -> Handle {
        let (owner, function) = self.first_function.get_or_init(|| {
            let mut function = null_mut();
            // SAFETY: the kernel is loaded, and the call writes one handle.
            let found =
                unsafe { (self.device.driver.cuKernelGetFunction)(&mut function, self.kernel) };
            (Arc::downgrade(context), found.ok().map_or(self.kernel, |()| function))
        });
        if owner.as_ptr() == Arc::as_ptr(context) { *function } else { self.kernel }
    }

    /// Every thread sets the same value, the highest, so a race changes nothing.
    #[inline]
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
    fn allow_shared_memory(&self, dynamic: u32) -> Result<(), Status> {
        if dynamic
            <= SHARED_MEMORY_WITHOUT_OPT_IN.saturating_sub(self.attributes.static_shared_memory)
        {
            return Ok(());
        }
        self.opt_in(
            &self.allows_large_shared_memory,
            MAX_DYNAMIC_SHARED_MEMORY,
            self.bounds.shared_memory,
        )
    }

    /// # Safety
    ///
    /// As for [`Kernel::launch`](crate::Kernel::launch). The stream's context must be current.
    #[inline]
    pub(super) unsafe fn launch(
        &self,
        name: &str,
        launch: &Launch,
        stream: &CudaStream,
        arguments: *mut *mut c_void,
    ) -> Result<(), Error> {
        let (context, stream) = (stream.context(), stream.cu_stream().cast());
        let Some(geometry) = self.bounds.fit(launch, name)? else { return Ok(()) };
        let failed =
            |status: Status| status.into_error(format!("launch `{name}` on {}", self.device));
        self.allow_shared_memory(geometry.shared_memory).map_err(failed)?;
        if launch.cooperative
            || launch.programmatic_dependent
            || launch.cluster.is_some()
            || self.bounds.required_cluster.is_some()
        {
            // SAFETY: passed on to the caller.
            return unsafe {
                self.launch_with_attributes(name, launch, geometry, stream, arguments)
            }?
            .map_err(failed);
        }
        let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], shared_memory } = geometry;
        // SAFETY: passed on to the caller.
        unsafe {
            (self.device.driver.cuLaunchKernel)(
                self.handle_in(context),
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
        .map_err(failed)
    }

    /// The outer error is one that could be explained, the inner one is the driver's.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    unsafe fn launch_with_attributes(
        &self,
        name: &str,
        launch: &Launch,
        Geometry { grid, block, shared_memory }: Geometry,
        stream: Handle,
        arguments: *mut *mut c_void,
    ) -> Result<Result<(), Status>, Error> {
        let (device, driver) = (self.device, self.device.driver);
        let cluster = launch.cluster.map(|cluster| cluster.0).or(self.bounds.required_cluster);
        let lacks = |feature| Err(Error::invalid_use(name, format!("{device} has no {feature}")));
        if launch.cooperative && !device.has_cooperative_launch {
            return lacks("cooperative launch");
        }
        if cluster.is_some() && !device.has_clusters {
            return lacks("thread-block clusters, which need sm_90");
        }
        let wanted = [
            (COOPERATIVE, launch.cooperative.then_some([1, 0, 0])),
            (CLUSTER_DIMENSION, cluster),
            // Overlap is never promised, so an older card simply runs the kernels in turn.
            (
                PROGRAMMATIC_SERIALIZATION,
                (launch.programmatic_dependent && device.arch().major() >= 9).then_some([1, 0, 0]),
            ),
        ];
        let (mut attributes, mut count) = ([LaunchAttribute::default(); 3], 0);
        for (attribute, (id, value)) in attributes
            .iter_mut()
            .zip(wanted.iter().filter_map(|(id, value)| Some((*id, (*value)?))))
        {
            attribute.id = id;
            attribute.value[..3].copy_from_slice(&value);
            count += 1;
        }
        let config = LaunchConfig {
            grid,
            block,
            shared_memory,
            stream,
            attributes: attributes.as_ptr(),
            count,
        };
        let cluster_size = cluster.map_or(0, volume);
        let allowed = if cluster_size > PORTABLE_CLUSTER {
            self.opt_in(&self.allows_large_clusters, NON_PORTABLE_CLUSTERS, 1)
        } else {
            Ok(())
        };
        let Err(status) = allowed.and_then(|()| {
            // SAFETY: passed on to the caller; `attributes` outlives the call.
            unsafe { (driver.cuLaunchKernelEx)(&config, self.kernel, arguments, null_mut()) }.ok()
        }) else {
            return Ok(Ok(()));
        };

        let (mut function, mut largest) = (null_mut(), 0);
        if status.is_fault()
            // SAFETY: the kernel is loaded, and the call writes one handle.
            || unsafe { (driver.cuKernelGetFunction)(&mut function, self.kernel) }.ok().is_err()
        {
            return Ok(Err(status));
        }
        if status == Status::COOPERATIVE_LAUNCH_TOO_LARGE {
            let each =
                self.occupancy(name, function, volume(block) as u32, shared_memory as usize)?;
            return Err(exceeded(
                name,
                Limit::CooperativeBlocks,
                volume(grid),
                u64::from(each) * u64::from(device.multiprocessors),
            ));
        }
        // SAFETY: the function is loaded, and the call writes one integer.
        let known = unsafe {
            (driver.cuOccupancyMaxPotentialClusterSize)(
                &mut largest,
                function,
                &LaunchConfig { count: 0, ..config },
            )
        }
        .ok()
        .is_ok();
        match u64::from(largest.unsigned_abs()) {
            largest if known && cluster_size > largest => {
                Err(exceeded(name, Limit::ClusterSize, cluster_size, largest))
            }
            _ => Ok(Err(status)),
        }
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
        let (query, mut blocks) =
            (self.device.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor, 0);
        self.allow_shared_memory(shared_memory as u32)
            .and_then(|()| {
                // SAFETY: the function is loaded, and the call writes one integer.
                unsafe { query(&mut blocks, function, threads as c_int, shared_memory) }.ok()
            })
            .map(|()| blocks.unsigned_abs())
            .map_err(|status| status.into_error(format!("get the occupancy of `{name}`")))
    }
}
