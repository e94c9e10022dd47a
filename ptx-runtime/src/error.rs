//! Everything that can go wrong, with what to do about it.

use crate::{Arch, Device, Target, Version, gpu::cudarc::DriverError};
use ptx_manifest::join;
use std::fmt;

/// Why something could not be loaded or launched. It prints the cause and the remedy.
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// The NVIDIA driver's library is not installed.
    #[non_exhaustive]
    NoDriver {},
    /// The library that was found is the toolkit's stub, which is only for linking.
    #[non_exhaustive]
    StubDriver {},
    /// The driver is too old for this crate, or for a module's compression or machine code.
    #[non_exhaustive]
    DriverTooOld {
        /// What needs a newer driver.
        needed_by: String,
        /// The CUDA version that it needs.
        needed: Version,
        /// The CUDA version that the driver supports.
        installed: Version,
    },
    /// The driver's library lacks a function.
    #[non_exhaustive]
    MissingSymbol {
        /// The function.
        symbol: &'static str,
    },
    /// There is no card with this ordinal.
    #[non_exhaustive]
    NoDevice {
        /// The ordinal that was asked for.
        ordinal: usize,
        /// How many cards there are.
        count: usize,
    },
    /// The card could run the code, but none was built for it.
    #[non_exhaustive]
    NoImage {
        /// The kernel, variable or module.
        name: String,
        /// The card.
        device: &'static Device,
        /// The images that have it.
        embedded: Vec<Target>,
    },
    /// The kernel or variable exists only for other cards.
    #[non_exhaustive]
    UnsupportedDevice {
        /// The kernel or variable.
        name: String,
        /// The card.
        device: &'static Device,
        /// The architectures that it exists for.
        archs: Vec<Arch>,
    },
    /// The card needs the module's PTX, which is newer than the driver's compiler.
    #[non_exhaustive]
    PtxTooNew {
        /// The module.
        module: String,
        /// The card.
        device: &'static Device,
        /// The CUDA version that the PTX needs, if it is known.
        needed: Option<Version>,
    },
    /// A compiler refused the code at run time.
    #[non_exhaustive]
    Compile {
        /// The module or source.
        module: String,
        /// What the compiler said.
        log: String,
    },
    /// The crate was built without code, under `PTX_CHECK_ONLY` or `DOCS_RS`.
    #[non_exhaustive]
    CheckOnly {
        /// The kernel, variable or module.
        name: String,
    },
    /// A family, set or module has no such kernel.
    #[non_exhaustive]
    NoSuchKernel {
        /// The family, set or module.
        owner: String,
        /// The type or name that was asked for.
        asked: String,
        /// What it has.
        available: Vec<String>,
    },
    /// A launch asks for more than the kernel or the card can take.
    #[non_exhaustive]
    LimitExceeded {
        /// The kernel.
        kernel: String,
        /// Which figure is too large.
        limit: Limit,
        /// The figure that was asked for.
        asked: u64,
        /// The largest that is allowed.
        allowed: u64,
    },
    /// A launch or a copy cannot be made as it is described.
    #[non_exhaustive]
    InvalidUse {
        /// The kernel, variable or module.
        name: String,
        /// What is wrong.
        reason: String,
    },
    /// A buffer lives on another device than the stream.
    #[non_exhaustive]
    WrongDevice {
        /// The argument's position, counted from 1.
        argument: usize,
        /// The ordinal of the buffer's device.
        buffer: usize,
        /// The ordinal of the stream's device.
        stream: usize,
    },
    /// A kernel or variable was used on the CPU, but has no code for it.
    #[non_exhaustive]
    NoCpuCode {
        /// The kernel or variable.
        name: String,
    },
    /// On the CPU, an `assert` failed or a barrier can never be met.
    #[non_exhaustive]
    KernelFailed {
        /// The kernel.
        kernel: String,
        /// The block's index.
        block: [u32; 3],
        /// The thread's index.
        thread: [u32; 3],
        /// What happened.
        reason: String,
    },
    /// Code that was given at run time is truncated or damaged.
    #[non_exhaustive]
    InvalidImage {
        /// What it was given as.
        kind: &'static str,
        /// What is wrong.
        reason: String,
    },
    /// A kernel that was found or compiled at run time has other parameters than were declared.
    #[non_exhaustive]
    WrongSignature {
        /// The kernel.
        kernel: String,
        /// The difference.
        reason: String,
    },
    /// NVRTC or ptxas is missing or does not run.
    #[non_exhaustive]
    ToolNotFound {
        /// What was tried.
        reason: String,
    },
    /// An earlier kernel faulted, after which CUDA stays unusable in this process.
    #[non_exhaustive]
    Fault {
        /// The `CUresult`.
        code: u32,
        /// The driver's words for it.
        description: String,
    },
    /// The driver refused a call.
    #[non_exhaustive]
    Driver {
        /// What was being done.
        action: String,
        /// The `CUresult`.
        code: u32,
        /// The driver's words for it.
        description: String,
    },
}

