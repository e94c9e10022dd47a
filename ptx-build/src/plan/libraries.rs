//! The headers that a build takes from elsewhere: from dependencies, Git commits and CUTLASS.

use super::{declare::Recorded, dependencies::Dependency, settings::Config};
use crate::{
    error::{Error, Result},
    exec::Script,
};
use ptx_toolkit::{Commit, CutlassVersion, Error::NotFound, Release};
use std::{
    path::{Component, Path, PathBuf},
    sync::OnceLock,
};

/// CUTLASS's own headers and those of its utilities, which its examples use.
const CUTLASS_DIRS: [&str; 2] = ["include", "tools/util/include"];

/// One call of `cutlass`.
#[derive(Clone, Debug)]
pub(crate) struct Cutlass {
    version: String,
    root: OnceLock<PathBuf>,
}

impl Cutlass {
    pub(super) fn new(version: &str) -> Self {
        Self {
            version: version.trim().into(),
            root: OnceLock::new(),
        }
    }

    fn locate(&self, script: &Script) -> Result<()> {
        let version: CutlassVersion = self.version.parse()?;
        let may_fetch = version.is_pinned() || Release::allowed(&script.env)?.is_some();
        let root = match version.find(&script.env) {
            Err(NotFound(_)) if may_fetch => {
                let root = version.fetch(Some(&script.out_dir), false)?;
                // Files that were just fetched are newer than the script's start, and would rerun it.
                script.assume_immutable(&root);
                let shown = root.display();
                script.warn(&format!(
                    "downloaded CUTLASS {version} to {shown}; its BSD licence applies to it"
                ));
                root
            }
            found => found?,
        };
        self.root.get_or_init(|| root);
        Ok(())
    }
}

impl Recorded for Cutlass {
    fn values(&self, _: &Script) -> Vec<String> {
        vec![self.version.clone()]
    }
}

/// One call of `include_git`.
#[derive(Clone, Debug)]
pub(crate) struct GitInclude {
    commit: Commit,
    dir: PathBuf,
    fetched: OnceLock<PathBuf>,
}

impl GitInclude {
    pub(super) fn new(url: &str, hash: &str, dir: &Path) -> Self {
        Self {
            commit: Commit::new(url, hash),
            dir: dir.into(),
            fetched: OnceLock::new(),
        }
    }

    fn validate(&self) -> Result<()> {
        self.commit.validate()?;
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if self.dir.components().all(stays_inside) {
            return Ok(());
        }
        Err(Error::input(format!(
            "`include_git` takes a directory inside the repository, such as `include`, not {}",
            self.dir.display()
        )))
    }

    fn fetch(&self, script: &Script) -> Result<()> {
        if self.fetched.get().is_some() {
            return Ok(());
        }
        let root = self.commit.fetch(Some(&script.out_dir))?;
        script.assume_immutable(&root);
        let dir = PathBuf::from_iter(root.join(&self.dir).components());
        // A submodule is an empty directory.
        if !dir.read_dir().is_ok_and(|mut files| files.next().is_some()) {
            return Err(Error::input(format!(
                "{} has no directory `{}`; correct `include_git`, and give a submodule a call of \
                 its own",
                self.commit,
                self.dir.display()
            )));
        }
        self.fetched.get_or_init(|| dir);
        Ok(())
    }
}

/// The URL is left out: it decides nothing, and may hold a password.
impl Recorded for GitInclude {
    fn values(&self, script: &Script) -> Vec<String> {
        let dir = script.portable(&self.dir);
        vec![format!("{} {dir}", self.commit.hash())]
    }
}

/// Where a directory of headers comes from.
#[derive(PartialEq)]
pub(crate) enum Origin {
    /// The text, such as `$DEP_FIELD`, stands for the directory in a bundle.
    Dependency(String),
    Commit,
    Cutlass,
}

/// A library's file or directory.
pub(crate) struct Header<'a> {
    pub(crate) origin: &'a Origin,
    /// The name by which sources include it.
    pub(crate) name: &'a Path,
}

/// A build's directories of headers from elsewhere, in the order in which they are searched.
pub(crate) struct Libraries(Vec<(PathBuf, Origin)>);

