//! Reads the expressions of a contract.

use crate::{
    contract::{Clause, Operand, OperandKind, Term},
    syntax::{Declaration, Hole, Kind, Param},
};
use proc_macro2::Ident;
use ptx_manifest::bindings::Passing;
use quote::{ToTokens, quote};
use std::mem::discriminant;
use syn::{
    BinOp, Error, Expr, ExprBinary, ExprMethodCall, Lit, Result, Token, UnOp, ext::IdentExt,
    parse::ParseStream, spanned::Spanned,
};

const EXPECTED_NUMBER: &str = "expected an integer: an integer parameter or a field of one, \
    `.len()` of a buffer, a hole, a constant, or those joined with `+ - * / % << >> &`, \
    `div_ceil`, `next_multiple_of`, `min` or `max`";
const EXPECTED_CONDITION: &str = "expected a comparison such as `x.len() >= n`, a `bool`, \
    `is_power_of_two()`, `is_empty()`, `is_some()` or `is_none()`, or those with `!`, `&&` or `||`";
const NEGATIVE: &str = "a contract refuses every negative value, so it cannot compare with one; \
    leave a parameter that may be negative out of the contract, and let the kernel check it";
const UNSUPPORTED: &str = "a contract has only arithmetic and conditions; choose between numbers \
    with `min` or `max`, or compute the value in the caller and pass it";

/// The functions of two numbers. Each is also a method, and has the same name in the runtime.
const FUNCTIONS: [&str; 4] = ["div_ceil", "next_multiple_of", "min", "max"];

/// Parses one expression, and words the errors that syn would leave unclear.
pub(super) fn expression(input: ParseStream<'_>) -> Result<Expr> {
    let expr = input.parse().map_err(|error| {
        // For `if` and the like, syn advises one of its own features, which would not help.
        if error.to_string().starts_with("unsupported expression") {
            return Error::new(error.span(), UNSUPPORTED);
        }
        error
    })?;
    if input.peek(Token![=]) {
        return Err(input.error("a contract compares with `==`"));
    }
    Ok(expr)
}

