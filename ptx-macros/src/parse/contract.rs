//! Reads `#[unsafe(contract(…))]`, once the function's parameters and holes are known.

use super::clause::{Reader, bare, expression, is_named, name_of, spell};
use crate::{
    contract::{Clause, Contract, LaunchSizes, Term},
    syntax::{Declaration, Kind},
};
use proc_macro2::{Ident, Span};
use ptx_manifest::bindings::Passing;
use syn::{Error, Expr, MetaList, Result, Token, parse::ParseStream, punctuated::Punctuated};

const SETTINGS: [&str; 6] = [
    "threads",
    "grid",
    "block",
    "cluster",
    "shared_memory",
    "index",
];
const INDEX_TYPES: [&str; 4] = ["i32", "u32", "i64", "u64"];
const MAX_AXES: usize = 3;

/// A contract's parts, before their expressions are read.
#[derive(Default)]
struct Written {
    settings: Vec<Setting>,
    /// The word `cooperative`.
    cooperative: Option<Ident>,
    requirements: Vec<Expr>,
}

/// One `name = value`.
struct Setting {
    name: Ident,
    value: Expr,
}

/// The contract of a function, given its attribute if it has one.
pub(super) fn contract(
    attribute: Option<&MetaList>,
    function: &Declaration,
    is_unsafe: bool,
) -> Result<Option<Contract>> {
    let Some(attribute) = attribute else {
        let mut params = function.params.iter();
        return match params.find_map(|param| param.computed.as_ref()) {
            Some(value) => {
                let message = "only a function with `#[unsafe(contract(…))]` computes a parameter";
                Err(Error::new_spanned(value, message))
            }
            None => Ok(None),
        };
    };
    let written = attribute.parse_args_with(written)?;

    let first_setting = written.settings.first().map(|setting| &setting.name);
    let launch = match (
        &function.kind,
        first_setting.or(written.cooperative.as_ref()),
    ) {
        (Kind::Launcher, None) => None,
        (Kind::Launcher, Some(setting)) => {
            let message =
                "a launcher sizes its own launches, so its contract has only `requires(…)`";
            return Err(Error::new_spanned(setting, message));
        }
        _ => Some(launch_sizes(attribute, &written, function)?),
    };
    let mut contract = Contract {
        computed: computed(function)?,
        conditions: Vec::new(),
        alignments: Vec::new(),
        launch,
        is_unsafe,
    };
    for requirement in &written.requirements {
        add_requirement(&mut contract, requirement, function)?;
    }
    Ok(Some(contract))
}

