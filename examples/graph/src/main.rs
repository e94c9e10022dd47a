//! Captures two launches in a CUDA graph and replays it.

use ptx_runtime::{
    Error, Launch,
    cudarc::driver::sys::{CUgraphInstantiate_flags as Flags, CUstreamCaptureMode as Mode},
    lend,
};

ptx_runtime::embed!();

ptx_runtime::kernel! {
    mod steps;
}

fn main() -> Result<(), Error> {
    let Ok(context) =
        ptx_runtime::context(0).inspect_err(|reason| println!("graphs need a GPU: {reason}"))
    else {
        return Ok(());
    };
    let (stream, launch) = (context.new_stream()?, Launch::new(1, 32));
    let mut values = stream.alloc_zeros::<u32>(32)?;

    // A capture cannot wait for a buffer's earlier work, so the loan does that around it.
    lend(&stream, &mut values, |mut x| {
        stream.begin_capture(Mode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        // SAFETY: there is an element for each thread, and the buffer outlives every replay.
        unsafe {
            steps::twice(&stream, launch, &mut x)?;
            steps::plus(&stream, launch, 1, &mut x)?;
        }
        let graph = stream
            .end_capture(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?
            .expect("a graph");
        (0..10)
            .try_for_each(|_| graph.launch())
            .map_err(Error::from)
    })??;
    assert_eq!(stream.clone_dtoh(&values)?, [1023; 32]);
    println!("ten replays are right on the GPU");
    Ok(())
}
