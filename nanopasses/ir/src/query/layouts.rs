//! How arrays lie in memory, and which names hold an array's memory after it.

use super::facts::fact;
use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Dimension, Expression, Launch, Output, Statement};
use crate::types::{Atom, Name, atoms};
use arrc_analyses::layout::{self, Facts};
use rustc_hash::FxHashSet;

struct Extractor<'a> {
    names: &'a Names,
    facts: Facts,
}

/// Whether a slice takes consecutive elements: single positions, then one range, then whole dimensions.
fn is_consecutive(slice: &[Dimension], shape: &[Atom]) -> bool {
    let mut ranges = slice
        .iter()
        .zip(shape)
        .skip_while(|(taken, _)| matches!(taken, Dimension::At(_)));
    ranges.next().is_none_or(
        |(first, _)| matches!(first, Dimension::Range { step, .. } if *step == 1.into()),
    ) && ranges.all(|(&taken, &size)| taken == Dimension::all(size))
}

impl Extractor<'_> {
    fn of<L: Language>(names: &Names, block: &Block<L>) -> Facts {
        let mut extractor = Extractor {
            names,
            facts: Facts::default(),
        };
        block.for_each_statement(&mut |statement| extractor.statement(statement));
        extractor.facts
    }

    fn continues<A: Into<Atom> + Copy>(&mut self, new: &[Name], old: &[A]) {
        let arrays = new
            .iter()
            .zip(old)
            .filter(|(new, _)| self.names.ty(**new).is_array());
        self.facts
            .continues
            .extend(arrays.filter_map(|(&new, &old)| Some((fact(new), fact(old.into().name()?)))));
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) {
        let (bound, key) = (&statement.names[..], (fact(statement.key()),));
        let blocks = statement.expression.blocks();
        let mut operators = blocks.get(1..).unwrap_or(&[]);
        match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.continues(bound, &[*value]),
            Expression::Trace { values, .. } => self.continues(bound, values),
            Expression::Coerce(array) | Expression::Update { array, .. } => {
                self.continues(bound, &[*array])
            }
            Expression::Reshape(array) => {
                self.continues(bound, &[*array]);
                self.facts.packed.push(key);
            }
            Expression::Transpose { array, .. } => {
                self.continues(bound, &[*array]);
                self.facts.strided.push(key);
                self.facts.partial.push(key);
            }
            Expression::Index { array, slice } if self.names.ty(bound[0]).is_array() => {
                self.continues(bound, &[*array]);
                self.facts
                    .strided
                    .extend((!is_consecutive(slice, self.names.shape(*array))).then_some(key));
                self.facts.partial.push(key);
            }
            Expression::If {
                then, otherwise, ..
            } => {
                self.continues(bound, &then.results);
                self.continues(bound, &otherwise.results);
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let carried = &body.parameters[form.counters()..];
                self.continues(carried, initial);
                self.continues(carried, &body.results);
                self.continues(bound, carried);
            }
            Expression::Call { .. } => unknown(&mut self.facts, bound),
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
                for (output, _, given) in map.shares() {
                    if let Output::Write(target) = output {
                        self.continues(&bound[given], &target.arrays);
                    }
                }
            }
            Expression::WithAccumulators { targets, body } => {
                let arrays = targets.iter().flat_map(|target| atoms(&target.arrays));
                self.continues(
                    bound,
                    &arrays
                        .chain(body.results[targets.len()..].iter().copied())
                        .collect::<Vec<_>>(),
                );
            }
            _ => operators = &blocks,
        }
        operators
            .iter()
            .for_each(|operator| unknown(&mut self.facts, &operator.parameters));
    }
}

fn unknown(facts: &mut Facts, arrays: &[Name]) {
    facts
        .strided
        .extend(arrays.iter().map(|&array| (fact(array),)));
    facts
        .partial
        .extend(arrays.iter().map(|&array| (fact(array),)));
}

/// The layouts of a block's arrays. A statement that allocates gives a whole one, and a reshape a dense one.
pub struct Layouts(layout::Layouts);

impl Layouts {
    /// `views` are those of the block's parameters and free variables that may have any layout. The rest are whole.
    pub fn of<L: Language>(names: &Names, block: &Block<L>, views: &[Name]) -> Self {
        let mut facts = Extractor::of(names, block);
        unknown(&mut facts, views);
        Self(facts.solve())
    }

    /// Whether the array's elements follow each other in row-major order.
    pub fn is_dense(&self, array: Name) -> bool {
        !self.0.strided.contains(&fact(array))
    }

    /// Whether the array is all of an allocation, in the order in which that was made.
    pub fn is_whole(&self, array: Name) -> bool {
        !self.0.partial.contains(&fact(array))
    }
}

/// Some arrays, and the names that hold their memory later: views, and the results of updates in place.
pub struct Versions(FxHashSet<arrc_analyses::Name>);

impl Versions {
    pub fn of<L: Language>(
        names: &Names,
        block: &Block<L>,
        arrays: impl IntoIterator<Item = Name>,
    ) -> Self {
        Self(Extractor::of(names, block).versions(arrays.into_iter().map(fact)))
    }

    pub fn contains(&self, name: Name) -> bool {
        self.0.contains(&fact(name))
    }
}
