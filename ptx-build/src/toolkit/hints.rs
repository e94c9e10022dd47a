//! Remedies for the failures that people meet most.

const CHOOSE_HOST: &str =
    "with NVCC_CCBIN (for example NVCC_CCBIN=g++-13) or `Build::host_compiler`";

/// A tool's output, followed by a hint if the failure is a known one.
pub(crate) fn explain(log: &str) -> String {
    let has = |text: &str| log.contains(text);
    let hint = if has("unsupported GNU version")
        || has("unsupported clang version")
        || has("unsupported Microsoft Visual Studio")
    {
        format!(
            "the host compiler is too new for this toolkit; choose an older one {CHOOSE_HOST}, or use a newer toolkit"
        )
    } else if has("exception specification is incompatible")
        && (has("\"sinpi") || has("\"cospi") || has("\"rsqrt"))
    {
        "this glibc declares math functions that this toolkit declares differently; use a newer toolkit".into()
    } else if has("Cannot find compiler 'cl.exe'") {
        "install Visual Studio's \"Desktop development with C++\" workload, which has cl.exe".into()
    } else if has("Host compiler targets unsupported OS")
        || has("ACCESS_VIOLATION")
        || has("asm operand type size(8)")
    {
        format!("this looks like the 32-bit cl.exe; choose the one in Hostx64\\x64 {CHOOSE_HOST}")
    } else if has("Failed to preprocess host compiler properties")
        || has("cannot execute") && has("cc1plus")
    {
        format!("nvcc needs a C++ compiler; install g++, or choose one {CHOOSE_HOST}")
    } else if has("requires .target sm_") || has("not supported on .target") {
        "the code needs a newer target; keep it off this one with `Build::min_arch`".into()
    } else if has("Unresolved extern function") {
        "to call device code in another file, link the files with `Build::relocatable(true)`".into()
    } else {
        return log.trim_end().into();
    };
    format!("{}\n\nhint: {hint}", log.trim_end())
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
        ] {
            let explained = super::explain(log);
            assert!(
                explained.starts_with(log) && explained[log.len()..].contains(remedy),
                "{explained}"
            );
        }
        assert_eq!(super::explain("k.cu(1): error: x\n"), "k.cu(1): error: x");
    }
}
