//! The index of a prebuilt bundle, which docs/shipping.md describes.
//!
//! Users keep these files, so a stored name never changes. The format grows by `#[optional]`
//! members. A release refuses a member that it does not know, since it could not honour it.

use super::provenance::Provenance;
use crate::plan::CharSign;
use ptx_manifest::{Arch, Part, Target, Version, json};
use std::collections::BTreeSet;

pub(super) const INDEX_FILE: &str = "bundle.json";
pub(super) const FORMAT: u64 = 3;

/// The limit for the index, and for each module's signatures.
pub(super) const MAX_JSON_BYTES: u64 = 64 << 20;

/// The contents of [`INDEX_FILE`].
pub(crate) struct Index {
    pub(super) format: u64,
    pub(super) modules: Vec<Record>,
}

json!(#[deny_unknown_members] struct Index { format, modules });

/// One module.
#[derive(Clone)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) made_from: Provenance,
    /// The version of the toolkit that compiled it.
    pub(super) toolkit: Option<Version>,
    /// The sign of `char` in its CUDA C++.
    pub(super) char_sign: Option<CharSign>,
    /// The arguments of `instantiate` that it has instances for.
    pub(super) instances: BTreeSet<String>,
    /// The architectures that its signatures were read for.
    pub(super) read_for: Vec<Arch>,
    /// What it was compiled for, even if the code was left out.
    pub(super) targets: Vec<Target>,
    pub(super) signatures: File,
    /// Its fatbins, of which a build embeds one. There is none in a bundle of signatures.
    pub(super) code: Vec<Code>,
}

json!(#[deny_unknown_members] struct Record {
    name, made_from, #[optional] toolkit, #[optional] char_sign, #[optional] instances, read_for,
    targets, signatures, #[optional] code,
});

/// A module's code for some of its targets.
#[derive(Clone, PartialEq)]
pub(super) struct Code {
    pub(super) targets: Vec<Target>,
    /// It also depends on the toolkit, which the fatbin does not tell.
    pub(super) min_driver: Version,
    pub(super) fatbin: File,
    /// There are none unless the module was split.
    pub(super) parts: Vec<Part>,
    pub(super) ptx_text: Option<File>,
}

json!(#[deny_unknown_members] struct Code {
    targets, min_driver, fatbin, #[optional] parts, #[optional] ptx_text,
});

/// A file of the bundle.
#[derive(Clone, PartialEq)]
pub(super) struct File {
    pub(super) name: String,
    /// A file of more bytes is refused before it is read.
    pub(super) size: u64,
    pub(super) hash: String,
}

json!(#[deny_unknown_members] struct File { name, size, hash });

impl Index {
    pub(super) fn files(&self) -> impl Iterator<Item = &File> {
        self.modules.iter().flat_map(|record| {
            let fatbins = record.code.iter().map(|code| &code.fatbin);
            let texts = record.code.iter().flat_map(|code| &code.ptx_text);
            fatbins.chain(texts).chain([&record.signatures])
        })
    }
}

impl Record {
    /// The code that has all of the module's targets.
    pub(super) fn whole_code(&self) -> Option<&Code> {
        self.code.iter().find(|code| code.targets == self.targets)
    }
}
