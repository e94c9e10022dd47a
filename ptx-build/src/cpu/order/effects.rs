//! What memory a statement may read and write, with all that it calls.
//!
//! An array or a struct counts as one place. Two of a function's parameters are taken to point to
//! different places.

use super::gimple::{Body, Function, Operand, RESULT, Statement, is_temporary, without_number};
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// What is reached through more pointers than this is all one place.
const MAX_DEPTH: u8 = 3;

/// These put back all that they change, or end the launch.
const WITHOUT_EFFECT: [&str; 3] = ["ptx_cpu::wait", "ptx_cpu::fail", "ptx_cpu::shared<"];

/// Pieces of the names of the C library's and GCC's functions that write through a pointer, each
/// with the positions of those pointers.
const WRITING_BUILT_INS: [(&str, &[usize]); 13] = [
    ("atomic_load", &[]),
    ("compare_exchange", &[0, 1]),
    ("__atomic_", &[0]),
    ("__sync_", &[0]),
    ("memcpy", &[0]),
    ("memmove", &[0]),
    ("memset", &[0]),
    ("strcpy", &[0]),
    ("strncpy", &[0]),
    ("frexp", &[1]),
    ("modf", &[1]),
    ("remquo", &[2]),
    ("sincos", &[1, 2]),
];

/// A variable, or what is reached from its first value through `depth` pointers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place<'a> {
    variable: &'a str,
    depth: u8,
}

type Places<'a> = BTreeSet<Place<'a>>;

impl<'a> Place<'a> {
    fn of(variable: &'a str) -> Self {
        Self { variable, depth: 0 }
    }

    fn deeper(self) -> Self {
        let depth = MAX_DEPTH.min(self.depth + 1);
        Self { depth, ..self }
    }
}

#[derive(Default)]
pub(super) struct Effects<'a> {
    reads: Places<'a>,
    pub(super) writes: Places<'a>,
}

impl Effects<'_> {
    pub(super) fn interfere_with(&self, other: &Self) -> bool {
        !self.writes.is_disjoint(&other.writes)
            || !self.writes.is_disjoint(&other.reads)
            || !self.reads.is_disjoint(&other.writes)
    }
}

/// What callers can see of a function, in terms of its parameters and of global variables.
#[derive(Default)]
struct Summary<'a> {
    parameters: Vec<&'a str>,
    effects: Effects<'a>,
    /// Where the pointers lead that it stores in each place.
    stored: BTreeMap<Place<'a>, Places<'a>>,
    returned: Places<'a>,
}

/// All the functions of a module.
pub(super) struct Program<'p, 'a> {
    functions: &'p [Function<'a>],
    /// Each function by its number, and by its symbol.
    by_name: BTreeMap<&'a str, &'p Function<'a>>,
    summaries: RefCell<BTreeMap<&'a str, Rc<Summary<'a>>>>,
}

