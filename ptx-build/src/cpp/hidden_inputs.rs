//! What sources ask of the preprocessor that leaves no trace in its output.
//!
//! Only the sources' text shows these. A mention in a comment or a skipped branch counts too,
//! which costs time and never makes a result stale.

use super::{
    find::{contains_any, find_all},
    includes::Lookup,
    lexer::is_word_byte,
    output::HeaderName,
};
use ptx_manifest::decode_text;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

const HAS_INCLUDE: &str = "__has_include";
/// What makes the output depend on the clock, or on files that no line marker names.
const UNTRACEABLE: [&str; 5] = [
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "#embed",
    "__has_embed",
];

/// A file that the preprocessor read.
pub(crate) struct SourceText {
    path: PathBuf,
    text: String,
    mentions_has_include: bool,
    is_traceable: bool,
}

impl SourceText {
    pub(crate) fn new(path: &Path, text: String) -> Self {
        Self {
            path: path.into(),
            mentions_has_include: contains_any(text.as_bytes(), &[HAS_INCLUDE]),
            is_traceable: !contains_any(text.as_bytes(), &UNTRACEABLE),
            text,
        }
    }
}

#[derive(Default)]
pub(crate) struct HiddenInputs {
    /// What `__has_include`, `__has_embed` and `#embed` may have asked about.
    pub(crate) lookups: Vec<Lookup>,
    /// Whether the output may depend on more than the files read and the headers looked for.
    pub(crate) has_more: bool,
}

/// One mention of `__has_include`, or of a macro that stands for it.
enum Use<'a> {
    /// It is only tested for, defined or spoken of.
    NoLookup,
    Literal(HeaderName<'a>),
    /// This macro hands its argument on.
    Forwarded(&'a str),
    /// Macros make up the header's name.
    Computed,
}

impl HiddenInputs {
    pub(crate) fn find(sources: &[Arc<SourceText>]) -> Self {
        let mut found = Self {
            has_more: sources.iter().any(|source| !source.is_traceable),
            ..Self::default()
        };
        for source in sources.iter().filter(|source| !source.is_traceable) {
            let operands = source.text.split("embed").skip(1);
            let headers = operands.filter_map(|rest| {
                HeaderName::parse(rest.trim_start_matches([' ', '\t', '(']).as_bytes())
            });
            found
                .lookups
                .extend(headers.map(|header| Lookup::new(header, &source.path)));
        }
        let mut has_computed_names = false;
        let mut operators = vec![HAS_INCLUDE];
        let mut done = 0;
        while let Some(&operator) = operators.get(done) {
            done += 1;
            for source in sources {
                if operator == HAS_INCLUDE && !source.mentions_has_include {
                    continue;
                }
                for at in find_all(source.text.as_bytes(), operator) {
                    match read_use(&source.text, at, operator) {
                        Use::Literal(header) => {
                            found.lookups.push(Lookup::new(header, &source.path));
                        }
                        Use::Forwarded(name) if !operators.contains(&name) => operators.push(name),
                        Use::Computed => has_computed_names = true,
                        Use::Forwarded(_) | Use::NoLookup => {}
                    }
                }
            }
        }
        if has_computed_names {
            found.has_more = true;
            // A bundle has no preprocessor to ask, so it gets the likely names.
            for source in sources {
                found.lookups.extend(names_in_macros(source));
            }
        }
        found
    }
}

/// The files that inline assembly in this text has the assembler read. An unknown one has no name.
pub(crate) fn assembler_inputs(text: &[u8]) -> Vec<PathBuf> {
    const DIRECTIVE: &str = ".incbin";
    const LONGEST_PATH: usize = 4096;
    let mut files = Vec::new();
    for start in find_all(text, DIRECTIVE).map(|at| at + DIRECTIVE.len()) {
        let rest = decode_text(&text[start..text.len().min(start + LONGEST_PATH)]);
        // Macros build the line from several literals. The name stands between escaped quotes.
        let joined = String::from_iter(rest.replace("\\\"", "\0").split('"').step_by(2));
        let operand = joined.trim_start().strip_prefix('\0').unwrap_or_default();
        files.extend(operand.split('\0').next().map(PathBuf::from));
    }
    // An included file may name others.
    files.extend(contains_any(text, &[".include \\\"", ".include \""]).then(PathBuf::new));
    files
}

fn read_use<'a>(text: &'a str, at: usize, operator: &str) -> Use<'a> {
    let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let before = &text[line_start..at];
    let after = text[at + operator.len()..].trim_start_matches("_next");
    let continues_word = |byte: Option<u8>| byte.is_some_and(is_word_byte);
    if continues_word(before.bytes().last()) || continues_word(after.bytes().next()) {
        return Use::NoLookup;
    }

    let definition = MacroDefinition::parse(before);
    let Some(operand) = skip_blanks(after).strip_prefix('(').map(skip_blanks) else {
        return match definition {
            Some(alias) if !alias.name.is_empty() && alias.body.trim().is_empty() => {
                Use::Forwarded(alias.name)
            }
            _ => Use::NoLookup,
        };
    };
    let word = leading_word(operand);
    let is_whole_operand = skip_blanks(&operand[word.len()..]).starts_with(')');
    match (definition, HeaderName::parse(operand.as_bytes())) {
        (Some(definition), _) if definition.name.is_empty() => Use::NoLookup,
        // In a macro the search starts beside the file that uses it, which is not known here.
        (Some(_), Some(header)) if header.is_quoted => Use::Computed,
        (_, Some(header)) => Use::Literal(header),
        (Some(definition), None) if is_whole_operand && definition.has_only_parameter(word) => {
            Use::Forwarded(definition.name)
        }
        _ => Use::Computed,
    }
}

