//! Finds nvcc, or fetches it if that is allowed.

use crate::{
    error::{Error, ErrorKind, Result},
    exec::Script,
    plan::Config,
};
use ptx_toolkit::{FETCH_VARIABLE, Found, LICENCE_NOTICE, Release, Tool, find_on_path, find_tool};

pub(super) fn locate(script: &Script, config: &Config) -> Result<Found> {
    if let Some(dir) = &config.toolkit_dir {
        let path = Tool::Nvcc.inside(dir).ok_or_else(|| {
            let dir = dir.display();
            ErrorKind::Toolkit.with(format!(
                "`toolkit_dir` is {dir}, but there is no bin/nvcc in it"
            ))
        })?;
        return Ok(Found {
            path,
            origin: "`toolkit_dir`",
        });
    }
    if let Some(nvcc) = script.env.get("NVCC") {
        let path = find_on_path(&nvcc).ok_or_else(|| {
            ErrorKind::Toolkit.with(format!(
                "NVCC is `{}`, but there is no such program; correct or unset it",
                nvcc.display()
            ))
        })?;
        return Ok(Found {
            path,
            origin: "NVCC",
        });
    }

    let release = match script.env.text(FETCH_VARIABLE) {
        Some(text) => Some(text.parse::<Release>().map_err(Error::input)?),
        None => None,
    };
    match (find_tool(Tool::Nvcc, &script.env, None), release) {
        (Ok(found), _) => Ok(found),
        (Err(_), Some(release)) => fetch(script, &release),
        (Err(places_tried), None) => Err(ErrorKind::Toolkit.with(format!(
            "{places_tried}\n\
             Install the CUDA toolkit, or point CUDA_HOME at one, or set {FETCH_VARIABLE}=13.0 \
             to download NVIDIA's compiler with pip.\n\
             To check or document the crate without compiling kernels, set PTX_CHECK_ONLY=1.\n\
             A library's author can spare its users all this with `cargo ptx vendor`."
        ))),
    }
}

fn fetch(script: &Script, release: &Release) -> Result<Found> {
    let found = release
        .fetch(Tool::Nvcc, Some(&script.out_dir), false)
        .map_err(|reason| ErrorKind::Toolkit.with(reason))?;
    let path = found.path.display();
    script.warn(&format!(
        "downloaded NVIDIA's compiler to {path}\n{LICENCE_NOTICE}"
    ));
    Ok(found)
}
