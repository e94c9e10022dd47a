//! Reads `unsafe extern "C" fn`, which declares a launcher inside `kernel!`.

use super::{
    attributes,
    contract::{Subject, contract},
    function::classify,
    param::param,
    types::ungrouped,
};
use crate::syntax::{DeclarationKind, Head, Launcher, LauncherForm, Param};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{
    Abi, Attribute, Error, Generics, Result, ReturnType, Token, Type, Visibility,
    parse::{ParseStream, discouraged::Speculative},
};

/// Whether the next declaration says `extern`.
pub(super) fn is_next(input: ParseStream<'_>) -> bool {
    let ahead = input.fork();
    Attribute::parse_outer(&ahead).is_ok()
        && ahead.parse::<Visibility>().is_ok()
        && ahead.parse::<Option<Token![unsafe]>>().is_ok()
        && ahead.peek(Token![extern])
}

pub(super) fn launcher(input: ParseStream<'_>) -> Result<Launcher> {
    let attributes = attributes::of_declaration(input)?;
    let visibility = input.parse()?;
    if !input.peek(Token![unsafe]) && attributes.contract.is_none() {
        let message = "expected `unsafe extern \"C\" fn`: a launcher can index out of bounds. For a \
                       safe function, say what it needs in `#[unsafe(contract(requires(…)))]`";
        return Err(input.error(message));
    }
    let is_unsafe = input.parse::<Option<Token![unsafe]>>()?.is_some();
    let abi: Abi = input.parse()?;
    if abi.name.as_ref().is_some_and(|name| name.value() != "C") {
        return Err(Error::new_spanned(abi, "expected `extern \"C\"`"));
    }
    input.parse::<Token![fn]>()?;
    let name: Ident = input.parse()?;
    if attributes.sizes_only || attributes.scope.min_arch.is_some() {
        let message = "a launcher takes neither `#[min_arch]` nor `#[unsafe(sizes_only)]`: \
                       it exists for every target, and its types are always compared";
        return Err(Error::new_spanned(name, message));
    }
    let generics: Generics = input.parse()?;
    let list;
    syn::parenthesized!(list in input);
    let Parameters { params, stream } = parameters(&list)?;
    let result = result_type(&input.parse()?, &name);
    if !input.peek(Token![;]) {
        return Err(input.error("expected `;`: a declaration has no body"));
    }
    input.parse::<Token![;]>()?;

    let contract = contract(
        attributes.contract.as_ref(),
        &params,
        Subject::Launcher,
        is_unsafe,
    )?;
    if contract.is_some() {
        refuse_raw_pointers(&params, stream)?;
    }

    let mut type_params = Vec::new();
    let mut members = Vec::new();
    match classify(&attributes, &generics, Vec::new())? {
        DeclarationKind::Kernel { .. } => {}
        DeclarationKind::Family(family) => {
            type_params = family.generics;
            members = family.members;
        }
        _ => {
            let message = "launchers are not picked by a pattern; declare each one, or a family";
            return Err(Error::new_spanned(attributes.symbol, message));
        }
    }
    Ok(Launcher {
        head: Head {
            scope: attributes.scope,
            attributes: attributes.passed_on,
            symbol: attributes.symbol,
            sizes_only: false,
            contract,
            visibility,
            name,
        },
        params,
        result,
        form: LauncherForm::Typed {
            stream,
            generics: type_params,
            members,
        },
    })
}

/// A pointer under another name is refused later, since it is no `DeviceType`.
fn refuse_raw_pointers(params: &[Param], stream: Option<usize>) -> Result<()> {
    for (position, param) in params.iter().enumerate() {
        let is_pointer = matches!(ungrouped(&syn::parse2(param.ty.clone())?), Type::Ptr(_));
        if is_pointer && stream != Some(position) {
            let message = "no contract can tell what a raw pointer points to; declare an `unsafe \
                           extern \"C\" fn` without a contract";
            return Err(Error::new_spanned(&param.written, message));
        }
    }
    Ok(())
}

/// The type to compare with what C++ returns.
pub(super) fn result_type(written: &ReturnType, name: &Ident) -> TokenStream {
    match written {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote_spanned!(name.span()=> ()),
    }
}

struct Parameters {
    params: Vec<Param>,
    /// The position of the one with `#[stream]`.
    stream: Option<usize>,
}

fn parameters(input: ParseStream<'_>) -> Result<Parameters> {
    let mut params = Vec::new();
    let mut stream = None;
    while !input.is_empty() {
        if let Some(mark) = stream_mark(input)?
            && stream.replace(params.len()).is_some()
        {
            let message = "only one parameter is filled with the caller's stream";
            return Err(Error::new_spanned(mark, message));
        }
        let param = param(input)?;
        if let Some(value) = &param.computed
            && stream == Some(params.len())
        {
            return Err(Error::new_spanned(
                value,
                "the caller's stream is this parameter's value",
            ));
        }
        params.push(param);
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(Parameters { params, stream })
}

/// Takes a parameter's attributes if `#[stream]` is among them, and returns that one.
fn stream_mark(input: ParseStream<'_>) -> Result<Option<Attribute>> {
    let ahead = input.fork();
    let mut attributes = Attribute::parse_outer(&ahead)?;
    attributes.retain(|attribute| !attribute.path().is_ident("doc"));
    let is_mark = |attribute: &Attribute| attribute.path().is_ident("stream");
    if !attributes.iter().any(is_mark) {
        return Ok(None);
    }
    if let [_, other, ..] = &attributes[..] {
        let message = "a `#[stream]` parameter takes no other attribute";
        return Err(Error::new_spanned(other, message));
    }
    attributes[0].meta.require_path_only()?;
    input.advance_to(&ahead);
    Ok(attributes.pop())
}
