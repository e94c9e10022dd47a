//! Installs NVIDIA's own wheels into the user's cache.

use crate::{
    Env, Found, TempDir, Tool,
    search::{newest_first, wheel_roots},
};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    str::FromStr,
};

/// The variable that allows a build to download a toolkit.
pub const FETCH_VARIABLE: &str = "PTX_FETCH_TOOLKIT";

/// What whoever fetches a toolkit is told.
pub const LICENCE_NOTICE: &str =
    "NVIDIA's licence applies to it: https://docs.nvidia.com/cuda/eula/index.html";

/// A toolkit version that can be fetched: `13.0.2`, or `13.0` for its last update.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release(String);

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_number = |part: &str| {
            part.bytes()
                .all(|b| b.is_ascii_digit())
                .then(|| part.parse::<u16>().ok())?
        };
        match text
            .split('.')
            .map(is_number)
            .collect::<Option<Vec<_>>>()
            .as_deref()
        {
            Some([major, rest @ ..]) if *major >= 13 && (1..=3).contains(&rest.len()) => {
                Ok(Self(text.into()))
            }
            _ => Err(format!(
                "cannot fetch the toolkit `{text}`: {FETCH_VARIABLE} takes a version from 13.0 on, \
                 such as 13.0 or 13.0.2, since older wheels hold no nvcc"
            )),
        }
    }
}

impl Release {
    /// The [`Found::origin`] of a fetched tool.
    pub const ORIGIN: &str = "toolkits fetched earlier";

    /// The toolkit folders that were fetched for this release, or for any.
    pub(crate) fn fetched(release: Option<&Self>) -> Vec<PathBuf> {
        let matches = |name: &str| {
            let version = name
                .strip_prefix("cuda-")
                .or_else(|| name.strip_prefix("nvrtc-"));
            version.is_some_and(|version| {
                release.is_none_or(|release| {
                    format!("{version}.").starts_with(&format!("{}.", release.0))
                })
            })
        };
        let installs = homes().flat_map(|home| newest_first(&home, matches));
        installs.flat_map(|install| wheel_roots(&install)).collect()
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
        let (home, lock) = homes()
            .chain(fallback.map(|dir| dir.join("toolkits")))
            .find_map(|home| {
                let lock = fs::create_dir_all(&home).and_then(|()| File::create(home.join("lock")));
                Some((home, lock.ok()?))
            })
            .ok_or("no folder for the toolkit can be written; set PTX_CACHE_DIR to one")?;
        let (name, extras) = match tool {
            Tool::Nvrtc => ("nvrtc", "nvrtc,cudart,cccl,crt"),
            Tool::Nvcc | Tool::Ptxas => ("cuda", "nvcc,cudart,cccl,crt,nvvm"),
        };
        let install = home.join(format!("{name}-{}", self.0));
        let find = || {
            wheel_roots(&install)
                .iter()
                .find_map(|root| tool.inside(root))
        };
        // Without a lock the rename below still keeps an install whole.
        let alone = lock.lock().is_ok();
        if find().is_none() {
            let failed =
                |error| format!("cannot install the toolkit in {}: {error}", home.display());
            if alone {
                for leftover in newest_first(&home, |name| name.starts_with("tmp-"))
                    .iter()
                    .chain([&install])
                {
                    let _ = fs::remove_dir_all(leftover);
                }
            }
            let staging = TempDir::new_in(&home).map_err(failed)?;
            let wildcard = if self.0.split('.').count() == 2 {
                ".*"
            } else {
                ""
            };
            let packages = staging.path().join("packages");
            pip_install(
                &format!("cuda-toolkit[{extras}]=={}{wildcard}", self.0),
                &packages,
                show_progress,
            )?;
            fs::rename(packages, &install)
                .or_else(|error| find().map(drop).ok_or(error))
                .map_err(failed)?;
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
}

fn homes() -> impl Iterator<Item = PathBuf> {
    [Env::chosen_cache_dir(), Env::default_cache_dir()]
        .into_iter()
        .flatten()
        .map(|dir| dir.join("toolkits"))
}

fn pip_install(requirement: &str, target: &Path, show_progress: bool) -> Result<(), String> {
    let command = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).stdin(Stdio::null());
        command
    };
    let pips: [&[&str]; 5] = [
        &["python3", "-m", "pip"],
        &["python", "-m", "pip"],
        &["py", "-m", "pip"],
        &["pip3"],
        &["pip"],
    ];
    let works = |pip: &&[&str]| {
        command(pip)
            .arg("--version")
            .output()
            .is_ok_and(|output| output.status.success())
    };
    let pip = pips.into_iter().find(works).ok_or(
        "fetching the toolkit needs pip, which was not found; install Python with pip, or the CUDA toolkit",
    )?;
    let mut install = command(pip);
    install.args([
        "install",
        "--only-binary=:all:",
        "--no-compile",
        "--no-cache-dir",
        "--no-input",
    ]);
    install
        .args(["--disable-pip-version-check", "--target"])
        .arg(target)
        .arg(requirement);
    install
        .env("PIP_USER", "0")
        .env("PIP_REQUIRE_VIRTUALENV", "0")
        .env("PIP_ROOT_USER_ACTION", "ignore");
    if show_progress {
        install.stdout(std::io::stderr());
    }
    match install.output() {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(format!(
            "pip could not install {requirement}; check the version and the network\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        )),
        Err(error) => Err(format!("cannot run pip: {error}")),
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
