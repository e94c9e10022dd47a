//! The first two steps of docs/migrating.md, as edits of candle 0.11.1.

use crate::Result;

/// Replaces whole lines of a file.
pub(super) struct Edit {
    pub(super) file: &'static str,
    /// Text that only the first of those lines has.
    from: &'static str,
    /// Text of the last of them. It is empty if there is only one.
    through: &'static str,
    with: &'static str,
}

impl Edit {
    /// The file's text after this edit.
    pub(super) fn apply(&self, text: &str) -> Result<String> {
        let mut lines = Vec::from_iter(text.lines());
        let has = |anchor| move |line: &&str| line.contains(anchor);
        let is_unique = text.matches(self.from).count() == 1;
        let first = lines.iter().position(has(self.from)).filter(|_| is_unique);
        let first = first.ok_or(format!("{} must have `{}` once", self.file, self.from))?;
        let more = lines[first..].iter().position(has(self.through));
        let more = more.ok_or(format!("{} lacks `{}`", self.file, self.through))?;

        // The texts below start on a new line, so that their indentation shows.
        let with = self.with.strip_prefix('\n').unwrap_or(self.with);
        lines.splice(first..=first + more, with.lines());
        Ok(lines.join("\n") + "\n")
    }
}

const BUILD_SCRIPT: &str = "candle-kernels/build.rs";
const LIBRARY: &str = "candle-kernels/src/lib.rs";
const LOADER: &str = "candle-core/src/cuda_backend/device.rs";

pub(super) const EDITS: &[Edit] = &[
    Edit {
        file: "candle-kernels/Cargo.toml",
        from: "[dependencies]",
        through: "version",
        with: r#"
[dependencies]
ptx-runtime = { path = "../../../ptx-runtime", default-features = false }

[build-dependencies]
ptx-build = { path = "../../../ptx-build" }"#,
    },
    Edit {
        file: BUILD_SCRIPT,
        from: "use cudaforge",
        through: "PathBuf",
        with: "use std::env;",
    },
    Edit {
        file: BUILD_SCRIPT,
        from: "fn main",
        through: "bindings.write",
        with: r#"
fn main() {
    let mut common = ptx_build::Build::new();
    common.default_archs(["native"]);
    common.flag("--default-stream=per-thread");
    common.flag("--expt-relaxed-constexpr");
    common.flag("-std=c++17").flag("-O3");
    if env::var_os("NVCC_CCBIN").is_some() {
        common.flag("-allow-unsupported-compiler");
    }

    let mut kernels = common.clone();
    kernels.dir("src").split(true).ptx_text(true);
    for launchers in ["moe_*.cu", "mmvq_gguf.cu", "mmq_*.cu"] {
        kernels.exclude(launchers);
    }"#,
    },
    Edit {
        file: BUILD_SCRIPT,
        from: "let mut moe_builder",
        through: "Ok(())",
        with: r#"
    let mut launchers = common.clone();
    launchers.files(moe_sources).launchers(true);
    launchers.define("_USE_MATH_DEFINES", None);
    launchers.define_below("80", "NO_BF16_KERNEL", None);
    ptx_build::compile_all([&kernels, &launchers]);"#,
    },
    Edit {
        file: LIBRARY,
        from: "mod ptx {",
        through: "}",
        with: "ptx_runtime::embed!();",
    },
    Edit {
        file: LIBRARY,
        from: "ptx: &'static str",
        through: "",
        with: "    code: &'static ptx_runtime::Module,",
    },
    Edit {
        file: LIBRARY,
        from: "self.ptx",
        through: "",
        with: r#"
        self.code.ptx().expect("the build script sets `ptx_text`")
    }

    /// The compiled code that holds this kernel, which the driver loads without compiling it.
    pub fn fatbin_for(&self, kernel: &str) -> Option<&'static [u8]> {
        self.code.fatbin_for(kernel)"#,
    },
    Edit {
        file: LIBRARY,
        from: "$id:ident",
        through: "",
        with: "    ($cst:ident, $id:ident, $name:literal) => {",
    },
    Edit {
        file: LIBRARY,
        from: "ptx::$cst",
        through: "",
        with: "            code: ptx_runtime::module!($name),",
    },
    Edit {
        file: LIBRARY,
        from: "mdl!(AFFINE",
        through: "mdl!(UNARY",
        with: r#"
mdl!(AFFINE, Affine, "affine");
mdl!(BINARY, Binary, "binary");
mdl!(CAST, Cast, "cast");
mdl!(CONV, Conv, "conv");
mdl!(FILL, Fill, "fill");
mdl!(INDEXING, Indexing, "indexing");
mdl!(QUANTIZED, Quantized, "quantized");
mdl!(REDUCE, Reduce, "reduce");
mdl!(SORT, Sort, "sort");
mdl!(TERNARY, Ternary, "ternary");
mdl!(UNARY, Unary, "unary");"#,
    },
    Edit {
        file: LOADER,
        from: "mdls: [Option",
        through: "",
        with: r#"
    /// The key is the address of the fatbin that a module was loaded from.
    mdls: HashMap<usize, Arc<cudarc::driver::CudaModule>>,"#,
    },
    Edit {
        file: LOADER,
        from: "ms.mdls[mdl.index()].as_ref()",
        through: "",
        with: r#"
        let code = mdl.fatbin_for(fn_name);
        let code = code.ok_or_else(|| CudaError::MissingKernel {
            module_name: fn_name.to_string(),
        })?;
        let address = code.as_ptr() as usize;
        if let Some(mdl) = ms.mdls.get(&address) {"#,
    },
    Edit {
        file: LOADER,
        from: "mdl.ptx()",
        through: "ms.mdls[",
        with: r#"
        let code = cudarc::nvrtc::Ptx::from_binary(code.to_vec());
        let cuda_module = self.context.load_module(code).w()?;
        ms.mdls.insert(address, cuda_module.clone());"#,
    },
    Edit {
        file: LOADER,
        from: "mdls: [const",
        through: "",
        with: "            mdls: HashMap::new(),",
    },
    Edit {
        file: "candle-kernels/src/ffi.rs",
        from: "extern \"C\"",
        through: "",
        with: "#[ptx_runtime::launchers]\nextern \"C\" {",
    },
];