impl Libraries {
    pub(crate) fn dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(dir, _)| dir)
    }

    pub(crate) fn dependency_dirs(&self) -> impl Iterator<Item = &PathBuf> {
        let is_dependencys = |(_, origin): &&(_, Origin)| matches!(origin, Origin::Dependency(_));
        self.0.iter().filter(is_dependencys).map(|(dir, _)| dir)
    }

    /// What `path` is in the innermost of the directories that hold it.
    pub(crate) fn header<'a>(&'a self, path: &'a Path) -> Option<Header<'a>> {
        let headers = self.0.iter().filter_map(|(dir, origin)| {
            let name = path.strip_prefix(dir).ok()?;
            Some(Header { origin, name })
        });
        headers.min_by_key(|header| header.name.as_os_str().len())
    }

    /// [`Script::portable`], with a dependency's directory named after its package.
    pub(crate) fn portable(&self, script: &Script, path: &Path) -> String {
        match self.header(&script.relative(path)) {
            Some(Header {
                origin: Origin::Dependency(mark),
                name,
            }) if !script.is_generated(path) => script.portable(&Path::new(mark).join(name)),
            _ => script.portable(path),
        }
    }

    /// A [`portable`](Self::portable) path on this machine.
    pub(crate) fn local(&self, script: &Script, path: &str) -> PathBuf {
        let in_dependency = self.0.iter().find_map(|(dir, origin)| match origin {
            Origin::Dependency(mark) => Some(dir.join(Path::new(path).strip_prefix(mark).ok()?)),
            _ => None,
        });
        in_dependency.unwrap_or_else(|| script.local(path))
    }
}

fn marked_dirs(Dependency { name, dirs }: &Dependency) -> impl Iterator<Item = (PathBuf, Origin)> {
    let mark = move |position| match position {
        0 => Origin::Dependency(format!("$DEP_{name}")),
        _ => Origin::Dependency(format!("$DEP_{name}.{position}")),
    };
    dirs.iter().cloned().zip((0..).map(mark))
}

impl Config {
    /// Refuses libraries that are misnamed, and passes the dependencies' headers on.
    pub(super) fn plan_libraries(&self, script: &Script) -> Result<()> {
        for links in &self.dependencies {
            let dependency = Dependency::find(links)?;
            if !Script::cargo_variable("CARGO_MANIFEST_LINKS").is_empty() {
                dependency.pass_on(script)?;
            }
        }
        if let Some(cutlass) = &self.cutlass {
            cutlass.version.parse::<CutlassVersion>()?;
        }
        self.git_includes.iter().try_for_each(GitInclude::validate)
    }

    /// Finds or fetches the headers. Only what compiles calls this, so a bundle's users need none.
    pub(crate) fn locate_libraries(&self, script: &Script) -> Result<()> {
        self.fetch_commits(script)?;
        let cutlass = self.cutlass.as_ref();
        cutlass.map_or(Ok(()), |cutlass| cutlass.locate(script))
    }

    pub(crate) fn fetch_commits(&self, script: &Script) -> Result<()> {
        let mut includes = self.git_includes.iter();
        includes.try_for_each(|include| include.fetch(script))
    }

    /// It has only the dependencies before [`locate_libraries`](Self::locate_libraries).
    pub(crate) fn libraries(&self, script: &Script) -> Libraries {
        let direct = Vec::from_iter(self.dependencies.iter().flat_map(|it| Dependency::find(it)));
        let mut dirs = Vec::from_iter(direct.iter().flat_map(marked_dirs));
        let of_commits = self.git_includes.iter().filter_map(|git| git.fetched.get());
        dirs.extend(of_commits.map(|dir| (dir.clone(), Origin::Commit)));
        if let Some(root) = self.cutlass.as_ref().and_then(|cutlass| cutlass.root.get()) {
            let of_cutlass = CUTLASS_DIRS.map(|dir| (root.join(dir), Origin::Cutlass));
            dirs.extend(of_cutlass.into_iter().filter(|(dir, _)| dir.is_dir()));
        }
        // What the build did not name comes last, since it may be another copy of what it did.
        let indirect = Dependency::passed_on_by(&direct);
        dirs.extend(indirect.iter().flat_map(marked_dirs));
        // Paths are compared with those that the build makes relative, and must be spelled alike.
        for (dir, _) in &mut dirs {
            *dir = script.relative(dir);
        }
        Libraries(dirs)
    }

    /// Every directory that the settings add to the search for headers, in order.
    pub(crate) fn include_dirs(&self, script: &Script) -> Vec<PathBuf> {
        let own = self.includes.iter().map(|dir| script.relative(dir));
        own.chain(self.libraries(script).dirs().cloned()).collect()
    }
}
