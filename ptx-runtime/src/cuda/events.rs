//! The driver's calls on streams and events.
//!
//! cudarc's own would first return any error that another thread has noted in the context.

use super::{
    driver::Driver,
    status::Status,
    sys::{EVENT_DISABLE_TIMING, Handle, PER_THREAD_STREAM, STREAM_NON_BLOCKING, capture_mode},
};
use crate::cudarc_api::{CudaContext, CudaStream};
use std::ptr::null_mut;

/// A `CUstream`, whose holder keeps it alive.
pub(super) type Stream = Handle;
/// A `CUevent`, whose holder keeps it alive.
pub(super) type Event = Handle;

#[inline]
pub(super) fn handle_of(stream: &CudaStream) -> Stream {
    stream.cu_stream().cast()
}

/// Whether it is the default stream that all threads share.
#[inline]
pub(super) fn is_legacy(stream: &CudaStream) -> bool {
    stream.cu_stream().addr() < PER_THREAD_STREAM
}

/// All but `make_current` need the context of their streams and events to be current.
impl Driver {
    #[inline]
    pub(super) fn make_current(&self, context: &CudaContext) -> Result<(), Status> {
        let mut current = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { (self.cuCtxGetCurrent)(&mut current) }.check()?;
        if current == context.cu_ctx().cast() {
            return Ok(());
        }
        // SAFETY: the context is alive.
        unsafe { (self.cuCtxSetCurrent)(context.cu_ctx().cast()) }.check()
    }

    pub(super) fn new_stream(&self) -> Result<Stream, Status> {
        let mut stream = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { (self.cuStreamCreate)(&mut stream, STREAM_NON_BLOCKING) }.check()?;
        Ok(stream)
    }

    pub(super) fn new_event(&self) -> Result<Event, Status> {
        let mut event = null_mut();
        // SAFETY: the call writes one handle.
        unsafe { (self.cuEventCreate)(&mut event, EVENT_DISABLE_TIMING) }.check()?;
        Ok(event)
    }

    /// A number that no other stream ever has. The stream must not be in a capture.
    pub(super) fn stream_id(&self, stream: Stream) -> Result<u64, Status> {
        let mut id = 0;
        // SAFETY: the stream is alive, and the call writes one number.
        unsafe { (self.cuStreamGetId)(stream, &mut id) }.check()?;
        Ok(id)
    }

    pub(super) fn wait(&self, stream: Stream, event: Event) -> Result<(), Status> {
        // SAFETY: both are alive.
        unsafe { (self.cuStreamWaitEvent)(stream, event, 0) }.check()
    }

    /// Makes `event` stand for the work on `stream`, in place of what it stood for.
    pub(super) fn record(&self, event: Event, stream: Stream) -> Result<(), Status> {
        // SAFETY: both are alive.
        unsafe { (self.cuEventRecord)(event, stream) }.check()
    }

    /// Makes `stream` wait for the work that is on `other` now.
    pub(super) fn join(&self, stream: Stream, other: Stream) -> Result<(), Status> {
        let event = self.new_event()?;
        let joined = (self.record(event, other)).and_then(|()| self.wait(stream, event));
        // SAFETY: it is not used again, and the driver keeps what a wait still needs.
        let _ = unsafe { (self.cuEventDestroy_v2)(event) };
        joined
    }

    pub(super) fn synchronize(&self, stream: Stream) -> Result<(), Status> {
        // SAFETY: the stream is alive.
        unsafe { (self.cuStreamSynchronize)(stream) }.check()
    }

    /// Whether a fault has made the context unusable. This waits for no work.
    pub(super) fn has_faulted(&self) -> bool {
        let waited = self.beside_captures(|| {
            let idle = self.new_stream()?;
            let waited = self.synchronize(idle);
            // SAFETY: it is not used again.
            let _ = unsafe { (self.cuStreamDestroy_v2)(idle) };
            waited
        });
        waited.is_err_and(Status::is_fault)
    }

    /// Call it inside [`beside_captures`](Self::beside_captures).
    pub(super) fn is_complete(&self, event: Event) -> bool {
        // SAFETY: the event is alive.
        unsafe { (self.cuEventQuery)(event) }.check().is_ok()
    }

    /// Makes calls that touch no captured work, but that would end a capture that is going on.
    pub(super) fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R {
        let mut mode = capture_mode::RELAXED;
        // SAFETY: the call swaps one integer with the thread's own.
        let _ = unsafe { (self.cuThreadExchangeStreamCaptureMode)(&mut mode) };
        let result = calls();
        // SAFETY: as above.
        let _ = unsafe { (self.cuThreadExchangeStreamCaptureMode)(&mut mode) };
        result
    }
}
