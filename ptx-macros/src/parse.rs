//! From tokens to [`syntax`](crate::syntax).

use crate::syntax::{Block, Item, Kind, Member, Param, Scope};
use proc_macro2::{Ident, TokenStream};
use ptx_manifest::bindings::{Passing, capitals};
use quote::ToTokens;
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{
    Attribute, Error, GenericArgument, Generics, LitStr, Meta, PathArguments, Result, Token, Type,
    TypeParam,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    punctuated::Punctuated,
};

impl Parse for Block {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        input.cursor().token_stream().to_string().hash(&mut hasher);
        let mut items = Vec::new();
        while !input.is_empty() {
            items.push(item(input)?);
        }
        Ok(Self {
            items,
            id: hasher.finish(),
        })
    }
}

fn item(input: ParseStream<'_>) -> Result<Item> {
    let (mut scope, mut attributes) = (Scope::default(), TokenStream::new());
    let (mut symbol, mut members, mut sizes_only) = (None, None, false);
    for attribute in Attribute::parse_outer(input)? {
        if attribute.path().is_ident("symbol") {
            if symbol.is_some() || members.is_some() {
                return Err(Error::new_spanned(
                    attribute,
                    "a declaration takes one `#[symbol]`",
                ));
            }
            match attribute.meta {
                Meta::List(_) => members = Some(attribute),
                _ => symbol = Some(text(&attribute)?),
            }
        } else if !scope.take(&attribute)?
            && !promises(&attribute, &mut [("sizes_only", &mut sizes_only)])?
        {
            attribute.to_tokens(&mut attributes);
        }
    }
    let visibility = input.parse()?;
    let (name, kind) = if input.parse::<Option<Token![mod]>>()?.is_some() {
        if symbol.is_some() || sizes_only || scope.min_arch.is_some() {
            return Err(
                input.error("a module is inferred whole, and takes only `#[module = \"…\"]`")
            );
        }
        (input.parse()?, Kind::Module)
    } else if input.parse::<Option<Token![static]>>()?.is_some() {
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        (
            name,
            Kind::Variable(input.parse::<Type>()?.into_token_stream()),
        )
    } else {
        function(input, &scope, symbol.as_ref(), members.take())?
    };
    if let Some(attribute) = members {
        return Err(Error::new_spanned(
            attribute,
            "only a function can be a family",
        ));
    }
    if !input.peek(Token![;]) {
        return Err(input.error("expected `;`: a declaration has no body, value or return type"));
    }
    input.parse::<Token![;]>()?;
    Ok(Item {
        scope,
        attributes,
        symbol,
        sizes_only,
        visibility,
        name,
        kind,
    })
}

