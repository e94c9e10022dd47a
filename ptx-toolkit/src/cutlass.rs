//! Finds CUTLASS's headers, or fetches NVIDIA's wheel that holds them.

use crate::{
    Env, Error, FETCH_VARIABLE, Result,
    download::download_dirs,
    fetch::{covers, is_version},
    paths::newest_first,
    pip::{self, Request},
    search::site_packages,
};
use std::{
    fmt, fs,
    path::{Path, PathBuf},
    str::FromStr,
};

const DIR_VARIABLE: &str = "CUTLASS_DIR";
const DIR_PREFIX: &str = "cutlass-";
/// Where the wheel has the files of a checkout.
const IN_WHEEL: &str = "cutlass_library/source";
const MAIN_HEADER: &str = "include/cutlass/cutlass.h";
const VERSION_HEADER: &str = "include/cutlass/version.h";

/// A version of CUTLASS: `3.5.1`, or `3.5` for any of its updates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CutlassVersion(String);

impl FromStr for CutlassVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if is_version(text, 2..=3) {
            return Ok(Self(text.into()));
        }
        Err(Error::InvalidSetting(format!(
            "`{text}` is not a version of CUTLASS; write it like 4.2 or 3.5.1"
        )))
    }
}

impl fmt::Display for CutlassVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl CutlassVersion {
    /// The directory that holds `include`, or [`Error::NotFound`] if no place has this version.
    ///
    /// A directory that the user names must have this version. Other places are passed over.
    pub fn find(&self, env: &Env) -> Result<PathBuf> {
        if let Some(dir) = env.get(DIR_VARIABLE) {
            return self.in_chosen(dir.as_ref());
        }
        let mut installs = Vec::new();
        if env.switch("PTX_TOOLKIT_SEARCH")?.unwrap_or(true) {
            for prefix in ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| env.get(name)) {
                installs.extend(prefix.iter().flat_map(|dir| site_packages(dir.as_ref())));
            }
        }
        let is_cutlass = |name: &str| name.starts_with(DIR_PREFIX);
        installs.extend(download_dirs().flat_map(|dir| newest_first(&dir, is_cutlass)));
        let found = installs.iter().find_map(|install| self.in_install(install));
        found.ok_or_else(|| {
            Error::NotFound(format!(
                "CUTLASS {self} was not found in {DIR_VARIABLE}, the Python environment or the \
                 cache.\nRun `cargo ptx install --cutlass {self}`, or point {DIR_VARIABLE} at a \
                 checkout, or set {FETCH_VARIABLE}=13 to let the build download NVIDIA's wheel \
                 with pip."
            ))
        })
    }

    /// Installs the wheel unless another process has done so, in the cache or else in `fallback`.
    pub fn fetch(&self, fallback: Option<&Path>, show_progress: bool) -> Result<PathBuf> {
        let request = Request {
            requirement: format!("nvidia-cutlass=={self}.*"),
            // It depends on large Python packages, which the headers do not need.
            with_dependencies: false,
            show_progress,
        };
        let name = format!("{DIR_PREFIX}{self}");
        pip::fetch(&request, &name, fallback, |dir| self.in_install(dir))
    }

    fn in_chosen(&self, dir: &Path) -> Result<PathBuf> {
        let shown = dir.display();
        let candidates = [dir.into(), dir.join(".."), dir.join(IN_WHEEL)];
        let root = candidates
            .into_iter()
            .find(|root: &PathBuf| root.join(MAIN_HEADER).is_file())
            .and_then(|root| std::path::absolute(root).ok())
            .ok_or_else(|| {
                Error::InvalidSetting(format!(
                    "{DIR_VARIABLE} is {shown}, but there is no {MAIN_HEADER} in it"
                ))
            })?;
        match version_at(&root) {
            Some(version) if covers(&self.0, &version) => Ok(root),
            found => Err(Error::InvalidSetting(format!(
                "the build asks for CUTLASS {self}, but {DIR_VARIABLE} is {shown}, which has {}; \
                 correct or unset it",
                found.as_deref().unwrap_or("no version that can be read")
            ))),
        }
    }

    /// The headers in a directory that pip has installed into, if they have this version.
    fn in_install(&self, install: &Path) -> Option<PathBuf> {
        let root = install.join(IN_WHEEL);
        let is_wanted = covers(&self.0, &version_at(&root)?);
        (is_wanted && root.join(MAIN_HEADER).is_file()).then_some(root)
    }
}

/// The version of a checkout, or of a wheel's copy of one.
fn version_at(root: &Path) -> Option<String> {
    if let Ok(header) = fs::read_to_string(root.join(VERSION_HEADER)) {
        let number = |part| first_word_after(&header, &format!("#define CUTLASS_{part} "));
        let numbers = [number("MAJOR")?, number("MINOR")?, number("PATCH")?];
        return Some(numbers.join("."));
    }
    // Before 3.4.1 there is no such header, and only the project's or the wheel's own files tell.
    if let Ok(project) = fs::read_to_string(root.join("CMakeLists.txt")) {
        return first_word_after(&project, "project(CUTLASS VERSION ");
    }
    pip::installed_version(root.parent()?.parent()?, "nvidia_cutlass")
}

fn first_word_after(text: &str, start: &str) -> Option<String> {
    let (_, rest) = text.split_once(start)?;
    rest.split_whitespace().next().map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_directory_must_have_the_version() {
        let dir = tempfile::tempdir().unwrap();
        let chosen = |version: &str| version.parse::<CutlassVersion>()?.in_chosen(dir.path());
        let refusal = |version| chosen(version).unwrap_err().to_string();
        assert!(refusal("3.5").contains("there is no include"));

        fs::create_dir_all(dir.path().join("include/cutlass")).unwrap();
        fs::write(dir.path().join(MAIN_HEADER), "").unwrap();
        assert!(refusal("3.5").contains("no version"));

        let project = "project(CUTLASS VERSION 3.3.0 LANGUAGES CXX)";
        fs::write(dir.path().join("CMakeLists.txt"), project).unwrap();
        assert!(chosen("3.3").is_ok());

        let header = "#define CUTLASS_MAJOR 3\n#define CUTLASS_MINOR 51\n#define CUTLASS_PATCH 1\n";
        fs::write(dir.path().join(VERSION_HEADER), header).unwrap();
        assert!(chosen("3.51").is_ok() && chosen("3.51.1").is_ok());
        assert!(refusal("3.5").contains("which has 3.51.1"));
        assert!(refusal("3.5 --pre").contains("not a version of"));
    }
}
