//! The names that the head of an item declares.
//!
//! Where the tokens leave doubt, there are no names, and an item without names is always kept.

use crate::cpp::lexer::{Token, closing};
use std::ops::Range;

/// What a head declares.
#[derive(Default)]
pub(super) struct Declaration<'a> {
    /// The names of its function, type, variables or enumerators.
    pub(super) names: Vec<&'a str>,
    /// The `B` of `A::B<T>::name`.
    pub(super) qualifier: Option<&'a str>,
    /// The positions of a function's parameters, with their parentheses.
    pub(super) parameters: Option<Range<usize>>,
    /// The positions of a class's members, without their braces.
    pub(super) members: Option<Range<usize>>,
    pub(super) is_operator: bool,
    /// Whether it starts with `template <>`.
    pub(super) is_explicit_specialisation: bool,
    /// Whether template arguments follow its name.
    pub(super) has_template_arguments: bool,
    /// Whether it is `template` or `extern template` without a parameter list.
    pub(super) is_instantiation: bool,
    pub(super) is_using_directive: bool,
    /// Whether callers need its body to be compiled, for its value or its return type.
    pub(super) needs_body: bool,
}

impl<'a> Declaration<'a> {
    /// Reads the head at these positions.
    pub(super) fn read(tokens: &[Token<'a>], head: Range<usize>) -> Self {
        let mut reader = Reader {
            tokens: &tokens[..head.end],
            at: head.start,
            last_qualifier: None,
            class_key: None,
            declaration: Self::default(),
        };
        if reader.read_all().is_none() {
            reader.declaration.names.clear();
        }
        reader.declaration
    }

    pub(super) fn is_function(&self) -> bool {
        self.parameters.is_some() || self.is_operator
    }

    pub(super) fn is_specialisation(&self) -> bool {
        self.is_explicit_specialisation || self.has_template_arguments
    }

    pub(super) fn name(&self) -> Option<&'a str> {
        self.names.first().copied()
    }
}

