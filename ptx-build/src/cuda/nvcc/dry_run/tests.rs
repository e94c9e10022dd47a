//! Dry runs that CUDA 13.0 for Windows printed under wine, with the arguments that a build gives it.

use super::DryRun;
use crate::cuda::nvcc::step::without_files;

const TOOLKIT: &str = r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v13.0\bin/..";

/// The options of the one command whose program is `name`.
fn options_of(run: &DryRun<'_>, name: &str) -> Vec<String> {
    let commands = Vec::from_iter(run.commands.iter().filter(|words| words[0] == name));
    assert_eq!(commands.len(), 1, "{name} in {:#?}", run.commands);
    without_files(&commands[0][1..])
}

#[test]
fn each_tool_is_found_behind_quotes_option_files_and_redirections() {
    let run = DryRun::read(include_str!("windows.txt")).unwrap();
    assert_eq!(run.warnings, "");

    let preprocess = options_of(&run, "cl.exe");
    assert!(preprocess.contains(&format!("-I{TOOLKIT}/include")));
    assert_eq!(preprocess[0], "-D__CUDA_ARCH__=800");
    assert_eq!(
        preprocess[preprocess.len() - 3..],
        ["-FI", "cuda_runtime.h", "-FS"]
    );

    let front_end = options_of(&run, &format!(r"{TOOLKIT}/nvvm/bin\cicc"));
    assert!(front_end.contains(&"--microsoft_version=1940".into()));
    assert_eq!(front_end.last().unwrap(), "-tused");

    let assemble = options_of(&run, "ptxas");
    assert_eq!(assemble, ["-arch=sm_80", "-m64", "-O2", "--compile-only"]);
}

#[test]
fn the_linker_gets_the_options_of_its_file() {
    let run = DryRun::read(include_str!("windows_link.txt")).unwrap();
    assert_eq!(run.warnings, "");
    let libraries = format!("/LIBPATH:{TOOLKIT}/lib/x64");
    assert_eq!(
        options_of(&run, "nvlink"),
        [
            "-m64",
            "--arch=sm_80",
            "extra.lib",
            &libraries,
            "-cpu-arch=X86_64",
            "cudadevrt.lib"
        ]
    );
}
