//! Runs the tests in `tests/windows` as Windows programs, under Wine and with NVIDIA's Windows tools.
//!
//! It needs Debian or Ubuntu on x86-64 with rustup and pip, and downloads the toolkit under NVIDIA's
//! licence.

use crate::{Result, root, workspace};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const TARGET: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "x86_64-w64-mingw32-gcc";
/// Debian's `wine` is a script that complains where there is no 32-bit Wine.
const WINE: &str = "/usr/lib/wine/wine64";
const WINE_SERVER: &str = "/usr/lib/wine/wineserver";

const DEBIAN_PACKAGES: [&str; 5] = ["wine", "wine64", "gcc-mingw-w64-x86-64", "clang", "llvm"];
const WHEELS: &str = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm,nvrtc]==13.0.2";

/// Here the case of a file's name matters, and NVIDIA's runtime asks for two with capitals.
const IMPORT_LIBRARIES: [&str; 12] = [
    "advapi32", "Advapi32", "bcrypt", "dbghelp", "kernel32", "ntdll", "ole32", "oleaut32",
    "Shell32", "userenv", "uuid", "ws2_32",
];
const C_RUNTIME: [&str; 4] = ["mingw32", "gcc", "mingwex", "msvcrt"];

const VISUAL_CPP: &str = "Program Files/Microsoft Visual Studio/2022/Community/VC";
/// The last is the one that a developer prompt would choose.
const TOOLSETS: [&str; 2] = ["14.39.33519", "14.40.33807"];

struct Windows<'a> {
    sh: &'a Shell,
    /// The directory of all that is downloaded and built.
    work: PathBuf,
    drive_c: PathBuf,
    /// Where Cargo puts the programs for Windows.
    programs: PathBuf,
}

pub(crate) fn run(sh: &Shell, test_arguments: &[&str]) -> Result {
    let work = root().join("target/windows");
    let windows = Windows {
        sh,
        drive_c: work.join("prefix/drive_c"),
        programs: work.join("build").join(TARGET).join("debug"),
        work,
    };
    sh.set_var("WINEPREFIX", windows.work.join("prefix"));
    sh.set_var("WINEDEBUG", "-all");
    sh.set_var("WINEDLLOVERRIDES", "mscoree=;mshtml=");
    sh.set_var("LC_ALL", "C.UTF-8");

    // The bundles' tests run the same build script as a Linux program too.
    cmd!(sh, "cargo build --workspace --bin script").run()?;
    sh.set_var(
        "LINUX_SCRIPT",
        workspace()?.target_directory.join("debug/script"),
    );

    sh.change_dir("tests/windows");
    windows.install_tools()?;
    windows.make_libraries()?;
    windows.build_programs()?;
    windows.make_visual_studio()?;
    sh.set_var("CUDA_PATH", r"C:\wheels\nvidia\cu13");

    // Without a server that stays, each program would start Wine anew. It must not hold our output
    // open, and it fails if one is running already.
    let server = cmd!(sh, "{WINE_SERVER} --persistent=10");
    server
        .ignore_stdout()
        .ignore_stderr()
        .ignore_status()
        .run()?;
    Ok(cmd!(sh, "cargo test --target {TARGET} {test_arguments...}").run()?)
}

