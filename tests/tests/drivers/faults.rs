//! Who is told of a fault, and how.

use crate::stand_in::{AMPERE, with_driver_built_with};
use ptx_runtime::{
    __private::host::{HostCode, Launcher, Work, call_launcher},
    Error, Launch,
    cudarc::driver::CudaStream,
    finished,
};
use ptx_tests::{
    executor::block_on,
    kernels::{features::consume, saxpy},
    programs::launcher::guard,
};
use std::ffi::c_void;

const SAXPY_FAULTS: &[&str] = &["FAULTY=\"saxpy\""];

#[test]
fn a_blocking_launch_is_blamed_only_for_its_own_fault() {
    with_driver_built_with(SAXPY_FAULTS, |driver| {
        // SAFETY: this process runs only this test.
        unsafe { std::env::set_var("CUDA_LAUNCH_BLOCKING", "1") };
        let stream = driver.default_stream(AMPERE);
        let one = Launch::new(1, 1);
        let x = driver.buffer("x", &stream);
        let mut y = driver.buffer("y", &stream);
        let from = driver.buffer("from", &stream);
        let mut to = driver.buffer("to", &stream);
        // The second launch would take the warm path.
        for _ in 0..2 {
            unsafe { consume(&stream, one, &from, &mut to)? };
            let launch = "default: consume<<<1x1x1, 1x1x1, 0>>>(from, to)";
            driver.expect(&["default: synchronize", launch, "default: synchronize"]);
        }

        let line = line!() + 1;
        let error = unsafe { saxpy(&stream, one, 1.0, &x, &mut y, 1) }.unwrap_err();
        let start = format!("`saxpy`, launched at {}:{line}:", file!());
        assert!(error.to_string().starts_with(&start), "{error}");
        let later = unsafe { consume(&stream, one, &from, &mut to) };
        assert!(matches!(later, Err(Error::Fault { culprit: None, .. })));
        Ok(())
    });
}

/// The error of a launcher that does nothing but return this status.
fn returning(stream: &CudaStream, status: i32) -> Error {
    unsafe extern "C" fn invoke(arguments: *mut *mut c_void, result: *mut c_void) {
        unsafe { *result.cast::<i32>() = *(*arguments).cast() };
    }
    let launcher = Launcher {
        name: "echo",
        code: Some(HostCode { guard, invoke }),
        work: Work::OnGivenStream,
        returns_status: true,
        alignments: &[],
    };
    unsafe { call_launcher::<(i32,), ()>(&launcher, stream, (status,), None) }.unwrap_err()
}

#[test]
fn a_launchers_status_is_named_and_is_a_fault_only_after_one() {
    with_driver_built_with(SAXPY_FAULTS, |driver| {
        let stream = driver.default_stream(AMPERE);
        for (status, words) in [(-1, "error -1"), (9, "cudaErrorInvalidConfiguration")] {
            let message = returning(&stream, status).to_string();
            assert!(message.ends_with(words), "{message}");
        }
        let made_up = returning(&stream, 700);
        assert!(matches!(made_up, Error::Launcher { code: 700, .. }));

        let x = driver.buffer("x", &stream);
        let mut y = driver.buffer("y", &stream);
        unsafe { saxpy(&stream, Launch::new(1, 1), 1.0, &x, &mut y, 1)? };
        let real = returning(&stream, 700);
        assert!(matches!(real, Error::Fault { code: 700, .. }));
        Ok(())
    });
}

#[test]
fn a_future_ends_with_what_the_wait_for_its_event_gives() {
    with_driver_built_with(SAXPY_FAULTS, |driver| {
        let stream = driver.default_stream(AMPERE);
        let x = driver.buffer("x", &stream);
        let mut y = driver.buffer("y", &stream);
        block_on(finished(&stream))?;
        driver.expect(&[
            "create event5",
            "default: record event5",
            "host: wait for event5",
        ]);

        unsafe { saxpy(&stream, Launch::new(1, 1), 1.0, &x, &mut y, 1)? };
        let message = block_on(finished(&stream)).unwrap_err().to_string();
        assert!(message.contains("set CUDA_LAUNCH_BLOCKING=1"), "{message}");
        Ok(())
    });
}
