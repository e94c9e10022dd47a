//! Has Cargo link the host code of all a script's modules, the CUDA runtime and the C++ library.
//!
//! The objects have private names (see `symbols.rs`), and go into these archives:
//!
//! | Archive | Holds | The linker gets it |
//! |---|---|---|
//! | `…_always` | the modules that count even if nothing refers to them | whole, with the crate |
//! | `…` | the other modules | with the crate; except for lld, again after the next |
//! | `…_needs` | what has the linker provide for a module that only a forwarder brings in | whole, after the crate; a `staticlib` does not hold it |
//! | `…_exports` | for each function, a forwarder that has its own name | after all crates; for lld, after all libraries too |

use super::{
    HostObjects, archiver,
    exports::{self, FORWARDED, FORWARDER},
    runtime::Linkage,
    symbols::{Member, Symbols},
    trial, unreadable,
};
use crate::{
    error::{Error, Result},
    exec::{Context, Script, cc_variable, files, lock},
};
use ptx_manifest::{Item, join, readers::object::Object};
use ptx_toolkit::Key;
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::PathBuf,
    sync::Mutex,
};

/// What each output directory links. A script may call `compile` several times, and all its host
/// code goes into the same archives, since a linker may not go back to an earlier one.
static LINKED: Mutex<BTreeMap<PathBuf, Linked>> = Mutex::new(BTreeMap::new());

struct Linked {
    /// What Cargo has been told to link.
    linkage: Linkage,
    is_lld: bool,
    /// What is in the archives.
    members: Vec<Member>,
}

/// Adds modules to the script's archives, and then runs `publish`. Those of one build are next to
/// one another, and have the same [`Linkage`].
///
/// If either fails, the modules are forgotten, so that the script can try others in their place.
pub(crate) fn link_and<T>(
    context: &Context<'_>,
    modules: &[(&Linkage, HostObjects)],
    publish: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(&(first_linkage, _)) = modules.first() else {
        return publish();
    };
    let script = context.script;
    let mut all_linked = lock(&LINKED);
    let earlier = all_linked.get(&script.dir());
    let linkage = earlier.map_or(first_linkage, |earlier| &earlier.linkage);
    let mut members = earlier.map_or_else(Vec::new, |earlier| earlier.members.clone());
    for of_build in modules.chunk_by(|one, next| std::ptr::eq(one.0, next.0)) {
        let prefixes = of_build.iter().map(|(_, objects)| &objects.code.prefix);
        let build = Key::for_purpose("build").add_all(prefixes).finish();
        for (own_linkage, objects) in of_build {
            linkage.require_same_runtime(own_linkage)?;
            let objects = objects.clone();
            members.push(Member { objects, build });
        }
    }
    require_distinct_launchers(&members)?;
    let is_lld = match earlier {
        Some(earlier) => earlier.is_lld,
        None => !linkage.is_msvc && trial::links_with_lld(context)?,
    };
    let versioned_names = linkage.copy_runtime(script)?;
    if linkage.is_msvc {
        // Its objects keep their names.
        let paths = members.iter().flat_map(|member| &member.objects.paths);
        let names = Vec::from_iter(paths.filter_map(|path| path.file_name()).map(PathBuf::from));
        archiver::write(context, &(library() + ".lib"), &script.dir(), &names)?;
    } else {
        write_archives(context, &members, &versioned_names, is_lld)?;
    }

    // rustc refuses a library that is named twice with a modifier:
    // https://github.com/rust-lang/rust/issues/97299
    if earlier.is_none() {
        instruct_cargo(script, linkage, &members, is_lld)?;
    }
    let linked = all_linked.entry(script.dir()).or_insert_with(|| Linked {
        linkage: first_linkage.clone(),
        is_lld,
        members: Vec::new(),
    });
    let published = publish()?;
    linked.members = members;
    Ok(published)
}

/// The name of the main archive, which the others' names start with.
fn library() -> String {
    format!("ptx_host_{:.12}", Key::of(Script::package()))
}

