//! Reads `#[unsafe(contract(…))]`, once the function's parameters are known.

use super::clause::{Reader, bare, expression, is_named, name_of, spell};
use crate::{
    contract::{Clause, Contract, Extent, LaunchSizes, Term},
    syntax::Param,
};
use proc_macro2::{Ident, Span};
use ptx_manifest::bindings::Passing;
use syn::{Error, Expr, MetaList, Result, Token, parse::ParseStream, punctuated::Punctuated};

const SETTINGS: [&str; 5] = ["threads", "grid", "block", "shared_memory", "index"];
const INDEX_TYPES: [&str; 4] = ["i32", "u32", "i64", "u64"];
const MAX_AXES: usize = 3;

/// Who sizes the launch.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    Kernel,
    Launcher,
}

/// A contract's parts, before their expressions are read.
#[derive(Default)]
struct Written {
    settings: Vec<Setting>,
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
    params: &[Param],
    subject: Subject,
    is_unsafe: bool,
) -> Result<Option<Contract>> {
    let Some(attribute) = attribute else {
        return match params.iter().find_map(|param| param.computed.as_ref()) {
            Some(value) => {
                let message = "only a function with `#[unsafe(contract(…))]` computes a parameter";
                Err(Error::new_spanned(value, message))
            }
            None => Ok(None),
        };
    };
    let written = attribute.parse_args_with(written)?;

    let launch = match (subject, written.settings.first()) {
        (Subject::Kernel, _) => Some(launch_sizes(attribute, &written.settings, params)?),
        (Subject::Launcher, None) => None,
        (Subject::Launcher, Some(setting)) => {
            let message =
                "a launcher sizes its own launches, so its contract has only `requires(…)`";
            return Err(Error::new_spanned(&setting.name, message));
        }
    };
    let mut contract = Contract {
        computed: computed(params)?,
        conditions: Vec::new(),
        alignments: Vec::new(),
        launch,
        is_unsafe,
    };
    for requirement in &written.requirements {
        add_requirement(&mut contract, requirement, params)?;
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
        } else if !SETTINGS.iter().any(|known| name == known) {
            let message =
                "expected `threads`, `grid`, `block`, `shared_memory`, `index` or `requires`";
            return Err(Error::new_spanned(name, message));
        } else if written.settings.iter().any(|setting| setting.name == name) {
            return Err(Error::new_spanned(
                &name,
                format!("`{name}` is given twice"),
            ));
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
    settings: &[Setting],
    params: &[Param],
) -> Result<LaunchSizes> {
    let find = |name: &str| settings.iter().find(|setting| setting.name == name);
    let block = find("block")
        .map(|block| size(block, params, MAX_AXES))
        .transpose()?;
    let extent = match (find("threads"), find("grid"), block) {
        (Some(threads), None, block) => Extent::Threads {
            threads: size(threads, params, MAX_AXES)?,
            block,
        },
        (None, Some(grid), Some(block)) => Extent::Grid {
            grid: size(grid, params, MAX_AXES)?,
            block,
        },
        (None, Some(grid), None) => {
            return Err(Error::new_spanned(
                &grid.name,
                "a `grid` needs a `block` too",
            ));
        }
        (Some(_), Some(grid), _) => {
            return Err(Error::new_spanned(
                &grid.name,
                "give `threads` or `grid`, not both",
            ));
        }
        (None, None, _) => {
            let message = "say how the kernel is launched: `threads = …`, or `grid = …, block = …`";
            return Err(Error::new_spanned(attribute, message));
        }
    };

    let index = match find("index") {
        None => Ident::new(INDEX_TYPES[0], Span::call_site()),
        Some(Setting { value, .. }) => name_of(value)
            .filter(|name| INDEX_TYPES.iter().any(|known| name == known))
            .ok_or_else(|| Error::new_spanned(value, "expected `i32`, `u32`, `i64` or `u64`"))?
            .clone(),
    };
    let shared_memory = find("shared_memory").map(|bytes| size(bytes, params, 1));
    Ok(LaunchSizes {
        extent,
        shared_memory: shared_memory.transpose()?,
        index,
    })
}

/// Reads a number, or a tuple with one for each axis.
fn size(setting: &Setting, params: &[Param], max_axes: usize) -> Result<Clause> {
    let Setting { name, value } = setting;
    let axes: Vec<&Expr> = match bare(value) {
        Expr::Tuple(tuple) if max_axes > 1 => tuple.elems.iter().collect(),
        only => vec![only],
    };
    if !(1..=max_axes).contains(&axes.len()) {
        return Err(Error::new_spanned(
            value,
            "a size has one, two or three axes",
        ));
    }
    let mut reader = Reader::new(params, params.len());
    let terms = axes
        .into_iter()
        .map(|axis| reader.number(axis))
        .collect::<Result<_>>()?;
    Ok(reader.finish(format!("{name} = {}", spell(value)), terms))
}

fn computed(params: &[Param]) -> Result<Vec<(usize, Clause)>> {
    let mut clauses = Vec::new();
    for (position, param) in params.iter().enumerate() {
        let Some(value) = &param.computed else {
            continue;
        };
        if param.passing != Passing::Value {
            return Err(Error::new_spanned(value, "only an integer can be computed"));
        }
        let mut reader = Reader::new(params, position);
        let term = reader.number(value)?;
        let text = format!("{} = {}", param.name, spell(value));
        clauses.push((position, reader.finish(text, vec![term])));
    }
    Ok(clauses)
}

fn add_requirement(contract: &mut Contract, requirement: &Expr, params: &[Param]) -> Result<()> {
    let mut reader = Reader::new(params, params.len());
    let text = spell(requirement);
    match bare(requirement) {
        Expr::Call(call) if is_named(&call.func, "aligned") => {
            if call.args.len() != 2 {
                return Err(Error::new_spanned(
                    call,
                    "expected `aligned(buffer, bytes)`",
                ));
            }
            let position = reader.buffer(&call.args[0])?;
            let bytes = reader.number(&call.args[1])?;
            if matches!(bytes, Term::Literal(bytes) if !bytes.is_power_of_two()) {
                return Err(Error::new_spanned(
                    &call.args[1],
                    "an alignment is a power of two",
                ));
            }
            contract
                .alignments
                .push((position, reader.finish(text, vec![bytes])));
        }
        condition => {
            let term = reader.condition(condition)?;
            contract.conditions.push(reader.finish(text, vec![term]));
        }
    }
    Ok(())
}
