//! What a module is made from, in terms that hold in any checkout.

use super::shadowing::{files_named_like, probed_files};
use crate::{
    artifact::Artifact,
    cpp::lines,
    error::Result,
    exec::{Script, files},
    plan::{ModulePlan, code_shaping_variables},
};
use ptx_manifest::json;
use ptx_toolkit::Key;
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

/// The values of each setting or environment variable that shapes the code and is set.
pub(super) type Settings = BTreeMap<String, Vec<String>>;

#[derive(Clone, Default)]
pub(super) struct Provenance {
    pub(super) settings: Settings,
    /// The hash of each of the user's files that was read, with LF line ends.
    pub(super) files: BTreeMap<String, String>,
    /// The directories that were searched for headers.
    pub(super) include_dirs: BTreeSet<String>,
    /// The names of the other headers that were read or probed for, separated by `|`. A new file
    /// with such a name in one of the directories could shadow one.
    pub(super) header_names: String,
    /// The files that already had such a name, and were not read.
    pub(super) unused_headers: BTreeSet<String>,
}

json!(#[deny_unknown_members] struct Provenance {
    settings, files, include_dirs, header_names, #[optional] unused_headers,
});

impl Provenance {
    /// That of a module that was just compiled.
    pub(super) fn of(script: &Script, plan: &ModulePlan<'_>, artifact: &Artifact) -> Result<Self> {
        let mut provenance = Self::default();
        let mut user_files: BTreeSet<&PathBuf> = plan.files.iter().collect();
        let mut header_names = BTreeSet::new();
        for inputs in &artifact.inputs {
            // CUTLASS's version stands for its files, which the bundle's users do not have.
            let is_own = |path: &&PathBuf| plan.config.cutlass_header(path).is_none();
            let (own_files, cutlass_files): (Vec<_>, _) =
                inputs.user_files.iter().partition(is_own);
            user_files.extend(own_files);
            let own_dirs = inputs.dirs.iter().filter(is_own);
            provenance
                .include_dirs
                .extend(own_dirs.map(|dir| script.portable(dir)));
            let others = inputs.system_files.iter().chain(cutlass_files);
            let system_names = others.filter_map(|path| path.file_name());
            header_names.extend(system_names.map(|name| name.to_string_lossy()));
            header_names.extend(inputs.probed.iter().map(|name| name.to_string_lossy()));
        }
        for path in user_files {
            provenance.files.insert(script.portable(path), hash(path)?);
        }
        provenance.settings = settings(script, plan);
        provenance.header_names = Vec::from_iter(header_names).join("|");
        provenance.unused_headers = provenance.shadowing_files(script);
        Ok(provenance)
    }

    /// How the present sources and settings differ from these.
    pub(super) fn changes(&self, script: &Script, plan: &ModulePlan<'_>) -> Vec<String> {
        let mut changes = changed_settings(&self.settings, &settings(script, plan));
        for (path, recorded) in &self.files {
            // Reading anything but a file could block.
            let file = Some(script.local(path)).filter(|file| file.is_file());
            match file.and_then(|file| hash(&file).ok()) {
                Some(present) if present == *recorded => {}
                Some(_) => changes.push(format!("{path} changed")),
                None => changes.push(format!("{path} is missing")),
            }
        }
        for path in self
            .shadowing_files(script)
            .difference(&self.unused_headers)
        {
            changes.push(format!("{path} is new"));
        }
        changes
    }

    /// A file or setting with a line for which `mentions` holds.
    ///
    /// A bundle's users may have no compiler to ask, so any mention counts, even in a comment.
    pub(super) fn first_with(
        &self,
        script: &Script,
        mentions: impl Fn(&str) -> bool,
    ) -> Option<&str> {
        let is_use = |path: &&String| {
            let text = files::read_text(&script.local(path));
            text.map_or(true, |text| text.lines().any(&mentions))
        };
        let file = self.files.keys().find(is_use).map(String::as_str);
        let mut settings = self.settings.values().flatten();
        file.or(settings.any(|value| mentions(value)).then_some("a setting"))
    }

    /// The files that were not read, and could be found in place of a header that was.
    fn shadowing_files(&self, script: &Script) -> BTreeSet<String> {
        let files = Vec::from_iter(self.files.keys().map(|path| script.local(path)));
        let dirs = Vec::from_iter(self.include_dirs.iter().map(|dir| script.local(dir)));
        let names = Vec::from_iter(self.header_names.split_terminator('|').map(PathBuf::from));
        // PTX and cubins have no headers.
        let sources = if names.is_empty() { &[] } else { &files[..] };
        files_named_like(script, &dirs, &files, &names)
            .into_iter()
            .chain(probed_files(script, &dirs, sources))
            .map(|path| script.portable(&path))
            .filter(|path| !self.files.contains_key(path))
            .collect()
    }
}

/// A literal counts too if it may hold a byte above 127.
pub(super) fn mentions_plain_char(line: &str) -> bool {
    let line = line.replace("signed char", "");
    let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    let has_high_byte = !line.is_ascii()
        || ["\\x", "\\2", "\\3"]
            .iter()
            .any(|escape| line.contains(escape));
    words.any(|word| matches!(word, "char" | "CHAR_MIN" | "CHAR_MAX" | "__CHAR_UNSIGNED__"))
        || (has_high_byte && line.contains(['"', '\'']))
}

fn settings(script: &Script, plan: &ModulePlan<'_>) -> Settings {
    let mut settings = Settings::new();
    let mut add = |name: &str, value| settings.entry(name.into()).or_default().push(value);
    for path in &plan.files {
        add("file", script.portable(path));
    }
    plan.config.record(script, &mut add);
    for (name, words) in code_shaping_variables(script) {
        if !words.is_empty() {
            add(name, words.join(" "));
        }
    }
    settings
}

fn changed_settings(recorded: &Settings, present: &Settings) -> Vec<String> {
    let mut changes = Vec::new();
    for (these, others, state) in [(present, recorded, "new"), (recorded, present, "gone")] {
        for (name, values) in these {
            let is_variable = name.starts_with(char::is_uppercase);
            let separator = if is_variable { '=' } else { ' ' };
            for value in values {
                if !others.get(name).is_some_and(|known| known.contains(value)) {
                    changes.push(format!("`{name}{separator}{value}` is {state}"));
                }
            }
        }
    }
    if changes.is_empty() && present != recorded {
        changes.push("the order of the settings changed".into());
    }
    changes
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
