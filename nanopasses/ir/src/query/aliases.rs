//! What memory a name may refer to, and where that memory is consumed.

use super::facts::{fact, variable};
use super::scopes::Scopes;
use crate::language::Language;
use crate::names::Names;
use crate::tree::*;
use crate::types::{Atom, Name};
use arrc_analyses::{Point, aliases, consumption, liveness, ownership};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::ops::Range;

/// Aliasing and consumption in one function. A *root* is a name that allocates memory, or a parameter.
pub struct Aliases {
    facts: ownership::Facts,
    answers: aliases::Aliases,
    /// The points of each statement, and for each name, those of the statement that binds it.
    spans: FxHashMap<Name, Range<Point>>,
    results: Vec<Name>,
    returned: OnceCell<FxHashSet<arrc_analyses::Name>>,
    last_uses: OnceCell<FxHashMap<arrc_analyses::Name, Point>>,
}

struct Recorder<'a, L: Language> {
    names: &'a Names,
    functions: &'a [Function<L>],
    facts: ownership::Facts,
    spans: FxHashMap<Name, Range<Point>>,
}

impl<L: Language> Recorder<'_, L> {
    /// The operand, if it can hold memory.
    fn memory(&self, atom: impl Into<Atom>) -> Option<arrc_analyses::Name> {
        let holds = |name: &Name| self.names.ty(*name).is_array() || self.is_accumulator(*name);
        atom.into().name().filter(holds).map(fact)
    }

    fn is_accumulator(&self, name: Name) -> bool {
        self.names.ty(name).accumulator().is_some()
    }

    fn consume(&mut self, atom: impl Into<Atom>) {
        self.memory(atom).map(|name| self.facts.consumes(name));
    }

    /// Every use of an accumulator consumes it.
    fn uses(&mut self, atom: Atom) {
        match self.memory(atom) {
            Some(name) if self.is_accumulator(variable(name)) => self.facts.consumes(name),
            Some(name) => self.facts.uses(name),
            None => return,
        };
    }

    /// Binds `name` to the memory of the sources, or with none to its own.
    fn bind(&mut self, name: Name, sources: &[Atom]) {
        let Some(bound) = self.memory(name) else {
            return;
        };
        if sources.is_empty() || self.is_accumulator(name) {
            self.facts.fresh(bound);
        } else {
            self.facts.view(
                bound,
                sources.iter().filter_map(|source| source.name()).map(fact),
            );
        }
    }

    fn parameters(&mut self, parameters: &[Name], may_consume: impl Fn(usize) -> bool) {
        for (position, &parameter) in parameters.iter().enumerate() {
            match self.memory(parameter) {
                Some(name) if may_consume(position) || self.is_accumulator(parameter) => {
                    self.facts.fresh(name)
                }
                Some(name) => self.facts.observed(name),
                None => continue,
            };
        }
    }

    fn body(&mut self, block: &Block<L>) {
        block
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
        block.results.iter().for_each(|result| self.uses(*result));
    }

    fn repeated(&mut self, block: &Block<L>) {
        self.facts.open_repeated();
        self.parameters(&block.parameters, |_| false);
        self.body(block);
        self.facts.close_repeated();
    }

    /// Consumes some operands, and then uses the others.
    fn operands(&mut self, expression: &Expression<L>) {
        let arrays = |target: &Target<L>| {
            target
                .arrays
                .iter()
                .map(|&array| Atom::from(array))
                .collect::<Vec<_>>()
        };
        let mut consumed: Vec<Atom> = match expression {
            Expression::Loop { .. } => return,
            Expression::Update { array, .. } => vec![(*array).into()],
            Expression::Call {
                function,
                arguments,
            } => {
                let positions = self
                    .functions
                    .get(function.index())
                    .map_or(&[][..], |callee| &callee.consumes);
                positions
                    .iter()
                    .filter_map(|&position| arguments.get(position).copied())
                    .collect()
            }
            Expression::WithAccumulators { targets, .. } => {
                targets.iter().flat_map(arrays).collect()
            }
            _ => {
                let outputs = expression.as_map().map_or(&[][..], |map| &map.outputs);
                outputs
                    .iter()
                    .flat_map(|output| {
                        if let Output::Write(target) = output {
                            arrays(target)
                        } else {
                            Vec::new()
                        }
                    })
                    .collect()
            }
        };
        consumed.iter().for_each(|&operand| self.consume(operand));
        expression.for_each_operand(&mut |operand| match consumed
            .iter()
            .position(|&other| other == operand)
        {
            Some(position) => drop(consumed.swap_remove(position)),
            None => self.uses(operand),
        });
    }

    fn statement(&mut self, statement: &Statement<L>) {
        let (start, bound) = (self.facts.point(), &statement.names);
        self.operands(&statement.expression);
        match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.bind(bound[0], &[*value]),
            Expression::Trace { values, .. } => bound
                .iter()
                .zip(values)
                .for_each(|(&name, &value)| self.bind(name, &[value])),
            Expression::Index { array, .. }
            | Expression::Transpose { array, .. }
            | Expression::Reshape(array)
            | Expression::Coerce(array) => {
                self.bind(bound[0], &[(*array).into()]);
            }
            Expression::If {
                then, otherwise, ..
            } => {
                self.facts.open_branch();
                for arm in [then, otherwise] {
                    self.facts.open_arm();
                    self.body(arm);
                    self.facts.close_arm();
                }
                self.facts.close_branch();
                for ((&name, &a), &b) in bound.iter().zip(&then.results).zip(&otherwise.results) {
                    self.bind(name, &[a, b]);
                }
                let arrays = bound.iter().filter(|&&name| self.names.ty(name).is_array());
                self.facts
                    .branch_results(&arrays.map(|&name| fact(name)).collect::<Vec<_>>());
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => self.repeat(bound, &body.parameters[form.counters()..], initial, body),
            Expression::Call {
                function,
                arguments,
            } => self.call(bound, &self.functions[function.index()], arguments),
            Expression::WithAccumulators { targets, body } => {
                statement.expression.blocks()[1..]
                    .iter()
                    .for_each(|operator| self.repeated(operator));
                self.parameters(&body.parameters, |_| true);
                self.body(body);
                let (arrays, others) =
                    bound.split_at(targets.iter().map(|target| target.arrays.len()).sum());
                arrays.iter().for_each(|&name| self.bind(name, &[]));
                others
                    .iter()
                    .zip(&body.results[targets.len()..])
                    .for_each(|(&name, &value)| self.bind(name, &[value]));
            }
            other => {
                other
                    .blocks()
                    .into_iter()
                    .for_each(|block| self.repeated(block));
                bound.iter().for_each(|&name| self.bind(name, &[]));
            }
        }
        let span = start..self.facts.point();
        self.spans
            .extend(bound.iter().map(|&name| (name, span.clone())));
    }

    fn repeat(&mut self, bound: &[Name], parameters: &[Name], initial: &[Atom], body: &Block<L>) {
        let pair = |a: Atom, b: Atom| self.memory(a).zip(self.memory(b));
        let entering: Vec<_> = parameters
            .iter()
            .zip(initial)
            .filter_map(|(&parameter, &value)| pair(parameter.into(), value))
            .collect();
        let leaving: Vec<_> = body
            .results
            .iter()
            .zip(bound)
            .filter_map(|(&next, &result)| pair(next, result.into()))
            .collect();
        let open = self.facts.open_loop(&entering);
        body.statements
            .iter()
            .for_each(|statement| self.statement(statement));
        self.facts.close_loop(open, &leaving);
    }

    fn call(&mut self, bound: &[Name], callee: &Function<L>, arguments: &[Atom]) {
        for (&name, result) in bound.iter().zip(&callee.results) {
            let Some(name) = self.memory(name) else {
                continue;
            };
            if callee.kind == FunctionKind::Constant {
                self.facts.observed(name);
            } else {
                let aliased = result
                    .aliases
                    .iter()
                    .filter_map(|&position| self.memory(*arguments.get(position)?));
                let shared = result
                    .shares
                    .iter()
                    .filter_map(|&position| self.memory(*bound.get(position)?));
                let sources: Vec<_> = aliased.chain(shared).collect();
                self.facts.fresh_or_view(name, sources);
            }
        }
    }
}

