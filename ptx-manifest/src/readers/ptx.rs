//! The header and the top-level declarations of PTX text.

use super::{Contents, Entry, Slot};
use crate::{Code, Target, Version};

/// Reads PTX, skipping the bodies of functions.
pub fn read(text: &[u8]) -> Result<Contents, String> {
    if text.contains(&0) {
        return Err("it contains a NUL byte".into());
    }
    let mut tokens = Tokens {
        text,
        at: 0,
        line: 1,
    };
    let (mut version, mut arch, mut external) = (None, None, false);
    let (mut entries, mut globals) = (Vec::new(), Vec::new());
    while let Some(token) = tokens.next() {
        match token {
            ".version" => version = tokens.next().and_then(Version::parse),
            ".target" => arch = tokens.next().map(|name| name.replace("compute_", "sm_")),
            ".address_size" if tokens.next() != Some("64") => {
                return Err("only `.address_size 64` is supported".into());
            }
            ".extern" => external = true,
            ";" => external = false,
            ".entry" => {
                entries.extend(read_entry(&mut tokens)?);
                external = false;
            }
            ".global" | ".const" if !external => globals.extend(read_globals(&mut tokens)),
            "(" => tokens.skip_to_closing(b'(', b')')?,
            "{" => tokens.skip_to_closing(b'{', b'}')?,
            _ => {}
        }
    }
    let version = version.ok_or("it has no `.version` directive")?;
    let arch = arch.ok_or("it has no `.target` directive")?;
    let arch = arch
        .parse()
        .map_err(|error| format!("its `.target` is wrong: {error}"))?;
    Ok(Contents {
        target: Target::new(arch, Code::Ptx),
        ptx_version: Some(version),
        entries,
        globals,
    })
}

/// Returns nothing for a declaration without a body.
fn read_entry(tokens: &mut Tokens<'_>) -> Result<Option<Entry>, String> {
    let line = tokens.line;
    let symbol = tokens.next().ok_or("it ends after `.entry`")?;
    let mut entry = Entry {
        symbol: symbol.into(),
        line: Some(line),
        ..Entry::default()
    };
    let unreadable = || format!("the kernel `{symbol}` on line {line} cannot be read");
    loop {
        match tokens.next().ok_or_else(unreadable)? {
            ".param" => {
                let element = read_element(tokens).ok_or_else(unreadable)?;
                entry
                    .params
                    .push(read_declarator(tokens, element).ok_or_else(unreadable)?.1);
            }
            ".pragma" => while tokens.next().is_some_and(|token| token != ";") {},
            ";" => return Ok(None),
            "{" => return tokens.skip_to_closing(b'{', b'}').map(|()| Some(entry)),
            directive if directive.starts_with('.') => {
                entry.directives.push(directive.into());
                if directive == ".maxntid" {
                    entry.max_threads = read_dimensions(tokens)
                        .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
                } else if directive == ".reqntid" {
                    entry.required_block = Some(read_dimensions(tokens).ok_or_else(unreadable)?);
                }
            }
            _ => {}
        }
    }
}

fn read_dimensions(tokens: &mut Tokens<'_>) -> Option<[u32; 3]> {
    let mut dimensions = [1; 3];
    for dimension in &mut dimensions {
        *dimension = number(tokens.next()?)?.try_into().ok()?;
        if !tokens.eat(",") {
            break;
        }
    }
    Some(dimensions)
}

fn read_globals(tokens: &mut Tokens<'_>) -> Vec<(String, Slot)> {
    let mut globals = Vec::new();
    let Some(element) = read_element(tokens) else {
        return globals;
    };
    while let Some((name, slot)) = read_declarator(tokens, element) {
        globals.push((name.to_owned(), slot));
        if !tokens.eat(",") {
            break;
        }
    }
    globals
}

/// Reads the directives before a name, such as `.align 8 .b8`.
fn read_element(tokens: &mut Tokens<'_>) -> Option<Slot> {
    let (mut size, mut lanes, mut align, mut pointer) = (None, 1, None, false);
    while tokens.clone().next()?.starts_with('.') {
        // Directives need no space between them: `.ptr.global.align 16`.
        for directive in tokens.next()?.split('.') {
            match directive {
                "ptr" => pointer = true,
                "align" if pointer => _ = tokens.next(),
                "align" => align = Some(number(tokens.next()?)?),
                "attribute" if tokens.eat("(") => tokens.skip_to_closing(b'(', b')').ok()?,
                "v2" => lanes = 2,
                "v4" => lanes = 4,
                "b8" | "u8" | "s8" => size = Some(1),
                "b16" | "u16" | "s16" | "f16" | "bf16" => size = Some(2),
                "b32" | "u32" | "s32" | "f32" | "f16x2" | "bf16x2" => size = Some(4),
                "b64" | "u64" | "s64" | "f64" | "texref" | "samplerref" | "surfref" => {
                    size = Some(8)
                }
                "b128" => size = Some(16),
                _ => {}
            }
        }
    }
    let size = size? * lanes;
    Some(Slot {
        size,
        align: Some(align.unwrap_or(size)),
    })
}

