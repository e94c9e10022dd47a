//! A context with a single stream, where the host must still wait for managed and pinned memory.
//!
//! This is a program of its own because cudarc orders less while a context has no second stream,
//! and other tests create streams.

use ptx_runtime::cudarc::driver::{CudaStream, UnifiedSlice};
use ptx_runtime::{Aliased, Error, Graph, Launch, Pinned, Queue, lend};
use ptx_tests::kernels::features::{CONSUME, PRODUCE, consume, produce};
use std::sync::Arc;

/// The producer spins for this long, so a host that does not wait gets there first.
const SLOW: i64 = 200_000_000;

fn one() -> Launch {
    Launch::new(1, 1)
}

/// Two managed zeros, with the kernels loaded, since loading may wait and so hide a race.
fn zeros(stream: &Arc<CudaStream>) -> Result<UnifiedSlice<i32>, Error> {
    let context = stream.context();
    assert!(!context.is_in_multi_stream_mode());
    PRODUCE.preload(context)?;
    CONSUME.preload(context)?;
    let mut managed = unsafe { context.alloc_unified::<i32>(2, true)? };
    managed.as_mut_slice()?.fill(0);
    Ok(managed)
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_host_sees_what_a_kernel_wrote() -> Result<(), Error> {
    let context = ptx_runtime::context(0)?;
    for stream in [context.default_stream(), context.per_thread_stream()] {
        let mut managed = zeros(&stream)?;
        unsafe { produce(&stream, one(), SLOW, 42, &mut managed)? };
        assert_eq!(managed.as_slice()?, [42, 0]);
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_host_sees_what_a_kernel_wrote_to_a_view() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut managed = zeros(&stream)?;
    unsafe { produce(&stream, one(), SLOW, 42, &mut managed.slice_mut(1..))? };
    assert_eq!(managed.as_slice()?, [0, 42]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_host_sees_what_a_kernel_wrote_during_a_loan() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut managed = zeros(&stream)?;
    lend(&stream, &mut managed, |mut lent| unsafe {
        produce(&stream, one(), SLOW, 42, &mut lent)
    })??;
    assert_eq!(managed.as_slice()?, [42, 0]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_host_does_not_overwrite_what_a_kernel_has_yet_to_read() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut managed = zeros(&stream)?;
    let mut seen = stream.alloc_zeros::<i32>(1)?;
    unsafe {
        produce(&stream, one(), SLOW, -1, &mut seen)?;
        consume(&stream, one(), &managed, &mut seen)?;
    }
    managed.as_mut_slice()?[0] = 42;
    assert_eq!(stream.clone_dtoh(&seen)?, [0]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_host_sees_what_a_kernel_wrote_to_pinned_memory() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let mut pinned = Pinned::new(unsafe { stream.context().alloc_pinned::<i32>(1)? })?;
    for value in [41, 42] {
        unsafe { produce(&stream, one(), SLOW, value, &mut pinned)? };
        assert_eq!(pinned.as_slice()?, [value]);
    }
    Ok(())
}

/// With no second stream, cudarc orders no device memory, so nothing needs to be lent.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_per_thread_stream_is_captured_without_a_loan() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.per_thread_stream();
    let mut graph = Graph::new(&stream)?;
    let mut out = stream.zeros::<i32>(1)?;
    for value in [1, 2] {
        let work = || unsafe {
            let mut temporary = stream.zeros::<i32>(1)?;
            produce(&stream, one(), 0, value, &mut Aliased::new(&temporary))?;
            consume(&stream, one(), &temporary.slice_mut(..), &mut out)
        };
        unsafe { graph.run(work)? };
        assert_eq!(stream.download(&out)?, [value]);
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn dropping_an_older_buffer_in_a_graph_is_an_error_without_events_too() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.per_thread_stream();
    let mut graph = Graph::new(&stream)?;
    let older = stream.zeros::<i32>(1)?;
    let dropping = || {
        drop(older);
        Ok(())
    };
    let message = unsafe { graph.run(dropping) }.unwrap_err().to_string();
    assert!(message.contains("was dropped during it"), "{message}");
    Ok(stream.synchronize()?)
}
