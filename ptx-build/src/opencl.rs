//! OpenCL text, made self-contained: its compiler runs later, where the headers are not.

use crate::{
    cargo::Script,
    error::{self, Error, Result},
    output::{Built, write_if_changed},
    plan::ModulePlan,
};
use ptx_toolkit::Key;
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

const MAX_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 200;

pub(crate) fn embed(script: &Script, plan: &ModulePlan<'_>) -> Result<Built> {
    let define = |define: &String| {
        format!(
            "#define {}\n",
            define
                .split_once('=')
                .map_or(format!("{define} 1"), |(name, value)| format!(
                    "{name} {value}"
                ))
        )
    };
    let text = plan.config.defines.iter().map(define).collect();
    let includes = plan
        .config
        .includes
        .iter()
        .map(|dir| script.relative(dir))
        .collect();
    let mut inliner = Inliner {
        script,
        includes,
        text,
        open: Vec::new(),
        once: HashSet::new(),
    };
    inliner.inline(&plan.files[0])?;
    let mut built = Built::empty(plan);
    write_if_changed(
        &script.dir().join(built.module.opencl_file()),
        inliner.text.as_bytes(),
    )?;
    built.module.opencl = Some(Key::of(&inliner.text).to_string());
    Ok(built)
}

struct Inliner<'a> {
    script: &'a Script,
    includes: Vec<PathBuf>,
    text: String,
    open: Vec<PathBuf>,
    once: HashSet<PathBuf>,
}

impl Inliner<'_> {
    fn inline(&mut self, path: &Path) -> Result<()> {
        let real = path.canonicalize().map_err(Error::io("read", path))?;
        // A header that includes itself can only work with a guard, which would skip it.
        if self.open.contains(&real) || self.once.contains(&real) {
            return Ok(());
        }
        if self.text.len() > MAX_BYTES || self.open.len() > MAX_DEPTH {
            return Err(Error::input(format!(
                "{} is included more than {MAX_DEPTH} deep, or into more than {MAX_BYTES} bytes",
                path.display()
            )));
        }
        self.script.watch(path);
        self.open.push(real.clone());
        let (bytes, shown) = (
            error::read(path)?,
            path.display().to_string().replace(['\\', '"', '\n'], "/"),
        );
        let (mut in_comment, mut conditions) = (false, 0usize);
        self.text += &format!("#line 1 \"{shown}\"\n");
        for (line, number) in String::from_utf8_lossy(&bytes)
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
        {
            let directive = line
                .trim_start()
                .strip_prefix('#')
                .filter(|_| !in_comment)
                .map_or("", str::trim);
            in_comment = ends_in_comment(line, in_comment);
            conditions = (conditions + usize::from(directive.starts_with("if")))
                .saturating_sub(directive.starts_with("endif").into());
            let named = directive.strip_prefix("include").and_then(|rest| {
                Some((
                    rest.trim_start().starts_with('"'),
                    rest.split(['"', '<', '>']).nth(1)?,
                ))
            });
            match named.map(|(quoted, name)| {
                (
                    quoted,
                    name,
                    self.find(name, path.parent().filter(|_| quoted)),
                )
            }) {
                Some((_, _, Some(header))) => {
                    self.inline(&header)?;
                    self.text += &format!(
                        "#line {} \"{shown}\"\n{}",
                        number + 1,
                        if in_comment { "/*" } else { "" }
                    );
                }
                Some((true, name, None)) if conditions == 0 => {
                    return Err(Error::input(format!(
                        "{}({number}): the header \"{name}\" was not found; add its folder with `include`",
                        path.display()
                    )));
                }
                _ if directive.split_whitespace().eq(["pragma", "once"]) => {
                    self.once.insert(real.clone());
                    self.text.push('\n');
                }
                _ => self.text += &format!("{line}\n"),
            }
        }
        self.open.pop();
        Ok(())
    }

    fn find(&self, name: &str, beside: Option<&Path>) -> Option<PathBuf> {
        let mut candidates = beside
            .into_iter()
            .chain(self.includes.iter().map(PathBuf::as_path))
            .map(|dir| dir.join(name));
        candidates.find(|candidate| {
            self.script.watch(candidate);
            candidate.is_file()
        })
    }
}

fn ends_in_comment(line: &str, mut in_comment: bool) -> bool {
    let (mut rest, mut in_string) = (line.as_bytes(), false);
    loop {
        rest = match rest {
            [b'*', b'/', after @ ..] if in_comment => {
                in_comment = false;
                after
            }
            [b'/', b'*', after @ ..] if !in_comment && !in_string => {
                in_comment = true;
                after
            }
            [b'/', b'/', ..] if !in_comment && !in_string => return false,
            [b'\\', _, after @ ..] if in_string => after,
            [byte, after @ ..] => {
                in_string ^= *byte == b'"' && !in_comment;
                after
            }
            [] => return in_comment,
        };
    }
}
