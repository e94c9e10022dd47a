//! The report of `cargo ptx inspect --json`. Scripts read its keys, so they must not change.

use crate::{modules::BuiltModule, report};
use ptx_manifest::{Arch, Json, Kernel, Launcher};
use serde_json::{Value, json};

pub(super) fn print(modules: &[BuiltModule], compile_commands: Option<String>, gpu: Option<Arch>) {
    report::print_json(&json!({
        "modules": Value::from_iter(modules.iter().map(|built| describe_module(built, gpu))),
        "compile_commands": compile_commands,
    }));
}

fn describe_module(built: &BuiltModule, gpu: Option<Arch>) -> Value {
    let fatbin = built.module.fatbin.as_ref();
    let target_for_gpu = gpu.and_then(|gpu| built.target_for(gpu));
    json!({
        "name": built.module.name,
        "targets": Value::from_iter(built.module.targets().iter().map(ToString::to_string)),
        "bytes": fatbin.map_or(0, |fatbin| fatbin.size),
        "min_driver": built.min_driver(gpu).map(|version| version.to_string()),
        "target_for_card": target_for_gpu.map(|target| target.to_string()),
        "kernels": Value::from_iter(built.interface.kernels.iter().map(describe_kernel)),
        "launchers": Value::from_iter(built.interface.launchers.iter().map(describe_launcher)),
    })
}

fn describe_kernel(kernel: &Kernel) -> Value {
    json!({
        "name": kernel.item.name,
        "symbol": kernel.item.symbol,
        "signature": kernel.signature(),
        "location": kernel.item.location.as_ref().map(ToString::to_string),
        "archs": as_stored(&kernel.item.archs),
        "resources": as_stored(&kernel.resources),
        "problem": as_stored(&kernel.item.problem),
    })
}

fn describe_launcher(launcher: &Launcher) -> Value {
    json!({
        "name": launcher.item.name,
        "signature": launcher.signature(),
        "location": launcher.item.location.as_ref().map(ToString::to_string),
        "problem": as_stored(&launcher.item.problem),
    })
}

/// The value in the form that an interface's file has.
fn as_stored(value: &impl Json) -> Value {
    serde_json::from_slice(&value.to_json()).expect("`to_json` writes JSON")
}