impl<'p, 'a> Program<'p, 'a> {
    pub(super) fn new(functions: &'p [Function<'a>]) -> Self {
        let mut by_name = BTreeMap::new();
        for function in functions {
            by_name.insert(function.number, function);
            by_name.insert(function.symbol, function);
        }
        Self {
            functions,
            by_name,
            summaries: RefCell::default(),
        }
    }

    /// Whether it calls `operator=` or its like, whose right operand comes first for nvcc too.
    pub(super) fn is_assignment(&self, call: &Statement<'a>) -> bool {
        let function = call.callee.and_then(|callee| self.function(callee));
        let name = function.map_or("", |function| function.name);
        let operator = name.rsplit_once("operator").map_or("", |(_, rest)| rest);
        let signs = ["", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        operator
            .split_once('=')
            .is_some_and(|(sign, rest)| signs.contains(&sign) && !rest.starts_with('='))
    }

    /// Whether it may write anything but a temporary. This is quicker than to ask what.
    pub(super) fn may_write(&self, statement: &Statement<'a>) -> bool {
        let is_lasting = |operand: &Operand<'a>| {
            operand.is_indirect || operand.base.is_some_and(|name| !is_temporary(name))
        };
        let callees = self.callees(statement);
        let writes = |summary: &Rc<Summary<'a>>| !summary.effects.writes.is_empty();
        statement.target.as_ref().is_some_and(is_lasting)
            || callees.iter().any(writes)
            || (callees.is_empty() && !written_by_built_in(statement).is_empty())
    }

    fn function(&self, callee: &str) -> Option<&'p Function<'a>> {
        let symbol = without_number(callee);
        let number = callee[symbol.len()..].trim_start_matches("D.");
        // The constructor or destructor of a whole object is another name for that of a base.
        let alias = || {
            let marks = ["C1", "D1", "CI1"].into_iter();
            let mut found = marks.flat_map(|mark| symbol.match_indices(mark));
            found.find_map(|(at, mark)| {
                let end = at + mark.len();
                let other = format!("{}2{}", &symbol[..end - 1], &symbol[end..]);
                self.by_name.get(other.as_str())
            })
        };
        self.by_name.get(number).or_else(alias).copied()
    }

    /// The functions with a body that a statement may call.
    fn callees(&self, call: &Statement<'a>) -> Vec<Rc<Summary<'a>>> {
        let Some(callee) = call.callee else {
            return Vec::new();
        };
        if let Some(function) = self.function(callee) {
            return vec![self.summary(function)];
        }
        // A call through a pointer may reach any of the user's functions that has its shape.
        let is_virtual = callee.starts_with("OBJ_TYPE_REF");
        let is_pointer = is_temporary(callee) && !callee.starts_with('.');
        if !is_virtual && !is_pointer {
            return Vec::new();
        }
        let fits = |function: &&Function<'a>| {
            let body = function.body();
            body.parameters.len() == call.operands.len()
                && (body.parameters.first() == Some(&"this")) == is_virtual
                && (call.target.is_none() || returns_a_value(body))
        };
        let users = self.functions.iter().filter(|function| !function.is_ours);
        Vec::from_iter(users.filter(fits).map(|function| self.summary(function)))
    }

    fn summary(&self, function: &'p Function<'a>) -> Rc<Summary<'a>> {
        if let Some(known) = self.summaries.borrow().get(function.number) {
            return known.clone();
        }
        let remember = |summary| self.summaries.borrow_mut().insert(function.number, summary);
        // A function that calls itself finds this.
        remember(Rc::default());
        let mut summary = Summary::default();
        if WITHOUT_EFFECT
            .iter()
            .any(|name| function.name.starts_with(name))
        {
            // Each `__shared__` declaration has a function of its own, which stands for its memory.
            summary.returned.insert(Place::of(function.symbol).deeper());
        } else {
            summary = Memory::of(self, function).summarise();
        }
        let summary = Rc::new(summary);
        remember(summary.clone());
        summary
    }
}

fn returns_a_value(body: &Body<'_>) -> bool {
    let mut targets = body.statements.iter().flat_map(|line| &line.target);
    targets.any(|target| target.base == Some(RESULT))
}

