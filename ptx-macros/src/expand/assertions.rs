//! Constants that make rustc compare declared types with compiled ones.

use super::{contract, layouts::Layouts, module_table::ModuleTable};
use crate::{
    checked::{Assertion, Binding, Candidate},
    describe,
    syntax::{Declaration, Kind},
    tokens::{panic_at, panic_under},
};
use proc_macro2::{Span, TokenStream};
use ptx_manifest::{Body, Definition, TENSOR_MAP, Type, bindings::Passing};
use quote::quote;

/// Statements that fail to compile unless the declaration is right for what it is bound to.
///
/// Each assertion is a `const _` of its own, so that all mistakes are reported at once. None is a
/// generic constant, which `cargo check` would not evaluate.
pub(super) fn checks(declaration: &Declaration, binding: &Binding<'_>) -> TokenStream {
    let mut checks = TokenStream::new();
    if let Binding::Refused(error) = binding {
        checks.extend(error.to_compile_error());
    }
    for candidate in binding.found() {
        checks.extend(assert_all(declaration, candidate));
    }
    checks.extend(any_bits(declaration));
    checks.extend(contract::assert_no_addresses(declaration));
    checks
}

/// Any bits that a kernel writes must be a valid element.
pub(super) fn any_bits(declaration: &Declaration) -> TokenStream {
    let params = declaration.params.iter();
    let written = params.filter_map(|param| (param.passing == Passing::Out).then_some(&param.ty));
    quote!(#(::ptx_runtime::__private::assert_any_bits::<#written>();)*)
}

/// Asserts that `rust`, which the user has `written`, can stand for a C++ type with this layout.
///
/// It does so wherever a module has that type, so it must hold every value, as a result does.
pub(super) fn stands_for(
    rust: &TokenStream,
    written: &TokenStream,
    layout: TokenStream,
    cpp: &Definition,
) -> TokenStream {
    let has_values = cpp.body != Body::Fields(Vec::new());
    let message_start = format!("the type does not match `{}`: ", cpp.name);
    let comparison = quote!(::ptx_runtime::__private::check(
        *<#rust as ::ptx_runtime::DeviceType>::FULL_LAYOUT,
        *#layout,
        ::ptx_runtime::__private::Callee::Kernel,
        #has_values,
        [#message_start, ""]
    ));
    assert(&comparison, written)
}

/// A constant that fails under the tokens `written` if the comparison gives a message.
fn assert(comparison: &TokenStream, written: &TokenStream) -> TokenStream {
    let panic = panic_under(written, &quote!(message.as_str()));
    quote!(const _: () = if let ::core::option::Option::Some(message) = #comparison { #panic };)
}

fn assert_all(declaration: &Declaration, candidate: &Candidate<'_>) -> TokenStream {
    let mut layouts = Layouts::new(candidate.compiled.interface);
    let mut constants = TokenStream::new();
    for assertion in &candidate.assertions {
        constants.extend(match assertion {
            Ok(assertion) => {
                let comparison = comparison(declaration, assertion, &mut layouts);
                assert(&comparison, &assertion.rust.written)
            }
            Err(error) => error.to_compile_error(),
        });
    }
    let definitions = layouts.into_definitions();
    if definitions.is_empty() {
        return constants;
    }
    // Each candidate numbers its definitions anew, so they need a scope.
    quote!({ #definitions #constants };)
}

/// An `Embedded` expression for the one candidate whose assertions all hold.
///
/// It matches on an array with one `bool` for each candidate, and fails with `message` unless
/// exactly one is true.
pub(super) fn pick_overload(
    table: &ModuleTable,
    declaration: &Declaration,
    candidates: &[Candidate<'_>],
    message: &str,
    span: Span,
) -> TokenStream {
    // The overloads of a name are all in one module.
    let mut layouts = Layouts::new(candidates[0].compiled.interface);
    let mut verdicts = TokenStream::new();
    let mut arms = TokenStream::new();
    for (position, candidate) in candidates.iter().enumerate() {
        let assertions = candidate.assertions.iter().flatten();
        let comparisons = assertions.map(|each| comparison(declaration, each, &mut layouts));
        verdicts.extend(quote!({ true #(&& #comparisons.is_none())* },));

        let only_this_one = (0..candidates.len()).map(|other| other == position);
        let embedded = table.embedded(candidate.compiled.place);
        arms.extend(quote!([#(#only_this_one),*] => #embedded,));
    }
    let definitions = layouts.into_definitions();
    let panic = panic_at(span, span, &quote!(#message));
    quote!({
        #definitions
        match [#verdicts] {
            #arms
            _ => #panic
        }
    })
}

/// A constant expression that is `None` if the assertion holds, and otherwise the message.
fn comparison<'a>(
    declaration: &Declaration,
    assertion: &Assertion<'a>,
    layouts: &mut Layouts<'a>,
) -> TokenStream {
    let Assertion {
        rust,
        cpp,
        is_result,
        message_start,
        message_end,
    } = assertion;
    let cpp_type = cpp.ty.as_ref().filter(|_| !declaration.sizes_only);
    let rust_layout = rust_layout(declaration, assertion, cpp_type);

    let is_stream = rust.is_stream || (cpp.is_stream() && rust.passing == Passing::Value);
    let cpp_layout = match cpp_type {
        None => Layouts::untyped(cpp),
        Some(ty) if is_stream && declaration.kind.is_launcher() => layouts.stream(ty),
        Some(ty) => layouts.value(ty, &cpp.spelling, rust.read_only),
    };
    let callee = match declaration.kind {
        Kind::Launcher => quote!(Launcher),
        Kind::Extern => quote!(Extern),
        _ => quote!(Kernel),
    };
    quote!(::ptx_runtime::__private::check(
        #rust_layout,
        #cpp_layout,
        ::ptx_runtime::__private::Callee::#callee,
        #is_result,
        [#message_start, #message_end]
    ))
}

/// An expression of the type `Layout` for what Rust passes where C++ has `cpp_type`.
fn rust_layout(
    declaration: &Declaration,
    assertion: &Assertion<'_>,
    cpp_type: Option<&Type>,
) -> TokenStream {
    let param = assertion.rust;
    let ty = &param.ty;
    let device_layout = quote!(<#ty as ::ptx_runtime::DeviceType>::FULL_LAYOUT);
    let form = match param.passing {
        Passing::In => quote!(Slice),
        Passing::Out => quote!(MutSlice),
        Passing::Value => {
            let layout = match cpp_type {
                _ if declaration.kind.is_launcher() => {
                    let ty = declaration.foreign.wrapped_in(ty);
                    describe::host_layout(&ty, &quote!(::ptx_runtime::__private::FullDepth))
                }
                Some(Type::Named(key)) if key == TENSOR_MAP => {
                    quote!(<#ty as ::ptx_runtime::__private::TensorMap>::DECLARED)
                }
                _ => device_layout,
            };
            let cast = param.cast.then(|| quote!(.cast()));
            return quote!(*#layout #cast);
        }
    };

    // An element that is not compared need not be a `DeviceType`.
    let element = match cpp_type {
        Some(Type::Pointer { to, .. }) if **to != Type::Void && !param.cast => device_layout,
        _ => quote!(::ptx_runtime::__private::Layout::ANYTHING),
    };
    let form = quote!(::ptx_runtime::__private::Pointer::#form);
    quote!(::ptx_runtime::__private::Layout::pointer(#form, #element))
}
