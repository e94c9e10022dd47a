//! Passes the host code's calls that put work on a stream through the glue.
//!
//! The CUDA runtime forgets a refused launch once the launcher has asked for the error. And during
//! a graph capture it runs at once what is put on any other stream. So each of these functions is
//! renamed, in the toolkit's headers too, to one that tells the glue.

use crate::cpp::find_all;
use ptx_manifest::HostCode;
use std::fmt::Write;

/// A function of the CUDA runtime.
struct Call {
    name: &'static str,
    /// The types of its parameters, without a stream.
    parameters: &'static str,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Its last parameter is the stream.
    Launch,
    /// Its first parameter points to a configuration that has the stream.
    ConfiguredLaunch,
    /// It uses the default stream, and has a form with `Async` and a stream.
    Memory,
}

const fn call(kind: Kind, name: &'static str, parameters: &'static str) -> Call {
    Call {
        name,
        parameters,
        kind,
    }
}

#[rustfmt::skip]
const CALLS: [Call; 12] = [
    // `<<<…>>>` becomes one of the first two, depending on the toolkit.
    call(Kind::Launch, "__cudaLaunchKernel", "struct CUkern_st*, dim3, dim3, void**, size_t"),
    call(Kind::Launch, "cudaLaunchKernel", "const void*, dim3, dim3, void**, size_t"),
    call(Kind::Launch, "cudaLaunchCooperativeKernel", "const void*, dim3, dim3, void**, size_t"),
    call(Kind::ConfiguredLaunch, "cudaLaunchKernelExC", "const cudaLaunchConfig_t*, const void*, void**"),
    call(Kind::Memory, "cudaMemset", "void*, int, size_t"),
    call(Kind::Memory, "cudaMemset2D", "void*, size_t, int, size_t, size_t"),
    call(Kind::Memory, "cudaMemset3D", "cudaPitchedPtr, int, cudaExtent"),
    call(Kind::Memory, "cudaMemcpy", "void*, const void*, size_t, cudaMemcpyKind"),
    call(Kind::Memory, "cudaMemcpy2D", "void*, size_t, const void*, size_t, size_t, size_t, cudaMemcpyKind"),
    call(Kind::Memory, "cudaMemcpy3D", "const cudaMemcpy3DParms*"),
    call(Kind::Memory, "cudaMemcpyToSymbol", "const void*, const void*, size_t, size_t, cudaMemcpyKind"),
    call(Kind::Memory, "cudaMemcpyFromSymbol", "void*, const void*, size_t, size_t, cudaMemcpyKind"),
];

/// The C++ that goes around a file's host code.
#[derive(Default)]
pub(super) struct Interception {
    pub(super) renames: String,
    /// They are inline, so only those that the file calls cost anything.
    pub(super) definitions: String,
}

pub(super) fn intercept(host_code: &[u8], code: &HostCode) -> Interception {
    // A plain C++ file need not include the runtime's header.
    let Some(first) = find_all(host_code, "cudaMemsetAsync").next() else {
        return Interception::default();
    };
    // With `--default-stream=per-thread`, the toolkit's headers give the functions other symbols.
    let is_per_thread = host_code[first..].starts_with(b"cudaMemsetAsync_ptsz");
    let prefix = &code.prefix;
    let mut renames = String::new();
    // The assembly has even a plain file bring in the glue, which checks the runtime's version.
    let mut definitions = format!(
        "#ifndef _MSC_VER\n__asm__(\".globl {prefix}_admit\");\n#endif\n\
         extern \"C\" {{\n\
         cudaError_t {prefix}_admit(cudaStream_t stream, bool is_per_thread);\n\
         cudaError_t {prefix}_launched(cudaError_t status);\n"
    );
    let [with_stream, without_stream] = if is_per_thread {
        ["_ptsz", "_ptds"]
    } else {
        [""; 2]
    };
    for call in &CALLS {
        let mut add = |ending: &str, takes_stream| {
            let symbol = format!("{}{ending}", call.name);
            let _ = writeln!(renames, "#define {symbol} {prefix}_{symbol}");
            definitions += &call.definition(&symbol, takes_stream, prefix, is_per_thread);
        };
        if call.kind == Kind::Memory {
            add(without_stream, false);
            add(&format!("Async{with_stream}"), true);
        } else {
            add(with_stream, call.kind == Kind::Launch);
        }
    }
    Interception {
        renames,
        definitions: definitions + "}\n",
    }
}

impl Call {
    /// The function that stands in for one of its symbols.
    fn definition(
        &self,
        symbol: &str,
        takes_stream: bool,
        prefix: &str,
        is_per_thread: bool,
    ) -> String {
        let mut types = Vec::from_iter(self.parameters.split(", "));
        types.extend(takes_stream.then_some("cudaStream_t"));
        let names = Vec::from_iter((0..types.len()).map(|position| format!("__a{position}")));
        let parameters = types.iter().zip(&names);
        let parameters = Vec::from_iter(parameters.map(|(ty, name)| format!("{ty} {name}")));
        let parameters = parameters.join(", ");
        let stream = match self.kind {
            Kind::ConfiguredLaunch => "__a0 ? __a0->stream : nullptr",
            _ if takes_stream => &names[names.len() - 1],
            _ => "nullptr",
        };
        let mut real_call = format!("{symbol}({})", names.join(", "));
        if self.kind != Kind::Memory {
            real_call = format!("{prefix}_launched({real_call})");
        }
        format!(
            "#undef {symbol}\n\
             cudaError_t {symbol}({parameters});\n\
             inline cudaError_t {prefix}_{symbol}({parameters}) {{\n\
             cudaError_t __refusal = {prefix}_admit({stream}, {is_per_thread});\n\
             return __refusal != cudaSuccess ? __refusal : {real_call};\n\
             }}\n"
        )
    }
}
