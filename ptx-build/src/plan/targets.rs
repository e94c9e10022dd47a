//! Which targets get code, and which only have their signatures read.

use super::spelling::{Form, Wish, parse_list};
use crate::{
    config::Config,
    error::{ErrorKind, Result},
};
use ptx_manifest::{Arch, Code, Suffix, Target};
use ptx_toolkit::{Env, Machine};
use std::collections::BTreeSet;

const FROM_SCRIPT: &str = "`archs`";
const BY_DEFAULT: &str = "the default list";

/// The lists of targets that apply to one build, before any tool is asked.
#[derive(Debug)]
pub(crate) struct Wishes {
    chosen: Vec<Wish>,
    /// Where `chosen` comes from.
    pub(crate) origin: &'static str,
    also: Vec<Wish>,
    /// What the author would build, if `PTX_ARCHS` overrides it.
    overridden: Vec<Wish>,
    min: Option<Arch>,
    fallback: bool,
    linked: bool,
}

/// The targets of one build.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Selection {
    pub(crate) embedded: BTreeSet<Target>,
    /// The architectures whose signatures are read: the embedded ones, and the author's own.
    pub(crate) read: BTreeSet<Arch>,
}

impl Wishes {
    pub(crate) fn new(env: &Env, config: &Config) -> Result<Self> {
        let from_env = |name| env.text(name).map(|list| (list, name));
        let authors = config
            .archs
            .as_ref()
            .map(|archs| (archs.join(","), FROM_SCRIPT));
        let (list, origin) = authors
            .or_else(|| from_env("CUDAARCHS"))
            .or_else(|| from_env("CUDA_COMPUTE_CAP"))
            .unwrap_or(("all-major".into(), BY_DEFAULT));
        let also = config
            .also_archs
            .iter()
            .map(|arch| parse_list(arch, "`also_arch`"));
        let min = config
            .min_arch
            .as_ref()
            .map(|arch| arch.parse())
            .transpose();
        let mut wishes = Self {
            chosen: parse_list(&list, origin)?,
            origin,
            also: also.collect::<Result<Vec<_>>>()?.concat(),
            overridden: Vec::new(),
            min: min.map_err(|error| ErrorKind::Target.with(format!("in `min_arch`, {error}")))?,
            fallback: !config.no_ptx_fallback && !config.relocatable,
            linked: config.relocatable,
        };
        if let Some((list, origin)) = from_env("PTX_ARCHS") {
            wishes.overridden = std::mem::replace(&mut wishes.chosen, parse_list(&list, origin)?);
            wishes.overridden.append(&mut wishes.also);
            wishes.overridden.retain(|wish| *wish != Wish::Native);
            wishes.origin = origin;
        }
        Ok(wishes)
    }

    /// Whether [`select`](Self::select) looks at the toolkit's list.
    pub(crate) fn needs_toolkit(&self) -> bool {
        self.chosen.contains(&Wish::AllMajor) || !self.also.is_empty()
    }

    /// What a variable asks for that a bundle with these targets lacks. The author's own list made the bundle.
    pub(crate) fn not_served_by(
        &self,
        bundled: &[Target],
        made_with_default: bool,
    ) -> Result<Vec<String>> {
        if [FROM_SCRIPT, BY_DEFAULT].contains(&self.origin) {
            return Ok(Vec::new());
        }
        let asked = Self {
            fallback: false,
            also: Vec::new(),
            overridden: Vec::new(),
            chosen: self.chosen.clone(),
            ..*self
        };
        let lacking = asked
            .select(&[], |_| true)?
            .embedded
            .into_iter()
            .filter(|target| !bundled.contains(target));
        let all_major = (self.chosen.contains(&Wish::AllMajor) && !made_with_default)
            .then(|| "all-major".into());
        Ok(lacking
            .map(|target| target.to_string())
            .chain(all_major)
            .collect())
    }

