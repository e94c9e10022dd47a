//! The top-level declarations of `*.cudafe1.gpu`.

use super::{Abi, ByProducts, enums, names, wide::WideIntegers};
use crate::cpp::lexer::{Lexer, Token, closing, split, unescape};
use ptx_manifest::{Interface, Location, Scalar, Type};
use std::collections::HashMap;

/// One parameter, field, variable or typedef.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) spelling: String,
    pub(super) ty: Type,
    pub(super) constant: bool,
    /// The alignment that a typedef gives the type.
    pub(super) type_align: Option<u64>,
    /// The alignment that an attribute gives this one declaration.
    pub(super) own_align: Option<u64>,
    pub(super) packed: bool,
    pub(super) bits: Option<u64>,
}

/// Everything that one translation unit declares.
pub(super) struct Unit<'a> {
    pub(super) abi: Abi,
    /// Holds the definitions read so far.
    pub(super) known: Interface,
    pub(super) typedefs: HashMap<String, Declared>,
    /// Each enum's enumerators and whether it is packed. Few are needed, so they are read on use.
    pub(super) enumerators: HashMap<&'a str, (Vec<Token<'a>>, bool)>,
    /// The size of each struct by C's rules, under which an empty one takes no room.
    pub(super) c_sizes: HashMap<String, u64>,
    pub(super) nesting: HashMap<String, usize>,
    /// The limit of `#pragma pack`.
    pub(super) pack: Option<u64>,
    pub(super) wide: WideIntegers<'a>,
    kernels: HashMap<&'a str, Vec<Token<'a>>>,
    variables: HashMap<String, (Location, Declared)>,
}