/// Each of its methods gives `None` if a bracket is not closed.
struct Reader<'t, 'a> {
    /// They end with the head.
    tokens: &'t [Token<'a>],
    at: usize,
    /// The word before the `::` that was just read.
    last_qualifier: Option<&'a str>,
    /// The keyword that says what the next braces hold.
    class_key: Option<&'a str>,
    declaration: Declaration<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn read_all(&mut self) -> Option<()> {
        while self.at < self.tokens.len() && !self.declaration.is_function() {
            self.read_next()?;
        }
        Some(())
    }

    fn read_next(&mut self) -> Option<()> {
        match self.text(0) {
            "template" => self.read_template_head()?,
            "using" if self.text(1) == "namespace" => {
                self.declaration.is_using_directive = true;
                self.at = self.tokens.len();
            }
            "operator" => {
                self.declaration.is_operator = true;
                self.declaration.qualifier = self.last_qualifier;
            }
            "constexpr" | "consteval" | "auto" => {
                self.declaration.needs_body = true;
                self.at += 1;
            }
            key @ ("class" | "struct" | "union" | "enum") => {
                self.class_key.get_or_insert(key);
                self.at += 1;
            }
            "__attribute__" | "__declspec" | "alignas" | "decltype" | "explicit"
            | "static_assert" => {
                self.at += 1;
                if self.text(0) == "(" {
                    self.skip_brackets()?;
                }
            }
            "=" => self.skip_until(",")?,
            ":" if self.text(1) == ":" => self.at += 2,
            ":" => self.skip_until("{")?,
            "(" => self.read_inner_declarator()?,
            "[" => _ = self.skip_brackets()?,
            "{" => self.read_braces()?,
            "final" => self.at += 1,
            _ if self.tokens[self.at].is_word() => self.read_word()?,
            _ => self.at += 1,
        }
        Some(())
    }

    fn read_template_head(&mut self) -> Option<()> {
        self.at += 1;
        if self.text(0) != "<" {
            self.declaration.is_instantiation = self.last_qualifier.is_none();
            return Some(());
        }
        self.declaration.is_explicit_specialisation |= self.text(1) == ">";
        self.skip_angles()
    }

    /// A word is a declared name if no type could be followed by what follows it.
    fn read_word(&mut self) -> Option<()> {
        let word = self.text(0);
        self.at += 1;
        let has_arguments = self.text(0) == "<";
        if has_arguments {
            self.skip_angles()?;
        }
        let qualifier = self.last_qualifier.take();
        let is_name = match (self.text(0), self.text(1)) {
            (":", ":") => {
                self.last_qualifier = Some(word);
                false
            }
            ("(", "*" | "&") | ("[", "[") => false,
            ("" | "(" | "[" | "{" | "=" | "," | ":" | "final", _) => true,
            ("__attribute__" | "alignas", _) => self.attribute_ends_declarator()?,
            _ => false,
        };
        if !is_name {
            return Some(());
        }
        self.declaration.names.push(word);
        self.declaration.qualifier = qualifier;
        self.declaration.has_template_arguments |= has_arguments;
        if self.text(0) == "(" && self.declaration.members.is_none() {
            self.declaration.parameters = Some(self.skip_brackets()?);
        }
        Some(())
    }

    /// Tells `int x __attribute__((a));` from `int __attribute__((a)) x;`.
    fn attribute_ends_declarator(&self) -> Option<bool> {
        let after = self.tokens.get(closing(self.tokens, self.at + 1)? + 1);
        Some(after.is_none_or(|token| matches!(token.text, "=" | "," | "[")))
    }

    /// Finds the name in `(*name)` or `(&name)`.
    fn read_inner_declarator(&mut self) -> Option<()> {
        let is_declarator = matches!(self.text(1), "*" | "&");
        let inside = self.skip_brackets()?;
        if is_declarator {
            let words = self.tokens[inside].iter().filter(|token| token.is_word());
            self.declaration.names.extend(words.map(|word| word.text));
        }
        Some(())
    }

    fn read_braces(&mut self) -> Option<()> {
        let braces = self.skip_brackets()?;
        match self.class_key.take() {
            Some("enum") => {
                for pair in self.tokens[braces].windows(2) {
                    if matches!(pair[0].text, "{" | ",") && pair[1].is_word() {
                        self.declaration.names.push(pair[1].text);
                    }
                }
            }
            Some(_) => self.declaration.members = Some(braces.start + 1..braces.end - 1),
            None => {}
        }
        Some(())
    }

    /// Moves past the brackets that open here, and returns their positions.
    fn skip_brackets(&mut self) -> Option<Range<usize>> {
        let open = self.at;
        self.at = closing(self.tokens, open)? + 1;
        Some(open..self.at)
    }

    /// Moves to the next such token outside brackets, or else to the end.
    fn skip_until(&mut self, text: &str) -> Option<()> {
        while self.at < self.tokens.len() && self.text(0) != text {
            // If this `<` is a comparison, it is an ordinary token.
            let before = self.at;
            if self.text(0) != "<" || self.skip_angles().is_none() {
                self.at = before;
                self.skip_brackets()?;
            }
        }
        Some(())
    }

    /// Moves past the template parameters or arguments that open here.
    fn skip_angles(&mut self) -> Option<()> {
        let mut depth = 0usize;
        loop {
            match (self.text(0), self.adjoining_text()) {
                ("", _) => return None,
                ("<", "<" | "=") | (">", "=") | ("-", ">") => self.at += 1,
                ("<", _) => depth += 1,
                (">", _) => depth = depth.checked_sub(1)?,
                _ => {}
            }
            self.skip_brackets()?;
            if depth == 0 {
                return Some(());
            }
        }
    }

    /// The text of the token that is this far ahead. It is empty past the end.
    fn text(&self, ahead: usize) -> &'a str {
        let token = self.tokens.get(self.at + ahead);
        token.map_or("", |token| token.text)
    }

    /// The next token's text if no space comes before it, as within `>=`.
    fn adjoining_text(&self) -> &'a str {
        match self.tokens.get(self.at..self.at + 2) {
            Some([this, next]) if next.at == this.at + this.text.len() => next.text,
            _ => "",
        }
    }
}
