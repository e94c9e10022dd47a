//! Turns `pub mod name;` into a declaration of everything in that module.

use super::search::find_module;
use crate::{
    catalog::Catalog,
    checked::{Binding, Candidate, Inferred},
    compiled::{Compiled, Place},
    syntax::{Declaration, Kind, Param, Scope, Symbol},
};
use proc_macro2::{Ident, Span, TokenStream};
use ptx_manifest::{Interface, bindings, cpp_name::normalise, join};
use quote::quote;
use std::collections::HashMap;
use syn::{Error, LitStr, Result, Visibility};

/// The features of `ptx-runtime` that inferred types can need, and whether each is on.
const FEATURES: [(&str, bool); 2] = [
    ("half", cfg!(feature = "half")),
    ("float8", cfg!(feature = "float8")),
];

pub(super) fn module<'a>(catalog: &'a Catalog, declaration: &Declaration) -> Result<Inferred<'a>> {
    let symbol = &declaration.symbols[0];
    let span = symbol.span;
    let module = find_module(catalog, &symbol.name, span)?;
    let interface = &catalog.interfaces[module];
    let given = match catalog.manifest.modules[module].lacks_signatures() {
        true => Vec::new(),
        false => find_types(interface, &declaration.types)?,
    };
    let path = |&(key, position)| (key, format!("__ptx_given::Type{position}"));
    let bindings = bindings::infer_with(interface, given.iter().map(path).collect());
    require_features(&bindings.features, span)?;

    let mut lexer = Lexer {
        span,
        lexed: HashMap::new(),
    };
    let mut declarations = Vec::new();
    for bindings::Function {
        index,
        name,
        params,
    } in bindings.kernels
    {
        let params = params.into_iter().map(|param| Param {
            passing: param.passing,
            ..lexer.param(&param.name, param.ty)
        });
        let is_hidden = interface.kernels[index].is_incidental();
        let compiled = catalog.kernel(Place { module, index });
        declarations.push(declare(
            Kind::Kernel,
            &name,
            params.collect(),
            compiled,
            is_hidden,
        ));
    }
    for bindings::Static { index, name, ty } in bindings.variables {
        let params = vec![lexer.param(&name, ty)];
        let compiled = catalog.variable(Place { module, index });
        let is_hidden = compiled.item().in_library;
        declarations.push(declare(Kind::Variable, &name, params, compiled, is_hidden));
    }
    Ok(Inferred {
        module: &catalog.manifest.modules[module],
        interface,
        types: lexer.lex(bindings.types),
        given,
        declarations,
        refused: bindings.refused,
    })
}

/// The key of each type that has one of these names, with the position of that name.
fn find_types<'a>(interface: &'a Interface, names: &[LitStr]) -> Result<Vec<(&'a str, usize)>> {
    let normal = |name: &str| normalise(name, interface.data_model());
    let mut found = Vec::new();
    for (position, literal) in names.iter().enumerate() {
        let name = normal(&literal.value());
        let mut types = interface.types.iter();
        let Some((key, _)) = types.find(|(_, each)| normal(&each.name) == name) else {
            let known = join(
                interface
                    .types
                    .values()
                    .map(|each| format!("`{}`", each.name)),
            );
            let message = format!("no kernel or variable here uses `{name}`; they use: {known}");
            return Err(Error::new_spanned(literal, message));
        };
        if found.iter().any(|(known, _)| known == key) {
            return Err(Error::new_spanned(literal, "this type is listed twice"));
        }
        found.push((key.as_str(), position));
    }
    Ok(found)
}

fn require_features(needed: &[&str], span: Span) -> Result<()> {
    let mut missing = Vec::new();
    for (feature, is_on) in FEATURES {
        if !is_on && needed.contains(&feature) {
            missing.push(format!("`{feature}`"));
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let missing = join(missing);
    let message = format!("this module's types need these features of ptx-runtime: {missing}");
    Err(Error::new(span, message))
}

fn declare<'a>(
    kind: Kind,
    name: &str,
    params: Vec<Param>,
    compiled: Compiled<'a>,
    is_hidden: bool,
) -> (Declaration, Binding<'a>) {
    // The handle repeats only these attributes, and must be hidden too.
    let scope = Scope {
        cfgs: TokenStream::from_iter(is_hidden.then(|| quote!(#[doc(hidden)]))),
        ..Scope::default()
    };
    let name = Ident::new(name, Span::call_site());
    let symbol = Symbol::new(None, &name, scope);
    let declaration = Declaration {
        params,
        ..Declaration::new(kind, Visibility::Public(Default::default()), name, symbol)
    };
    (declaration, Binding::Found(vec![Candidate::new(compiled)]))
}

/// Turns inferred source text into tokens.
///
/// A module has thousands of parameters but few different types, so each text is lexed once.
struct Lexer {
    /// Where to report text that is not Rust.
    span: Span,
    lexed: HashMap<String, TokenStream>,
}

impl Lexer {
    fn param(&mut self, name: &str, ty: String) -> Param {
        Param::new(Ident::new(name, Span::call_site()), self.lex(ty))
    }

    fn lex(&mut self, source: String) -> TokenStream {
        let lex_anew = |source: &String| match source.parse() {
            Ok(tokens) => tokens,
            Err(error) => Error::new(self.span, error).into_compile_error(),
        };
        self.lexed
            .entry(source)
            .or_insert_with_key(lex_anew)
            .clone()
    }
}
