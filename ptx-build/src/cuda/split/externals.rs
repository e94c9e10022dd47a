//! Checks, from the parts' PTX, that they run as one module would.

use super::addresses::shows_address;
use crate::{
    cpp::{contains_any, demangle, find_all, lines, mentions, split_number},
    cuda::signatures::Digest,
    interface::is_users_variable,
};
use ptx_manifest::{Interface, decode_text, readers};
use ptx_toolkit::stored;
use std::fmt;

/// The functions that the driver itself links in.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];
/// How the names start of the constants that the compiler makes up, such as string literals.
const GENERATED_CONSTANTS: [&str; 4] = ["$str", "__unnamed_", "__cudart_", "__const_$_"];

/// Why a file is compiled whole after all.
#[derive(Debug, PartialEq)]
pub(super) enum Obstacle {
    PartDoesNotCompile,
    MissingBody(String),
    IndirectCall,
    SharedVariable(String),
    PartDependsOnTarget(String),
    OtherMeaning(String),
    ShownAddress(String),
    SharedAlignment,
    CannotCompare,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PartDoesNotCompile => f.write_str("a part does not compile by itself"),
            Self::MissingBody(symbol) => write!(
                f,
                "a kernel calls `{}` without naming it, as a range-`for` or a library's template can",
                demangle(symbol)
            ),
            Self::IndirectCall => {
                f.write_str("a kernel calls through a pointer, which may come from another")
            }
            Self::SharedVariable(symbol) => write!(
                f,
                "its kernels share the variable `{}`; if that is a constant, declare it `const` \
                 outside any function",
                demangle(symbol)
            ),
            Self::PartDependsOnTarget(name) => {
                write!(
                    f,
                    "`{name}` would be in different parts for different targets"
                )
            }
            Self::OtherMeaning(name) => {
                write!(f, "`{name}` depends on code that its part would lack")
            }
            Self::ShownAddress(symbol) => write!(
                f,
                "the address of `{}` is used, and would differ between the parts",
                demangle(symbol)
            ),
            Self::SharedAlignment => f.write_str(
                "its kernels ask for different alignments of `extern __shared__` memory",
            ),
            Self::CannotCompare => {
                f.write_str("this toolkit cannot show that the parts mean what the whole file does")
            }
        }
    }
}

/// What one part's PTX needs from outside its own functions.
#[derive(Default)]
pub(super) struct Externals {
    compiles: bool,
    missing_bodies: Vec<String>,
    calls_indirectly: bool,
    /// The symbols of the variables that its code uses.
    variables: Vec<String>,
    /// The functions and variables whose addresses its code uses for more than calls and reads.
    shown_addresses: Vec<String>,
    /// Those of the variables that are in constant memory, which only their own module can reach.
    in_constant_memory: Vec<String>,
    /// The alignment of its dynamic shared memory, or 0 if it has none.
    shared_alignment: u64,
    pub(super) digests: Vec<Digest>,
    has_digest_of_each_kernel: bool,
}

stored!(Externals {
    compiles,
    missing_bodies,
    calls_indirectly,
    variables,
    shown_addresses,
    in_constant_memory,
    shared_alignment,
    digests,
    has_digest_of_each_kernel
});

impl Externals {
    /// The default value is that of a part that the front end rejected.
    pub(super) fn of(ptx: &[u8], digests: &[Digest]) -> Self {
        let Ok(contents) = readers::ptx::read(ptx) else {
            return Self::default();
        };
        let mut missing_bodies = Vec::from_iter(after(ptx, ".extern .func").map(function_name));
        missing_bodies.retain(|name| !SYSTEM_CALLS.contains(&name.as_str()));

        let mut variables = Vec::from_iter(contents.globals.into_iter().map(|(symbol, _)| symbol));
        variables.retain(|symbol| {
            let is_generated = GENERATED_CONSTANTS
                .iter()
                .any(|start| symbol.starts_with(start));
            // The first mention is the definition.
            !is_generated && mentions(ptx, symbol).nth(1).is_some()
        });
        let is_constant = |symbol: &&String| {
            let start = |at: usize| ptx[..at].rsplit(|&byte| byte == b'\n').next();
            let definition = mentions(ptx, symbol).next().and_then(start);
            contains_any(definition.unwrap_or_default(), &[".const "])
        };

        let kernels = Vec::from_iter(contents.entries.into_iter().map(|entry| entry.symbol));
        let mut shown_addresses = Vec::from_iter(after(ptx, ".func ").map(function_name));
        shown_addresses.extend(kernels.iter().chain(&variables).cloned());
        shown_addresses.retain(|symbol| shows_address(ptx, symbol));

        let alignments = after(ptx, ".extern .shared .align ");
        let alignments = alignments.filter_map(|rest| Some(split_number(&rest)?.0));
        let has_digest = |kernel: &String| {
            let mut digests = digests.iter();
            digests.any(|digest| digest.name == *kernel && digest.has_body)
        };
        Self {
            compiles: true,
            missing_bodies,
            calls_indirectly: contains_any(ptx, &[".callprototype", ".calltargets"]),
            in_constant_memory: variables.iter().filter(is_constant).cloned().collect(),
            variables,
            shown_addresses,
            shared_alignment: alignments.max().unwrap_or(0),
            digests: digests.to_vec(),
            has_digest_of_each_kernel: kernels.iter().all(has_digest),
        }
    }

