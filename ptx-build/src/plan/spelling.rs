//! The spellings of a list of targets.

use crate::error::{ErrorKind, Result};
use ptx_manifest::{Arch, Suffix};

/// PyTorch's variable, which also takes the [`PYTORCH_NAMES`].
pub(super) const PYTORCH_VARIABLE: &str = "TORCH_CUDA_ARCH_LIST";

/// From `torch.utils.cpp_extension`, less Kepler, which CUDA 12 dropped. The last two are CMake's.
const PYTORCH_NAMES: [(&str, &str); 15] = [
    ("maxwell", "5.0 5.2+ptx"),
    ("maxwell+tegra", "5.3"),
    ("pascal", "6.0 6.1+ptx"),
    ("volta", "7.0+ptx"),
    ("volta+tegra", "7.2"),
    ("turing", "7.5+ptx"),
    ("ampere", "8.0 8.6+ptx"),
    ("ampere+tegra", "8.7"),
    ("ada", "8.9+ptx"),
    ("hopper", "9.0+ptx"),
    ("blackwell", "10.0 10.3 12.0 12.1+ptx"),
    ("blackwell+tegra", "11.0"),
    ("rubin", "10.7+ptx"),
    ("auto", "native"),
    ("common", "all-major"),
];

/// One entry of a list of targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ListEntry {
    One(ArchRequest),
    /// A GPU of this compute capability.
    Gpu(Arch),
    All,
    AllMajor,
    Native,
}

/// One compute capability, and the code that is asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ArchRequest {
    pub(super) arch: Arch,
    pub(super) form: Form,
}

impl ArchRequest {
    /// Whether it chooses neither a suffix nor a form.
    pub(super) fn is_bare_number(self) -> bool {
        self.form == Form::Auto && self.arch.suffix() == Suffix::Plain
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Machine code, and PTX if some GPUs would otherwise have no code.
    Auto,
    MachineOnly,
    PtxOnly,
    Both,
}

/// What may stand before and after a compute capability. The first pair that fits counts.
const AFFIXES: [(&str, &str, Form); 5] = [
    ("", "+ptx", Form::Both),
    ("", "-real", Form::MachineOnly),
    ("", "-virtual", Form::PtxOnly),
    ("compute_", "", Form::PtxOnly),
    ("", "", Form::Auto),
];

/// Reads entries that commas, semicolons or spaces separate. `origin` says where they stand.
pub(super) fn parse_list(text: &str, origin: &str) -> Result<Vec<ListEntry>> {
    let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
    let mut entries = Vec::new();
    for word in text.split(is_separator).filter(|word| !word.is_empty()) {
        let lowercase = word.to_ascii_lowercase();
        let is_named = |(name, _): &&(&str, &str)| *name == lowercase.trim_end_matches("+ptx");
        if origin == PYTORCH_VARIABLE
            && let Some((_, list)) = PYTORCH_NAMES.iter().find(is_named)
        {
            entries.extend(parse_list(list, origin)?);
            continue;
        }
        let entry = parse_entry(&lowercase).ok_or_else(|| {
            ErrorKind::Target.with(format!(
                "unknown target `{word}` in {origin}; write it like 80, 8.6, sm_90a, 100f, \
                 compute_80, 8.6+PTX, 80-real, 80-virtual, all, all-major or native"
            ))
        })?;
        entries.push(entry);
    }
    if entries.is_empty() {
        return Err(
            ErrorKind::Target.with(format!("{origin} lists no target; name one, such as 80"))
        );
    }
    Ok(entries)
}

/// The entries that a method of `Build` was given, as one list.
pub(super) fn join_list(entries: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(entries.into_iter().map(|entry| entry.as_ref().to_owned())).join(",")
}

fn parse_entry(word: &str) -> Option<ListEntry> {
    let (arch, form) = match word {
        "all" => return Some(ListEntry::All),
        "all-major" => return Some(ListEntry::AllMajor),
        "native" => return Some(ListEntry::Native),
        _ => AFFIXES.iter().find_map(|&(prefix, suffix, form)| {
            Some((word.strip_prefix(prefix)?.strip_suffix(suffix)?, form))
        })?,
    };
    let arch = arch.parse().ok()?;
    Some(ListEntry::One(ArchRequest { arch, form }))
}
