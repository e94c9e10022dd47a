//! What launches and copies must know of graph captures.

use super::{
    driver::Driver,
    failure::driver_error,
    sys::{Handle, capture_status},
};
use crate::{cudarc_api::CudaStream, error::Error};
use std::{
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering},
};

/// How many threads are inside [`Graph::run`](crate::Graph::run). It spares every other launch the
/// look at a thread-local variable.
static RUNS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The stream that this thread's `Graph::run` is capturing.
    static CAPTURED: Cell<Option<Handle>> = const { Cell::new(None) };
}

/// Marks this thread as being inside `Graph::run`, until it is dropped.
pub(super) struct InsideRun(());

impl InsideRun {
    /// It gives nothing if the thread is inside one already.
    pub(super) fn enter(stream: &CudaStream) -> Option<Self> {
        if CAPTURED.get().is_some() {
            return None;
        }
        CAPTURED.set(Some(stream.cu_stream().cast()));
        RUNS.fetch_add(1, Ordering::Relaxed);
        Some(Self(()))
    }
}

impl Drop for InsideRun {
    fn drop(&mut self) {
        CAPTURED.set(None);
        RUNS.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Whether this thread is inside `Graph::run` for another stream than this one.
#[inline]
pub(super) fn is_beside_a_run(stream: &CudaStream) -> bool {
    RUNS.load(Ordering::Relaxed) > 0
        && CAPTURED
            .get()
            .is_some_and(|captured| captured != stream.cu_stream().cast())
}

/// Refuses work that would leave a `Graph::run`. The stream's context must be current.
///
/// It would run at once, ahead of all that was captured before it, and a replay would lack it.
pub(super) fn refuse_leaving_a_run(stream: &CudaStream, name: &str) -> Result<(), Error> {
    if is_beside_a_run(stream) && !is_capturing(stream)? {
        let reason = "this stream is not part of the capture in `Graph::run`, so its work \
                      would run at once; use the graph's stream, or call `other.join(&stream)` \
                      before the work and `stream.join(&other)` after it";
        return Err(Error::invalid_use(name, reason));
    }
    Ok(())
}

/// Whether work on `stream` is recorded in place of being run. Its context must be current.
pub(super) fn is_capturing(stream: &CudaStream) -> Result<bool, Error> {
    let query = Driver::get()?.cuStreamIsCapturing;
    let mut capture = capture_status::NONE;
    // SAFETY: the stream is alive, and the call writes one integer.
    unsafe { query(stream.cu_stream().cast(), &mut capture) }
        .check()
        .map_err(|status| driver_error(status, "ask whether a stream is being captured"))?;
    Ok(capture != capture_status::NONE)
}
