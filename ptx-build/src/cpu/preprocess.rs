//! Runs the CPU's preprocessor on a module, and has Cargo watch what it read.
//!
//! It runs on every build, so no cached code can outlive a change of anything that it depends on.

use super::{
    compiler::Compiler,
    constants::assertion,
    headers::{PRELUDE, write_stubs},
    nvcc_view::NvccView,
    report,
};
use crate::{
    cpp::{expressions, with_source_locations},
    error::Result,
    exec::{Context, Preprocessor, SearchPath, files},
    plan::ModulePlan,
};
use ptx_manifest::{Constant, decode_text};
use ptx_toolkit::Key;
use std::{collections::BTreeMap, ffi::OsStr, path::Path};

const OUTPUT_FILE: &str = "preprocessed";

/// One module's source with all its headers.
pub(super) struct Preprocessed {
    pub(super) text: String,
    /// Covers the text, and the compiler as it describes itself from behind any wrapper.
    pub(super) key: Key,
    /// The toolkit's headers that were missed, and read as empty.
    pub(super) stubs: Vec<String>,
}

/// `dir` is an empty directory to work in.
pub(super) fn run(
    context: &Context<'_>,
    compiler: &Compiler,
    plan: &ModulePlan<'_>,
    view: &NvccView,
    constants: &BTreeMap<String, Constant>,
    dir: &Path,
) -> Result<Preprocessed> {
    let script = context.script;
    let base_command = || {
        let mut command = compiler.command(&script.root);
        command
            .arg("-xc++")
            .args(&view.language)
            .arg("-DPTX_CPU=1")
            .args(&view.args);
        command
    };
    let stubs_dir = dir.join("stubs");
    let output = dir.join(OUTPUT_FILE);
    let source = files::as_argument(plan.file());
    let run_on = |mode: [&str; 2], sources: &[&OsStr]| {
        let mut command = base_command();
        command
            .args(mode)
            .arg("-isystem")
            .arg(&compiler.headers_dir);
        command.arg("-idirafter").arg(&stubs_dir);
        command.args(["-include", PRELUDE]);
        command.args(&view.first_files).args(sources);
        context.run_into(&mut command, dir, &output)
    };
    let run_with = |mode| run_on(mode, &[source.as_os_str()]);

    const PREPROCESS: [&str; 2] = ["-E", "-dI"];
    const LIST_HEADERS: [&str; 2] = ["-M", "-MG"];
    let mut stubs = Vec::new();
    if run_with(PREPROCESS).is_err() {
        // If listing fails too, the last run tells why.
        if run_with(LIST_HEADERS).is_ok() {
            stubs = write_stubs(&files::read_text(&output)?, &stubs_dir)?;
        }
        run_with(PREPROCESS).map_err(|failure| report::failure(plan, failure, &[]))?;
    }
    let raw = files::read(&output)?;

    let preprocessor = Preprocessor {
        command: base_command(),
        more_words: &[],
        toolkit_prefix: "",
        is_msvc: false,
    };
    let search_path = SearchPath::ask(script, preprocessor)?;
    context.tracker.inputs_of(&raw, &search_path, &[])?;

    // Our headers lie in `OUT_DIR`, whose path differs between profiles and must change no code.
    let mut text = decode_text(&with_source_locations(&raw, None)).into_owned();
    for dir in [&compiler.headers_dir, &stubs_dir] {
        text = text.replace(&*dir.to_string_lossy(), "ptx-build/include");
    }
    if !constants.is_empty() {
        let listed = dir.join("constants.cu");
        files::write(&listed, expressions::to_expand(constants.keys()))?;
        let sources = ["-include".as_ref(), source.as_os_str(), listed.as_os_str()];
        run_on(PREPROCESS, &sources).map_err(|failure| report::failure(plan, failure, &[]))?;
        let expansions = expressions::expansions_in(&files::read(&output)?);
        for ((expression, value), expansion) in constants.iter().zip(expansions) {
            text += &assertion(expression, &expansion, value);
        }
    }
    let key = Key::for_purpose("cpu text")
        .add(search_path.key)
        .add(&text)
        .finish();
    Ok(Preprocessed { text, key, stubs })
}