/// Builds one clause.
pub(super) struct Reader<'a> {
    params: &'a [Param],
    holes: &'a [Hole],
    /// The computed parameters from this position on have no value yet.
    computed_so_far: usize,
    operands: Vec<Operand>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(function: &'a Declaration, computed_so_far: usize) -> Self {
        Self {
            params: &function.params,
            holes: match &function.kind {
                Kind::Instances(holes) => holes,
                _ => &[],
            },
            computed_so_far,
            operands: Vec::new(),
        }
    }

    pub(super) fn finish(self, text: String, terms: Vec<Term>) -> Clause {
        Clause {
            text,
            terms,
            operands: self.operands,
        }
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Term> {
        match bare(expr) {
            Expr::Binary(ExprBinary {
                left, op, right, ..
            }) => {
                let sides = match op {
                    BinOp::And(_) | BinOp::Or(_) => [self.condition(left)?, self.condition(right)?],
                    BinOp::Eq(_)
                    | BinOp::Ne(_)
                    | BinOp::Lt(_)
                    | BinOp::Le(_)
                    | BinOp::Gt(_)
                    | BinOp::Ge(_) => [self.number(left)?, self.number(right)?],
                    _ => return Err(Error::new_spanned(expr, EXPECTED_CONDITION)),
                };
                Ok(Term::Logic(op.to_token_stream(), Box::new(sides)))
            }
            Expr::MethodCall(call) if is_plain(call, "is_some") || is_plain(call, "is_none") => {
                let position = self.buffer(&call.receiver)?;
                if !self.params[position].optional {
                    return Err(Error::new_spanned(call, "this buffer is no `Option`"));
                }
                let text = format!("{}.is_some()", spell(&call.receiver));
                let is_some = self.operand(text, expr, OperandKind::IsSome(position));
                Ok(equals(is_some, (call.method == "is_some").into()))
            }
            Expr::MethodCall(call) if is_plain(call, "is_empty") => {
                let position = self.buffer(&call.receiver)?;
                let text = format!("{}.len()", spell(&call.receiver));
                let len = self.operand(text, expr, OperandKind::Len(position));
                Ok(equals(len, 0))
            }
            Expr::MethodCall(call) if is_plain(call, "is_power_of_two") => {
                Ok(Term::IsPowerOfTwo(Box::new(self.number(&call.receiver)?)))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                Ok(Term::Not(Box::new(self.condition(&unary.expr)?)))
            }
            place @ (Expr::Path(_) | Expr::Field(_) | Expr::Index(_)) => self.truth(place),
            Expr::Call(call) if is_named(&call.func, "aligned") => {
                let message = "`aligned(…)` is a requirement by itself; an absent buffer meets it";
                Err(Error::new_spanned(call, message))
            }
            _ => Err(Error::new_spanned(expr, EXPECTED_CONDITION)),
        }
    }

    pub(super) fn number(&mut self, expr: &Expr) -> Result<Term> {
        let expr = bare(expr);
        let unexpected = || Error::new_spanned(expr, EXPECTED_NUMBER);
        let kind = match expr {
            Expr::Lit(literal) => {
                return match &literal.lit {
                    Lit::Int(integer) => Ok(Term::Literal(integer.base10_parse()?)),
                    _ => Err(unexpected()),
                };
            }
            Expr::Binary(ExprBinary {
                left, op, right, ..
            }) => {
                let function = match op {
                    BinOp::Add(_) => "add",
                    BinOp::Sub(_) => "sub",
                    BinOp::Mul(_) => "mul",
                    BinOp::Div(_) => "div",
                    BinOp::Rem(_) => "rem",
                    BinOp::Shl(_) => "shl",
                    BinOp::Shr(_) => "shr",
                    BinOp::BitAnd(_) => "bitand",
                    _ => return Err(unexpected()),
                };
                return self.arithmetic(function, left, right);
            }
            Expr::MethodCall(call) if is_plain(call, "len") => {
                OperandKind::Len(self.buffer(&call.receiver)?)
            }
            Expr::MethodCall(call) if call.args.len() == 1 && call.turbofish.is_none() => {
                let function = function_named(&call.method).ok_or_else(unexpected)?;
                return self.arithmetic(function, &call.receiver, &call.args[0]);
            }
            Expr::Call(call) if call.args.len() == 2 => {
                let name = name_of(&call.func).ok_or_else(unexpected)?;
                let function = function_named(name).ok_or_else(unexpected)?;
                return self.arithmetic(function, &call.args[0], &call.args[1]);
            }
            // Such a call, as of `size_of::<T>()`, must be a constant.
            Expr::Call(call) if call.args.is_empty() => {
                OperandKind::Constant(expr.to_token_stream())
            }
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => self.place(expr)?,
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                return Err(Error::new_spanned(expr, NEGATIVE));
            }
            Expr::Cast(_) => {
                let message = "a contract needs no cast: it widens every integer, and checks that \
                               a result fits";
                return Err(Error::new_spanned(expr, message));
            }
            _ => return Err(unexpected()),
        };
        Ok(self.operand(spell(expr), expr, kind))
    }

    /// The position of the buffer that `expr` names.
    pub(super) fn buffer(&self, expr: &Expr) -> Result<usize> {
        let position = name_of(expr).and_then(|name| self.position_of(name));
        position
            .filter(|&position| self.params[position].passing != Passing::Value)
            .ok_or_else(|| Error::new_spanned(expr, "expected a parameter that is a buffer"))
    }

    fn arithmetic(&mut self, function: &'static str, left: &Expr, right: &Expr) -> Result<Term> {
        let sides = [self.number(left)?, self.number(right)?];
        Ok(Term::Arithmetic(function, Box::new(sides)))
    }

    /// Reads a `bool`. The type of a field or a constant is left for rustc to check.
    fn truth(&mut self, expr: &Expr) -> Result<Term> {
        if let Some(position) = name_of(expr).and_then(|name| self.position_of(name))
            && self.params[position].written.to_string() != "bool"
        {
            return Err(Error::new_spanned(expr, EXPECTED_CONDITION));
        }
        let value = match self.place(expr)? {
            OperandKind::Constant(value) => quote!(const { #value }),
            hole @ OperandKind::Hole(..) => {
                let number = self.operand(spell(expr), expr, hole);
                return Ok(Term::Not(Box::new(equals(number, 0))));
            }
            _ => expr.to_token_stream(),
        };
        let truth = self.operand(spell(expr), expr, OperandKind::Truth(value));
        Ok(equals(truth, 1))
    }

    /// Reads a name with any fields and literal indices after it.
    fn place(&self, expr: &Expr) -> Result<OperandKind> {
        if let Some(name) = name_of(expr)
            && let Some(position) = self.holes.iter().position(|hole| name.unraw() == hole.name)
        {
            return self.hole(name, position);
        }
        let mut root = expr;
        loop {
            root = match bare(root) {
                Expr::Field(field) => &field.base,
                Expr::Index(index) if matches!(bare(&index.index), Expr::Lit(_)) => &index.expr,
                Expr::Path(_) => break,
                other => return Err(Error::new_spanned(other, EXPECTED_NUMBER)),
            };
        }
        let Some(position) = name_of(root).and_then(|name| self.position_of(name)) else {
            return Ok(OperandKind::Constant(expr.to_token_stream()));
        };
        let param = &self.params[position];
        if param.passing != Passing::Value {
            let message = "a contract cannot look inside a buffer; it can ask for its `.len()`";
            return Err(Error::new_spanned(expr, message));
        }
        if param.computed.is_some() && position >= self.computed_so_far {
            let message = "a computed parameter can use only those that are computed before it";
            return Err(Error::new_spanned(root, message));
        }
        Ok(OperandKind::Value(expr.to_token_stream()))
    }

    fn hole(&self, name: &Ident, position: usize) -> Result<OperandKind> {
        let message = if self.position_of(name).is_some() {
            "this is the name of a parameter and of a hole; rename the hole"
        } else if !self.holes[position].words.is_empty() {
            "this hole takes words, and a contract computes only with numbers"
        } else {
            return Ok(OperandKind::Hole(position, name.clone()));
        };
        Err(Error::new_spanned(name, message))
    }

    fn position_of(&self, name: &Ident) -> Option<usize> {
        self.params.iter().position(|param| param.name == *name)
    }

    fn operand(&mut self, text: String, expr: &Expr, kind: OperandKind) -> Term {
        if let Some(known) = self.operands.iter().position(|operand| {
            operand.text == text && discriminant(&operand.kind) == discriminant(&kind)
        }) {
            return Term::Operand(known);
        }
        let span = expr.span();
        self.operands.push(Operand { text, span, kind });
        Term::Operand(self.operands.len() - 1)
    }
}

fn function_named(name: &Ident) -> Option<&'static str> {
    FUNCTIONS.into_iter().find(|known| name == known)
}

