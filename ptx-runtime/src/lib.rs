//! Launches the CUDA kernels that `ptx-build` compiled, through functions that rustc checks
//! against the compiled code. A program needs only the NVIDIA driver.
//!
//! A crate embeds what its build script compiled, and declares the kernels that it calls:
//!
//! ```text
//! ptx_runtime::embed!(); // once, at the crate root
//!
//! ptx_runtime::kernel! {
//!     /// y += a * x
//!     pub unsafe fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: u32);
//! }
//! ```
//!
//! The declaration becomes a function, which takes a stream and a [`Launch`] before the kernel's
//! own arguments:
//!
//! ```no_run
//! use ptx_runtime::Launch;
//! # use ptx_runtime::{Error, Queue};
//! # unsafe fn saxpy<Q: Queue>(
//! #     _: &Q, _: Launch, _: f32, _: &Q::In<'_, f32>, _: &mut Q::Out<'_, f32>, _: u32,
//! # ) -> Result<(), Error> { Ok(()) }
//!
//! let stream = ptx_runtime::context(0)?.default_stream();
//! let x = stream.clone_htod(&[1.0, 2.0, 3.0])?;
//! let mut y = stream.clone_htod(&[0.5; 3])?;
//! // SAFETY: both buffers have the 3 elements that the kernel touches.
//! unsafe { saxpy(&stream, Launch::for_len(3), 2.0, &x, &mut y, 3)? };
//! # Ok::<(), Error>(())
//! ```
//!
//! Start with [`kernel!`], whose contracts make such a function safe, and with [`Launch`] and
//! [`Kernel`]. Streams and buffers are [`cudarc`]'s own. [`Queue`] and [`Buffer`] let one function
//! serve the GPU and the CPU, and [`lend`] and [`Graph`] make many launches cheap.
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

// A module imports only from its own group and earlier ones, and never in a circle.

// What every part shares.
mod cudarc_api;
mod device;
mod error;
mod launch;
mod types;

// The back ends, which know neither each other nor typed arguments.
#[cfg(feature = "cpu")]
mod cpu;
mod cuda;

// Typed arguments, and the handles that users launch them with.
mod args;
mod handle;

// Code that is not embedded.
#[cfg(feature = "dynamic")]
pub mod dynamic;
#[cfg(feature = "rtc")]
pub mod rtc;

pub use args::{Buffer, BufferMut, HasLauncher, Length, Queue, Signature};
#[cfg(feature = "cpu")]
pub use cpu::Cpu;
pub use cuda::{
    Aliasable, Aliased, Attributes, Foreign, Graph, Lend, LendMut, LendRef, Lent, LentMut, Pinned,
    Untyped, context, lend,
};
pub use cudarc;
pub use device::Device;
pub use error::{Error, Limit};
#[cfg(feature = "float8")]
pub use float8;
#[cfg(feature = "half")]
pub use half;
pub use handle::{
    Embedded, Family, Has, Holder, HoleValues, InstanceFamily, Instances, Kernel, KernelSet,
    Module, SignatureFor, Variable,
};
pub use launch::Launch;
pub use ptx_macros::{DeviceType, Lend, embed, kernel, launchers, modules};
pub use ptx_manifest::{Arch, Code, ParseArchError, Suffix, Target, Version};
pub use types::{AnyBits, Bool, DeviceAddr, DeviceType, Dim, Padding, Pointee, vector::*, zeroed};

/// What generated code uses. It changes without notice.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cpu")]
    pub use crate::cpu::CpuTable;
    pub use crate::{
        args::Slots,
        cuda::{Entry, Fields, Loan},
        cudarc_api::{DeviceRepr, ValidAsZeroBits},
        handle::{
            Aligned, Fatbin, Instance, InstanceMembers, InstanceTable, Members, Part, slots_for,
        },
        launch::contract,
        types::{
            Expected, Field, Kind, Layout, assert_any_bits, check_elements, check_tensor_map,
            check_value,
        },
    };
    pub use ptx_manifest::Scalar;

    /// What the code for launchers uses.
    pub mod host {
        pub use crate::{
            args::{HostValue, call_launcher, call_under_contract},
            cuda::{HostCode, Launcher},
            types::{
                Ask, Enumerator, HostType, RustType, Unknown, check_enumerators, check_host_value,
                check_stream, field_layout,
            },
        };
    }

    /// What declarations find where a crate has no `embed!`.
    pub const __PTX_EMBEDDED: Option<&[&crate::Module]> = None;
}
