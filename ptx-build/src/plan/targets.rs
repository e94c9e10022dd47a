//! Which targets get code, and which only have their signatures read.

use super::{
    config::Config,
    spelling::{ArchRequest, Form, ListEntry, parse_list},
};
use crate::error::{ErrorKind, Result};
use ptx_manifest::{Arch, Code, Suffix, Target};
use ptx_toolkit::{Env, Machine};
use std::collections::BTreeSet;

/// Where a list of targets comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Origin {
    Script,
    Variable(&'static str),
    Default,
}

impl Origin {
    /// Its name in messages.
    fn name(self) -> &'static str {
        match self {
            Self::Script => "`archs`",
            Self::Variable(name) => name,
            Self::Default => "the default list",
        }
    }
}

/// The lists of targets that apply to one build, before any tool is asked.
#[derive(Clone, Debug)]
pub(crate) struct TargetRequest {
    list: Vec<ListEntry>,
    origin: Origin,
    /// The entries of `also_arch`, which count only where the toolkit has them.
    optional: Vec<ListEntry>,
    /// What the author would build, if `PTX_ARCHS` overrides it.
    overridden: Vec<ListEntry>,
    min_arch: Option<Arch>,
    ptx_fallback: bool,
    /// Linked code is machine code only.
    is_linked: bool,
}

/// The targets of one build.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Targets {
    pub(crate) embedded: BTreeSet<Target>,
    /// The architectures whose signatures are read: the embedded ones, and the author's own.
    pub(crate) read: BTreeSet<Arch>,
}

impl TargetRequest {
    pub(crate) fn new(env: &Env, config: &Config) -> Result<Self> {
        let (text, origin) = authors_list(env, config);
        let mut optional = Vec::new();
        for arch in &config.also_archs {
            optional.extend(parse_list(arch, "`also_arch`")?);
        }
        let min_arch = config.min_arch.as_deref().map(str::parse).transpose();
        let mut request = Self {
            list: parse_list(&text, origin.name())?,
            origin,
            optional,
            overridden: Vec::new(),
            min_arch: min_arch
                .map_err(|error| ErrorKind::Target.with(format!("in `min_arch`, {error}")))?,
            ptx_fallback: !config.no_ptx_fallback,
            is_linked: config.relocatable,
        };
        if let Some(text) = env.text("PTX_ARCHS") {
            request.override_with(&text, "PTX_ARCHS")?;
        }
        Ok(request)
    }

    fn override_with(&mut self, text: &str, variable: &'static str) -> Result<()> {
        self.overridden = std::mem::replace(&mut self.list, parse_list(text, variable)?);
        self.overridden.append(&mut self.optional);
        // Whoever overrides the list may have no GPU.
        self.overridden.retain(|entry| *entry != ListEntry::Native);
        self.origin = Origin::Variable(variable);
        Ok(())
    }

    /// Where the list comes from, for messages.
    pub(crate) fn origin(&self) -> &'static str {
        self.origin.name()
    }

    /// Whether the outcome depends on which targets the toolkit has.
    pub(crate) fn depends_on_toolkit(&self) -> bool {
        self.list.contains(&ListEntry::AllMajor) || !self.optional.is_empty()
    }

    /// What a variable asks for that a bundle with these targets lacks.
    ///
    /// The author's own list is not compared, since it is what made the bundle.
    pub(crate) fn missing_from(
        &self,
        bundled: &[Target],
        made_with_default_list: bool,
    ) -> Result<Vec<String>> {
        if !matches!(self.origin, Origin::Variable(_)) {
            return Ok(Vec::new());
        }
        let bare_list = Self {
            ptx_fallback: false,
            optional: Vec::new(),
            ..self.clone()
        };
        let mut missing = Vec::new();
        for target in bare_list.as_written()?.embedded {
            if !bundled.contains(&target) {
                missing.push(target.to_string());
            }
        }
        if self.list.contains(&ListEntry::AllMajor) && !made_with_default_list {
            missing.push("all-major".into());
        }
        Ok(missing)
    }

    /// The targets that are spelt out, for when there is no toolkit to ask.
    pub(crate) fn as_written(&self) -> Result<Targets> {
        self.select(&[], |_| true)
    }

    /// `plain_archs` lists the toolkit's targets without a suffix, and `toolkit_has` tells whether
    /// it has any one target.
    pub(crate) fn select(
        &self,
        plain_archs: &[Arch],
        toolkit_has: impl Fn(Arch) -> bool,
    ) -> Result<Targets> {
        let is_available = |request: &ArchRequest| toolkit_has(request.arch);
        let mut requests = self.expand(&self.list, plain_archs)?;
        requests.extend(
            self.expand(&self.optional, plain_archs)?
                .into_iter()
                .filter(is_available),
        );
        let overridden = self
            .expand(&self.overridden, plain_archs)?
            .into_iter()
            .filter(is_available);

        let mut targets = Targets::default();
        targets.read.extend(
            requests
                .iter()
                .copied()
                .chain(overridden)
                .map(|request| request.arch),
        );
        if targets.read.is_empty() {
            // The module has no code, but keeps its Rust API.
            targets.read.extend(self.min_arch);
        }
        for &ArchRequest { arch, form } in &requests {
            let wants_ptx = match form {
                Form::Usual => self.ptx_fallback && needs_fallback(arch, &requests),
                Form::MachineOnly => false,
                Form::PtxOnly | Form::Both => true,
            };
            if form != Form::PtxOnly || self.is_linked {
                targets.embedded.insert(Target::new(arch, Code::Machine));
            }
            if wants_ptx && !self.is_linked {
                targets.embedded.insert(Target::new(arch, Code::Ptx));
            }
        }
        Ok(targets)
    }

    /// The compute capabilities that a list stands for, less those below `min_arch`.
    fn expand(&self, list: &[ListEntry], plain_archs: &[Arch]) -> Result<Vec<ArchRequest>> {
        let usual = |arch| ArchRequest {
            arch,
            form: Form::Usual,
        };
        let mut requests = Vec::new();
        for entry in list {
            match entry {
                ListEntry::One(request) => requests.push(*request),
                ListEntry::AllMajor => requests.extend(first_of_each_major(plain_archs).map(usual)),
                ListEntry::Native => requests.extend(native_archs()?.into_iter().map(usual)),
            }
        }
        if let Some(min_arch) = self.min_arch {
            requests.retain(|request| request.arch.has_features_of(min_arch));
        }
        Ok(requests)
    }
}

