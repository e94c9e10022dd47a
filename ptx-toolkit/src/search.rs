//! Where NVIDIA's tools are looked for, and in which order.

use crate::{Env, FETCH_VARIABLE, Release};
use std::{
    env::consts::EXE_SUFFIX,
    ffi::OsStr,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

/// A part of the CUDA toolkit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The compiler driver.
    Nvcc,
    /// The assembler.
    Ptxas,
    /// The library that compiles at run time.
    Nvrtc,
}

/// A tool, and how it was found.
#[derive(Clone, Debug)]
pub struct Found {
    /// Its absolute path.
    pub path: PathBuf,
    /// The setting or kind of place that led to it.
    pub origin: &'static str,
}

/// One step of the search: its name, and the toolkit folders that it stands for.
type Place = (&'static str, Vec<PathBuf>);

impl Tool {
    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Ptxas => "ptxas",
            Self::Nvrtc => "NVRTC",
        }
    }

    /// The tool in a toolkit's folder, or in that folder's `bin`.
    pub fn inside(self, root: &Path) -> Option<PathBuf> {
        let found = if self == Self::Nvrtc {
            let is_nvrtc =
                |name: &str| name.starts_with("libnvrtc.so") || name.starts_with("nvrtc64_");
            let dirs = [
                "lib64",
                "lib",
                "lib/x86_64-linux-gnu",
                "lib/aarch64-linux-gnu",
                "bin/x64",
                "bin",
                "",
            ];
            dirs.iter().find_map(|dir| {
                newest_first(&root.join(dir), |name| {
                    is_nvrtc(name) && !name.contains("alt")
                })
                .pop()
            })
        } else {
            let file = format!("{}{EXE_SUFFIX}", self.name());
            [root.join("bin").join(&file), root.join(&file)]
                .into_iter()
                .find(|path| path.is_file())
        };
        std::path::absolute(found?).ok()
    }

    /// Searches `preferred` and then the usual places. The error lists every place tried.
    pub fn find(self, env: &Env, preferred: Option<&Path>) -> Result<Found, String> {
        let mut tried = String::new();
        for (origin, roots) in places(env, preferred)? {
            if let Some(path) = roots.iter().find_map(|root| self.inside(root)) {
                if origin == "PATH" {
                    // Editors and terminals differ in PATH, so it is watched only where it decides.
                    env.get("PATH");
                }
                return Ok(Found { path, origin });
            }
            let outcome = match &roots[..] {
                [] => "none".into(),
                _ if origin == "PATH" => "not there".into(),
                _ => format!(
                    "not in {}",
                    ptx_manifest::join(roots.iter().map(|root| root.display()))
                ),
            };
            let _ = write!(tried, "\n  {origin}: {outcome}");
        }
        Err(format!("{} was not found. Tried:{tried}", self.name()))
    }
}

fn places(env: &Env, preferred: Option<&Path>) -> Result<Vec<Place>, String> {
    let mut places: Vec<Place> =
        Vec::from_iter(preferred.map(|dir| ("the preferred folder", vec![dir.into()])));
    let nvcc = env.get("NVCC").and_then(|nvcc| find_on_path(&nvcc));
    places.push((
        "NVCC",
        nvcc.iter()
            .flat_map(|nvcc| nvcc.ancestors().skip(1).take(2))
            .map(PathBuf::from)
            .collect(),
    ));
    for name in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"] {
        places.push((name, Vec::from_iter(env.get(name).map(PathBuf::from))));
    }
    if env.switch("PTX_TOOLKIT_SEARCH")?.unwrap_or(true) {
        let with_parent = |dir: PathBuf| [Some(dir.clone()), dir.parent().map(PathBuf::from)];
        places.push((
            "PATH",
            path_dirs().flat_map(with_parent).flatten().collect(),
        ));
        for name in ["CONDA_PREFIX", "VIRTUAL_ENV"] {
            places.push((
                name,
                env.get(name)
                    .map_or(vec![], |prefix| in_environment(prefix.as_ref())),
            ));
        }
        places.push(("the usual install folders", install_folders()));
    }
    let release = env
        .text(FETCH_VARIABLE)
        .map(|text| text.parse::<Release>())
        .transpose()?;
    places.push((Release::ORIGIN, Release::fetched(release.as_ref())));
    Ok(places)
}

/// A conda environment holds the toolkit at its top, a Python one inside NVIDIA's wheels.
fn in_environment(prefix: &Path) -> Vec<PathBuf> {
    let mut pythons = newest_first(&prefix.join("lib"), |name| name.starts_with("python3"));
    pythons.push(prefix.join("Lib"));
    let wheels = pythons
        .iter()
        .flat_map(|python| wheel_roots(&python.join("site-packages")));
    [prefix.into(), prefix.join("Library")]
        .into_iter()
        .chain(wheels)
        .collect()
}

pub(crate) fn wheel_roots(site_packages: &Path) -> Vec<PathBuf> {
    newest_first(&site_packages.join("nvidia"), |name| {
        name.starts_with("cuda_nv")
            || name
                .strip_prefix("cu")
                .is_some_and(|major| major.parse::<u8>().is_ok())
    })
}

fn install_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        let programs =
            Env::unwatched("ProgramFiles").map_or("C:\\Program Files".into(), PathBuf::from);
        return newest_first(&programs.join("NVIDIA GPU Computing Toolkit\\CUDA"), |_| {
            true
        });
    }
    let versioned = newest_first("/usr/local".as_ref(), |name| name.starts_with("cuda-"));
    let others = ["/opt/cuda", "/usr/lib/cuda"].map(PathBuf::from);
    [vec!["/usr/local/cuda".into()], versioned, others.into()].concat()
}

/// The matching entries of a folder, ordered by the numbers in their names.
pub(crate) fn newest_first(dir: &Path, matches: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.retain(|name| matches(name));
    names.sort_by_cached_key(|name| {
        let numbers = name
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|part| part.parse::<u32>().ok());
        std::cmp::Reverse(numbers.collect::<Vec<_>>())
    });
    names.iter().map(|name| dir.join(name)).collect()
}

fn path_dirs() -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(&Env::unwatched("PATH").unwrap_or_default())
        .collect::<Vec<_>>()
        .into_iter()
}

/// The absolute path of a program that is given by path or by name.
pub fn find_on_path(program: &OsStr) -> Option<PathBuf> {
    let dirs = if Path::new(program).components().count() > 1 {
        vec![PathBuf::new()]
    } else {
        path_dirs().collect()
    };
    let mut with_suffix = program.to_owned();
    with_suffix.push(EXE_SUFFIX);
    let mut candidates = dirs
        .iter()
        .flat_map(|dir| [dir.join(&with_suffix), dir.join(program)]);
    std::path::absolute(candidates.find(|path| path.is_file())?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wheels_in_a_python_environment_are_found_newest_first() {
        let prefix = tempfile::tempdir().unwrap();
        let nvidia = prefix.path().join("lib/python3.12/site-packages/nvidia");
        for dir in ["cu9/bin", "cu13/bin", "cublas/bin"] {
            fs::create_dir_all(nvidia.join(dir)).unwrap();
            fs::write(nvidia.join(dir).join(format!("nvcc{EXE_SUFFIX}")), "").unwrap();
        }
        let found = in_environment(prefix.path())
            .iter()
            .find_map(|root| Tool::Nvcc.inside(root));
        assert!(found.unwrap().starts_with(nvidia.join("cu13")));
    }
}
