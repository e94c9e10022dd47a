//! C++ names as people write them: with any spacing, with template arguments, and with holes.

mod holes;
mod normalise;

pub use holes::{Match, Pattern, closest, hole_names, with_word};
pub use normalise::{DataModel, normalise};

/// The name without template arguments or parameters.
pub fn base_name(name: &str) -> &str {
    name.split(['<', '(']).next().unwrap_or(name)
}

/// The last part of a name: `c` for `a::b::c`.
pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

/// The arguments of a name such as `k<float, Pair<int, 2>>`. Any other name has none.
pub fn template_arguments(name: &str) -> Vec<&str> {
    let brackets = &name[base_name(name).len()..];
    let inside = brackets
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'));
    inside.map(split_list).unwrap_or_default()
}

/// What the commas outside all brackets separate, without the spaces around it.
pub fn split_list(list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    // Inside parentheses, `<` and `>` may be operators.
    let mut open_parentheses = 0;
    let mut open_others = 0;
    for (at, byte) in list.bytes().enumerate() {
        match byte {
            b'(' => open_parentheses += 1,
            b')' => open_parentheses -= 1,
            _ if open_parentheses > 0 => {}
            b'<' | b'{' | b'[' => open_others += 1,
            b'>' | b'}' | b']' => open_others -= 1,
            b',' if open_others == 0 => {
                items.push(list[start..at].trim());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(list[start..].trim());
    items
}

#[cfg(test)]
mod tests {
    use super::template_arguments;

    #[test]
    fn only_the_outermost_commas_separate_arguments() {
        assert_eq!(
            template_arguments("a::k<P<int, 2>, (1 > 2), {x, y}, void (*)(int, int)>"),
            ["P<int, 2>", "(1 > 2)", "{x, y}", "void (*)(int, int)"]
        );
        assert!(template_arguments("k(int, int)").is_empty());
    }
}
