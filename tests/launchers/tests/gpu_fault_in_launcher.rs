//! A fault makes CUDA unusable for the whole process, so this test has one of its own.

use launcher_tests::typed::scale_safely;
use ptx_runtime::{DeviceAddr, Error, Foreign};

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn only_the_launcher_that_faults_is_blamed() -> Result<(), Error> {
    // SAFETY: this process runs only this test.
    unsafe { std::env::set_var("CUDA_LAUNCH_BLOCKING", "1") };
    let stream = ptx_runtime::context(0)?.new_stream()?;
    scale_safely(&stream, &mut stream.alloc_zeros(1)?, 2.0)?;

    let mut null = unsafe { Foreign::new(&stream, DeviceAddr::NULL, 1) };
    let line = line!() + 1;
    let error = scale_safely(&stream, &mut null, 2.0).unwrap_err();
    let start = format!("`launch_scale`, launched at {}:{line}:", file!());
    assert!(error.to_string().starts_with(&start), "{error}");
    let later = scale_safely(&stream, &mut null, 2.0);
    assert!(matches!(later, Err(Error::Fault { culprit: None, .. })));
    Ok(())
}
