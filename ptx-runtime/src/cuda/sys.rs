//! The types and constants of cuda.h that we use, under its names less their prefixes.
//!
//! cudarc's own differ with its API level, which the application picks. These hold for every driver
//! from CUDA 12.0 on.

use std::ffi::{c_uint, c_void};

/// Any of the driver's opaque handles.
pub(crate) type Handle = *mut c_void;

/// `CU_STREAM_PER_THREAD`. The two smaller handles both stand for the legacy default stream.
pub(super) const PER_THREAD_STREAM: usize = 2;

/// From `CUstream_flags` and `CUevent_flags`.
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_BLOCKING_SYNC: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;

/// `CUdevice_attribute`.
pub(super) mod device_attribute {
    use std::ffi::c_int;

    pub(in crate::cuda) const MAX_THREADS_PER_BLOCK: c_int = 1;
    pub(in crate::cuda) const MAX_BLOCK_DIM_X: c_int = 2;
    pub(in crate::cuda) const MAX_BLOCK_DIM_Y: c_int = 3;
    pub(in crate::cuda) const MAX_BLOCK_DIM_Z: c_int = 4;
    pub(in crate::cuda) const MAX_GRID_DIM_X: c_int = 5;
    pub(in crate::cuda) const MAX_GRID_DIM_Y: c_int = 6;
    pub(in crate::cuda) const MAX_GRID_DIM_Z: c_int = 7;
    pub(in crate::cuda) const MAX_SHARED_MEMORY_PER_BLOCK: c_int = 8;
    pub(in crate::cuda) const MULTIPROCESSOR_COUNT: c_int = 16;
    pub(in crate::cuda) const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
    pub(in crate::cuda) const COMPUTE_CAPABILITY_MINOR: c_int = 76;
    pub(in crate::cuda) const COOPERATIVE_LAUNCH: c_int = 95;
    pub(in crate::cuda) const MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: c_int = 97;
    pub(in crate::cuda) const CLUSTER_LAUNCH: c_int = 120;
}

/// `CUfunction_attribute`.
pub(super) mod function_attribute {
    use std::ffi::c_int;

    pub(in crate::cuda) const MAX_THREADS_PER_BLOCK: c_int = 0;
    pub(in crate::cuda) const SHARED_SIZE_BYTES: c_int = 1;
    pub(in crate::cuda) const LOCAL_SIZE_BYTES: c_int = 3;
    pub(in crate::cuda) const NUM_REGS: c_int = 4;
    pub(in crate::cuda) const PTX_VERSION: c_int = 5;
    pub(in crate::cuda) const MAX_DYNAMIC_SHARED_SIZE_BYTES: c_int = 8;
    pub(in crate::cuda) const REQUIRED_CLUSTER_WIDTH: c_int = 11;
    pub(in crate::cuda) const REQUIRED_CLUSTER_HEIGHT: c_int = 12;
    pub(in crate::cuda) const REQUIRED_CLUSTER_DEPTH: c_int = 13;
    pub(in crate::cuda) const NON_PORTABLE_CLUSTER_SIZE_ALLOWED: c_int = 14;
}

/// `CUlaunchAttributeID`.
pub(super) mod launch_attribute {
    pub(in crate::cuda) const COOPERATIVE: u32 = 2;
    pub(in crate::cuda) const CLUSTER_DIMENSION: u32 = 4;
    pub(in crate::cuda) const PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
    pub(in crate::cuda) const PREFERRED_CLUSTER_DIMENSION: u32 = 11;
}

/// `CUjit_option`.
pub(super) mod jit_option {
    pub(in crate::cuda) const ERROR_LOG_BUFFER: u32 = 5;
    pub(in crate::cuda) const ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
    #[cfg(feature = "rtc")]
    pub(in crate::cuda) const TARGET: u32 = 9;
    #[cfg(feature = "rtc")]
    pub(in crate::cuda) const MIN_CTA_PER_SM: u32 = 31;
    #[cfg(feature = "rtc")]
    pub(in crate::cuda) const MAX_THREADS_PER_BLOCK: u32 = 32;
}

/// `CUlibraryOption`.
pub(super) mod library_option {
    pub(in crate::cuda) const BINARY_IS_PRESERVED: u32 = 1;
}

/// `CUpointer_attribute`.
pub(super) mod pointer_attribute {
    pub(in crate::cuda) const MEMORY_TYPE: u32 = 2;
    pub(in crate::cuda) const DEVICE_POINTER: u32 = 3;
    pub(in crate::cuda) const IS_MANAGED: u32 = 8;
    pub(in crate::cuda) const RANGE_START_ADDR: u32 = 11;
    pub(in crate::cuda) const RANGE_SIZE: u32 = 12;
    pub(in crate::cuda) const ACCESS_FLAGS: u32 = 16;
    pub(in crate::cuda) const MAPPING_SIZE: u32 = 18;
    pub(in crate::cuda) const MAPPING_BASE_ADDR: u32 = 19;
}

/// `CUmemorytype`.
pub(super) mod memory_type {
    pub(in crate::cuda) const HOST: u32 = 1;
    pub(in crate::cuda) const DEVICE: u32 = 2;
    pub(in crate::cuda) const UNIFIED: u32 = 4;
}

/// `CUstreamCaptureStatus`.
pub(super) mod capture_status {
    use std::ffi::c_int;

    pub(in crate::cuda) const NONE: c_int = 0;
    pub(in crate::cuda) const ACTIVE: c_int = 1;
}

/// `CUjitInputType`.
#[cfg(feature = "rtc")]
pub(super) mod jit_input {
    pub(in crate::cuda) const PTX: u32 = 1;
}

