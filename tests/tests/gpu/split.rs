//! A module that was compiled as several parts.

use crate::*;
use ptx_runtime::{DeviceAddr, cudarc::driver::result};
use ptx_tests::kernels::heavy;
use std::ffi::CString;

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_part_runs_and_the_variables_are_the_kernels_own() -> Outcome {
    let stream = stream();
    let mut out = put(&stream, &[1]);
    // SAFETY: the one thread of each kernel reads and writes one element.
    unsafe {
        heavy::first_prime(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [3]);
        heavy::doubled_prime(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [14]);
        heavy::TOTAL.write(&stream, &100)?;
        heavy::add_to_total(&stream, one(), &mut out)?;
        assert_eq!(get(&out), [105]);
        assert_eq!(heavy::TOTAL.read(&stream)?, 105);
    }
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_driver_loads_each_kernels_fatbin_and_the_whole_text() -> Outcome {
    let stream = stream();
    let module = heavy::FIRST_PRIME.module();
    let text = CString::new(module.ptx().unwrap()).unwrap();
    for (kernel, expected) in [
        ("first_prime", 3),
        ("doubled_prime", 6),
        ("add_to_total", 3),
    ] {
        for code in [module.fatbin_for(kernel).unwrap(), text.as_bytes_with_nul()] {
            let out = put(&stream, &[1]);
            let mut address = DeviceAddr::<i32>::of(&out, &stream);
            let arguments = &mut [(&raw mut address).cast()];
            let one = (1, 1, 1);
            // SAFETY: the code is whole, and the one thread reads and writes one element.
            unsafe {
                let loaded = result::module::load_data(code.as_ptr().cast())?;
                let function = result::module::get_function(loaded, CString::new(kernel).unwrap())?;
                result::launch_kernel(function, one, one, 0, stream.cu_stream(), arguments)?;
            }
            assert_eq!(get(&out), [expected], "{kernel}");
        }
    }
    Ok(())
}