impl Windows<'_> {
    fn install_tools(&self) -> Result {
        let sh = self.sh;
        if cmd!(sh, "dpkg -s {DEBIAN_PACKAGES...}").output().is_err() {
            let packages = DEBIAN_PACKAGES.join(" ");
            return Err(
                format!("first run: apt-get install --no-install-recommends {packages}").into(),
            );
        }
        let library_dir = cmd!(sh, "rustc --print target-libdir --target {TARGET}").read()?;
        if !Path::new(&library_dir).exists() {
            cmd!(sh, "rustup target add {TARGET}").run()?;
        }
        if !self.drive_c.exists() {
            sh.create_dir(&self.work)?;
            cmd!(sh, "{WINE} wineboot --init").run()?;
        }

        let wheels = self.drive_c.join("wheels");
        if !wheels.exists() {
            let download = self.work.join("download");
            sh.remove_path(&download)?;
            cmd!(sh, "pip install --quiet --target {download} {WHEELS}")
                .args([
                    "--platform",
                    "win_amd64",
                    "--only-binary=:all:",
                    "--no-compile",
                ])
                .run()?;
            std::fs::rename(download, wheels)?;
        }
        Ok(())
    }

    /// MinGW's C runtime and import libraries, under the names of Microsoft's.
    fn make_libraries(&self) -> Result {
        let sh = self.sh;
        let lib = sh.create_dir(self.work.join("lib"))?;
        let link = |mingw_name: &str, name: &str| {
            let file = cmd!(sh, "{MINGW} -print-file-name={mingw_name}").read()?;
            cmd!(sh, "ln -sf {file} {lib}/{name}").quiet().run()
        };
        for name in IMPORT_LIBRARIES.iter().chain(&C_RUNTIME) {
            let lowercase = name.to_lowercase();
            link(&format!("lib{lowercase}.a"), &format!("{name}.lib"))?;
        }
        link("crt2.o", "crt2.o")?;
        // Objects with host code ask for these, and get all that they need from MinGW's.
        for name in ["libcmt", "LIBCMT", "oldnames", "OLDNAMES"] {
            sh.write_file(lib.join(format!("lib{name}.a")), "!<arch>\n")?;
        }

        let _in_sources = sh.push_dir("msvc/runtime");
        let system = self.drive_c.join("windows/system32");
        cmd!(sh, "{MINGW} -c missing.s -o {lib}/missing.o").run()?;
        cmd!(
            sh,
            "llvm-dlltool -m i386:x86-64 -d vcruntime140.def -l {lib}/vcruntime.lib"
        )
        .run()?;
        cmd!(
            sh,
            "{MINGW} -shared bcryptprimitives.c -o {system}/bcryptprimitives.dll"
        )
        .run()?;

        let libpath = lib.display();
        let default_libraries = C_RUNTIME
            .map(|name| format!("/defaultlib:{name}"))
            .join(" ");
        let linker_arguments = format!(
            "-lldmingw \"/libpath:{libpath}\" /entry:mainCRTStartup /subsystem:console \
             /alternatename:__image_base__=__ImageBase crt2.o missing.o vcruntime.lib \
             {default_libraries} /nodefaultlib:libcmt /nodefaultlib:oldnames"
        );
        sh.set_var("LINK", linker_arguments);
        Ok(())
    }

    /// Builds the stand-ins for Microsoft's tools, and the runtime that the tests link programs with.
    fn build_programs(&self) -> Result {
        let sh = self.sh;
        sh.set_var("CARGO_TARGET_DIR", self.work.join("build"));
        sh.set_var("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER", "rust-lld");
        sh.set_var("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER", WINE);
        sh.copy_file(root().join("Cargo.lock"), "Cargo.lock")?;
        cmd!(
            sh,
            "cargo build --target {TARGET} -p ptx-windows-tests -p ptx-runtime"
        )
        .run()?;

        // Some of the runtime's dependencies bring import libraries.
        let mut search_dirs = String::new();
        for build_dir in sh.read_dir(self.programs.join("build"))? {
            let name = build_dir.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with("windows")
                && let Ok(instructions) = sh.read_file(build_dir.join("output"))
            {
                let lines = instructions.lines();
                for dir in lines.filter_map(|line| line.strip_prefix("cargo:rustc-link-search=")) {
                    search_dirs.extend([dir, "\n"]);
                }
            }
        }
        sh.set_var("DEPENDENCIES_LIBRARIES", search_dirs);
        Ok(())
    }

    /// Two toolsets of Visual Studio, and LLVM beside it. The variables are a developer prompt's.
    fn make_visual_studio(&self) -> Result {
        let sh = self.sh;
        let stand_in = self.programs.join("stand_in.exe");
        let visual_cpp = self.drive_c.join(VISUAL_CPP);
        sh.write_file(visual_cpp.join("Auxiliary/Build/vcvarsall.bat"), "")?;
        let llvm = sh.create_dir(self.drive_c.join("LLVM/bin"))?;
        sh.copy_file(&stand_in, llvm.join("clang++.exe"))?;

        for version in TOOLSETS {
            let toolset = visual_cpp.join("Tools/MSVC").join(version);
            let bin = sh.create_dir(toolset.join("bin/Hostx64/x64"))?;
            for tool in ["cl.exe", "lib.exe"] {
                sh.copy_file(&stand_in, bin.join(tool))?;
            }
            let include = toolset.join("include");
            for header in sh.read_file("msvc/headers.txt")?.split_whitespace() {
                sh.write_file(include.join(header), "#include <vcruntime.h>\n")?;
            }
            for header in sh.read_dir("msvc/include")? {
                sh.copy_file(header, &include)?;
            }
        }

        let install_dir = format!(r"C:\{}\", VISUAL_CPP.replace('/', r"\"));
        let [.., newest] = TOOLSETS;
        let toolset = format!(r"{install_dir}Tools\MSVC\{newest}");
        sh.set_var("VCINSTALLDIR", install_dir);
        sh.set_var("VSCMD_ARG_TGT_ARCH", "x64");
        sh.set_var("INCLUDE", format!(r"{toolset}\include"));
        sh.set_var("WINEPATH", format!(r"{toolset}\bin\Hostx64\x64"));
        Ok(())
    }
}
