//! A tree of source files in memory.

use crate::Error;
use ptx_toolkit::Key;
use std::{collections::BTreeMap, ffi::CString, fmt, sync::Arc};

/// CUDA C++ files that may include each other. It is hashed once, so make it once and keep it.
#[derive(Clone)]
pub struct Sources {
    pub(super) files: Arc<BTreeMap<CString, CString>>,
    pub(super) key: Key,
}

pub(super) fn c_string(name: &str, text: impl Into<Vec<u8>>) -> Result<CString, Error> {
    CString::new(text).map_err(|error| {
        Error::invalid_use(
            &name.replace('\0', "\\0"),
            format!("it has a NUL at byte {}", error.nul_position()),
        )
    })
}

impl Sources {
    /// Files given as pairs of path and text.
    pub fn from_files(
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<Self, Error> {
        let texts: BTreeMap<_, _> = files
            .into_iter()
            .map(|(path, text)| (resolve("", path.as_ref()), text))
            .collect();
        let (mut files, mut key) = (BTreeMap::new(), Key::for_purpose("sources"));
        for (path, text) in &texts {
            let text = text
                .as_ref()
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(text.as_ref());
            // NVRTC finds a header only by the very name that it was given.
            let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| {
                let header = quoted_include(line)
                    .map(|name| (name, resolve(path, name)))
                    .filter(|(_, full)| texts.contains_key(full));
                header.map_or(line.to_vec(), |(name, full)| {
                    String::from_utf8_lossy(line)
                        .replacen(&format!("\"{name}\""), &format!("<{full}>"), 1)
                        .into()
                })
            });
            key = key.add(path).add(text);
            files.insert(
                c_string(path, path.as_str())?,
                c_string(path, lines.collect::<Vec<_>>().concat())?,
            );
        }
        Ok(Self {
            files: Arc::new(files),
            key: key.finish(),
        })
    }

    /// The C and C++ files of a folder that `include_dir!` embedded.
    #[cfg(feature = "include_dir")]
    pub fn from_dir(root: &include_dir::Dir<'_>) -> Result<Self, Error> {
        let (mut waiting, mut files) = (vec![root], Vec::new());
        while let Some(dir) = waiting.pop() {
            waiting.extend(dir.dirs());
            // A folder of sources may hold pictures and the like too.
            for file in dir.files().filter(|file| {
                !file.contents().contains(&0)
                    || file
                        .path()
                        .extension()
                        .is_some_and(|extension| extension == "cu")
            }) {
                files.push((
                    file.path()
                        .strip_prefix(root.path())
                        .unwrap_or(file.path())
                        .to_string_lossy(),
                    file.contents(),
                ));
            }
        }
        Self::from_files(files)
    }
}

fn quoted_include(line: &[u8]) -> Option<&str> {
    let rest = line
        .trim_ascii_start()
        .strip_prefix(b"#")?
        .trim_ascii_start()
        .strip_prefix(b"include")?;
    str::from_utf8(
        rest.trim_ascii_start()
            .strip_prefix(b"\"")?
            .split(|&byte| byte == b'"')
            .next()?,
    )
    .ok()
}

/// The path from the tree's root of `name` as the file `from` sees it.
pub(super) fn resolve(from: &str, name: &str) -> String {
    let mut parts: Vec<_> = from.split('/').collect();
    parts.pop();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if !parts.is_empty() => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl fmt::Debug for Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.files.keys()).finish()
    }
}
