//! The headers that stand in for NVIDIA's on the CPU.

use crate::{
    error::Result,
    exec::{Script, files},
};
use ptx_toolkit::Key;
use std::path::PathBuf;

struct Header {
    name: &'static str,
    text: &'static str,
}

macro_rules! header {
    ($name:literal) => {
        Header {
            name: $name,
            text: include_str!(concat!("../../include/", $name)),
        }
    };
}

/// The header that is included before every source, as nvcc includes `cuda_runtime.h`.
pub(super) const PRELUDE: &str = "ptx_cpu.h";

const OURS: [Header; 8] = [
    header!("assert.h"),
    header!("ptx_cpu.h"),
    header!("ptx_cpu_atomics.h"),
    header!("ptx_cpu_block.h"),
    header!("ptx_cpu_floats.h"),
    header!("ptx_cpu_math.h"),
    header!("ptx_cpu_sync.h"),
    header!("ptx_cpu_vectors.h"),
];

/// NVIDIA's headers for small floating-point types, which one of ours replaces.
const FLOAT_HEADERS: [&str; 3] = ["cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h"];

/// Including these is harmless. Using what they would declare is reported by name.
const EMPTY_HEADERS: [&str; 9] = [
    "cooperative_groups.h",
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "mma.h",
    "vector_functions.h",
    "vector_types.h",
];

fn all() -> impl Iterator<Item = Header> {
    let floats = FLOAT_HEADERS.map(|name| Header {
        name,
        text: "#include \"ptx_cpu_floats.h\"\n",
    });
    let empty = EMPTY_HEADERS.map(|name| Header { name, text: "" });
    OURS.into_iter().chain(floats).chain(empty)
}

/// Covers the headers' text.
pub(super) fn key() -> Key {
    let mut key = Key::for_purpose("cpu headers");
    for header in all() {
        key = key.add(header.name).add(header.text);
    }
    key.finish()
}

/// Writes the headers, and returns their directory.
pub(super) fn write(script: &Script) -> Result<PathBuf> {
    let dir = script.dir().join("cpu-include");
    files::create_dir(&dir)?;
    for header in all() {
        files::write_if_changed(&dir.join(header.name), header.text)?;
    }
    Ok(dir)
}
