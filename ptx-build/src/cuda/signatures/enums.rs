//! The width and the values of enums.

use super::{declarations::Unit, names};
use crate::cpp::lexer::{Token, split};
use ptx_manifest::{Body, Definition, Scalar, Type};

/// The type that `enum tag` names. `fixed` is its integer, where the source states one.
pub(super) fn define(unit: &mut Unit<'_>, tag: &str, fixed: Option<Scalar>) -> Type {
    if !unit.known.types.contains_key(tag) {
        let name = names::demangle(tag);
        // The enums of CUDA's own headers are used without a definition, and are all `int`.
        let (tokens, packed) = unit
            .enumerators
            .get(tag)
            .map_or((&[][..], false), |(tokens, packed)| (tokens, *packed));
        let values = values(tokens);
        let repr = fixed.or_else(|| Some(smallest_repr(values.as_ref()?, packed)));
        let Some(repr) = repr else {
            return Type::Unknown(format!("the values of `{name}` cannot be read"));
        };
        let mut values = values.unwrap_or_default();
        values.retain(|(_, value)| holds(repr, *value));
        let (size, body) = (
            repr.size() as u64,
            Body::Enum {
                repr,
                fixed: fixed.is_some(),
                values,
            },
        );
        unit.known.types.insert(
            tag.into(),
            Definition {
                name,
                size,
                align: size,
                body,
            },
        );
    }
    Type::Named(tag.into())
}

fn values(tokens: &[Token<'_>]) -> Option<Vec<(String, i128)>> {
    let mut next = 0;
    let read = |enumerator: &[Token<'_>]| {
        let value = match enumerator {
            [_, equals, expression @ ..] if equals.text == "=" => evaluate(expression)?,
            _ => next,
        };
        next = value + 1;
        let name = names::demangle(enumerator[0].text);
        Some((name.rsplit("::").next()?.to_owned(), value))
    };
    split(tokens, ",").into_iter().map(read).collect()
}

/// Values are already folded: `7U`, `(-1)` or `(-2147483647-1)`, at most behind a cast.
fn evaluate(tokens: &[Token<'_>]) -> Option<i128> {
    let (mut sum, mut sign) = (None, 1);
    for token in tokens.iter().take(16) {
        match token.text {
            "(" | ")" => {}
            "-" => sign = -1,
            word if super::builtin::is_arithmetic_word(word) => {}
            number => {
                let number = number.trim_end_matches(['U', 'L']);
                let hex = number
                    .strip_prefix("0x")
                    .map(|digits| u64::from_str_radix(digits, 16));
                sum = Some(
                    sum.unwrap_or(0)
                        + sign * i128::from(hex.unwrap_or_else(|| number.parse()).ok()?),
                );
            }
        }
    }
    sum
}

fn holds(repr: Scalar, value: i128) -> bool {
    let bits = (repr.size() * 8).min(126);
    if repr.is_signed() {
        (-(1 << (bits - 1))..1 << (bits - 1)).contains(&value)
    } else {
        (0..1 << bits).contains(&value)
    }
}

fn smallest_repr(values: &[(String, i128)], packed: bool) -> Scalar {
    let sizes = [1, 2, 4, 8].into_iter().filter(|&size| packed || size >= 4);
    let mut candidates =
        sizes.flat_map(|size| [Scalar::integer(size, true), Scalar::integer(size, false)]);
    candidates
        .find(|&repr| values.iter().all(|(_, value)| holds(repr, *value)))
        .unwrap_or(Scalar::I128)
}
