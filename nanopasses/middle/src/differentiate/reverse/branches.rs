//! The return sweeps of blocks that run at most once: branches, and the regions of accumulators.
//!
//! Each arm starts from the adjoints as they are, and may update them in place; the branch gives them back.
//!
//! The adjoint of an accumulator is that of its arrays. A sum leaves it as it is, and an update's value
//! gets the part that it was added to, or nothing if it fell out of bounds.

use super::super::context::L;
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    pub fn branch(&mut self, statement: &Statement<L>, condition: Atom, arms: [&Block<L>; 2]) {
        let free = self.active_in(statement, 0..2);
        let seeds: Vec<Option<Adjoint>> = statement
            .names
            .iter()
            .map(|&name| self.take(name))
            .collect();
        let before: Vec<(Name, Adjoint)> = free
            .iter()
            .filter_map(|&name| Some((name, self.take(name)?)))
            .collect();
        let [then, otherwise] = arms.map(|arm| {
            self.block(Vec::new(), |this| {
                this.adjoints.extend(before.iter().copied());
                let arm = this.again(arm, Substitution::default());
                this.sweep(arm, &free, seeds.clone());
                free.iter().map(|&name| this.take_owned(name)).collect()
            })
        });
        let results = free
            .iter()
            .zip(&then.results)
            .map(|(&name, &value)| self.declare(name, self.ty(value)))
            .collect();
        let adjoints = self.bind_owned(
            results,
            Expression::If {
                condition,
                then,
                otherwise,
            },
        );
        free.into_iter()
            .zip(adjoints)
            .for_each(|(name, adjoint)| self.put(name, adjoint));
    }

    /// The targets all sum, or have no adjoint: the others were [made sequential](super::sequential).
    pub fn with_accumulators(
        &mut self,
        statement: &Statement<L>,
        targets: &[Target<L>],
        body: &Block<L>,
    ) {
        let mut adjoints: Vec<Option<Adjoint>> = statement
            .names
            .iter()
            .map(|&name| self.take(name))
            .collect();
        let arrays: Vec<Name> = targets
            .iter()
            .flat_map(|target| target.arrays.clone())
            .collect();
        let seeds = [vec![None; targets.len()], adjoints.split_off(arrays.len())].concat();
        let body = self.again(body, Substitution::default());
        let mut rest = adjoints.iter();
        for (target, &root) in targets.iter().zip(&body.parameters) {
            let own: Vec<Option<Atom>> = rest
                .by_ref()
                .take(target.arrays.len())
                .map(|adjoint| adjoint.map(Adjoint::atom))
                .collect();
            if own.iter().any(Option::is_some) {
                self.sums.insert(root, own);
            }
        }
        self.sweep(body, &self.active_in(statement, 0..1), seeds);
        for (array, adjoint) in arrays.into_iter().zip(adjoints) {
            adjoint
                .into_iter()
                .for_each(|adjoint| self.add(array, adjoint));
        }
    }

    pub fn accumulate(&mut self, accumulator: Name, slice: &[Dimension], values: &[Atom]) {
        let adjoints = self
            .ty(accumulator)
            .accumulator()
            .and_then(|accumulator| self.sums.get(&accumulator.root))
            .cloned();
        for (&value, adjoint) in values.iter().zip(adjoints.into_iter().flatten()) {
            let Some(adjoint) = adjoint.filter(|_| self.is_active(value)) else {
                continue;
            };
            let part = self
                .builder
                .nest(&Dimension::shape(slice), &mut |builder, within| {
                    let mut within = within.iter();
                    let position = |dimension: &Dimension| match *dimension {
                        Dimension::At(index) => index,
                        Dimension::Range { start, step, .. } => {
                            let offset = within.next().map_or(0.into(), |&index| {
                                builder.binary(Operator::Multiply, index, step)
                            });
                            builder.binary(Operator::Add, start, offset)
                        }
                    };
                    let indices: Vec<Atom> = slice.iter().map(position).collect();
                    builder.at_or_zero(adjoint, &indices)
                });
            self.add(value, Adjoint::Owned(part));
        }
    }
}
