//! Ties a declaration to a launcher, and compares them as far as that needs no Rust types.

use super::{
    names::nearest,
    notes,
    search::{Query, SearchArea},
    signature::{compare_counts, expectation, mistake},
};
use crate::{
    catalog::Catalog,
    checked::{Assertion, CheckedLauncher, FoundLauncher, HostAssertion, LauncherBinding},
    syntax::{self, LauncherForm, Param},
};
use ptx_manifest::{Interface, Launcher, Module, Problem, Type, Value, bindings::Passing};
use syn::{Error, Result};

const TURN_LAUNCHERS_ON: &str = "add `.launchers(true)` to its `Build` in build.rs";

/// Checks a declaration against the catalog, or reports why there is no catalog.
pub(crate) fn launcher<'a>(
    declaration: &'a syntax::Launcher,
    catalog: std::result::Result<&'a Catalog, &String>,
) -> CheckedLauncher<'a> {
    let queries = match &declaration.form {
        LauncherForm::Typed {
            generics, members, ..
        } if !generics.is_empty() => members.iter().map(Query::of_member).collect(),
        _ => vec![Query::of_head(&declaration.head)],
    };
    let bind = |query: Query<'_>| LauncherBinding {
        outcome: match catalog {
            Ok(catalog) => find(catalog, &query, declaration),
            Err(reason) => Err(Error::new(query.span, reason)),
        },
        name: query.name,
    };
    CheckedLauncher {
        declaration,
        bindings: queries.into_iter().map(bind).collect(),
    }
}

fn find<'a>(
    catalog: &'a Catalog,
    query: &Query<'_>,
    declaration: &'a syntax::Launcher,
) -> Result<Option<FoundLauncher<'a>>> {
    let area = SearchArea::new(catalog, query.scope)?;
    for (module, interface) in area.modules().iter().zip(area.interfaces()) {
        let is_wanted = |launcher: &&Launcher| launcher.item.symbol == query.name;
        if let Some(definition) = interface.launchers.iter().find(is_wanted) {
            return Ok(Some(FoundLauncher {
                definition,
                interface,
                code: module.host.as_ref(),
                assertions: compare(declaration, definition, interface)?,
            }));
        }
    }
    if area.modules().iter().any(Module::lacks_signatures) {
        return Ok(None);
    }
    let message = not_found(&area, &query.name, &declaration.form);
    Err(Error::new(query.span, message))
}

/// The message for a launcher that is declared as a kernel, if `name` is one.
pub(super) fn declared_as_kernel(area: &SearchArea<'_>, name: &str) -> Option<String> {
    const REMEDY: &str = "declare it as `unsafe extern \"C\" fn`";
    if is_unlinked(area, name) {
        return Some(format!(
            "`{name}` is a host function and no kernel; {TURN_LAUNCHERS_ON}, and {REMEDY}"
        ));
    }
    let launcher = launchers(area).find(|launcher| launcher.item.symbol == name)?;
    let note = notes::launcher(launcher);
    Some(format!(
        "`{name}` is a host function and no kernel; {REMEDY}{note}"
    ))
}

fn launchers<'a>(area: &SearchArea<'a>) -> impl Iterator<Item = &'a Launcher> {
    let interfaces = area.interfaces().iter();
    interfaces.flat_map(|interface| &interface.launchers)
}

fn is_unlinked(area: &SearchArea<'_>, name: &str) -> bool {
    let interfaces = area.interfaces().iter();
    let mut unlinked = interfaces.flat_map(|interface| &interface.unlinked_launchers);
    unlinked.any(|known| known == name)
}

fn not_found(area: &SearchArea<'_>, name: &str, form: &LauncherForm) -> String {
    if is_unlinked(area, name) {
        return format!("`{name}` is a host function, which is not linked; {TURN_LAUNCHERS_ON}");
    }
    let kernels = area.kernels();
    let mut kernels = kernels.iter().map(|kernel| kernel.definition);
    if let Some(kernel) = kernels.find(|kernel| kernel.item.name == name) {
        let note = notes::kernel(kernel);
        return format!(
            "`{name}` is a kernel and no host function; \
             declare it in `kernel!` as `unsafe fn`, without `extern \"C\"`{note}"
        );
    }

    let known = launchers(area).map(|launcher| (&launcher.item.symbol, launcher));
    let similar = nearest(name, known);
    if !similar.is_empty() {
        let notes: String = similar.into_iter().map(notes::launcher).collect();
        return format!("there is no launcher `{name}`; these have similar names:{notes}");
    }
    let mut message = format!(
        "there is no launcher `{name}`; it must be defined as `extern \"C\"`, neither `static` nor \
         `inline`, in a `.cu` file of a `Build` with `.launchers(true)`"
    );
    if matches!(form, LauncherForm::Raw { .. }) {
        message += ". If another library has it, add `#[unsafe(unchecked)]`";
    }
    message
}

