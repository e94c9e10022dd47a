//! Finds CUTLASS's headers, or fetches NVIDIA's wheel that holds them.

use crate::{
    Env, Error, FETCH_VARIABLE, Result,
    download::downloads_named,
    fetch::{covers, is_version},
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

/// The versions of the wheel, newest first, each with the SHA-256 of its file.
#[rustfmt::skip]
const WHEELS: [(&str, &str); 9] = [
    ("4.2.0.0", "f9599ada45c7bcb6bf53f7d3f0a7d154183e53451c01bfa59eecd37dd4a693f6"),
    ("3.8.0.0", "013147221a63500205da233ae02e6262463917f3fe39cb09efbca37bfd1c39f9"),
    ("3.7.0.0", "0a44b03359686206254d70c7a9ac79b59a14cb23e9ab04012edd78801794e4be"),
    ("3.6.0.0", "8b51469514e119d771e571ade9623a28de05c9ed01030666d17d4ce0b6737454"),
    ("3.5.1.0", "cb90ec9fec86504c1602175fa8a96756e9502884b6aac62a03f814e6b1bb35f1"),
    ("3.5.0.0", "4ec3ab4820dd4ae3ebc2c5ddf23352b0dc90f779435284e7dce822006adc51f6"),
    ("3.4.1.0", "743c0ef66233c6ffaf348d9509ddb541d5c68f320ae85076bec0c3e047964f15"),
    ("3.4.0.0", "c745344dd6a5a7050925e49110aa2f7f16f687362ad3fd6c0d67cd85005c2b37"),
    ("3.3.0.0", "bfae7a8bc6441e42e4171723257ea6cb1ac1cf2f107f5f946a1968503822eccc"),
];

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
        installs.extend(downloads_named(|name| name.starts_with(DIR_PREFIX)));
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

    /// Whether its wheel is known by a hash, so that a build may fetch it without asking.
    pub fn is_pinned(&self) -> bool {
        self.wheel().is_some()
    }

    fn wheel(&self) -> Option<(&str, &'static str)> {
        WHEELS
            .into_iter()
            .find(|(version, _)| covers(&self.0, version))
    }

    /// Installs the wheel unless another process has done so, in the cache or else in `fallback`.
    pub fn fetch(&self, fallback: Option<&Path>, show_progress: bool) -> Result<PathBuf> {
        let wheel = self.wheel();
        let version = wheel.map_or(format!("{self}.*"), |(version, _)| version.into());
        let file = format!("nvidia_cutlass-{version}-py3-none-any.whl");
        let request = Request {
            requirement: format!("nvidia-cutlass=={version}"),
            pinned: wheel.map(|(_, sha256)| (file, sha256)),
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
