//! The text of a tuning table. Users commit it, so every later release must read this format.
//!
//! ```text
//! tuning 1
//! symbol transpose<{tile}, {step}>
//! source 68b8d4f1c0a2e937
//! gpu sm_90 132 NVIDIA H100 80GB HBM3
//! size 1024 = 32 8
//! checksum 5d1f0c3b9e7a4c21
//! ```
//!
//! A `gpu` has a compute capability, a count of multiprocessors and a name, and its sizes follow it.
//! `#` starts a comment.

use crate::{device::Device, error::Error, handle::InstanceTable};
use ptx_manifest::Arch;
use std::collections::BTreeMap;

const FORMAT: &str = "1";

/// The values of the fastest instance for each size.
pub(super) type Choices<const N: usize> = BTreeMap<u64, [i128; N]>;

/// A model of GPU.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Model {
    pub(super) arch: Arch,
    pub(super) multiprocessors: u32,
    pub(super) name: String,
}

impl Model {
    pub(super) fn of(device: &Device) -> Self {
        Self {
            arch: device.arch(),
            multiprocessors: device.multiprocessors(),
            name: single_spaced(device.name()),
        }
    }
}

#[derive(Default)]
pub(super) struct TableFile<const N: usize> {
    pub(super) source_hash: String,
    pub(super) models: BTreeMap<Model, Choices<N>>,
}

impl<const N: usize> TableFile<N> {
    /// Reads the table of these instances. An empty text is one that has no entries yet.
    pub(super) fn parse(text: &str, instances: &InstanceTable) -> Result<Self, Error> {
        let refuse =
            |defect| Error::invalid_use(instances.symbol, format!("its tuning table {defect}"));
        let mut file = Self::default();
        let mut model = None;
        let mut checksum = None;
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let content = single_spaced(line.split('#').next().unwrap_or_default());
            let (keyword, rest) = content.split_once(' ').unwrap_or((&content, ""));
            match keyword {
                "" => continue,
                "tuning" if rest == FORMAT => {}
                "tuning" => return Err(refuse(format!("has format {rest}; update ptx-runtime"))),
                "symbol" if rest == single_spaced(instances.symbol) => {}
                "symbol" => return Err(refuse(format!("was made for `{rest}`; use another file"))),
                "source" => file.source_hash = rest.into(),
                "checksum" => checksum = Some(rest.to_owned()),
                "gpu" if model_in(rest).is_some() => {
                    model = model_in(rest).map(|model| file.models.entry(model).or_default());
                }
                _ => match (keyword, &mut model, choice_in(rest)) {
                    ("size", Some(choices), Some((size, values))) => {
                        _ = choices.insert(size, values)
                    }
                    _ => {
                        let number = index + 1;
                        return Err(refuse(format!(
                            "is damaged in line {number}, {content:?}; restore the file, or empty it and tune again"
                        )));
                    }
                },
            }
            // Any content needs a checksum, so a missing one counts as wrong.
            checksum.get_or_insert_default();
        }
        let expected = checksum_of(&file.body(instances));
        if checksum.is_some_and(|written| written != expected) {
            return Err(refuse(format!(
                "was cut short or edited; restore the file, or keep the edit by ending it with `checksum {expected}`"
            )));
        }
        Ok(file)
    }

    pub(super) fn text(&self, instances: &InstanceTable) -> String {
        let body = self.body(instances);
        let checksum = checksum_of(&body);
        format!(
            "# The fastest instance for each GPU and size, as the tuner measured it.\n{body}\nchecksum {checksum}\n"
        )
    }

    fn body(&self, instances: &InstanceTable) -> String {
        let symbol = single_spaced(instances.symbol);
        let mut text = format!(
            "tuning {FORMAT}\nsymbol {symbol}\nsource {}\n",
            self.source_hash
        );
        for (model, choices) in &self.models {
            text += &format!(
                "\ngpu {} {} {}\n",
                model.arch, model.multiprocessors, model.name
            );
            for (size, values) in choices {
                let values = values.map(|value| value.to_string()).join(" ");
                text += &format!("size {size} = {values}\n");
            }
        }
        text
    }
}

/// The hash of the instances' sources as they are now.
pub(super) fn source_hash(instances: &InstanceTable) -> Result<&'static str, Error> {
    if instances.source_hash.is_empty() {
        let reason = "the build has no hash of its sources; add `.tunable(true)` to its `Build`, \
                      and build without PTX_CHECK_ONLY or plain nvcc";
        return Err(Error::invalid_use(instances.symbol, reason));
    }
    Ok(instances.source_hash)
}

fn model_in(text: &str) -> Option<Model> {
    let mut fields = text.splitn(3, ' ');
    Some(Model {
        arch: fields.next()?.parse().ok()?,
        multiprocessors: fields.next()?.parse().ok()?,
        name: fields.next().unwrap_or_default().into(),
    })
}

fn choice_in<const N: usize>(text: &str) -> Option<(u64, [i128; N])> {
    let (size, values) = text.split_once('=')?;
    let values: Result<Vec<_>, _> = values.split_whitespace().map(str::parse).collect();
    Some((size.trim().parse().ok()?, values.ok()?.try_into().ok()?))
}

fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// FNV-1a. Without it, a table that has lost a digit or its end would pass for a whole one.
fn checksum_of(text: &str) -> String {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    format!("{:016x}", text.bytes().fold(OFFSET_BASIS, step))
}
