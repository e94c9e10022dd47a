//! The copies to and from device variables.

use crate::stand_in::{AMPERE, HOPPER, with_driver};
use ptx_runtime::{Error, Launch};
use ptx_tests::kernels::{COEFF, LAUNCHES, LIMIT, SHARED_WITH_HOST, saxpy_at};

#[test]
fn copies_go_to_the_stream_and_only_a_read_waits() {
    with_driver(|driver| {
        let stream = driver.stream("main", AMPERE);
        unsafe { COEFF.write(&stream, &[1.0, 2.0, 3.0, 4.0])? };
        driver.expect(&["main: copy 16 bytes to coeff@0"]);
        assert_eq!(unsafe { COEFF.read(&stream)? }, [1.0, 2.0, 3.0, 4.0]);
        driver.expect(&["main: copy 16 bytes from coeff@0", "main: synchronize"]);
        Ok(())
    });
}

#[test]
fn each_gpu_has_its_own_copy() {
    with_driver(|driver| {
        let ampere = driver.default_stream(AMPERE);
        let hopper = driver.default_stream(HOPPER);
        unsafe {
            LAUNCHES.write(&ampere, &80)?;
            LAUNCHES.write(&hopper, &90)?;
        }
        driver.expect(&[
            "default: copy 4 bytes to counter@0",
            "default: copy 4 bytes to counter@1",
        ]);
        assert_eq!(unsafe { LAUNCHES.read(&ampere)? }, 80);
        assert_eq!(unsafe { LAUNCHES.read(&hopper)? }, 90);
        Ok(())
    });
}

#[test]
fn a_managed_variable_is_found_too() {
    with_driver(|driver| {
        unsafe { SHARED_WITH_HOST.write(&driver.default_stream(AMPERE), &-5)? };
        driver.expect(&["default: copy 4 bytes to shared_with_host"]);
        assert_eq!(
            unsafe { SHARED_WITH_HOST.read(&driver.default_stream(HOPPER))? },
            -5
        );
        Ok(())
    });
}

#[test]
fn a_const_variable_is_never_written() {
    with_driver(|driver| {
        let written = unsafe { LIMIT.write(&driver.default_stream(AMPERE), &1) };
        assert!(matches!(written, Err(Error::InvalidUse { .. })));
        driver.expect(&[]);
        Ok(())
    });
}

#[test]
fn the_address_of_a_variable_can_be_an_argument() {
    with_driver(|driver| {
        let stream = driver.default_stream(HOPPER);
        let first = COEFF.addr(&stream)?.cast::<f32>();
        unsafe {
            saxpy_at(
                &stream,
                Launch::new(1, 1),
                2.0,
                first,
                first.wrapping_add(3),
                1,
            )?
        };
        driver.expect(&["default: saxpy<<<1x1x1, 1x1x1, 0>>>(2, coeff@1, coeff@1+12, 1)"]);
        Ok(())
    });
}