    /// `supported` lists the toolkit's plain targets, and `has` tells whether it has any one target.
    pub(crate) fn select(
        &self,
        supported: &[Arch],
        has: impl Fn(Arch) -> bool,
    ) -> Result<Selection> {
        let expand = |wishes: &[Wish]| {
            let entries = wishes
                .iter()
                .map(|wish| expand(*wish, supported))
                .collect::<Result<Vec<_>>>()?;
            let new_enough =
                |(arch, _): &(Arch, Form)| self.min.is_none_or(|min| arch.has_features_of(min));
            Ok(entries
                .concat()
                .into_iter()
                .filter(new_enough)
                .collect::<Vec<_>>())
        };
        let mut entries = expand(&self.chosen)?;
        entries.extend(
            expand(&self.also)?
                .into_iter()
                .filter(|(arch, _)| has(*arch)),
        );
        let mut read: BTreeSet<_> = entries.iter().map(|(arch, _)| *arch).collect();
        read.extend(
            expand(&self.overridden)?
                .into_iter()
                .map(|(arch, _)| arch)
                .filter(|arch| has(*arch)),
        );
        if read.is_empty() {
            // The module has no code, but keeps its Rust API.
            read.extend(self.min);
        }
        let mut embedded = BTreeSet::new();
        for &(arch, form) in &entries {
            if form != Form::Ptx || self.linked {
                embedded.insert(Target::new(arch, Code::Machine));
            }
            let is_fallback =
                form == Form::Usual && self.fallback && leaves_cards_out(arch, &entries);
            if !self.linked && (is_fallback || matches!(form, Form::Ptx | Form::Both)) {
                embedded.insert(Target::new(arch, Code::Ptx));
            }
        }
        Ok(Selection { embedded, read })
    }
}

fn expand(wish: Wish, supported: &[Arch]) -> Result<Vec<(Arch, Form)>> {
    let archs: Vec<Arch> = match wish {
        Wish::One(arch, form) => return Ok(vec![(arch, form)]),
        Wish::AllMajor => {
            let is_first = |arch: &&Arch| {
                !supported
                    .iter()
                    .any(|other| other.major() == arch.major() && other < arch)
            };
            supported.iter().filter(is_first).copied().collect()
        }
        Wish::Native => {
            let cards = Machine::query().map(|machine| machine.cards);
            let cards = cards.and_then(|cards| {
                if cards.is_empty() {
                    Err("the driver finds none".into())
                } else {
                    Ok(cards)
                }
            });
            let no_card = |reason| {
                ErrorKind::Target.with(format!("the target `native` needs a GPU, but {reason}; list targets such as 80,90 instead"))
            };
            cards
                .map_err(no_card)?
                .iter()
                .map(|card| card.arch)
                .collect()
        }
    };
    Ok(archs.into_iter().map(|arch| (arch, Form::Usual)).collect())
}

/// Whether there can be cards after this plain target that the next one does not serve.
fn leaves_cards_out(arch: Arch, entries: &[(Arch, Form)]) -> bool {
    let plain = entries
        .iter()
        .map(|(other, _)| *other)
        .filter(|other| other.suffix() == Suffix::Plain);
    let next = plain.filter(|other| *other > arch).min();
    arch.suffix() == Suffix::Plain && next.is_none_or(|next| next > Arch::new(arch.major() + 1, 0))
}

impl Selection {
    pub(crate) fn has(&self, arch: Arch, code: Code) -> bool {
        self.embedded.contains(&Target::new(arch, code))
    }

    pub(crate) fn embedded_archs(&self) -> Vec<Arch> {
        BTreeSet::from_iter(self.embedded.iter().map(|target| target.arch()))
            .into_iter()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn embedded(list: &str) -> String {
        let chosen = parse_list(list, "a test").unwrap();
        let wishes = Wishes {
            chosen,
            origin: "",
            also: vec![],
            overridden: vec![],
            min: None,
            fallback: true,
            linked: false,
        };
        let supported =
            ["75", "80", "86", "90", "100", "103", "120"].map(|arch| arch.parse().unwrap());
        ptx_manifest::join(wishes.select(&supported, |_| true).unwrap().embedded)
    }

    #[test]
    fn ptx_covers_the_cards_above_and_between() {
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
