//! Compares C++ names as people write them.

/// The types that have several spellings, with the one that the demangler uses.
const SYNONYMS: [(&str, &str); 14] = [
    ("half", "__half"),
    ("half2", "__half2"),
    ("nv_bfloat16", "__nv_bfloat16"),
    ("int8_t", "signed char"),
    ("uint8_t", "unsigned char"),
    ("int16_t", "short"),
    ("uint16_t", "unsigned short"),
    ("int32_t", "int"),
    ("uint32_t", "unsigned int"),
    ("unsigned", "unsigned int"),
    ("int64_t", if cfg!(windows) { "long long" } else { "long" }),
    (
        "uint64_t",
        if cfg!(windows) {
            "unsigned long long"
        } else {
            "unsigned long"
        },
    ),
    (
        "size_t",
        if cfg!(windows) {
            "unsigned long long"
        } else {
            "unsigned long"
        },
    ),
    ("nv_bfloat162", "__nv_bfloat162"),
];

/// One spelling for `sum<uint8_t, 4u>` and `::sum<unsigned char,4>`.
pub(super) fn normalise(name: &str) -> String {
    let name = name.trim().trim_start_matches("::");
    let Some(open) = name.find(['<', '(']) else {
        return name.into();
    };
    let mut normal = name[..open].trim_end().to_owned();
    for piece in name[open..].split_inclusive(['<', '>', '(', ')', ',', '*', '&']) {
        let (words, mark) = piece.split_at(
            piece
                .trim_end_matches(['<', '>', '(', ')', ',', '*', '&'])
                .len(),
        );
        let is_const = words.split_whitespace().any(|word| word == "const");
        let words = words
            .split_whitespace()
            .filter(|word| *word != "const")
            .collect::<Vec<_>>()
            .join(" ");
        let is_number = words
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit());
        normal += if is_const { "const " } else { "" };
        normal += match SYNONYMS.iter().find(|(synonym, _)| *synonym == words) {
            Some((_, usual)) => usual,
            None if is_number => words.trim_end_matches(['u', 'U', 'l', 'L']),
            None => &words,
        };
        normal += mark;
    }
    normal
}

/// The name without template arguments or parameters.
pub(super) fn base(name: &str) -> &str {
    name.split(['<', '(']).next().unwrap_or(name)
}

/// Up to three of the candidates that `wanted` may be a slip for, nearest first.
pub(super) fn nearest<T>(
    wanted: &str,
    candidates: impl Iterator<Item = (impl AsRef<str>, T)>,
) -> Vec<T> {
    let wanted = base(wanted).to_lowercase();
    let score = |(name, value): (_, T)| {
        let name = base(AsRef::<str>::as_ref(&name)).to_lowercase();
        let last = name.rsplit("::").next().unwrap_or(&name);
        let edits = distance(&wanted, &name).min(distance(&wanted, last));
        (edits <= wanted.len().div_ceil(3) || last.starts_with(&wanted)).then_some((edits, value))
    };
    let mut near: Vec<_> = candidates.filter_map(score).collect();
    near.sort_by_key(|(edits, _)| *edits);
    near.into_iter().take(3).map(|(_, value)| value).collect()
}

/// The number of single-character edits between two texts.
fn distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.bytes().enumerate() {
            let best = (diagonal + usize::from(x != y))
                .min(row[j] + 1)
                .min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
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
    fn slips_find_their_name() {
        let names = ["saxpy", "image::blur<3>", "gemm"];
        let near = |wanted| nearest(wanted, names.iter().map(|name| (name, *name)));
        assert_eq!(
            [near("saxby"), near("blur"), near("softmax")],
            [vec!["saxpy"], vec!["image::blur<3>"], vec![]]
        );
    }
}
