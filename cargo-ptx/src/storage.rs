//! `cargo ptx install` and `cargo ptx cache`.

use crate::report::{GOOD, Outcome, bytes, print, say};
use ptx_toolkit::{Cache, LICENCE_NOTICE, Release, Tool};
use serde_json::json;

#[derive(clap::Args)]
pub(crate) struct Install {
    /// The CUDA version, from 13.0 on
    #[arg(default_value = "13.0")]
    version: Release,
    /// Also installs NVRTC, for compiling C++ at run time
    #[arg(long)]
    nvrtc: bool,
}

pub(crate) fn install(arguments: &Install) -> Outcome {
    say(
        GOOD,
        "Installing",
        format!("NVIDIA's compiler with pip. {LICENCE_NOTICE}"),
    );
    for tool in [Tool::Nvcc]
        .into_iter()
        .chain(arguments.nvrtc.then_some(Tool::Nvrtc))
    {
        print(arguments.version.fetch(tool, None, true)?.path.display());
    }
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct CacheArguments {
    #[arg(value_enum, default_value = "size")]
    action: Action,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Action {
    /// Shows how much it holds
    Size,
    /// Removes every compiled result; fetched toolkits stay
    Clean,
}

pub(crate) fn cache(arguments: &CacheArguments) -> Outcome {
    let cache = Cache::from_env()?;
    let dir = cache.dir().map(|dir| dir.display().to_string());
    if arguments.action == Action::Clean {
        let before = cache.usage();
        cache.clear().map_err(|error| {
            format!(
                "cannot empty {}: {error}",
                dir.as_deref().unwrap_or_default()
            )
        })?;
        say(
            GOOD,
            "Removed",
            format!("{} entries, {}", before.entries, bytes(before.bytes)),
        );
    }
    let usage = cache.usage();
    print(match dir {
        _ if arguments.json => format!(
            "{:#}",
            json!({ "dir": dir, "entries": usage.entries, "bytes": usage.bytes, "limit": cache.limit() })
        ),
        Some(dir) => format!(
            "{dir}: {} entries, {} of at most {}",
            usage.entries,
            bytes(usage.bytes),
            bytes(cache.limit())
        ),
        None => "the cache is off".into(),
    });
    Ok(())
}
