//! Loads and stores in lanes: whole vectors where the lanes are neighbours, and otherwise one by one.
//! A load never fails, so it takes no notice of the mask.
//!
//! The arrays that an iteration builds for itself are *interleaved*: element `i` of every lane comes before
//! element `i + 1` of any, so the lanes are neighbours whenever they agree on an index. A row of an outer array
//! that is read many times is first *staged*, which is to say copied into that form.

use super::lanes::{Lanes, Widener, fold, split};
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};

/// The most elements for each lane in an interleaved buffer. With more, the lanes would crowd the cache.
const LONGEST_INTERLEAVED: i64 = 1 << 11;

impl Widener<'_> {
    /// A buffer with room for this shape in every lane, which serves all iterations of the sweep.
    fn interleave(&mut self, element: ScalarType, shape: &[Operand]) -> Option<Variable> {
        let (mut length, mut fits) = (Operand::from(1), Operand::from(true));
        for &size in shape {
            length = self.code.multiply(length, size);
            let both = self.code.binary(Operator::Or, size, length);
            let is_small = self.code.is_below(both, (2 * LONGEST_INTERLEAVED).into());
            fits = self.code.binary(Operator::And, fits, is_small);
        }
        if shape
            .iter()
            .any(|size| self.code.depth_of(*size) > self.around)
            || !self.assume(&[fits])
        {
            return None;
        }
        let sizes = [
            self.code.select(fits, length, 0),
            i64::from(self.count).into(),
        ]
        .map(Argument::Scalar)
        .into();
        let allocation = Expression::Routine {
            routine: Routine::Allocate(Home::Host),
            arguments: sizes,
            site: self.code.site,
        };
        Some(
            self.code
                .push_at(self.around, &[Type::Buffer(element)], allocation)[0],
        )
    }

    pub fn allocate(&mut self, buffer: Variable, sizes: &[Argument]) -> Option<()> {
        let uniform = |size: &Argument| match size {
            Argument::Scalar(size) => {
                if let Lanes::Uniform(same) = self.get(*size) {
                    Some(same)
                } else {
                    None
                }
            }
            Argument::Array(_) => None,
        };
        let shape = sizes.iter().map(uniform).collect::<Option<Vec<_>>>()?;
        let own = self.interleave(self.old.types[buffer.index()].element(), &shape)?;
        self.interleaved.insert(buffer, own);
        Some(())
    }

    /// Stages the rows that start at an index which has just been bound. Each reaches to the next lane's.
    pub fn stage(&mut self, start: Variable) {
        let Lanes::Affine { first, step } = self.get(start) else {
            return;
        };
        for &(_, buffer) in self
            .facts
            .row_starts
            .iter()
            .filter(|(own, _)| *own == start)
        {
            let element = self.old.types[buffer.index()].element();
            let pays = self.may_leave
                && step.integer().is_none_or(|step| step > 1)
                && has_vectors(element);
            let Some(copy) = pays.then(|| self.interleave(element, &[step])).flatten() else {
                continue;
            };
            self.count([0.into(), step], Vec::new(), None, |this, offset, _| {
                let index = Lanes::Affine {
                    first: this.code.add(first, offset),
                    step,
                };
                let row = this
                    .load(None, buffer, &index)
                    .and_then(|row| this.vector(&row));
                let place = this.code.multiply(offset, i64::from(this.count));
                row.into_iter()
                    .for_each(|row| this.code.store(copy, place, row, None));
                Vec::new()
            });
            self.staged.insert((start, buffer), copy);
        }
    }

    /// The buffer that the lanes use, and their indices in it.
    fn locate(&mut self, buffer: Variable, index: &Lanes) -> Option<(Variable, Lanes)> {
        let Some(&own) = self.interleaved.get(&buffer) else {
            let Lanes::Uniform(Operand::Variable(shared)) = self.get(buffer) else {
                return None;
            };
            return Some((shared, index.clone()));
        };
        let (count, all) = (
            i64::from(self.count),
            if let Lanes::Uniform(same) = index {
                vec![*same]
            } else {
                self.each(index)
            },
        );
        let rows: Vec<Operand> = all
            .into_iter()
            .map(|index| self.code.multiply(index, count))
            .collect();
        Some(match rows[..] {
            [first] => (
                own,
                Lanes::Affine {
                    first,
                    step: 1.into(),
                },
            ),
            _ => (
                own,
                Lanes::Each(
                    rows.into_iter()
                        .zip(0..)
                        .map(|(row, lane): (_, i64)| self.code.add(row, lane))
                        .collect(),
                ),
            ),
        })
    }

    /// The same in the staged copy, for a load that has one. Past the end of its row it leaves the sweep.
    fn locate_staged(
        &mut self,
        result: Variable,
        buffer: Variable,
        index: &Lanes,
    ) -> Option<(Variable, Lanes)> {
        let start = *self.facts.rows.get(&result).filter(|_| self.may_leave)?;
        let copy = *self.staged.get(&(start, buffer))?;
        let (Lanes::Affine { first, .. }, Lanes::Affine { first: start, .. }) =
            (index, self.get(start))
        else {
            return None;
        };
        let offset = self.code.binary(Operator::Subtract, *first, start);
        Some((
            copy,
            Lanes::Affine {
                first: self.code.multiply(offset, i64::from(self.count)),
                step: 1.into(),
            },
        ))
    }

    /// The first index, if the lanes are neighbours that make a vector.
    fn neighbours(&self, buffer: Variable, index: &Lanes) -> Option<Operand> {
        let (Lanes::Affine { first, step }, element) = (index, self.code.ty(buffer).element())
        else {
            return None;
        };
        (step.integer() == Some(1) && has_vectors(element)).then_some(*first)
    }

    fn load_vector(&mut self, buffer: Variable, index: Operand) -> Operand {
        let ty = Type::Vector(self.code.ty(buffer).element(), self.count);
        self.code.push(&[ty], Expression::Load { buffer, index })[0].into()
    }

    /// `result` is the variable that the old body loads into.
    pub fn load(
        &mut self,
        result: Option<Variable>,
        buffer: Variable,
        index: &Lanes,
    ) -> Option<Lanes> {
        // A lane that is not running may be out of bounds, and must not spoil the others.
        let is_whole =
            self.may_leave || self.mask.is_none() || self.interleaved.contains_key(&buffer);
        let staged = result.and_then(|result| self.locate_staged(result, buffer, index));
        let (buffer, index) = staged.or_else(|| self.locate(buffer, index))?;
        Some(
            match (self.neighbours(buffer, &index).filter(|_| is_whole), index) {
                (_, Lanes::Uniform(index)) => Lanes::Uniform(self.code.load(buffer, index)),
                (Some(first), _) => Lanes::Vector(self.load_vector(buffer, first)),
                (None, index) => Lanes::Each(
                    self.each(&index)
                        .into_iter()
                        .map(|index| self.code.load(buffer, index))
                        .collect(),
                ),
            },
        )
    }

    pub fn store(
        &mut self,
        buffer: Variable,
        index: &Lanes,
        value: &Lanes,
        combine: Option<Operator>,
    ) -> Option<()> {
        let is_private = self.interleaved.contains_key(&buffer);
        let (buffer, index) = self.locate(buffer, index)?;
        if combine.is_some() && !is_private {
            self.commit();
        }
        let element = self.code.ty(buffer).element();
        match (self.neighbours(buffer, &index), self.mask, &index, combine) {
            (Some(first), None, ..) => {
                let vector = self.vector(value)?;
                self.code.store(buffer, first, vector, combine);
            }
            (Some(first), Some(mask), ..) if is_private && self.may_leave => {
                let (old, new) = (self.load_vector(buffer, first), self.vector(value)?);
                let new = combine.map_or(new, |operator| self.code.binary(operator, old, new));
                let blended = self.code.select(mask, new, old);
                self.code.store(buffer, first, blended, None);
            }
            (_, None, Lanes::Uniform(place), Some(operator))
            | (_, Some(_), Lanes::Uniform(place), Some(operator @ Operator::Add))
                if has_vectors(element) =>
            {
                let (terms, zero) = (self.vector(value)?, Scalar::zero(element));
                let terms = self
                    .mask
                    .map_or(terms, |mask| self.code.select(mask, terms, zero));
                let (total, wanted) = (
                    fold(self.code, operator, terms),
                    self.mask.map_or(true.into(), |mask| self.any(mask)),
                );
                self.code
                    .when(wanted, |code| code.store(buffer, *place, total, combine));
            }
            _ => {
                let running = self
                    .mask
                    .map_or(vec![true.into(); self.count.into()], |mask| {
                        split(self.code, mask)
                    });
                for ((index, value), runs) in self
                    .each(&index)
                    .into_iter()
                    .zip(self.each(value))
                    .zip(running)
                {
                    self.code
                        .when(runs, |code| code.store(buffer, index, value, combine));
                }
            }
        }
        Some(())
    }
}