fn written(input: ParseStream<'_>) -> Result<Written> {
    let mut written = Written::default();
    while !input.is_empty() {
        let name: Ident = input.parse()?;
        if name == "requires" {
            let list;
            syn::parenthesized!(list in input);
            let requirements =
                Punctuated::<Expr, Token![,]>::parse_terminated_with(&list, expression)?;
            written.requirements.extend(requirements);
        } else if name == "cooperative" {
            if input.peek(Token![=]) {
                return Err(input.error("`cooperative` takes no value"));
            }
            written.cooperative = Some(name);
        } else if !SETTINGS.iter().any(|known| name == known) {
            let message = format!(
                "expected `{}`, `cooperative` or `requires`",
                SETTINGS.join("`, `")
            );
            return Err(Error::new_spanned(name, message));
        } else if written.settings.iter().any(|setting| setting.name == name) {
            let message = format!("`{name}` is given twice");
            return Err(Error::new_spanned(name, message));
        } else {
            input.parse::<Token![=]>()?;
            let value = expression(input)?;
            written.settings.push(Setting { name, value });
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(written)
}

fn launch_sizes(
    attribute: &MetaList,
    written: &Written,
    function: &Declaration,
) -> Result<LaunchSizes> {
    let find = |name: &str| written.settings.iter().find(|setting| setting.name == name);
    let extent = match (find("threads"), find("grid")) {
        (Some(_), Some(grid)) => {
            let message = "give `threads` or `grid`, not both";
            return Err(Error::new_spanned(&grid.name, message));
        }
        (None, Some(grid)) if find("block").is_none() => {
            let message = "a `grid` needs a `block` too";
            return Err(Error::new_spanned(&grid.name, message));
        }
        (None, None) => {
            let message = "say how the kernel is launched: `threads = …`, or `grid = …, block = …`";
            return Err(Error::new_spanned(attribute, message));
        }
        (Some(extent), None) | (None, Some(extent)) => extent,
    };

    let index = match find("index") {
        None => Ident::new(INDEX_TYPES[0], Span::call_site()),
        Some(Setting { value, .. }) => name_of(value)
            .filter(|name| INDEX_TYPES.iter().any(|known| name == known))
            .ok_or_else(|| Error::new_spanned(value, "expected `i32`, `u32`, `i64` or `u64`"))?
            .clone(),
    };
    let optional = |name, max_axes| find(name).map(|setting| size(setting, function, max_axes));
    Ok(LaunchSizes {
        extent: size(extent, function, MAX_AXES)?,
        is_grid: extent.name == "grid",
        block: optional("block", MAX_AXES).transpose()?,
        cluster: optional("cluster", MAX_AXES).transpose()?,
        shared_memory: optional("shared_memory", 1).transpose()?,
        is_cooperative: written.cooperative.is_some(),
        index,
    })
}

/// Reads a number, or a tuple with one for each axis.
fn size(setting: &Setting, function: &Declaration, max_axes: usize) -> Result<Clause> {
    let Setting { name, value } = setting;
    let axes: Vec<&Expr> = match bare(value) {
        Expr::Tuple(tuple) if max_axes > 1 => tuple.elems.iter().collect(),
        only => vec![only],
    };
    if !(1..=max_axes).contains(&axes.len()) {
        let message = "a size has one, two or three axes";
        return Err(Error::new_spanned(value, message));
    }
    let mut reader = Reader::new(function, function.params.len());
    let terms = axes
        .into_iter()
        .map(|axis| reader.number(axis))
        .collect::<Result<_>>()?;
    Ok(reader.finish(format!("{name} = {}", spell(value)), terms))
}

fn computed(function: &Declaration) -> Result<Vec<(usize, Clause)>> {
    let mut clauses = Vec::new();
    for (position, param) in function.params.iter().enumerate() {
        let Some(value) = &param.computed else {
            continue;
        };
        if param.passing != Passing::Value {
            return Err(Error::new_spanned(value, "only an integer can be computed"));
        }
        let mut reader = Reader::new(function, position);
        let term = reader.number(value)?;
        let text = format!("{} = {}", param.name, spell(value));
        clauses.push((position, reader.finish(text, vec![term])));
    }
    Ok(clauses)
}

fn add_requirement(
    contract: &mut Contract,
    requirement: &Expr,
    function: &Declaration,
) -> Result<()> {
    let mut reader = Reader::new(function, function.params.len());
    let text = spell(requirement);
    match bare(requirement) {
        Expr::Call(call) if is_named(&call.func, "aligned") => {
            let [buffer, alignment] = Vec::from_iter(&call.args)[..] else {
                let message = "expected `aligned(buffer, bytes)`";
                return Err(Error::new_spanned(call, message));
            };
            let position = reader.buffer(buffer)?;
            let bytes = reader.number(alignment)?;
            if matches!(bytes, Term::Literal(bytes) if !bytes.is_power_of_two()) {
                let message = "an alignment is a power of two";
                return Err(Error::new_spanned(alignment, message));
            }
            let clause = reader.finish(text, vec![bytes]);
            contract.alignments.push((position, clause));
        }
        condition => {
            let term = reader.condition(condition)?;
            contract.conditions.push(reader.finish(text, vec![term]));
        }
    }
    Ok(())
}
