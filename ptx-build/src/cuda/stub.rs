//! What the device's front end hands to the host compiler, where launchers are linked.

use ptx_manifest::{Interface, readers::Contents};
use ptx_toolkit::stored;

/// How the symbol of a function's static variable starts.
const LOCAL_STATIC_PREFIX: &str = "_ZZ";

/// The host's side of one file's device code. It is empty in a build without launchers.
#[derive(Clone, Default)]
pub(super) struct Stub {
    /// C++ that defines a host function for each kernel, and registers kernels and variables.
    pub(super) text: Vec<u8>,
    /// Whether the device code has variables that can change.
    pub(super) has_state: bool,
}

stored!(Stub { text, has_state });

impl Stub {
    pub(super) fn new(text: Vec<u8>, interface: &Interface, ptx: &Contents) -> Self {
        let has_variable = interface.variables.iter().any(|known| !known.read_only);
        let mut globals = ptx.globals.iter();
        let has_static = globals.any(|(symbol, _)| symbol.starts_with(LOCAL_STATIC_PREFIX));
        Self {
            text,
            has_state: has_variable || has_static,
        }
    }
}
