//! Compares a declaration with one kernel or variable, as far as that needs no types.

use crate::{
    catalog::{Catalog, Place},
    syntax::{Item, Param},
};
use proc_macro2::TokenStream;
use ptx_manifest::{Interface, Kernel, Problem, Type, Value, bindings::Passing};
use syn::Error;

/// The size of the runtime's array of arguments.
const MAX_PARAMETERS: usize = 256;

/// A kernel or variable that a declaration matches if the assertions hold.
pub(crate) struct Fit<'a> {
    pub(crate) place: Place,
    pub(crate) assertions: Vec<Assertion<'a>>,
}

/// A comparison of types, for rustc to make.
pub(crate) struct Assertion<'a> {
    pub(crate) ty: &'a TokenStream,
    /// What an error underlines.
    pub(crate) written: &'a TokenStream,
    /// Whether `ty` is a slice's element.
    pub(crate) is_element: bool,
    pub(crate) expected: Expectation<'a>,
    /// The words before and after the difference.
    pub(crate) frame: [String; 2],
}

pub(crate) enum Expectation<'a> {
    Value(&'a Type),
    Pointer(&'a Type),
    PointerToUnknown(&'a str),
    Bytes(u64, Option<u64>),
}

/// A line of an error that shows a kernel's C++ declaration and place.
pub(crate) fn where_in_cpp(kernel: &Kernel) -> String {
    place_of(&kernel.signature(), &kernel.item)
}

pub(super) fn place_of(declaration: &str, item: &ptx_manifest::Item) -> String {
    item.location.as_ref().map_or_else(
        || format!("\n{declaration}"),
        |location| format!("\n{location}: {declaration}"),
    )
}

fn usable(compiled: &ptx_manifest::Item, item: &Item, cpp: &str) -> Result<(), Error> {
    let message = match &compiled.problem {
        Some(Problem::Conflicting(reason)) => format!(
            "`{}` cannot be bound: {reason}; make it the same on every target",
            compiled.name
        ),
        Some(Problem::Unreadable(reason)) if !item.sizes_only => {
            format!(
                "the types of `{}` cannot be checked: {reason}; to compare only sizes, add `#[unsafe(sizes_only)]`",
                compiled.name
            )
        }
        _ => return Ok(()),
    };
    Err(Error::new_spanned(&item.name, message + cpp))
}

fn expectation<'a>(
    interface: &'a Interface,
    value: &'a Value,
    sizes_only: bool,
    cast: bool,
) -> Expectation<'a> {
    match value.ty.as_ref().filter(|_| !sizes_only) {
        None => Expectation::Bytes(value.size, value.align),
        Some(Type::Pointer { to, .. }) if cast || **to == Type::Void => {
            Expectation::Pointer(&Type::Void)
        }
        Some(Type::Pointer { to, .. }) => interface
            .measure(to)
            .map_or_else(Expectation::PointerToUnknown, |_| Expectation::Pointer(to)),
        Some(ty) => Expectation::Value(ty),
    }
}

pub(crate) fn fit_kernel<'a>(
    catalog: &'a Catalog,
    place: Place,
    item: &Item,
    params: &'a [Param],
) -> Result<Fit<'a>, Error> {
    let (kernel, interface) = (catalog.kernel(place), &catalog.interfaces[place.0]);
    let cpp = where_in_cpp(kernel);
    usable(&kernel.item, item, &cpp)?;
    count(kernel, item, params, &cpp)?;
    let (mut assertions, mut errors) = (Vec::new(), None::<Error>);
    for (param, value) in params.iter().zip(&kernel.params) {
        let lead = format!("`{}` does not match `{value}`: ", param.name);
        let expected = expectation(interface, value, item.sizes_only, param.cast);
        let is_element = param.passing != Passing::Value;
        let is_written = matches!(
            value.ty,
            Some(Type::Pointer {
                constant: false,
                ..
            })
        ) && !item.sizes_only;
        let mistake = match expected {
            Expectation::Value(_) if is_element => "Rust has a slice but C++ has no pointer",
            Expectation::Value(_) if param.cast => "`#[unsafe(cast)]` is for pointers",
            Expectation::Bytes(size, _) if is_element && size != 8 => {
                "a slice is passed as a pointer of 8 bytes"
            }
            _ if param.passing == Passing::In && is_written && !param.read_only => {
                "the kernel may write through it; declare `&mut [T]`, make the C++ `const`, or add `#[unsafe(read_only)]`"
            }
            Expectation::Bytes(..) | Expectation::Pointer(Type::Void) if is_element => continue,
            _ => {
                assertions.push(Assertion {
                    ty: &param.ty,
                    written: &param.written,
                    is_element,
                    expected,
                    frame: [lead, cpp.clone()],
                });
                continue;
            }
        };
        let error = Error::new_spanned(&param.written, format!("{lead}{mistake}{cpp}"));
        match &mut errors {
            Some(errors) => errors.combine(error),
            None => errors = Some(error),
        }
    }
    errors.map_or(Ok(Fit { place, assertions }), Err)
}

/// Names need not match, but where they do they show which parameter is at fault.
fn count(kernel: &Kernel, item: &Item, params: &[Param], cpp: &str) -> Result<(), Error> {
    let (declared, compiled) = (params.len(), kernel.params.len());
    let counts = format!(
        "`{}` takes {compiled} parameter{}, but is declared with {declared}",
        kernel.item.name,
        if compiled == 1 { "" } else { "s" }
    );
    let alike = |(param, value): &(&Param, &Value)| param.name == value.name;
    let from_end = params
        .iter()
        .rev()
        .zip(kernel.params.iter().rev())
        .take_while(alike)
        .count();
    let odd = declared.min(compiled) - from_end;
    match (params.get(odd), kernel.params.get(odd)) {
        (Some(extra), _) if declared > compiled => {
            let (name, written) = (&extra.name, &extra.written);
            Err(Error::new_spanned(
                quote::quote!(#name #written),
                format!("{counts}; `{name}` is extra{cpp}"),
            ))
        }
        (_, Some(missing)) if declared < compiled => Err(Error::new_spanned(
            &item.name,
            format!("{counts}; `{missing}` is missing{cpp}"),
        )),
        _ if compiled > MAX_PARAMETERS => Err(Error::new_spanned(
            &item.name,
            format!("a kernel may have {MAX_PARAMETERS} parameters; pass a struct{cpp}"),
        )),
        _ => Ok(()),
    }
}

pub(crate) fn fit_variable<'a>(
    catalog: &'a Catalog,
    place: Place,
    item: &Item,
    ty: &'a TokenStream,
) -> Result<Fit<'a>, Error> {
    let interface = &catalog.interfaces[place.0];
    let variable = &interface.variables[place.1];
    let cpp = place_of(&variable.value.to_string(), &variable.item);
    usable(&variable.item, item, &cpp)?;
    let expected = expectation(interface, &variable.value, item.sizes_only, false);
    let frame = [
        format!("`{}` does not match its variable: ", item.name),
        cpp,
    ];
    Ok(Fit {
        place,
        assertions: vec![Assertion {
            ty,
            written: ty,
            is_element: false,
            expected,
            frame,
        }],
    })
}
