//! The spellings of a list of targets.

use crate::error::{ErrorKind, Result};
use ptx_manifest::Arch;

/// One entry of a list of targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wish {
    One(Arch, Form),
    AllMajor,
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// Machine code, and PTX if the fallback rule wants it.
    Usual,
    Machine,
    Ptx,
    Both,
}

/// Reads entries that commas, semicolons or spaces separate. `origin` says where they stand.
pub(super) fn parse_list(text: &str, origin: &str) -> Result<Vec<Wish>> {
    let unknown = |word: &str| {
        ErrorKind::Target.with(format!(
            "unknown target `{word}` in {origin}; write it like 80, 8.6, sm_90a, 100f, compute_80, \
             8.6+PTX, 80-real, 80-virtual, all-major or native"
        ))
    };
    let words = text
        .split(|c: char| c == ',' || c == ';' || c.is_whitespace())
        .filter(|word| !word.is_empty());
    let wishes = words
        .map(|word| parse(&word.to_ascii_lowercase()).ok_or_else(|| unknown(word)))
        .collect::<Result<Vec<_>>>()?;
    if wishes.is_empty() {
        return Err(
            ErrorKind::Target.with(format!("{origin} lists no target; name one, such as 80"))
        );
    }
    Ok(wishes)
}

fn parse(word: &str) -> Option<Wish> {
    let forms = [
        (word.strip_suffix("+ptx"), Form::Both),
        (word.strip_suffix("-real"), Form::Machine),
        (
            word.strip_suffix("-virtual")
                .or(word.strip_prefix("compute_")),
            Form::Ptx,
        ),
        (Some(word), Form::Usual),
    ];
    match word {
        "all-major" => Some(Wish::AllMajor),
        "native" => Some(Wish::Native),
        _ => forms
            .into_iter()
            .find_map(|(arch, form)| Some(Wish::One(arch?.parse().ok()?, form))),
    }
}
