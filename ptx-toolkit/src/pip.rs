//! Installs wheels into the cache with pip.

use crate::{Env, Error, Result, TempDir, lock, paths::newest_first, temp::TEMPORARY_PREFIX};
use ptx_manifest::decode_text;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

/// The ways in which pip is started on Linux, macOS and Windows, and last uv's stand-in for it.
const COMMANDS: [&[&str]; 6] = [
    &["python3", "-m", "pip"],
    &["python", "-m", "pip"],
    &["py", "-m", "pip"],
    &["pip3"],
    &["pip"],
    UV,
];
const UV: &[&str] = &["uv", "pip"];

const SETTINGS_TURNED_OFF: [&str; 5] = [
    "PIP_USER",
    "PIP_REQUIRE_VIRTUALENV",
    "PIP_REQUIRE_HASHES",
    "PIP_NO_DEPS",
    "UV_REQUIRE_HASHES",
];

/// What to install.
pub(crate) struct Request {
    pub(crate) requirement: String,
    pub(crate) with_dependencies: bool,
    /// Whether pip writes to this process's standard error.
    pub(crate) show_progress: bool,
}

/// The directories that downloads are kept in.
pub(crate) fn download_dirs() -> impl Iterator<Item = PathBuf> {
    Env::cache_dirs().map(|dir| dir.join("toolkits"))
}

/// A writable directory for downloads, locked against other processes until it is dropped.
pub(crate) struct DownloadDir {
    pub(crate) path: PathBuf,
    /// There is none if the file system has no locks, or their holder is suspended.
    lock: Option<Arc<File>>,
}

impl DownloadDir {
    pub(crate) fn open(fallback: Option<&Path>) -> Result<Self> {
        for dir in download_dirs().chain(fallback.map(|dir| dir.join("toolkits"))) {
            let path = dir.join("lock");
            if fs::create_dir_all(&dir).is_ok() && File::create(&path).is_ok() {
                let lock = lock::acquire(&path);
                return Ok(Self { path: dir, lock });
            }
        }
        Err(Error::Install(
            "no directory for downloads can be written; set PTX_CACHE_DIR to one".into(),
        ))
    }
}

/// What `find` finds in the directory `name`, in the cache or else in `fallback`.
///
/// The wheels are installed there first, unless some process has done so.
pub(crate) fn fetch<T>(
    request: &Request,
    name: &str,
    fallback: Option<&Path>,
    find: impl Fn(&Path) -> Option<T>,
) -> Result<T> {
    let downloads = DownloadDir::open(fallback)?;
    let dir = &downloads.path;
    let target = dir.join(name);
    if let Some(found) = find(&target) {
        return Ok(found);
    }
    // Interrupted downloads leave files behind. Without the lock they could still be running.
    if downloads.lock.is_some() {
        let _ = fs::remove_dir_all(&target);
        for staging in newest_first(dir, |name| name.starts_with(TEMPORARY_PREFIX)) {
            let _ = fs::remove_dir_all(staging);
        }
    }
    // The wheels are installed aside and then renamed, so that an install is always whole.
    let failed = |error| Error::Install(format!("cannot install in {}: {error}", dir.display()));
    let staging = TempDir::new_in(dir).map_err(failed)?;
    let packages = staging.path().join("packages");
    install(request, &packages)?;
    let renamed = fs::rename(packages, &target);
    find(&target).ok_or_else(|| match renamed {
        Err(error) => failed(error),
        Ok(()) => Error::Install(format!(
            "the wheels of {} do not have the expected files",
            request.requirement
        )),
    })
}

/// Installs the wheels that satisfy the request into `target`.
pub(crate) fn install(request: &Request, target: &Path) -> Result<()> {
    let requirement = &request.requirement;
    let pip = COMMANDS.into_iter().find(|words| works(words));
    let pip = pip.ok_or_else(|| {
        Error::Install(format!(
            "fetching {requirement} needs pip or uv, and neither was found; install one, \
             or install that software in another way"
        ))
    })?;
    let mut install = command(pip);
    install
        .args(["install", "--only-binary=:all:", "--no-compile"])
        .args(["--no-cache-dir", "--disable-pip-version-check", "--target"])
        .arg(target)
        .args((!request.with_dependencies).then_some("--no-deps"))
        .arg(requirement);
    // The user's settings for Python's own packages would make `--target` fail, warn or do less.
    if pip != UV {
        install.args(["--no-input", "--prefix="]);
    }
    install
        .envs(SETTINGS_TURNED_OFF.map(|name| (name, "0")))
        .env("PIP_ROOT_USER_ACTION", "ignore")
        .env_remove("PIP_ROOT");
    install.env("PYTHONIOENCODING", "utf-8");
    if request.show_progress {
        install.stdout(std::io::stderr());
    }
    let output = install
        .output()
        .map_err(|error| Error::Install(format!("cannot run pip: {error}")))?;
    if output.status.success() {
        return Ok(());
    }
    Err(Error::Install(format!(
        "pip could not install {requirement}; check the version, the network and its settings\n{}",
        decode_text(&output.stderr).trim_end()
    )))
}

/// The version of a package that pip has installed into `target`, from its `.dist-info` directory.
pub(crate) fn installed_version(target: &Path, package: &str) -> Option<String> {
    let prefix = format!("{package}-");
    let dist_info = newest_first(target, |name| name.starts_with(&prefix)).pop()?;
    let stem = dist_info.file_stem()?.to_str()?;
    stem.strip_prefix(&prefix).map(String::from)
}

fn works(words: &[&str]) -> bool {
    let output = command(words).arg("--help").output();
    output.is_ok_and(|output| output.status.success())
}

fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    command
}
