//! Lets other crates call a script's ordinary functions by their own names.
//!
//! Each name belongs to a forwarder, which jumps to the private name. The linker must meet the
//! forwarders last, so that a crate with a function of the same name gets its own.

use super::{compiler::HostCompiler, link::library};
use crate::{
    artifact::HostObjects,
    cpp::contains_any,
    cuda::probe::OpenQuestions,
    error::Result,
    exec::{Context, Failure, Script, files},
};
use ptx_toolkit::{Env, Key};
use std::process::Command;

/// The function that a forwarder defines, and the one that it jumps to.
pub(super) const FORWARDER: &str = "ptx_forwarder";
pub(super) const FORWARDED: &str = "ptx_forwarded";

/// Gives the module the forwarder to copy, and the object that tells lld of the copies.
pub(super) fn add_objects(compiler: &HostCompiler<'_>, module: &mut HostObjects) -> Result<()> {
    // Only a build that Cargo has started is linked, and any other has no target.
    let target = Script::cargo_variable("TARGET");
    let jump = match target.split('-').next() {
        None | Some("") => return Ok(()),
        Some("x86_64") => "jmp",
        Some(_) => "b",
    };
    // It is hidden, so that it does not replace a shared library's function as the program starts.
    let code = format!(
        ".text; .balign 4; .weak {FORWARDER}; .hidden {FORWARDER}; \
         .type {FORWARDER}, %function; {FORWARDER}: {jump} {FORWARDED}"
    );
    module.forwarder = assemble(compiler, "forwarder", &code)?;
    // lld reads the libraries in a section of this type after all those on its command line:
    // https://llvm.org/docs/Extensions.html#sht-llvm-dependent-libraries-section-dependent-libraries
    let library = library();
    let request = format!(r#".deplibs, "MS", %0x6fff4c04, 1; .asciz "{library}_exports""#);
    module.request_to_lld = assemble(compiler, "request", &request)?;
    Ok(())
}

/// `text` starts with the operands of `.pushsection`.
fn assemble(compiler: &HostCompiler<'_>, name: &str, text: &str) -> Result<Vec<u8>> {
    let text = format!("asm(R\"(.pushsection {text}; .popsection)\");");
    compiler.cached(Key::for_purpose(name).add(&text), name, |dir| {
        let file = compiler.job.plan.file();
        let output = compiler.compile(text.as_bytes(), &mut OpenQuestions::default(), dir, file)?;
        Ok(output.bytes)
    })
}

/// Whether lld links an empty program with Cargo's flags. A cross `cargo check` may have no linker.
pub(super) fn links_with_lld(context: &Context<'_>) -> Result<bool> {
    let Some(rustc) = Env::unwatched("RUSTC") else {
        return Ok(false);
    };
    let scratch = context.script.new_scratch_dir()?;
    let source = scratch.path().join("empty.rs");
    files::write(&source, "fn main() {}")?;
    let program = source.with_extension("");
    let mut command = Command::new(rustc);
    command
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .args(Script::rustflags());
    command.args(["--target", &Script::cargo_variable("TARGET")]);
    command.args(Env::unwatched("RUSTC_LINKER").map(|path| format!("-Clinker={}", path.display())));
    match context.run(&mut command, scratch.path()) {
        Ok(_) => Ok(contains_any(&files::read(&program)?, &["Linker: LLD"])),
        Err(Failure::Refused(_)) => Ok(false),
        Err(failure) => Err(failure.into_error(&source, "the host", str::to_owned)),
    }
}
