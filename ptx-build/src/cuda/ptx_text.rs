//! A module's PTX as one text, for `Build::ptx_text`.

use super::{code::front_end_job, front_end, job::ModuleJob, unit::Unit};
use crate::{
    cpp::{find_all, is_in_ptx_word, mentions},
    error::Result,
};
use ptx_manifest::decode_text;
use std::collections::{HashMap, HashSet};

/// The last of the directives that a module starts with, and that may not be repeated.
const END_OF_HEADER: &str = ".address_size 64";
/// The directives that declare a name for the whole module.
const DECLARING: [&str; 5] = [".entry", ".func", ".global", ".const", ".shared"];

/// The text for the oldest target that has code, which the most GPUs can load.
pub(super) fn of(job: &ModuleJob<'_>, units: &[Unit<'_>]) -> Result<Option<String>> {
    let embedded = job.tools.targets.embedded_archs();
    let with_unit = |&arch| Some((arch, units.iter().find(|unit| unit.archs.contains(&arch))?));
    let wanted = embedded.iter().find_map(with_unit);
    let Some((arch, unit)) = wanted.filter(|_| job.plan.config.ptx_text) else {
        return Ok(None);
    };
    let scheduler = &job.context.scheduler;
    let mut texts = scheduler.fork([front_end_job(job, unit)], |unit| {
        let ptx = front_end::run(job, unit)?.ptx;
        Ok(decode_text(&unit.ptx_for(&ptx, arch)).replace('\r', ""))
    })?;
    Ok(texts.pop())
}

/// The parts of a split file as one module. Compiling the whole file would undo the split's gain.
///
/// Each part keeps its own definitions, under new names where an earlier part has taken them. Only
/// equal tables are shared, since their copies might not fit into constant memory.
pub(super) fn join(parts: &[String]) -> Option<String> {
    let mut whole = parts.first()?.clone();
    let mut taken: HashMap<&str, &str> = declarations(&parts[0]).collect();
    for (number, part) in parts.iter().enumerate().skip(1) {
        let (_, own) = part.split_once(END_OF_HEADER).unwrap_or(("", part));
        let mut text = own.to_owned();
        let mut seen = HashSet::new();
        for (name, line) in declarations(own).filter(|(name, _)| seen.insert(*name)) {
            let is_plain_data = || line.ends_with(';') && names_in(line).count() == 1;
            match taken.get(name) {
                // The driver's own functions may be declared again.
                _ if line.starts_with(".extern .func") => {}
                None => _ = taken.insert(name, line),
                Some(&first) if first == line && !line.contains(".func") && is_plain_data() => {
                    text = text.replacen(line, "", 1);
                }
                Some(_) => text = with_suffix(&text, name, &format!("$part{number}")),
            }
        }
        whole += &text;
    }
    Some(whole)
}

/// Each name that the text declares for the whole module, with its line.
pub(super) fn declarations(text: &str) -> impl Iterator<Item = (&str, &str)> {
    find_all(text.as_bytes(), "\n.").filter_map(|at| {
        let line = text[at + 1..].lines().next()?;
        let mut words = line.split_whitespace();
        if !words.any(|word| DECLARING.contains(&word)) {
            return None;
        }
        // A function's result comes before its name, in parentheses.
        let result = line
            .split_once(" (.param")
            .and_then(|(_, rest)| rest.split_once(')'));
        let name = names_in(result.map_or(line, |(_, rest)| rest)).next()?;
        Some((name, line))
    })
}

fn names_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|c| !is_in_ptx_word(c));
    words.filter(|word| word.starts_with(|first: char| first != '.' && !first.is_ascii_digit()))
}

/// The text with `suffix` after each occurrence of the whole word `name`.
fn with_suffix(text: &str, name: &str, suffix: &str) -> String {
    let mut renamed = String::new();
    let mut copied = 0;
    for start in mentions(text.as_bytes(), name) {
        let end = start + name.len();
        renamed.extend([&text[copied..end], suffix]);
        copied = end;
    }
    renamed + &text[copied..]
}
