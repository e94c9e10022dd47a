//! The global symbols of an object file for the host.

use ptx_manifest::decode_text;
use std::ffi::CStr;

/// How a 64-bit little-endian ELF file starts. CUDA has no other hosts but Windows.
const MAGIC: &[u8] = b"\x7fELF\x02\x01";

// The places of fields in the file's header, in a section's header and in a symbol.
const SECTIONS_OFFSET: usize = 0x28;
const SECTION_COUNT: usize = 0x3c;
const SECTION_BYTES: usize = 64;
const SECTION_TYPE: usize = 4;
const SECTION_OFFSET: usize = 24;
const SECTION_SIZE: usize = 32;
const SECTION_LINK: usize = 40;
const SECTION_INFO: usize = 44;
const SYMBOL_BYTES: usize = 24;
const SYMBOL_INFO: usize = 4;
const SYMBOL_SECTION: usize = 6;

const SHT_SYMTAB: usize = 2;
const STB_GLOBAL: u8 = 1;
const SHN_UNDEF: usize = 0;

/// Weak symbols are left out: they stand for inline functions, of which any copy will do.
#[derive(Default)]
pub(super) struct Symbols {
    pub(super) defined: Vec<String>,
    pub(super) undefined: Vec<String>,
}

impl Symbols {
    /// Adds those of an object, unless it has another format.
    pub(super) fn add(&mut self, object: &[u8]) -> Option<()> {
        object.strip_prefix(MAGIC)?;
        let headers = object.get(number(object, SECTIONS_OFFSET, 8)?..)?;
        // A count that does not fit the file's header stands in the first section's.
        let count = match number(object, SECTION_COUNT, 2)? {
            0 => number(headers, SECTION_SIZE, 8)?,
            count => count,
        };
        let headers = Vec::from_iter(headers.chunks_exact(SECTION_BYTES).take(count));
        let contents = |header: &[u8]| {
            let start = object.get(number(header, SECTION_OFFSET, 8)?..)?;
            start.get(..number(header, SECTION_SIZE, 8)?)
        };
        let is_table = |header: &&&[u8]| number(header, SECTION_TYPE, 4) == Some(SHT_SYMTAB);
        let table = headers.iter().rfind(is_table)?;
        let names = contents(headers.get(number(table, SECTION_LINK, 4)?)?)?;
        let local_count = number(table, SECTION_INFO, 4)?;

        for symbol in contents(table)?
            .chunks_exact(SYMBOL_BYTES)
            .skip(local_count)
        {
            if symbol[SYMBOL_INFO] >> 4 != STB_GLOBAL {
                continue;
            }
            let name = CStr::from_bytes_until_nul(names.get(number(symbol, 0, 4)?..)?).ok()?;
            let name = decode_text(name.to_bytes()).into_owned();
            match number(symbol, SYMBOL_SECTION, 2)? {
                SHN_UNDEF => self.undefined.push(name),
                _ => self.defined.push(name),
            }
        }
        Some(())
    }
}

/// The little-endian number of `len` bytes at `offset`.
fn number(bytes: &[u8], offset: usize, len: usize) -> Option<usize> {
    let mut word = [0; size_of::<u64>()];
    word[..len].copy_from_slice(bytes.get(offset..offset + len)?);
    u64::from_le_bytes(word).try_into().ok()
}
