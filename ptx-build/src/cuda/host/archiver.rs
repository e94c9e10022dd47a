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
    run(context, command.args(objects), name.as_ref())?;
    std::fs::rename(&fresh, context.script.dir().join(name)).map_err(Error::io("move", &fresh))
}

/// Writes the objects of an archive into `dir`.
pub(super) fn extract(context: &Context<'_>, archive: &Path, dir: &Path) -> Result<()> {
    let mut command = command(context.script, dir)?;
    run(context, command.arg("x").arg(archive), archive)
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

fn run(context: &Context<'_>, command: &mut Command, archive: &Path) -> Result<()> {
    let scratch = context.script.new_scratch_dir()?;
    let outcome = context.run(command, scratch.path());
    outcome.map_err(|failure| failure.into_error(archive, "the host", str::to_owned))?;
    Ok(())
}
