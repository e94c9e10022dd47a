//! Where the values of one function come from, and what they are used for.

use super::syntax::{Instruction, Operand, items, split_type};
use std::collections::{HashMap, HashSet};

pub(super) struct Flow<'a> {
    pub(super) definitions: HashMap<&'a str, Instruction<'a>>,
    /// The values that any instruction takes.
    pub(super) used: HashSet<&'a str>,
    /// Those on which a branch depends, or may depend in the caller.
    pub(super) steering: HashSet<&'a str>,
}

impl<'a> Flow<'a> {
    pub(super) fn of(body: &[Instruction<'a>]) -> Self {
        let definitions = HashMap::from_iter(body.iter().map(|it| (it.name, *it)));
        let used = body.iter().flat_map(|it| it.uses()).collect();
        let is_branch = |it: &&Instruction<'_>| matches!(it.opcode, "br" | "switch" | "ret");
        let mut waiting = Vec::from_iter(body.iter().filter(is_branch).flat_map(|it| it.uses()));
        let mut steering = HashSet::new();
        while let Some(value) = waiting.pop() {
            if let Some(definition) = definitions.get(value)
                && steering.insert(value)
                && definition.opcode != "load"
                // This is the loop with which our headers make an atomic operation.
                && !(definition.opcode == "cmpxchg" && definition.rest.starts_with("weak "))
            {
                waiting.extend(definition.uses());
            }
        }
        Self {
            definitions,
            used,
            steering,
        }
    }

    /// The pointer that an address was computed from.
    ///
    /// That is the same for each turn of a loop that steps through an array. Where branches choose
    /// among several, it is the one that they chose.
    pub(super) fn base(&self, address: Operand<'a>) -> Operand<'a> {
        let chosen = self.before_offsets(address);
        let mut sources = Vec::new();
        let mut visited = HashSet::new();
        let mut waiting = vec![chosen];
        while let Some(pointer) = waiting.pop() {
            let pointer = self.before_offsets(pointer);
            if !visited.insert(pointer.value) {
                continue;
            }
            match self.definitions.get(pointer.value) {
                Some(phi) if phi.opcode == "phi" => {
                    let (ty, incoming) = split_type(phi.rest);
                    let pairs = items(incoming).into_iter();
                    let values = pairs.filter_map(|pair| Some(items(pair.strip_prefix('[')?)[0]));
                    waiting.extend(values.map(|value| Operand { ty, value }));
                }
                Some(select) if select.opcode == "select" => {
                    let choices = items(select.rest).into_iter().skip(1).take(2);
                    waiting.extend(choices.map(Operand::of));
                }
                _ => sources.push(pointer),
            }
        }
        match sources[..] {
            [only] => only,
            _ => chosen,
        }
    }

    fn before_offsets(&self, mut pointer: Operand<'a>) -> Operand<'a> {
        while let Some(definition) = self.definitions.get(pointer.value) {
            let source = match definition.opcode {
                "getelementptr" => items(definition.rest).get(1).copied(),
                "bitcast" => definition.rest.rsplit_once(" to ").map(|(from, _)| from),
                _ => None,
            };
            match source {
                Some(source) => pointer = Operand::of(source),
                None => break,
            }
        }
        pointer
    }
}