/// A `#define` line, or the start of one.
struct MacroDefinition<'a> {
    name: &'a str,
    /// All that follows the name, parameters too.
    body: &'a str,
}

impl<'a> MacroDefinition<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let rest = directive.strip_prefix("define")?.trim_start();
        let (name, body) = rest.split_at(leading_word(rest).len());
        Some(Self { name, body })
    }

    fn has_only_parameter(&self, word: &str) -> bool {
        let list = self
            .body
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'));
        match list.map(|(parameters, _)| parameters.trim()) {
            Some("...") => word == "__VA_ARGS__",
            parameters => parameters == Some(word),
        }
    }
}

/// The header names that macros stand for, as in `#define CONFIG "config.h"`.
fn names_in_macros(source: &SourceText) -> impl Iterator<Item = Lookup> {
    let definitions = source.text.lines().filter_map(MacroDefinition::parse);
    definitions
        .filter_map(|definition| HeaderName::parse(definition.body.trim().as_bytes()))
        .filter(|header| header.name.contains(&b'.') && !header.name.contains(&b' '))
        .map(|header| Lookup::new(header, &source.path))
}

fn leading_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word_byte(byte)).count()]
}

/// Passes spaces, and the backslashes that continue a directive on the next line.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t']);
        match text.strip_prefix('\\') {
            Some(rest) => text = rest.trim_start(),
            None => return text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names that are asked about, or nothing if there may be more.
    fn names(text: &str) -> Option<String> {
        let source = SourceText::new("k.cu".as_ref(), text.into());
        let found = HiddenInputs::find(&[Arc::new(source)]);
        let names = found.lookups.iter().map(|lookup| lookup.name.display());
        (!found.has_more).then(|| ptx_manifest::join(names))
    }

    #[test]
    fn names_are_followed_through_macros_that_hand_them_on() {
        let text = "#ifdef __has_include\n# define HAS(x) __has_include(x)\n#else\n\
            # define HAS(x) 0\n# define __has_include(x) 0\n#endif // __has_include\n\
            #define ASK HAS\n\
            #if __has_include_next (<a.h>) && HAS( \\\n \"b.h\") && ASK(<c>) && HASH(y)\n";
        assert_eq!(names(text).unwrap(), "a.h, b.h, c");
    }

    #[test]
    fn embedded_files_are_named_or_known_to_be_unknown() {
        let text = br#"asm(".incbin \"a.bin\"\n" ".incbin " "\"" "b/" "c.bin" "\""); x.include(y);
            asm(R"(.incbin "d.bin")"); asm(".include \"e.s\"");"#;
        assert_eq!(
            assembler_inputs(text),
            ["a.bin", "b/c.bin", "", ""].map(PathBuf::from)
        );

        let source = SourceText::new("k.cu".as_ref(), "#embed \"../t.bin\" limit(4)".into());
        let found = HiddenInputs::find(&[Arc::new(source)]);
        assert_eq!(found.lookups[0].name, Path::new("../t.bin"));
    }

    #[test]
    fn computed_names_and_the_clock_leave_the_list_open() {
        for text in [
            "#if __has_include(CONFIG)",
            "#define HAS(x) __has_include(#x)",
            "#define HAS(x, y) __has_include(y)",
            "#define HAS_A __has_include(\"a.h\")",
            "const char* built = __DATE__;",
        ] {
            assert_eq!(names(text), None, "{text}");
        }
    }
}
