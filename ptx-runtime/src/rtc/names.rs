//! Asks C++ about the names of fields and enumerators.
//!
//! C++ cannot list names, but it can be asked whether a type has one. The sources only suggest
//! which to ask for: each spelling of a name that Rust uses, and each word in an enum's body.

use crate::types::Name;
use ptx_manifest::{decode_text, join};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
};

/// No field or enumerator has one of these names, and to ask for it is a syntax error.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default defined delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// The names in a signature's types.
#[derive(Default)]
pub(super) struct Names {
    /// Each name by its text without case and underscores.
    by_folded: BTreeMap<String, Name>,
    pub(super) has_enum: bool,
}

impl Names {
    pub(super) fn add(&mut self, names: impl Iterator<Item = Name>) {
        self.by_folded
            .extend(names.map(|name| (folded(name.text), name)));
    }

    /// C++ that defines the `Words` of `reflect.h`.
    pub(super) fn words_in(&self, sources: &[&[u8]]) -> String {
        let sources = Vec::from_iter(sources.iter().map(|source| decode_text(source)));
        let sources = sources.iter().filter(|_| !self.by_folded.is_empty());
        let mut spellings = BTreeSet::from_iter(self.by_folded.values().map(|name| name.text));
        let mut bodies = Vec::new();
        for source in sources {
            let is_spelling = |word: &&str| self.by_folded.contains_key(&folded(word));
            spellings.extend(words(source).filter(is_spelling));
            bodies.extend(enum_bodies(source).filter(|_| self.has_enum));
        }
        spellings.retain(|word| can_be_asked(word));
        let mut all = BTreeSet::from_iter(bodies.iter().flat_map(|body| words(body)));
        all.retain(|word| can_be_asked(word));
        all.extend(&spellings);

        let questions = String::from_iter(all.iter().map(|word| self.questions_about(word)));
        format!(
            "{questions}template <class T> struct Words {{ \
             using Spellings = {}; using All = {}; }};\n",
            list_of(spellings),
            list_of(all)
        )
    }

    fn questions_about(&self, word: &str) -> String {
        let len = word.len();
        let characters = join(word.bytes());
        let key = self.by_folded.get(&folded(word)).map_or(0, |name| name.key);
        let address = format!("&overlay<T>.value.{word}");
        format!(
            "struct Word_{word} {{
                static __device__ Numbers<{len}, {characters}, {key}u> spelled() {{ return {{}}; }}
                template <class T> static __device__ constexpr auto field(int)
                    -> decltype(member_address(&T::{word}, {address})) {{ return {address}; }}
                template <class T> static __device__ constexpr const void* field(long) {{ return 0; }}
                template <class T> static __device__ auto enumerator(int)
                    -> decltype(spelled() + value<T::{word}>()) {{ return {{}}; }}
                template <class T> static __device__ Numbers<> enumerator(long) {{ return {{}}; }}
            }};\n"
        )
    }
}

/// The identifiers, keywords and numbers of a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn list_of(words: impl IntoIterator<Item = impl Display>) -> String {
    let structs = words.into_iter().map(|word| format!("Word_{word}"));
    format!("List<{}>", join(structs))
}

fn folded(word: &str) -> String {
    word.replace('_', "").to_lowercase()
}

/// Names such as `__shared__` and `_Pragma` are the compiler's, and may have to be macros.
pub(super) fn is_users_name(word: &str) -> bool {
    matches!(word.as_bytes(), [b'_', b'a'..=b'z', ..]) || word.starts_with(char::is_alphabetic)
}

fn can_be_asked(word: &str) -> bool {
    is_users_name(word)
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !RESERVED.split(' ').any(|reserved| reserved == word)
}

/// The text of each enum. What is no enum, or no enumerator in it, only costs a question.
fn enum_bodies(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices("enum").filter_map(|(start, _)| {
        let (head, rest) = source[start..].split_once('{')?;
        // A mere use of the word, as in a parameter or a comment, is followed by other code.
        if head.contains([';', '}']) || head.trim_end().ends_with(')') {
            return None;
        }
        // A comment or a value may hold a brace, but no semicolon follows that on its line.
        let ends_enum = |&(at, _): &(usize, &str)| {
            let mut after = rest[at..].lines();
            after
                .next()
                .is_some_and(|line| line.contains(';') && !line[1..].contains('}'))
        };
        let (end, _) = rest.match_indices('}').find(ends_enum)?;
        Some(&rest[..end])
    })
}
