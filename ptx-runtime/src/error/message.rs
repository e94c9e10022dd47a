//! How an error reports itself: its cause, and what to do about it.

use super::variants::Error;
use ptx_manifest::join;
use std::fmt;

/// A family can have hundreds of members, which would bury the rest of a message.
const MAX_LISTED: usize = 24;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDriver { .. } => f.write_str(
                "the NVIDIA driver was not found; install it, or start the container with access \
                 to the GPU",
            ),
            Self::StubDriver {} => f.write_str(
                "the CUDA toolkit's stub was loaded in place of the NVIDIA driver; take its \
                 `stubs` folder out of LD_LIBRARY_PATH",
            ),
            Self::StaticProgram {} => f.write_str(
                "a program that is linked statically or against musl cannot load the NVIDIA driver; \
                 build for a `-linux-gnu` target, without `crt-static`",
            ),
            Self::DriverTooOld {
                needed_by,
                needed,
                installed,
            } => write!(
                f,
                "{needed_by} needs a driver for CUDA {needed}, but the installed one supports \
                 {installed}; update the NVIDIA driver"
            ),
            Self::MissingSymbol { symbol, .. } => write!(
                f,
                "the NVIDIA driver's library has no `{symbol}`; install a complete driver for \
                 CUDA 12.0 or later"
            ),
            Self::NoDevice { ordinal, count } => write!(
                f,
                "there is no GPU {ordinal}: the driver finds {count}; check `nvidia-smi` and \
                 CUDA_VISIBLE_DEVICES"
            ),
            Self::NoImage {
                name,
                device,
                embedded,
            } => {
                write!(f, "`{name}` has no code for {device}; ")?;
                write!(f, "embedded: {}", list_or_none(embedded))?;
                if embedded.is_empty() {
                    f.write_str(
                        ", since no target of the build has the compute capability that it needs",
                    )?;
                }
                let arch = device.arch().short_name();
                write!(f, ". Add {arch} to `archs` in build.rs, or to PTX_ARCHS")
            }
            Self::UnsupportedDevice {
                name,
                device,
                archs,
            } => {
                let archs = join(archs);
                write!(
                    f,
                    "`{name}` exists only for {archs}, which {device} does not support; ask \
                     `runs_on` first, and use another kernel on this GPU"
                )
            }
            Self::PtxTooNew {
                module,
                device,
                needed,
            } => {
                let needed = match needed {
                    Some(version) => format!("CUDA {version}"),
                    None => "a later CUDA".into(),
                };
                let installed = device.driver_version();
                let arch = device.arch().short_name();
                write!(
                    f,
                    "the PTX of `{module}` needs a driver for {needed}, but the installed one \
                     supports {installed}; update the NVIDIA driver, or add {arch} to `archs` so \
                     that {device} gets machine code"
                )
            }
            Self::Compile { module, log } => {
                write!(f, "`{module}` does not compile:\n{}", log.trim_end())
            }
            Self::CheckOnly { name } => write!(
                f,
                "`{name}` has no code, because its crate was built with PTX_CHECK_ONLY or \
                 DOCS_RS; build again without them"
            ),
            Self::NoSuchKernel {
                owner,
                asked,
                available,
            } => {
                let available = list_or_none(available);
                write!(
                    f,
                    "`{owner}` has no match for `{asked}`; it has: {available}"
                )
            }
            Self::LimitExceeded {
                kernel,
                limit,
                asked,
                allowed,
            } => write!(
                f,
                "the launch of `{kernel}` asks for {asked} {limit}, but at most {allowed} are \
                 allowed"
            ),
            Self::InvalidUse { name, reason, .. } => write!(f, "`{name}`: {reason}"),
            Self::WrongDevice {
                argument,
                buffer,
                stream,
            } => write!(
                f,
                "argument {argument} lives on GPU {buffer}, but the stream is on GPU {stream}; \
                 copy it to that GPU, or wrap it in `Foreign` if peer access is enabled"
            ),
            Self::Misaligned {
                kernel,
                argument,
                address,
                alignment,
            } => write!(
                f,
                "argument {argument} of `{kernel}` starts at {address:#x}, but its C++ element \
                 type needs a multiple of {alignment}; start the view at an address that is \
                 aligned to {alignment} bytes"
            ),
            Self::BrokenContract {
                kernel,
                clause,
                reason,
            } => write!(f, "`{kernel}` was not launched: `{clause}` {reason}"),
            Self::NoCpuCode { name } => write!(
                f,
                "`{name}` has no code for the CPU; it must be in a `.cu` file of a `Build` with \
                 `.cpu(true)`, outside `#ifndef PTX_CPU`, and be built where Clang is installed \
                 (`cargo ptx install --clang` does that); a bundle from another operating system \
                 serves only the GPU"
            ),
            Self::KernelFailed {
                kernel,
                block,
                thread,
                reason,
            } => write!(
                f,
                "`{kernel}` failed in block {block:?}, thread {thread:?}: {reason}"
            ),
            Self::InvalidImage { kind, reason } => write!(f, "the {kind} cannot be used: {reason}"),
            Self::WrongSignature { kernel, reason } => {
                write!(f, "`{kernel}` does not match its Rust signature: {reason}")
            }
            Self::ToolNotFound { reason, .. } => write!(
                f,
                "{reason}\nInstall the CUDA toolkit, point CUDA_HOME at one, or run \
                 `cargo ptx install --nvrtc`."
            ),
            Self::Fault { description, culprit, .. } => {
                let (subject, remedy) = match culprit {
                    Some(culprit) => (format!("{culprit},"), "`cargo ptx sanitize` finds the line of CUDA"),
                    None => (
                        "an earlier kernel".into(),
                        "set CUDA_LAUNCH_BLOCKING=1, and the launch that faults is the one that fails",
                    ),
                };
                write!(
                    f,
                    "{subject} faulted with {description}, and CUDA stays unusable until the \
                     process restarts; {remedy}"
                )
            }
            Self::Driver {
                action,
                description,
                ..
            } => write!(f, "cannot {action}: {description}"),
            Self::Launcher {
                name, description, ..
            } => write!(f, "a CUDA call in `{name}` failed: {description}"),
            Self::Exception { name, message } => {
                write!(f, "`{name}` threw an exception: {message}")
            }
        }
    }
}

/// Prints the message too, since that is what `unwrap` and `fn main() -> Result` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::NoDriver { cause }
            | Self::MissingSymbol { cause, .. }
            | Self::InvalidUse { cause, .. }
            | Self::ToolNotFound { cause, .. }
            | Self::Fault { cause, .. }
            | Self::Driver { cause, .. } => cause.get(),
            _ => None,
        }
    }
}

fn list_or_none<T: fmt::Display>(items: &[T]) -> String {
    match items.len() {
        0 => "none".into(),
        1..=MAX_LISTED => join(items),
        len => format!(
            "{} and {} more",
            join(&items[..MAX_LISTED]),
            len - MAX_LISTED
        ),
    }
}
