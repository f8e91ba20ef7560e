//! The rule of last resort: a parallel form becomes a loop that updates arrays in place, and loops have a
//! rule. That costs parallelism, but no more than a constant factor of work.
//!
//! It serves histograms and accumulators with other operators than sums and extrema, wide or array-valued scans, and any
//! operator that itself depends on the input. Outside any map, those loops run in parallel [blocks](super::blocks).

use super::super::context::L;
use super::super::sequential::sequential;
use super::blocks::in_blocks;
use super::monoids::rule;
use super::state::Reverse;
use crate::arrays::is_sum;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    /// Replaces the statements of a block that have no parallel rule, and tells whether there were any.
    pub fn sequentialise(&mut self, block: &mut Block<L>) -> bool {
        if !block
            .statements
            .iter()
            .any(|statement| self.lacks_rule(statement))
        {
            return false;
        }
        self.builder.enter();
        for statement in std::mem::take(&mut block.statements) {
            if !self.lacks_rule(&statement) {
                self.builder.push(statement);
                continue;
            }
            if let (Expression::Map(map), Some(_)) =
                (&statement.expression, self.context.tape_bytes)
            {
                in_blocks(self.builder, &statement, map);
                continue;
            }
            self.context
                .derived
                .marks
                .push((statement.origin, Mark::Sequential));
            let outcome = sequential(self.builder, &statement);
            self.failure = self.failure.take().or(outcome.err());
        }
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
        true
    }

    /// Only `flatmap` overwrites whole ranges, and it writes each position once. Over arrays that have no
    /// derivative of their own, that has the adjoint of a sum.
    fn acts_as_sum(&self, target: &Target<L>, root: Name, body: &Block<L>) -> bool {
        let mut writes_an_element = |statement: &Statement<L>| match &statement.expression {
            Expression::Accumulate { slice, .. } => {
                self.facts.accumulators.updates(statement, root)
                    && Dimension::shape(slice).is_empty()
            }
            _ => false,
        };
        match &target.combine {
            Some(monoid) => is_sum(monoid),
            None => {
                !target.arrays.iter().any(|&array| self.is_active(array))
                    && !body.any(&mut writes_an_element)
            }
        }
    }

    fn lacks_rule(&self, statement: &Statement<L>) -> bool {
        let any_active = |names: &[Name]| names.iter().any(|&name| self.is_active(name));
        let depends_on_input = || {
            !self
                .active_in(statement, 1..statement.expression.blocks().len())
                .is_empty()
        };
        match &statement.expression {
            Expression::WithAccumulators { targets, body } => {
                let arrays = targets.iter().map(|target| target.arrays.len()).sum();
                any_active(&statement.names[..arrays])
                    && !targets
                        .iter()
                        .zip(&body.parameters)
                        .all(|(target, &root)| self.acts_as_sum(target, root, body))
            }
            Expression::Map(map) => map.shares().any(|(output, _, given)| {
                output.monoid().is_some_and(|monoid| {
                    let starts_active = !matches!(output, Output::Write(_))
                        && monoid
                            .neutral
                            .iter()
                            .any(|&neutral| self.is_active(neutral));
                    any_active(&statement.names[given])
                        && (rule(self.builder.names, output, monoid).is_none()
                            || starts_active
                            || depends_on_input())
                })
            }),
            _ => false,
        }
    }
}
