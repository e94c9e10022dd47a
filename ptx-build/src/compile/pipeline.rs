//! The order of a module's jobs: scan, compile, assemble, link, then pack and describe.

use super::{
    ModuleJob,
    assemble::Object,
    describe,
    front::{Group, Source},
};
use crate::{
    error::{self, Result},
    jobs::{Gather, Queue},
};
use ptx_manifest::{Arch, Code, Target};
use ptx_toolkit::Key;
use std::sync::Arc;

/// What one file gave for one architecture.
pub(super) struct Piece {
    pub(super) group: usize,
    arch: Arch,
    /// The interface and the compiler's messages, on the first piece of each group.
    pub(super) front: Option<(Vec<u8>, String)>,
    object: Option<Object>,
}

/// A module whose groups are known.
struct Grouped<'a> {
    job: &'a ModuleJob<'a>,
    groups: Vec<Group<'a>>,
    /// Identifies all its code.
    key: Key,
}

fn stem(group: usize, arch: Arch) -> String {
    format!("file{group}-{arch}")
}

impl<'a> ModuleJob<'a> {
    pub(super) fn start_scans(&'a self, queue: &Queue<'a>) {
        let units: Vec<_> = self
            .plan
            .files
            .iter()
            .flat_map(|file| self.selection.read.iter().map(move |arch| (&**file, *arch)))
            .collect();
        let scans = Gather::new(units.len(), |scans, queue| {
            self.start_groups(self.group(scans)?, queue)
        });
        for (index, (file, arch)) in units.into_iter().enumerate() {
            // A scan leads to work of a size that is not known yet; macros and headers multiply the source.
            let (weight, scans) = (
                file.metadata().map_or(0, |file| file.len()) * 8,
                scans.clone(),
            );
            queue.add(weight, self.label(arch), move |queue| {
                scans.put(index, (file, arch, self.scan(file, arch)?), queue)
            });
        }
    }

    pub(super) fn start_groups(&'a self, groups: Vec<Group<'a>>, queue: &Queue<'a>) -> Result<()> {
        let mut key = Key::for_purpose("module").add(self.packer()?.key());
        for group in &groups {
            key = key.add(group.key).add(format!("{:?}", group.archs));
            for &arch in &group.archs {
                let link = self
                    .recipe(arch)?
                    .link
                    .as_ref()
                    .map(|link| link.key().to_string());
                key = key.add(self.assemble_key(group, arch)?).add_all(link);
            }
        }
        let key = key.add(format!("{:?}", self.selection.embedded)).finish();
        let module = Arc::new(Grouped {
            job: self,
            groups,
            key,
        });
        if let Some(description) = self.context.cache.get(describe::key(key, &module.groups))
            && let Some([fatbin]) = self.context.cache.get(key)
        {
            return module.finish(fatbin, description);
        }
        let (count, linker) = (
            module.groups.iter().map(|group| group.archs.len()).sum(),
            module.clone(),
        );
        let pieces = Gather::new(count, move |pieces, queue| {
            linker.start_links(pieces, queue)
        });
        for (index, group) in module.groups.iter().enumerate() {
            let (module, pieces) = (module.clone(), pieces.clone());
            let weight = group.weight() * (2 + group.archs.len() as u64);
            queue.add(weight, self.label(group.archs[0]), move |queue| {
                module.compile(index, pieces, queue)
            });
        }
        Ok(())
    }
}