/// What `CUjit_target` adds to a compute capability for the suffixes `a` and `f`.
#[cfg(feature = "rtc")]
pub(super) mod jit_target {
    pub(in crate::cuda) const ACCELERATED_BASE: u32 = 0x1_0000;
    pub(in crate::cuda) const FAMILY_BASE: u32 = 0x2_0000;
}

/// `CUlaunchAttributeValue`, a union of 64 bytes.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(super) struct LaunchAttributeValue(pub(super) [u32; 16]);

/// `CUlaunchAttribute`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct LaunchAttribute {
    id: u32,
    value: LaunchAttributeValue,
}

impl LaunchAttribute {
    /// An attribute whose value starts with these integers.
    pub(super) fn new(id: u32, integers: &[u32]) -> Self {
        let mut value = LaunchAttributeValue::default();
        value.0[..integers.len()].copy_from_slice(integers);
        Self { id, value }
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
pub(super) struct LaunchConfig {
    pub(super) grid: [c_uint; 3],
    pub(super) block: [c_uint; 3],
    pub(super) shared_memory: c_uint,
    pub(super) stream: Handle,
    pub(super) attributes: *const LaunchAttribute,
    pub(super) attribute_count: c_uint,
}

/// `CUstreamCaptureMode`.
pub(super) mod capture_mode {
    pub(in crate::cuda) const THREAD_LOCAL: std::ffi::c_int = 1;
    pub(in crate::cuda) const RELAXED: std::ffi::c_int = 2;
}

/// `CUgraphNodeType`.
pub(super) mod node_type {
    use std::ffi::c_int;

    pub(in crate::cuda) const KERNEL: c_int = 0;
    pub(in crate::cuda) const MEMCPY: c_int = 1;
    pub(in crate::cuda) const GRAPH: c_int = 4;
    pub(in crate::cuda) const MEM_ALLOC: c_int = 10;
    pub(in crate::cuda) const MEM_FREE: c_int = 11;
    pub(in crate::cuda) const BATCH_MEM_OP: c_int = 12;
    /// It is the last type that CUDA 13.0 has.
    pub(in crate::cuda) const CONDITIONAL: c_int = 13;
}

/// `CUDA_MEMCPY3D`.
#[derive(Default)]
#[repr(C)]
pub(super) struct Memcpy3d {
    pub(super) source: CopySide,
    pub(super) target: CopySide,
    extent: [usize; 3],
}

/// The fields of `CUDA_MEMCPY3D` that start with `src`, or with `dst`.
#[derive(Default)]
#[repr(C)]
pub(super) struct CopySide {
    position: [usize; 4],
    pub(super) memory_type: u32,
    pub(super) host: usize,
    pub(super) device: u64,
    array_and_pitch: [usize; 4],
}

/// `CUDA_MEM_ALLOC_NODE_PARAMS`.
#[derive(Default)]
#[repr(C)]
pub(super) struct MemAllocParams {
    pool_properties: [u64; 11],
    access: [usize; 2],
    pub(super) size: usize,
    pub(super) address: u64,
}

/// `CUDA_BATCH_MEM_OP_NODE_PARAMS`.
#[derive(Default)]
#[repr(C)]
pub(super) struct BatchMemOpParams {
    context: Handle,
    pub(super) count: c_uint,
    pub(super) operations: *const BatchMemOp,
    flags: c_uint,
}

/// `CUstreamBatchMemOpParams`, a union whose members all start with their type.
#[repr(C)]
pub(super) struct BatchMemOp {
    operation: u32,
    address: u64,
    rest: [u64; 4],
}

impl BatchMemOp {
    /// The address of an operation that writes a value or waits for one.
    pub(super) fn address(&self) -> Option<u64> {
        const WAITS_AND_WRITES: [u32; 4] = [1, 2, 4, 5];
        (WAITS_AND_WRITES.contains(&self.operation)).then_some(self.address)
    }
}

/// `CUgraphExecUpdateResultInfo`, which we have no use for.
#[derive(Default)]
#[repr(C)]
pub(super) struct UpdateResult {
    result: u32,
    nodes: [usize; 2],
}

#[cfg(test)]
mod tests {
    use super::*;
    use cudarc::driver::sys::{
        CUDA_MEM_ALLOC_NODE_PARAMS, CUDA_MEMCPY3D, CUgraphExecUpdateResultInfo, CUlaunchAttribute,
        CUstreamBatchMemOpParams,
    };
    use std::mem::offset_of;

    #[test]
    fn the_structs_of_graphs_are_laid_out_as_in_cuda_h() {
        assert_eq!(size_of::<LaunchAttribute>(), size_of::<CUlaunchAttribute>());
        assert_eq!(
            size_of::<BatchMemOp>(),
            size_of::<CUstreamBatchMemOpParams>()
        );
        assert_eq!(size_of::<Memcpy3d>(), size_of::<CUDA_MEMCPY3D>());
        assert_eq!(
            offset_of!(Memcpy3d, source.memory_type),
            offset_of!(CUDA_MEMCPY3D, srcMemoryType)
        );
        assert_eq!(
            offset_of!(Memcpy3d, target.host),
            offset_of!(CUDA_MEMCPY3D, dstHost)
        );
        assert_eq!(
            offset_of!(Memcpy3d, target.device),
            offset_of!(CUDA_MEMCPY3D, dstDevice)
        );
        assert_eq!(
            size_of::<MemAllocParams>(),
            size_of::<CUDA_MEM_ALLOC_NODE_PARAMS>()
        );
        assert_eq!(
            offset_of!(MemAllocParams, size),
            offset_of!(CUDA_MEM_ALLOC_NODE_PARAMS, bytesize)
        );
        assert_eq!(
            size_of::<UpdateResult>(),
            size_of::<CUgraphExecUpdateResultInfo>()
        );
    }
}
