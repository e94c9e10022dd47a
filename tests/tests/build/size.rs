//! That a program holds only the modules that it uses.

use crate::*;
use elf::{ElfBytes, endian::LittleEndian};

#[test]
fn a_librarys_unused_modules_are_left_out_and_the_rest_are_where_cuobjdump_looks() {
    let program = fs::read(env!("CARGO_BIN_EXE_probe")).unwrap();
    let elf = ElfBytes::<LittleEndian>::minimal_parse(&program).unwrap();
    let header = elf.section_header_by_name(".nv_fatbin").unwrap().unwrap();
    let (section, _) = elf.section_data(&header).unwrap();

    let mut embedded = Vec::new();
    let mut bytes = 0;
    for built in Built::all_in(env!("OUT_DIR").as_ref()) {
        let code = &built.fatbin[..];
        if !code.is_empty() && section.windows(code.len()).any(|window| window == code) {
            embedded.push(built.module.name);
            bytes += code.len();
        }
    }
    assert_eq!(embedded, ["basics", "portable", "only_ampere"]);
    assert_eq!(section.len(), bytes);
}
