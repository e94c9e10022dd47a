//! Launches the CUDA kernels that `ptx-build` compiled, through functions that rustc checks
//! against the compiled code. A program needs only the NVIDIA driver.
//!
//! ```ignore
//! use ptx_runtime::{Launch, kernel};
//!
//! ptx_runtime::embed!(); // once, at the crate root
//!
//! kernel! {
//!     /// y += a * x
//!     pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
//! }
//!
//! let stream = ptx_runtime::context(0)?.default_stream();
//! let x = stream.clone_htod(&[1.0, 2.0, 3.0])?;
//! let mut y = stream.clone_htod(&[0.5; 3])?;
//! unsafe { saxpy(&stream, Launch::for_len(3), 2.0, &x, &mut y, 3)? };
//! ```
//!
//! Start with [`kernel!`], [`Launch`] and [`Kernel`]. Streams and buffers are [`cudarc`]'s own.
//!
//! | Feature | Adds |
//! |---|---|
//! | `half`, `float8` | the types of those crates as kernel arguments |
//! | `cpu` | `Cpu`, a queue that runs kernels on host slices |
//! | `dynamic` | `dynamic`: modules that arrive at run time |
//! | `rtc` | `rtc`: ptxas and NVRTC at run time; `include_dir` adds embedded source trees |
//! | `tracing` | an event for each module and kernel that is loaded |
//! | `cuda-12000` … | cudarc's API level; a program may name one, a library must not |

// The derive macro names this crate by its absolute path.
extern crate self as ptx_runtime;

mod buffers;
#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
mod family;
mod geometry;
mod gpu;
mod kernel;
mod launch;
mod module;
mod origin;
mod queue;
#[cfg(feature = "rtc")]
pub mod rtc;
mod signature;
mod types;
mod variable;

pub use buffers::{Aliased, Foreign, Lend, Lent, LentMut, lend};
#[cfg(feature = "cpu")]
pub use cpu::Cpu;
pub use cudarc;
pub use error::{Error, Limit};
pub use family::{Family, Has, KernelSet, SignatureFor};
#[cfg(feature = "float8")]
pub use float8;
pub use gpu::{Attributes, Device, context};
#[cfg(feature = "half")]
pub use half;
pub use kernel::Kernel;
pub use launch::{Dim, Launch};
pub use module::Module;
pub use origin::{Embedded, Holder};
pub use ptx_macros::{DeviceType, embed, kernel, modules};
pub use ptx_manifest::{Arch, Code, ParseArchError, Suffix, Target, Version};
pub use queue::Queue;
pub use signature::Signature;
pub use types::{AnyBits, Bool, DeviceAddr, DeviceType, Padding, Pointee, vector::*};
pub use variable::Variable;

/// What generated code uses. It changes without notice.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cpu")]
    pub use crate::cpu::CpuTable;
    pub use crate::{
        family::Members,
        gpu::cudarc::{DeviceRepr, ValidAsZeroBits},
        module::{Aligned, Entry, Fatbin},
        types::{
            assert_any_bits,
            check::{Expected, check_elements, check_value},
            layout::{Field, Kind, Layout},
        },
    };
    pub use ptx_manifest::Scalar;

    /// What declarations find where a crate has no `embed!`.
    pub const __PTX_EMBEDDED: Option<&[&crate::Module]> = None;
}