/// A figure of a launch that has an upper bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Blocks along one axis of the grid: `'x'`, `'y'` or `'z'`.
    Grid(char),
    /// Threads along one axis of a block.
    Block(char),
    /// Threads in a block.
    ThreadsPerBlock,
    /// Bytes of dynamic shared memory, after the kernel's static part.
    SharedMemory,
    /// Blocks in a cluster.
    ClusterSize,
    /// Blocks of a cooperative launch, which must all be on the card at once.
    CooperativeBlocks,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grid(axis) => write!(f, "blocks along {axis}"),
            Self::Block(axis) => write!(f, "threads along {axis} of a block"),
            Self::ThreadsPerBlock => f.write_str("threads in a block"),
            Self::SharedMemory => f.write_str("bytes of dynamic shared memory"),
            Self::ClusterSize => f.write_str("blocks in a cluster"),
            Self::CooperativeBlocks => f.write_str("blocks in a cooperative launch"),
        }
    }
}

fn list_or_none<T: fmt::Display>(items: &[T]) -> String {
    const SHOWN: usize = 24;
    match items.len() {
        0 => "none".into(),
        1..=SHOWN => join(items),
        len => format!("{} and {} more", join(&items[..SHOWN]), len - SHOWN),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver {} => f.write_str(
                "the NVIDIA driver was not found; install it, or start the container with access to the GPU",
            ),
            Self::StubDriver {} => f.write_str(
                "the CUDA toolkit's stub was loaded in place of the NVIDIA driver; take its `stubs` folder out of LD_LIBRARY_PATH",
            ),
            Self::DriverTooOld { needed_by, needed, installed } => write!(
                f,
                "{needed_by} needs a driver for CUDA {needed}, but the installed one supports {installed}; update the NVIDIA driver"
            ),
            Self::MissingSymbol { symbol } => {
                write!(f, "the NVIDIA driver's library has no `{symbol}`; install a complete driver for CUDA 12.0 or later")
            }
            Self::NoDevice { ordinal, count } => write!(
                f,
                "there is no GPU {ordinal}: the driver finds {count}; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
            ),
            Self::NoImage { name, device, embedded } => write!(
                f,
                "`{name}` has no code for {device}; embedded: {}{}. Add {} to `archs` in build.rs, or to PTX_ARCHS",
                list_or_none(embedded),
                if embedded.is_empty() { ", since no target of its build has what it needs" } else { "" },
                device.arch().short_name(),
            ),
            Self::UnsupportedDevice { name, device, archs } => {
                write!(f, "`{name}` exists only for {}, which {device} does not support", join(archs))
            }
            Self::PtxTooNew { module, device, needed } => write!(
                f,
                "the PTX of `{module}` needs a driver for {}, but the installed one supports {}; update the NVIDIA driver, \
                 or add {} to `archs` so that {device} gets machine code",
                needed.map_or("a later CUDA".into(), |needed| format!("CUDA {needed}")),
                device.driver_version(),
                device.arch().short_name(),
            ),
            Self::Compile { module, log } => write!(f, "`{module}` does not compile:\n{}", log.trim_end()),
            Self::CheckOnly { name } => write!(
                f,
                "`{name}` has no code, because its crate was built with PTX_CHECK_ONLY or DOCS_RS; build again without them"
            ),
            Self::NoSuchKernel { owner, asked, available } => {
                write!(f, "`{owner}` has nothing for `{asked}`; it has: {}", list_or_none(available))
            }
            Self::LimitExceeded { kernel, limit, asked, allowed } => {
                write!(f, "`{kernel}` was launched with {asked} {limit}, but at most {allowed} are allowed")
            }
            Self::InvalidUse { name, reason } => write!(f, "`{name}`: {reason}"),
            Self::WrongDevice { argument, buffer, stream } => write!(
                f,
                "argument {argument} lives on GPU {buffer}, but the stream is on GPU {stream}; copy it over, \
                 or pass it through `Foreign` if peer access is on"
            ),
            Self::NoCpuCode { name } => {
                write!(f, "`{name}` has no code for the CPU; it must be in a `.cu` file of a `Build` with `.cpu(true)`, outside `#ifndef PTX_CPU`")
            }
            Self::KernelFailed { kernel, block, thread, reason } => write!(f, "`{kernel}` failed in block {block:?}, thread {thread:?}: {reason}"),
            Self::InvalidImage { kind, reason } => write!(f, "the {kind} cannot be used: {reason}"),
            Self::WrongSignature { kernel, reason } => write!(f, "`{kernel}` does not match its Rust signature: {reason}"),
            Self::ToolNotFound { reason } => {
                write!(f, "{reason}\nInstall the CUDA toolkit, point CUDA_HOME at one, or run `cargo ptx install --nvrtc`.")
            }
            Self::Fault { description, .. } => write!(
                f,
                "an earlier kernel faulted with {description}, and CUDA stays unusable until the process restarts; \
                 compute-sanitizer finds the kernel"
            ),
            Self::Driver { action, description, .. } => write!(f, "cannot {action}: {description}"),
        }
    }
}

/// Prints the message too, since that is what `unwrap` and `fn main() -> Result` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Lets `?` pass on the errors of cudarc's own calls.
impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        crate::gpu::Status::from(error).into_error("call the driver")
    }
}

impl Error {
    pub(crate) fn invalid_use(name: &str, reason: impl Into<String>) -> Self {
        Self::InvalidUse {
            name: name.into(),
            reason: reason.into(),
        }
    }
}
