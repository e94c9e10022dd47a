//! Does what its arguments say with whichever driver it finds, and prints each outcome.
//!
//! A step is `cpu`, or `KERNEL:STREAM:BUFFER` with the ordinals of the GPUs that the stream and the
//! buffer are on, as in `copy:0:1`.

use ptx_runtime::{Cpu, Error, Launch, cudarc::driver::CudaStream};
use ptx_tests::kernels;
use std::{fmt::Debug, sync::Arc};
use tracing::{Event, Metadata, Subscriber, field::Field, span};

fn main() {
    // As with `panic = "abort"`, no panic can be caught.
    std::panic::set_hook(Box::new(|_| std::process::abort()));
    tracing::subscriber::set_global_default(EventPrinter).unwrap();
    for step in std::env::args().skip(1) {
        let outcome = match step.split(':').collect::<Vec<_>>()[..] {
            ["cpu"] => launch_on_cpu(),
            [kernel, stream_gpu, buffer_gpu] => launch_on_gpu(kernel, stream_gpu, buffer_gpu),
            _ => panic!("`{step}` is not a step"),
        };
        println!("{step}: {outcome:?}");
    }
}

fn launch_on_cpu() -> Result<(), Error> {
    // SAFETY: the one thread of each block reads only the first element.
    unsafe { kernels::portable::checked(&Cpu::new(), Launch::new(2, 1), &[0; 2]) }
}

fn launch_on_gpu(kernel: &str, stream_gpu: &str, buffer_gpu: &str) -> Result<(), Error> {
    let stream = default_stream(stream_gpu)?;
    let launch = Launch::new(1, 1);
    // SAFETY: nothing reads the buffer.
    let mut out = unsafe { default_stream(buffer_gpu)?.alloc::<i32>(1)? };
    // SAFETY: the one thread of each kernel writes one element.
    unsafe {
        match kernel {
            "copy" => kernels::copy_or_zero(&stream, launch, None, &mut out),
            "from_hopper_on" => kernels::from_hopper_on(&stream, launch, &mut out),
            "only_ampere" => kernels::only_ampere(&stream, launch, 0, &mut out),
            _ => panic!("`{kernel}` is not a kernel"),
        }
    }
}

fn default_stream(ordinal: &str) -> Result<Arc<CudaStream>, Error> {
    let context = ptx_runtime::context(ordinal.parse().unwrap())?;
    Ok(context.default_stream())
}

/// Prints the fields of each tracing event on one line, and ignores spans.
struct EventPrinter;

impl Subscriber for EventPrinter {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| print!("{field}={value:?} "));
        println!();
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
