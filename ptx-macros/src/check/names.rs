//! Compares C++ names as people write them.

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

/// How many similar names an error suggests.
const MAX_SUGGESTIONS: usize = 3;

/// A name counts as a misspelling of another if at most one character in this many differs.
const CHARACTERS_PER_EDIT: usize = 3;

/// Gives one spelling to equal names, such as `sum<uint8_t, 4u>` and `::sum<unsigned char,4>`.
pub(super) fn normalise(name: &str) -> String {
    let name = name.trim().trim_start_matches("::");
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

    let magnitude = spelling.trim_start_matches('-');
    if magnitude.starts_with(|first: char| first.is_ascii_digit()) {
        normal.push_str(spelling.trim_end_matches(['u', 'U', 'l', 'L']));
        return;
    }
    match SYNONYMS.iter().find(|(synonym, _)| *synonym == spelling) {
        Some((_, demangled)) => normal.push_str(demangled),
        None => normal.push_str(&spelling),
    }
}

/// The name without template arguments or parameters.
pub(super) fn base_name(name: &str) -> &str {
    match name.find(['<', '(']) {
        Some(first_bracket) => &name[..first_bracket],
        None => name,
    }
}

/// The values of the few candidates whose names `wanted` may be a misspelling of, nearest first.
pub(super) fn nearest<T>(
    wanted: &str,
    candidates: impl Iterator<Item = (impl AsRef<str>, T)>,
) -> Vec<T> {
    let wanted = base_name(wanted).to_lowercase();
    let max_edits = wanted.len().div_ceil(CHARACTERS_PER_EDIT);

    let mut similar = Vec::new();
    for (name, value) in candidates {
        let name = base_name(name.as_ref()).to_lowercase();
        // Leaving out the namespace is a common mistake, so it costs no edits.
        let unqualified = name.rsplit("::").next().unwrap_or(&name);
        let edits = edit_distance(&wanted, &name).min(edit_distance(&wanted, unqualified));
        if edits <= max_edits || unqualified.starts_with(&wanted) {
            similar.push((edits, value));
        }
    }
    similar.sort_by_key(|(edits, _)| *edits);
    similar.truncate(MAX_SUGGESTIONS);
    similar.into_iter().map(|(_, value)| value).collect()
}

/// The Levenshtein distance: how many bytes must be inserted, deleted or replaced.
fn edit_distance(from: &str, to: &str) -> usize {
    // `row[j]` is the distance from the part of `from` read so far to the first `j` bytes of `to`.
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (i, from_byte) in from.bytes().enumerate() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for (j, to_byte) in to.bytes().enumerate() {
            let by_replacing = diagonal + usize::from(from_byte != to_byte);
            let by_inserting = row[j] + 1;
            let by_deleting = row[j + 1] + 1;
            diagonal = row[j + 1];
            row[j + 1] = by_replacing.min(by_inserting).min(by_deleting);
        }
    }
    row[to.len()]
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
        assert_ne!(normalise("k<float* const>"), normalise("k<const float*>"));
    }

    #[test]
    fn misspellings_find_their_name() {
        let names = ["saxpy", "image::blur<3>", "gemm"];
        let near = |wanted| nearest(wanted, names.iter().map(|name| (name, *name)));
        assert_eq!(
            [near("saxby"), near("blur"), near("softmax")],
            [vec!["saxpy"], vec!["image::blur<3>"], vec![]]
        );
    }
}
