//! Warns where device code and Cargo's target would disagree on the C++ types.

use super::signatures::Abi;
use crate::exec::Script;

/// The architectures whose `char` is unsigned, except on Apple's systems and on Windows.
const UNSIGNED_CHAR: [&str; 5] = ["aarch64", "arm", "powerpc64", "riscv64", "s390x"];

/// Device code takes its ABI from the host compiler, which by default is this machine's.
pub(super) fn warn_of_other_abi(script: &Script, abi: Abi) {
    let target = Script::cargo_variable("TARGET");
    if target == Script::cargo_variable("HOST") {
        return;
    }
    let is_windows = target.contains("-windows");
    let has_unsigned_char = UNSIGNED_CHAR.iter().any(|arch| target.starts_with(arch))
        && !is_windows
        && !target.contains("-apple");
    let sign = |is_unsigned| if is_unsigned { "unsigned" } else { "signed" };
    let bits = |is_windows| if is_windows { 32 } else { 64 };
    let difference = if abi.unsigned_char != has_unsigned_char {
        format!(
            "`char` is {} in the kernels, but {}",
            sign(abi.unsigned_char),
            sign(has_unsigned_char)
        )
    } else if abi.microsoft != is_windows {
        format!(
            "`long` has {} bits in the kernels, but {}",
            bits(abi.microsoft),
            bits(is_windows)
        )
    } else {
        return;
    };
    script.warn(&format!(
        "{difference} on {target}, so they may not compute what a native build's would; \
         choose that target's C++ compiler with NVCC_CCBIN or `Build::host_compiler`"
    ));
}
