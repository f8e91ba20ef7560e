//! Runs maps and accumulators as ordinary loops, in the order of their indices.
//!
//! An accumulator's type names its target, so an update compiles to a write into the target's arrays,
//! with the operator inline, and the accumulator itself needs no value.

use super::code::*;
use super::resolve::{Resolved, Resolver, register};
use crate::*;

impl<'a, L: Language> Resolver<'a, L> {
    pub fn map(&mut self, map: &'a Map<L>, names: &[Name]) -> Resolved<Vec<Slot>> {
        let space = self.registers(&map.space)?;
        let Some((&width, segments)) = space.split_last() else {
            return Err(PassError::internal("a map has no space"));
        };
        let mut results = self.destinations(map, names)?;

        let outer: Vec<_> = segments.iter().map(|&size| self.out.open_loop(size)).collect();
        let mut indices: Vec<Register> = outer.iter().map(|open| open.counter).collect();
        let mut totals = vec![Slot::Nothing; names.len()];
        for (output, _, given) in map.shares() {
            if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                for (position, neutral) in given.zip(self.slots(&monoid.neutral)?) {
                    totals[position] = self.out.duplicate(neutral);
                }
            }
        }

        let inner = self.out.open_loop(width);
        indices.push(inner.counter);
        let mut arguments: Vec<Slot> = indices.iter().copied().map(Slot::Scalar).collect();
        arguments.resize(map.body.parameters.len(), Slot::Nothing);
        let values = self.block(&map.body, &arguments)?;
        for (output, taken, given) in map.shares() {
            let values = values.get(taken).ok_or_else(|| PassError::internal("a map's body has too few results"))?;
            let (results, totals) = (&results[given.clone()], &totals[given]);
            if let Output::Reduce(monoid) | Output::Scan(monoid) = output {
                let combined = self.block(&monoid.operator, &[totals, values].concat())?;
                self.out.move_all(totals, &combined);
            }
            match output {
                Output::Collect => self.store_all(results, &indices, values),
                Output::Scan(_) => self.store_all(results, &indices, totals),
                Output::Write(target) => {
                    let (place, values) = values.split_at(target.rank);
                    self.write(target, &place.iter().copied().map(register).collect::<Resolved<Vec<_>>>()?, values)?;
                }
                Output::Reduce(_) | Output::Accumulator(_) => {}
            }
        }
        self.out.close_loop(inner);

        for (_, _, given) in map.shares().filter(|(output, ..)| matches!(output, Output::Reduce(_))) {
            if segments.is_empty() {
                // A total may still be the neutral element or a row of an input, and a result is fresh.
                given.for_each(|position| results[position] = self.out.copy(totals[position]));
            } else {
                self.store_all(&results[given.clone()], &indices[..segments.len()], &totals[given]);
            }
        }
        outer.into_iter().rev().for_each(|open| self.out.close_loop(open));
        Ok(results)
    }

    /// The arrays that a map's outputs fill.
    fn destinations(&mut self, map: &Map<L>, names: &[Name]) -> Resolved<Vec<Slot>> {
        if map.outputs.iter().map(Output::gives).sum::<usize>() != names.len() {
            return Err(PassError::internal("a map's outputs do not match its names"));
        }
        let mut destinations = Vec::new();
        for (output, _, given) in map.shares() {
            for (position, &name) in names[given].iter().enumerate() {
                destinations.push(match output {
                    Output::Write(target) => Slot::Array(self.array(target.arrays[position])?),
                    Output::Accumulator(_) => Slot::Nothing,
                    Output::Reduce(_) if map.space.len() == 1 => Slot::Nothing,
                    _ => Slot::Array(self.allocate(name)?),
                });
            }
        }
        Ok(destinations)
    }

    fn store_all(&mut self, arrays: &[Slot], indices: &[Register], values: &[Slot]) {
        for (&array, &value) in arrays.iter().zip(values) {
            if let Slot::Array(array) = array {
                self.out.store(array, indices, value);
            }
        }
    }

    /// Combines `values` into one position of a target, if that is in bounds.
    fn write(&mut self, target: &'a Target<L>, indices: &[Register], values: &[Slot]) -> Resolved<()> {
        let arrays = target.arrays.iter().map(|&array| self.array(array)).collect::<Resolved<Vec<_>>>()?;
        let Some(&array) = arrays.first() else { return Ok(()) };
        let guard = |(&index, dimension)| self.out.emit(Instruction::Guard { array, dimension, index, target: 0 });
        let guards: Vec<Label> = indices.iter().zip(0..).map(guard).collect();
        let mut values = values.to_vec();
        if let Some(monoid) = &target.combine {
            // The operator may give back an old row, which the first store would then overwrite.
            let old = arrays.iter().zip(&target.arrays).map(|(&array, &name)| {
                let old = self.out.load(array, self.names.ty(name).rank(), indices);
                self.out.copy(old)
            });
            let operands: Vec<Slot> = old.chain(values).collect();
            values = self.block(&monoid.operator, &operands)?;
        }
        arrays.into_iter().zip(values).for_each(|(array, value)| self.out.store(array, indices, value));
        guards.into_iter().for_each(|guard| self.out.land(guard));
        Ok(())
    }

    pub fn with_accumulators(&mut self, targets: &'a [Target<L>], body: &'a Block<L>) -> Resolved<Vec<Slot>> {
        self.targets.extend(body.parameters.iter().copied().zip(targets));
        let values = self.block(body, &vec![Slot::Nothing; targets.len()])?;
        let arrays: Vec<Atom> = targets.iter().flat_map(|target| &target.arrays).map(|&array| array.into()).collect();
        Ok(self.slots(&arrays)?.into_iter().chain(values.into_iter().skip(targets.len())).collect())
    }

    pub fn accumulate(&mut self, accumulator: Name, slice: &[Dimension], values: &[Atom]) -> Resolved<()> {
        let root = self.names.ty(accumulator).accumulator().map(|accumulator| accumulator.root);
        let target = root.and_then(|root| self.targets.get(&root).copied());
        let target = target.ok_or_else(|| PassError::internal("an accumulator has no target"))?;
        let (mut loops, mut indices) = (Vec::new(), Vec::new());
        // No array may be released in the operator: the values are still to be stored.
        self.out.repeat();
        for cut in self.cuts(slice)? {
            indices.push(match cut {
                Cut::At(index) => index,
                Cut::Range { start, count, step } => {
                    let open = self.out.open_loop(count);
                    let distance = self.out.apply(Operator::Multiply, ScalarType::I64, &[open.counter, step]);
                    loops.push(open);
                    self.out.apply(Operator::Add, ScalarType::I64, &[start, distance])
                }
            });
        }
        let counters: Vec<Register> = loops.iter().map(|open| open.counter).collect();
        let mut parts = Vec::new();
        for &value in values {
            parts.push(match self.slot(value)? {
                Slot::Array(array) if !counters.is_empty() => {
                    self.out.load(array, self.names.type_of(value).rank(), &counters)
                }
                whole => whole,
            });
        }
        self.write(target, &indices, &parts)?;
        loops.into_iter().rev().for_each(|open| self.out.close_loop(open));
        self.out.end_repeat();
        Ok(())
    }
}
