//! What all downloads share: where they are kept, whether they may happen, and where they come from.

use crate::{Env, Error, Result, TempDir, lock, paths::newest_first, temp::TEMPORARY_PREFIX};
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

/// The directory of the downloads, below that of the cache.
pub(crate) const DOWNLOADS_DIR: &str = "toolkits";
/// How the names of bundles' archives start. They are compiled code, so they go with the cache.
pub const ARCHIVE_PREFIX: &str = "archive-";
const LOCK_FILE: &str = "lock";

/// Files that are fetched once for each machine, into a directory of their own.
pub struct Download<'a> {
    /// The name of that directory.
    pub name: &'a str,
    /// What messages call them.
    pub description: &'a str,
    /// Where they are kept if the cache cannot be written.
    pub fallback: Option<&'a Path>,
}

impl Download<'_> {
    /// What `find` finds in the download's directory. If that is nothing, `fill` makes it anew.
    ///
    /// `fill` gets an empty directory, and the mirror to use if there is one. Other processes see
    /// all of its files or none, and wait for them. Its errors lose the credentials in their URLs.
    pub fn get<T>(
        &self,
        find: impl Fn(&Path) -> Option<T>,
        fill: impl FnOnce(&Path, Option<&Mirror>) -> Result<()>,
    ) -> Result<T> {
        let description = without_credentials(self.description);
        for dir in download_dirs(self.fallback) {
            if let Some(found) = find(&dir.join(self.name)) {
                return Ok(found);
            }
            // Whoever chooses a cache wants it filled, whatever the default one has.
            if is_writable(&dir) {
                break;
            }
        }
        let mirror = Mirror::for_download(&description)?;
        let downloads = DownloadDir::open(self.fallback)?;
        let target = downloads.path.join(self.name);
        // Whoever held the lock may have fetched it meanwhile.
        if let Some(found) = find(&target) {
            return Ok(found);
        }
        let _ = fs::remove_dir_all(&target);
        let staging = downloads.new_staging_dir()?;
        let filled = staging.path().join("files");
        fs::create_dir(&filled).map_err(Error::cannot_write(&filled))?;
        fill(&filled, mirror.as_ref())
            .map_err(|error| Error::Install(without_credentials(&error.to_string())))?;
        let renamed = fs::rename(filled, &target);
        find(&target).ok_or_else(|| match renamed {
            Err(error) => Error::cannot_write(&target)(error),
            Ok(()) => {
                let _ = fs::remove_dir_all(&target);
                Error::Install(format!("{description} does not have the expected files"))
            }
        })
    }
}

/// The place that `PTX_MIRROR` names. It stands in for the addresses in build scripts.
pub enum Mirror {
    /// A server. The URL may hold credentials.
    Url(String),
    /// A directory, which serves offline too.
    Dir(PathBuf),
}

impl Mirror {
    /// The user's mirror, if any. Fails if the download would need a network that is forbidden.
    pub(crate) fn for_download(description: &str) -> Result<Option<Self>> {
        let text = Env::default().text("PTX_MIRROR");
        let mirror = text.as_deref().map(Self::parse).transpose()?;
        match offline_variable()? {
            Some(variable) if !matches!(mirror, Some(Self::Dir(_))) => {
                Err(Error::Install(format!(
                    "{description} is not in the cache, and {variable} forbids downloads; build \
                     once with PTX_OFFLINE=0, or set PTX_MIRROR to a directory that has it"
                )))
            }
            _ => Ok(mirror),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let path = text.strip_prefix("file://").unwrap_or(text);
        if path.contains("://") {
            return Ok(Self::Url(text.into()));
        }
        let dir = std::path::absolute(path).ok().filter(|dir| dir.is_dir());
        dir.map(Self::Dir).ok_or_else(|| {
            Error::InvalidSetting(format!(
                "PTX_MIRROR is `{}`; set it to a URL, or to the absolute path of a directory",
                // A URL that lacks its scheme may still have a password.
                text.rsplit('@').next().unwrap_or_default()
            ))
        })
    }

    /// The URL or the path of one of its files.
    pub fn address_of(&self, file: &str) -> String {
        match self {
            Self::Dir(dir) => dir.join(file).display().to_string(),
            Self::Url(url) => {
                let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
                format!("{}/{file}{query}", base.trim_end_matches('/'))
            }
        }
    }
}

/// The variable that forbids the network, if one does. Ours overrides Cargo's.
pub(crate) fn offline_variable() -> Result<Option<&'static str>> {
    for name in ["PTX_OFFLINE", "CARGO_NET_OFFLINE"] {
        // They cannot change a result, so Cargo need not watch them.
        if let Some(is_on) = Env::default().switch(name)? {
            return Ok(is_on.then_some(name));
        }
    }
    Ok(None)
}

