//! Finds the corpus: the kernels of the published candle-kernels crate.

use std::{path::PathBuf, process::Command};

/// The modules that candle builds as PTX.
pub const MODULES: [&str; 11] = [
    "affine",
    "binary",
    "cast",
    "conv",
    "fill",
    "indexing",
    "quantized",
    "reduce",
    "sort",
    "ternary",
    "unary",
];

/// The flags that they need.
pub const FLAGS: [&str; 2] = ["-std=c++17", "--expt-relaxed-constexpr"];

/// The folder of their sources in Cargo's registry.
pub fn dir() -> PathBuf {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    let output = Command::new(env!("CARGO"))
        .args([
            "metadata",
            "--format-version=1",
            "--manifest-path",
            manifest,
        ])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "candle-kernels")
        .unwrap();
    PathBuf::from(package["manifest_path"].as_str().unwrap()).with_file_name("src")
}
