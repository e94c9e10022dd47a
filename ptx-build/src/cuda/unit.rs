//! Units: the targets of one file that get the same PTX, and so share a run of the front end.

use super::{
    job::ModuleJob,
    preprocess::{Preprocessed, PreprocessorOutput},
};
use crate::{
    cpp::lines,
    error::Result,
    exec::{Script, files},
    interface::unreadable,
    plan::CachedStep,
};
use ptx_manifest::{Arch, Code, Target, Version, readers};
use ptx_toolkit::Key;
use std::{borrow::Cow, path::Path};

/// The one major version whose targets the front end treats alike. Those of Blackwell differ in
/// how loops are unrolled, for example.
const AMPERE: u32 = 8;
/// The newest toolkit for which that was compared with nvcc. A later one may tell them apart.
const NEWEST_COMPARED: Version = Version::new(13, 5);
/// How many bytes of PTX take as long to compile as one byte of C++.
const PTX_BYTES_PER_WEIGHT: u64 = 16;

pub(super) struct Unit<'a> {
    /// Its place among the module's units.
    pub(super) index: usize,
    pub(super) file: &'a Path,
    /// The oldest comes first, and is the one that the front end is told.
    pub(super) archs: Vec<Arch>,
    /// Identifies the PTX.
    pub(super) key: Key,
    pub(super) source: UnitSource<'a>,
}

pub(super) enum UnitSource<'a> {
    /// The preprocessor's run for the first architecture. The others gave the same text.
    Cuda(Box<Preprocessed<'a>>),
    Ptx(WrittenPtx),
}

/// PTX that the user gave as a source.
pub(super) struct WrittenPtx {
    pub(super) text: Vec<u8>,
    pub(super) contents: readers::Contents,
}

impl<'a> Unit<'a> {
    pub(super) fn from_ptx(file: &'a Path, ptx: WrittenPtx, archs: Vec<Arch>) -> Self {
        Self {
            index: 0,
            file,
            archs,
            key: Key::of(&ptx.text),
            source: UnitSource::Ptx(ptx),
        }
    }

    pub(super) fn first_arch(&self) -> Arch {
        self.archs[0]
    }

    /// What the preprocessor made of it, unless it is PTX.
    pub(super) fn preprocessed(&self) -> Option<&PreprocessorOutput> {
        match &self.source {
            UnitSource::Cuda(run) => Some(&run.output),
            UnitSource::Ptx(_) => None,
        }
    }

    /// An estimate of the work to assemble it for one target.
    pub(super) fn weight(&self) -> u64 {
        match &self.source {
            UnitSource::Cuda(run) => run.output.summary.weight,
            UnitSource::Ptx(ptx) => weight_of_ptx(&ptx.text),
        }
    }

    /// The name of one of its files in the module's directory.
    pub(super) fn file_name(&self, arch: Arch, extension: &str) -> String {
        format!("file{}-{arch}.{extension}", self.index)
    }

    /// What its PTX for `arch` is embedded as. Written PTX keeps the target that it names.
    pub(super) fn ptx_target(&self, arch: Arch) -> Target {
        match &self.source {
            UnitSource::Cuda(_) => Target::new(arch, Code::Ptx),
            UnitSource::Ptx(ptx) => ptx.contents.target,
        }
    }

    /// The PTX as the front end would have written it for `arch`.
    pub(super) fn ptx_for<'p>(&self, ptx: &'p [u8], arch: Arch) -> Cow<'p, [u8]> {
        if matches!(self.source, UnitSource::Ptx(_)) || arch == self.first_arch() {
            return ptx.into();
        }
        let old = format!(".target {}", self.first_arch());
        let new = format!(".target {arch}");
        let lines_before = lines(ptx).take_while(|line| !line.starts_with(old.as_bytes()));
        let (before, rest) = ptx.split_at(lines_before.map(<[u8]>::len).sum());
        let after = rest.get(old.len()..).unwrap_or_default();
        [before, new.as_bytes(), after].concat().into()
    }
}

