//! Everything that can go wrong.

use super::{cause::Cause, limit::Limit};
use crate::device::Device;
use ptx_manifest::{Arch, Target, Version};
use std::ops::{Bound, RangeBounds};

/// The reason why code could not be loaded, compiled or launched.
///
/// The message is complete by itself, and `Debug` prints it too. If the driver, the system or a
/// library reported the failure first, [`source`](std::error::Error::source) returns that report.
///
/// ```
/// use ptx_runtime::Error;
///
/// match ptx_runtime::context(0) {
///     Ok(_) => println!("found a GPU"),
///     Err(Error::NoDriver { .. } | Error::NoDevice { .. }) => println!("this machine has no GPU"),
///     Err(error) => eprintln!("{error}"),
/// }
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// The NVIDIA driver's library is not installed.
    #[non_exhaustive]
    NoDriver {
        #[doc(hidden)]
        cause: Cause,
    },
    /// The library that was found is the toolkit's stub, which is only for linking.
    #[non_exhaustive]
    StubDriver {},
    /// The program is linked statically, or against musl, so it cannot load the driver.
    #[non_exhaustive]
    StaticProgram {},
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
        #[doc(hidden)]
        cause: Cause,
    },
    /// There is no GPU with this ordinal.
    #[non_exhaustive]
    NoDevice {
        /// The ordinal that was asked for.
        ordinal: usize,
        /// How many GPUs there are.
        count: usize,
    },
    /// The build has no cubin or PTX that this GPU can use.
    #[non_exhaustive]
    NoImage {
        /// The kernel, variable or module.
        name: String,
        /// The GPU.
        device: &'static Device,
        /// The targets that it was compiled for.
        embedded: Vec<Target>,
    },
    /// The kernel or variable exists only for other GPUs.
    #[non_exhaustive]
    UnsupportedDevice {
        /// The kernel or variable.
        name: String,
        /// The GPU.
        device: &'static Device,
        /// The architectures that it exists for.
        archs: Vec<Arch>,
    },
    /// The GPU needs the module's PTX, which is newer than the driver's compiler.
    #[non_exhaustive]
    PtxTooNew {
        /// The module.
        module: String,
        /// The GPU.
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
        /// The types, values or names that exist.
        available: Vec<String>,
    },
    /// A launch asks for more than the kernel or the GPU can take.
    #[non_exhaustive]
    LimitExceeded {
        /// The kernel.
        kernel: String,
        /// The limit that was exceeded.
        limit: Limit,
        /// The figure that was asked for.
        asked: u64,
        /// The largest that is allowed.
        allowed: u64,
    },
    /// A launch, a copy or another call cannot be made with these arguments or at this time.
    #[non_exhaustive]
    InvalidUse {
        /// The kernel, variable or module.
        name: String,
        /// What is wrong.
        reason: String,
        #[doc(hidden)]
        cause: Cause,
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
    /// A buffer does not start at a multiple of the alignment that its C++ element type has.
    #[non_exhaustive]
    Misaligned {
        /// The kernel.
        kernel: String,
        /// The argument's position, counted from 1.
        argument: usize,
        /// The buffer's address.
        address: u64,
        /// The alignment in bytes.
        alignment: u64,
    },
    /// The arguments do not meet the kernel's contract, so nothing was launched.
    #[non_exhaustive]
    BrokenContract {
        /// The declared function.
        kernel: String,
        /// The part of the contract that refused them.
        clause: &'static str,
        /// What is wrong, with the values that the clause names.
        reason: String,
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
    /// PTX, a cubin or a fatbin that was given at run time is truncated or damaged.
    #[non_exhaustive]
    InvalidImage {
        /// The format that it was given as.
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
        #[doc(hidden)]
        cause: Cause,
    },
    /// A kernel faulted, after which CUDA stays unusable in this process.
    #[non_exhaustive]
    Fault {
        /// The `CUresult`.
        code: u32,
        /// The driver's words for it.
        description: String,
        /// Which launch it was, and where in the Rust code. Only that launch's own error has this,
        /// and only under `CUDA_LAUNCH_BLOCKING=1`.
        culprit: Option<String>,
        #[doc(hidden)]
        cause: Cause,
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
        #[doc(hidden)]
        cause: Cause,
    },
    /// A launch or another call to the CUDA runtime failed inside a launcher, or that returned a
    /// status other than success.
    #[non_exhaustive]
    Launcher {
        /// The launcher.
        name: String,
        /// The `cudaError_t`.
        code: u32,
        /// The runtime's words for it.
        description: String,
    },
    /// A launcher threw a C++ exception.
    #[non_exhaustive]
    Exception {
        /// The launcher.
        name: String,
        /// What the exception says.
        message: String,
    },
}

impl Error {
    /// The `CUresult` of a call that the driver refused, as cuda.h numbers them.
    ///
    /// [`Driver`](Self::Driver) and [`Fault`](Self::Fault) always have one. It is a number because
    /// a driver can return codes that are newer than cudarc's enum.
    ///
    /// ```
    /// use ptx_runtime::{Error, cudarc::driver::sys::CUresult};
    ///
    /// fn is_out_of_memory(error: &Error) -> bool {
    ///     error.driver_code() == Some(CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32)
    /// }
    /// ```
    pub fn driver_code(&self) -> Option<u32> {
        match self {
            Self::Driver { code, .. } | Self::Fault { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(crate) fn invalid_use(name: &str, reason: impl Into<String>) -> Self {
        Self::InvalidUse {
            name: name.into(),
            reason: reason.into(),
            cause: Cause::NONE,
        }
    }

    #[cfg(feature = "rtc")]
    pub(crate) fn tool_not_found(reason: impl Into<String>) -> Self {
        Self::ToolNotFound {
            reason: reason.into(),
            cause: Cause::NONE,
        }
    }

    #[cold]
    pub(crate) fn too_many_elements(len: usize) -> Self {
        Self::invalid_use(
            "Queue",
            format!("there is not enough memory for {len} elements"),
        )
    }

    #[cold]
    pub(crate) fn out_of_bounds(name: &str, range: &impl RangeBounds<usize>, len: usize) -> Self {
        let start = match range.start_bound() {
            Bound::Included(start) => start.to_string(),
            Bound::Excluded(before) => format!("{before} + 1"),
            Bound::Unbounded => String::new(),
        };
        let end = match range.end_bound() {
            Bound::Included(last) => format!("={last}"),
            Bound::Excluded(end) => end.to_string(),
            Bound::Unbounded => String::new(),
        };
        let reason = format!("{start}..{end} is out of bounds for a buffer of {len} elements");
        Self::invalid_use(name, reason)
    }

    /// Refuses to split a buffer beyond its end.
    #[inline]
    pub(crate) fn require_split(name: &str, mid: usize, len: usize) -> Result<(), Self> {
        if mid <= len {
            return Ok(());
        }
        let reason = format!("a buffer of {len} elements cannot be split at {mid}");
        Err(Self::invalid_use(name, reason))
    }

    /// Refuses a copy whose two sides differ in length.
    pub(crate) fn require_same_len(name: &str, from: usize, to: usize) -> Result<(), Self> {
        if from == to {
            return Ok(());
        }
        let reason = format!(
            "the source has {from} elements but the destination has {to}; take a view of the \
             longer one"
        );
        Err(Self::invalid_use(name, reason))
    }

    #[cold]
    pub(crate) fn limit_exceeded(kernel: &str, limit: Limit, asked: u64, allowed: u64) -> Self {
        Self::LimitExceeded {
            kernel: kernel.into(),
            limit,
            asked,
            allowed,
        }
    }

    #[cold]
    pub(crate) fn no_such_kernel<'a>(
        owner: &str,
        asked: &str,
        available: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::NoSuchKernel {
            owner: owner.into(),
            asked: asked.into(),
            available: available.into_iter().map(String::from).collect(),
        }
    }
}
