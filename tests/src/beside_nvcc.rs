//! Compares a fatbin's machine code and data with those that plain nvcc makes of the same source.

use crate::project::{Ran, nvcc};
use elf::{ElfBytes, abi::SHT_NOBITS, endian::LittleEndian};
use ptx_manifest::{Code, readers::fatbin};
use std::{collections::BTreeMap, fs, path::Path, process::Command};

/// How the names start of the sections that the GPU runs or reads.
const COMPARED: [&str; 5] = [
    ".text.",
    ".nv.constant",
    ".nv.global",
    ".nv.shared",
    ".nv.local",
];
/// What starts the names that nvcc makes from the source's absolute path.
const PRIVATE_NAMES: [&str; 3] = ["_GLOBAL__N_", "_INTERNAL_", "__nv_static_"];

/// What a comparison found.
#[derive(Debug, Default)]
pub struct Comparison {
    /// The functions of all targets that were compared.
    pub functions: usize,
    /// One line for each section that differs.
    pub differences: Vec<String>,
}

/// The plain targets of the toolkit, as numbers such as `80`.
pub fn plain_targets() -> Vec<String> {
    let listed = Ran::of(Command::new(nvcc()).arg("--list-gpu-code")).succeeds(&[]);
    let names = listed.split_whitespace();
    names.map(|name| name.replace("sm_", "")).collect()
}

/// The toolkit's targets that have this suffix. nvcc does not list them, so it is asked for each.
pub fn suffixed_targets(suffix: char) -> Vec<String> {
    let mut targets = Vec::from_iter(
        plain_targets()
            .iter()
            .map(|plain| format!("{plain}{suffix}")),
    );
    targets.retain(|target| {
        let arguments = ["--dryrun", "-cubin", &format!("-arch=sm_{target}"), "k.cu"];
        Ran::of(Command::new(nvcc()).args(arguments)).success
    });
    targets
}

/// The fatbin that one run of nvcc in `dir` writes.
pub fn nvcc_fatbin(dir: &Path, file: &Path, targets: &[String], flags: &[&str]) -> Vec<u8> {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("plain.fatbin");
    let mut command = Command::new(nvcc());
    command.current_dir(dir).args(["-fatbin", "--threads=0"]);
    for target in targets {
        command.arg(format!("-gencode=arch=compute_{target},code=sm_{target}"));
    }
    Ran::of(command.args(flags).arg(file).arg("-o").arg(&output)).succeeds(&[]);
    fs::read(output).unwrap()
}

/// Compares the machine code of each target in either fatbin.
pub fn compare(ours: &[u8], theirs: &[u8]) -> Comparison {
    let ours = sections(ours);
    let theirs = sections(theirs);
    let mut comparison = Comparison::default();
    for (name, contents) in &theirs {
        if name.contains(".text.") {
            comparison.functions += contents.len();
        }
        if ours.get(name) != Some(contents) {
            comparison.differences.push(format!("{name} differs"));
        }
    }
    for name in ours.keys().filter(|name| !theirs.contains_key(*name)) {
        comparison.differences.push(format!("{name} is only ours"));
    }
    comparison
}

/// The contents of the sections by their target and name. Private names are pooled.
fn sections(fatbin: &[u8]) -> BTreeMap<String, Vec<Vec<u8>>> {
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let images = fatbin::read(fatbin).unwrap().images;
    for image in images
        .iter()
        .filter(|image| image.target.code() == Code::Machine)
    {
        let bytes = image.unpack().unwrap().unwrap();
        let cubin = ElfBytes::<LittleEndian>::minimal_parse(&bytes).unwrap();
        let (headers, names) = cubin.section_headers_with_strtab().unwrap();
        for header in headers.unwrap() {
            let name = names.unwrap().get(header.sh_name as usize).unwrap();
            let Some(kind) = COMPARED.iter().find(|kind| name.starts_with(**kind)) else {
                continue;
            };
            let is_private = PRIVATE_NAMES.iter().any(|start| name.contains(start));
            let name = if is_private { kind } else { name };
            let takes_no_room = header.sh_type == SHT_NOBITS || name.starts_with(".nv.shared");
            let contents = if takes_no_room {
                header.sh_size.to_le_bytes().to_vec()
            } else {
                cubin.section_data(&header).unwrap().0.to_vec()
            };
            let pool = sections
                .entry(format!("{} {name}", image.target))
                .or_default();
            pool.push(contents);
            pool.sort();
        }
    }
    sections
}
