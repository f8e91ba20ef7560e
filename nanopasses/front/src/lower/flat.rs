//! The intrinsics that view a flat array through an offset, and a count and a stride for each dimension.

use super::*;
use Operator::{Add, Equal, Max, Min, Multiply, Or, Subtract};
use arrc_ir::{Dimension, Output};

impl<'p> Lowering<'p> {
    /// Checks that every position `offset + i₁ * stride₁ + ...` is in the array, for each `(count, stride)`.
    fn check_flat(&mut self, array: &Value<'p>, offset: Atom, dimensions: &[(Atom, Atom)]) -> Lowered<Vec<Name>> {
        let (size, mut ends, mut empty) = (self.extent(array, 0)?, [offset; 2], Atom::from(false));
        let mut tokens = vec![];
        for &(count, stride) in dimensions {
            tokens.extend(self.check_count(count));
            let (steps, none) = (self.binary(Subtract, count, 1), self.binary(Equal, count, 0));
            let reach = self.binary(Multiply, steps, stride);
            for (end, side) in ends.iter_mut().zip([Min, Max]) {
                let part = self.binary(side, reach, 0);
                *end = self.binary(Add, *end, part);
            }
            empty = self.binary(Or, empty, none);
        }
        let inside = ends.map(|end| self.within(end, size));
        let inside = self.all(inside);
        let valid = self.binary(Or, inside, empty);
        tokens.extend(self.check(
            valid,
            "Flat slice from {} to {} out of bounds for array of shape [{}].",
            &[ends[0], ends[1], size],
        ));
        Ok(tokens)
    }

    fn advance(&mut self, position: Atom, index: Atom, stride: Atom) -> Atom {
        let distance = self.binary(Multiply, index, stride);
        self.binary(Add, position, distance)
    }

    pub fn flat_index(&mut self, array: &Value<'p>, numbers: &[Value<'p>]) -> Lowered<Value<'p>> {
        let numbers = numbers.iter().map(Value::atom).collect::<Lowered<Vec<_>>>()?;
        let dimensions: Vec<(Atom, Atom)> = numbers[1..].chunks(2).map(|pair| (pair[0], pair[1])).collect();
        let tokens = self.check_flat(array, numbers[0], &dimensions)?;
        Ok(self.gather(array, numbers[0], &dimensions, &tokens))
    }

    fn gather(&mut self, array: &Value<'p>, position: Atom, dimensions: &[(Atom, Atom)], tokens: &[Name]) -> Value<'p> {
        let Some((&(count, stride), inner)) = dimensions.split_first() else { return self.row(array, position) };
        self.enter();
        let index = self.fresh("i", ir::Type::SIZE);
        let position = self.advance(position, index.into(), stride);
        let results = self.gather(array, position, inner, &[]).leaves();
        let (outputs, body) = (vec![Output::Collect; results.len()], self.leave(vec![index], results));
        array.with_leaves(self.guarded_loop(count, body, outputs, tokens))
    }

    pub fn flat_update(&mut self, array: &Value<'p>, numbers: &[Value<'p>], values: &Value<'p>) -> Lowered<Value<'p>> {
        let dimensions =
            numbers[1..].iter().enumerate().map(|(at, stride)| Ok((self.extent(values, at)?, stride.atom()?)));
        let (dimensions, offset) = (dimensions.collect::<Lowered<Vec<_>>>()?, numbers[0].atom()?);
        let tokens = self.check_flat(array, offset, &dimensions)?;
        let (offset, target) = (self.guard(&offset.into(), &tokens).atom()?, self.target(array, 1, None)?);
        self.with_accumulator(array, target, |this, accumulator| this.spread(accumulator, offset, &dimensions, values))
    }

    fn spread(
        &mut self,
        accumulator: Name,
        position: Atom,
        dimensions: &[(Atom, Atom)],
        values: &Value<'p>,
    ) -> Lowered<Name> {
        let Some((&(count, stride), inner)) = dimensions.split_first() else {
            return Ok(self.accumulate(&Value::Leaf(accumulator.into()), Dimension::At(position), values)?.arrays()?[0]);
        };
        self.lend(accumulator, count, |this, index, lent| {
            let (position, row) = (this.advance(position, index, stride), this.row(values, index));
            Ok(Value::Leaf(this.spread(lent, position, inner, &row)?.into()))
        })
    }
}
