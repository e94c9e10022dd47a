use ptx_runtime::{Error, cudarc::driver::CudaContext, kernel};

kernel! {
    // This defines `SAXPY: Kernel<(f32, &[f32], &mut [f32], u32)>`.
    pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
}

fn report(context: &CudaContext) -> Result<(), Error> {
    let registers = SAXPY.attributes(context)?.registers;
    let blocks = SAXPY.occupancy(context, 256, 0)?;
    println!("{}: {registers} registers, {blocks} blocks at once", SAXPY.name());
    Ok(())
}
