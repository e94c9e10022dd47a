//! Entries of `compile_commands.json`, with which clangd understands `.cu` files.

use crate::{
    cargo::Script,
    plan::{Kind, ModulePlan, Selection},
    toolkit::{Toolkit, as_argument},
};
use serde_json::{Value, json};

pub(crate) fn commands(
    script: &Script,
    plan: &ModulePlan<'_>,
    (toolkit, selection): &(Toolkit<'_>, Selection),
) -> Vec<Value> {
    let mut arguments = Vec::from(
        [
            "clang++",
            "-xcuda",
            "--cuda-device-only",
            "--no-cuda-version-check",
            "-nocudalib",
        ]
        .map(String::from),
    );
    arguments.push(format!("--cuda-path={}", toolkit.root().display()));
    // The oldest target is the one that clang is likeliest to know.
    arguments.extend(
        selection
            .read
            .first()
            .map(|arch| format!("--cuda-gpu-arch={arch}")),
    );
    arguments.extend(
        plan.config
            .search_flags(script)
            .iter()
            .map(|flag| flag.display().to_string()),
    );
    arguments.extend(plan.config.preprocessor_flags().cloned());
    let flags = plan
        .config
        .options
        .compiler_flags()
        .into_iter()
        .chain(plan.config.flags.iter().cloned());
    arguments.extend(flags.filter(|flag| flag.trim_start_matches('-').starts_with("std=")));
    arguments.push(format!(
        "-isystem{}",
        toolkit.root().join("include/cccl").display()
    ));
    let entry = |file: &std::path::PathBuf| {
        let file = as_argument(file).display().to_string();
        json!({ "directory": script.root.display().to_string(), "file": file, "arguments": ([&arguments[..], &["-c".into(), file.clone()]].concat()) })
    };
    plan.files
        .iter()
        .filter(|_| plan.kind == Kind::Cuda)
        .map(entry)
        .collect()
}
