//! Reads GIMPLE, the simple statements that GCC makes of a function.
//!
//! A statement looks like `[k.cu:7:26] _1 = _Z4nextRjD.33803 ([k.cu:7:26] &sD.33924);`. Each
//! declared name ends in `D.` and a number that is its own.

use std::{cell::OnceCell, collections::BTreeSet};

const FUNCTION_START: &str = "\n;; Function ";

/// The variable in which a function builds its result.
pub(super) const RESULT: &str = "<retval>";

pub(super) struct Function<'a> {
    /// Its qualified name in C++.
    pub(super) name: &'a str,
    pub(super) symbol: &'a str,
    pub(super) number: &'a str,
    /// Whether one of our headers defines it.
    pub(super) is_ours: bool,
    text: &'a str,
    body: OnceCell<Body<'a>>,
}

#[derive(Default)]
pub(super) struct Body<'a> {
    /// Their names have no number here.
    pub(super) parameters: Vec<&'a str>,
    /// The named variables that each call has for itself.
    pub(super) locals: BTreeSet<&'a str>,
    pub(super) statements: Vec<Statement<'a>>,
}

#[derive(Default)]
pub(super) struct Statement<'a> {
    /// It reads `file:line:column`, or is empty.
    location: &'a str,
    /// What is assigned. A `return` assigns to [`RESULT`].
    pub(super) target: Option<Operand<'a>>,
    pub(super) callee: Option<&'a str>,
    /// A call's arguments, or else the one expression that the statement has.
    pub(super) operands: Vec<Operand<'a>>,
    /// The temporaries and labels in it.
    pub(super) temporaries: Vec<&'a str>,
}

/// An expression such as `x`, `&p->a[i]` or `p + 4`.
#[derive(Default)]
pub(super) struct Operand<'a> {
    /// The first variable. In a sum, GCC puts the pointer first.
    pub(super) base: Option<&'a str>,
    pub(super) others: Vec<&'a str>,
    /// Whether it names what `base` points to.
    pub(super) is_indirect: bool,
    /// Whether its value is the address of what it names.
    pub(super) is_address: bool,
}

/// Each starts with a line such as `;; Function ns::f (_ZN2ns1fEv, funcdef_no=3, decl_uid=27, …)`.
pub(super) fn functions<'a>(dump: &'a str) -> Vec<Function<'a>> {
    let read = |text: &'a str| {
        let (title, text) = text.split_once('\n')?;
        let (names, numbers) = title.split_once(", funcdef_no=")?;
        let (name, symbol) = names.rsplit_once(" (")?;
        let number = numbers.split_once("decl_uid=")?.1.split(',').next()?;
        let first_location = text.lines().find_map(|line| location(line.trim_ascii()));
        Some(Function {
            name,
            symbol,
            number,
            is_ours: first_location.is_some_and(|place| place.contains("ptx-build/include/")),
            text,
            body: OnceCell::new(),
        })
    };
    dump.split(FUNCTION_START).filter_map(read).collect()
}

/// Whether the compiler has made up this variable or label: `_1`, `i.2_3`, `D.4` or `iftmp.5D.6`.
pub(super) fn is_temporary(name: &str) -> bool {
    let stem = without_number(name);
    stem.is_empty() || stem.len() == name.len() || stem.contains('.')
}

pub(super) fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.strip_suffix("D.").unwrap_or(name)
}

impl<'a> Function<'a> {
    pub(super) fn body(&self) -> &Body<'a> {
        self.body.get_or_init(|| Body::read(self.text))
    }
}

impl<'a> Body<'a> {
    fn read(text: &'a str) -> Self {
        let mut body = Self::default();
        let mut lines = text.lines();
        let is_head = |line: &&str| line.ends_with(')') && !line.starts_with("__attribute__");
        if let Some((_, list)) = lines.find(is_head).and_then(split_call) {
            let name = |parameter: &'a str| parameter.rsplit(' ').next().unwrap_or_default();
            let names = split_list(list).into_iter().map(name);
            body.parameters = names.map(without_number).collect();
        }
        // A block starts with its declarations, and an empty line follows them.
        let mut block = Vec::new();
        for line in lines.map(str::trim_ascii) {
            if line.is_empty() {
                body.declare(&block);
                block.clear();
            } else if line.ends_with(['{', '}']) {
                body.statements
                    .extend(block.drain(..).filter_map(Statement::read));
            } else {
                block.push(line);
            }
        }
        body
    }

    fn declare(&mut self, lines: &[&'a str]) {
        for line in lines {
            if !line.starts_with("static ") && !line.starts_with("extern ") {
                let declaration = line.split(" [value-expr").next().unwrap_or_default();
                let words = declaration.split(" = ").next().unwrap_or_default();
                let name = words.rsplit(' ').next().and_then(variable_at);
                self.locals.extend(name);
            }
        }
    }
}

impl<'a> Statement<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let mut statement = Self {
            location: location(line).unwrap_or_default(),
            ..Self::default()
        };
        let mut text = without_locations(line);
        // A clobber only marks the end of a variable's life.
        if text.starts_with("__asm__") || text.starts_with("//") || text.contains("{CLOBBER") {
            return None;
        }
        // Notes such as `[return slot optimization]` may follow the semicolon.
        text = text.rfind(';').map_or(text, |end| &text[..end]);

        let assignment = text.split_once(" = ").or_else(|| text.split_once(" ={v} "));
        let mut may_call = !text.starts_with("if (") && !text.starts_with("switch (");
        if let Some(value) = text.strip_prefix("return ") {
            statement.target = Some(Operand::read(RESULT));
            text = value;
        } else if let Some((target, value)) = assignment.filter(|(left, _)| !left.contains('"')) {
            statement.target = Some(Operand::read(target));
            text = without_locations(value);
        }
        if !may_call {
            // These parentheses are no cast.
            text = text.split_once('(').map_or(text, |(_, rest)| rest);
        }
        may_call &= !text.starts_with('(');
        match split_call(text).filter(|_| may_call) {
            Some((callee, list)) => {
                statement.callee = Some(callee);
                statement.operands = split_list(list).into_iter().map(Operand::read).collect();
            }
            None => statement.operands.push(Operand::read(text)),
        }

        for operand in statement.operands.iter().chain(&statement.target) {
            let temporaries = operand.variables().filter(|name| is_temporary(name));
            statement
                .temporaries
                .extend(temporaries.filter(|name| *name != RESULT));
        }
        Some(statement)
    }

    /// Its file and line as nvcc writes them, or else the name of the function that it is in.
    pub(super) fn place(&self, function: &Function<'_>) -> String {
        let without_column = self.location.rsplit_once(':');
        match without_column.and_then(|(rest, _)| rest.rsplit_once(':')) {
            Some((file, line)) => format!("{file}({line})"),
            None => format!("`{}`", function.name),
        }
    }
}

