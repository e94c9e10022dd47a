//! Asks the driver which cards this machine has, without cudarc's build time.

use libloading::Library;
use ptx_manifest::{Arch, Version};
use std::ffi::{CStr, c_char, c_int};

/// The driver and the cards of this machine.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The newest CUDA version that the driver supports.
    pub driver: Version,
    /// The cards, by ordinal.
    pub cards: Vec<Card>,
}

/// One GPU.
#[derive(Clone, Debug)]
pub struct Card {
    /// The product name.
    pub name: String,
    /// The compute capability.
    pub arch: Arch,
}

const NO_DEVICE: c_int = 100;
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

impl Machine {
    /// Loads the driver and lists its cards.
    pub fn query() -> Result<Self, String> {
        let name = if cfg!(windows) {
            "nvcuda.dll"
        } else {
            "libcuda.so.1"
        };
        // SAFETY: the driver's initialisers have no preconditions.
        let library = unsafe { Library::new(name) }
            .map_err(|_| format!("the NVIDIA driver ({name}) was not found"))?;
        // The driver starts threads of its own, so it must stay loaded.
        let library = std::mem::ManuallyDrop::new(library);

        macro_rules! call {
            ($name:ident($($value:expr => $ty:ty),*)) => {{
                let symbol = concat!(stringify!($name), "\0").as_bytes();
                let arguments = |call: unsafe extern "system" fn($($ty),*) -> c_int| {
                    // SAFETY: each pointer below leads to a local of the size that the call writes.
                    unsafe { call($($value),*) }
                };
                // SAFETY: the types below are those of cuda.h.
                let call = unsafe { library.get(symbol) };
                call.map(|call| *call).map(arguments).map_err(|_| format!("the driver lacks {}", stringify!($name)))?
            }};
        }
        let check = |code| match code {
            0 => Ok(()),
            _ => Err(format!(
                "the NVIDIA driver does not work (CUDA error {code})"
            )),
        };

        let (mut version, mut count) = (0, 0);
        check(call!(cuDriverGetVersion(&raw mut version => *mut c_int)))?;
        let started = call!(cuInit(0 => u32));
        if started != NO_DEVICE {
            check(started)?;
            check(call!(cuDeviceGetCount(&raw mut count => *mut c_int)))?;
        }
        let mut cards = Vec::new();
        for ordinal in 0..count {
            let (mut device, mut name, mut capability) = (0, [0u8; 256], [0, 0]);
            check(call!(cuDeviceGet(&raw mut device => *mut c_int, ordinal => c_int)))?;
            check(
                call!(cuDeviceGetName(name.as_mut_ptr().cast() => *mut c_char, 255 => c_int, device => c_int)),
            )?;
            for (value, attribute) in capability
                .iter_mut()
                .zip([CAPABILITY_MAJOR, CAPABILITY_MINOR])
            {
                check(
                    call!(cuDeviceGetAttribute(value => *mut u32, attribute => c_int, device => c_int)),
                )?;
            }
            let name = CStr::from_bytes_until_nul(&name)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            cards.push(Card {
                name,
                arch: Arch::new(capability[0], capability[1]),
            });
        }
        Ok(Self {
            driver: Version::from_driver(version),
            cards,
        })
    }
}
