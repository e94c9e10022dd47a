//! What a module is made from, in terms that hold in any checkout.

use super::format::Record;
use crate::{
    cargo::Script,
    compile::{Inputs, lines},
    error::{self, Result},
    output::Built,
    plan::ModulePlan,
};
use ptx_toolkit::Key;
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

const OUT_DIR: &str = "$OUT_DIR";

fn portable(script: &Script, path: &Path) -> String {
    let path = script.relative(path);
    let path = path
        .strip_prefix(&script.out_dir)
        .map_or_else(|_| path.clone(), |inside| Path::new(OUT_DIR).join(inside));
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn local(script: &Script, path: &str) -> PathBuf {
    Path::new(path)
        .strip_prefix(OUT_DIR)
        .map_or_else(|_| path.into(), |inside| script.out_dir.join(inside))
}

/// Git may convert the line ends of text on checkout, which changes no code.
fn hash(path: &Path) -> Result<String> {
    let bytes = error::read(path)?;
    let converted = lines(&bytes).flat_map(|line| {
        line.strip_suffix(b"\r\n")
            .map_or([line, b""], |text| [text, b"\n"])
    });
    Ok(if bytes.contains(&0) {
        Key::of(&bytes)
    } else {
        Key::of(converted.collect::<Vec<_>>().concat())
    }
    .to_string())
}

/// These lines are stored, so their wording never changes, and a default is never written.
fn settings(script: &Script, plan: &ModulePlan<'_>) -> Vec<String> {
    let (config, mut lines) = (plan.config, Vec::new());
    let mut add = |name: &str, values: &[String]| {
        lines.extend(values.iter().map(|value| format!("{name} {value}")))
    };
    let paths = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|path| portable(script, path)));
    add("file", &paths(&plan.files));
    add("include", &paths(&config.includes));
    add("define", &config.defines);
    add("option", &config.options.nvcc_flags());
    add("flag", &config.flags);
    add("instantiate", &config.instances);
    add(
        "archs",
        config
            .archs
            .as_ref()
            .map(|archs| archs.join(","))
            .as_slice(),
    );
    add("min_arch", config.min_arch.as_slice());
    add("also_arch", &config.also_archs);
    add(
        "compression",
        (config.compression != Default::default())
            .then(|| format!("{:?}", config.compression))
            .as_slice(),
    );
    let switches = [
        ("no_ptx_fallback", config.no_ptx_fallback),
        ("relocatable", config.relocatable),
        ("link_time_optimization", config.lto),
    ];
    lines.extend(
        switches
            .into_iter()
            .filter(|(_, on)| *on)
            .map(|(name, _)| name.into()),
    );
    lines
}

impl Record {
    pub(crate) fn new(script: &Script, plan: &ModulePlan<'_>, built: &Built) -> Result<Self> {
        let all = |list: fn(&Inputs) -> &Vec<PathBuf>| {
            built.inputs.iter().flat_map(move |inputs| list(inputs))
        };
        let own = all(|inputs| &inputs.own)
            .chain(&plan.files)
            .map(|path| Ok((portable(script, path), hash(path)?)));
        let foreign =
            all(|inputs| &inputs.foreign).filter_map(|path| path.file_name().map(Path::new));
        let names: BTreeSet<_> = foreign
            .chain(all(|inputs| &inputs.probed).map(PathBuf::as_path))
            .map(Path::to_string_lossy)
            .collect();
        let mut record = Self {
            module: ptx_manifest::Module {
                cpu: None,
                ..built.module.clone()
            },
            signatures_only: false,
            settings: settings(script, plan),
            inputs: own.collect::<Result<_>>()?,
            header_dirs: all(|inputs| &inputs.dirs)
                .map(|dir| portable(script, dir))
                .collect(),
            header_names: Vec::from_iter(names).join("|"),
            bystanders: BTreeSet::new(),
            instances: built.instances.clone(),
        };
        record.bystanders = record.newcomers(script);
        Ok(record)
    }

    /// The files that could now be found in place of a header.
    fn newcomers(&self, script: &Script) -> BTreeSet<String> {
        let inputs = Inputs {
            own: self.inputs.keys().map(|path| local(script, path)).collect(),
            foreign: Vec::new(),
            dirs: self
                .header_dirs
                .iter()
                .map(|dir| local(script, dir))
                .collect(),
            probed: self
                .header_names
                .split_terminator('|')
                .map(PathBuf::from)
                .collect(),
        };
        inputs
            .own
            .iter()
            .chain(&inputs.dirs)
            .for_each(|path| script.watch(path));
        let lookalikes = inputs
            .lookalikes()
            .into_iter()
            .map(|path| portable(script, &path));
        lookalikes
            .filter(|path| !self.inputs.contains_key(path) && !self.bystanders.contains(path))
            .collect()
    }

    /// What differs from the present sources and settings.
    pub(super) fn changes(&self, script: &Script, plan: &ModulePlan<'_>) -> Vec<String> {
        let now = settings(script, plan);
        let only_in = |these: &[String], those: &[String], what: &str| {
            Vec::from_iter(
                these
                    .iter()
                    .filter(|line| !those.contains(line))
                    .map(|line| format!("`{line}` {what}")),
            )
        };
        let mut changes = [
            only_in(&now, &self.settings, "is new"),
            only_in(&self.settings, &now, "is gone"),
        ]
        .concat();
        if changes.is_empty() && now != self.settings {
            changes.push("the order of the settings changed".into());
        }
        for (path, recorded) in &self.inputs {
            match Some(local(script, path))
                .filter(|path| path.is_file())
                .and_then(|path| hash(&path).ok())
            {
                Some(present) if present == *recorded => {}
                Some(_) => changes.push(format!("{path} changed")),
                None => changes.push(format!("{path} is missing")),
            }
        }
        changes.extend(
            self.newcomers(script)
                .iter()
                .map(|path| format!("{path} is new")),
        );
        changes
    }
}
