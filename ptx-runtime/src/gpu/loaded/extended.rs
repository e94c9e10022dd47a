//! Launches with clusters, cooperation or overlap, and why the driver refused one.

use super::Loaded;
use crate::{
    Error, Launch, Limit,
    geometry::{Geometry, exceeded, volume},
    gpu::driver::{Handle, LaunchAttribute, LaunchConfig, Status},
};
use std::{
    ffi::{c_int, c_void},
    ptr::null_mut,
};

// From `CUfunction_attribute` and `CUlaunchAttributeID`.
const NON_PORTABLE_CLUSTERS: c_int = 14;
const COOPERATIVE: u32 = 2;
const CLUSTER_DIMENSION: u32 = 4;
const PROGRAMMATIC_SERIALIZATION: u32 = 6;

const PORTABLE_CLUSTER: u64 = 8;

impl Loaded {
    /// The outer error is one that could be explained, the inner one is the driver's.
    ///
    /// # Safety
    ///
    /// As for [`launch`](Self::launch).
    pub(super) unsafe fn launch_with_attributes(
        &self,
        name: &str,
        launch: &Launch,
        Geometry {
            grid,
            block,
            shared_memory,
        }: Geometry,
        stream: Handle,
        arguments: *mut *mut c_void,
    ) -> Result<Result<(), Status>, Error> {
        let (device, driver) = (self.device, self.device.driver);
        let cluster = self.bounds.cluster_for(launch);
        let lacks = |feature| {
            Err(Error::invalid_use(
                name,
                format!("{device} has no {feature}"),
            ))
        };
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
        for (attribute, (id, value)) in attributes.iter_mut().zip(
            wanted
                .iter()
                .filter_map(|(id, value)| Some((*id, (*value)?))),
        ) {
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
}
