//! Names and parameter types as the source wrote them, from `*.cudafe1.stub.c`.
//!
//! The file ends with a function that registers each kernel, and casts it to its own type there:
//!
//! ```c
//! __cudaRegisterEntry(__T2, ((void ( *)(const float *, enum M))k), _Z1kPKf1M, (-1));
//! ```

use crate::cpp::lexer::{Lexer, Token, closing, split};
use std::collections::HashMap;

/// How the line starts that defines the function which registers the kernels.
const REGISTERING_FUNCTION: &str = "static void __nv_cudaEntityRegisterCallback";

/// The words of one type, such as `const`, `float` and `*`.
pub(super) type TypeWords<'a> = Vec<&'a str>;

/// The stub's name for every unnamed namespace. Code in the same file just leaves it out.
const UNNAMED_NAMESPACE: &str = "_NV_ANON_NAMESPACE::";

/// How the names start of the host's stand-ins for lambdas, which device code does not have.
const LAMBDA_WRAPPERS: [&str; 2] = ["__nv_dl_", "__nv_hdl_"];

/// The name of each kernel and variable, and the type of each parameter.
pub(super) struct StubTypes<'a> {
    by_symbol: HashMap<&'a str, Vec<TypeWords<'a>>>,
    /// The C++ that names each item, by its symbol.
    names: HashMap<&'a str, &'a str>,
}

impl<'a> StubTypes<'a> {
    pub(super) fn read(stub: &'a str) -> Self {
        let mut types = Self {
            by_symbol: HashMap::new(),
            names: HashMap::new(),
        };
        let text = registering_function(stub);
        let tokens: Vec<_> = Lexer::new(text).collect();
        for (at, token) in tokens.iter().enumerate() {
            // A call in an unknown form is passed over: the device code is enough by itself.
            match token.text {
                "__cudaRegisterEntry" => _ = types.add_call(text, &tokens[at + 1..]),
                "__shadow_var" => _ = types.add_variable(text, &tokens[at + 1..]),
                _ => {}
            }
        }
        types
    }

    pub(super) fn parameters(&self, symbol: &str) -> Option<&[TypeWords<'a>]> {
        self.by_symbol.get(symbol).map(Vec::as_slice)
    }

    /// How code at the end of the source names a kernel or variable, if it can.
    pub(super) fn name(&self, symbol: &str) -> Option<String> {
        let name = self.names.get(symbol)?;
        let has_lambda = LAMBDA_WRAPPERS.iter().any(|start| name.contains(start));
        (!has_lambda).then(|| name.replace(UNNAMED_NAMESPACE, ""))
    }

    /// Takes in `(symbol, ::name)`, which opens at the start of `tokens`.
    fn add_variable(&mut self, text: &'a str, tokens: &[Token<'a>]) -> Option<()> {
        let [_open, symbol, _comma, name, ..] = tokens else {
            return None;
        };
        let close = tokens[closing(tokens, 0)?];
        self.names.insert(symbol.text, text.get(name.at..close.at)?);
        Some(())
    }

    /// Takes in the call whose arguments open at the start of `tokens`.
    fn add_call(&mut self, text: &'a str, tokens: &[Token<'a>]) -> Option<()> {
        let arguments = list_at(tokens, 0)?;
        let [_handle, cast, [symbol], ..] = arguments[..] else {
            return None;
        };
        // The first parenthesis to close is that of `( *)`, and the parameters follow it.
        let open = cast.iter().position(|token| token.text == ")")? + 1;
        let mut types = Vec::new();
        for parameter in list_at(cast, open)? {
            types.push(parameter.iter().map(|token| token.text).collect());
        }
        self.by_symbol.insert(symbol.text, types);

        // The name follows the cast, and the last parenthesis is around both.
        let name = cast.get(closing(cast, 1)? + 1)?;
        let name = text.get(name.at..cast.last()?.at)?;
        self.names.insert(symbol.text, name);
        Some(())
    }
}

/// The text from the registering function on. The long rest of the file need not be read.
fn registering_function(stub: &str) -> &str {
    let mut start = stub.len();
    for line in stub.split_inclusive('\n').rev() {
        start -= line.len();
        if line.starts_with(REGISTERING_FUNCTION) {
            return &stub[start..];
        }
    }
    ""
}

/// What commas separate inside the brackets that open at `open`.
fn list_at<'t, 'a>(tokens: &'t [Token<'a>], open: usize) -> Option<Vec<&'t [Token<'a>]>> {
    let close = closing(tokens, open)?;
    Some(split(tokens.get(open + 1..close)?, ","))
}
