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

const LEN: usize = 64;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The embedded text has its headers written into it, so it needs no file at run time.
    let source = ptx_runtime::modules!()
        .iter()
        .find_map(|module| module.opencl())
        .ok_or("no OpenCL text is embedded")?;

    // From here on this is ordinary OpenCL, and any binding would do.
    let device_ids = get_all_devices(CL_DEVICE_TYPE_ALL)?;
    let device = Device::new(*device_ids.first().ok_or("there is no OpenCL device")?);
    let context = Context::from_device(&device)?;
    let program = Program::create_and_build_from_source(&context, source, "")?;
    let kernel = Kernel::create(&program, "cubes")?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let mut cubes = [0; LEN];
    // SAFETY: the buffer has an element for each work item, and the read waits for the kernel.
    unsafe {
        let buffer = Buffer::<i32>::create(&context, CL_MEM_WRITE_ONLY, LEN, std::ptr::null_mut())?;
        ExecuteKernel::new(&kernel)
            .set_arg(&buffer)
            .set_global_work_size(LEN)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut cubes, &[])?;
    }

    for (x, cube) in (0i32..).zip(cubes) {
        assert_eq!(cube, x.pow(3));
    }
    println!("{LEN} results are right on {}", device.name()?);
    Ok(())
}