impl Aliases {
    pub fn of<L: Language>(program: &Program<L>, function: &Function<L>) -> Self {
        Self::record(
            &program.names,
            &program.functions,
            &function.body,
            &[],
            |position| function.consumes.contains(&position),
        )
    }

    /// For a block on its own. Its parameters and free variables count as distinct roots.
    pub fn of_block<L: Language>(
        names: &Names,
        functions: &[Function<L>],
        block: &Block<L>,
    ) -> Self {
        Self::record(
            names,
            functions,
            block,
            Scopes::of(names, block).free(),
            |_| true,
        )
    }

    fn record<L: Language>(
        names: &Names,
        functions: &[Function<L>],
        block: &Block<L>,
        free: &[Name],
        may_consume: impl Fn(usize) -> bool,
    ) -> Self {
        let mut recorder = Recorder {
            names,
            functions,
            facts: ownership::Facts::default(),
            spans: FxHashMap::default(),
        };
        recorder.parameters(free, |_| true);
        recorder.parameters(&block.parameters, may_consume);
        recorder.body(block);
        let answers = aliases::Aliases::of(&recorder.facts);
        let results = block
            .results
            .iter()
            .filter_map(|result| result.name())
            .collect();
        let Recorder { facts, spans, .. } = recorder;
        Self {
            facts,
            answers,
            spans,
            results,
            returned: OnceCell::new(),
            last_uses: OnceCell::new(),
        }
    }

