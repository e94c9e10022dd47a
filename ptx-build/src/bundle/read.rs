//! Takes modules from a bundle, if it still matches their sources.

use super::{
    BUNDLE_VARIABLE,
    format::{Index, Record},
    load::{load_file, load_index, load_text},
    provenance::{ARCH_MACROS, VERSION_MACROS, mentions_plain_char},
};
use crate::{
    artifact::{Artifact, Contents},
    error::Result,
    exec::Script,
    plan::{CharSign, ModulePlan, SourceKind, TargetRequest, is_windows},
};
use ptx_manifest::{Arch, Version, join};
use std::{collections::BTreeSet, path::Path};

pub(crate) struct Bundle<'a> {
    dir: &'a Path,
    /// There is none before the first `cargo ptx vendor`.
    index: Option<Index>,
}

/// What a build wants from a bundle.
#[derive(Clone, Copy)]
pub(crate) enum Need<'a> {
    Signatures,
    /// Signatures, and code for these targets.
    Code(&'a TargetRequest),
}

/// What a bundle has for a module.
pub(crate) enum Lookup {
    Found(Box<Artifact>),
    Unusable(Mismatch),
}

/// Why a bundle is of no use for a module.
pub(crate) struct Mismatch {
    pub(crate) message: String,
    /// A bundle of signatures is not meant to serve a real build, so that deserves no warning.
    pub(crate) is_intended: bool,
}

impl<'a> Bundle<'a> {
    pub(crate) fn open(script: &Script, dir: &'a Path) -> Result<Self> {
        script.watch(dir);
        script.instruct("rustc-env", &format!("{BUNDLE_VARIABLE}=1"));
        Ok(Self {
            dir,
            index: load_index(dir)?,
        })
    }

    /// The architectures that any of its modules has code for.
    pub(crate) fn archs(&self) -> Vec<Arch> {
        let records = self.index.iter().flat_map(|index| &index.modules);
        let targets = records.flat_map(|record| &record.targets);
        Vec::from_iter(BTreeSet::from_iter(targets.map(|target| target.arch())))
    }

    /// A corrupt bundle is an error; one that is merely out of date is a mismatch.
    pub(crate) fn look_up(
        &self,
        script: &Script,
        plan: &ModulePlan<'_>,
        need: Need<'_>,
    ) -> Result<Lookup> {
        let dir = self.dir.display();
        let name = &plan.name;
        let mismatch = |reason: &str| Mismatch {
            message: format!("the bundle in {dir} cannot be used for `{name}`: {reason}"),
            is_intended: false,
        };
        let Some(index) = &self.index else {
            let reason = "it does not exist yet; `cargo ptx vendor` writes it";
            return Ok(Lookup::Unusable(mismatch(reason)));
        };
        let Some(record) = index.modules.iter().find(|known| known.name == *name) else {
            return Ok(Lookup::Unusable(mismatch(
                "it does not contain that module",
            )));
        };
        let changes = record.made_from.changes(script, plan);
        if !changes.is_empty() {
            return Ok(Lookup::Unusable(mismatch(&join(changes))));
        }
        let Need::Code(request) = need else {
            let artifact = self.extract(script, plan, record, need)?;
            return Ok(Lookup::Found(Box::new(artifact)));
        };
        if let Some(reason) = why_code_is_left_out(plan, record) {
            return Ok(Lookup::Unusable(Mismatch {
                is_intended: true,
                ..mismatch(reason)
            }));
        }
        if let Some(reason) = why_code_is_unfit(script, plan, record, request)? {
            return Ok(Lookup::Unusable(mismatch(&reason)));
        }
        let artifact = self.extract(script, plan, record, need)?;
        if is_better_compiled_for_cpu(script, plan, &artifact)? {
            let reason = "it is from another operating system, so the CPU could not run it";
            return Ok(Lookup::Unusable(mismatch(reason)));
        }
        Ok(Lookup::Found(Box::new(artifact)))
    }

