//! Writes parallel forms as sequential code that updates arrays in place.

use crate::builder::Builder;
use crate::language::Language;
use crate::tree::{Dimension, Expression, Map, Output, Target};
use crate::types::{Atom, Name, atoms};
use arrc_values::Operator;

impl<L: Language> Builder<'_, L> {
    /// Whether each index lies within its size.
    pub fn in_bounds(&mut self, indices: &[Atom], shape: &[Atom]) -> Atom {
        indices
            .iter()
            .zip(shape)
            .fold(true.into(), |all, (&index, &size)| {
                let (above, below) = (
                    self.binary(Operator::LessEqual, 0, index),
                    self.binary(Operator::Less, index, size),
                );
                let both = self.binary(Operator::And, above, below);
                self.binary(Operator::And, all, both)
            })
    }

    fn store(&mut self, arrays: &[Name], indices: &[Atom], values: &[Atom]) -> Vec<Atom> {
        let update = |(&array, &value)| {
            self.update(
                array,
                Dimension::prefix(indices, self.names.shape(array)),
                value,
            )
            .into()
        };
        arrays.iter().zip(values).map(update).collect()
    }

    /// Combines values into the arrays at one position, as the target says, if that is in bounds.
    pub fn write_if_inside(
        &mut self,
        target: &Target<L>,
        arrays: &[Name],
        indices: &[Atom],
        values: &[Atom],
    ) -> Vec<Atom> {
        let shape = self.names.shape(arrays[0]).to_vec();
        let inside = self.in_bounds(indices, &shape);
        let update = |builder: &mut Self| {
            let Some(monoid) = &target.combine else {
                return builder.store(arrays, indices, values);
            };
            // The operator may give back an old row, which must not alias the array that it is stored in.
            let old = |&array: &Name| {
                let row = builder.index(array, indices);
                builder.copy(row.into())
            };
            let operands: Vec<Atom> = arrays
                .iter()
                .map(old)
                .chain(values.iter().copied())
                .collect();
            let combined = builder.inline(&monoid.operator, &operands);
            builder.store(arrays, indices, &combined)
        };
        atoms(&self.branch(inside, update, |_| atoms(arrays)))
    }

    /// A loop with the results of a map. It carries those, and for a scan also its running values.
    pub fn map_as_loop(&mut self, map: &Map<L>) -> Vec<Atom> {
        let (types, mut initial, mut spans) = (self.map_types(map), Vec::new(), Vec::new());
        for (output, _, given) in map.shares() {
            let start = initial.len();
            match output {
                Output::Collect | Output::Scan(_) => initial.extend(
                    types[given]
                        .iter()
                        .map(|ty| Atom::from(self.bind("rows", ty.clone(), Expression::Blank))),
                ),
                Output::Write(target) => initial.extend(atoms(&target.arrays)),
                Output::Accumulator(accumulator) => initial.push((*accumulator).into()),
                Output::Reduce(_) => {}
            }
            if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                initial.extend(&monoid.neutral);
            }
            spans.push(start..initial.len());
        }
        let last = self.repeat(map.width(), initial, |builder, index, carried| {
            let states: Vec<&[Name]> = spans.iter().map(|span| &carried[span.clone()]).collect();
            builder.iteration(map, index, &states)
        });
        let mut results = Vec::new();
        for (output, span) in map.outputs.iter().zip(spans) {
            // A reduction's result is fresh, where a loop's may be its initial value.
            let fresh = |&name: &Name| {
                if let Output::Reduce(_) = output {
                    self.copy(name.into())
                } else {
                    name.into()
                }
            };
            results.extend(last[span].iter().take(output.gives()).map(fresh));
        }
        results
    }

    /// Runs the map's body at one index, and gives the next state of each output.
    fn iteration(&mut self, map: &Map<L>, index: Atom, states: &[&[Name]]) -> Vec<Atom> {
        let lent = map
            .outputs
            .iter()
            .zip(states)
            .filter(|(output, _)| matches!(output, Output::Accumulator(_)));
        let arguments: Vec<Atom> = [index]
            .into_iter()
            .chain(lent.map(|(_, state)| state[0].into()))
            .collect();
        let (results, mut next) = (self.inline(&map.body, &arguments), Vec::new());
        for ((output, taken, _), state) in map.shares().zip(states) {
            let values = &results[taken];
            next.extend(match output {
                Output::Collect => self.store(state, &[index], values),
                Output::Accumulator(_) => values.to_vec(),
                Output::Reduce(monoid) => {
                    self.inline(&monoid.operator, &[&atoms(state), values].concat())
                }
                Output::Scan(monoid) => {
                    let (arrays, running) = state.split_at(values.len());
                    let running =
                        self.inline(&monoid.operator, &[&atoms(running), values].concat());
                    [self.store(arrays, &[index], &running), running].concat()
                }
                Output::Write(target) => self.write_if_inside(
                    target,
                    state,
                    &values[..target.rank],
                    &values[target.rank..],
                ),
            });
        }
        next
    }
}
