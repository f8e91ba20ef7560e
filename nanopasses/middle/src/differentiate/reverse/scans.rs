//! The rules for a reduction or a scan with any operator. Both undo the operator at each element, once scans
//! have brought its surroundings there.

use super::super::context::{Builder, L};
use super::super::partials::times;
use super::super::ties::selects;
use super::operands::{Operands, rows};
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    /// The adjoints of `values` in the function of them that `apply` emits.
    fn pull(
        &mut self,
        values: &[Atom],
        seeds: &[Atom],
        apply: impl FnOnce(&mut Builder, &[Atom]) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let inputs: Vec<Name> = values
            .iter()
            .map(|&value| {
                self.builder
                    .bind("operand", self.ty(value), Expression::Atom(value))
            })
            .collect();
        let function = self
            .builder
            .block(Vec::new(), |builder| apply(builder, &atoms(&inputs)));
        self.sweep(
            function,
            &inputs,
            seeds
                .iter()
                .map(|&seed| Some(Adjoint::Shared(seed)))
                .collect(),
        );
        self.take_all(&inputs)
    }

    fn tabulate(
        &mut self,
        width: Atom,
        body: impl FnOnce(&mut Self, Atom) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let index = self.builder.names.fresh("i", Type::SIZE);
        let body = self.block(vec![index], |this| body(this, index.into()));
        let map = Map {
            space: vec![width],
            outputs: vec![Output::Collect; body.results.len()],
            body,
            parallelism: Parallelism::Any,
        };
        atoms(&self.builder.bind_all(
            "adjoint",
            self.builder.map_types(&map),
            Expression::Map(map),
        ))
    }

    pub fn reduction(
        &mut self,
        names: &[Name],
        monoid: &Monoid<L>,
        &Operands { width, values, .. }: &Operands,
    ) -> Vec<Atom> {
        let adjoints = self.take_all(names);
        let (forwards, mut flipped) = (
            monoid.renamed(self.builder.names),
            monoid.renamed(self.builder.names),
        );
        flipped.operator.parameters.rotate_left(names.len());
        let prefixes = atoms(&self.builder.map(
            width,
            vec![Output::Scan(forwards)],
            |builder, index, _| rows(builder, values, index),
        ));
        let suffixes = scan_backwards(self.builder, width, flipped, values);
        self.tabulate(width, |this, index| {
            let [before, after] = [(&prefixes, -1), (&suffixes, 1)].map(|(arrays, offset)| {
                neighbours(this.builder, arrays, index, offset, &monoid.neutral)
            });
            let own = rows(this.builder, values, index);
            this.pull(&own, &adjoints, |builder, own| {
                let so_far = builder.inline(&monoid.operator, &[&before, own].concat());
                let whole = |builder: &mut Builder| {
                    builder.inline(&monoid.operator, &[&so_far[..], &after].concat())
                };
                if !selects(monoid) {
                    return whole(builder);
                }
                // Nothing follows the last element, not even a neutral one that might win a tie with it.
                let next = builder.binary(Add, index, 1);
                let is_followed = builder.binary(Less, next, width);
                atoms(&builder.branch(is_followed, whole, |_| so_far.clone()))
            })
        })
    }

    /// With `y[i] = y[i - 1] ⊕ x[i]`, the whole adjoint of `y[i]` is `r[i] = seed[i] + J[i]ᵀ r[i + 1]`,
    /// where `J[i]` is the Jacobian of `y[i + 1]` by `y[i]`.
    pub fn scan(
        &mut self,
        names: &[Name],
        monoid: &Monoid<L>,
        &Operands { width, values, .. }: &Operands,
    ) -> Vec<Atom> {
        let (results, adjoints) = (atoms(names), self.take_all(names));
        let numbers: Vec<usize> = (0..names.len())
            .filter(|&position| self.ty(names[position]).element() != ScalarType::Bool)
            .collect();
        let (count, element) = (numbers.len(), self.ty(names[numbers[0]]).element());
        let unit = |this: &Self, hot: Option<usize>| -> Vec<Atom> {
            (0..names.len())
                .map(|position| {
                    Scalar::from_i64(
                        this.ty(names[position]).element(),
                        (hot == Some(position)).into(),
                    )
                    .into()
                })
                .collect()
        };
        // An affine map is its offset, then the columns of its matrix.
        let steps = self.tabulate(width, |this, index| {
            let (own, next) = (
                rows(this.builder, &results, index),
                neighbours(this.builder, values, index, 1, &monoid.neutral),
            );
            let mut step: Vec<Atom> = numbers
                .iter()
                .map(|&position| this.builder.at(adjoints[position], &[index]))
                .collect();
            for &hot in &numbers {
                let column = this.pull(&own, &unit(this, Some(hot)), |builder, own| {
                    builder.inline(&monoid.operator, &[own, &next].concat())
                });
                step.extend(numbers.iter().map(|&position| column[position]));
            }
            step
        });
        let composition = affine_composition(self.builder, element, count);
        let wholes = scan_backwards(self.builder, width, composition, &steps);
        self.tabulate(width, |this, index| {
            let mut seeds = unit(this, None);
            numbers
                .iter()
                .zip(rows(this.builder, &wholes[..count], index))
                .for_each(|(&position, whole)| seeds[position] = whole);
            let (before, own) = (
                neighbours(this.builder, &results, index, -1, &monoid.neutral),
                rows(this.builder, values, index),
            );
            this.pull(&own, &seeds, |builder, own| {
                builder.inline(&monoid.operator, &[&before, own].concat())
            })
        })
    }
}