/// The positions of the arguments through which a function without a body writes.
fn written_by_built_in(call: &Statement<'_>) -> &'static [usize] {
    let callee = call.callee.unwrap_or_default();
    let known = WRITING_BUILT_INS
        .iter()
        .find(|(name, _)| callee.contains(name));
    known.map_or(&[], |(_, positions)| positions)
}

/// Where the pointers of one function may lead, at any time.
pub(super) struct Memory<'p, 'a> {
    program: &'p Program<'p, 'a>,
    body: &'p Body<'a>,
    stored: BTreeMap<Place<'a>, Places<'a>>,
}

impl<'p, 'a> Memory<'p, 'a> {
    pub(super) fn of(program: &'p Program<'p, 'a>, function: &'p Function<'a>) -> Self {
        let mut memory = Self {
            program,
            body: function.body(),
            stored: BTreeMap::new(),
        };
        loop {
            let known = memory.pointer_count();
            for statement in &function.body().statements {
                memory.follow(statement);
            }
            if memory.pointer_count() == known {
                return memory;
            }
        }
    }

    pub(super) fn effects(&self, statements: &[Statement<'a>]) -> Effects<'a> {
        let mut effects = Effects::default();
        for statement in statements {
            if let Some(target) = &statement.target {
                effects.writes.extend(self.named(target));
            }
            for operand in &statement.operands {
                effects.reads.extend(self.reads(operand));
            }
            let callees = self.program.callees(statement);
            for callee in &callees {
                let here = |places| self.translate(places, callee, statement);
                effects.reads.extend(here(&callee.effects.reads));
                effects.writes.extend(here(&callee.effects.writes));
            }
            if statement.callee.is_some() && callees.is_empty() {
                for (position, argument) in statement.operands.iter().enumerate() {
                    match written_by_built_in(statement).contains(&position) {
                        true => effects.writes.extend(self.value(argument)),
                        false => effects.reads.extend(self.value(argument)),
                    }
                }
            }
        }
        // Only the expression that a temporary serves can see it.
        let is_lasting = |place: &Place<'a>| place.depth > 0 || !is_temporary(place.variable);
        effects.writes.retain(is_lasting);
        effects
    }

    pub(super) fn reads(&self, operand: &Operand<'a>) -> Places<'a> {
        let mut reads = Places::from_iter(operand.others.iter().copied().map(Place::of));
        if operand.is_indirect {
            reads.extend(operand.base.map(Place::of));
        }
        if !operand.is_address {
            reads.extend(self.named(operand));
        }
        reads
    }

    fn pointer_count(&self) -> usize {
        self.stored.values().map(BTreeSet::len).sum()
    }

    /// Notes the pointers that a statement may store.
    fn follow(&mut self, statement: &Statement<'a>) {
        let mut value = Places::new();
        for callee in self.program.callees(statement) {
            value.extend(self.translate(&callee.returned, &callee, statement));
            for (&place, pointers) in &callee.stored {
                let places = self.translate(&[place].into(), &callee, statement);
                self.store(places, &self.translate(pointers, &callee, statement));
            }
        }
        let Some(target) = &statement.target else {
            return;
        };
        if statement.callee.is_none() {
            value.extend(statement.operands.iter().flat_map(|it| self.value(it)));
        } else if let Some(name) = target.base.filter(|name| self.is_local(name)) {
            // The result may also point to new memory.
            value.insert(Place::of(name).deeper());
        }
        self.store(self.named(target), &value);
    }

    fn store(&mut self, places: Places<'a>, pointers: &Places<'a>) {
        for place in places.into_iter().filter(|_| !pointers.is_empty()) {
            self.stored.entry(place).or_default().extend(pointers);
        }
    }

    fn named(&self, operand: &Operand<'a>) -> Places<'a> {
        let base = Places::from_iter(operand.base.map(Place::of));
        match operand.is_indirect {
            true => self.pointees(&base),
            false => base,
        }
    }

    /// Where an operand may point.
    fn value(&self, operand: &Operand<'a>) -> Places<'a> {
        match operand.is_address {
            true => self.named(operand),
            false => self.pointees(&self.named(operand)),
        }
    }

    fn pointees(&self, places: &Places<'a>) -> Places<'a> {
        let mut pointees = Places::new();
        for place in places {
            pointees.extend(self.stored.get(place).into_iter().flatten());
            if place.variable == RESULT || !self.is_local(place.variable) {
                pointees.insert(place.deeper());
            }
        }
        pointees
    }

    fn is_local(&self, variable: &str) -> bool {
        let is_shared_memory = variable.starts_with("_Z");
        self.body.locals.contains(variable) || (is_temporary(variable) && !is_shared_memory)
    }

    /// What the places of a callee's summary are to the function that makes this call.
    fn translate(
        &self,
        places: &Places<'a>,
        callee: &Summary<'a>,
        call: &Statement<'a>,
    ) -> Places<'a> {
        let mut translated = Places::new();
        for &place in places {
            let name = without_number(place.variable);
            let position = callee.parameters.iter().position(|known| *known == name);
            let Some(argument) = position.and_then(|at| call.operands.get(at)) else {
                translated.insert(place);
                continue;
            };
            let mut reached = self.value(argument);
            for _ in 1..place.depth {
                reached = self.pointees(&reached);
            }
            translated.extend(reached);
        }
        translated
    }

    fn summarise(self) -> Summary<'a> {
        let parameters = &self.body.parameters;
        let is_visible = |place: &Place<'a>| {
            let is_copy = place.depth == 0 && parameters.contains(&without_number(place.variable));
            !is_copy && !self.is_local(place.variable)
        };
        let visible = |places: &Places<'a>| places.iter().copied().filter(is_visible).collect();

        let effects = self.effects(&self.body.statements);
        // A large result is built behind a pointer.
        let result = Place::of(RESULT);
        let stored = self.stored.iter().filter(|(place, _)| is_visible(place));
        Summary {
            parameters: parameters.clone(),
            effects: Effects {
                reads: visible(&effects.reads),
                writes: visible(&effects.writes),
            },
            stored: stored.map(|(&place, to)| (place, visible(to))).collect(),
            returned: visible(&self.pointees(&[result, result.deeper()].into())),
        }
    }
}