fn equals(term: Term, value: u128) -> Term {
    Term::Logic(quote!(==), Box::new([term, Term::Literal(value)]))
}

/// Looks through parentheses, and the invisible brackets that `macro_rules!` puts around a fragment.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

pub(super) fn name_of(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub(super) fn is_named(expr: &Expr, name: &str) -> bool {
    name_of(expr).is_some_and(|found| found == name)
}

/// Whether it calls this method with no arguments.
fn is_plain(call: &ExprMethodCall, method: &str) -> bool {
    call.method == method && call.args.is_empty() && call.turbofish.is_none()
}

/// An expression as people write it. Tokens print with spaces that nobody does.
pub(super) fn spell(expr: &Expr) -> String {
    match expr {
        Expr::Group(group) if matches!(*group.expr, Expr::Binary(_)) => {
            format!("({})", spell(&group.expr))
        }
        Expr::Group(group) => spell(&group.expr),
        Expr::Paren(paren) => format!("({})", spell(&paren.expr)),
        Expr::Tuple(tuple) => format!("({})", spell_list(&tuple.elems)),
        Expr::Binary(ExprBinary {
            left, op, right, ..
        }) => {
            format!("{} {} {}", spell(left), op.to_token_stream(), spell(right))
        }
        Expr::Unary(unary) => format!("{}{}", unary.op.to_token_stream(), spell(&unary.expr)),
        Expr::Call(call) => format!("{}({})", spell(&call.func), spell_list(&call.args)),
        Expr::MethodCall(call) => {
            format!(
                "{}.{}({})",
                spell(&call.receiver),
                call.method,
                spell_list(&call.args)
            )
        }
        other => other.to_token_stream().to_string().replace(' ', ""),
    }
}

fn spell_list<'a>(list: impl IntoIterator<Item = &'a Expr>) -> String {
    ptx_manifest::join(list.into_iter().map(spell))
}

#[cfg(test)]
mod tests {
    use super::{EXPECTED_CONDITION, NEGATIVE, UNSUPPORTED};
    use crate::parse::block;
    use syn::parse::Parser;

    fn refusal(contract: &str, computed: &str) -> String {
        let text = format!("#[unsafe(contract({contract}))] fn f(a: i32, n: i32 {computed});");
        block.parse_str(&text).err().expect(&text).to_string()
    }

    #[test]
    fn what_a_contract_cannot_say_is_refused_in_its_own_words() {
        let choice = "if a > 1 { a } else { 1 }";
        // Another crate of the build may turn on the feature with which syn parses these.
        let is_ours = |message: String| message == UNSUPPORTED || message.starts_with("expected a");
        assert!(is_ours(refusal(&format!("threads = {choice}"), "")));
        assert!(is_ours(refusal(
            &format!("threads = n, requires(n < {choice})"),
            ""
        )));
        assert!(is_ours(refusal("threads = n", &format!("= {choice}"))));

        let assignment = refusal("threads = n, requires(n = a)", "");
        assert!(assignment.contains("`==`") || assignment == EXPECTED_CONDITION);
        assert_eq!(refusal("threads = n, requires(a == -1)", ""), NEGATIVE);
        assert_eq!(refusal("threads = n, requires(!a)", ""), EXPECTED_CONDITION);
    }
}
