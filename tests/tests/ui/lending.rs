use ptx_runtime::{cudarc::driver::CudaSlice, lend};

fn escapes(buffer: &CudaSlice<f32>) {
    let _ = lend(buffer.stream(), buffer, |lent| lent);
}

fn main() {}
