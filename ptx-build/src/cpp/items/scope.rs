//! The namespaces and linkage blocks around an item.

/// The blocks that are open at some place in a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope<'a> {
    /// The outermost block comes first.
    blocks: Vec<Block<'a>>,
}

/// A pair of braces whose contents are top-level items too.
#[derive(Clone, Debug)]
pub(super) enum Block<'a> {
    /// `namespace a::b { … }` has two names, and an unnamed namespace has none.
    Namespace { names: Vec<&'a str> },
    /// `extern "C" { … }` or `extern "C++" { … }`.
    Linkage { is_c: bool },
}

impl<'a> Scope<'a> {
    /// Whether the innermost linkage block is `extern "C"`.
    pub(crate) fn has_c_linkage(&self) -> bool {
        let innermost = self.blocks.iter().rev().find_map(|block| match block {
            Block::Linkage { is_c } => Some(*is_c),
            Block::Namespace { .. } => None,
        });
        innermost.unwrap_or(false)
    }

    /// How code outside all blocks refers to `name` in this scope, such as `a::b::name`.
    pub(crate) fn qualify(&self, name: &str) -> String {
        let mut path = Vec::new();
        for block in &self.blocks {
            if let Block::Namespace { names } = block {
                path.extend_from_slice(names);
            }
        }
        path.push(name);
        path.join("::")
    }

    pub(super) fn enter(&mut self, block: Block<'a>) {
        self.blocks.push(block);
    }

    pub(super) fn leave(&mut self) {
        self.blocks.pop();
    }
}