fn read_declarator<'a>(tokens: &mut Tokens<'a>, mut slot: Slot) -> Option<(&'a str, Slot)> {
    let name = tokens.next()?;
    while tokens.eat("[") {
        slot.size = slot.size.checked_mul(number(tokens.next()?)?)?;
        tokens.eat("]").then_some(())?;
    }
    Some((name, slot))
}

fn number(token: &str) -> Option<u64> {
    let token = token.trim_end_matches('U');
    match token.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&token[2..], 16).ok(),
        [b'0', b'b' | b'B', ..] => u64::from_str_radix(&token[2..], 2).ok(),
        [b'0', ..] => u64::from_str_radix(token, 8).ok(),
        _ => token.parse().ok(),
    }
}

#[derive(Clone)]
struct Tokens<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
}

impl<'a> Tokens<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"._$%".contains(byte);
        loop {
            let (start, first) = (self.at, *self.text.get(self.at)?);
            if is_word(&first) {
                self.at += self.text[start..]
                    .iter()
                    .take_while(|byte| is_word(byte))
                    .count();
            } else if self.step() || !first.is_ascii_graphic() {
                continue;
            }
            return str::from_utf8(&self.text[start..self.at]).ok();
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.next() == Some(token);
        if found {
            *self = ahead;
        }
        found
    }

    /// Passes one byte, or a whole comment or string. Tells whether it was one of those.
    fn step(&mut self) -> bool {
        let rest = &self.text[self.at..];
        let (opening, closing): (usize, &[u8]) = match rest {
            [b'/', b'/', ..] => (2, b"\n"),
            [b'/', b'*', ..] => (2, b"*/"),
            [b'"', ..] => (1, b"\""),
            _ => (1, b""),
        };
        let mut len = opening;
        while len < rest.len() && !rest[len..].starts_with(closing) {
            len += if closing == b"\"" && rest[len] == b'\\' {
                2
            } else {
                1
            };
        }
        let passed = &rest[..rest.len().min(len + closing.len())];
        self.line = self
            .line
            .saturating_add(passed.iter().filter(|&&b| b == b'\n').count() as u32);
        self.at += passed.len();
        !closing.is_empty()
    }

    /// Bodies are megabytes long and build scripts are not optimised, hence the plain loop.
    fn skip_to_closing(&mut self, open: u8, close: u8) -> Result<(), String> {
        let (line, end, mut depth) = (self.line, self.text.len(), 1usize);
        while self.at < end {
            let byte = self.text[self.at];
            if byte == b'/' || byte == b'"' {
                self.step();
                continue;
            }
            self.at += 1;
            if byte == b'\n' {
                self.line = self.line.saturating_add(1);
            } else if byte == open {
                depth += 1;
            } else if byte == close {
                depth -= 1;
                if depth == 0 {
                    return Ok(());
                }
            }
        }
        Err(format!(
            "it is truncated: the `{}` on line {line} is never closed",
            open as char
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"// .entry commented(
.version 7.0
.target sm_80, texmode_independent
.address_size 64
.file 1 "a{\".cu"
.extern .global .u32 elsewhere;
.global .attribute(.managed) .align 4 .b8 table[2][0x10] = {1, 2};
.func (.param .b32 r) helper(.param .b64 p) { { ret; } }
.extern .entry declared(.param .u32 a);
.visible .entry k(.param .u64 .ptr.global.align 16 p, /* .param .u8 no, */
    .param .align 32 .b8 s[64], .param .f32 x) .reqntid 32, 2 { // }
    ret; }
.entry bare { ret; }
"#;

    #[test]
    fn reads_declarations_as_people_write_them() {
        let contents = read(SAMPLE.as_bytes()).unwrap();
        let slot = |size, align| Slot {
            size,
            align: Some(align),
        };
        assert_eq!(contents.target.to_string(), "compute_80");
        assert_eq!(contents.globals, [("table".to_owned(), slot(32, 4))]);
        let [kernel, bare] = &contents.entries[..] else {
            panic!("{contents:?}")
        };
        assert_eq!(kernel.params, [slot(8, 8), slot(64, 32), slot(4, 4)]);
        assert_eq!(
            (kernel.line, kernel.required_block),
            (Some(10), Some([32, 2, 1]))
        );
        assert_eq!((bare.symbol.as_str(), bare.params.len()), ("bare", 0));
    }

    #[test]
    fn a_cut_inside_a_kernel_is_an_error() {
        let (start, end) = (
            SAMPLE.find("k(").unwrap(),
            SAMPLE.find("}\n.entry bare").unwrap(),
        );
        for cut in start..=end {
            assert!(read(&SAMPLE.as_bytes()[..cut]).is_err(), "{cut}");
        }
    }
}
