//! Calls one C++ launcher in both ways: as a crate's `extern` block has it, and through a wrapper.

use ptx_runtime::{Error, cudarc::driver::DevicePtrMut, kernel};

mod ffi {
    // The attribute is all that an existing block needs. The build fails if a type is wrong.
    #[ptx_runtime::launchers]
    unsafe extern "C" {
        pub fn launch_scale(x: *mut f32, by: f32, n: i32, threads: i32, stream: i64) -> i32;
    }
}

kernel! {
    /// x *= by
    pub unsafe extern "C" fn launch_scale(
        x: &mut [f32],
        by: f32,
        n: i32,
        threads: i32,
        #[stream] stream: i64,
    ) -> i32;
}

const N: i32 = 1000;

fn main() -> Result<(), Error> {
    let stream = match ptx_runtime::context(0) {
        Ok(context) => context.new_stream()?,
        Err(reason) => {
            println!("cannot launch on a GPU: {reason}");
            return Ok(());
        }
    };
    let mut x = stream.clone_htod(&[1.0; N as usize])?;

    // The raw call leaves the address, its guard and the stream's handle to the caller.
    let (address, guard) = x.device_ptr_mut(&stream);
    // SAFETY: the buffer has N elements, and the kernel checks its index against N.
    unsafe { ffi::launch_scale(address as *mut f32, 2.0, N, 256, stream.cu_stream() as i64) };
    drop(guard);

    // SAFETY: as above.
    let blocks = unsafe { launch_scale(&stream, &mut x, 3.0, N, 256)? };
    assert_eq!(stream.clone_dtoh(&x)?, [6.0; N as usize]);
    println!("{N} results from {blocks} blocks are right on the GPU");

    // No block can have this many threads. The raw call would do nothing, and say nothing.
    // SAFETY: as above.
    let refusal = unsafe { launch_scale(&stream, &mut x, 3.0, N, 4096) }.unwrap_err();
    println!("as it should be, {refusal}");
    Ok(())
}
