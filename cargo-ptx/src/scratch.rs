//! A place to compile in, for the commands that have no package and so no `OUT_DIR`.

use crate::report::Outcome;
use ptx_toolkit::TempDir;

/// A new directory that is removed when it is dropped.
pub(crate) fn directory() -> Outcome<TempDir> {
    TempDir::new_in(&std::env::temp_dir())
        .map_err(|error| format!("cannot create a temporary directory: {error}").into())
}
