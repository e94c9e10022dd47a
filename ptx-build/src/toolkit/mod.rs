//! The toolkit in use, and how its nvcc would run each tool.

mod hints;
mod host;
mod recipe;
mod words;

pub(crate) use hints::explain;
pub(crate) use recipe::{Recipe, Step};
pub(crate) use words::as_argument;

use crate::{
    cargo::{Script, lock},
    config::Config,
    error::{Error, ErrorKind, Result},
};
use host::Host;
use ptx_manifest::{Arch, Version, join};
use ptx_toolkit::{
    Cache, FETCH_VARIABLE, Found, Key, LICENCE_NOTICE, Release, TempDir, Tool, find_on_path,
};
use std::{
    collections::HashMap,
    path::PathBuf,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

/// nvcc, set up for one build.
pub(crate) struct Toolkit<'a> {
    pub(crate) nvcc: Found,
    pub(crate) version: Version,
    /// The plain targets that it has.
    pub(crate) archs: Vec<Arch>,
    script: &'a Script,
    cache: &'a Cache,
    config: &'a Config,
    host: Host,
    /// Covers everything that decides what nvcc answers.
    identity: Key,
    recipes: Mutex<HashMap<Arch, Result<Arc<Recipe>>>>,
}

/// Finds nvcc, or fetches it if that is allowed.
pub(crate) fn locate(script: &Script, config: &Config) -> Result<Found> {
    let unusable = |message| ErrorKind::Toolkit.with(message);
    if let Some(dir) = &config.toolkit_dir {
        let missing = || {
            unusable(format!(
                "`toolkit_dir` is {}, but there is no bin/nvcc in it",
                dir.display()
            ))
        };
        return Ok(Found {
            path: Tool::Nvcc.inside(dir).ok_or_else(missing)?,
            origin: "`toolkit_dir`",
        });
    }
    if let Some(nvcc) = script.env.get("NVCC") {
        let missing = || {
            unusable(format!(
                "NVCC is `{}`, but there is no such program; correct or unset it",
                nvcc.display()
            ))
        };
        return Ok(Found {
            path: find_on_path(&nvcc).ok_or_else(missing)?,
            origin: "NVCC",
        });
    }
    let release = script
        .env
        .text(FETCH_VARIABLE)
        .map(|text| text.parse::<Release>())
        .transpose()
        .map_err(Error::input)?;
    Tool::Nvcc.find(&script.env, None).or_else(|tried| {
        let remedy = format!(
            "{tried}\nInstall the CUDA toolkit, or point CUDA_HOME at one, or set {FETCH_VARIABLE}=13.0 to download \
             NVIDIA's compiler with pip.\nTo check or document the crate without compiling kernels, set PTX_CHECK_ONLY=1.\n\
             A library's author can spare its users all this with `cargo ptx vendor`."
        );
        let found = release.ok_or(remedy).and_then(|release| release.fetch(Tool::Nvcc, Some(&script.out_dir), false)).map_err(unusable)?;
        script.warn(&format!("downloaded NVIDIA's compiler to {}\n{LICENCE_NOTICE}", found.path.display()));
        Ok(found)
    })
}

impl<'a> Toolkit<'a> {
    pub(crate) fn load(script: &'a Script, cache: &'a Cache, config: &'a Config) -> Result<Self> {
        let (nvcc, host) = (locate(script, config)?, Host::find(script, config)?);
        let program = Key::for_purpose("nvcc")
            .add_program(&nvcc.path)
            .add_program(&nvcc.path.with_file_name("nvcc.profile"));
        let injected = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"]
            .map(|name| script.env.get(name).unwrap_or_default());
        // nvcc prints its own folder as it was called, so the spelling counts too.
        let identity = program
            .clone()
            .add_all([&nvcc.path])
            .add_all(injected)
            .finish();
        let (version, archs, recipes) = Default::default();
        let mut toolkit = Self {
            nvcc,
            version,
            archs,
            script,
            cache,
            config,
            host,
            identity,
            recipes,
        };
        script.watch(&toolkit.nvcc.path);
        if toolkit.nvcc.origin == Release::ORIGIN {
            // A fetched toolkit never changes, and is newer than the run that fetched it.
            script.trust(&toolkit.root());
        }

        let ask = |flag: &str| {
            let mut command = Command::new(&toolkit.nvcc.path);
            toolkit
                .ask(
                    command
                        .arg(flag)
                        .env_remove("NVCC_PREPEND_FLAGS")
                        .env_remove("NVCC_APPEND_FLAGS"),
                )?
                .map(String::into_bytes)
                .map_err(|log| toolkit.broken(&log))
        };
        let [banner, list] = cache.get_or_make(program.finish(), || {
            Ok([ask("--version")?, ask("--list-gpu-code")?])
        })?;
        let banner = String::from_utf8_lossy(&banner);
        let version = banner
            .split_once("release ")
            .and_then(|(_, rest)| Version::parse(rest.split(',').next()?));
        toolkit.version = version
            .ok_or_else(|| toolkit.broken(&format!("it does not tell its version:\n{banner}")))?;
        if toolkit.version.major() < 12 {
            return Err(toolkit.broken(&format!(
                "it is CUDA {}, and 12.0 or later is needed",
                toolkit.version
            )));
        }
        toolkit.archs = String::from_utf8_lossy(&list)
            .split_whitespace()
            .filter_map(|name| name.parse().ok())
            .collect();
        toolkit.archs.sort();
        Ok(toolkit)
    }

