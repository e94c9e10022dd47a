//! How `cargo ptx vendor` tells a build script what to do.

use crate::{
    exec::Script,
    plan::{ARCHS_VARIABLE, FALLBACK_ARCHS_VARIABLES},
};
use ptx_toolkit::Env;

/// The variable that says `write` or `check`, followed by a package's name.
const VENDOR_VARIABLE: &str = "PTX_VENDOR";

/// The variable that a build script sets for rustc if it names a bundle. Cargo reports those.
pub const BUNDLE_VARIABLE: &str = "PTX_HAS_BUNDLE";

/// What a build script does about its bundles.
#[derive(Clone, Copy, PartialEq)]
pub enum Vendoring {
    /// Use the bundle if it matches.
    Off,
    /// Compile, and record what a new bundle needs.
    Write,
    /// Fail unless the bundle matches.
    Check,
}

impl Vendoring {
    /// The variables that ask this of the build script of `package`.
    pub fn variables(self, package: &str) -> Vec<(&'static str, String)> {
        let (request, check_only) = match self {
            Self::Off => return Vec::new(),
            Self::Write => ("write", "0"),
            Self::Check => ("check", "1"),
        };
        let mut variables = vec![
            (VENDOR_VARIABLE, format!("{request} {package}")),
            ("PTX_CHECK_ONLY", check_only.into()),
        ];
        // A bundle is for everyone, so this machine's own choice of targets stays out of it.
        variables.push((ARCHS_VARIABLE, String::new()));
        variables.extend(FALLBACK_ARCHS_VARIABLES.map(|name| (name, String::new())));
        variables
    }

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