impl<'a> Grouped<'a> {
    fn compile(
        self: Arc<Self>,
        index: usize,
        pieces: Gather<'a, Piece>,
        queue: &Queue<'a>,
    ) -> Result<()> {
        let (job, group) = (self.job, &self.groups[index]);
        let first_piece: usize = self.groups[..index]
            .iter()
            .map(|group| group.archs.len())
            .sum();
        let front = job.front(group)?;
        let mut description = Some((front.interface, front.log));
        for (position, &arch) in (first_piece..).zip(&group.archs) {
            let stem = stem(index, arch);
            let mut piece = Piece {
                group: index,
                arch,
                front: description.take(),
                object: None,
            };
            let assembled = job.selection.has(arch, Code::Machine);
            if assembled || job.selection.has(arch, Code::Ptx) {
                error::write(
                    &job.path(&format!("{stem}.ptx")),
                    group.ptx_for(&front.ptx, arch),
                )?;
            }
            if assembled && !job.plan.config.lto {
                let (module, pieces) = (self.clone(), pieces.clone());
                queue.add(group.weight(), job.label(arch), move |queue| {
                    piece.object = Some(job.assemble(&module.groups[index], arch, &stem)?);
                    pieces.put(position, piece, queue)
                });
            } else {
                piece.object = assembled
                    .then(|| job.wrap_intermediate(group, &front.intermediate, &stem))
                    .transpose()?;
                pieces.put(position, piece, queue)?;
            }
        }
        Ok(())
    }

    fn start_links(self: Arc<Self>, pieces: Vec<Piece>, queue: &Queue<'a>) -> Result<()> {
        let job = self.job;
        let mut objects: Vec<_> = pieces
            .iter()
            .filter_map(|piece| Some((piece.arch, piece.object.clone()?)))
            .collect();
        objects.sort_by_key(|(arch, _)| *arch);
        if !job.plan.config.relocatable || objects.is_empty() {
            return self.pack(&pieces, &objects);
        }
        let by_arch: Vec<_> = objects.chunk_by(|a, b| a.0 == b.0).collect();
        let (key, weight) = (self.key, self.groups.iter().map(Group::weight).sum());
        let cubins = Gather::new(by_arch.len(), move |cubins, _| self.pack(&pieces, &cubins));
        for (index, objects) in by_arch.into_iter().enumerate() {
            let (arch, cubins) = (objects[0].0, cubins.clone());
            let objects: Vec<_> = objects.iter().map(|(_, object)| object.clone()).collect();
            queue.add(weight, job.label(arch), move |queue| {
                cubins.put(index, (arch, job.link(arch, &objects, key)?), queue)
            });
        }
        Ok(())
    }

    fn pack(&self, pieces: &[Piece], cubins: &[(Arch, Object)]) -> Result<()> {
        let (job, cache) = (self.job, self.job.context.cache);
        let machine_code = cubins
            .iter()
            .map(|(arch, object)| (Target::new(*arch, Code::Machine), object.name.clone()));
        let with_ptx = pieces
            .iter()
            .filter(|piece| job.selection.has(piece.arch, Code::Ptx));
        let ptx = with_ptx.map(|piece| {
            let own_target = if let Source::Ptx(_, contents) = &self.groups[piece.group].source {
                Some(contents.target)
            } else {
                None
            };
            (
                own_target.unwrap_or(Target::new(piece.arch, Code::Ptx)),
                format!("{}.ptx", stem(piece.group, piece.arch)),
            )
        });
        let mut images: Vec<_> = machine_code.chain(ptx).collect();
        images.sort();
        images.dedup_by_key(|(target, _)| *target);
        let [fatbin] = cache.get_or_make(self.key, || job.pack(&images).map(|fatbin| [fatbin]))?;
        let description = cache.get_or_make(describe::key(self.key, &self.groups), || {
            job.describe(&self.groups, pieces, cubins)
        })?;
        self.finish(fatbin, description)
    }

    fn finish(&self, fatbin: Vec<u8>, [interface, log]: [Vec<u8>; 2]) -> Result<()> {
        let scans = || {
            self.groups.iter().flat_map(|group| {
                if let Source::Cuda(scans) = &group.source {
                    &scans[..]
                } else {
                    &[]
                }
            })
        };
        let log = String::from_utf8_lossy(&log);
        let mut built = self.job.store(&fatbin, &interface)?;
        built.warnings = describe::distinct(scans().map(|scan| scan.log.as_str()).chain([&*log]));
        built.instances = scans()
            .flat_map(|scan| scan.facts.instances.clone())
            .collect();
        built.inputs = scans().map(|scan| scan.inputs.clone()).collect();
        self.job.deliver(built);
        Ok(())
    }
}
