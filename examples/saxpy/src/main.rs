//! y += a * x, on the GPU if there is one and on the CPU if not.

use ptx_runtime::{Cpu, Error, Launch, kernel};

ptx_runtime::embed!();

kernel! {
    /// y += a * x
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

const N: u32 = 100_000;

fn main() -> Result<(), Error> {
    for module in ptx_runtime::modules!() {
        let targets: Vec<_> = module.targets().iter().map(ToString::to_string).collect();
        println!("embedded `{}` for {}", module.name(), targets.join(", "));
    }
    let xs: Vec<f32> = (0..N).map(|i| i as f32).collect();
    let mut ys = vec![1.0; xs.len()];
    let launch = Launch::for_len(xs.len());

    let place = match ptx_runtime::context(0) {
        Ok(context) => {
            let stream = context.default_stream();
            let (x, mut y) = (stream.clone_htod(&xs)?, stream.clone_htod(&ys)?);
            // SAFETY: both buffers have N elements, and the kernel checks its index against N.
            unsafe { saxpy(&stream, launch, 2.0, &x, &mut y, N)? };
            ys = stream.clone_dtoh(&y)?;
            "GPU"
        }
        Err(reason) => {
            println!("cannot launch on a GPU: {reason}");
            // SAFETY: as above.
            unsafe { saxpy(&Cpu::new(), launch, 2.0, &xs, &mut ys, N)? };
            "CPU"
        }
    };
    assert!(xs.iter().zip(ys).all(|(x, y)| y == 2.0 * x + 1.0));
    println!("{N} results are right on the {place}");
    Ok(())
}