impl<'a> Unit<'a> {
    pub(super) fn read(by_products: &ByProducts<'a>) -> Self {
        let mut unit = Self {
            abi: by_products.abi,
            known: Interface::default(),
            typedefs: HashMap::new(),
            enumerators: HashMap::new(),
            c_sizes: HashMap::new(),
            nesting: HashMap::new(),
            pack: None,
            wide: WideIntegers::new(by_products.source_with_int128),
            kernels: HashMap::new(),
            variables: HashMap::new(),
        };
        let mut lexer = Lexer::new(by_products.device);
        let (mut tokens, mut depth) = (Vec::<Token<'a>>::new(), 0usize);
        while let Some(token) = lexer.next() {
            let last = tokens.last().map_or("", |last| last.text);
            match token.text {
                directive if directive.starts_with('#') => unit.follow_pack(directive),
                "{" if depth == 0 && last == "=" => lexer.skip_block(),
                "{" if depth == 0
                    && last == ")"
                    && !matches!(tokens[0].text, "struct" | "union" | "enum") =>
                {
                    lexer.skip_block();
                    unit.define_function(std::mem::take(&mut tokens));
                }
                ";" if depth == 0 => {
                    unit.declare(&tokens);
                    tokens.clear();
                }
                text => {
                    depth =
                        (depth + usize::from(text == "{")).saturating_sub(usize::from(text == "}"));
                    tokens.push(token);
                }
            }
        }
        unit
    }

    fn follow_pack(&mut self, directive: &str) {
        if let Some(argument) = directive.strip_prefix("#pragma pack(") {
            self.pack = argument
                .trim_end()
                .trim_end_matches(')')
                .parse()
                .ok()
                .filter(|n: &u64| n.is_power_of_two());
        }
    }

    fn define_function(&mut self, mut tokens: Vec<Token<'a>>) {
        // A parameter whose address is taken is written as `__val_param(name)`.
        while let Some(at) = tokens
            .windows(4)
            .position(|run| run[0].text == "__val_param")
        {
            tokens.splice(at..at + 4, [tokens[at + 2]]);
        }
        if tokens.iter().any(|token| token.text == "__global__")
            && let Some(open) = parameter_list(&tokens)
        {
            self.kernels.insert(tokens[open - 1].text, tokens);
        }
    }

    fn declare(&mut self, tokens: &[Token<'a>]) {
        let tokens = tokens
            .split(|token| token.text == "=" && tokens[0].text != "enum")
            .next()
            .unwrap_or_default();
        let has = |word| tokens.iter().take(6).any(|token| token.text == word);
        let is_variable = has("__device__") || has("__constant__");
        let is_definition = has("{");
        if !is_variable && !is_definition && !has("typedef") {
            return;
        }
        let Some(declared) = self.declaration(tokens, "", 0) else {
            return;
        };
        if has("typedef") {
            let type_align = declared.own_align.or(declared.type_align);
            self.typedefs.insert(
                declared.name.clone(),
                Declared {
                    type_align,
                    ..declared
                },
            );
        } else if is_variable {
            self.variables
                .entry(declared.name.clone())
                .or_insert((location(&tokens[0]), declared));
        }
    }

    pub(super) fn variable(&self, symbol: &str) -> Option<(Location, Declared)> {
        self.variables.get(symbol).cloned()
    }

    /// A kernel's place and parameters, mended by the types that its source wrote.
    pub(super) fn kernel(
        &mut self,
        symbol: &str,
        source_types: Option<&Vec<Vec<&str>>>,
    ) -> Result<(Location, Vec<Declared>), String> {
        let tokens = self
            .kernels
            .remove(symbol)
            .ok_or("the compiler did not write down its declaration")?;
        let unreadable = "the compiler wrote its declaration in a form that is not known";
        let open = parameter_list(&tokens).ok_or(unreadable)?;
        let mut lists = split(
            &tokens[open + 1..closing(&tokens, open).ok_or(unreadable)?],
            ",",
        );
        lists.retain(|list| !matches!(list, [only] if only.text == "void"));
        let source_types = source_types.filter(|types| types.len() == lists.len());
        let mut params = Vec::new();
        for (position, list) in lists.into_iter().enumerate() {
            let written = source_types.map(|types| &types[position][..]);
            self.wide.known_from_stub = written.map(|words| words.contains(&"__int128"));
            let param = self.declaration(list, "", 0);
            self.wide.known_from_stub = None;
            let mut param = param.ok_or(unreadable)?;
            self.restore_enum(&mut param, written.unwrap_or_default());
            param.name = names::parameter(&param.name).into();
            params.push(param);
        }
        Ok((location(&tokens[open - 1]), params))
    }

    /// An enum with a fixed integer type is written as that integer, but the stub keeps its name.
    fn restore_enum(&mut self, param: &mut Declared, written: &[&str]) {
        let Some(name) = written
            .iter()
            .find(|word| self.enumerators.contains_key(**word))
        else {
            return;
        };
        let mut innermost = &mut param.ty;
        while let Type::Pointer { to: inner, .. } | Type::Array { of: inner, .. } = innermost {
            innermost = inner;
        }
        if let Type::Scalar(repr) = *innermost {
            let repr = if repr == Scalar::Bool {
                Scalar::U8
            } else {
                repr
            };
            let named = enums::define(self, name, Some(repr));
            if self
                .known
                .measure(&named)
                .is_ok_and(|(size, _)| size == repr.size() as u64)
            {
                *innermost = named;
            }
            param.spelling = names::spell(written.iter().copied());
        }
    }
}

/// The position of the `(` after a kernel's name, which follows `void`.
fn parameter_list(tokens: &[Token<'_>]) -> Option<usize> {
    let mut at = tokens.iter().position(|token| token.text == "void")? + 1;
    while tokens.get(at)?.text == "__attribute__" {
        at = closing(tokens, at + 1)? + 1;
    }
    (tokens.get(at + 1)?.text == "(").then_some(at + 1)
}

fn location(token: &Token<'_>) -> Location {
    Location {
        file: String::from_utf8_lossy(&unescape(token.file.as_bytes())).into_owned(),
        line: token.line,
    }
}
