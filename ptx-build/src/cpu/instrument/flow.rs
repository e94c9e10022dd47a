//! Where the values of one function come from, and what they are used for.

use super::{
    ATOMIC_MARK,
    lines::{Lines, Place},
    syntax::{Instruction, Operand, items, split_type},
};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub(super) struct Flow<'a> {
    pub(super) definitions: HashMap<&'a str, Instruction<'a>>,
    /// The values that any instruction takes.
    pub(super) used: HashSet<&'a str>,
    /// Those that are not merely copied to memory.
    pub(super) computed: HashSet<&'a str>,
    /// Those on which a branch of the user's depends, or may depend in the caller.
    pub(super) steering: HashSet<&'a str>,
    /// Where the volatile loads are that decide whether a loop goes on.
    waits: Vec<Place<'a>>,
    /// For each variable, the marks of its atomic operations and their places.
    atomics: HashMap<&'a str, Vec<(Instruction<'a>, Place<'a>)>>,
}

impl<'a> Flow<'a> {
    pub(super) fn of(body: &[Instruction<'a>], lines: &Lines<'a>) -> Self {
        let mut flow = Self {
            definitions: HashMap::from_iter(body.iter().map(|it| (it.name, *it))),
            used: body.iter().flat_map(|it| it.uses()).collect(),
            ..Self::default()
        };
        let copies = |it: &Instruction<'_>| matches!(it.opcode, "store" | "phi" | "select");
        flow.computed = flow.sources(body.iter().filter(|it| !copies(it)));
        flow.steering = flow.sources(body.iter().filter(|it| {
            matches!(it.opcode, "br" | "switch" | "ret") && !lines.is_from_library(it.rest)
        }));
        let conditions = flow.sources(body.iter().filter(|it| it.rest.contains("!llvm.loop")));
        let waits = body
            .iter()
            .filter(|it| it.rest.starts_with("volatile ") && conditions.contains(it.name));
        flow.waits = waits.filter_map(|it| lines.place(it.rest)).collect();
        for it in body.iter().filter(|it| it.opcode == "call") {
            if let Some((ATOMIC_MARK, arguments)) = it.callee() {
                let variable = flow.variable(items(arguments)[0]);
                let place = lines.place(it.rest).unwrap_or_default();
                flow.atomics.entry(variable).or_default().push((*it, place));
            }
        }
        flow
    }

    /// The values that these instructions depend on, back to those that are loaded.
    fn sources<'i>(&self, users: impl Iterator<Item = &'i Instruction<'a>>) -> HashSet<&'a str>
    where
        'a: 'i,
    {
        let mut waiting = Vec::from_iter(users.flat_map(|it| it.uses()));
        let mut sources = HashSet::new();
        while let Some(value) = waiting.pop() {
            if let Some(definition) = self.definitions.get(value)
                && sources.insert(value)
                && definition.opcode != "load"
                // This is the loop with which our headers make an atomic operation.
                && !definition.rest.starts_with("weak ")
            {
                waiting.extend(definition.uses());
            }
        }
        sources
    }

    /// Whether an atomic operation on the same variable follows a load, in the code or the source.
    pub(super) fn has_atomic_after(
        &self,
        load: Instruction<'a>,
        pointer: &'a str,
        at: Place<'_>,
    ) -> bool {
        let mut atomics = self
            .atomics
            .get(self.variable(pointer))
            .into_iter()
            .flatten();
        atomics.any(|(mark, place)| {
            mark.rest.as_ptr() > load.rest.as_ptr()
                || (place.line, place.column) > (at.line, at.column)
        })
    }

    /// Whether a volatile load is of an element that a variable picks, and ends no loop.
    pub(super) fn only_compares(&self, pointer: &'a str, at: Place<'_>) -> bool {
        let definition = self.definitions.get(Operand::of(pointer).value);
        let picks = |it: &Instruction<'_>| {
            items(it.rest)
                .iter()
                .skip(2)
                .any(|index| index.contains('%'))
        };
        definition.is_some_and(|it| it.opcode == "getelementptr" && picks(it))
            && !self.waits.contains(&at)
    }

    /// A text that is the same for all pointers into one variable, however often they are loaded.
    fn variable(&self, pointer: &'a str) -> &'a str {
        let base = self.base(Operand::of(pointer)).value;
        match self.definitions.get(base) {
            Some(it) if it.opcode == "load" => self.variable(items(it.rest)[1]),
            Some(it) if it.opcode == "call" => it.callee().map_or(base, |(_, list)| items(list)[0]),
            _ => base,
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
