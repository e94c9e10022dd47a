//! Reads signatures, and has the compiler confirm every layout that PTX is no witness to.

use super::{
    cicc::{self, STUB_FILE},
    input::Summary,
    probe,
    signatures::{self, Findings, Intermediates, Outline, Question, Reading},
};
use crate::{cpp::through_line, error::Result};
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
    let outline = output.outline()?;
    let declared = outline.types_for(&outline.items) + &outline.items;
    let mut intermediates = Intermediates {
        device: declared.clone(),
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
        // Answered questions are asked again, which keeps their structs in the device file.
        let device = ask(
            &cicc::Input { text, ..*input },
            &reading.questions,
            &outline,
        )?;
        findings.add(&reading.questions, device.as_deref().unwrap_or_default());
        // A probe defines the types that the real run left out, and lacks what only bodies use.
        if let Some(Ok(probed)) = device.map(|device| Outline::read(device.as_bytes())) {
            intermediates.device = probed.types_for(&declared) + &declared;
        }
        reading = signatures::read(&intermediates, contents, &findings);
    }
    Ok(reading)
}

/// The device file of a probe, which reads only the start of the source if that settles everything.
fn ask(
    input: &cicc::Input<'_>,
    questions: &[Question],
    outline: &Outline,
) -> Result<Option<String>> {
    let abi = input.job.tools.plan(input.arch).abi;
    let prelude = abi.with_attributes(&signatures::prelude(abi));
    if let Some(early) = signatures::by_tags(questions, outline)
        && let Some(text) = through_line(input.text, early.line)
        // This may have to be done again, so it must save much.
        && text.len() < input.text.len() / 2
        && let Some(device) = probe::ask(&cicc::Input { text, ..*input }, &prelude, &early.texts)?
        && Findings::are_complete(questions, &device)
    {
        return Ok(Some(device));
    }
    probe::ask(input, &prelude, &signatures::texts_of(questions))
}
