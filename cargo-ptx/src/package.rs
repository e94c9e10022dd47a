//! Has Cargo run a package's build script, and finds what it wrote.

use crate::report::Outcome;
use ptx_manifest::{DIR_VARIABLE, Interface, Json, MANIFEST_FILE, Manifest};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

#[derive(clap::Args)]
pub(crate) struct Selection {
    /// The package, if not the one in the current folder
    #[arg(short, long)]
    package: Option<String>,
    /// The path of its Cargo.toml
    #[arg(long)]
    manifest_path: Option<PathBuf>,
    /// The features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turns every feature on
    #[arg(long)]
    all_features: bool,
}

pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    id: String,
}

impl Selection {
    fn cargo(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        command.args(arguments).stderr(Stdio::inherit());
        command.args(
            self.manifest_path
                .iter()
                .flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]),
        );
        command
    }

    fn ask(&self, arguments: &[&str]) -> Outcome<Value> {
        let output = self
            .cargo(arguments)
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        Ok(serde_json::from_slice(&output.stdout)
            .map_err(|_| "Cargo finds no package here; pass --manifest-path")?)
    }

    pub(crate) fn find(&self) -> Outcome<Package> {
        let (here, metadata) = (
            self.ask(&["locate-project"])?,
            self.ask(&["metadata", "--no-deps", "--format-version=1"])?,
        );
        let is_wanted = |package: &&Value| {
            self.package
                .as_ref()
                .map_or(package["manifest_path"] == here["root"], |name| {
                    package["name"] == **name
                })
        };
        let package = metadata["packages"]
            .as_array()
            .and_then(|packages| packages.iter().find(is_wanted));
        let package = package.ok_or("name one of the workspace's packages with --package")?;
        let [name, id, manifest] = ["name", "id", "manifest_path"]
            .map(|key| package[key].as_str().unwrap_or_default().to_owned());
        Ok(Package {
            name,
            id,
            root: Path::new(&manifest).parent().unwrap_or(".".as_ref()).into(),
        })
    }

    /// The folder of the package's kernels. Its Rust code need not compile.
    pub(crate) fn build(
        &self,
        package: &Package,
        prepare: impl FnOnce(&mut Command),
    ) -> Outcome<PathBuf> {
        let mut command = self.cargo(&[
            "check",
            "--quiet",
            "--message-format=json",
            "--package",
            &package.id,
        ]);
        command
            .args(
                self.features
                    .iter()
                    .flat_map(|feature| ["--features", feature]),
            )
            .args(self.all_features.then_some("--all-features"));
        prepare(&mut command);
        let output = command
            .output()
            .map_err(|error| format!("cannot run cargo: {error}"))?;
        let messages = serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter::<Value>()
            .map_while(Result::ok);
        let mut ours = messages.filter(|message| message["package_id"] == *package.id);
        let dir = ours.find_map(|message| {
            Some(
                message["env"]
                    .as_array()?
                    .iter()
                    .find(|pair| pair[0] == DIR_VARIABLE)?[1]
                    .as_str()?
                    .into(),
            )
        });
        let reason = if output.status.success() {
            "has no build script that calls ptx-build"
        } else {
            "does not build"
        };
        Ok(dir.ok_or_else(|| format!("`{}` {reason}", package.name))?)
    }
}

/// What a build wrote to `dir`, with each module's interface.
pub(crate) fn read_modules(dir: &Path) -> Outcome<Vec<(ptx_manifest::Module, Interface)>> {
    let read = |name: &str| {
        std::fs::read(dir.join(name))
            .map_err(|error| format!("cannot read {}: {error}", dir.join(name).display()))
    };
    let manifest = Manifest::from_json(&read(MANIFEST_FILE)?)
        .ok()
        .filter(|manifest| manifest.version == Manifest::VERSION);
    let with_interface = |module: ptx_manifest::Module| {
        let interface = module
            .interface
            .as_ref()
            .map(|_| Interface::from_json(&read(&module.interface_file())?))
            .transpose()?;
        Ok((module, interface.unwrap_or_default()))
    };
    manifest
        .ok_or("the package uses another version of ptx-build; install cargo-ptx of that version")?
        .modules
        .into_iter()
        .map(with_interface)
        .collect()
}