/// The text with no user, password or query in any of its URLs.
pub fn without_credentials(text: &str) -> String {
    let clean = |word: &str| {
        let Some((scheme, rest)) = word.split_once("://") else {
            return word.to_owned();
        };
        let (address, space) = rest.split_at(rest.trim_end().len());
        let public = match address.split_once('?') {
            // The `?` may be in a password, or the `@` in a token.
            Some((_, query)) if query.contains('@') => "",
            Some((before_query, _)) => before_query,
            None => address,
        };
        let from_host = public.rsplit('@').next().unwrap_or_default();
        format!("{scheme}://{from_host}{space}")
    };
    let words = text.split_inclusive(char::is_whitespace);
    words.map(clean).collect()
}

/// The matching downloads of each cache, newest first.
pub(crate) fn downloads_named(matches: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    Vec::from_iter(download_dirs(None).flat_map(|dir| newest_first(&dir, &matches)))
}

/// The directories that downloads are kept in.
pub(crate) fn download_dirs(fallback: Option<&Path>) -> impl Iterator<Item = PathBuf> {
    let parents = Env::cache_dirs().chain(fallback.map(PathBuf::from));
    parents.map(|dir| dir.join(DOWNLOADS_DIR))
}

fn is_writable(dir: &Path) -> bool {
    fs::create_dir_all(dir).is_ok() && File::create(dir.join(LOCK_FILE)).is_ok()
}

/// A writable directory for downloads, locked against other processes until it is dropped.
pub(crate) struct DownloadDir {
    path: PathBuf,
    /// There is none if the file system has no locks, or their holder is suspended.
    lock: Option<Arc<File>>,
}

impl DownloadDir {
    pub(crate) fn open(fallback: Option<&Path>) -> Result<Self> {
        let path = download_dirs(fallback).find(|dir| is_writable(dir));
        let path = path.ok_or_else(|| {
            Error::Install(
                "no directory for downloads can be written; set PTX_CACHE_DIR to one".into(),
            )
        })?;
        let lock = lock::acquire(&path.join(LOCK_FILE));
        Ok(Self { path, lock })
    }

    /// A directory in which files can be collected before they are renamed into place.
    pub(crate) fn new_staging_dir(&self) -> Result<TempDir> {
        // Interrupted downloads leave theirs behind. Without the lock they could still be running.
        if self.lock.is_some() {
            for abandoned in newest_first(&self.path, |name| name.starts_with(TEMPORARY_PREFIX)) {
                let _ = fs::remove_dir_all(abandoned);
            }
        }
        TempDir::new_in(&self.path).map_err(Error::cannot_write(&self.path))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_credentials_are_left() {
        for (text, clean) in [
            (
                "at 'https://me:p@s/s@host/a': no",
                "at 'https://host/a': no",
            ),
            (
                "http://host/a?token=1\nhttp://t@b",
                "http://host/a\nhttp://b",
            ),
            ("https://me:p?ss@host/a me@host?", "https:// me@host?"),
        ] {
            assert_eq!(super::without_credentials(text), clean);
        }
    }
}
