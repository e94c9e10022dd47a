//! The nvcc that a build uses, and the questions that are put to it.

use super::{
    hints::with_hint,
    host::{FLAG_VARIABLES, HostCompiler},
    locate::locate,
    plan::{self, NvccPlan, PLAN_PREFIX},
};
use crate::{
    error::{Error, ErrorKind, Result},
    exec::Script,
    plan::Config,
};
use ptx_manifest::{Arch, Version, decode_text, join};
use ptx_toolkit::{Cache, Found, Key, Release, stored};
use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const OLDEST_SUPPORTED: Version = Version::new(12, 0);

pub(crate) struct Toolkit {
    pub(crate) nvcc: Found,
    pub(crate) version: Version,
    /// Its plain targets, oldest first.
    pub(crate) archs: Vec<Arch>,
    host: HostCompiler,
    /// Covers everything that decides what nvcc answers.
    identity: Key,
}

/// What nvcc says about itself.
struct About {
    banner: String,
    gpu_codes: String,
}

stored!(About { banner, gpu_codes });

/// A dry run as the cache holds it.
struct CachedPlan {
    printed: String,
    /// Only nvcc's answer names the host compiler, so its identity cannot be part of the key.
    host_compiler: Key,
}

stored!(CachedPlan {
    printed,
    host_compiler
});

/// What one run of nvcc printed.
struct Answer {
    succeeded: bool,
    text: String,
}

impl Toolkit {
    pub(crate) fn load(script: &Script, cache: &Cache, config: &Config) -> Result<Self> {
        let nvcc = locate(script, config)?;
        let host = HostCompiler::find(script, config)?;
        script.watch(&nvcc.path);
        if nvcc.origin == Release::ORIGIN {
            // A fetched toolkit never changes, and is newer than the run that fetched it.
            script.assume_immutable(root_of(&nvcc.path));
        }

        let program = Key::for_purpose("nvcc")
            .add_program(&nvcc.path)
            .add_program(&nvcc.path.with_file_name("nvcc.profile"));
        let about =
            cache.get_or_make(program.clone().finish(), || ask_about(script, &nvcc.path))?;
        let version =
            read_version(&about.banner).map_err(|reason| unusable(&nvcc.path, &reason))?;
        let mut archs: Vec<Arch> = about
            .gpu_codes
            .split_whitespace()
            .filter_map(|name| name.parse().ok())
            .collect();
        archs.sort();

        let variables = FLAG_VARIABLES.iter().chain(&["NVCC_CCBIN"]);
        let identity = program
            // nvcc prints its own directory as it was called, so the spelling counts too.
            .add_all([&nvcc.path])
            .add_all(variables.map(|name| script.env.get(name).unwrap_or_default()))
            .finish();
        Ok(Self {
            nvcc,
            version,
            archs,
            host,
            identity,
        })
    }

    pub(crate) fn newest_arch(&self) -> Result<Arch> {
        self.archs
            .last()
            .copied()
            .ok_or_else(|| ErrorKind::Toolkit.with("nvcc lists no target"))
    }

    /// The toolkit's directory.
    pub(crate) fn root(&self) -> PathBuf {
        root_of(&self.nvcc.path).into()
    }

