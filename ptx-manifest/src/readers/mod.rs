//! Readers of PTX, cubins and fatbins. They never trust a length or an offset in their input.

pub mod cubin;
pub mod fatbin;
pub mod ptx;

use crate::{Target, Version};

/// What one image tells of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    /// What it is compiled for.
    pub target: Target,
    /// The instruction set version, for PTX.
    pub ptx_version: Option<Version>,
    /// The kernels that it defines.
    pub entries: Vec<Entry>,
    /// The variables in global and constant memory that it defines.
    pub globals: Vec<(String, Slot)>,
}

/// A kernel in compiled code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Its symbol.
    pub symbol: String,
    /// The line that it starts on, for PTX.
    pub line: Option<u32>,
    /// Its parameters.
    pub params: Vec<Slot>,
    /// The only block size that it can be launched with.
    pub required_block: Option<[u32; 3]>,
    /// The most threads that its launch bounds allow in a block, for PTX.
    pub max_threads: Option<u32>,
    /// The names of its PTX directives, such as `.maxntid`.
    pub directives: Vec<String>,
}

/// The room that a parameter or variable takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The size in bytes.
    pub size: u64,
    /// The alignment in bytes; cubins do not record it.
    pub align: Option<u64>,
}

/// Bounds-checked little-endian reads.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    fn slice(self, at: u64, len: u64) -> Result<Bytes<'a>, String> {
        let range = || Some(usize::try_from(at).ok()?..usize::try_from(at.checked_add(len)?).ok()?);
        range()
            .and_then(|range| self.0.get(range))
            .map(Bytes)
            .ok_or_else(|| {
                format!(
                    "it is truncated: {len} bytes are expected at offset {at} of {}",
                    self.0.len()
                )
            })
    }

    fn number(self, at: u64, len: u64) -> Result<u64, String> {
        Ok(self
            .slice(at, len)?
            .0
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    fn len(self) -> u64 {
        self.0.len() as u64
    }
}

fn arch_from_number(number: u64, suffix: crate::Suffix) -> Result<crate::Arch, String> {
    let arch: crate::Arch = number
        .to_string()
        .parse()
        .map_err(|_| format!("it names the architecture {number}"))?;
    Ok(arch.with_suffix(suffix))
}