    /// What keeps this part from standing alone.
    pub(super) fn obstacle(&self) -> Option<Obstacle> {
        if !self.compiles {
            return Some(Obstacle::PartDoesNotCompile);
        }
        if let Some(symbol) = self.missing_bodies.first() {
            return Some(Obstacle::MissingBody(symbol.clone()));
        }
        if !self.has_digest_of_each_kernel {
            return Some(Obstacle::CannotCompare);
        }
        self.calls_indirectly.then_some(Obstacle::IndirectCall)
    }
}

/// What follows each occurrence of `directive` on its line.
fn after<'a>(ptx: &'a [u8], directive: &'a str) -> impl Iterator<Item = String> {
    find_all(ptx, directive).map(|at| {
        let rest = lines(&ptx[at + directive.len()..]).next();
        decode_text(rest.unwrap_or_default()).into_owned()
    })
}

/// Reads `(.param .b32 result) name` or `name(`.
fn function_name(declaration: String) -> String {
    let rest = declaration.trim_start();
    let rest = match rest.strip_prefix('(') {
        Some(result) => result.split_once(')').map_or("", |(_, rest)| rest),
        None => rest,
    };
    let name = rest.split(['(', ';']).next();
    name.unwrap_or_default().trim().into()
}

/// What keeps the parts for one target from working together.
///
/// `interface` is that of them all. Rust gets the variables of the first part.
pub(super) fn obstacle_between(interface: &Interface, parts: &[&Externals]) -> Option<Obstacle> {
    for (index, part) in parts.iter().enumerate() {
        for symbol in &part.variables {
            let mut variables = interface.variables.iter();
            let is_shared = match variables.find(|known| known.item.symbol == *symbol) {
                Some(variable) => index > 0 && !variable.read_only,
                None => parts[..index]
                    .iter()
                    .any(|earlier| earlier.variables.contains(symbol)),
            };
            if is_shared {
                return Some(Obstacle::SharedVariable(symbol.clone()));
            }
        }
        // A function's static variable has one copy, or it was found above.
        let is_local =
            |symbol: &String| part.variables.contains(symbol) && !is_users_variable(symbol);
        let can_differ = |symbol: &&String| {
            part.in_constant_memory.contains(symbol) || (index > 0 && !is_local(symbol))
        };
        if let Some(symbol) = part.shown_addresses.iter().find(can_differ) {
            return Some(Obstacle::ShownAddress(symbol.clone()));
        }
    }
    // ptxas gives each kernel the largest alignment that its module asks for.
    let mut alignments = Vec::from_iter(parts.iter().map(|part| part.shared_alignment));
    alignments.retain(|&alignment| alignment != 0);
    alignments.dedup();
    (alignments.len() > 1).then_some(Obstacle::SharedAlignment)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::signatures::digests;

    fn externals(declarations: &str, body: &str) -> Externals {
        let ptx = format!(
            ".version 8.0\n.target sm_80\n.address_size 64\n{declarations}\n\
             .visible .entry k() {{ {body} ret; }}\n"
        );
        let device_file = "__global__ void k(void){ }";
        Externals::of(ptx.as_bytes(), &digests(device_file))
    }

    #[test]
    fn only_the_drivers_functions_may_lack_a_body() {
        let printing = externals(
            ".extern .func  (.param .b32 r) vprintf\n(.param .b64 p);",
            "",
        );
        assert_eq!(printing.obstacle(), None);
        let calling = externals(".extern .func _Z1fv\n();", "");
        assert_eq!(
            calling.obstacle(),
            Some(Obstacle::MissingBody("_Z1fv".into()))
        );
    }

    #[test]
    fn a_static_local_may_be_used_by_one_part() {
        let externals = externals(
            ".global .u32 count;\n.global .u32 idle;",
            "ld.global.u32 %r1, [count];",
        );
        assert_eq!(externals.variables, ["count"]);
        let interface = Interface::default();
        let first = Externals::default();
        assert_eq!(obstacle_between(&interface, &[&first, &externals]), None);
        assert!(obstacle_between(&interface, &[&externals, &externals]).is_some());
    }

    #[test]
    fn a_kernel_that_the_device_file_lacks_cannot_be_compared() {
        let externals = externals(".visible .entry other() { ret; }", "");
        assert_eq!(externals.obstacle(), Some(Obstacle::CannotCompare));
    }
}
