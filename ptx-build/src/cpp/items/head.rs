//! The head of an item: its tokens up to a body or a semicolon.

use crate::cpp::lexer::{Token, closing};
use std::ops::Range;

/// What `__global__` expands to in the headers for the CPU, whose compiler has no such attribute.
pub(crate) const GLOBAL_MARK: &str = "__ptx_global__";
/// What `__device__`, `__constant__` and `__managed__` expand to in those headers.
pub(crate) const DEVICE_MARK: &str = "__ptx_device__";

/// What the head of an item says, outside all of its brackets.
#[derive(Clone, Debug, Default)]
pub(crate) struct Head<'a> {
    /// The positions of its tokens. The body of a class and an initialiser belong to the head.
    pub(crate) tokens: Range<usize>,
    /// Whether it declares, specialises or instantiates a template.
    pub(crate) is_template: bool,
    pub(crate) is_global: bool,
    pub(crate) is_device: bool,
    pub(crate) is_constexpr: bool,
    /// Whether it has a parameter list. By its tokens alone, `int x(5)` has one too.
    pub(crate) is_function: bool,
    /// A function's name without qualifiers. An operator has none, and neither has `f<int>`.
    pub(crate) function_name: Option<&'a str>,
}

/// The part of a head that is being read.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// The template head, the specifiers and the name.
    Start,
    /// What follows `=`, where parentheses are no parameter list.
    Initialiser,
    /// What follows a function's name.
    Parameters,
    /// What follows the colon in `A::A() : x(1), y{2}`.
    MemberInitialisers,
    /// What follows `namespace`.
    NamespaceName,
}

/// Reads the head that starts at `start`.
///
/// It ends before a `;`, a `}`, or the `{` of a function, namespace or linkage block, or else
/// with the tokens.
pub(super) fn read<'a>(tokens: &[Token<'a>], start: usize) -> Head<'a> {
    let mut reader = HeadReader {
        tokens,
        start,
        at: start,
        part: Part::Start,
        open_angles: 0,
        head: Head::default(),
    };
    while reader.at < tokens.len() && !reader.is_at_end() {
        reader.read_token();
        reader.at += 1;
    }
    reader.head.tokens = start..reader.at;
    reader.head
}

struct HeadReader<'t, 'a> {
    tokens: &'t [Token<'a>],
    start: usize,
    at: usize,
    part: Part,
    /// How many lists of template parameters or arguments are open.
    open_angles: usize,
    head: Head<'a>,
}

impl<'t, 'a> HeadReader<'t, 'a> {
    fn is_at_end(&self) -> bool {
        match self.tokens[self.at].text.as_bytes() {
            [b';' | b'}'] => true,
            [b'{'] => self.brace_opens_body(),
            _ => false,
        }
    }

    /// Whether the `{` here ends the head, as that of a class or an initialiser does not.
    fn brace_opens_body(&self) -> bool {
        if self.head.is_function && self.part != Part::MemberInitialisers {
            return true;
        }
        match self.part {
            Part::NamespaceName => true,
            // The braces of a member follow its name, and the body follows the last member.
            Part::MemberInitialisers => matches!(self.previous_text(), ")" | "}" | "."),
            _ => self.at == self.start + 2 && self.tokens[self.start].text == "extern",
        }
    }

    /// Takes in the token here. If it opens a bracket, stops on the one that closes it.
    fn read_token(&mut self) {
        let is_outside_angles = self.part == Part::Start && self.open_angles == 0;
        match self.tokens[self.at].text {
            "(" => self.read_parentheses(),
            "[" | "{" => _ = self.skip_brackets(),
            "<" if self.opens_angles() => self.open_angles += 1,
            ">" if self.closes_angles() => self.open_angles = self.open_angles.saturating_sub(1),
            "=" if is_outside_angles => self.part = Part::Initialiser,
            ":" if self.starts_member_initialisers() => self.part = Part::MemberInitialisers,
            "operator" if self.part == Part::Start => self.found_function(None),
            "namespace" => self.part = Part::NamespaceName,
            "template" => self.head.is_template = true,
            "constexpr" => self.head.is_constexpr = true,
            GLOBAL_MARK => self.found_global(),
            DEVICE_MARK => self.head.is_device = true,
            _ => {}
        }
    }

    fn read_parentheses(&mut self) {
        let before = self.previous();
        let keyword = self.previous_text();
        let inside = self.skip_brackets();
        match keyword {
            "__attribute__" | "__declspec" => self.read_attributes(inside),
            "alignas" | "decltype" => {}
            _ if self.part != Part::Start => {}
            // Only name lookup tells that `N < 3` opens no angles, but a body shows it afterwards.
            _ if self.open_angles > 0 && self.next_text() != "{" => {}
            _ => {
                let name = before.filter(|token| token.is_word());
                self.found_function(name.map(|token| token.text));
            }
        }
    }

    /// nvcc's headers turn `__global__` into `__attribute__((global))`, or for MSVC into
    /// `__declspec(__global__)`, and likewise `__device__`.
    fn read_attributes(&mut self, inside: &[Token<'_>]) {
        for pair in inside.windows(2) {
            match (pair[0].text, pair[1].text) {
                ("(", "global" | "__global__") => self.found_global(),
                ("(", "device" | "__device__") => self.head.is_device = true,
                _ => {}
            }
        }
    }

    /// A kernel is a function whose name is still to come, whatever its template head looked like.
    fn found_global(&mut self) {
        self.head.is_global = true;
        self.head.is_function = true;
        self.part = Part::Start;
        self.open_angles = 0;
    }

    fn found_function(&mut self, name: Option<&'a str>) {
        self.head.is_function = true;
        self.head.function_name = name;
        self.part = Part::Parameters;
    }

    /// Moves to the bracket that closes the one here, and returns the tokens from this one on.
    fn skip_brackets(&mut self) -> &'t [Token<'a>] {
        let open = self.at;
        self.at = closing(self.tokens, open).unwrap_or(self.tokens.len() - 1);
        &self.tokens[open..self.at]
    }

    /// Whether the `<` here is not part of `<<` or `<=`.
    fn opens_angles(&self) -> bool {
        self.previous_text() != "<" && !matches!(self.next_text(), "<" | "=")
    }

    /// Whether the `>` here is not part of `->` or `>=`. With a space, `A<T> = x` is no `>=`.
    fn closes_angles(&self) -> bool {
        let is_comparison =
            self.next_text() == "=" && self.tokens[self.at + 1].at == self.tokens[self.at].at + 1;
        self.previous_text() != "-" && !is_comparison
    }

    fn starts_member_initialisers(&self) -> bool {
        self.part == Part::Parameters
            && matches!(self.previous_text(), ")" | "noexcept")
            && self.next_text() != ":"
    }

    fn previous(&self) -> Option<&'t Token<'a>> {
        self.tokens[self.start..self.at].last()
    }

    fn previous_text(&self) -> &'a str {
        self.previous().map_or("", |token| token.text)
    }

    fn next_text(&self) -> &'a str {
        self.tokens.get(self.at + 1).map_or("", |token| token.text)
    }
}
