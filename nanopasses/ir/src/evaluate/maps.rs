//! Maps and accumulators, in the order of their indices.

use super::value::{Cut, Value};
use super::walk::{Values, Walk, read};
use crate::*;
use arrc_values::Failure;

/// A reduction adds up blocks of this many points, so that a long float sum stays accurate.
const BLOCK: i64 = 1 << 12;

/// Every point of a space, with the last index changing fastest.
fn points(space: &[i64]) -> Vec<Vec<i64>> {
    let extend = |outer: Vec<Vec<i64>>, size: &i64| {
        outer
            .iter()
            .flat_map(|point| (0..*size).map(|index| [&point[..], &[index]].concat()))
            .collect()
    };
    space.iter().fold(vec![Vec::new()], extend)
}

fn store(arrays: &[Value], indices: &[i64], values: &[Value]) {
    arrays
        .iter()
        .zip(values)
        .for_each(|(array, value)| array.row(indices).assign(value));
}

impl<'a, L: Language> Walk<'a, L> {
    pub fn map(&mut self, map: &'a Map<L>, names: &[Name]) -> Values {
        let mut results = Vec::new();
        for (output, _, given) in map.shares() {
            match output {
                Output::Write(target) => results.extend(self.all(&atoms(&target.arrays))),
                Output::Accumulator(_) => results.push(Value::nothing()),
                _ => results.extend(
                    names[given]
                        .iter()
                        .map(|name| self.allocate(*name))
                        .collect::<Values>()?,
                ),
            }
        }
        for segment in points(&self.sizes(&map.space[..map.space.len() - 1])) {
            self.segment(map, &segment, &results)?;
        }
        Ok(results)
    }

    /// Runs along the last dimension.
    fn segment(
        &mut self,
        map: &'a Map<L>,
        segment: &[i64],
        results: &[Value],
    ) -> Result<(), Failure> {
        let neutral = |output: &Output<L>| {
            output
                .monoid()
                .map_or(Vec::new(), |monoid| self.all(&monoid.neutral))
        };
        let mut totals: Vec<Vec<Value>> = map.outputs.iter().map(neutral).collect();
        for index in 0..self.integer(map.width()) as i64 {
            let point = [segment, &[index]].concat();
            let mut arguments: Vec<Value> = point
                .iter()
                .map(|index| Value::scalar((*index).into()))
                .collect();
            arguments.resize(map.body.parameters.len(), Value::nothing());
            let values = self.block(&map.body, arguments)?;
            for ((output, taken, given), total) in map.shares().zip(&mut totals) {
                let (values, arrays) = (&values[taken], &results[given]);
                match output {
                    Output::Collect => store(arrays, &point, values),
                    Output::Reduce(monoid) if index > 0 && index % BLOCK == 0 => {
                        self.fold_in(monoid, arrays, segment, total, index == BLOCK)?;
                        *total = values.to_vec();
                    }
                    Output::Reduce(monoid) => {
                        *total = self.block(&monoid.operator, [total, values].concat())?
                    }
                    Output::Scan(monoid) => {
                        *total = self.block(&monoid.operator, [total, values].concat())?;
                        store(arrays, &point, total);
                    }
                    Output::Write(target) => {
                        let (place, values) = values.split_at(target.rank);
                        self.update(
                            target,
                            &place
                                .iter()
                                .map(|own| own.get().bits() as i64)
                                .collect::<Vec<_>>(),
                            values,
                        )?;
                    }
                    Output::Accumulator(_) => {}
                }
            }
        }
        for ((output, _, given), total) in map.shares().zip(&totals) {
            if let Output::Reduce(monoid) = output {
                self.fold_in(
                    monoid,
                    &results[given],
                    segment,
                    total,
                    self.integer(map.width()) <= BLOCK.into(),
                )?;
            }
        }
        Ok(())
    }

    /// Combines values into one position of some arrays, or stores them if they are the first there.
    fn fold_in(
        &mut self,
        monoid: &'a Monoid<L>,
        arrays: &[Value],
        at: &[i64],
        values: &[Value],
        is_first: bool,
    ) -> Result<(), Failure> {
        // The operator may give back an old row, which the first store would then overwrite.
        let both = arrays
            .iter()
            .map(|array| array.row(at).copy())
            .chain(values.iter().cloned());
        store(
            arrays,
            at,
            &if is_first {
                values.to_vec()
            } else {
                self.block(&monoid.operator, both.collect())?
            },
        );
        Ok(())
    }

    /// Updates one position of a target, if that is in bounds.
    fn update(
        &mut self,
        target: &'a Target<L>,
        at: &[i64],
        values: &[Value],
    ) -> Result<(), Failure> {
        let arrays = self.all(&atoms(&target.arrays));
        match &target.combine {
            _ if arrays.iter().any(|array| {
                array
                    .shape()
                    .iter()
                    .zip(at)
                    .any(|(size, index)| !(0..*size).contains(index))
            }) => {}
            Some(monoid) => self.fold_in(monoid, &arrays, at, values, false)?,
            None => store(&arrays, at, values),
        }
        Ok(())
    }

    pub fn with_accumulators(&mut self, targets: &'a [Target<L>], body: &'a Block<L>) -> Values {
        self.targets
            .extend(body.parameters.iter().copied().zip(targets));
        let values = self.block(body, vec![Value::nothing(); targets.len()])?;
        let arrays = targets
            .iter()
            .flat_map(|target| &target.arrays)
            .map(|array| self.get(*array));
        Ok(arrays
            .chain(values.into_iter().skip(targets.len()))
            .collect())
    }

    pub fn accumulate(
        &mut self,
        accumulator: Name,
        slice: &[Dimension],
        values: &[Atom],
    ) -> Values {
        let root = self
            .program
            .names
            .ty(accumulator)
            .accumulator()
            .map_or(accumulator, |own| own.root);
        let (target, cuts, values) = (self.targets[&root], self.cuts(slice), self.all(values));
        for within in points(&self.sizes(&Dimension::shape(slice))) {
            let mut steps = within.iter();
            let position = |cut: &Cut| match *cut {
                Cut::At(index) => index,
                Cut::Range([start, _, step]) => {
                    start.wrapping_add(steps.next().map_or(0, |count| count.wrapping_mul(step)))
                }
            };
            let parts: Vec<Value> = values
                .iter()
                .map(|value| read(value.row(&within)))
                .collect();
            self.update(
                target,
                &cuts.iter().map(position).collect::<Vec<_>>(),
                &parts,
            )?;
        }
        Ok(vec![Value::nothing()])
    }
}