impl<'a> Operand<'a> {
    pub(super) fn variables(&self) -> impl Iterator<Item = &'a str> {
        self.base.into_iter().chain(self.others.iter().copied())
    }

    fn read(text: &'a str) -> Self {
        let mut operand = Self::default();
        let bytes = text.as_bytes();
        let mut at = 0;
        while at < bytes.len() {
            let rest = &text[at..];
            let previous = if at == 0 { b' ' } else { bytes[at - 1] };
            let mut length = 1;
            match bytes[at] {
                b'"' => length = string_length(rest),
                b'[' => length = location(rest).map_or(1, |place| place.len() + 2),
                // A cast holds only a type.
                b'(' if previous != b'>' && !without_locations(&rest[1..]).starts_with('*') => {
                    length = group_length(rest);
                }
                b'&' | b'*' if operand.base.is_none() => {
                    if bytes[at] == b'*' {
                        operand.is_indirect = !rest.starts_with("* ");
                    } else if operand.is_indirect {
                        // `MEM[&x]` is `x` itself.
                        operand.is_indirect = false;
                    } else {
                        operand.is_address = true;
                    }
                }
                b'<' if rest.starts_with(RESULT) => {
                    length = RESULT.len();
                    operand.add(RESULT, &rest[length..]);
                }
                b'M' if rest.starts_with("MEM[") || rest.starts_with("MEM <") => {
                    operand.is_indirect = true;
                    length = rest
                        .find("> [")
                        .filter(|_| bytes[at + 3] == b' ')
                        .unwrap_or(3);
                }
                byte if is_name_byte(byte) => {
                    while at + length < bytes.len() && is_name_byte(bytes[at + length]) {
                        length += 1;
                    }
                    let is_member = byte == b'.' || text[..at].ends_with("->");
                    if !is_member && let Some(name) = variable_at(&rest[..length]) {
                        operand.add(name, &rest[length..]);
                    }
                }
                _ => {}
            }
            at += length;
        }
        operand
    }

    fn add(&mut self, variable: &'a str, following: &str) {
        if self.base.is_some() {
            self.others.push(variable);
        } else {
            self.base = Some(variable);
            self.is_indirect |= following.starts_with("->");
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | 0x80..)
}

/// The variable with which a word such as `_7` or `pairD.12.firstD.5` starts, if it is one.
fn variable_at(word: &str) -> Option<&str> {
    let bytes = word.as_bytes();
    let mut end = 0;
    while end + 2 < bytes.len() {
        if bytes[end] == b'D' && bytes[end + 1] == b'.' && bytes[end + 2].is_ascii_digit() {
            end += 2;
            while end < bytes.len() && bytes[end].is_ascii_digit() {
                end += 1;
            }
            return Some(&word[..end]);
        }
        end += 1;
    }
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem.len() < word.len() && stem.ends_with('_')).then_some(word)
}

/// What is between the brackets, if the text starts like `[k.cu:7:26] `.
fn location(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('[')?;
    let place = &rest[..rest.find("] ")?];
    let is_index = rest.starts_with(['(', '[']) || place.contains(" [");
    let ends_in_number = place.ends_with(|c: char| c.is_ascii_digit());
    (!is_index && ends_in_number && place.contains(':')).then_some(place)
}

fn without_locations(mut text: &str) -> &str {
    while let Some(place) = location(text) {
        text = &text[place.len() + "[] ".len()..];
    }
    text
}

/// What stands before and between the parentheses of `callee (list)`.
fn split_call(text: &str) -> Option<(&str, &str)> {
    if !text.ends_with(')') {
        return None;
    }
    let mut at = 0;
    loop {
        at += text[at..].find('(')?;
        let end = at + group_length(&text[at..]);
        if end == text.len() {
            return Some((text[..at].strip_suffix(' ')?, &text[at + 1..end - 1]));
        }
        at = end;
    }
}

fn split_list(list: &str) -> Vec<&str> {
    let bytes = list.as_bytes();
    let mut entries = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while at < bytes.len() {
        at += match bytes[at] {
            b'"' => string_length(&list[at..]),
            b'(' | b'[' | b'{' => group_length(&list[at..]),
            b',' => {
                entries.push(list[start..at].trim_ascii());
                start = at + 1;
                1
            }
            _ => 1,
        };
    }
    if !list.is_empty() {
        entries.push(list[start..].trim_ascii());
    }
    entries
}

/// How far the bracket at the start of the text reaches, with the one that closes it.
fn group_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut depth = 0;
    let mut at = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at += string_length(&text[at..]) - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => return at + 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}
