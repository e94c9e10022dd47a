//! Reads signatures, and has the compiler confirm every layout that PTX is no witness to.

use super::{
    cicc::{self, DEVICE_FILE, STUB_FILE},
    input::Summary,
    probe,
    signatures::{self, Findings, Intermediates, Reading},
};
use crate::error::Result;
use ptx_manifest::readers::Contents;

/// Most sources need no probe, and one with structs needs one. A struct that is only pointed to
/// needs two, as its members are known only after the first. More are needed only to reach a
/// struct through another kernel, when the first cannot be named.
const MAX_PROBES: usize = 4;

/// The signatures of `input`, which left `output` and became `contents`.
pub(super) fn read_signatures(
    input: &cicc::Input<'_>,
    output: &cicc::Output,
    contents: &Contents,
    summary: &Summary,
) -> Result<Reading> {
    let abi = input.job.tools.plan(input.arch).abi;
    let mut intermediates = Intermediates {
        device: output.read_text(DEVICE_FILE)?,
        stub: &output.read_text(STUB_FILE)?,
        mentions_int128: summary.mentions_int128,
        has_fixed_enum: summary.has_fixed_enum,
        instances: &summary.instances,
        abi,
    };
    let mut findings = Findings::new(input.text);
    let mut reading = signatures::read(&intermediates, contents, &findings);
    let mut text = None;
    for _ in 0..MAX_PROBES {
        if !findings.has_unasked(&reading.questions) {
            break;
        }
        let text = text.get_or_insert_with(|| signatures::without_device_builtin(input.text));
        let prelude = abi.with_attributes(&signatures::prelude(abi));
        // Answered questions are asked again, which keeps their structs in the device file.
        let questions = signatures::texts_of(&reading.questions);
        let device = probe::ask(&cicc::Input { text, ..*input }, &prelude, &questions)?;
        findings.add(&reading.questions, device.as_deref().unwrap_or_default());
        if let Some(device) = device {
            intermediates.device = device;
        }
        reading = signatures::read(&intermediates, contents, &findings);
    }
    Ok(reading)
}