/// What rustc must still confirm. The error holds a message for every parameter that is wrong.
fn compare<'a>(
    declaration: &'a syntax::Launcher,
    launcher: &'a Launcher,
    interface: &'a Interface,
) -> Result<Vec<HostAssertion<'a>>> {
    let syntax::Launcher { head, params, .. } = declaration;
    let name = &launcher.item.name;
    let note = notes::launcher(launcher);
    if let Some(Problem::Unreadable(reason) | Problem::Conflicting(reason)) = &launcher.item.problem
    {
        let message = format!(
            "the types of `{name}` cannot be checked: {reason}; change them, or declare it in an \
             `extern` block with `#[unsafe(unchecked)]`{note}"
        );
        return Err(Error::new_spanned(&head.name, message));
    }
    compare_counts(name, &launcher.params, head, params, &note)?;

    let is_raw = matches!(declaration.form, LauncherForm::Raw { .. });
    let mut assertions = Vec::new();
    let mut errors = Vec::new();
    for (position, (param, value)) in params.iter().zip(&launcher.params).enumerate() {
        let message_start = format!("`{}` does not match `{value}`: ", param.name);
        let expected = expectation(interface, value, head, param.cast);
        let role = StreamRole::of(&declaration.form, position);
        let mistake = role
            .mistake(param, value)
            .or(writes_through_reference(
                &declaration.form,
                position,
                param,
                value,
            ))
            .or(mistake(interface, param, value, &expected, head));
        if let Some(mistake) = mistake {
            let message = format!("{message_start}{mistake}{note}");
            errors.push(Error::new_spanned(&param.written, message));
            continue;
        }
        assertions.push(HostAssertion {
            comparison: Assertion {
                ty: &param.ty,
                written: &param.written,
                is_element: param.passing != Passing::Value,
                expected,
                message_start,
                message_end: note.clone(),
            },
            is_stream: role == StreamRole::Filled || value.is_stream(),
            cast: param.cast,
            is_result: false,
            is_raw,
        });
    }
    if let Some(error) = errors.into_iter().reduce(combined) {
        return Err(error);
    }

    let result = &launcher.result;
    let cast = matches!(
        declaration.form,
        LauncherForm::Raw {
            casts_result: true,
            ..
        }
    );
    assertions.push(HostAssertion {
        comparison: Assertion {
            ty: &declaration.result,
            written: &declaration.result,
            is_element: false,
            expected: expectation(interface, result, head, cast),
            message_start: format!("the result of `{name}` does not match `{result}`: "),
            message_end: note,
        },
        is_stream: result.is_stream(),
        cast,
        is_result: true,
        is_raw,
    });
    Ok(assertions)
}

fn writes_through_reference(
    form: &LauncherForm,
    position: usize,
    param: &Param,
    value: &Value,
) -> Option<&'static str> {
    let is_shared = matches!(form, LauncherForm::Raw { is_shared, .. } if is_shared[position]);
    let may_be_written = matches!(value.ty, Some(Type::Pointer { constant, .. }) if !constant);
    (is_shared && may_be_written && !param.cast).then_some(
        "the launcher may write through it; declare `&mut T` or a raw pointer, or make the C++ `const`",
    )
}

fn combined(mut first: Error, second: Error) -> Error {
    first.combine(second);
    first
}

/// What a parameter has to do with the caller's stream.
#[derive(Clone, Copy, PartialEq)]
enum StreamRole {
    /// It has `#[stream]`.
    Filled,
    /// No parameter has, so the wrapper takes the launcher to use a default stream.
    MustNotBeOne,
    /// The caller passes it, whatever it is.
    Passed,
}

impl StreamRole {
    fn of(form: &LauncherForm, position: usize) -> Self {
        match *form {
            LauncherForm::Typed { stream, .. } if stream == Some(position) => Self::Filled,
            LauncherForm::Typed { stream: None, .. } => Self::MustNotBeOne,
            _ => Self::Passed,
        }
    }

    fn mistake(self, param: &Param, value: &Value) -> Option<&'static str> {
        // An integer that C++ merely names `stream` may be something else, if Rust names it so.
        let is_stream = value.has_stream_type() || (value.is_stream() && param.name == value.name);
        match self {
            Self::Filled if !value.can_hold_stream() => {
                Some("`#[stream]` is for a `cudaStream_t`, a `void*` or a 64-bit integer")
            }
            Self::Filled if param.passing != Passing::Value => {
                Some("a stream is declared as a pointer or as a 64-bit integer")
            }
            Self::MustNotBeOne if is_stream => Some(
                "it is a stream; add `#[stream]`, so that it is filled in and the buffers are \
                 ordered on it",
            ),
            _ => None,
        }
    }
}