    /// The roots whose memory `name` may refer to, sorted. A scalar has none. They may be as many as the
    /// function's arrays, so a pass that asks about every statement uses one of the other questions.
    pub fn roots(&self, name: Name) -> Vec<Name> {
        self.answers
            .roots(fact(name))
            .into_iter()
            .map(variable)
            .collect()
    }

    /// The least root that both names have.
    pub fn common_root(&self, a: Name, b: Name) -> Option<Name> {
        self.answers.common_root(fact(a), fact(b)).map(variable)
    }

    /// Whether all memory that `name` may refer to was allocated after a point, and may be consumed.
    pub fn is_owned_since(&self, name: Name, start: Point) -> bool {
        self.answers.is_owned_since(fact(name), start)
    }

    pub fn may_alias(&self, a: Name, b: Name) -> bool {
        self.answers.may_alias(fact(a), fact(b))
    }

    /// Whether anything consumes memory that `name` may refer to.
    pub fn is_ever_consumed(&self, name: Name) -> bool {
        self.answers.is_ever_consumed(fact(name))
    }

    /// Whether a result of the function may refer to the same memory as `name`.
    pub fn is_returned(&self, name: Name) -> bool {
        self.returned
            .get_or_init(|| {
                self.answers
                    .overlapping(self.results.iter().copied().map(fact))
            })
            .contains(&fact(name))
    }

    /// Whether the body of a loop consumes this parameter of it.
    pub fn loop_consumes(&self, parameter: Name) -> bool {
        self.answers.loop_consumes(fact(parameter))
    }

    /// The points of the statement that binds `name`. Points follow the order of the text.
    pub fn span(&self, name: Name) -> Option<Range<Point>> {
        self.spans.get(&name).cloned()
    }

    /// Whether memory that `name` may refer to is consumed at one of these points.
    pub fn is_consumed_during(&self, name: Name, points: Range<Point>) -> bool {
        self.answers.is_consumed_during(fact(name), points)
    }

    /// Whether a statement may consume memory that `name` may refer to, at any depth.
    pub fn consumes<L: Language>(&self, statement: &Statement<L>, name: Name) -> bool {
        self.span(statement.key())
            .is_some_and(|span| self.is_consumed_during(name, span))
    }

    /// Whether memory that `name` may refer to is used, under any name, later in the text than `point`.
    pub fn is_used_after(&self, name: Name, point: Point) -> bool {
        let last_uses = self
            .last_uses
            .get_or_init(|| liveness::last_use_of_memory(&self.facts, &self.answers));
        last_uses.get(&fact(name)).is_some_and(|&last| last > point)
    }

    /// The roots from outside a statement that it may consume, at any depth; sorted.
    pub fn consumed_in<L: Language>(&self, statement: &Statement<L>) -> Vec<Name> {
        let Some(span) = self.span(statement.key()) else {
            return Vec::new();
        };
        let all = self.answers.consumptions();
        let within = &all[all.partition_point(|&(at, _)| at < span.start)
            ..all.partition_point(|&(at, _)| at < span.end)];
        let roots = within
            .iter()
            .flat_map(|&(_, name)| self.answers.consumed_roots(name))
            .copied()
            .map(variable);
        let mut roots: Vec<Name> = roots
            .filter(|&root| self.answers.bound_at(fact(root)) < span.start)
            .collect();
        roots.sort_unstable();
        roots.dedup();
        roots
    }

    /// Why `name` may refer to `root`: a chain from one to the other, each a view of the next.
    pub fn chain(&self, name: Name, root: Name) -> Vec<Name> {
        self.answers
            .chain(fact(name), fact(root))
            .into_iter()
            .map(variable)
            .collect()
    }

    pub(crate) fn violations(&self) -> Vec<consumption::Finding> {
        consumption::check(&self.facts, &self.answers)
    }

    /// Each consumption that breaks the rules: a name bound by the statement, and the name that it consumes.
    pub fn forbidden_consumptions(&self) -> Vec<(Name, Name)> {
        let consumption = |finding: consumption::Finding| match finding.fault {
            consumption::Fault::UseAfterConsume {
                consumed_at,
                consumed,
                ..
            } => (consumed_at, consumed),
            _ => (finding.at, finding.name),
        };
        let all = self.violations().into_iter().map(consumption);
        all.filter_map(|(at, name)| Some((self.statement_at(at)?, variable(name))))
            .collect()
    }

    /// A name bound by the innermost statement around a point.
    pub(crate) fn statement_at(&self, point: Point) -> Option<Name> {
        let around = self.spans.iter().filter(|(_, span)| span.contains(&point));
        around
            .max_by_key(|(name, span)| (span.start, std::cmp::Reverse(**name)))
            .map(|(name, _)| *name)
    }
}