/// The rows at `index + offset`, or past either end the neutral element.
fn neighbours(
    builder: &mut Builder,
    arrays: &[Atom],
    index: Atom,
    offset: i64,
    neutral: &[Atom],
) -> Vec<Atom> {
    let at = builder.binary(Add, index, offset);
    let inside = builder.in_bounds(&[at], builder.names.type_of(arrays[0]).shape());
    atoms(&builder.branch(
        inside,
        |builder| rows(builder, arrays, at),
        |_| neutral.to_vec(),
    ))
}

/// The inclusive scan from the last row to the first.
pub(super) fn scan_backwards(
    builder: &mut Builder,
    width: Atom,
    monoid: Monoid<L>,
    arrays: &[Atom],
) -> Vec<Atom> {
    let mirrored = |builder: &mut Builder, arrays: &[Atom], index| {
        let at = builder.mirror(width, index);
        rows(builder, arrays, at)
    };
    let scanned = atoms(
        &builder.map(width, vec![Output::Scan(monoid)], |builder, index, _| {
            mirrored(builder, arrays, index)
        }),
    );
    atoms(&builder.tabulate(width, |builder, index| mirrored(builder, &scanned, index)))
}

/// The monoid that applies its left affine map and then its right.
fn affine_composition(builder: &mut Builder, element: ScalarType, count: usize) -> Monoid<L> {
    let size = count + count * count;
    let parameters: Vec<Name> = (0..2 * size)
        .map(|_| builder.names.fresh("affine", Type::scalar(element)))
        .collect();
    let (first, second) = parameters.split_at(size);
    let operator = builder.block(parameters.clone(), |builder| {
        let entry = |position: usize| {
            let (column, row) = (position / count, position % count);
            let terms: Vec<Atom> = (0..count)
                .map(|k| {
                    times(
                        builder,
                        second[(k + 1) * count + row].into(),
                        first[column * count + k].into(),
                    )
                })
                .collect();
            let offset = (column == 0).then_some(second[row].into());
            terms
                .into_iter()
                .chain(offset)
                .reduce(|sum, term| builder.binary(Add, sum, term))
        };
        (0..size).filter_map(entry).collect()
    });
    let neutral = (0..size)
        .map(|position| {
            Scalar::from_i64(element, (position / count == position % count + 1).into()).into()
        })
        .collect();
    Monoid {
        operator,
        neutral,
        commutative: false,
    }
}
