//! Puts a launch on a stream.

use super::{
    capture::{is_beside_a_run, is_capturing, refuse_leaving_a_run},
    extended::launch_with_attributes,
    failure::driver_error,
    load::load_kernel,
    module::Symbol,
    status::Status,
};
use crate::{cudarc_api::CudaStream, error::Error, launch::Launch};
use std::ffi::c_void;

/// The two mistakes for which the driver says only "invalid value" during a capture.
pub(super) const OLDER_BUFFER: &str = "a buffer from before the graph capture was dropped during \
    it, or was used without being lent; `lend` the buffers and capture inside the closure";

/// Launches a kernel, and loads it first if need be.
///
/// The body is the warm path, which takes no lock, allocates nothing and looks up no name.
///
/// # Safety
///
/// As for [`Kernel::launch`](crate::Kernel::launch), and `arguments` must have a pointer for each
/// of the kernel's parameters.
pub(crate) unsafe fn submit(
    stream: &CudaStream,
    symbol: Symbol<'_>,
    launch: &Launch,
    arguments: *mut *mut c_void,
) -> Result<(), Error> {
    let context = stream.context();
    let entry = symbol.entry;
    // When ordering a buffer fails, cudarc only notes the error in the context.
    if let Err(error) = context.check_err() {
        return Err(preparation_error(error.into(), stream, &entry.name));
    }
    if let Some(kernel) = entry.loaded.get(context.ordinal())
        && kernel.is_current(context)
        && !is_beside_a_run(stream)
        && let Some(geometry) = kernel.plain_geometry(launch)
    {
        // SAFETY: the context is current, and the caller vouches for the rest.
        return unsafe { kernel.launch_plain(&entry.name, geometry, stream, arguments) };
    }
    // SAFETY: the caller's promises are the same.
    unsafe { submit_slowly(stream, symbol, launch, arguments) }
}

/// Takes first launches, rare ones and wrong ones, so that [`submit`] stays short.
///
/// # Safety
///
/// As for [`submit`].
#[cold]
#[inline(never)]
unsafe fn submit_slowly(
    stream: &CudaStream,
    symbol: Symbol<'_>,
    launch: &Launch,
    arguments: *mut *mut c_void,
) -> Result<(), Error> {
    let context = stream.context();
    let name = &symbol.entry.name;
    begin_work(stream, name)?;
    let kernel = match symbol.entry.loaded.get(context.ordinal()) {
        Some(kernel) => kernel,
        None => load_kernel(symbol, context)?.kernel,
    };
    let Some(geometry) = kernel.bounds.fit(launch, name)? else {
        return Ok(());
    };
    if let Err(status) = kernel.allow_shared_memory(geometry.shared_memory) {
        return Err(kernel.launch_error(name, status));
    }

    let has_clusters = kernel.bounds.cluster_for(launch).is_some();
    if has_clusters || launch.is_cooperative() || launch.is_programmatic_dependent() {
        // SAFETY: the context is current, and the caller vouches for the rest.
        unsafe { launch_with_attributes(kernel, name, launch, geometry, stream, arguments) }
    } else {
        // SAFETY: the context is current, and the caller vouches for the rest.
        unsafe { kernel.launch_plain(name, geometry, stream, arguments) }
    }
}

/// Makes the stream's context current, and reports what went wrong while buffers were ordered.
pub(super) fn begin_work(stream: &CudaStream, name: &str) -> Result<(), Error> {
    let bound = stream.context().bind_to_thread();
    bound.map_err(|error| preparation_error(error.into(), stream, name))?;
    refuse_leaving_a_run(stream, name)
}

/// The error for what failed before the launch: ordering a buffer, or binding the context.
#[cold]
fn preparation_error(status: Status, stream: &CudaStream, kernel: &str) -> Error {
    if status == Status::INVALID_VALUE && is_capturing(stream).unwrap_or(false) {
        return Error::invalid_use(kernel, OLDER_BUFFER);
    }
    if status == Status::STREAM_CAPTURE_ISOLATION {
        return Error::invalid_use(
            kernel,
            "a graph capture cannot wait for a buffer's earlier work; `lend` the buffers and \
             capture inside the closure",
        );
    }
    driver_error(status, format!("launch `{kernel}`"))
}
