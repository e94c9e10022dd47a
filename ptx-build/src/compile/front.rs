//! From preprocessed text to PTX and signatures, once for all the targets that can share the run.

use super::{
    ModuleJob,
    scan::{Scan, TEXT_FILE},
    text::lines,
};
use crate::{
    cuda::signatures::{self, ByProducts},
    error::{self, ErrorKind, Result},
};
use ptx_manifest::{Arch, Json, Suffix, readers};
use ptx_toolkit::{Key, Parts};
use std::path::Path;

/// The targets of one file that get the same PTX.
pub(super) struct Group<'a> {
    pub(super) file: &'a Path,
    /// The oldest comes first, and is the one that the compiler is told.
    pub(super) archs: Vec<Arch>,
    /// Identifies the PTX.
    pub(super) key: Key,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// One scan for each of the group's architectures.
    Cuda(Vec<Scan>),
    /// Hand-written PTX, and what it holds.
    Ptx(Vec<u8>, readers::Contents),
}

pub(super) struct Front {
    pub(super) ptx: Vec<u8>,
    pub(super) interface: Vec<u8>,
    pub(super) log: String,
    /// What link-time optimisation works on.
    pub(super) intermediate: Vec<u8>,
}

impl Group<'_> {
    pub(super) fn weight(&self) -> u64 {
        match &self.source {
            Source::Cuda(scans) => scans[0].facts.weight,
            Source::Ptx(text, _) => text.len() as u64 / 16,
        }
    }

    /// The PTX as the compiler would have written it for `arch`.
    pub(super) fn ptx_for(&self, ptx: &[u8], arch: Arch) -> Vec<u8> {
        let directive = format!(".target {}", self.archs[0]);
        if matches!(self.source, Source::Ptx(..)) || arch == self.archs[0] {
            return ptx.to_vec();
        }
        let at: usize = lines(ptx)
            .take_while(|line| !line.starts_with(directive.as_bytes()))
            .map(<[u8]>::len)
            .sum();
        [
            &ptx[..at],
            format!(".target {arch}").as_bytes(),
            ptx.get(at + directive.len()..).unwrap_or_default(),
        ]
        .concat()
    }
}

impl<'a> ModuleJob<'a> {
    /// Sorts the scans of each file, which come oldest target first, into groups.
    pub(super) fn group(&self, scans: Vec<(&'a Path, Arch, Scan)>) -> Result<Vec<Group<'a>>> {
        let mut groups: Vec<Group<'a>> = Vec::new();
        for (file, arch, scan) in scans {
            // From Ampere on, the front end treats the plain targets of one major version alike.
            let can_share = |first: Arch| {
                first.major() == arch.major()
                    && first.major() >= 8
                    && [first.suffix(), arch.suffix()] == [Suffix::Plain; 2]
                    && !self.plan.config.lto
            };
            let twin = groups.iter_mut().find_map(|group| match &mut group.source {
                Source::Cuda(scans)
                    if group.file == file
                        && scans[0].text_key == scan.text_key
                        && can_share(group.archs[0]) =>
                {
                    Some((&mut group.archs, scans))
                }
                _ => None,
            });
            if let Some((archs, scans)) = twin {
                archs.push(arch);
                scans.push(scan);
                continue;
            }
            let key = Key::for_purpose("front")
                .add(super::revision())
                .add(self.recipe(arch)?.front.key())
                .add(scan.text_key);
            let key = key
                .add(self.module_id(file))
                .add([
                    self.plan.config.lto.into(),
                    scan.facts.mentions_int128.into(),
                ])
                .finish();
            groups.push(Group {
                file,
                archs: vec![arch],
                key,
                source: Source::Cuda(vec![scan]),
            });
        }
        Ok(groups)
    }

    /// What keeps private symbols apart. Only files that are linked together need their own.
    fn module_id(&self, file: &Path) -> String {
        let position = self
            .plan
            .files
            .iter()
            .position(|known| known == file)
            .unwrap_or_default();
        format!("_ptx_{position}")
    }

    pub(super) fn front(&self, group: &Group<'_>) -> Result<Front> {
        let [ptx, interface, log, intermediate] = match &group.source {
            Source::Cuda(scans) => self.context.cache.get_or_make(group.key, || {
                self.compile(group.file, group.archs[0], &scans[0])
            })?,
            Source::Ptx(text, contents) => [
                text.clone(),
                signatures::untyped(contents, &group.file.to_string_lossy()).to_json(),
                vec![],
                vec![],
            ],
        };
        Ok(Front {
            ptx,
            interface,
            log: String::from_utf8_lossy(&log).into_owned(),
            intermediate,
        })
    }

    fn compile(&self, file: &Path, arch: Arch, scan: &Scan) -> Result<Parts<4>> {
        let again = if scan.dir.is_none() {
            Some(self.preprocess(file, arch)?)
        } else {
            None
        };
        let unchanged = again
            .as_ref()
            .filter(|(_, _, [text_key, ..])| *text_key == scan.text_key.as_ref());
        let Some(dir) = scan
            .dir
            .as_ref()
            .or(unchanged.map(|(dir, ..)| dir))
            .map(|dir| dir.path())
        else {
            return Err(ErrorKind::Input.with(format!(
                "{} or a header changed while it was compiled; build again",
                file.display()
            )));
        };
        let recipe = self.recipe(arch)?;
        error::write(&dir.join("unit.id"), self.module_id(file))?;
        let mut command = recipe
            .front
            .program_in(dir, self.context.wrapper.as_deref());
        command
            .args(&recipe.front.args)
            .args(FILE_ARGUMENTS.split(' '));
        if self.plan.config.lto {
            command.args(["-olto", "unit.ltoir"]);
        }
        // sccache takes the third argument from the end for the input.
        let log = self
            .context
            .runner
            .run(command.args([TEXT_FILE, "-o", "unit.ptx"]), dir, None);
        let log =
            log.map_err(|failure| failure.about(file, arch, |log| scan.lines.restore(log)))?;

        let ptx = error::read(&dir.join("unit.ptx"))?;
        let unreadable = |reason| {
            ErrorKind::Compile.with(format!(
                "the PTX of {} for {arch} cannot be read: {reason}",
                file.display()
            ))
        };
        let contents = readers::ptx::read(&ptx).map_err(unreadable)?;
        let text_of = |name| {
            error::read(&dir.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let source = scan
            .facts
            .mentions_int128
            .then(|| text_of(TEXT_FILE))
            .transpose()?;
        let by_products = ByProducts {
            device: &text_of("unit.cudafe1.gpu")?,
            stub: &text_of("unit.cudafe1.stub.c")?,
            source_with_int128: source.as_deref(),
            instances: &scan.facts.instances,
            abi: recipe.abi,
        };
        let interface = signatures::read(&by_products, &contents).to_json();
        let intermediate = if self.plan.config.lto {
            error::read(&dir.join("unit.ltoir"))?
        } else {
            vec![]
        };
        let _ = std::fs::remove_dir_all(dir);
        Ok([ptx, interface, log.into(), intermediate])
    }
}

const FILE_ARGUMENTS: &str = "--orig_src_file_name ptx_unit.cu --orig_src_path_name ptx_unit.cu \
    --include_file_name unit.fatbin.c --module_id_file_name unit.id --gen_c_file_name unit.cudafe1.c \
    --stub_file_name unit.cudafe1.stub.c --gen_device_file_name unit.cudafe1.gpu";
