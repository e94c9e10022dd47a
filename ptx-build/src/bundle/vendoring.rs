//! How `cargo ptx vendor` tells a build script what to do.

use crate::exec::Script;
use ptx_toolkit::Env;

/// The variable that says `write` or `check`, followed by a package's name.
pub const VENDOR_VARIABLE: &str = "PTX_VENDOR";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Vendoring {
    /// Use the bundle if it matches.
    Off,
    /// Compile, and record what a new bundle needs.
    Write,
    /// Fail unless the bundle matches.
    Check,
}

impl Vendoring {
    pub(crate) fn from_env(env: &Env) -> Self {
        let request = env.text(VENDOR_VARIABLE).unwrap_or_default();
        // The scripts of the package's dependencies see the variable too, and are not meant.
        let package = Script::cargo_variable("CARGO_PKG_NAME");
        match request.split_once(' ') {
            Some(("write", name)) if name == package => Self::Write,
            Some(("check", name)) if name == package => Self::Check,
            _ => Self::Off,
        }
    }
}
