//! y += a * x.

use ptx_runtime::{Error, Launch, kernel};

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
    let ys = vec![1.0f32; xs.len()];
    let stream = match ptx_runtime::context(0) {
        Ok(context) => context.default_stream(),
        Err(reason) => {
            println!("cannot launch: {reason}");
            return Ok(());
        }
    };
    let x = stream.clone_htod(&xs)?;
    let mut y = stream.clone_htod(&ys)?;
    // SAFETY: both buffers have N elements, and the kernel checks its index against N.
    unsafe { saxpy(&stream, Launch::for_len(xs.len()), 2.0, &x, &mut y, N)? };
    assert!(xs.iter().zip(stream.clone_dtoh(&y)?).all(|(x, y)| y == 2.0 * x + 1.0));
    println!("{N} results are right on the GPU");
    Ok(())
}
