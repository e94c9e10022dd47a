//! Remedies for the failures that people meet most.

use ptx_toolkit::Addition;

const CHOOSE_HOST: &str =
    "with NVCC_CCBIN (for example NVCC_CCBIN=g++-13) or `Build::host_compiler`";
const FETCH_ONE: &str = "PTX_FETCH_TOOLKIT=13 with PTX_TOOLKIT_SEARCH=0 downloads one that fits";
const OWN_HEADER: &str = "add a directory of your own headers with `Build::include`, \
    or those of a dependency with `Build::include_dep`";

/// A tool's messages, followed by a hint if the failure is a known one.
pub(in crate::cuda) fn with_hint(log: &str) -> String {
    let log = log.trim_end();
    match hint(log) {
        Some(hint) => format!("{log}\n\nhint: {hint}"),
        None => log.into(),
    }
}

fn hint(log: &str) -> Option<String> {
    let has = |text: &str| log.contains(text);
    let has_any = |texts: &[&str]| texts.iter().any(|text| log.contains(text));
    let is_too_new = has_any(&[
        "unsupported GNU version",
        "unsupported clang version",
        "unsupported Microsoft Visual Studio",
    ]);
    let is_32_bit = has_any(&[
        "Host compiler targets unsupported OS",
        "ACCESS_VIOLATION",
        "asm operand type size(8)",
    ]);
    // Newer glibc has these functions too: https://github.com/NVIDIA/cuda-samples/issues/378
    let names_math = has_any(&["\"sinpi", "\"cospi", "\"rsqrt"]);
    let lacks_cc1plus = has("cannot execute") && has("cc1plus");

    let remedy = if is_too_new {
        &format!(
            "the host compiler is too new for this toolkit; \
             choose an older one {CHOOSE_HOST}, or use a newer toolkit. \
             CUDA 13.4 takes GCC 16, Clang 22 and Visual Studio 2026; {FETCH_ONE}"
        )
    } else if has("exception specification is incompatible") && names_math {
        &format!("this toolkit is too old for this glibc; use CUDA 13.2 or later. {FETCH_ONE}")
    } else if has("nvcc fatal") && has("Ofast-compile") {
        "fast compilation needs CUDA 12.9; PTX_FAST_COMPILE=0 turns it off"
    } else if has("Cannot find compiler 'cl.exe'") {
        "install Visual Studio's \"Desktop development with C++\" workload, which has cl.exe"
    } else if is_32_bit {
        &format!("this looks like the 32-bit cl.exe; choose the one in Hostx64\\x64 {CHOOSE_HOST}")
    } else if has("Failed to preprocess host compiler properties") || lacks_cc1plus {
        &format!("nvcc needs a C++ compiler; install g++, or choose one {CHOOSE_HOST}")
    } else if has_any(&["requires .target sm_", "not supported on .target"]) {
        "the code needs a newer target; skip the older ones with `Build::min_arch`"
    } else if has("Unresolved extern function") && has("nvlink fatal") {
        "link-time optimisation does not reach code in libraries, such as the device runtime \
         that a kernel needs to launch another; turn `link_time_optimization` off"
    } else if has(".cudafe1.stub.c:") && has("error: ") {
        "nvcc compiles host code without `__CUDA_ARCH__`, and every kernel and variable must \
         be declared there too; put the `#if` inside the kernel's body, or move the file to a \
         `Build` without launchers"
    } else if has("Unresolved extern function") {
        "to call device code in another file, link the files with `Build::relocatable(true)`"
    } else {
        return log.lines().find_map(for_missing_header);
    };
    Some(remedy.into())
}

/// GCC, Clang and MSVC each have their own words for it.
fn for_missing_header(line: &str) -> Option<String> {
    let complaints = ["No such file or directory", "file not found"];
    if !complaints.iter().any(|complaint| line.contains(complaint)) {
        return None;
    }
    let (_, complaint) = line.split_once(" error")?;
    complaint.split([' ', ':', '\'']).find_map(|word| {
        if word.starts_with("cutlass/") || word.starts_with("cute/") {
            return Some(
                "this header is CUTLASS's; add `.cutlass(\"4.2\")` to the `Build`, \
                or name a version that has it"
                    .into(),
            );
        }
        let Some(name) = Addition::with_header(word).map(Addition::name) else {
            let is_header = [".h", ".cuh", ".hpp"].iter().any(|end| word.ends_with(end));
            return is_header.then(|| OWN_HEADER.into());
        };
        Some(format!(
            "to add {word} to a downloaded toolkit, run `cargo ptx install --{name}`; \
             for any other toolkit, install that library's development package"
        ))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn known_failures_get_their_remedy() {
        for (log, remedy) in [
            (
                "#error -- unsupported GNU version! gcc versions later than 13 are not supported!",
                "NVCC_CCBIN",
            ),
            (
                "error: exception specification is incompatible with that of previous function \"cospi\"",
                "glibc",
            ),
            (
                "nvcc fatal   : Cannot find compiler 'cl.exe' in PATH",
                "Visual Studio",
            ),
            (
                "nvcc fatal   : Host compiler targets unsupported OS.",
                "32-bit",
            ),
            (
                "k.cu:1:10: fatal error: cublas_v2.h: No such file or directory",
                "`cargo ptx install --cublas`",
            ),
            (
                "k.cu:1:10: fatal error: 'curand_kernel.h' file not found",
                "`cargo ptx install --curand`",
            ),
            (
                "k.cu(1): fatal error C1083: Cannot open include file: 'cuda_profiler_api.h': \
                 No such file or directory",
                "`cargo ptx install --profiler`",
            ),
            (
                "k.cu:1:10: fatal error: cute/tensor.hpp: No such file or directory",
                ".cutlass(",
            ),
            (
                "k.cu:1:10: fatal error: field.cuh: No such file or directory",
                "`Build::include_dep`",
            ),
        ] {
            let explained = super::with_hint(log);
            assert!(
                explained.starts_with(log) && explained[log.len()..].contains(remedy),
                "{explained}"
            );
        }
        assert_eq!(super::with_hint("k.cu(1): error: x\n"), "k.cu(1): error: x");
    }
}
