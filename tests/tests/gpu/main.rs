//! Tests on a real GPU. They expect a Hopper, since some kernels are only built for that.

mod allocation;
mod buffers;
mod contracts;
mod declarations;
mod differential;
mod dynamic;
mod foreign;
mod futures;
mod graph_mistakes;
mod graph_updates;
mod graphs;
mod launching;
mod lending;
mod loading;
mod ordering;
mod programs;
mod shapes;
mod split;
mod templates;
mod timing;

use ptx_runtime::{
    Launch,
    cudarc::driver::{CudaSlice, CudaStream, DeviceRepr},
};
use std::sync::Arc;

// This is a second copy beside the library's, as a package's program would have.
ptx_runtime::embed!();

type Outcome = Result<(), ptx_runtime::Error>;

/// A new stream on the first GPU.
fn stream() -> Arc<CudaStream> {
    ptx_runtime::context(0).unwrap().new_stream().unwrap()
}

/// A launch of one thread.
fn one() -> Launch {
    Launch::new(1, 1)
}

/// A buffer on the GPU with these values.
fn put<T: DeviceRepr>(stream: &Arc<CudaStream>, values: &[T]) -> CudaSlice<T> {
    stream.clone_htod(values).unwrap()
}

/// A buffer's values, once its stream has finished.
fn get<T: DeviceRepr>(buffer: &CudaSlice<T>) -> Vec<T> {
    let values = buffer.stream().clone_dtoh(buffer).unwrap();
    buffer.stream().synchronize().unwrap();
    values
}

/// Asserts an error whose message has these pieces.
#[track_caller]
fn assert_fails<T>(result: Result<T, ptx_runtime::Error>, pieces: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(
        pieces.iter().all(|piece| message.contains(piece)),
        "{message}"
    );
}
