//! Parameter types as the source wrote them, from `*.cudafe1.stub.c`.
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

/// The type of each parameter of each kernel.
pub(super) struct StubTypes<'a> {
    by_symbol: HashMap<&'a str, Vec<TypeWords<'a>>>,
}

impl<'a> StubTypes<'a> {
    pub(super) fn read(stub: &'a str) -> Self {
        let mut types = Self {
            by_symbol: HashMap::new(),
        };
        let tokens: Vec<_> = Lexer::new(registering_function(stub)).collect();
        for (at, token) in tokens.iter().enumerate() {
            if token.text == "__cudaRegisterEntry" {
                // A call in an unknown form is passed over: the device code is enough by itself.
                types.add_call(&tokens[at + 1..]);
            }
        }
        types
    }

    pub(super) fn parameters(&self, symbol: &str) -> Option<&[TypeWords<'a>]> {
        self.by_symbol.get(symbol).map(Vec::as_slice)
    }

    /// Takes in the call whose arguments open at the start of `tokens`.
    fn add_call(&mut self, tokens: &[Token<'a>]) -> Option<()> {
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
