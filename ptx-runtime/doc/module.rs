use ptx_runtime::{Error, cudarc::driver::CudaContext};

/// Loads every kernel at startup, so that no launch has to.
fn warm_up(context: &CudaContext) -> Result<(), Error> {
    for module in ptx_runtime::modules!() {
        println!("loading {}", module.name());
        module.preload(context)?;
    }
    Ok(())
}
