//! What is built, and by whom.

use harness::{cores, run, seconds_for_files};
use ptx_build::Build;
use ptx_toolkit::{CutlassVersion, Env};
use sources::engines::{CANDLE_FILES, CANDLE_FLAGS, CUDAFORGE_FLAG, crate_dir};
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// The release that has the headers of the commit that candle-flash-attn pins.
const CUTLASS: &str = "3.5.0";

const FLASH_FILES: [&str; 8] = [
    "flash_api.cu",
    "flash_fwd_hdim32_fp16_sm80.cu",
    "flash_fwd_hdim32_bf16_sm80.cu",
    "flash_fwd_hdim32_fp16_causal_sm80.cu",
    "flash_fwd_hdim32_bf16_causal_sm80.cu",
    "flash_fwd_hdim64_fp16_sm80.cu",
    "flash_fwd_hdim64_bf16_sm80.cu",
    "flash_fwd_hdim64_fp16_causal_sm80.cu",
];

/// The flags of its build script, and three of its own macros that leave out most instances.
const FLASH_FLAGS: [&str; 13] = [
    "-std=c++17",
    "-O3",
    "-U__CUDA_NO_HALF_OPERATORS__",
    "-U__CUDA_NO_HALF_CONVERSIONS__",
    "-U__CUDA_NO_HALF2_OPERATORS__",
    "-U__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "--expt-relaxed-constexpr",
    "--expt-extended-lambda",
    "--use_fast_math",
    "-Xcompiler=-fPIC",
    "-DFLASHATTENTION_DISABLE_DROPOUT",
    "-DFLASHATTENTION_DISABLE_ALIBI",
    "-DFLASHATTENTION_DISABLE_LOCAL",
];

pub struct Comparison {
    pub name: &'static str,
    pub workload: Workload,
    /// What is measured, and its peer.
    pub contenders: [Contender; 2],
}

pub struct Contender {
    pub name: &'static str,
    pub variable: Option<(&'static str, &'static str)>,
    pub build: fn(&Workload),
}

pub const COMPARISONS: [Comparison; 5] = [
    Comparison {
        name: "flash",
        workload: Workload::Flash { files: 8 },
        contenders: [
            contender("ptx-build", |work| _ = work.ours().archs(["90"]).compile()),
            contender("nvcc", |work| work.with_nvcc(&["-c"], &[90])),
        ],
    },
    Comparison {
        name: "launchers",
        workload: Workload::Launchers,
        contenders: [
            Contender {
                variable: Some(("CUDA_COMPUTE_CAP", "90")),
                ..contender("ptx-build", |work| {
                    _ = work.ours().flag(CUDAFORGE_FLAG).compile()
                })
            },
            Contender {
                variable: Some(("CUDA_COMPUTE_CAP", "90")),
                ..contender("cudaforge", Workload::with_cudaforge)
            },
        ],
    },
    Comparison {
        name: "six",
        workload: Workload::Corpus,
        contenders: [
            contender("ptx-build", |work| {
                // Without `-real` an older target would get PTX too, which nvcc is not asked for.
                let archs = "75-real,80-real,86-real,89-real,90-real,120";
                work.ours().archs([archs]).compile();
            }),
            contender("nvcc", |work| {
                // This is the compression that ptx-build chooses by default.
                let options = [
                    "-fatbin",
                    "-Xfatbin=-compress-all",
                    "--compress-mode=balance",
                ];
                work.with_nvcc(&options, &[75, 80, 86, 89, 90, 120])
            }),
        ],
    },
    narrowed("narrowed", Workload::Corpus),
    narrowed("narrowed-flash", Workload::Flash { files: 2 }),
];

const fn contender(name: &'static str, build: fn(&Workload)) -> Contender {
    Contender {
        name,
        variable: None,
        build,
    }
}

const fn narrowed(name: &'static str, workload: Workload) -> Comparison {
    let of_four = |work: &Workload| _ = work.ours().archs(["80", "86", "89", "90"]).compile();
    let contenders = [
        Contender {
            variable: Some(("PTX_ARCHS", "90")),
            ..contender("`PTX_ARCHS=90` on four targets", of_four)
        },
        contender("90 alone", |work| _ = work.ours().archs(["90"]).compile()),
    ];
    Comparison {
        name,
        workload,
        contenders,
    }
}

pub enum Workload {
    Corpus,
    /// The launcher files of candle-kernels.
    Launchers,
    /// The first files of candle-flash-attn.
    Flash {
        files: usize,
    },
}

impl Workload {
    /// The directory that is copied to each package's `src`.
    pub fn sources(&self) -> PathBuf {
        let is_flash = matches!(self, Self::Flash { .. });
        match env::var_os("SOURCES") {
            Some(dir) => Path::new(&dir).join(if is_flash { "flash" } else { "candle" }),
            None if is_flash => crate_dir("candle-flash-attn", "0.11.1").join("kernels"),
            None => sources::dir(),
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        let names: Vec<String> = match self {
            Self::Corpus => sources::MODULES.map(|name| format!("{name}.cu")).into(),
            Self::Launchers => CANDLE_FILES.map(String::from).into(),
            Self::Flash { files } => FLASH_FILES.map(String::from)[..*files].into(),
        };
        let limit = env::var("FILES").map_or(usize::MAX, |count| count.parse().unwrap());
        Vec::from_iter(
            names
                .iter()
                .take(limit)
                .map(|name| Path::new("src").join(name)),
        )
    }

    fn flags(&self) -> &[&str] {
        match self {
            Self::Corpus => &sources::FLAGS,
            Self::Launchers => &CANDLE_FLAGS,
            Self::Flash { .. } => &FLASH_FLAGS,
        }
    }

    fn ours(&self) -> Build {
        let mut build = Build::new();
        build.files(self.files());
        build.launchers(!matches!(self, Self::Corpus));
        for flag in self.flags() {
            build.flag(flag);
        }
        if let Self::Flash { .. } = self {
            build.cutlass(CUTLASS);
        }
        build
    }

    /// Makes machine code for each target and PTX for the last, with one process for each file.
    fn with_nvcc(&self, output_options: &[&str], archs: &[u32]) {
        let gencode = |kind, arch| format!("-gencode=arch=compute_{arch},code={kind}_{arch}");
        let mut options = Vec::from_iter(archs.iter().map(|arch| gencode("sm", arch)));
        options.extend(archs.last().map(|arch| gencode("compute", arch)));
        if let Self::Flash { .. } = self {
            let version: CutlassVersion = CUTLASS.parse().unwrap();
            let root = version.find(&Env::default()).unwrap();
            options.push(format!("-I{}", root.join("include").display()));
        }
        seconds_for_files(self.files(), cores(), |file| {
            let mut nvcc = Command::new("nvcc");
            nvcc.args(self.flags())
                .args(&options)
                .args(output_options)
                .arg(file);
            run(nvcc.args(["--output-directory", "out"]));
        });
    }

    fn with_cudaforge(&self) {
        let mut builder = cudaforge::KernelBuilder::new().source_files(self.files());
        for flag in self.flags() {
            builder = builder.arg(flag);
        }
        let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap());
        builder.build_lib(out_dir.join("libmoe.a")).unwrap();
    }
}