    /// How nvcc would compile for `arch`. If it lacks that target, the error's kind says so.
    pub(crate) fn plan(
        &self,
        script: &Script,
        cache: &Cache,
        config: &Config,
        arch: Arch,
    ) -> Result<NvccPlan> {
        let dry_runs = plan::dry_runs(config, arch, &self.host);
        let key = Key::for_purpose("plan")
            .add(self.identity)
            .add_all(dry_runs.iter().flatten())
            .finish();
        let parse = |printed: &str| {
            NvccPlan::parse(printed, config, &self.host)
                .map_err(|reason| unusable(&self.nvcc.path, &reason))
        };
        let plan = if let Some(cached) = cache.get::<CachedPlan>(key)
            && let Ok(plan) = parse(&cached.printed)
            && plan.preprocess.key() == cached.host_compiler
        {
            plan
        } else {
            let mut printed = String::new();
            for arguments in &dry_runs {
                printed += &self.dry_run(script, arguments, arch)?;
            }
            let plan = parse(&printed)?;
            let printed = plan::without_inherited_paths(&printed);
            cache.put(
                key,
                &CachedPlan {
                    printed,
                    host_compiler: plan.preprocess.key(),
                },
            );
            plan
        };
        for step in [
            &plan.preprocess,
            &plan.front_end,
            &plan.assemble,
            &plan.pack,
        ] {
            script.watch(&step.program);
        }
        Ok(plan)
    }

    fn dry_run(&self, script: &Script, arguments: &[String], arch: Arch) -> Result<String> {
        let mut command = Command::new(&self.nvcc.path);
        command.args(arguments).envs(self.host.env.iter().cloned());
        let Answer { succeeded, text } = ask(script, &mut command)?;
        if succeeded {
            return Ok(text);
        }
        if text.contains("Unsupported gpu architecture") || text.contains("Unknown arch name") {
            return Err(ErrorKind::Target.with(format!(
                "CUDA {} cannot compile for {arch}; it has {}",
                self.version,
                join(self.archs.iter().map(|arch| arch.short_name()))
            )));
        }
        let messages: Vec<&str> = text
            .lines()
            .filter(|line| !line.starts_with(PLAN_PREFIX))
            .collect();
        Err(unusable(&self.nvcc.path, &with_hint(&messages.join("\n"))))
    }
}

/// The directory above the one that holds nvcc.
fn root_of(nvcc: &Path) -> &Path {
    nvcc.ancestors().nth(2).unwrap_or(nvcc)
}

fn ask_about(script: &Script, nvcc: &Path) -> Result<About> {
    let ask_for = |flag: &str| {
        let mut command = Command::new(nvcc);
        command.arg(flag);
        // A mistake in these would fail the question, and is better reported by the dry run.
        for name in FLAG_VARIABLES {
            command.env_remove(name);
        }
        let Answer { succeeded, text } = ask(script, &mut command)?;
        if succeeded {
            Ok(text)
        } else {
            Err(unusable(nvcc, &text))
        }
    };
    Ok(About {
        banner: ask_for("--version")?,
        gpu_codes: ask_for("--list-gpu-code")?,
    })
}

/// Reads a line such as `Cuda compilation tools, release 13.0, V13.0.88`.
fn read_version(banner: &str) -> Result<Version, String> {
    let number = banner
        .split_once("release ")
        .and_then(|(_, rest)| rest.split(',').next());
    let version = number
        .and_then(Version::parse)
        .ok_or_else(|| format!("it does not tell its version:\n{banner}"))?;
    if version < OLDEST_SUPPORTED {
        return Err(format!(
            "it is CUDA {version}, and {OLDEST_SUPPORTED} or later is needed"
        ));
    }
    Ok(version)
}

fn ask(script: &Script, nvcc: &mut Command) -> Result<Answer> {
    let scratch = script.new_scratch_dir()?;
    // nvcc probes the host compiler through a shell, with a file in TMPDIR; `.` needs no quoting.
    nvcc.current_dir(scratch.path())
        .env("TMPDIR", ".")
        .stdin(Stdio::null());
    let output = nvcc
        .output()
        .map_err(|error| unusable(nvcc.get_program().as_ref(), &error.to_string()))?;
    let text = decode_text(&[output.stdout, output.stderr].concat()).into_owned();
    Ok(Answer {
        succeeded: output.status.success(),
        text,
    })
}

fn unusable(nvcc: &Path, reason: &str) -> Error {
    ErrorKind::Toolkit.with(format!(
        "{} cannot be used: {}",
        nvcc.display(),
        reason.trim_end()
    ))
}
