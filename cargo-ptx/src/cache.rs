//! `cargo ptx cache`: shows or empties the cache of compiled results.

use crate::report::{self, Outcome, size};
use ptx_toolkit::Cache;
use serde_json::json;
use std::path::Path;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to do with the cache
    #[arg(value_enum, default_value = "size")]
    action: Action,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, PartialEq, clap::ValueEnum)]
enum Action {
    /// Shows where the cache is and how much it holds
    Size,
    /// Removes all compiled code, but keeps downloaded toolkits
    Clean,
}

pub(crate) fn run(arguments: &Arguments) -> Outcome {
    let cache = Cache::from_env()?;
    if arguments.action == Action::Clean {
        clean(&cache)?;
    }
    if arguments.json {
        print_usage_as_json(&cache);
    } else {
        print_usage(&cache);
    }
    Ok(())
}

fn clean(cache: &Cache) -> Outcome {
    let before = cache.usage();
    if let Err(error) = cache.clear() {
        let dir = cache.dir().unwrap_or(Path::new(""));
        return Err(format!("cannot empty {}: {error}", dir.display()).into());
    }
    report::status(
        "Removed",
        format!("{} entries, {}", before.entries, size(before.bytes)),
    );
    Ok(())
}

fn print_usage(cache: &Cache) {
    let Some(dir) = cache.dir() else {
        report::print("the cache is off");
        return;
    };
    let usage = cache.usage();
    report::print(format!(
        "{}: {} entries, {} of at most {}",
        dir.display(),
        usage.entries,
        size(usage.bytes),
        size(cache.limit())
    ));
}

fn print_usage_as_json(cache: &Cache) {
    let usage = cache.usage();
    report::print_json(&json!({
        "dir": cache.dir().map(|dir| dir.display().to_string()),
        "entries": usage.entries,
        "bytes": usage.bytes,
        "limit": cache.limit(),
    }));
}
