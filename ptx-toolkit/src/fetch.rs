//! Installs NVIDIA's own wheels into the user's cache.

use crate::{
    Env, Found, TempDir, Tool, paths::newest_first, pip, temp::TEMPORARY_PREFIX, tool::wheel_roots,
};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    str::FromStr,
};

/// The variable that allows a build to download a toolkit.
pub const FETCH_VARIABLE: &str = "PTX_FETCH_TOOLKIT";

/// What whoever fetches a toolkit is told.
pub const LICENCE_NOTICE: &str =
    "NVIDIA's licence applies to it: https://docs.nvidia.com/cuda/eula/index.html";

/// The first major version whose wheels hold nvcc.
const FIRST_MAJOR_WITH_NVCC: u16 = 13;

/// A selection of the wheels behind NVIDIA's `cuda-toolkit` package.
struct Wheels {
    /// The start of the name of the directory that they are installed in.
    dir_prefix: &'static str,
    extras: &'static str,
}

const COMPILER: Wheels = Wheels {
    dir_prefix: "cuda-",
    extras: "nvcc,cudart,cccl,crt,nvvm",
};
const NVRTC: Wheels = Wheels {
    dir_prefix: "nvrtc-",
    extras: "nvrtc,cudart,cccl,crt",
};

/// A toolkit version that can be fetched: `13.0.2`, or `13.0` for its last update.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release(String);

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The text reaches pip, so nothing but digits and dots may pass. `parse` alone allows `+`.
        let is_plain = text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        let numbers: Result<Vec<u16>, _> = text.split('.').map(str::parse).collect();
        let is_fetchable = numbers.is_ok_and(|numbers| {
            (2..=4).contains(&numbers.len()) && numbers[0] >= FIRST_MAJOR_WITH_NVCC
        });
        if is_plain && is_fetchable {
            return Ok(Self(text.into()));
        }
        Err(format!(
            "cannot fetch the toolkit `{text}`: {FETCH_VARIABLE} takes a version from 13.0 on, \
             such as 13.0 or 13.0.2, since older wheels hold no nvcc"
        ))
    }
}

impl Release {
    /// The [`Found::origin`] of a fetched tool.
    pub const ORIGIN: &str = "toolkits fetched earlier";

    /// The toolkit directories that were fetched for this release, or for any.
    pub(crate) fn fetched(release: Option<&Self>) -> Vec<PathBuf> {
        let is_wanted = |name: &str| {
            let version = [COMPILER, NVRTC]
                .iter()
                .find_map(|wheels| name.strip_prefix(wheels.dir_prefix));
            version.is_some_and(|version| release.is_none_or(|release| release.covers(version)))
        };
        let installs = homes().flat_map(|home| newest_first(&home, is_wanted));
        installs.flat_map(|install| wheel_roots(&install)).collect()
    }

    /// Whether `version` is this release or an update of it.
    fn covers(&self, version: &str) -> bool {
        let rest = version.strip_prefix(&self.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Installs the tool unless another process has done so, in the cache or else in `fallback`.
    ///
    /// With `show_progress`, pip writes to this process's standard error.
    pub fn fetch(
        &self,
        tool: Tool,
        fallback: Option<&Path>,
        show_progress: bool,
    ) -> Result<Found, String> {
        let wheels = match tool {
            Tool::Nvrtc => NVRTC,
            Tool::Nvcc | Tool::Ptxas => COMPILER,
        };
        let home = Home::open(fallback)?;
        let install = home.dir.join(format!("{}{}", wheels.dir_prefix, self.0));
        let find = || {
            wheel_roots(&install)
                .iter()
                .find_map(|root| tool.inside(root))
        };
        if find().is_none() {
            let failed = |error| {
                format!(
                    "cannot install the toolkit in {}: {error}",
                    home.dir.display()
                )
            };
            home.remove_leftovers(&install);
            // The wheels are installed aside and then renamed, so that an install is always whole.
            let staging = TempDir::new_in(&home.dir).map_err(failed)?;
            let packages = staging.path().join("packages");
            pip::install(&self.requirement(&wheels), &packages, show_progress)?;
            if let Err(error) = fs::rename(packages, &install)
                && find().is_none()
            {
                return Err(failed(error));
            }
        }
        let path = find().ok_or_else(|| {
            format!(
                "NVIDIA's wheels for CUDA {} hold no {}",
                self.0,
                tool.name()
            )
        })?;
        Ok(Found {
            path,
            origin: Self::ORIGIN,
        })
    }

    fn requirement(&self, wheels: &Wheels) -> String {
        let names_no_update = self.0.split('.').count() == 2;
        let wildcard = if names_no_update { ".*" } else { "" };
        format!("cuda-toolkit[{}]=={}{wildcard}", wheels.extras, self.0)
    }
}

/// The directories that fetched toolkits are kept in.
fn homes() -> impl Iterator<Item = PathBuf> {
    let caches = [Env::chosen_cache_dir(), Env::default_cache_dir()];
    caches.into_iter().flatten().map(|dir| dir.join("toolkits"))
}

/// A writable directory for toolkits, locked against other processes until it is dropped.
struct Home {
    dir: PathBuf,
    /// Some file systems have no locks.
    is_locked: bool,
    _lock: File,
}

impl Home {
    fn open(fallback: Option<&Path>) -> Result<Self, String> {
        for dir in homes().chain(fallback.map(|dir| dir.join("toolkits"))) {
            if fs::create_dir_all(&dir).is_ok()
                && let Ok(lock) = File::create(dir.join("lock"))
            {
                return Ok(Self {
                    dir,
                    is_locked: lock.lock().is_ok(),
                    _lock: lock,
                });
            }
        }
        Err("no directory for the toolkit can be written; set PTX_CACHE_DIR to one".into())
    }

    /// Removes what interrupted downloads left. Without the lock they could still be running.
    fn remove_leftovers(&self, install: &Path) {
        if self.is_locked {
            let _ = fs::remove_dir_all(install);
            for staging in newest_first(&self.dir, |name| name.starts_with(TEMPORARY_PREFIX)) {
                let _ = fs::remove_dir_all(staging);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn only_versions_reach_pip() {
        for good in ["13.0", "13.4.2", "14.1"] {
            assert!(good.parse::<Release>().is_ok());
        }
        for bad in [
            "1",
            "13",
            "12.9",
            "13.0 --index-url x",
            "13.*",
            "../13.0",
            "13.+0",
        ] {
            assert!(
                bad.parse::<Release>()
                    .unwrap_err()
                    .contains("PTX_FETCH_TOOLKIT")
            );
        }
    }
}
