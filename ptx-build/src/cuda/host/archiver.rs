//! Runs the target's archiver.

use crate::{
    error::{Error, Result},
    exec::{Context, Script, cc_build},
};
use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

/// Writes the archive `name` in the script's directory. `objects` are relative to `dir`.
pub(super) fn write(
    context: &Context<'_>,
    name: &str,
    dir: &Path,
    objects: &[PathBuf],
) -> Result<()> {
    let mut command = command(context.script, dir)?;
    // An archiver would add to an old file, so the new one is made elsewhere.
    let fresh = dir.join(name);
    if name.ends_with(".lib") {
        let mut option = OsString::from("-out:");
        option.push(&fresh);
        command.arg("-nologo").arg(option);
    } else {
        command.arg("qcs").arg(&fresh);
    }
    let scratch = context.script.new_scratch_dir()?;
    let outcome = context.run(command.args(objects), scratch.path());
    outcome.map_err(|failure| failure.into_error(name.as_ref(), "the host", str::to_owned))?;
    std::fs::rename(&fresh, context.script.dir().join(name)).map_err(Error::io("move", &fresh))
}

fn command(script: &Script, dir: &Path) -> Result<Command> {
    let target = Script::cargo_variable("TARGET");
    let mut command = cc_build(script, &target)
        .try_get_archiver()
        .map_err(|error| {
            Error::toolkit(format!(
                "`.launchers(true)` needs an archiver for {target}, but {error}; \
             install binutils, or point AR at one"
            ))
        })?;
    command.current_dir(dir);
    Ok(command)
}