    /// Why a matching module may have other types with this toolkit and these architectures.
    pub(crate) fn why_types_may_differ(
        &self,
        script: &Script,
        plan: &ModulePlan<'_>,
        toolkit: Version,
        archs: &BTreeSet<Arch>,
    ) -> Option<String> {
        let mut records = self.index.as_ref()?.modules.iter();
        let record = records.find(|known| known.name == plan.name)?;
        let first_with = |words: &[&str]| {
            let mentions = |line: &str| words.iter().any(|word| line.contains(word));
            record.made_from.first_with(script, plan, mentions)
        };
        let by_setting = (!plan.config.defines_below.is_empty()).then_some("`define_below`");
        if let Some(arch) = archs.iter().find(|arch| !record.read_for.contains(arch))
            && let Some(place) = by_setting.or_else(|| first_with(&ARCH_MACROS))
        {
            return Some(format!(
                "it was not made for {arch}, and {place} may depend on that"
            ));
        }
        if record.toolkit != Some(toolkit)
            && let Some(place) = first_with(&VERSION_MACROS)
        {
            return Some(format!(
                "it was not made with CUDA {toolkit}, and {place} may depend on that"
            ));
        }
        why_char_is_unfit(script, plan, record)
    }

    fn extract(
        &self,
        script: &Script,
        plan: &ModulePlan<'_>,
        record: &Record,
        need: Need<'_>,
    ) -> Result<Artifact> {
        let interface = load_file(self.dir, &record.signatures)?;
        // The code is verified even when it is not needed, so that a check finds it corrupt.
        let code = record.whole_code();
        let fatbin = code
            .map(|code| load_file(self.dir, &code.fatbin))
            .transpose()?;
        let ptx_text = code.and_then(|code| code.ptx_text.as_ref());
        let ptx_text = ptx_text.map(|file| load_text(self.dir, file)).transpose()?;
        let fatbin = fatbin.filter(|_| matches!(need, Need::Code(_)));
        let contents = Contents {
            fatbin: &fatbin.unwrap_or_default(),
            interface: &interface,
        };
        let mut artifact = Artifact::write(script, plan, contents)?;
        if let (Some(written), Some(code)) = (&mut artifact.entry.fatbin, code) {
            written.min_driver = code.min_driver;
            artifact.entry.parts = code.parts.clone();
            artifact.add_ptx_text(script, ptx_text.as_deref())?;
        }
        artifact.entry.read_for = record.read_for.clone();
        artifact.entry.toolkit = record.toolkit;
        if plan.config.tunable {
            artifact.entry.source_hash = Some(record.made_from.source_hash(script, plan)?);
        }
        artifact.instances = record.instances.clone();
        artifact.char_sign = record.char_sign;
        Ok(artifact)
    }
}

fn why_code_is_left_out(plan: &ModulePlan<'_>, record: &Record) -> Option<&'static str> {
    if plan.config.launchers && plan.kind.is_source_text() {
        return Some("no bundle holds the code of launchers");
    }
    let lacks_code = record.whole_code().is_none() && !record.targets.is_empty();
    lacks_code.then_some("it holds only signatures")
}

/// Why a record that matches its sources cannot give this build its code, if it cannot.
fn why_code_is_unfit(
    script: &Script,
    plan: &ModulePlan<'_>,
    record: &Record,
    request: &TargetRequest,
) -> Result<Option<String>> {
    if let Some(reason) = why_char_is_unfit(script, plan, record) {
        return Ok(Some(reason));
    }
    let has_default_list = plan.config.archs.is_none() && plan.config.default_archs.is_none();
    let missing = request.missing_from(&record.targets, has_default_list)?;
    Ok((!missing.is_empty()).then(|| {
        let origin = request.origin();
        let missing = join(missing);
        let bundled = join(&record.targets);
        format!("{origin} asks for {missing}, but the bundle has only {bundled}")
    }))
}

fn why_char_is_unfit(script: &Script, plan: &ModulePlan<'_>, record: &Record) -> Option<String> {
    // A bundle that records no sign is from x86-64.
    let sign = record.char_sign.unwrap_or(CharSign::Signed);
    if plan.kind != SourceKind::Cuda || sign == CharSign::of_target() {
        return None;
    }
    let place = record
        .made_from
        .first_with(script, plan, mentions_plain_char)?;
    Some(format!(
        "its `char` is {sign}, unlike this target's, and {place} may depend on that"
    ))
}

/// Whether a module from a bundle would get no code for the CPU, and the user has the remedy.
///
/// Without a chosen host compiler there may be no toolkit, so the bundle still serves the GPU.
fn is_better_compiled_for_cpu(
    script: &Script,
    plan: &ModulePlan<'_>,
    artifact: &Artifact,
) -> Result<bool> {
    let wants_cpu = plan.config.cpu && plan.kind == SourceKind::Cuda;
    if !wants_cpu || plan.config.chosen_host_compiler(script).is_none() {
        return Ok(false);
    }
    let is_from_windows = artifact.interface(script)?.long_has_32_bits;
    Ok(is_from_windows != is_windows(&Script::cargo_variable("TARGET")))
}
