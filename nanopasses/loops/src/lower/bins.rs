//! Scatters, histograms and accumulators. An update is a store into the target's arrays, with the operator
//! inline, so an accumulator itself needs no value.

use super::state::{Bins, Lowering, Value};
use super::totals::simple_operators;
use arrc_ir::{Atom, Block, Dimension, Language, Name, Target};
use arrc_plan::loops::{self, Cut, Operand, Structure};

impl<L: Language> Bins<'_, L> {
    /// Whether an update is only stores, which need not wait for each other.
    pub fn is_simple(&self) -> bool {
        self.primitives.is_some() || self.target.combine.is_none()
    }
}

impl<'a, L: Language> Lowering<'a, L> {
    pub(super) fn bins_of(&mut self, target: &'a Target<L>) -> Bins<'a, L> {
        let primitives = target
            .combine
            .as_ref()
            .and_then(|monoid| simple_operators(self.names, monoid));
        Bins {
            target,
            arrays: target
                .arrays
                .iter()
                .map(|array| self.array(*array))
                .collect(),
            primitives,
        }
    }

    pub(super) fn root(&self, accumulator: Name) -> Option<Name> {
        self.names
            .ty(accumulator)
            .accumulator()
            .map(|accumulator| accumulator.root)
    }

    pub(super) fn with_accumulators(
        &mut self,
        targets: &'a [Target<L>],
        body: &'a Block<L>,
        names: &[Name],
    ) {
        let mut arrays = Vec::new();
        for (root, target) in body.parameters.iter().zip(targets) {
            let bins = self.bins_of(target);
            arrays.extend(bins.arrays.iter().cloned().map(Value::Array));
            self.bins.insert(*root, bins);
        }
        arrays.extend(self.run(body).into_iter().skip(targets.len()));
        self.bind_all(names, arrays);
    }

    pub(super) fn accumulate(&mut self, accumulator: Name, slice: &[Dimension], values: &[Atom]) {
        let Some(bins) = self
            .root(accumulator)
            .and_then(|root| self.bins.get(&root))
            .cloned()
        else {
            return self.fault("an accumulator has no target");
        };
        let (cuts, values) = (self.cuts(slice), self.values(values));
        self.update_slice(&bins, &[], &cuts, &values);
    }

    /// Updates each position that lies at `indices` and then within the cuts.
    pub(super) fn update_slice(
        &mut self,
        bins: &Bins<'a, L>,
        indices: &[Operand],
        cuts: &[Cut],
        values: &[Value],
    ) {
        match *cuts {
            [] => self.update(bins, indices, values),
            [Cut::At(index), ref rest @ ..] => {
                self.update_slice(bins, &[indices, &[index]].concat(), rest, values)
            }
            [Cut::Range { start, count, step }, ref rest @ ..] => {
                self.count(
                    [0.into(), count],
                    Vec::new(),
                    bins.is_simple().then(loops::Block::default),
                    |this, counter, _| {
                        let distance = this.code.multiply(counter, step);
                        let index = this.code.add(start, distance);
                        let part = |value: &Value| match value {
                            Value::Array(array) => this.read_row(array, &[counter]),
                            whole => whole.clone(),
                        };
                        let parts: Vec<Value> = values.iter().map(part).collect();
                        this.update_slice(bins, &[indices, &[index]].concat(), rest, &parts);
                        Vec::new()
                    },
                );
            }
        }
    }

    /// Combines values into one position, if that is in bounds.
    pub(super) fn update(&mut self, bins: &Bins<'a, L>, indices: &[Operand], values: &[Value]) {
        let Some(first) = bins.arrays.first() else {
            return;
        };
        let inside = self.code.contains(first, indices);
        self.when(inside, |this| {
            let rows: Vec<_> = bins
                .arrays
                .iter()
                .map(|array| this.code.row(array, indices))
                .collect();
            match (&bins.primitives, &bins.target.combine) {
                (Some(operators), _) => rows
                    .iter()
                    .zip(values)
                    .zip(operators)
                    .for_each(|((row, value), operator)| this.store(row, value, Some(*operator))),
                (None, None) => rows
                    .iter()
                    .zip(values)
                    .for_each(|(row, value)| this.write(row, value)),
                (None, Some(monoid)) => {
                    // The operator may give back an old row, which the first store would then overwrite.
                    let old = rows.iter().map(|row| {
                        let old = this.read(row.clone());
                        this.duplicate(old)
                    });
                    let operands = old.chain(values.iter().cloned()).collect();
                    let combined = this.unsplit(|this| this.apply(&monoid.operator, operands));
                    rows.iter()
                        .zip(&combined)
                        .for_each(|(row, value)| this.write(row, value));
                }
            }
        });
    }
}
