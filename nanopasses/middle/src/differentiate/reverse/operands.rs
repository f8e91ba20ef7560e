//! What the body of a map gave to one of its outputs, as arrays, for the rules that undo that output.

use super::super::context::Builder;
use crate::arrays::Arrays;
use arrc_ir::*;

/// One output's share of what the body gave, as arrays with a row for each iteration.
pub(super) struct Operands<'a> {
    pub width: Atom,
    pub indices: &'a [Atom],
    pub values: &'a [Atom],
}

pub(super) fn rows(builder: &mut Builder, arrays: &[Atom], index: Atom) -> Vec<Atom> {
    arrays
        .iter()
        .map(|&array| builder.at(array, &[index]))
        .collect()
}

impl Operands<'_> {
    /// A value for each iteration, from its index, its operand, and what some arrays hold where it lands.
    pub fn each(
        &self,
        builder: &mut Builder,
        landing: &[Atom],
        function: impl Fn(&mut Builder, Atom, &[Atom]) -> Atom,
    ) -> Atom {
        builder.nest(&[self.width], &mut |builder, index| {
            let (place, mut row) = (
                rows(builder, self.indices, index[0]),
                rows(builder, &self.values[..1], index[0]),
            );
            row.extend(
                landing
                    .iter()
                    .map(|&array| builder.at_or_zero(array, &place)),
            );
            builder.elementwise(&row, &mut |builder, elements| {
                function(builder, index[0], elements)
            })
        })
    }

    /// Combines rows as the output does, but with another operator. `shape` is the result's.
    pub fn combine(
        &self,
        builder: &mut Builder,
        operator: Operator,
        neutral: Scalar,
        shape: &[Atom],
        array: Atom,
    ) -> Atom {
        let rank = self.indices.len();
        let monoid = builder.row_monoid(operator, neutral, &shape[rank..]);
        let output = match builder.filled(shape, neutral) {
            Atom::Name(bins) if rank > 0 => Output::Write(Target {
                arrays: vec![bins],
                rank,
                combine: Some(monoid),
            }),
            _ => Output::Reduce(monoid),
        };
        builder.map(self.width, vec![output], |builder, index, _| {
            rows(builder, &[self.indices, &[array]].concat(), index)
        })[0]
            .into()
    }
}
