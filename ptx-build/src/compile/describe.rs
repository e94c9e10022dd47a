//! A module's interface and warnings, with real places, from the results of its steps.

use super::{
    ModuleJob,
    assemble::Object,
    front::{Group, Source},
    pipeline::Piece,
    resources,
    text::{MADE_UP_FILE, MADE_UP_HEADER},
};
use crate::{
    cuda::signatures,
    error::{self, ErrorKind, Result},
};
use ptx_manifest::{Arch, Interface, Json, readers};
use ptx_toolkit::{Key, Parts};
use std::collections::HashMap;

/// Covers what [`ModuleJob::describe`] uses beyond the code.
pub(super) fn key(module_key: Key, groups: &[Group<'_>]) -> Key {
    let add = |key: ptx_toolkit::Hasher, group: &Group<'_>| match &group.source {
        Source::Cuda(scans) => key
            .add(&scans[0].lines.names)
            .add(&scans[0].lines.runs)
            .add_all(&scans[0].facts.templates),
        Source::Ptx(..) => key.add_all([group.file]),
    };
    groups
        .iter()
        .fold(Key::for_purpose("describe").add(module_key), add)
        .finish()
}

/// Each message once, however many targets gave it.
pub(super) fn distinct<'a>(logs: impl IntoIterator<Item = &'a str>) -> String {
    let mut messages = Vec::new();
    for message in logs
        .into_iter()
        .flat_map(|log| log.split("\n\n"))
        .map(|message| message.trim_matches('\n'))
    {
        if !message.is_empty() && !message.starts_with("Remark: ") && !messages.contains(&message) {
            messages.push(message);
        }
    }
    messages.join("\n\n")
}

impl ModuleJob<'_> {
    pub(super) fn describe(
        &self,
        groups: &[Group<'_>],
        pieces: &[Piece],
        cubins: &[(Arch, Object)],
    ) -> Result<Parts<2>> {
        let (mut parts, mut logs) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (group, Some((interface, log))) = (&groups[piece.group], &piece.front) else {
                continue;
            };
            let mut interface = Interface::from_json(interface).map_err(|reason| {
                ErrorKind::Io.with(format!("a cached interface is damaged: {reason}"))
            })?;
            if let Source::Cuda(scans) = &group.source {
                let resolve = scans[0].lines.resolver();
                let kernels = interface.kernels.iter_mut().map(|kernel| &mut kernel.item);
                for item in kernels.chain(
                    interface
                        .variables
                        .iter_mut()
                        .map(|variable| &mut variable.item),
                ) {
                    item.location = item.location.take().and_then(|mut place| {
                        if place.file == MADE_UP_FILE || place.file == MADE_UP_HEADER {
                            return resolve(place.line);
                        }
                        place.file = self
                            .context
                            .script
                            .relative(place.file.as_ref())
                            .display()
                            .to_string();
                        Some(place)
                    });
                }
                interface.templates = scans[0].facts.templates.clone();
                logs.push(scans[0].lines.restore(log));
            }
            let mut archs = group.archs.clone();
            if let Source::Ptx(_, contents) = &group.source {
                archs.push(contents.target.arch());
            }
            parts.push((archs, interface));
        }
        let mut interface = signatures::merge(parts);
        for (arch, object) in cubins {
            let (used, cubin) = (
                resources::read(&object.log, *arch),
                error::read(&self.path(&object.name))?,
            );
            let code: HashMap<_, _> = readers::cubin::machine_code(&cubin)
                .unwrap_or_default()
                .into_iter()
                .collect();
            for kernel in &mut interface.kernels {
                let symbol = kernel.item.symbol.as_str();
                let code = code.get(symbol).map_or(0, |code| code.len() as u64);
                kernel.resources.extend(
                    used.get(symbol)
                        .map(|used| ptx_manifest::Resources { code, ..*used }),
                );
            }
            logs.extend(resources::messages(&object.log).lines().map(String::from));
        }
        Ok([
            interface.to_json(),
            distinct(logs.iter().map(String::as_str)).into(),
        ])
    }
}
