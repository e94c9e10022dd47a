//! Capturing a stream's work.

use crate::{
    cuda::{
        capture::InsideRun,
        driver::Driver,
        failure::driver_error,
        status::Status,
        stream::OLDER_BUFFER,
        sys::{Handle, capture_mode},
    },
    cudarc_api::CudaStream,
    error::Error,
};
use std::{ptr::null_mut, sync::Arc};

/// What messages call a graph.
pub(super) const NAME: &str = "Graph";

/// A capture that is going on. Dropping it ends the capture, and throws its work away.
pub(super) struct Capture {
    stream: Arc<CudaStream>,
    end_capture: unsafe extern "system" fn(Handle, *mut Handle) -> Status,
    /// It has no graph until the capture has ended, and is taken then.
    recording: Option<Recording>,
    _inside_run: InsideRun,
}

/// A `CUgraph`: the work that a capture has recorded.
pub(super) struct Recording {
    pub(super) driver: &'static Driver,
    pub(super) handle: Handle,
    destroy: unsafe extern "system" fn(Handle) -> Status,
}

impl Capture {
    /// The stream's context must be current.
    pub(super) fn begin(stream: &Arc<CudaStream>) -> Result<Self, Error> {
        let Some(inside_run) = InsideRun::enter(stream) else {
            return Err(Error::invalid_use(
                NAME,
                "one `run` cannot be inside another",
            ));
        };
        // Whatever ends the capture is looked up first, so that ending it cannot fail to be tried.
        let driver = Driver::get()?;
        let end_capture = driver.cuStreamEndCapture()?;
        let recording = Recording {
            driver,
            handle: null_mut(),
            destroy: driver.cuGraphDestroy()?,
        };

        // In this mode the driver refuses this thread's calls that cannot be captured, and leaves
        // other threads alone.
        let begin = driver.cuStreamBeginCapture_v2()?;
        // SAFETY: the stream is alive.
        unsafe { begin(stream.cu_stream().cast(), capture_mode::THREAD_LOCAL) }
            .check()
            .map_err(|status| driver_error(status, "begin a graph capture"))?;
        Ok(Self {
            stream: Arc::clone(stream),
            end_capture,
            recording: Some(recording),
            _inside_run: inside_run,
        })
    }

    pub(super) fn end(mut self) -> Result<Recording, Error> {
        self.end_once()
            .expect("only `end` and `drop` end a capture")
    }

    /// Ends the capture, unless that has been done.
    fn end_once(&mut self) -> Option<Result<Recording, Error>> {
        let mut recording = self.recording.take()?;
        // cudarc only notes a failure to order or free a buffer. It must not outlive the capture.
        let context = self.stream.context();
        let noted = context.check_err();
        let bound = context.bind_to_thread();
        // SAFETY: this thread began the capture, and the call writes one handle.
        let ended =
            unsafe { (self.end_capture)(self.stream.cu_stream().cast(), &mut recording.handle) };
        let outcome = noted.and(bound).map_err(Status::from).and(ended.check());
        Some(outcome.map(|()| recording).map_err(explain))
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.end_once();
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            // SAFETY: the graph is ours alone, and an executable made from it does not need it.
            let _ = unsafe { (self.destroy)(self.handle) };
        }
    }
}

fn explain(status: Status) -> Error {
    let reason = match status {
        Status::INVALID_VALUE => OLDER_BUFFER,
        Status::STREAM_CAPTURE_ISOLATION => {
            "a graph capture cannot wait for a buffer's earlier work; `lend` the buffers and capture \
             inside the closure"
        }
        Status::STREAM_CAPTURE_UNJOINED => {
            "work left for another stream and did not come back; `join` that stream before the \
             closure ends"
        }
        Status::STREAM_CAPTURE_INVALIDATED => {
            "the closure did something that cannot be captured, such as waiting for the stream or \
             dropping an older buffer; do that outside the run"
        }
        _ => return driver_error(status, "capture a graph"),
    };
    Error::invalid_use(NAME, reason)
}
