//! Holds the CPU to the constants that Rust is given, which are those of the GPU.

use crate::cpp::lexer::escape;
use ptx_manifest::Constant;

/// C++ that fails to compile unless `expansion`, which `expression` became, has this value.
pub(super) fn assertion(expression: &str, expansion: &str, value: &Constant) -> String {
    let bits_of = |unsigned, float| format!("__builtin_bit_cast({unsigned}, ({float}){expansion})");
    let (number, bits) = match *value {
        Constant::Natural(value) => (expansion.into(), value),
        Constant::Negative(value) => (expansion.into(), value.cast_unsigned()),
        Constant::Bool(value) => (expansion.into(), value.into()),
        Constant::Float(bits) => (bits_of("unsigned", "float"), bits.into()),
        Constant::Double(bits) => (bits_of("unsigned long long", "double"), bits.into()),
        Constant::Refused(_) => return String::new(),
    };
    let [high, low] = [(bits >> u64::BITS) as u64, bits as u64];
    let is_same = format!("(__uint128_t){number} == ((__uint128_t){high}u << 64 | {low}u)");
    let expression = escape(expression);
    // This use of the built-in function lets Clang fold a `const float`, as nvcc does.
    format!(
        "\n# 1 \"constant({expression})\"\n\
         static_assert(__builtin_constant_p({is_same}) ? {is_same} : false, \
         \"on the GPU, `{expression}` is {value}; make it the same on the CPU\");\n"
    )
}
