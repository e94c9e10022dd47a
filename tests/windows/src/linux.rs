//! Runs the programs of the Linux machine that wine runs on.

use std::{
    env,
    ffi::{CString, c_char},
    fs,
    path::{Path, PathBuf},
};

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    /// `CreateProcess` can start a Linux program too, but cannot wait for it.
    fn __wine_unix_spawnvp(arguments: *const *const c_char, wait: i32) -> i32;
}

/// Changes to the first argument, and runs the rest with its output in the second and third.
const REDIRECT: &str =
    r#"cd "$1" && out=$2 err=$3 && shift 3 && exec "$@" </dev/null >"$out" 2>"$err""#;

/// What a Linux program left.
pub struct Output {
    /// Its exit status.
    pub status: i32,
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

/// Runs a program with these arguments in `dir`, to its end.
pub fn run(dir: &Path, words: &[impl AsRef<str>]) -> Output {
    let scratch = tempfile::tempdir().unwrap();
    let stdout = scratch.path().join("stdout");
    let stderr = scratch.path().join("stderr");
    let places = [dir, &stdout, &stderr].map(path);
    let all_words = ["/bin/sh", "-c", REDIRECT, "sh"]
        .into_iter()
        .chain(places.iter().map(String::as_str))
        .chain(words.iter().map(AsRef::as_ref));
    let texts = Vec::from_iter(all_words.map(|word| CString::new(word).unwrap()));
    let mut pointers = Vec::from_iter(texts.iter().map(|text| text.as_ptr()));
    pointers.push(std::ptr::null());
    // SAFETY: the list and each of its texts end with a null, and outlive the call.
    let status = unsafe { __wine_unix_spawnvp(pointers.as_ptr(), 1) };
    Output {
        status,
        stdout: fs::read(stdout).unwrap(),
        stderr: fs::read(stderr).unwrap(),
    }
}

/// The Linux directory that has a link such as `c:` for each drive.
pub fn drives_dir() -> String {
    format!("{}/dosdevices/", env::var("WINEPREFIX").unwrap())
}

/// A Windows path as Linux programs know it. A relative one stays relative.
pub fn path(windows: impl AsRef<Path>) -> String {
    let windows = with_long_names(windows.as_ref());
    let text = windows.to_str().unwrap();
    let text = text.trim_start_matches(r"\\?\").replace('\\', "/");
    match text.split_once(':') {
        Some((drive, rest)) if drive.len() == 1 => {
            format!("{}{}:{rest}", drives_dir(), drive.to_lowercase())
        }
        _ => text,
    }
}

/// Only wine knows the short names, such as `PROGRA~1`.
fn with_long_names(path: &Path) -> PathBuf {
    let is_short = |dir: &&Path| {
        dir.file_name()
            .is_some_and(|name| name.as_encoded_bytes().contains(&b'~'))
    };
    match path.ancestors().find(is_short) {
        Some(dir) => dir
            .canonicalize()
            .unwrap()
            .join(path.strip_prefix(dir).unwrap()),
        None => path.into(),
    }
}
