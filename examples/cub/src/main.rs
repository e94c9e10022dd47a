//! Adds up numbers with CUB, which first asks for the size of its scratch memory.

use ptx_runtime::{
    Error, Graph, Queue,
    cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, sys::CUstream},
    kernel, lend,
};
use std::sync::Arc;

kernel! {
    // It launches nothing, so it needs no stream and works during a capture.
    #[host_only]
    unsafe extern "C" fn sum_scratch_size(bytes: *mut usize, n: i32) -> Result<(), Error>;

    // `Result` makes an `Err` of the `cudaError_t`. CUB checks that the scratch memory is enough.
    #[unsafe(contract(requires(total.len() == 1)))]
    extern "C" fn sum(
        scratch: &mut [u8],
        bytes: usize = scratch.len(),
        x: &[i32],
        total: &mut [i32],
        n: i32 = x.len(),
        #[stream] stream: CUstream,
    ) -> Result<(), Error>;
}

const N: usize = 1 << 20;

/// Both calls, with scratch memory that lasts for the second.
fn add_up(
    stream: &Arc<CudaStream>,
    x: &impl DevicePtr<i32>,
    total: &mut impl DevicePtrMut<i32>,
) -> Result<(), Error> {
    // `sum` refuses a length that does not fit.
    let n = x.len().try_into().unwrap_or(i32::MAX);
    let mut bytes = 0;
    // SAFETY: the launcher writes one number through the pointer.
    unsafe { sum_scratch_size(stream.context(), &mut bytes, n)? };
    sum(stream, &mut stream.zeros(bytes)?, x, total)
}

fn main() -> Result<(), Error> {
    let stream = match ptx_runtime::context(0) {
        Ok(context) => context.new_stream()?,
        Err(reason) => {
            println!("cannot launch on a GPU: {reason}");
            return Ok(());
        }
    };
    let x = stream.upload(&vec![3; N])?;
    let mut total = stream.zeros(1)?;
    add_up(&stream, &x, &mut total)?;
    assert_eq!(stream.download(&total)?, [3 * N as i32]);

    let mut graph = Graph::new(&stream)?;
    lend(
        &stream,
        (&x.slice(..N / 2), &mut total),
        |(half, mut total)| {
            // SAFETY: the closure uses only this stream, the lent buffers and its own scratch memory.
            unsafe { graph.run(|| add_up(&stream, &half, &mut total)) }
        },
    )??;
    assert_eq!(stream.download(&total)?, [3 * N as i32 / 2]);
    println!("the sums are right on the GPU, also in a graph");

    for too_few in [0, 1] {
        let refusal = sum(&stream, &mut stream.zeros(too_few)?, &x, &mut total).unwrap_err();
        println!("as it should be with {too_few} bytes of scratch memory, {refusal}");
    }
    Ok(())
}
