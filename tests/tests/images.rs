//! Cubins whose headers point outside the file. The driver takes no length, so it would read on.

use ptx_manifest::readers::fatbin;
use ptx_runtime::{Code, dynamic::Image};

const FOUR_GIB: u64 = 4 << 30;

// Offsets in ELF's file header, section headers and program headers.
const E_PHOFF: usize = 32;
const E_SHOFF: usize = 40;
const E_PHENTSIZE: usize = 54;
const E_PHNUM: usize = 56;
const E_SHENTSIZE: usize = 58;
const E_SHNUM: usize = 60;
const SH_TYPE: usize = 4;
const SH_SIZE: usize = 32;
const P_OFFSET: usize = 8;
const P_FILESZ: usize = 32;
const SHT_PROGBITS: u32 = 1;

/// A real cubin, with kernels that have shared memory.
fn cubin() -> Vec<u8> {
    let module = ptx_tests::kernels::features::SUM_SHARED.module();
    let images = fatbin::read(module.as_bytes()).unwrap().images;
    let image = images
        .iter()
        .find(|image| image.target.code() == Code::Machine);
    let cubin = image.unwrap().unpack().unwrap().unwrap().into_owned();
    assert!(Image::from_cubin(&cubin).is_ok());
    cubin
}

/// Where each header of a table starts, given the fields that describe the table.
fn headers(cubin: &[u8], offset: usize, size: usize, count: usize) -> Vec<usize> {
    let short = |at: usize| usize::from(u16::from_le_bytes([cubin[at], cubin[at + 1]]));
    let start = usize::from_le_bytes(cubin[offset..][..8].try_into().unwrap());
    assert!(short(count) > 0);
    (0..short(count))
        .map(|index| start + index * short(size))
        .collect()
}

fn with(cubin: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut changed = cubin.to_vec();
    changed[offset..][..bytes.len()].copy_from_slice(bytes);
    changed
}

#[test]
fn a_segment_must_lie_inside_the_file() {
    let cubin = cubin();
    for header in headers(&cubin, E_PHOFF, E_PHENTSIZE, E_PHNUM) {
        for field in [P_OFFSET, P_FILESZ] {
            let damaged = with(&cubin, header + field, &FOUR_GIB.to_le_bytes());
            assert!(Image::from_cubin(&damaged).is_err());
        }
    }
}

#[test]
fn a_section_with_bytes_must_lie_inside_the_file_whatever_its_name() {
    let cubin = cubin();
    for header in headers(&cubin, E_SHOFF, E_SHENTSIZE, E_SHNUM) {
        let with_bytes = with(&cubin, header + SH_TYPE, &SHT_PROGBITS.to_le_bytes());
        let damaged = with(&with_bytes, header + SH_SIZE, &FOUR_GIB.to_le_bytes());
        assert!(Image::from_cubin(&damaged).is_err());
    }
}

#[test]
fn headers_must_have_their_usual_size() {
    let cubin = cubin();
    for field in [E_PHENTSIZE, E_SHENTSIZE] {
        assert!(Image::from_cubin(&with(&cubin, field, &u16::MAX.to_le_bytes())).is_err());
    }
}