fn write_archives(
    context: &Context<'_>,
    members: &[Member],
    versioned_names: &HashMap<String, String>,
    is_lld: bool,
) -> Result<()> {
    let scratch = context.script.new_scratch_dir()?;
    let dir = scratch.path();
    let write_renamed = |name: PathBuf, bytes: &[u8], renames: &HashMap<&str, String>| {
        let rename = |name: &str| renames.get(name).cloned();
        let renamed = Object::read(bytes).and_then(|object| object.renamed(&rename));
        files::write(&dir.join(&name), renamed.map_err(unreadable(&name))?)?;
        Ok::<_, Error>(name)
    };
    // Each is an object of its own, so that a call of one does not bring in another's name.
    let mut numbers = 0..;
    let mut write_forwarder = |name: &str, target: &str| {
        let renames = [(FORWARDER, name.into()), (FORWARDED, target.into())];
        let file = format!("{}.o", numbers.next().unwrap_or_default());
        write_renamed(file.into(), &members[0].objects.forwarder, &renames.into())
    };
    let symbols = Symbols::new(members, versioned_names);
    let mut always = Vec::new();
    let mut foreign = BTreeSet::new();
    let mut on_demand = Vec::new();
    for member in members {
        let renames = symbols.renames(member)?;
        let archive = match symbols.is_always_linked(member) {
            true => &mut always,
            false => &mut on_demand,
        };
        for path in &member.objects.paths {
            let name = path.file_name().unwrap_or_default();
            archive.push(write_renamed(name.into(), &files::read(path)?, &renames)?);
        }
        // A checked declaration names the private symbol, even if the launcher is weak.
        for Item { name, .. } in &member.objects.launchers {
            let private_name = member.objects.code.private_symbol(name);
            let meant = renames.get(name.as_str()).unwrap_or(name);
            if *meant != private_name {
                on_demand.push(write_forwarder(&private_name, meant)?);
            }
        }
        foreign.extend(member.uses().filter(|name| !renames.contains_key(name)));
    }
    let mut forwarders = Vec::new();
    for (name, private_name) in symbols.exports() {
        forwarders.push(write_forwarder(name, &private_name)?);
    }
    let mut needs = Vec::new();
    if is_lld {
        let request = exports::request_for(&members[0].objects, &library());
        files::write(&dir.join("request.o"), request)?;
        needs.push("request.o".into());
    } else {
        // GNU's linker does not go back to the crates' libraries. Nothing calls these forwarders.
        for name in foreign {
            needs.push(write_forwarder(FORWARDER, name)?);
        }
    }
    for (ending, objects) in [
        ("_always", always),
        ("", on_demand),
        ("_needs", needs),
        ("_exports", forwarders),
    ] {
        archiver::write(
            context,
            &format!("lib{}{ending}.a", library()),
            dir,
            &objects,
        )?;
    }
    Ok(())
}

fn instruct_cargo(
    script: &Script,
    linkage: &Linkage,
    members: &[Member],
    is_lld: bool,
) -> Result<()> {
    let library = library();
    script.instruct_path("rustc-link-search", "native=", &script.dir())?;
    // The toolkit's other libraries, such as cuBLAS, lie beside its runtime.
    let toolkit_dir = linkage.runtime.parent().unwrap_or(&linkage.runtime);
    script.instruct_path("rustc-link-search", "native=", toolkit_dir)?;

    let mut libraries = vec![format!("static={library}")];
    if linkage.is_msvc {
        // Its objects are not read, so any of them may have a static initialiser.
        libraries = vec![format!("static:+whole-archive={library}")];
    } else {
        libraries.insert(0, format!("static:+whole-archive={library}_always"));
        libraries.push(format!("static:+whole-archive,-bundle={library}_needs"));
        // rustc hands the linker this kind last, and the linker takes an archive for it too.
        let late = ["_exports", ""].map(|ending| format!("dylib:+verbatim=lib{library}{ending}.a"));
        libraries.extend(late.into_iter().filter(|_| !is_lld));
        // MSVC's objects name their C++ library themselves.
        let modules = members.iter().map(|member| &member.objects);
        libraries.extend(cpp_library(script, modules));
    }
    // rustc hands the linker this kind last, so that other crates get their own runtime.
    libraries.push(format!("dylib:+verbatim={}", linkage.name_of_copy()));
    for library in &libraries {
        script.instruct("rustc-link-lib", library);
    }
    Ok(())
}

/// The C++ library whose headers these modules were compiled with.
pub(super) fn own_cpp_library<'a>(
    modules: impl IntoIterator<Item = &'a HostObjects>,
) -> &'static str {
    let mut names = modules.into_iter().flat_map(|module| module.symbols.keys());
    let uses_libcxx = names.any(|name| name.contains("St3__1"));
    if uses_libcxx { "c++" } else { "stdc++" }
}

/// The C++ library to link, as the variables of the `cc` crate choose it.
pub(super) fn cpp_library<'a>(
    script: &Script,
    modules: impl IntoIterator<Item = &'a HostObjects>,
) -> Option<String> {
    let chosen = cc_variable(script, "CXXSTDLIB").unwrap_or(own_cpp_library(modules).into());
    let switch = cc_variable(script, "CXXSTDLIB_STATIC").unwrap_or_default();
    let (is_static, name) = match chosen.split_once('=') {
        Some((kind, name)) => (kind == "static" || kind == "static:-bundle", name),
        None => (!matches!(&*switch, "" | "0" | "false" | "no"), &*chosen),
    };
    match name {
        "" => None,
        // Only the linker knows where the file is. And under this name `cc` may link it too.
        _ if is_static => Some(format!("static:-bundle,+verbatim=lib{name}.a")),
        _ => Some(chosen),
    }
}

fn require_distinct_launchers(members: &[Member]) -> Result<()> {
    let mut places = HashMap::new();
    for HostObjects {
        name: module,
        launchers,
        ..
    } in members.iter().map(|member| &member.objects)
    {
        for Item { name, location, .. } in launchers {
            let place = format!("{} for `{module}`", join(location));
            if let Some(other) = places.insert(name, place.clone()) {
                return Err(Error::input(format!(
                    "the launcher `{name}` is defined twice, at {other} and at {place}; \
                     rename one, or `exclude` its file"
                )));
            }
        }
    }
    Ok(())
}
