//! Fetches the files of one commit with git.

use crate::{Download, Error, Key, Mirror, Result, without_credentials};
use ptx_manifest::decode_text;
use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

/// In a download's directory: the commit's files, and their hash as they were fetched.
const TREE_DIR: &str = "tree";
const DIGEST_FILE: &str = "digest";

/// These point git at another repository. It sets them for a hook, which may run Cargo.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The user's settings for credentials, proxies and URLs apply. Those that act on files do not.
const SETTINGS: [&str; 8] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=",
    "core.longpaths=true",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    "maintenance.auto=false",
    // A transfer ends when it has stalled for a minute.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// Turns every conversion off. `info/attributes` outranks the commit's and the user's attributes.
const NO_CONVERSIONS: &str = "* -text -filter -ident -working-tree-encoding\n";

/// A commit, and a repository that should have it.
#[derive(Clone)]
pub struct Commit {
    url: String,
    hash: String,
}

impl Commit {
    /// Nothing is checked before [`validate`](Self::validate).
    pub fn new(url: &str, hash: &str) -> Self {
        Self {
            url: url.trim().into(),
            hash: hash.trim().into(),
        }
    }

    /// The hash as git prints it.
    pub fn hash(&self) -> String {
        self.hash.to_ascii_lowercase()
    }

    /// Refuses all but a whole hash.
    pub fn validate(&self) -> Result<()> {
        let Self { url, hash } = self;
        let is_whole = [SHA1_DIGITS, SHA256_DIGITS].contains(&hash.len());
        if is_whole && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(());
        }
        Err(Error::InvalidSetting(without_credentials(&format!(
            "`include_git` takes a commit's whole hash of {SHA1_DIGITS} digits, and `{hash}` is \
             none. A branch or a tag can move; its commit is in the last line of \
             `git ls-remote {url} {hash} \"{hash}^{{}}\"`"
        ))))
    }

    /// The directory of its files, in the cache or else in `fallback`.
    pub fn fetch(&self, fallback: Option<&Path>) -> Result<PathBuf> {
        self.validate()?;
        let download = Download {
            name: &format!("git-{}", self.hash()),
            description: &self.to_string(),
            fallback,
        };
        // Editors jump into these files, so some will be changed by mistake.
        let find = |dir: &Path| {
            let tree = dir.join(TREE_DIR);
            let fetched = fs::read(dir.join(DIGEST_FILE)).ok()?;
            (fetched == digest(&tree).ok()?.as_ref()).then_some(tree)
        };
        download.get(find, |dir, mirror| self.check_out(dir, mirror))
    }

    fn check_out(&self, dir: &Path, mirror: Option<&Mirror>) -> Result<()> {
        let hash = &self.hash();
        let url = &mirror.map_or(self.url.clone(), |mirror| self.address_at(mirror));
        let repository = dir.join("repository");
        let tree = dir.join(TREE_DIR);
        let git = |args: &[&str]| self.git(&repository, &tree, args);

        fs::create_dir(&tree).map_err(Error::cannot_write(&tree))?;
        git(&["init", "--template="])?;
        let info = repository.join("info");
        fs::create_dir_all(&info)
            .and_then(|()| fs::write(info.join("attributes"), NO_CONVERSIONS))
            .map_err(Error::cannot_write(&info))?;
        // Some servers give out only branches and tags, which must then come with their history.
        if git(&["fetch", "--depth=1", "--", url, hash]).is_err() {
            git(&["fetch", "--tags", "--", url, "+refs/heads/*:refs/fetched/*"])?;
        }
        // git names each object that it receives by its contents, so this verifies the files.
        if !git(&["cat-file", "-t", hash]).is_ok_and(|kind| kind.trim() == "commit") {
            return Err(Error::Install(format!(
                "{url} has no commit {hash}; correct the hash in `include_git`"
            )));
        }
        git(&["read-tree", "--reset", "-u", hash])?;
        let _ = fs::remove_dir_all(&repository);
        digest(&tree)
            .and_then(|digest| fs::write(dir.join(DIGEST_FILE), digest))
            .map_err(Error::cannot_write(dir))
    }

    /// A mirror has the repository under the last part of its URL.
    fn address_at(&self, mirror: &Mirror) -> String {
        let url = without_credentials(&self.url);
        let mut parts = url.trim_end_matches('/').rsplit(['/', '\\', ':']);
        let name = parts.next().unwrap_or_default();
        mirror.address_of(match mirror {
            // In a directory git tries the name with and without this ending.
            Mirror::Dir(_) => name.trim_end_matches(".git"),
            Mirror::Url(_) => name,
        })
    }

    fn git(&self, repository: &Path, tree: &Path, args: &[&str]) -> Result<String> {
        let mut command = Command::new("git");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        let links = cfg!(unix).then_some("core.symlinks=true");
        for setting in SETTINGS.into_iter().chain(links) {
            command.args(["-c", setting]);
        }
        let is_sha1 = self.hash.len() == SHA1_DIGITS;
        command
            .arg("--no-replace-objects")
            .args([Path::new("--git-dir"), repository])
            .args([Path::new("--work-tree"), tree])
            .args(args)
            .env("GIT_DEFAULT_HASH", if is_sha1 { "sha1" } else { "sha256" })
            // Cargo would hide the question.
            .env("GIT_TERMINAL_PROMPT", "0")
            .stdin(Stdio::null());
        let failed = |reason: &str| Error::Install(format!("cannot fetch {self} {reason}"));
        let output = command
            .output()
            .map_err(|error| failed(&format!("without git ({error}); install it")))?;
        if !output.status.success() {
            let log = decode_text(&output.stderr);
            return Err(failed(&format!("with git:\n{}", log.trim_end())));
        }
        Ok(decode_text(&output.stdout).into_owned())
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = without_credentials(&self.url);
        write!(f, "the commit {} of {url}", self.hash)
    }
}

impl fmt::Debug for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The hash of a file, a link, or all below a directory but the hidden files that tools leave.
fn digest(path: &Path) -> io::Result<Key> {
    let kind = path.symlink_metadata()?.file_type();
    if kind.is_symlink() {
        return Ok(Key::of(path.read_link()?.as_os_str().as_encoded_bytes()));
    }
    if kind.is_file() {
        return Key::of_file(path);
    }
    let names = path.read_dir()?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    let mut listing = String::new();
    for name in names {
        listing += &format!("{} {}/", digest(&path.join(&name))?, name.display());
    }
    Ok(Key::of(listing))
}
