//! Decides which definition each symbol of a script's host code reaches.
//!
//! A linker takes the first definition of a name that it meets, from whichever crate. So each
//! definition gets a private name, and each use gets the name of the definition that it means.

use super::{HostObjects, driver_calls};
use crate::{
    cpp::demangle,
    error::{Error, Result},
};
use ptx_manifest::readers::object::Binding;
use ptx_toolkit::Key;
use std::collections::{BTreeMap, HashMap};

/// How the names start of which a program must have one definition: the forms of `new` and `delete`,
/// what Clang tells its profiler's library, and the state that all modules' glue shares.
#[rustfmt::skip]
const PROGRAM_WIDE: [&str; 6] = ["_Znw", "_Zna", "_Zdl", "_Zda", "__llvm_", "_ZZ17ptx_launcher_call"];

/// One module, among those of all the script's builds.
#[derive(Clone)]
pub(super) struct Member {
    pub(super) objects: HostObjects,
    /// Identifies its `Build`.
    pub(super) build: Key,
}

impl Member {
    /// The names that it leaves to others, except those of the compiler's own libraries.
    pub(super) fn uses(&self) -> impl Iterator<Item = &str> {
        let symbols = self.objects.symbols.iter();
        let undefined = symbols.filter(|(_, binding)| **binding == Binding::Undefined);
        let names = undefined.map(|(name, _)| name.as_str());
        names.filter(|name| !name.starts_with('_') || name.starts_with("_Z"))
    }
}

#[derive(Clone, Copy)]
struct Definition<'a> {
    member: &'a Member,
    binding: Binding,
}

impl Definition<'_> {
    fn is_ordinary(&self) -> bool {
        self.binding > Binding::Inline
    }

    /// The files of one `Build` share an inline function and its static variables.
    fn private_name(&self, name: &str) -> String {
        if self.is_ordinary() {
            self.member.objects.code.private_symbol(name)
        } else {
            format!("{name}.ptx_{:.16}", self.member.build)
        }
    }
}

pub(super) struct Symbols<'a> {
    members: &'a [Member],
    /// The symbols of a shared CUDA runtime, with their versions.
    versioned_names: &'a HashMap<String, String>,
    definitions: HashMap<&'a str, Vec<Definition<'a>>>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(members: &'a [Member], versioned_names: &'a HashMap<String, String>) -> Self {
        let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
        for member in members {
            for (name, &binding) in &member.objects.symbols {
                let keeps_name = name.starts_with(&member.objects.code.prefix)
                    || PROGRAM_WIDE.iter().any(|start| name.starts_with(start));
                if binding >= Binding::Inline && !keeps_name {
                    let known = definitions.entry(name.as_str()).or_default();
                    known.push(Definition { member, binding });
                }
            }
        }
        Self {
            members,
            versioned_names,
            definitions,
        }
    }

    /// The new name of each of a module's symbols that gets one.
    pub(super) fn renames(&self, member: &'a Member) -> Result<HashMap<&'a str, String>> {
        let mut renames = HashMap::new();
        for name in member.objects.symbols.keys() {
            let new_name = match self.meant_by(member, name)? {
                Some(definition) => Some(definition.private_name(name)),
                None => driver_calls::stand_in(&member.objects, name)
                    .or_else(|| self.versioned_names.get(name).cloned()),
            };
            renames.extend(new_name.map(|new_name| (name.as_str(), new_name)));
        }
        Ok(renames)
    }

    /// Whether a module has an effect even if nothing refers to it.
    pub(super) fn is_always_linked(&self, member: &Member) -> bool {
        let is_weak_in_another = |name: &String| {
            let mut bindings = self
                .members
                .iter()
                .map(|other| other.objects.symbols.get(name));
            bindings.any(|binding| matches!(binding, Some(Binding::Weak | Binding::Inline)))
        };
        let mut symbols = member.objects.symbols.iter();
        member.objects.has_initialiser
            || symbols.any(|(name, &binding)| binding > Binding::Inline && is_weak_in_another(name))
    }

    /// The private name of each function that other crates may call, by its own name.
    pub(super) fn exports(&self) -> BTreeMap<&'a str, String> {
        let mut exports = BTreeMap::new();
        for (&name, definitions) in &self.definitions {
            let ordinary = Vec::from_iter(definitions.iter().filter(|each| each.is_ordinary()));
            if let [only] = ordinary[..]
                && only.binding == Binding::Function
                && !only.member.objects.kernels.contains(name)
            {
                exports.insert(name, only.private_name(name));
            }
        }
        exports
    }

    /// The user's own `Build` comes first, then an ordinary definition, and then its own module.
    fn meant_by(&self, user: &Member, name: &str) -> Result<Option<Definition<'a>>> {
        let rank = |each: &&Definition<'_>| {
            let is_own = std::ptr::eq(each.member, user);
            (each.member.build == user.build, each.is_ordinary(), is_own)
        };
        let mut candidates = self.definitions.get(name).into_iter().flatten();
        let Some(best) = candidates.clone().max_by_key(rank) else {
            return Ok(None);
        };
        let is_rival = |other: &&Definition<'_>| {
            best.is_ordinary() && rank(other) == rank(&best) && !std::ptr::eq(*other, best)
        };
        match candidates.find(is_rival) {
            None => Ok(Some(*best)),
            Some(rival) => Err(Error::input(format!(
                "the module `{}` uses `{}`, which both `{}` and `{}` define; rename one",
                user.objects.name,
                demangle(name),
                rival.member.objects.name,
                best.member.objects.name
            ))),
        }
    }
}
