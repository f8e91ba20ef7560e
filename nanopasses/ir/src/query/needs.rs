//! Which names the results of a block depend on, result by result.

use super::facts::{running, running_key, value};
use crate::language::Language;
use crate::names::Names;
use crate::tree::*;
use crate::types::{Atom, Name};
use arrc_analyses::{Name as Node, liveness};
use rustc_hash::FxHashSet;

/// The names that must be computed. A branch, loop or map may be needed for only some of its results.
pub struct Needs {
    needed: FxHashSet<Node>,
}

struct Extractor<'a> {
    names: &'a Names,
    requires: Vec<(Node, Node)>,
    wanted: Vec<Node>,
    enclosing: Vec<Name>,
}

impl Extractor<'_> {
    fn require<A: Into<Atom> + Copy>(&mut self, node: Node, operands: &[A]) {
        self.requires.extend(
            operands
                .iter()
                .filter_map(|&operand| operand.into().name())
                .map(|name| (node, value(name))),
        );
    }

    fn sizes(&mut self, binders: &[Name]) {
        for &binder in binders {
            self.names
                .ty(binder)
                .for_each_size(&mut |size| self.require(value(binder), &[size]));
        }
    }

    /// Each component of a monoid is needed with its result, and with any other that reads it.
    fn monoid<L: Language>(&mut self, results: &[Name], monoid: &Monoid<L>) {
        for (position, &result) in results.iter().enumerate() {
            self.require(
                value(result),
                &[monoid.neutral[position], monoid.operator.results[position]],
            );
            for side in [position, results.len() + position] {
                self.require(value(monoid.operator.parameters[side]), &[result]);
            }
        }
    }

    fn map<L: Language>(&mut self, bound: &[Name], map: &Map<L>) {
        let mut lent = map.accumulators().iter();
        for (output, taken, given) in map.shares() {
            let (results, names) = (&map.body.results[taken], &bound[given]);
            let (indices, values) = results.split_at(results.len() - names.len());
            for (position, &name) in names.iter().enumerate() {
                self.require(value(name), indices);
                self.require(value(name), &[values[position]]);
                match output {
                    Output::Write(target) => self.require(value(name), &[target.arrays[position]]),
                    Output::Accumulator(accumulator) => {
                        self.require(value(name), &[*accumulator]);
                        lent.next()
                            .into_iter()
                            .for_each(|&parameter| self.require(value(parameter), &[name]));
                    }
                    _ => {}
                }
            }
            output
                .monoid()
                .into_iter()
                .for_each(|monoid| self.monoid(names, monoid));
        }
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) {
        let (run, bound) = (running(statement), &statement.names);
        self.requires
            .extend(bound.iter().map(|&name| (value(name), run)));
        self.require(run, &statement.guards);
        self.sizes(bound);
        self.enclosing.push(statement.key());
        match &statement.expression {
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                self.require(run, &[*condition]);
                for ((&name, &a), &b) in bound.iter().zip(&then.results).zip(&otherwise.results) {
                    self.require(value(name), &[a, b]);
                }
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                match *form {
                    LoopForm::For(count) => self.require(run, &[count]),
                    LoopForm::While => self.require(run, &body.parameters[..1]),
                }
                for (position, &parameter) in body.parameters[form.counters()..].iter().enumerate()
                {
                    self.require(value(bound[position]), &[parameter]);
                    self.require(
                        value(parameter),
                        &[
                            bound[position].into(),
                            initial[position],
                            body.results[position],
                        ],
                    );
                }
            }
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
                self.require(run, &map.space);
                self.map(bound, map);
            }
            Expression::WithAccumulators { targets, body } => {
                let mut rest = &bound[..];
                for ((target, &parameter), &result) in
                    targets.iter().zip(&body.parameters).zip(&body.results)
                {
                    let (arrays, later) = rest.split_at(target.arrays.len());
                    arrays
                        .iter()
                        .for_each(|&name| self.require(value(name), &[parameter.into(), result]));
                    self.require(value(parameter), arrays);
                    self.require(value(parameter), &target.arrays);
                    target
                        .combine
                        .iter()
                        .for_each(|monoid| self.monoid(arrays, monoid));
                    rest = later;
                }
                rest.iter()
                    .zip(&body.results[targets.len()..])
                    .for_each(|(&name, &result)| self.require(value(name), &[result]));
            }
            other => {
                if bound.len() > 1 {
                    self.require(run, bound);
                }
                other.for_each_operand(&mut |operand| self.require(run, &[operand]));
                for block in other.blocks() {
                    self.require(run, &block.parameters);
                    self.require(run, &block.results);
                }
                // A trace is wanted for its effect, so everything around it must run.
                if let Expression::Trace { .. } = other {
                    self.wanted
                        .extend(self.enclosing.iter().copied().map(value));
                }
            }
        }
        statement
            .expression
            .blocks()
            .into_iter()
            .for_each(|block| self.block(block));
        self.enclosing.pop();
    }

    fn block<L: Language>(&mut self, block: &Block<L>) {
        self.sizes(&block.parameters);
        block
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
    }
}

impl Needs {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        Self::of_names(
            names,
            block,
            block.results.iter().filter_map(|result| result.name()),
        )
    }

    /// For names that the block binds, in place of its results.
    pub fn of_names<L: Language>(
        names: &Names,
        block: &Block<L>,
        wanted: impl IntoIterator<Item = Name>,
    ) -> Self {
        let wanted = wanted.into_iter().map(value).collect();
        let mut extractor = Extractor {
            names,
            requires: Vec::new(),
            wanted,
            enclosing: Vec::new(),
        };
        extractor.block(block);
        Self {
            needed: liveness::needed(extractor.wanted, extractor.requires),
        }
    }

    /// Whether any result is needed of the statement that has this [key](Statement::key).
    pub fn runs(&self, key: Name) -> bool {
        self.needed.contains(&running_key(key))
    }

    pub fn is_needed(&self, name: Name) -> bool {
        self.needed.contains(&value(name))
    }
}
