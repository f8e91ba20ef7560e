//! Estimates the operations of a launch, so that the executor can cut a long one into several submissions.

use super::thread::Thread;
use crate::job::Quantity;
use arrc_ir::{Operator::*, *};

/// The turns that a loop is taken to have, when only the kernel can know.
const UNKNOWN_TURNS: f64 = 256.0;

fn number(value: f64) -> Quantity {
    Atom::from(Scalar::from_f64(ScalarType::F32, value)).into()
}

impl Thread<'_> {
    /// Passes the estimate, which must be the kernel's first scalar.
    pub fn pass_work(&mut self, launch: &Map<Tiled>) {
        let (points, each) = (
            self.call.formulas.volume(&launch.space),
            self.operations(&launch.body),
        );
        let formulas = &mut self.call.formulas;
        let points = formulas.apply(Convert(ScalarType::F32), vec![points]);
        let each = match self.tuning.slowness {
            1 => each,
            slowness => formulas.binary(Multiply, each, number(slowness as f64)),
        };
        let work = formulas.binary(Multiply, points, each);
        self.pass_scalar(ScalarType::F32, work);
        self.code.kernel.is_divisible = true;
    }

    fn operations(&mut self, block: &Block<Tiled>) -> Quantity {
        let mut total = number(block.statements.len() as f64 + 1.0);
        for statement in &block.statements {
            let turns = match &statement.expression {
                Expression::Map(map) => Some(self.turns(map.width())),
                Expression::Loop {
                    form: LoopForm::For(bound),
                    ..
                } => Some(self.turns(*bound)),
                Expression::Loop { .. } => Some(number(UNKNOWN_TURNS)),
                _ => None,
            };
            // Threads that run together take both arms of a branch. An operator is left out, as it is seldom long.
            let counted = if turns.is_some() { 1 } else { 2 };
            for inner in statement.expression.blocks().into_iter().take(counted) {
                let once = self.operations(inner);
                let all = turns.map_or(once, |turns| {
                    self.call.formulas.binary(Multiply, turns, once)
                });
                total = self.call.formulas.binary(Add, total, all);
            }
        }
        total
    }

    fn turns(&mut self, bound: Atom) -> Quantity {
        if bound.name().is_some_and(|name| !self.is_argument(name)) {
            return number(UNKNOWN_TURNS);
        }
        let turns = self
            .call
            .formulas
            .apply(Convert(ScalarType::F32), vec![bound.into()]);
        self.call.formulas.binary(Max, turns, number(0.0))
    }
}
