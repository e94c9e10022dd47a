//! Ordinary CUDA files on the CPU.

mod expected;

use ptx_runtime::{Cpu, Error, Launch, kernel};

ptx_runtime::embed!();

kernel! {
    pub mod meaning;
    pub mod host_code;

    #[symbol = "gives_*"]
    unsafe fn gives(out: &mut [i32]);
    #[symbol = "constrained"]
    unsafe fn constrained(out: &mut [i32]);
    #[symbol = "of_enums"]
    unsafe fn of_enums(out: &mut [i32]);
}

#[test]
fn each_kernel_gives_what_it_gives_on_a_gpu() -> Result<(), Error> {
    assert_eq!(GIVES.names().len(), expected::RESULTS.len());
    for (name, expected) in expected::RESULTS {
        let mut out = vec![0; expected.len()];
        unsafe { gives(&Cpu::new(), Launch::new(1, 32), name, &mut out)? };
        assert_eq!(out, *expected, "{name}");
    }
    Ok(())
}

#[test]
fn kernels_are_found_behind_constraints_and_among_overloads() -> Result<(), Error> {
    let mut out = [0; 2];
    unsafe { constrained(&Cpu::new(), Launch::new(1, 1), &mut out[..1])? };
    unsafe { meaning::max(&Cpu::new(), Launch::new(1, 1), &mut out[1..])? };
    assert_eq!(out, [8, 3]);
    Ok(())
}

#[test]
fn an_enum_may_be_an_auto_template_argument() -> Result<(), Error> {
    let mut out = [0];
    unsafe { of_enums(&Cpu::new(), Launch::new(1, 1), &mut out)? };
    assert_eq!(out, [111]);
    Ok(())
}

#[test]
fn vectors_are_read_from_slices_at_any_address() -> Result<(), Error> {
    let input: [f32; 36] = std::array::from_fn(|i| i as f32);
    for offset in 0..4 {
        let mut out = [1.0; 36];
        let input = &input[offset..][..32];
        let out = &mut out[offset..][..32];
        unsafe { meaning::twice(&Cpu::new(), Launch::new(1, 8), input, out)? };
        assert_eq!(out, Vec::from_iter(input.iter().map(|x| 1.0 + 2.0 * x)));
    }
    Ok(())
}

#[test]
fn arithmetic_without_a_result_is_an_error_with_its_place() {
    let run = |operation, x, n| {
        let mut out = [0];
        let launch = Launch::new(1, 8);
        unsafe { meaning::undefined_arithmetic(&Cpu::new(), launch, operation, x, n, &mut out) }
            .map(|()| out[0])
            .map_err(|error| error.to_string())
    };
    assert_eq!(
        [0, 1, 2].map(|operation| run(operation, -2.5, 3)),
        [Ok(-2), Ok(8), Ok(2)]
    );
    for (result, what) in [
        (run(0, 3e9, 0), "a float is cast"),
        (run(1, 0.0, 32), "an integer is shifted"),
        (run(2, 0.0, 0), "an integer is divided by zero"),
    ] {
        let message = result.unwrap_err();
        for piece in [what, "kernels/ordinary/meaning.cu:"] {
            assert!(message.contains(piece), "{message}");
        }
    }
}

#[test]
fn a_kernel_that_is_left_to_the_gpu_is_a_typed_error() {
    let launched = unsafe { host_code::needs_ptx(&Cpu::new(), Launch::new(1, 1), &mut [0]) };
    assert!(matches!(launched, Err(Error::NoCpuCode { .. })));
}

#[test]
fn a_tiles_barrier_that_is_never_met_is_an_error() {
    let error = unsafe { meaning::lonely_tile(&Cpu::new(), Launch::new(1, 64)) }.unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("tile of 64 threads is never met"),
        "{message}"
    );
}
