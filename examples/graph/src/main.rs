//! Captures two launches in a CUDA graph and replays it.

use ptx_runtime::{
    Error, Launch,
    cudarc::driver::sys::{CUgraphInstantiate_flags as Flags, CUstreamCaptureMode as Mode},
    lend,
};

ptx_runtime::embed!();

// `mod` binds every kernel of kernels/steps.cu, with the types that the C++ gives.
ptx_runtime::kernel! {
    mod steps;
}

const THREADS: u32 = 32;
const REPLAYS: u32 = 10;

fn main() -> Result<(), Error> {
    let context = match ptx_runtime::context(0) {
        Ok(context) => context,
        Err(reason) => {
            println!("graphs need a GPU: {reason}");
            return Ok(());
        }
    };
    // The default stream cannot be captured.
    let stream = context.new_stream()?;
    let launch = Launch::new(1, THREADS);
    let mut values = stream.alloc_zeros::<u32>(THREADS as usize)?;

    // A capture cannot wait for a buffer's earlier work, so `lend` does that around it.
    let replayed = lend(&stream, &mut values, |mut values| -> Result<(), Error> {
        stream.begin_capture(Mode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        // SAFETY: there is an element for each thread, and the buffer outlives every replay.
        unsafe {
            steps::twice(&stream, launch, &mut values)?;
            steps::plus(&stream, launch, 1, &mut values)?;
        }
        let graph = stream
            .end_capture(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?
            .expect("the capture holds two launches");

        // The launches were only recorded. Each replay runs them both.
        for _ in 0..REPLAYS {
            graph.launch()?;
        }
        Ok(())
    })?;
    // `lend` hands back whatever the closure returned.
    replayed?;

    // Doubling and adding one sets one more bit each time.
    let expected = (1 << REPLAYS) - 1;
    assert_eq!(stream.clone_dtoh(&values)?, [expected; THREADS as usize]);
    println!("ten replays are right on the GPU");
    Ok(())
}
