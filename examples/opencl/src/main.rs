//! Runs an embedded `.cl` kernel on the first OpenCL device, such as PoCL's CPU.

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_WRITE_ONLY},
    program::Program,
    types::CL_BLOCKING,
};

ptx_runtime::embed!();

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = ptx_runtime::modules!()
        .iter()
        .find_map(|module| module.opencl())
        .ok_or("no OpenCL text is embedded")?;
    let device = Device::new(
        *get_all_devices(CL_DEVICE_TYPE_ALL)?
            .first()
            .ok_or("there is no OpenCL device")?,
    );
    let context = Context::from_device(&device)?;
    let kernel = Kernel::create(
        &Program::create_and_build_from_source(&context, text, "")?,
        "cubes",
    )?;
    let (queue, mut cubes) = (CommandQueue::create_default(&context, 0)?, [0; 64]);
    // SAFETY: the buffer has an element for each work item, and the read waits for the kernel.
    unsafe {
        let buffer = Buffer::<i32>::create(
            &context,
            CL_MEM_WRITE_ONLY,
            cubes.len(),
            std::ptr::null_mut(),
        )?;
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_global_work_size(cubes.len())
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut cubes, &[])?;
    }
    assert!(cubes.into_iter().eq((0..64).map(|x: i32| x.pow(3))));
    println!("64 results are right on {}", device.name()?);
    Ok(())
}
