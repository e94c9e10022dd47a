//! One spelling for equal names.

/// `long` has 32 bits on Windows, so the 64-bit types are other types there.
const INT64: &str = if cfg!(windows) { "long long" } else { "long" };
const UINT64: &str = if cfg!(windows) {
    "unsigned long long"
} else {
    "unsigned long"
};

/// Other spellings of a type, each with the spelling that the demangler uses.
const SYNONYMS: [(&str, &str); 14] = [
    ("half", "__half"),
    ("half2", "__half2"),
    ("nv_bfloat16", "__nv_bfloat16"),
    ("nv_bfloat162", "__nv_bfloat162"),
    ("int8_t", "signed char"),
    ("uint8_t", "unsigned char"),
    ("int16_t", "short"),
    ("uint16_t", "unsigned short"),
    ("int32_t", "int"),
    ("uint32_t", "unsigned int"),
    ("unsigned", "unsigned int"),
    ("int64_t", INT64),
    ("uint64_t", UINT64),
    ("size_t", UINT64),
];

/// What can end a type or a number in a list of template arguments or parameters.
const PUNCTUATION: [char; 7] = ['<', '>', '(', ')', ',', '*', '&'];

/// Gives one spelling to equal names, such as `sum<uint8_t, 4u>` and `::sum<unsigned char,4>`.
pub fn normalise(name: &str) -> String {
    // The space in `const ::T` is the only one beside a `::` that matters.
    let name = name.replace("const ::", "const ");
    let scopes: Vec<&str> = name.split("::").map(str::trim).collect();
    let name = scopes.join("::");
    let name = name.trim_start_matches("::");
    let Some(first_bracket) = name.find(['<', '(']) else {
        return name.to_owned();
    };
    let (base, arguments) = name.split_at(first_bracket);

    let mut normal = base.trim_end().to_owned();
    for piece in arguments.split_inclusive(PUNCTUATION) {
        let argument = piece.trim_end_matches(PUNCTUATION);
        push_argument(&mut normal, argument);
        normal += &piece[argument.len()..];
    }
    normal
}

/// Appends a type or a number, with `const` first, single spaces and no literal suffix.
fn push_argument(normal: &mut String, argument: &str) {
    let mut words: Vec<&str> = argument.split_whitespace().collect();
    if words.contains(&"const") {
        normal.push_str("const ");
        words.retain(|word| *word != "const");
    }
    let spelling = words.join(" ");

    // The demangler writes no leading `::`, and knows no `std::` before the types of C.
    let spelling = spelling.replace("- ", "-");
    let spelling = spelling.trim_start_matches("::");
    let c_name = spelling.strip_prefix("std::").unwrap_or(spelling);

    let magnitude = spelling.trim_start_matches('-');
    if magnitude.starts_with(|first: char| first.is_ascii_digit()) {
        normal.push_str(spelling.trim_end_matches(['u', 'U', 'l', 'L']));
        return;
    }
    match SYNONYMS.iter().find(|(synonym, _)| *synonym == c_name) {
        Some((_, demangled)) => normal.push_str(demangled),
        None => normal.push_str(spelling),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        assert_eq!(
            normalise("::r::sum< uint8_t , 4u >"),
            normalise("r::sum<unsigned char, 4>")
        );
        assert_eq!(normalise("k<const float *>"), normalise("k<float const*>"));
        assert_eq!(
            normalise("a :: k <std::uint16_t, ::b :: E, - 1>"),
            normalise("a::k<unsigned short, b::E, -1>")
        );
        assert_ne!(normalise("k<float* const>"), normalise("k<const float*>"));
    }
}
