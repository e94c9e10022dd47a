//! A fault makes CUDA unusable for the whole process, so each of these tests has one of its own.

use ptx_runtime::{
    DeviceAddr, Error, Foreign, Graph, Launch,
    cudarc::driver::{CudaStream, result},
    finished,
};
use ptx_tests::{
    executor::block_on,
    kernels::{SAXPY_AT, features::produce, saxpy_at},
    project::Ran,
};
use std::{env, process::Command, sync::Arc, thread};

type Outcome = Result<(), Error>;

const ILLEGAL_ADDRESS: u32 = 700;
const NULL: DeviceAddr<f32> = DeviceAddr::NULL;
/// About 100 ms.
const SLOW: i64 = 200_000_000;

/// Starts the current test again with this value of CUDA_LAUNCH_BLOCKING, and runs `body` there.
fn in_own_process(blocking: &str, body: impl FnOnce(&Arc<CudaStream>) -> Outcome) -> Outcome {
    const IS_CHILD: &str = "PTX_TEST_MAY_FAULT";
    if env::var_os(IS_CHILD).is_some() {
        return body(&ptx_runtime::context(0)?.new_stream()?);
    }
    let thread = thread::current();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([
        thread.name().unwrap(),
        "--exact",
        "--ignored",
        "--nocapture",
    ]);
    child
        .env(IS_CHILD, "1")
        .env("CUDA_LAUNCH_BLOCKING", blocking);
    print!("{}", Ran::of(&mut child).succeeds(&["ok. 1 passed"]));
    Ok(())
}

/// Faults if `len` is not 0.
#[track_caller]
fn touch_null(stream: &Arc<CudaStream>, len: u32) -> Outcome {
    unsafe { saxpy_at(stream, Launch::new(1, 1), 1.0, NULL, NULL, len) }
}

/// Launches a kernel that faults after a while.
#[track_caller]
fn fault_late(stream: &Arc<CudaStream>) -> Outcome {
    let mut null = unsafe { Foreign::new(stream, DeviceAddr::NULL, 1) };
    unsafe { produce(stream, Launch::new(1, 1), SLOW, 1, &mut null) }
}

/// What is blamed for the fault that this must be.
#[track_caller]
fn culprit(outcome: Outcome) -> Option<String> {
    let error = outcome.unwrap_err();
    println!("{error}");
    match error {
        Error::Fault {
            code: ILLEGAL_ADDRESS,
            culprit,
            ..
        } => culprit,
        other => panic!("{other}"),
    }
}

/// Asserts that the fault is blamed on `name`, and on the line that calls this.
#[track_caller]
fn assert_blames(outcome: Outcome, name: &str) {
    let line = std::panic::Location::caller().line();
    let culprit = culprit(outcome).unwrap();
    let expected = format!("{name}, launched at {}:{line}:", file!());
    assert!(culprit.starts_with(&expected), "{culprit}");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_launch_after_a_fault_says_so() -> Outcome {
    in_own_process("0", |stream| {
        // The launch itself succeeds, since the kernel has not run yet.
        touch_null(stream, 1)?;
        assert_eq!(culprit(stream.synchronize().map_err(Error::from)), None);
        let message = touch_null(stream, 1).unwrap_err().to_string();
        for piece in [
            "CUDA_ERROR_ILLEGAL_ADDRESS",
            "restarts",
            "CUDA_LAUNCH_BLOCKING=1",
        ] {
            assert!(message.contains(piece), "{message}");
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn only_the_launch_that_faults_is_blamed() -> Outcome {
    in_own_process("1", |stream| {
        touch_null(stream, 0)?;
        assert_blames(touch_null(stream, 1), "`saxpy`");
        assert_eq!(culprit(touch_null(stream, 0)), None);
        Ok(())
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn launches_on_other_threads_are_not_blamed() -> Outcome {
    in_own_process("1", |stream| {
        thread::scope(|scope| {
            for _ in 0..4 {
                let other = stream.context().new_stream()?;
                touch_null(&other, 0)?;
                scope.spawn(move || {
                    let launches = std::iter::repeat_with(|| touch_null(&other, 0));
                    assert_eq!(culprit(launches.collect()), None);
                });
            }
            assert_blames(fault_late(stream), "`produce`");
            Ok(())
        })
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_fault_of_another_library_is_not_blamed_on_our_next_launch() -> Outcome {
    in_own_process("1", |stream| {
        let function = SAXPY_AT.cu_function(stream.context())?;
        let other = stream.context().new_stream()?;
        let mut values = [0u64, 0, 0, 1];
        let mut arguments = values
            .each_mut()
            .map(|value| std::ptr::from_mut(value).cast());
        let one = (1, 1, 1);
        let _ = unsafe {
            result::launch_kernel(function, one, one, 0, other.cu_stream(), &mut arguments)
        };
        assert_eq!(culprit(touch_null(stream, 0)), None);
        Ok(())
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_graph_is_blamed_where_it_is_run() -> Outcome {
    in_own_process("1", |stream| {
        let mut graph = Graph::new(stream)?;
        unsafe { graph.run(|| touch_null(stream, 0))? };
        unsafe { graph.replay()? };
        let work = || fault_late(stream);
        assert_blames(unsafe { graph.run(work) }, "a kernel of the graph");
        Ok(())
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn futures_end_with_the_fault() -> Outcome {
    in_own_process("0", |stream| {
        let other = stream.context().new_stream()?;
        fault_late(stream)?;
        other.join(stream)?;
        // Beyond the first few, futures are waited for in another way.
        let streams = [stream; 100].into_iter().chain([&other]);
        for future in Vec::from_iter(streams.map(|stream| finished(stream))) {
            assert_eq!(culprit(block_on(future)), None);
        }
        assert_eq!(culprit(block_on(finished(stream))), None);
        Ok(())
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_process_ends_well_while_a_future_waits() -> Outcome {
    in_own_process("0", |stream| {
        let mut out = stream.alloc_zeros(1)?;
        unsafe { produce(stream, Launch::new(1, 1), 5 * SLOW, 1, &mut out)? };
        out.leak();
        drop(finished(stream));
        Ok(())
    })
}
