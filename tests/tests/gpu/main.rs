//! Tests on a real card. They expect a Hopper, since some kernels are only built for that.

mod allocation;
mod declarations;
mod differential;
mod dynamic;
mod launching;
mod loading;
mod ordering;
mod shapes;

use ptx_runtime::{
    Launch,
    cudarc::driver::{CudaSlice, CudaStream, DeviceRepr},
};
use std::sync::Arc;

// A second copy beside the library's, as a package's program would have.
ptx_runtime::embed!();

type Outcome = Result<(), ptx_runtime::Error>;

fn stream() -> Arc<CudaStream> {
    ptx_runtime::context(0).unwrap().new_stream().unwrap()
}

fn one() -> Launch {
    Launch::new(1, 1)
}

fn put<T: DeviceRepr>(stream: &Arc<CudaStream>, values: &[T]) -> CudaSlice<T> {
    stream.clone_htod(values).unwrap()
}

fn get<T: DeviceRepr>(buffer: &CudaSlice<T>) -> Vec<T> {
    let values = buffer.stream().clone_dtoh(buffer).unwrap();
    buffer.stream().synchronize().unwrap();
    values
}

#[track_caller]
fn assert_fails<T>(result: Result<T, ptx_runtime::Error>, pieces: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(
        pieces.iter().all(|piece| message.contains(piece)),
        "{message}"
    );
}
