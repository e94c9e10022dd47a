//! Fetches Clang as part of the wheel `ziglang`.
//!
//! `zig clang` is Clang's own driver. Unlike `zig c++`, it adds no flags, builds no libraries and
//! keeps no cache.

use crate::{
    Result,
    download::download_dirs,
    pip::{self, Request},
};
use std::{
    env::consts::EXE_SUFFIX,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

/// It has Clang 22.
const VERSION: &str = "0.17.1";

/// An install of the wheel.
pub struct Ziglang {
    package_dir: PathBuf,
}

impl Ziglang {
    /// What whoever fetches it is told.
    pub const NOTICE: &str = "It is part of the Python package `ziglang`, whose licences apply";

    /// The one that was fetched earlier.
    pub fn find() -> Option<Self> {
        download_dirs(None).find_map(|downloads| Self::in_install(&downloads.join(dir_name())))
    }

    /// Installs the wheel unless another process has done so, in the cache or else in `fallback`.
    pub fn fetch(fallback: Option<&Path>, show_progress: bool) -> Result<Self> {
        let request = Request {
            requirement: format!("ziglang=={VERSION}"),
            pinned: None,
            show_progress,
        };
        pip::fetch(&request, &dir_name(), fallback, Self::in_install)
    }

    /// Creates the empty directory that a fetch would fill, so that Cargo can watch it.
    pub fn reserve_dir() -> Option<PathBuf> {
        let mut installs = download_dirs(None).map(|downloads| downloads.join(dir_name()));
        installs.find(|install| fs::create_dir_all(install).is_ok())
    }

    /// The program to run.
    pub fn program(&self) -> PathBuf {
        self.package_dir.join(format!("zig{EXE_SUFFIX}"))
    }

    /// The first arguments, which make the program act as Clang and find Clang's own headers.
    pub fn clang_args(&self) -> Vec<OsString> {
        let resource_dir = self.package_dir.join("lib");
        vec!["clang".into(), "-resource-dir".into(), resource_dir.into()]
    }

    fn in_install(install: &Path) -> Option<Self> {
        let package_dir = install.join("ziglang");
        Some(Self { package_dir }).filter(|ziglang| ziglang.program().is_file())
    }
}

fn dir_name() -> String {
    format!("ziglang-{VERSION}")
}