/// The list that applies unless `PTX_ARCHS` overrides it.
fn authors_list(env: &Env, config: &Config) -> (String, Origin) {
    if let Some(archs) = &config.archs {
        return (archs.join(","), Origin::Script);
    }
    for name in ["CUDAARCHS", "CUDA_COMPUTE_CAP"] {
        if let Some(text) = env.text(name) {
            return (text, Origin::Variable(name));
        }
    }
    ("all-major".into(), Origin::Default)
}

fn first_of_each_major(archs: &[Arch]) -> impl Iterator<Item = Arch> {
    let is_first = |arch: &Arch| {
        !archs
            .iter()
            .any(|other| other.major() == arch.major() && other < arch)
    };
    archs.iter().copied().filter(is_first)
}

/// The compute capabilities of this machine's GPUs.
fn native_archs() -> Result<Vec<Arch>> {
    let no_gpu = |reason: &str| {
        ErrorKind::Target.with(format!(
            "the target `native` needs a GPU, but {reason}; list targets such as 80,90 instead"
        ))
    };
    let machine = Machine::query().map_err(|reason| no_gpu(&reason))?;
    if machine.gpus.is_empty() {
        return Err(no_gpu("the driver finds none"));
    }
    Ok(machine.gpus.iter().map(|gpu| gpu.arch).collect())
}

/// Whether GPUs newer than `arch` could be left without code, so that it needs PTX too.
///
/// Its machine code serves the rest of its major version. Later GPUs are served only if the next
/// plain target comes no later than the first of them.
fn needs_fallback(arch: Arch, requests: &[ArchRequest]) -> bool {
    if arch.suffix() != Suffix::Plain {
        return false;
    }
    let first_unserved = Arch::new(arch.major() + 1, 0);
    let takes_over =
        |other: Arch| other.suffix() == Suffix::Plain && arch < other && other <= first_unserved;
    !requests.iter().any(|request| takes_over(request.arch))
}

impl Targets {
    pub(crate) fn embeds(&self, arch: Arch, code: Code) -> bool {
        self.embedded.contains(&Target::new(arch, code))
    }

    /// The architectures that get code of either form, in order.
    pub(crate) fn embedded_archs(&self) -> Vec<Arch> {
        let mut archs: Vec<Arch> = self.embedded.iter().map(|target| target.arch()).collect();
        archs.dedup();
        archs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn embedded(list: &str) -> String {
        let request = TargetRequest {
            list: parse_list(list, "a test").unwrap(),
            origin: Origin::Script,
            optional: vec![],
            overridden: vec![],
            min_arch: None,
            ptx_fallback: true,
            is_linked: false,
        };
        let supported =
            ["75", "80", "86", "90", "100", "103", "120"].map(|arch| arch.parse().unwrap());
        ptx_manifest::join(request.select(&supported, |_| true).unwrap().embedded)
    }

    #[test]
    fn ptx_covers_the_gpus_above_and_between() {
        assert_eq!(embedded("80,90"), "sm_80, sm_90, compute_90");
        assert_eq!(
            embedded("80;86 89,120"),
            "sm_80, sm_86, sm_89, compute_89, sm_120, compute_120"
        );
        assert_eq!(embedded("75,86"), "sm_75, compute_75, sm_86, compute_86");
        assert_eq!(
            embedded("all-major"),
            "sm_75, sm_80, sm_90, sm_100, compute_100, sm_120, compute_120"
        );
    }

    #[test]
    fn suffixes_are_neither_added_nor_dropped() {
        assert_eq!(embedded("90a"), "sm_90a");
        assert_eq!(
            embedded("sm_80,9.0a,100f"),
            "sm_80, compute_80, sm_90a, sm_100f"
        );
    }

    #[test]
    fn forms_are_kept() {
        assert_eq!(embedded("80-real"), "sm_80");
        assert_eq!(
            embedded("80-virtual,compute_90a"),
            "compute_80, compute_90a"
        );
        assert_eq!(embedded("8.6+PTX,90-real"), "sm_86, compute_86, sm_90");
    }

    #[test]
    fn misspellings_are_named() {
        for word in ["hopper", "8", "80-ptx", "compute_80+PTX", "native-real"] {
            assert!(
                parse_list(word, "X")
                    .unwrap_err()
                    .to_string()
                    .contains(&format!("`{word}` in X"))
            );
        }
    }
}
