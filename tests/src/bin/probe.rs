//! Does what its arguments say with whichever driver it finds, and prints each outcome.

use ptx_runtime::{Cpu, Error, Launch};
use ptx_tests::kernels;
use tracing::{Event, Metadata, span};

struct Printer;

impl tracing::Subscriber for Printer {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn event(&self, event: &Event<'_>) {
        event.record(
            &mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                print!("{field}={value:?} ")
            },
        );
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

/// A step is `cpu`, or a kernel's name, the ordinal to launch on and that of the buffer, as in `saxpy:0:0`.
fn run(step: &str) -> Result<(), Error> {
    if step == "cpu" {
        return unsafe { kernels::portable::checked(&Cpu::new(), Launch::new(2, 1), &[0; 2]) };
    }
    let [kernel, device, buffer] = step.split(':').collect::<Vec<_>>()[..] else {
        panic!("{step}")
    };
    let stream_on = |ordinal: &str| {
        ptx_runtime::context(ordinal.parse().unwrap()).map(|context| context.default_stream())
    };
    let (stream, launch) = (stream_on(device)?, Launch::new(1, 1));
    let mut out = unsafe { stream_on(buffer)?.alloc::<i32>(1)? };
    match kernel {
        "from_hopper_on" => unsafe { kernels::from_hopper_on(&stream, launch, &mut out) },
        "only_ampere" => unsafe { kernels::only_ampere(&stream, launch, 0, &mut out) },
        _ => unsafe { kernels::copy_or_zero(&stream, launch, None, &mut out) },
    }
}

fn main() {
    // As with `panic = "abort"`, no panic can be caught.
    std::panic::set_hook(Box::new(|_| std::process::abort()));
    tracing::subscriber::set_global_default(Printer).unwrap();
    for step in std::env::args().skip(1) {
        println!("{step}: {:?}", run(&step));
    }
}
