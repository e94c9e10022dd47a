use ptx_runtime::{Error, Launch, cudarc::driver::CudaSlice, kernel};

kernel! {
    // This matches `shift_by_2` and `shift_by_10`.
    #[symbol = "shift_by_{bits}"]
    pub unsafe fn shift(x: &mut [i32]);
}

fn shift_first(x: &mut CudaSlice<i32>, bits: u32) -> Result<(), Error> {
    assert!(!x.is_empty());
    let stream = x.stream().clone();
    // SAFETY: the one thread touches only the first element.
    unsafe { shift(&stream, Launch::new(1, 1), [bits], x) }
}
