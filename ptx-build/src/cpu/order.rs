//! Finds the calls whose result may depend on the order in which their arguments are evaluated.
//!
//! nvcc and Clang start from the left. GCC starts from the right on x86, reads a plain variable
//! only when it makes the call, and has no option to change either. But it can write out each
//! function as simple statements, in the order that it has chosen. A call is reported if one of its
//! arguments comes too early there, and writes what the other one uses or uses what that one writes.

mod effects;
mod gimple;
#[cfg(test)]
mod tests;

use effects::{Memory, Program};
use gimple::{Function, Statement, is_temporary};
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

/// Makes GCC write its statements to the file whose name follows.
///
/// This is the first pass that runs for each function and prints its symbol.
pub(super) const DUMP_OPTION: &str = "-fdump-tree-omplower-lineno-asmname-uid=";

/// The place of each such call, as `file(line)`. There is no answer if the text has no functions.
pub(super) fn doubtful_calls(dump: &str) -> Option<BTreeSet<String>> {
    let functions = gimple::functions(dump);
    if functions.is_empty() {
        return None;
    }
    let program = Program::new(&functions);
    let mut places = BTreeSet::new();
    for function in functions.iter().filter(|function| !function.is_ours) {
        let mut search = Search::new(&program, function);
        for (at, statement) in function.body().statements.iter().enumerate() {
            if search.is_doubtful(at) {
                places.insert(statement.place(function));
            }
        }
    }
    Some(places)
}

/// The search in one function. Positions count its statements.
struct Search<'p, 'a> {
    program: &'p Program<'p, 'a>,
    function: &'p Function<'a>,
    statements: &'p [Statement<'a>],
    /// The positions at which each temporary and each label occurs.
    mentions: BTreeMap<&'a str, Vec<usize>>,
    /// Few functions have an argument that writes anything, and only those need this.
    memory: Option<Memory<'p, 'a>>,
}

impl<'p, 'a> Search<'p, 'a> {
    fn new(program: &'p Program<'p, 'a>, function: &'p Function<'a>) -> Self {
        let statements = &function.body().statements;
        let mut mentions = BTreeMap::<_, Vec<_>>::new();
        for (at, statement) in statements.iter().enumerate() {
            for &name in &statement.temporaries {
                mentions.entry(name).or_default().push(at);
            }
        }
        Self {
            program,
            function,
            statements,
            mentions,
            memory: None,
        }
    }

    fn is_doubtful(&mut self, at: usize) -> bool {
        let call = &self.statements[at];
        let arguments = &call.operands;
        if call.callee.is_none() || arguments.len() < 2 || self.program.is_assignment(call) {
            return false;
        }
        let stretches = Vec::from_iter(
            arguments
                .iter()
                .map(|argument| self.evaluation(argument.variables(), at)),
        );
        let mut evaluated = stretches.iter().flat_map(|at| &self.statements[at.clone()]);
        if !evaluated.any(|statement| self.program.may_write(statement)) {
            return false;
        }

        let memory = self
            .memory
            .get_or_insert_with(|| Memory::of(self.program, self.function));
        let effects = Vec::from_iter(
            stretches
                .iter()
                .map(|stretch| memory.effects(&self.statements[stretch.clone()])),
        );
        for (left, argument) in arguments.iter().enumerate() {
            let read_by_the_call = memory.reads(argument);
            for right in left + 1..arguments.len() {
                let is_reversed = stretches[right].end <= stretches[left].start;
                if (is_reversed && effects[left].interfere_with(&effects[right]))
                    || !effects[right].writes.is_disjoint(&read_by_the_call)
                {
                    return true;
                }
            }
        }
        false
    }

    /// The statements that evaluate an argument, which has these variables, of the call at `call`.
    ///
    /// A temporary serves one expression, so they are those that temporaries link to the argument.
    fn evaluation(&self, variables: impl Iterator<Item = &'a str>, call: usize) -> Range<usize> {
        let mut waiting = Vec::from_iter(variables.filter(|name| is_temporary(name)));
        let mut followed = BTreeSet::new();
        let mut stretch = call..call;
        while let Some(name) = waiting.pop() {
            if !followed.insert(name) {
                continue;
            }
            let positions = self.mentions.get(name).into_iter().flatten();
            for &at in positions.take_while(|&&at| at < call) {
                if stretch.is_empty() {
                    stretch = at..at;
                }
                // All that lies between belongs to it too, and leads by its labels to conditions.
                for added in (at..stretch.start).chain(stretch.end..at + 1) {
                    waiting.extend(&self.statements[added].temporaries);
                }
                stretch = stretch.start.min(at)..stretch.end.max(at + 1);
            }
        }
        stretch
    }
}
