//! Tells whether PTX can show the address of a variable or a function.
//!
//! Each part has its own copy of the constants and functions that it uses. Only their addresses
//! tell the copies apart.

use crate::cpp::{find_all, is_in_ptx_word, lines, mentions};
use std::collections::HashSet;

/// The instructions that work out one address from another.
const ADDRESS_ARITHMETIC: [&str; 5] = ["mov", "cvta", "add", "mad", "selp"];
/// The instructions that use an address and let nothing of it out.
const READS: [&str; 3] = ["ld", "ldu", "call"];

/// Whether the code does anything with `symbol` but read or call it.
pub(super) fn shows_address(ptx: &[u8], symbol: &str) -> bool {
    let mut functions = Vec::new();
    for at in mentions(ptx, symbol) {
        let start = ptx[..at].iter().rposition(|&byte| byte == b'\n');
        let before = ptx[start.map_or(0, |start| start + 1)..at].trim_ascii();
        match before {
            // The target of a call may have a line to itself.
            [] | [b'/', b'/', ..] => {}
            // A declaration defines it, unless it stands in another's initialiser.
            [b'.', ..] if before.contains(&b'=') => return true,
            [b'.', ..] => {}
            _ => functions.push(at),
        }
    }
    if functions.is_empty() {
        return false;
    }

    let mut starts = Vec::from_iter(find_all(ptx, ".entry ").chain(find_all(ptx, ".func ")));
    starts.extend([0, ptx.len()]);
    starts.sort();
    starts.windows(2).any(|pair| {
        let function = pair[0]..pair[1];
        functions.iter().any(|at| function.contains(at)) && escapes(&ptx[function], symbol)
    })
}

/// Follows the address through a function's registers, in whatever order its statements run.
fn escapes(function: &[u8], symbol: &str) -> bool {
    let mut statements = Vec::new();
    for line in lines(function) {
        let Ok(line) = str::from_utf8(line) else {
            return true;
        };
        let code = line.split("//").next().unwrap_or_default();
        let is_instruction = |text: &&str| !text.starts_with('.') && !text.starts_with(symbol);
        statements.extend(code.split(';').map(str::trim).filter(is_instruction));
    }

    let mut holders = HashSet::from([symbol]);
    loop {
        let known = holders.len();
        for statement in &statements {
            // A guard starts with `@`, and a list of registers with a brace.
            let all_words =
                statement.split(|c| !is_in_ptx_word(c) && !matches!(c, '@' | '!' | '{'));
            let mut words = all_words.filter(|word| !word.is_empty() && !word.starts_with('@'));
            if !words
                .clone()
                .any(|word| holders.contains(word.trim_start_matches('{')))
            {
                continue;
            }
            let instruction = words.next().unwrap_or_default();
            let operation = instruction.split('.').next().unwrap_or_default();
            match words.next() {
                _ if READS.contains(&operation) => {}
                Some(result)
                    if ADDRESS_ARITHMETIC.contains(&operation) && !result.contains('{') =>
                {
                    holders.insert(result);
                }
                _ => return true,
            }
        }
        if holders.len() == known {
            return false;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_address_shows_unless_it_is_only_read_through() {
        for (body, shows) in [
            ("ld.global.nc.u32 %r1, [t+4];\nst.u32 [%rd9], %r1;", false),
            (
                "mov.u64 %rd1, t;\nadd.s64 %rd2, %rd1, 4;\n@!%p1 ld.u32 %r1, [%rd2];",
                false,
            ),
            ("mov.u64 %rd1, t2;\nst.u64 [%rd9], %rd1;", false),
            ("call.uni (r),\nt,\n(p);\nret;", false),
            (
                "st.u64 [%rd9], %rd2;\nmov.u64 %rd1, t;\ncvta.global.u64 %rd2, %rd1;",
                true,
            ),
            ("mov.u64 %rd1, t;\nsetp.eq.s64 %p1, %rd1, %rd9;", true),
            ("mov.u64 %rd1, t;\nmov.b64 {%r1, %r2}, %rd1;", true),
            ("}\n.global .u64 pointer = generic(t);", true),
        ] {
            let ptx = format!(".global .u32 t = 1;\n.entry k()\n{{\n{body}\n}}\n");
            assert_eq!(super::shows_address(ptx.as_bytes(), "t"), shows, "{body}");
        }
    }
}
