//! Which arrays a thread may read from a buffer that it is about to overwrite.

use super::{aliases::Aliases, facts::fact};
use crate::language::Language;
use crate::names::Names;
use crate::tree::*;
use crate::types::{Atom, Name, atoms};
use arrc_analyses::{Table, buffers::Facts};

pub struct Buffers(Table<arrc_analyses::Name, arrc_analyses::Name>);

struct Extractor<'a> {
    names: &'a Names,
    aliases: &'a Aliases,
    facts: Facts,
}

impl Extractor<'_> {
    fn array(&self, value: impl Into<Atom>) -> Option<arrc_analyses::Name> {
        value
            .into()
            .name()
            .filter(|&name| self.names.ty(name).is_array())
            .map(fact)
    }

    fn buffers(&mut self, parameters: &[Name]) {
        let arrays = parameters
            .iter()
            .filter(|&&name| self.names.ty(name).is_array());
        self.facts.buffer.extend(arrays.map(|&name| (fact(name),)));
    }

    fn read_from(&mut self, from: impl Into<Atom>, to: Name) {
        self.facts
            .read_from
            .extend(self.array(from).zip(self.array(to)));
    }

    /// Each name may be the array at its position in `from`.
    fn same<A: Into<Atom> + Copy>(&mut self, from: &[A], to: &[Name]) {
        for (&from, &to) in from.iter().zip(to) {
            self.read_from(from, to);
        }
    }

    /// A copy is put off unless it is overwritten.
    fn copy(&mut self, from: impl Into<Atom>, to: Name) {
        if !self.aliases.is_ever_consumed(to) {
            self.read_from(from, to);
        }
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) {
        let (bound, name) = (&statement.names[..], statement.key());
        match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.same(&[*value], bound),
            Expression::Trace { values, .. } => self.same(values, bound),
            Expression::Index { array, .. }
            | Expression::Transpose { array, .. }
            | Expression::Coerce(array)
            | Expression::Reshape(array)
            | Expression::Update { array, .. } => self.same(&[*array], bound),
            Expression::Copy(array) => self.copy(*array, name),
            Expression::Replicate(value) => self.copy(*value, name),
            Expression::If {
                then, otherwise, ..
            } => [then, otherwise]
                .into_iter()
                .for_each(|arm| self.same(&arm.results, bound)),
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let carried = &body.parameters[form.counters()..];
                self.buffers(carried);
                for (position, &parameter) in carried.iter().enumerate() {
                    // A loop that only reads a parameter keeps it in a buffer of its own, which nothing
                    // overwrites once the loop has ended.
                    if self.aliases.loop_consumes(parameter) {
                        self.read_from(initial[position], parameter);
                        self.read_from(initial[position], bound[position]);
                    }
                }
            }
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
                for (output, _, given) in map.shares() {
                    if let Output::Write(target) = output {
                        self.same(&target.arrays, &bound[given]);
                    }
                }
                self.operators(statement);
            }
            Expression::WithAccumulators { targets, body } => {
                let arrays = targets.iter().flat_map(|target| atoms(&target.arrays));
                self.same(
                    &arrays
                        .chain(body.results[targets.len()..].iter().copied())
                        .collect::<Vec<_>>(),
                    bound,
                );
                self.operators(statement);
            }
            // The rest give scalars or arrays of their own, or are in no kernel.
            _ => {}
        }
    }

    fn operators<L: Language>(&mut self, statement: &Statement<L>) {
        statement.expression.blocks()[1..]
            .iter()
            .for_each(|operator| self.buffers(&operator.parameters));
    }
}

impl Buffers {
    /// `aliases` covers the block.
    pub fn of<L: Language>(names: &Names, block: &Block<L>, aliases: &Aliases) -> Self {
        let mut extractor = Extractor {
            names,
            aliases,
            facts: Facts::default(),
        };
        block.for_each_statement(&mut |statement| extractor.statement(statement));
        Self(extractor.facts.solve())
    }

    /// Whether a thread may read the value from the buffer of this parameter of a loop or an operator.
    pub fn may_lie_in(&self, value: Atom, parameter: Name) -> bool {
        value
            .name()
            .is_some_and(|name| self.0.get(fact(name)).contains(&fact(parameter)))
    }
}
