//! Loads and stores in lanes: whole vectors where the lanes are neighbours, and otherwise one by one.
//! A load never fails, so it takes no notice of the mask.

use super::lanes::{Lanes, Widener, split};
use arrc_plan::loops::*;
use arrc_values::{Operator, ScalarType};

impl Widener<'_> {
    fn buffer(&self, buffer: Variable) -> Option<Variable> {
        if let Lanes::Uniform(Operand::Variable(new)) = self.get(buffer) { Some(new) } else { None }
    }

    /// The first index, if the lanes can be accessed as a vector.
    fn neighbours(&mut self, buffer: Variable, index: &Lanes) -> Option<Operand> {
        let (Lanes::Affine { first, step }, element) = (index, self.code.ty(buffer).element()) else { return None };
        if step.integer() != Some(1) || !has_vectors(element) || element == ScalarType::Bool {
            return None;
        }
        if self.may_leave {
            return Some(*first);
        }
        // Out of bounds the access would leave the sweep too late, so the head sees that it is not.
        let length = self.code.pure(Type::INDEX, Expression::Length(buffer));
        let starts = self.code.add(length, 1 - i64::from(self.count));
        let starts = self.code.binary(Operator::Max, starts, 0);
        let is_inside = self.code.is_below(*first, starts);
        self.assume(&[is_inside]).then_some(*first)
    }

    pub fn load(&mut self, buffer: Variable, index: &Lanes) -> Option<Lanes> {
        let buffer = self.buffer(buffer)?;
        if let Lanes::Uniform(index) = index {
            return Some(Lanes::Uniform(self.code.load(buffer, *index)));
        }
        Some(match self.neighbours(buffer, index) {
            Some(index) => {
                let ty = Type::Vector(self.code.ty(buffer).element(), self.count);
                Lanes::Vector(self.code.push(&[ty], Expression::Load { buffer, index })[0].into())
            }
            None => Lanes::Each(self.each(index).into_iter().map(|index| self.code.load(buffer, index)).collect()),
        })
    }

    pub fn store(&mut self, buffer: Variable, index: &Lanes, value: &Lanes, combine: Option<Operator>) -> Option<()> {
        let buffer = self.buffer(buffer)?;
        match self.mask.is_none().then(|| self.neighbours(buffer, index)).flatten() {
            Some(index) => {
                let vector = self.vector(value)?;
                self.code.store(buffer, index, vector, combine);
            }
            None => {
                let running = self.mask.map_or(vec![true.into(); self.count.into()], |mask| split(self.code, mask));
                for ((index, value), runs) in self.each(index).into_iter().zip(self.each(value)).zip(running) {
                    self.code.when(runs, |code| code.store(buffer, index, value, combine));
                }
            }
        }
        self.may_leave &= combine.is_none();
        Some(())
    }
}
