//! A fault makes CUDA unusable for the whole process, so this test has one of its own.

use ptx_runtime::{DeviceAddr, Error, Launch};
use ptx_tests::kernels::saxpy_at;

const ILLEGAL_ADDRESS: u32 = 700;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_launch_after_a_fault_says_so() -> Result<(), Error> {
    let stream = ptx_runtime::context(0)?.default_stream();
    let null = DeviceAddr::NULL;
    let launch = || unsafe { saxpy_at(&stream, Launch::new(1, 1), 1.0, null, null, 1) };
    // The launch itself succeeds, since the kernel has not run yet.
    launch()?;
    assert!(matches!(
        stream.synchronize().map_err(Error::from),
        Err(Error::Fault {
            code: ILLEGAL_ADDRESS,
            ..
        })
    ));
    let message = launch().unwrap_err().to_string();
    assert!(message.contains("CUDA_ERROR_ILLEGAL_ADDRESS"), "{message}");
    assert!(message.contains("restarts"), "{message}");
    Ok(())
}
