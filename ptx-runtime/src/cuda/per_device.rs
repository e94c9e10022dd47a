//! One value for each device, read without a lock.

use std::sync::OnceLock;

/// A linked list that only grows. A machine has few GPUs, so walking it beats any table.
pub(crate) struct PerDevice<T> {
    head: OnceLock<Box<Node<T>>>,
}

struct Node<T> {
    ordinal: usize,
    value: T,
    rest: PerDevice<T>,
}

impl<T> PerDevice<T> {
    pub(crate) const fn new() -> Self {
        Self {
            head: OnceLock::new(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, ordinal: usize) -> Option<&T> {
        let mut node = self.head.get()?;
        while node.ordinal != ordinal {
            node = node.rest.head.get()?;
        }
        Some(&node.value)
    }

    /// Returns the value that is kept: this one, or that of a thread which came first.
    pub(crate) fn insert(&self, ordinal: usize, value: T) -> &T {
        let mut new_node = Some(Box::new(Node {
            ordinal,
            value,
            rest: Self::new(),
        }));
        let mut list = self;
        loop {
            // Once the new node is linked in, its ordinal matches and ends the walk.
            let node = list
                .head
                .get_or_init(|| new_node.take().expect("a node is linked in once"));
            if node.ordinal == ordinal {
                return &node.value;
            }
            list = &node.rest;
        }
    }
}
