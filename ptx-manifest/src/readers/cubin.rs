//! Kernels, parameter sizes and variables in a cubin, which is an ELF file.

use super::{Bytes, Contents, Entry, Slot, arch_from_number};
use crate::{Code, Suffix, Target};
use std::collections::HashMap;

const MACHINE_CUDA: u64 = 190;
const SECTION_SYMBOLS: u64 = 2;
const SYMBOL_OBJECT: u64 = 1;
const SYMBOL_IS_KERNEL: u64 = 0x10;
const INFO_REQUIRED_BLOCK: u8 = 0x10;
const INFO_PARAM: u8 = 0x17;
const INFO_LARGE_PARAM: u8 = 0x45;
const COMPAT_SPECIFIC: u8 = 9;

struct Section<'a> {
    name: &'a str,
    kind: u64,
    link: u64,
    data: Bytes<'a>,
}

/// Reads a cubin, and checks that all its parts lie inside `bytes`.
pub fn read(bytes: &[u8]) -> Result<Contents, String> {
    let file = Bytes(bytes);
    if !bytes.starts_with(b"\x7fELF\x02\x01") || file.number(18, 2)? != MACHINE_CUDA {
        return Err("it is not a 64-bit ELF file for CUDA".into());
    }
    file.slice(
        file.number(32, 8)?,
        file.number(54, 2)? * file.number(56, 2)?,
    )?;
    let sections = read_sections(file)?;
    let by_name: HashMap<_, _> = sections
        .iter()
        .map(|section| (section.name, section.data))
        .collect();
    let target = Target::new(
        read_arch(file, by_name.get(".nv.compat").copied())?,
        Code::Machine,
    );
    let mut contents = Contents {
        target,
        ptx_version: None,
        entries: vec![],
        globals: vec![],
    };

    let symbols = sections
        .iter()
        .find(|section| section.kind == SECTION_SYMBOLS);
    let symbols = symbols.ok_or("it has no symbol table")?;
    let names = sections
        .get(symbols.link as usize)
        .ok_or("it has no string table")?
        .data;
    for symbol in symbols.data.0.chunks_exact(24).map(Bytes) {
        let name = string_at(names, symbol.number(0, 4)?)?;
        let home = sections
            .get(symbol.number(6, 2)? as usize)
            .map_or("", |section| section.name);
        if symbol.number(5, 1)? & SYMBOL_IS_KERNEL != 0 && home.starts_with(".text") {
            let info = by_name.get(format!(".nv.info.{name}").as_str());
            let info = info.ok_or_else(|| format!("it does not describe the kernel `{name}`"))?;
            contents.entries.push(read_entry(name, *info)?);
        } else if symbol.number(4, 1)? & 0xf == SYMBOL_OBJECT
            && (home.starts_with(".nv.global") || home == ".nv.constant3")
        {
            contents.globals.push((
                name.into(),
                Slot {
                    size: symbol.number(16, 8)?,
                    align: None,
                },
            ));
        }
    }
    Ok(contents)
}

/// The bytes of each section that holds machine code, by the function's symbol.
pub fn machine_code(bytes: &[u8]) -> Result<Vec<(&str, &[u8])>, String> {
    let sections = read_sections(Bytes(bytes))?.into_iter();
    Ok(sections
        .filter_map(|section| Some((section.name.strip_prefix(".text.")?, section.data.0)))
        .collect())
}

fn read_sections(file: Bytes<'_>) -> Result<Vec<Section<'_>>, String> {
    let table = file.slice(file.number(40, 8)?, file.number(60, 2)? * 64)?;
    let data = |header: Bytes<'_>| file.slice(header.number(24, 8)?, header.number(32, 8)?);
    let names = data(table.slice(file.number(62, 2)? * 64, 64)?)?;
    let read = |header: Bytes<'_>| {
        let (name, kind) = (
            string_at(names, header.number(0, 4)?)?,
            header.number(4, 4)?,
        );
        // Zeroed memory takes no room in the file, and NVIDIA has section types of its own for it.
        let zeroed = kind == 8
            || [".nv.shared", ".nv.local", ".nv.merc"]
                .iter()
                .any(|p| name.starts_with(p));
        let data = if zeroed || name == ".nv.global" {
            Bytes(&[])
        } else {
            data(header)?
        };
        Ok(Section {
            name,
            kind,
            link: header.number(40, 4)?,
            data,
        })
    };
    table.0.chunks_exact(64).map(Bytes).map(read).collect()
}

fn string_at(table: Bytes<'_>, at: u64) -> Result<&str, String> {
    let text = table
        .0
        .get(at as usize..)
        .and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok());
    text.and_then(|text| text.to_str().ok())
        .ok_or_else(|| "a name in it is damaged".into())
}

fn read_arch(file: Bytes<'_>, compat: Option<Bytes<'_>>) -> Result<crate::Arch, String> {
    let flags = file.number(48, 4)?;
    let (number, mut specific) = match file.number(8, 1)? {
        ..=7 => (flags & 0xff, flags & 0x800 != 0),
        _ => (flags >> 8 & 0xff, flags & 0x8 != 0),
    };
    for (attribute, value) in attributes(compat.unwrap_or(Bytes(&[])))? {
        specific |= attribute == COMPAT_SPECIFIC && value.number(0, 1)? != 0;
    }
    arch_from_number(
        number,
        if specific {
            Suffix::Specific
        } else {
            Suffix::Plain
        },
    )
}

fn read_entry(symbol: &str, info: Bytes<'_>) -> Result<Entry, String> {
    let mut entry = Entry {
        symbol: symbol.into(),
        ..Entry::default()
    };
    let mut params = Vec::new();
    for (attribute, value) in attributes(info)? {
        match attribute {
            INFO_PARAM => params.push((value.number(4, 2)?, value.number(8, 4)? >> 18)),
            INFO_LARGE_PARAM => params.push((value.number(4, 2)?, value.number(8, 2)?)),
            INFO_REQUIRED_BLOCK => {
                let dimension = |index: u64| value.number(index * 4, 4).map(|size| size as u32);
                entry.required_block = Some([dimension(0)?, dimension(1)?, dimension(2)?]);
            }
            _ => {}
        }
    }
    params.sort_unstable();
    if !params
        .iter()
        .map(|param| param.0)
        .eq(0..params.len() as u64)
    {
        return Err(format!(
            "the parameters of `{symbol}` are not numbered in order"
        ));
    }
    entry.params = params
        .into_iter()
        .map(|(_, size)| Slot { size, align: None })
        .collect();
    Ok(entry)
}

/// Each record is a format, an attribute and two bytes: its value, or in format 4 its length.
fn attributes(section: Bytes<'_>) -> Result<Vec<(u8, Bytes<'_>)>, String> {
    let (mut records, mut at) = (Vec::new(), 0);
    while at < section.len() {
        let head = section.slice(at, 4)?;
        let len = if head.0[0] == 4 {
            head.number(2, 2)?
        } else {
            0
        };
        let value = if head.0[0] == 4 {
            section.slice(at + 4, len)?
        } else {
            head.slice(2, 2)?
        };
        records.push((head.0[1], value));
        at += 4 + len;
    }
    Ok(records)
}