fn function(
    input: ParseStream<'_>,
    scope: &Scope,
    symbol: Option<&LitStr>,
    members: Option<Attribute>,
) -> Result<(Ident, Kind)> {
    if input.parse::<Option<Token![unsafe]>>()?.is_none() {
        let why = if input.peek(Token![fn]) {
            ": a kernel can index out of bounds"
        } else {
            ", `static` or `mod`"
        };
        return Err(input.error(format!("expected `unsafe fn`{why}")));
    }
    input.parse::<Token![fn]>()?;
    let (name, generics): (Ident, Generics) = (input.parse()?, input.parse()?);
    if name.unraw() == capitals(&name.unraw().to_string()) {
        return Err(Error::new_spanned(
            name,
            "the handle takes this name in capitals; use lower case, with `#[symbol = \"…\"]`",
        ));
    }
    let list;
    syn::parenthesized!(list in input);
    let params = Punctuated::<_, Token![,]>::parse_terminated_with(&list, param)?
        .into_iter()
        .collect();
    let types: Vec<TypeParam> = generics.type_params().cloned().collect();
    let kind = match members {
        _ if types.len() != generics.params.len() => {
            return Err(Error::new_spanned(
                generics,
                "a family takes only type parameters",
            ));
        }
        None if !types.is_empty() => {
            return Err(Error::new_spanned(
                generics,
                "list the family's members, as in `#[symbol(f32 = \"add_f32\", f64 = \"add_f64\")]`",
            ));
        }
        None if symbol.is_some_and(|symbol| is_pattern(&symbol.value())) => Kind::Set(params),
        None => Kind::Kernel(params),
        Some(attribute) if types.is_empty() => {
            return Err(Error::new_spanned(
                attribute,
                "a family needs a type parameter, as in `fn add<T>`",
            ));
        }
        Some(attribute) => {
            let members = attribute
                .parse_args_with(|input: ParseStream<'_>| members_of(input, scope, types.len()))?;
            Kind::Family {
                generics: types,
                members,
                params,
            }
        }
    };
    Ok((name, kind))
}

/// A `*` after a type inside brackets is a pointer, as in `copy<float*>`.
fn is_pattern(symbol: &str) -> bool {
    symbol.match_indices('*').any(|(at, _)| {
        let before = &symbol[..at];
        before.matches(['<', '(']).count() == before.matches(['>', ')']).count()
            || before.trim_end().ends_with(['<', ','])
    })
}

fn members_of(input: ParseStream<'_>, outer: &Scope, arity: usize) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    while !input.is_empty() {
        let mut scope = outer.clone();
        for attribute in Attribute::parse_outer(input)? {
            if !scope.take(&attribute)? {
                return Err(Error::new_spanned(
                    attribute,
                    "a member takes only `#[cfg]`, `#[module]` and `#[min_arch]`",
                ));
            }
        }
        let key = match ungrouped(&input.parse()?) {
            Type::Tuple(tuple) if arity > 1 && tuple.elems.len() == arity => {
                tuple.elems.iter().map(Type::to_token_stream).collect()
            }
            other if arity > 1 => {
                return Err(Error::new_spanned(
                    other,
                    format!("expected a tuple of {arity} types, one for each type parameter"),
                ));
            }
            other => vec![other.to_token_stream()],
        };
        input.parse::<Token![=]>()?;
        members.push(Member {
            scope,
            key,
            symbol: input.parse()?,
        });
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(members)
}

fn param(input: ParseStream<'_>) -> Result<Param> {
    let (mut read_only, mut cast) = (false, false);
    for attribute in Attribute::parse_outer(input)? {
        if !promises(
            &attribute,
            &mut [("read_only", &mut read_only), ("cast", &mut cast)],
        )? && !attribute.path().is_ident("doc")
        {
            return Err(Error::new_spanned(
                attribute,
                "a parameter takes only `#[unsafe(read_only)]` and `#[unsafe(cast)]`",
            ));
        }
    }
    let name = input.parse()?;
    input.parse::<Token![:]>()?;
    let written: Type = input.parse()?;
    let inside_option = option_argument(ungrouped(&written))
        .map(ungrouped)
        .filter(|inner| matches!(inner, Type::Reference(_)));
    let (passing, ty) = match inside_option.unwrap_or(ungrouped(&written)) {
        Type::Reference(reference) => match ungrouped(&reference.elem) {
            Type::Slice(slice) => (
                if reference.mutability.is_some() {
                    Passing::Out
                } else {
                    Passing::In
                },
                &*slice.elem,
            ),
            _ => {
                return Err(Error::new_spanned(
                    reference,
                    "a buffer is declared as a slice: `&[T]` or `&mut [T]`",
                ));
            }
        },
        value => (Passing::Value, value),
    };
    if read_only && passing != Passing::In {
        return Err(Error::new_spanned(
            written,
            "`#[unsafe(read_only)]` is for a `&[T]`",
        ));
    }
    let optional = inside_option.is_some();
    Ok(Param {
        name,
        ty: ty.to_token_stream(),
        written: written.into_token_stream(),
        passing,
        optional,
        read_only,
        cast,
    })
}

/// Looks through the invisible brackets that `macro_rules!` puts around a type.
fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

fn option_argument(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path
        .path
        .segments
        .last()
        .filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    if let GenericArgument::Type(inner) = arguments.args.first()? {
        Some(inner)
    } else {
        None
    }
}

fn text(attribute: &Attribute) -> Result<LitStr> {
    syn::parse2(attribute.meta.require_name_value()?.value.to_token_stream())
}

/// Reads `#[unsafe(…)]` into the flags. Tells whether the attribute was that.
fn promises(attribute: &Attribute, flags: &mut [(&str, &mut bool)]) -> Result<bool> {
    let known = ptx_manifest::join(flags.iter().map(|(name, _)| format!("`#[unsafe({name})]`")));
    if flags
        .iter()
        .any(|(name, _)| attribute.path().is_ident(name))
    {
        return Err(Error::new_spanned(
            attribute,
            format!("this turns a check off, so it is written inside `unsafe`: {known}"),
        ));
    }
    if !attribute.path().is_ident("unsafe") {
        return Ok(false);
    }
    for word in attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)? {
        let flag = flags.iter_mut().find(|(name, _)| word == name);
        *flag
            .ok_or_else(|| Error::new_spanned(&word, format!("expected {known} here")))?
            .1 = true;
    }
    Ok(true)
}

impl Scope {
    /// Tells whether the attribute was one of a scope's.
    fn take(&mut self, attribute: &Attribute) -> Result<bool> {
        match attribute
            .path()
            .get_ident()
            .map(Ident::to_string)
            .as_deref()
        {
            Some("cfg") => attribute.to_tokens(&mut self.cfgs),
            Some("module") => self.module = Some(text(attribute)?),
            Some("min_arch") => {
                let arch = text(attribute)?;
                self.min_arch = Some(
                    arch.value()
                        .parse()
                        .map_err(|error| Error::new_spanned(arch, error))?,
                );
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
