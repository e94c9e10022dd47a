//! The raw flags that a build passes to nvcc.

use crate::error::{Error, Result};

/// Options of nvcc that would undo our own.
struct Reserved {
    /// Their long and short names, without dashes and separated by spaces.
    names: &'static str,
    remedy: &'static str,
}

const RESERVED: [Reserved; 5] = [
    Reserved {
        names: "arch gpu-architecture code gpu-code gencode generate-code",
        remedy: "use `archs`",
    },
    Reserved {
        names: "ccbin compiler-bindir",
        remedy: "use `host_compiler`",
    },
    Reserved {
        names: "rdc relocatable-device-code dc device-c dlink device-link dlto lto dlink-time-opt",
        remedy: "use `relocatable` and `link_time_optimization`",
    },
    Reserved {
        names: "optf options-file",
        remedy: "pass its options one by one, so that changes are noticed",
    },
    Reserved {
        names: "o output-file odir output-directory c compile ptx cubin fatbin E preprocess \
                M MM MD MMD MF lib run",
        remedy: "drop it, as the build decides what is written",
    },
];

/// Refuses the flags that choose targets, outputs or tools, each with what to do instead.
pub(super) fn refuse_reserved(flags: &[String]) -> Result<()> {
    let mut previous = "";
    for flag in flags {
        if flag.starts_with('-') && !forwards_next_word(previous) {
            let name = flag
                .trim_start_matches('-')
                .split(['=', ' '])
                .next()
                .unwrap_or_default();
            let has_name =
                |reserved: &&Reserved| reserved.names.split(' ').any(|known| known == name);
            if let Some(Reserved { remedy, .. }) = RESERVED.iter().find(has_name) {
                return Err(Error::input(format!(
                    "the flag `{flag}` cannot be passed on: {remedy}"
                )));
            }
        }
        previous = flag;
    }
    Ok(())
}

/// The word after `-Xptxas`, `--compiler-options` and their like belongs to another tool.
fn forwards_next_word(flag: &str) -> bool {
    !flag.contains('=') && (flag.starts_with("-X") || flag.ends_with("-options"))
}

/// The flags that any C++ preprocessor takes, with their values.
pub(super) fn for_preprocessor(flags: &[String]) -> Vec<&str> {
    const OPTIONS: [&str; 3] = ["-I", "-D", "-U"];
    let mut chosen = Vec::new();
    let mut previous = "";
    for flag in flags {
        if OPTIONS.contains(&previous) || OPTIONS.iter().any(|option| flag.starts_with(option)) {
            chosen.push(flag.as_str());
        }
        previous = flag;
    }
    chosen
}
