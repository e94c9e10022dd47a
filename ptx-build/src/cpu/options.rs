//! How the CPU's object file is compiled.

use crate::error::{Error, Result};

/// How code for the CPU is compiled. The defaults suit the crate that Cargo is building.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CpuOptions {
    pub(super) target: Option<String>,
    cpu: Option<String>,
    features: Option<Vec<String>>,
    relocation: Relocation,
    pub(super) prefix: Option<String>,
}

/// Where an object's code may be loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocation {
    /// At a fixed address. Rust links that only with `-C relocation-model=static`.
    Static,
    /// Anywhere, with a small table of addresses: `-fpic`.
    SmallPic,
    /// Anywhere: `-fPIC`.
    #[default]
    BigPic,
    /// Anywhere in a program but not in a shared library, with a small table: `-fpie`.
    SmallPie,
    /// Anywhere in a program but not in a shared library: `-fPIE`.
    BigPie,
}

/// The features of Cargo's target that are passed on to GCC or Clang.
const INHERITED: &str = "sse3 ssse3 sse4.1 sse4.2 popcnt avx avx2 fma f16c bmi1 bmi2 lzcnt avx512f avx512bw avx512dq \
    avx512vl lse fp16 dotprod sve sve2";

impl CpuOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles for another target triple than Cargo's. That object is only written, and not linked.
    pub fn target(self, triple: impl Into<String>) -> Self {
        Self {
            target: Some(triple.into()),
            ..self
        }
    }

    /// Compiles for one processor, such as `x86-64-v3` or `neoverse-v1`.
    pub fn cpu_name(self, name: impl Into<String>) -> Self {
        Self {
            cpu: Some(name.into()),
            ..self
        }
    }

    /// Sets the target features in place of Cargo's, such as `+avx2` and `-fma`.
    pub fn features(self, features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            features: Some(features.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Sets the relocation model.
    pub fn relocation(self, relocation: Relocation) -> Self {
        Self { relocation, ..self }
    }

    /// Sets the start of each exported symbol. The default is unique to the package and its version.
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self {
            prefix: Some(prefix.into()),
            ..self
        }
    }

    /// The compiler's flags for `triple`. `cargos_features` is the list that applies by default.
    pub(super) fn flags(&self, triple: &str, cargos_features: &str) -> Result<Vec<String>> {
        let is_identifier = |text: &String| {
            text.starts_with(|c: char| !c.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if let Some(prefix) = self.prefix.as_ref().filter(|prefix| !is_identifier(prefix)) {
            return Err(Error::input(format!(
                "the prefix {prefix:?} cannot start a symbol; use letters, digits and `_`"
            )));
        }
        let inherited = cargos_features
            .split(',')
            .filter(|feature| INHERITED.split(' ').any(|known| known == *feature));
        let features = self.features.as_ref().map_or_else(
            || Vec::from_iter(inherited),
            |own| own.iter().map(String::as_str).collect(),
        );
        let spell = |feature: &str, off: &str| {
            let name = feature
                .trim_start_matches(['+', '-'])
                .replace("bmi1", "bmi")
                .replace("neon", "simd");
            format!("{}{name}", if feature.starts_with('-') { off } else { "" })
        };
        let mut flags = vec![String::from(match self.relocation {
            Relocation::Static => "-fno-pie",
            Relocation::SmallPic => "-fpic",
            Relocation::BigPic => "-fPIC",
            Relocation::SmallPie => "-fpie",
            Relocation::BigPie => "-fPIE",
        })];
        if triple.starts_with("aarch64") {
            let extensions: String = features
                .iter()
                .map(|feature| format!("+{}", spell(feature, "no")))
                .collect();
            let base = self
                .cpu
                .as_ref()
                .map(|cpu| format!("-mcpu={cpu}"))
                .or_else(|| (!features.is_empty()).then(|| "-march=armv8-a".into()));
            flags.extend(base.map(|base| base + &extensions));
        } else {
            flags.extend(self.cpu.as_ref().map(|cpu| format!("-march={cpu}")));
            flags.extend(
                features
                    .iter()
                    .map(|feature| format!("-m{}", spell(feature, "no-"))),
            );
        }
        Ok(flags)
    }
}
