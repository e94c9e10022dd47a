//! Passes the host code's calls that put work on a stream through the glue.
//!
//! The CUDA runtime forgets a refused launch once the launcher has asked for the error. And during
//! a graph capture it runs at once what is put on any other stream. So each of these functions is
//! renamed, in the toolkit's headers too, to one that tells the glue. Toolkits add such functions
//! and change their parameters, so they are read from the header.

use crate::cpp::{contains_any, find_all};
use ptx_manifest::{HostCode, decode_text};
use std::fmt::Write;

/// How the names of those functions start.
#[rustfmt::skip]
const PUTS_WORK: [&str; 7] = [
    "__cudaLaunch", "cudaLaunch", "cudaGraphLaunch", "cudaStreamAddCallback",
    "cudaMemcpy", "cudaMemset", "cudaMemDiscard",
];

/// `cuda_runtime_api.h` declares them between these two, where no function of the user's can be.
const FIRST_IN_HEADER: &str = "cudaDeviceReset";
const LATE_IN_HEADER: &str = "cudaGetExportTable";

/// A function of the CUDA runtime.
struct Call<'a> {
    /// With `--default-stream=per-thread`, the toolkit's headers give most an ending.
    symbol: &'a str,
    /// The type and name of each.
    parameters: Vec<&'a str>,
}

/// The C++ that goes around a file's host code.
#[derive(Default)]
pub(super) struct Interception {
    pub(super) renames: String,
    /// They are inline, so only those that the file calls cost anything.
    pub(super) definitions: String,
}

pub(super) fn intercept(host_code: &[u8], code: &HostCode) -> Interception {
    // A plain C++ file need not include the runtime's header.
    let Some(declarations) = declarations(host_code) else {
        return Interception::default();
    };
    let prefix = &code.prefix;
    let mut renames = String::new();
    // The assembly has even a plain file bring in the glue, which checks the runtime's version.
    let mut definitions = format!(
        "#ifndef _MSC_VER\n__asm__(\".globl {prefix}_admit\");\n#endif\n\
         extern \"C\" {{\n\
         cudaError_t {prefix}_admit(cudaStream_t stream, bool is_per_thread);\n\
         cudaError_t {prefix}_launched(cudaError_t status);\n"
    );
    for call in declarations.split(';').filter_map(Call::parse) {
        let symbol = call.symbol;
        let _ = writeln!(renames, "#define {symbol} {prefix}_{symbol}");
        definitions += &call.definition(prefix);
    }
    Interception {
        renames,
        definitions: definitions + "}\n",
    }
}

/// The runtime's declarations, on one line.
fn declarations(host_code: &[u8]) -> Option<String> {
    let (earlier, header) = host_code.split_at(find_all(host_code, FIRST_IN_HEADER).next()?);
    let header = decode_text(&header[..find_all(header, LATE_IN_HEADER).next()?]);
    let lines = header.lines().filter(|line| !line.starts_with('#'));
    let mut text = Vec::from_iter(lines).join(" ");
    // In CUDA files an earlier header defines this one, as a call of the other.
    if contains_any(earlier, &["cudaGraphLaunch_ptsz"]) {
        text = text.replace("cudaGraphLaunch_ptsz", "cudaGraphLaunch");
    }
    // With newer toolkits `<<<…>>>` becomes this one, which is in another header.
    let ending = if text.contains("_ptsz") { "_ptsz" } else { "" };
    Some(format!(
        "{text}; cudaError_t __cudaLaunchKernel{ending}(struct CUkern_st* kernel, dim3 grid, \
         dim3 block, void** arguments, size_t shared, cudaStream_t stream)"
    ))
}

impl<'a> Call<'a> {
    /// The function that is declared, if it puts work on a stream.
    fn parse(declaration: &'a str) -> Option<Self> {
        let (head, rest) = declaration.split_once("cudaError_t")?.1.split_once('(')?;
        let symbol = head.split_whitespace().last()?;
        PUTS_WORK.iter().find(|start| symbol.starts_with(*start))?;
        let parameters = rest.split_once(')')?.0.split(',');
        let without_defaults = parameters.filter_map(|parameter| parameter.split('=').next());
        Some(Self {
            symbol,
            parameters: without_defaults.map(str::trim).collect(),
        })
    }

    /// The function that stands in for it.
    fn definition(&self, prefix: &str) -> String {
        let symbol = self.symbol;
        let mut names = Vec::new();
        let mut stream = String::from("nullptr");
        for parameter in &self.parameters {
            let name = parameter.rsplit([' ', '*']).next().unwrap_or_default();
            if parameter.contains("cudaStream_t") {
                stream = name.into();
            } else if parameter.contains("cudaLaunchConfig_t") {
                stream = format!("{name} ? {name}->stream : nullptr");
            }
            names.push(name);
        }
        let parameters = self.parameters.join(", ");
        let is_per_thread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
        let mut real_call = format!("{symbol}({})", names.join(", "));
        if symbol.contains("Kernel") {
            real_call = format!("{prefix}_launched({real_call})");
        }
        // After plain nvcc, the glue has the definitions of several files.
        format!(
            "#ifndef {prefix}_has_{symbol}\n#define {prefix}_has_{symbol}\n#undef {symbol}\n\
             cudaError_t {symbol}({parameters});\n\
             inline cudaError_t {prefix}_{symbol}({parameters}) {{\n\
             cudaError_t __refusal = {prefix}_admit({stream}, {is_per_thread});\n\
             return __refusal != cudaSuccess ? __refusal : {real_call};\n\
             }}\n#endif\n"
        )
    }
}
