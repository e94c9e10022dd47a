//! Stands in for cl.exe, lib.exe or clang++.exe, whichever it is named, by running Linux's LLVM.
//!
//! As cl.exe it copies the habits that matter to a build: it prints the source's name, and writes
//! `#line` with Windows paths, in the local code page unless it gets `/utf-8`.

use ptx_tests::linux;
use std::{
    env, fs,
    io::{Write, stderr, stdout},
    path::{Path, PathBuf},
    process::exit,
};

const BANNER: &str = "Microsoft (R) C/C++ Optimizing Compiler Version 19.40.33811 for x64\r\n";
const TARGET: &str = "--target=x86_64-pc-windows-msvc";
const VERSION: &str = "-fms-compatibility-version=19.40.33811";

/// The options of cl.exe and of Clang that may have a path attached.
const PATH_OPTIONS: [&str; 7] = ["-I", "/I", "-FI", "-Fo", "-out:", "-isystem", "@"];

fn main() {
    let program = env::current_exe().unwrap();
    let args = with_response_files(env::args().skip(1));
    let output = match program.file_stem().unwrap().to_str().unwrap() {
        "cl" => cl(&program, &args),
        "lib" => run(&["llvm-lib"], &args),
        _ => clang(&args),
    };
    stdout().write_all(&output.stdout).unwrap();
    stderr().write_all(&output.stderr).unwrap();
    exit(output.status);
}

fn cl(program: &Path, args: &[String]) -> linux::Output {
    let has = |name: &str| args.iter().any(|word| word.get(1..) == Some(name));
    if !has("nologo") {
        eprint!("{BANNER}");
    }
    let is_source = |word: &&String| !word.starts_with(['-', '/']) && Path::new(word).is_file();
    let Some(source) = args.iter().rfind(is_source) else {
        exit(0);
    };
    eprint!("{}\r\n", Path::new(source).file_name().unwrap().display());

    let mut words = Vec::from(
        [
            "clang",
            "--driver-mode=cl",
            TARGET,
            VERSION,
            "-nobuiltininc",
        ]
        .map(String::from),
    );
    words.extend(
        [
            "-U__clang__",
            "-Wno-everything",
            "-Xclang",
            "-fuse-line-directives",
        ]
        .map(String::from),
    );
    // This tells tests which of several toolsets ran.
    let toolset = program.ancestors().nth(4).unwrap().file_name().unwrap();
    words.push(format!("-DSTAND_IN_TOOLSET=\"{}\"", toolset.display()));
    words.extend(system_dirs("-imsvc"));
    let mut args = Vec::from_iter(args.iter().filter(|word| *word != source).cloned());
    args.retain(|word| word != "/Zc:preprocessor");
    args.extend(["--".into(), source.clone()]);

    let mut output = run(&words, &args);
    output.stdout = like_cl(&output.stdout, has("utf-8"));
    output.stderr = with_drive_letters(&String::from_utf8_lossy(&output.stderr)).into();
    output
}

fn clang(args: &[String]) -> linux::Output {
    let mut words = Vec::from(["clang++", TARGET, VERSION].map(String::from));
    words.extend(system_dirs("-isystem"));
    let mut output = run(&words, args);
    for printed in [&mut output.stdout, &mut output.stderr] {
        *printed = with_drive_letters(&String::from_utf8_lossy(printed)).into();
    }
    output
}

fn run(program: &[impl AsRef<str>], args: &[String]) -> linux::Output {
    let mut words = Vec::from_iter(program.iter().map(|word| word.as_ref().to_owned()));
    words.extend(args.iter().map(|word| for_linux(word)));
    linux::run(&env::current_dir().unwrap(), &words)
}

fn system_dirs(option: &str) -> Vec<String> {
    let list = env::var_os("INCLUDE").unwrap_or_default();
    let dirs = env::split_paths(&list).filter(|dir| dir.is_dir());
    Vec::from_iter(dirs.map(|dir| format!("{option}{}", linux::path(dir))))
}

fn for_linux(word: &str) -> String {
    for option in PATH_OPTIONS {
        if let Some(path) = word.strip_prefix(option) {
            return format!("{option}{}", linux::path(path));
        }
    }
    if word.starts_with(['-', '/']) {
        return word.into();
    }
    linux::path(word)
}

/// nvcc hands long command lines over in a file.
fn with_response_files(args: impl Iterator<Item = String>) -> Vec<String> {
    let mut words = Vec::new();
    for arg in args {
        let Some(path) = arg.strip_prefix('@') else {
            words.push(arg);
            continue;
        };
        let text = String::from_iter(fs::read(path).unwrap().into_iter().map(char::from));
        let mut is_quoted = false;
        let pieces = text.split(|c: char| {
            is_quoted ^= c == '"';
            c.is_whitespace() && !is_quoted
        });
        let pieces = pieces.filter(|piece| !piece.is_empty());
        words.extend(pieces.map(|piece| piece.replace('"', "")));
    }
    words
}

fn with_drive_letters(text: &str) -> String {
    let drives = linux::drives_dir();
    text.replace(&format!("{drives}c:"), "C:")
        .replace(&format!("{drives}z:"), "Z:")
}

/// Clang's preprocessed text, with the line markers and line ends of cl.exe.
fn like_cl(text: &[u8], is_utf8: bool) -> Vec<u8> {
    let mut result = Vec::new();
    let mut source = None;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let marker = str::from_utf8(line).ok().and_then(|line| {
            let (number, name) = line.strip_prefix("#line ")?.split_once(" \"")?;
            Some((number, name.strip_suffix('"')?))
        });
        match marker {
            Some((_, name)) if name.starts_with('<') => continue,
            Some((number, name)) => {
                let mut path = PathBuf::from(with_drive_letters(&without_octal_escapes(name)));
                // Only the source keeps the spelling that it was given by.
                if *source.get_or_insert(name) != name && path.is_relative() {
                    path = std::path::absolute(path).unwrap();
                }
                let name = path.to_str().unwrap().replace(['/', '\\'], r"\\");
                let marker = format!("#line {number} \"{name}\"");
                if is_utf8 {
                    result.extend(marker.bytes());
                } else {
                    // Code page 1252 has the first 256 characters, near enough.
                    result.extend(marker.chars().map(|c| u8::try_from(c).unwrap_or(b'?')));
                }
            }
            None => result.extend_from_slice(line),
        }
        result.extend_from_slice(b"\r\n");
    }
    result
}

fn without_octal_escapes(name: &str) -> String {
    let mut pieces = name.split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap());
    for piece in pieces {
        match piece.get(..3).map(|digits| u8::from_str_radix(digits, 8)) {
            Some(Ok(byte)) => {
                bytes.push(byte);
                bytes.extend(piece[3..].bytes());
            }
            _ => bytes.extend(b"/".iter().chain(piece.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap()
}
