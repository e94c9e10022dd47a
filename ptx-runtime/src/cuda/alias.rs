//! Gives a shared library a second name, for the rest of the process.
//!
//! cudarc asks the loader for `libcuda.so`, and takes the toolkit's stub if that is all that has
//! this name. But the loader looks among the loaded libraries first, and a symbol is also sought in
//! a library's dependencies. So an empty library with that name, which depends on the driver, leads
//! cudarc to the driver.

use libloading::Library;
use std::{env, fs, io::Read, io::Write, process};

const HEADER_LEN: u64 = 64;
const SEGMENT_HEADER_LEN: u64 = 56;
const SEGMENT_COUNT: u64 = 3;
const DYNAMIC_ENTRY_LEN: u64 = 16;
const DYNAMIC_ENTRY_COUNT: u64 = 7;
const SYMBOL_LEN: u64 = 24;
/// It is a multiple of every size that a page can have.
const SEGMENT_ALIGNMENT: u64 = 1 << 16;

// The values of ELF's fields, by their names in elf.h.
const ET_DYN: u16 = 3;
const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_STACK: u32 = 0x6474_e551;
const PF_READ_WRITE: u32 = 6;
const DT_NULL: u64 = 0;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_STRSZ: u64 = 10;
const DT_SYMENT: u64 = 11;
const DT_SONAME: u64 = 14;

/// Makes `alias` lead to the library `original`. It gives nothing where the system forbids that.
pub(super) fn load_alias(alias: &str, original: &str) -> Option<Library> {
    // The program's own header says what machine a library must be for.
    let mut own_header = [0; HEADER_LEN as usize];
    let mut program = fs::File::open("/proc/self/exe").ok()?;
    program.read_exact(&mut own_header).ok()?;

    let thread = std::thread::current().id();
    let path = env::temp_dir().join(format!("ptx-{}-{thread:?}-{alias}", process::id()));
    let mut file = fs::File::create_new(&path).ok()?;
    let written = file.write_all(&empty_library(own_header, alias, original));
    // SAFETY: the library has no code, and the driver's initialisers have no preconditions.
    let library = written
        .ok()
        .and_then(|()| unsafe { Library::new(&path) }.ok());
    let _ = fs::remove_file(path);
    library
}

/// A 64-bit ELF file that has only a name and one dependency.
fn empty_library(model: [u8; HEADER_LEN as usize], name: &str, dependency: &str) -> Vec<u8> {
    let strings = format!("\0{name}\0{dependency}\0");
    let dynamic_offset = HEADER_LEN + SEGMENT_COUNT * SEGMENT_HEADER_LEN;
    let dynamic_len = DYNAMIC_ENTRY_COUNT * DYNAMIC_ENTRY_LEN;
    let symbols_offset = dynamic_offset + dynamic_len;
    let strings_offset = symbols_offset + SYMBOL_LEN;
    let file_len = strings_offset + strings.len() as u64;

    // The identification, the machine, the flags and the headers' sizes stay the model's.
    let mut file = model.to_vec();
    file[16..18].copy_from_slice(&ET_DYN.to_ne_bytes()); // e_type
    file[24..32].fill(0); // e_entry
    file[32..40].copy_from_slice(&HEADER_LEN.to_ne_bytes()); // e_phoff
    file[40..48].fill(0); // e_shoff
    file[56..58].copy_from_slice(&(SEGMENT_COUNT as u16).to_ne_bytes()); // e_phnum
    file[60..64].fill(0); // e_shnum and e_shstrndx

    let mut add_segment = |kind: u32, offset: u64, len: u64, alignment: u64| {
        file.extend(kind.to_ne_bytes());
        file.extend(PF_READ_WRITE.to_ne_bytes());
        // A segment has the same place and size in memory as in the file.
        for field in [offset, offset, offset, len, len, alignment] {
            file.extend(field.to_ne_bytes());
        }
    };
    add_segment(PT_LOAD, 0, file_len, SEGMENT_ALIGNMENT);
    add_segment(PT_DYNAMIC, dynamic_offset, dynamic_len, 8);
    // Without this one, the loader would make the stack executable.
    add_segment(PT_GNU_STACK, 0, 0, 0);

    let entries: [[u64; 2]; DYNAMIC_ENTRY_COUNT as usize] = [
        [DT_SONAME, 1],
        [DT_NEEDED, name.len() as u64 + 2],
        [DT_STRTAB, strings_offset],
        [DT_STRSZ, strings.len() as u64],
        [DT_SYMTAB, symbols_offset],
        [DT_SYMENT, SYMBOL_LEN],
        [DT_NULL, 0],
    ];
    file.extend(
        entries
            .as_flattened()
            .iter()
            .flat_map(|word| word.to_ne_bytes()),
    );
    file.extend([0; SYMBOL_LEN as usize]);
    file.extend(strings.bytes());
    file
}