/// An estimate of the work to assemble it.
pub(super) fn weight_of_ptx(ptx: &[u8]) -> u64 {
    ptx.len() as u64 / PTX_BYTES_PER_WEIGHT
}

/// Sorts the runs of the preprocessor, which come oldest target first for each file, into units.
pub(super) fn group<'a>(job: &ModuleJob<'_>, runs: Vec<Preprocessed<'a>>) -> Vec<Unit<'a>> {
    let mut units: Vec<Unit<'a>> = Vec::new();
    for run in runs {
        let can_share = |unit: &&mut Unit<'_>| match &unit.source {
            UnitSource::Cuda(first) => can_share_front_end(job, first, &run),
            UnitSource::Ptx(_) => false,
        };
        match units.iter_mut().find(can_share) {
            Some(unit) => unit.archs.push(run.arch),
            None => units.push(Unit {
                index: units.len(),
                file: run.file,
                archs: vec![run.arch],
                key: front_end_key(job, &run),
                source: UnitSource::Cuda(Box::new(run)),
            }),
        }
    }
    units
}

fn can_share_front_end(
    job: &ModuleJob<'_>,
    first: &Preprocessed<'_>,
    other: &Preprocessed<'_>,
) -> bool {
    let has_same_text = first.file == other.file && first.output.text_key == other.output.text_key;
    let are_treated_alike = first.arch.major() == AMPERE
        && other.arch.major() == AMPERE
        && job.tools.toolkit.version <= NEWEST_COMPARED
        && !first.output.summary.reflects;
    // The intermediate code for the linker names its target in a way that cannot be edited.
    has_same_text && are_treated_alike && !job.plan.config.link_time_optimization
}

pub(super) fn front_end_key(job: &ModuleJob<'_>, run: &Preprocessed<'_>) -> Key {
    Key::for_purpose("front end")
        .add(job.tools.plan(run.arch).front_end.key())
        .add(run.output.text_key)
        .add(module_id(job, run.file))
        .add(job.plan.config.key_for(CachedStep::FrontEnd))
        .add([u8::from(run.output.summary.mentions_int128)])
        .add([u8::from(run.output.summary.has_fixed_enum)])
        .add_stored(&run.output.summary.mentions)
        .finish()
}

/// What the front end puts into private symbols to keep them apart.
///
/// nvcc derives it from the source's absolute path. Here it only has to differ between files that
/// are linked together. With launchers, those are all the files of all crates in a program.
pub(super) fn module_id(job: &ModuleJob<'_>, file: &Path) -> String {
    let position = job.plan.files.iter().position(|known| known == file);
    let position = position.unwrap_or_default();
    if !job.plan.config.launchers {
        return format!("_ptx_{position}");
    }
    let package = Script::cargo_variable("CARGO_PKG_NAME");
    let module = Key::of(format!("{package} {}", job.plan.name));
    format!("_ptx_{module:.12}_{position}")
}

/// Reads a `.ptx` file as ptxas takes it: in ASCII, with LF line ends, and without the final NUL
/// that PTX has when it was dumped from memory. Other characters can only stand in comments.
pub(super) fn read_ptx(file: &Path) -> Result<WrittenPtx> {
    files::refuse_utf16(file)?;
    let bytes = files::read(file)?;
    let bytes = files::without_byte_order_mark(&bytes);
    let mut text = bytes.strip_suffix(b"\0").unwrap_or(bytes).to_vec();
    text.retain(|&byte| byte != b'\r');
    for byte in text.iter_mut().filter(|byte| !byte.is_ascii()) {
        *byte = b'?';
    }
    text.push(b'\n');
    let contents = readers::ptx::read(&text).map_err(unreadable(file, "PTX"))?;
    Ok(WrittenPtx { text, contents })
}
