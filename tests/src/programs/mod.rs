//! Random programs that use a few buffers on every kind of stream.
//!
//! The mock driver's record shows whether such a program is ordered as it was written, and a GPU
//! shows whether it gives the values that it would give if each step waited for the last.

pub mod launcher;
mod machine;
mod places;

pub use machine::{Observer, run};

use proptest::{collection::vec, prelude::*, sample::select, strategy::Just};
use std::ops::Range;

/// The number of buffers, and of elements in each.
const BUFFERS: usize = 4;
const LEN: usize = 4;

/// A stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum On {
    /// The default stream.
    Default,
    /// The per-thread stream of the thread that runs the step.
    PerThread,
    /// One of two created streams, which are made when they are first needed.
    Created(usize),
    /// A created stream that is dropped after the step.
    Temporary,
    /// Another library's stream.
    Borrowed,
    /// The default stream of a second `CudaContext`.
    OtherContext,
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    /// A `CudaSlice`.
    Device,
    /// A `UnifiedSlice`.
    Managed,
    /// A `Pinned`.
    Pinned,
}

/// How a step reads one buffer and writes another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// A kernel.
    Launch,
    /// A kernel that writes through `Aliased`.
    Alias,
    /// A launcher that takes the stream.
    Launcher,
    /// A launcher that uses the default stream.
    StreamlessLauncher,
    /// `Queue::copy`.
    Copy,
    /// cudarc's own copy.
    CudarcCopy,
    /// A kernel, while both buffers are lent to its stream.
    Loan,
    /// A kernel, while both buffers are lent to this stream.
    LoanTo(On),
    /// A kernel for each half, with the front lent to this stream inside a loan of the back.
    Halves(On),
}

/// What a step does with its buffer.
#[derive(Clone, Debug)]
pub enum Action {
    /// Writes these elements from the same ones of another buffer.
    Write {
        /// How it is done.
        way: Way,
        /// The other buffer is this many further on.
        distance: usize,
        /// The elements.
        range: Range<usize>,
        /// Whether a kernel takes long.
        is_slow: bool,
    },
    /// Copies values from the host.
    Upload,
    /// Copies it to the host.
    Download,
    /// Writes managed or pinned memory on the host.
    HostWrite,
    /// Drops it, and allocates another.
    Replace(Memory),
    /// Leaves it alone, and drops both created streams.
    DropStreams,
}

/// One statement of a program.
#[derive(Clone, Debug)]
pub struct Step {
    /// The stream.
    pub on: On,
    /// The position of the buffer.
    pub buffer: usize,
    /// What is done.
    pub action: Action,
    /// Whether a new thread does it, which the program then waits for.
    pub is_on_thread: bool,
}

/// Programs of up to `steps` steps.
pub fn programs(steps: usize) -> impl Strategy<Value = Vec<Step>> {
    let step = (streams(), 0..BUFFERS, actions(), prop::bool::weighted(0.2));
    let step = step.prop_map(|(on, buffer, action, is_on_thread)| Step {
        on,
        buffer,
        action,
        is_on_thread,
    });
    vec(step, 1..=steps)
}

fn streams() -> impl Strategy<Value = On> {
    prop_oneof![
        2 => Just(On::Default),
        3 => (0..2usize).prop_map(On::Created),
        4 => select(&[On::PerThread, On::Temporary, On::Borrowed, On::OtherContext][..]),
    ]
}

fn actions() -> impl Strategy<Value = Action> {
    const OTHER_WAYS: &[Way] = &[
        Way::Alias,
        Way::Launcher,
        Way::StreamlessLauncher,
        Way::Copy,
        Way::CudarcCopy,
        Way::Loan,
    ];
    let ways = prop_oneof![
        4 => Just(Way::Launch),
        6 => select(OTHER_WAYS),
        1 => streams().prop_map(Way::LoanTo),
        1 => streams().prop_map(Way::Halves),
    ];
    let ranges = select(vec![0..LEN, 0..LEN, 0..LEN / 2, LEN / 2..LEN, 1..LEN - 1]);
    let write = (ways, 1..BUFFERS, ranges, any::<bool>());
    let write = write.prop_map(|(way, distance, range, is_slow)| Action::Write {
        way,
        distance,
        range,
        is_slow,
    });
    let memories = select(
        &[
            Memory::Device,
            Memory::Device,
            Memory::Managed,
            Memory::Pinned,
        ][..],
    );
    prop_oneof![
        14 => write,
        3 => memories.prop_map(Action::Replace),
        4 => select(vec![Action::Upload, Action::Download, Action::HostWrite, Action::DropStreams]),
    ]
}
