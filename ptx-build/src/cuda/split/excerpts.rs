//! Makes the parts of one preprocessed text.

use super::partition::{Heaviness, partition};
use crate::{
    cpp::{
        Jump, WholeText,
        lexer::{Lexer, Token},
    },
    cuda::{job::ModuleJob, preprocess::Preprocessed},
    error::{Error, Result},
};
use ptx_toolkit::{Hasher, Key, stored};
use std::ops::Range;

/// A part as the cache holds it. Its text is made again when the front end needs it.
struct Recipe {
    cuts: Vec<Range<usize>>,
    jumps: Vec<Jump>,
    text_key: Key,
    weight: u64,
}

stored!(Recipe {
    cuts,
    jumps,
    text_key,
    weight
});

/// Whether the text is worth splitting, and how.
pub(super) fn heaviness_of(job: &ModuleJob<'_>, whole: &Preprocessed<'_>) -> Result<Heaviness> {
    let key = key_for("heaviness", whole).finish();
    job.context.cache.get_or_make(key, || {
        let text = whole.text(job)?;
        Ok(Heaviness::of(&users_tokens(&text, whole)))
    })
}

/// Every part in order, even those without kernels.
pub(super) fn parts_of<'a>(
    job: &ModuleJob<'_>,
    whole: &Preprocessed<'a>,
    heavy_kernels: &[String],
) -> Result<Vec<Preprocessed<'a>>> {
    let key = key_for("parts", whole).add_all(heavy_kernels).finish();
    let recipes: Vec<Recipe> = job.context.cache.get_or_make(key, || {
        let text = whole.text(job)?;
        Ok::<_, Error>(recipes(&text, &users_tokens(&text, whole), heavy_kernels))
    })?;
    let part = |recipe: Recipe| {
        let mut part = whole.excerpt(recipe.cuts);
        part.output.text_key = recipe.text_key;
        part.output.lines = whole.output.lines.after(recipe.jumps);
        part.output.summary.weight = recipe.weight;
        part
    };
    let mut parts = Vec::from_iter(recipes.into_iter().map(part));
    for later in parts.iter_mut().skip(1) {
        later.output.summary.instances.clear();
        later.output.summary.mentions.clear();
    }
    Ok(parts)
}

fn key_for(purpose: &str, whole: &Preprocessed<'_>) -> Hasher {
    let spans = &whole.output.summary.users_spans;
    Key::for_purpose(purpose)
        .add(whole.output.text_key)
        .add(format!("{spans:?}"))
}

/// The tokens that may be cut, each with its offset in `text`. Without any, all is in the first part.
fn users_tokens<'t>(text: &'t [u8], whole: &Preprocessed<'_>) -> Vec<Token<'t>> {
    let mut tokens = Vec::new();
    for span in &whole.output.summary.users_spans {
        // Decoding would move the offsets, so nothing is cut beside a string in another encoding.
        let Ok(span_text) = str::from_utf8(&text[span.clone()]) else {
            return Vec::new();
        };
        for mut token in Lexer::new(span_text) {
            token.at += span.start;
            tokens.push(token);
        }
    }
    tokens
}

fn recipes(text: &[u8], tokens: &[Token<'_>], heavy_kernels: &[String]) -> Vec<Recipe> {
    let whole = WholeText::new(text);
    let bytes_of = |range: &Range<usize>| {
        let last = &tokens[range.end - 1];
        tokens[range.start].at..last.at + last.text.len()
    };
    let mut recipes = Vec::new();
    for plan in partition(tokens, heavy_kernels) {
        let cuts = Vec::from_iter(plan.left_out.iter().map(bytes_of));
        let excerpt = whole.excerpt(&cuts);
        recipes.push(Recipe {
            cuts,
            jumps: excerpt.jumps,
            text_key: Key::of(excerpt.text),
            weight: plan.weight,
        });
    }
    recipes
}
