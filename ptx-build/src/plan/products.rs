//! Expands the lists in an argument of `Build::instantiate`, such as `k<{float, half}, {64, 128}>`.

use ptx_manifest::cpp_name::split_list;

/// The most instances that one argument may stand for. Each is a whole kernel to compile.
const MAX_INSTANCES: usize = 1024;

/// Every combination, with the last list changing fastest, or why the text is refused.
pub(crate) fn expand(text: &str) -> Result<Vec<String>, String> {
    combinations(text).map_err(|reason| format!("cannot instantiate {text:?}: {reason}"))
}

fn combinations(text: &str) -> Result<Vec<String>, String> {
    let Some(open) = first_list(text) else {
        return Ok(vec![text.to_owned()]);
    };
    let close = open + closing_brace(&text[open..]).ok_or("a `{` is not closed")?;
    let before = &text[..open];
    let endings = combinations(&text[close + 1..])?;

    // Angle brackets hide the commas between them, so a shift or a `'<'` would hide the entries'.
    let list = &text[open + 1..close];
    let is_balanced = list.matches('<').count() == list.matches('>').count();
    if !is_balanced || list.contains("<<") || list.contains('\'') {
        return Err("a list has a shift, a comparison or a character literal; \
                    write its value as a number"
            .into());
    }

    let mut instances = Vec::new();
    for choice in split_list(list) {
        if choice.is_empty() {
            return Err("a list has an empty entry".into());
        }
        for choice in combinations(choice)? {
            if instances.len() + endings.len() > MAX_INSTANCES {
                return Err(format!(
                    "it expands to more than {MAX_INSTANCES} kernels; \
                     list only the combinations that are used, in several calls if need be"
                ));
            }
            let whole = |ending| format!("{before}{choice}{ending}");
            instances.extend(endings.iter().map(whole));
        }
    }
    Ok(instances)
}

/// The position of the first `{` that opens a list. One after a type, as in `S{1, 2}`, is C++.
fn first_list(text: &str) -> Option<usize> {
    let mut braces = text.match_indices('{').map(|(at, _)| at);
    braces.find(|&at| text[..at].trim_end().ends_with(['<', ',', ':']))
}

/// The position of the `}` that closes the `{` at the start.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn lists_multiply_at_any_depth() {
        assert_eq!(
            expand("k<{float, P<int, {1, 2}>}, Kv::{A,B}, S{3, 4}>").unwrap(),
            [
                "k<float, Kv::A, S{3, 4}>",
                "k<float, Kv::B, S{3, 4}>",
                "k<P<int, 1>, Kv::A, S{3, 4}>",
                "k<P<int, 1>, Kv::B, S{3, 4}>",
                "k<P<int, 2>, Kv::A, S{3, 4}>",
                "k<P<int, 2>, Kv::B, S{3, 4}>",
            ]
        );
    }

    #[test]
    fn too_many_and_malformed_lists_are_refused() {
        let with_bits = |count| format!("k<{}0>", "{0, 1}, ".repeat(count));
        assert_eq!(expand(&with_bits(10)).unwrap().len(), 1024);
        for (text, reason) in [
            (with_bits(11).as_str(), "more than 1024"),
            (with_bits(64).as_str(), "more than 1024"),
            ("k<{1, 2>", "not closed"),
            ("k<{1,}>", "empty"),
            ("k<{}>", "empty"),
            ("k<{1 << 10, 1 << 12}>", "write its value"),
            ("k<{'a', ','}>", "write its value"),
        ] {
            assert!(expand(text).unwrap_err().contains(reason), "{text}");
        }
    }
}
