//! What a module is made from, in terms that hold in any checkout.

use super::{format::Record, namesakes::namesakes};
use crate::{
    artifact::Artifact,
    cpp::lines,
    error::Result,
    exec::{Script, files},
    plan::{Compression, FLAG_VARIABLES, ModulePlan, TOOL_VARIABLES, shaping_words},
};
use ptx_toolkit::Key;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

/// Stands for Cargo's `OUT_DIR` in a stored path.
const OUT_DIR: &str = "$OUT_DIR";

/// The record of a module that was just compiled.
pub(super) fn record(
    script: &Script,
    plan: &ModulePlan<'_>,
    artifact: &Artifact,
) -> Result<Record> {
    let mut user_files: BTreeSet<&PathBuf> = plan.files.iter().collect();
    let mut header_dirs = BTreeSet::new();
    let mut header_names = BTreeSet::new();
    for inputs in &artifact.inputs {
        // CUTLASS's version stands for its files, which the bundle's users do not have.
        let is_own = |path: &&PathBuf| plan.config.cutlass_header(path).is_none();
        let (own_files, cutlass_files): (Vec<_>, _) = inputs.user_files.iter().partition(is_own);
        user_files.extend(own_files);
        let own_dirs = inputs.dirs.iter().filter(is_own);
        header_dirs.extend(own_dirs.map(|dir| portable(script, dir)));
        let others = inputs.system_files.iter().chain(cutlass_files);
        let system_names = others.filter_map(|path| path.file_name());
        header_names.extend(system_names.map(|name| name.to_string_lossy()));
        header_names.extend(inputs.probed.iter().map(|name| name.to_string_lossy()));
    }
    let mut inputs = BTreeMap::new();
    for path in user_files {
        inputs.insert(portable(script, path), hash(path)?);
    }
    let mut record = Record {
        module: ptx_manifest::Module {
            cpu: None,
            host: None,
            ..artifact.entry.clone()
        },
        // Host code must be compiled for each target, and needs the toolkit's runtime anyway.
        signatures_only: artifact.host.is_some(),
        settings: settings(script, plan),
        inputs,
        header_dirs,
        header_names: Vec::from_iter(header_names).join("|"),
        bystanders: BTreeSet::new(),
        instances: artifact.instances.clone(),
        char_sign: artifact.char_sign,
    };
    record.bystanders = new_namesakes(script, &record);
    Ok(record)
}

/// How the present sources and settings differ from the record's.
pub(super) fn changes(script: &Script, plan: &ModulePlan<'_>, record: &Record) -> Vec<String> {
    let mut changes = changed_settings(&record.settings, &settings(script, plan));
    for (path, recorded) in &record.inputs {
        let file = local(script, path);
        // Reading anything but a file could block.
        let present = if file.is_file() {
            hash(&file).ok()
        } else {
            None
        };
        match present {
            Some(present) if present == *recorded => {}
            Some(_) => changes.push(format!("{path} changed")),
            None => changes.push(format!("{path} is missing")),
        }
    }
    for path in new_namesakes(script, record) {
        changes.push(format!("{path} is new"));
    }
    changes
}

fn changed_settings(recorded: &[String], present: &[String]) -> Vec<String> {
    let mut changes = Vec::new();
    for line in present.iter().filter(|line| !recorded.contains(line)) {
        changes.push(format!("`{line}` is new"));
    }
    for line in recorded.iter().filter(|line| !present.contains(line)) {
        changes.push(format!("`{line}` is gone"));
    }
    if changes.is_empty() && present != recorded {
        changes.push("the order of the settings changed".into());
    }
    changes
}

/// The files that could now be found in place of a header, and that the record does not know.
fn new_namesakes(script: &Script, record: &Record) -> BTreeSet<String> {
    let files = Vec::from_iter(record.inputs.keys().map(|path| local(script, path)));
    let dirs = Vec::from_iter(record.header_dirs.iter().map(|dir| local(script, dir)));
    let names = Vec::from_iter(record.header_names.split_terminator('|').map(PathBuf::from));
    for path in files.iter().chain(&dirs) {
        script.watch(path);
    }
    let is_known =
        |path: &String| record.inputs.contains_key(path) || record.bystanders.contains(path);
    namesakes(&dirs, &files, &names)
        .into_iter()
        .map(|path| portable(script, &path))
        .filter(|path| !is_known(path))
        .collect()
}

/// The settings that decide the code.
///
/// These lines are stored, so their wording and order never change. A default is never written,
/// so that a setting which a later release adds does not outdate any bundle.
fn settings(script: &Script, plan: &ModulePlan<'_>) -> Vec<String> {
    let config = plan.config;
    let portable_all =
        |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| portable(script, path)));
    let mut lines = Vec::new();
    let mut add = |name: &str, values: &[String]| {
        lines.extend(values.iter().map(|value| format!("{name} {value}")));
    };
    add("file", &portable_all(&plan.files));
    add("include", &portable_all(&config.includes));
    add("define", &config.defines);
    add("option", &config.options.nvcc_flags());
    add("flag", &config.flags);
    add("instantiate", &config.instances);
    if let Some(cutlass) = &config.cutlass {
        add("cutlass", std::slice::from_ref(&cutlass.version));
    }
    if let Some(archs) = &config.archs {
        add("archs", &[archs.join(",")]);
    }
    add("min_arch", config.min_arch.as_slice());
    add("also_arch", &config.also_archs);
    if config.compression != Compression::default() {
        add("compression", &[format!("{:?}", config.compression)]);
    }
    for (name, is_on) in [
        ("no_ptx_fallback", config.no_ptx_fallback),
        ("launchers", config.launchers),
        ("split", config.split),
        ("relocatable", config.relocatable),
        ("link_time_optimization", config.link_time_optimization),
    ] {
        if is_on {
            lines.push(name.into());
        }
    }
    for name in FLAG_VARIABLES.into_iter().chain(TOOL_VARIABLES) {
        let words = shaping_words(script, name);
        if !words.is_empty() {
            lines.push(format!("{name}={}", words.join(" ")));
        }
    }
    lines
}

/// The path as a bundle stores it.
fn portable(script: &Script, path: &Path) -> String {
    let mut path = script.relative(path);
    if let Ok(generated) = path.strip_prefix(&script.out_dir) {
        path = Path::new(OUT_DIR).join(generated);
    }
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// A stored path on this machine.
fn local(script: &Script, path: &str) -> PathBuf {
    match Path::new(path).strip_prefix(OUT_DIR) {
        Ok(generated) => script.out_dir.join(generated),
        Err(_) => path.into(),
    }
}

/// Git may convert the line ends of text on checkout, which changes no code.
fn hash(path: &Path) -> Result<String> {
    let bytes = files::read(path)?;
    // Like Git, take a file with a NUL for binary.
    if bytes.contains(&0) {
        return Ok(Key::of(bytes).to_string());
    }
    let mut text = Vec::with_capacity(bytes.len());
    for line in lines(&bytes) {
        match line.strip_suffix(b"\r\n") {
            Some(content) => {
                text.extend_from_slice(content);
                text.push(b'\n');
            }
            None => text.extend_from_slice(line),
        }
    }
    Ok(Key::of(text).to_string())
}