    pub(crate) fn has(&self, arch: Arch) -> bool {
        !self
            .recipe(arch)
            .is_err_and(|error| error.kind() == ErrorKind::Target)
    }

    pub(crate) fn recipe(&self, arch: Arch) -> Result<Arc<Recipe>> {
        lock(&self.recipes)
            .entry(arch)
            .or_insert_with(|| self.load_recipe(arch).map(Arc::new))
            .clone()
    }

    fn load_recipe(&self, arch: Arch) -> Result<Recipe> {
        let runs = recipe::dry_runs(self.config, arch, &self.host.flags);
        let key = Key::for_purpose("recipe")
            .add(self.identity)
            .add_all(runs.iter().flatten())
            .finish();
        let parse = |printed: &[u8]| {
            Recipe::parse(&String::from_utf8_lossy(printed), self.config, &self.host)
                .map_err(|reason| self.broken(&reason))
        };
        // Only nvcc's answer names the host compiler, so its identity is checked afterwards.
        let cached = self.cache.get(key).and_then(|[printed, host]| {
            parse(&printed)
                .ok()
                .filter(|recipe| recipe.preprocess.key().as_ref() == host)
        });
        let recipe = match cached {
            Some(recipe) => recipe,
            None => {
                let printed: String = runs
                    .iter()
                    .map(|arguments| self.dry_run(arguments, arch))
                    .collect::<Result<_>>()?;
                let recipe = parse(printed.as_bytes())?;
                self.cache.put(
                    key,
                    &[
                        recipe::without_inherited_paths(&printed).into(),
                        recipe.preprocess.key().as_ref().into(),
                    ],
                );
                recipe
            }
        };
        for step in [
            &recipe.preprocess,
            &recipe.front,
            &recipe.assemble,
            &recipe.pack,
        ] {
            self.script.watch(&step.program);
        }
        Ok(recipe)
    }

    fn dry_run(&self, arguments: &[String], arch: Arch) -> Result<String> {
        let mut command = Command::new(&self.nvcc.path);
        self.ask(command.args(arguments).envs(self.host.env.iter().cloned()))?
            .map_err(|log| {
                if log.contains("Unsupported gpu architecture") || log.contains("Unknown arch name")
                {
                    return ErrorKind::Target.with(format!(
                        "CUDA {} cannot compile for {arch}; it has {}",
                        self.version,
                        join(self.archs.iter().map(|arch| arch.short_name()))
                    ));
                }
                let said: Vec<_> = log.lines().filter(|line| !line.starts_with("#$")).collect();
                self.broken(&explain(&said.join("\n")))
            })
    }

    /// What nvcc prints, as the inner `Ok` or `Err` by its exit status.
    fn ask(&self, command: &mut Command) -> Result<std::result::Result<String, String>> {
        let parent = self.script.scratch();
        let dir = TempDir::new_in(&parent).map_err(Error::io("create a folder in", &parent))?;
        // nvcc probes the host compiler through a shell, with a file in TMPDIR; `.` needs no quoting.
        let output = command
            .current_dir(dir.path())
            .env("TMPDIR", ".")
            .stdin(Stdio::null())
            .output();
        let output = output.map_err(|error| self.broken(&error.to_string()))?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(if output.status.success() {
            Ok(printed)
        } else {
            Err(printed)
        })
    }

    fn broken(&self, reason: &str) -> Error {
        ErrorKind::Toolkit.with(format!(
            "{} cannot be used: {}",
            self.nvcc.path.display(),
            reason.trim_end()
        ))
    }

    /// The folder above nvcc's own.
    pub(crate) fn root(&self) -> PathBuf {
        self.nvcc
            .path
            .ancestors()
            .nth(2)
            .unwrap_or(&self.nvcc.path)
            .into()
    }
}
