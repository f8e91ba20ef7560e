//! Calls, which by now are recursive. The derived function adds to the adjoints of arrays in place, so a call costs
//! what it reads of an array and not the whole.

use super::super::context::L;
use super::state::{Adjoint, Reverse};
use crate::arrays::Arrays;
use arrc_ir::*;

impl Reverse<'_, '_, '_> {
    /// `given` are the call's results and their adjoints.
    pub fn call(
        &mut self,
        statement: &Statement<L>,
        source: FunctionId,
        arguments: &[Atom],
        given: Vec<Atom>,
    ) {
        // Scalars always count, so that a function has few derivatives.
        let is_active = |&position: &usize| {
            self.is_active(arguments[position]) || !self.ty(arguments[position]).is_array()
        };
        let positions: Vec<usize> = (0..arguments.len()).filter(is_active).collect();
        let active: Vec<Atom> = positions
            .iter()
            .map(|&position| arguments[position])
            .collect();
        let (mut all, mut is_slow) = (
            [arguments, &given].concat(),
            self.context.derived.replayed_by(source).is_none(),
        );
        for array in active.iter().filter_map(|argument| argument.name()) {
            match self.adjoints.get(&array) {
                _ if !self.ty(array).is_array() => {}
                Some(Adjoint::Accumulator(_)) => {
                    all.push(self.builder.zeros(&self.ty(array)));
                    is_slow = true;
                }
                _ => all.push(self.take_owned(array)),
            }
        }
        self.context
            .derived
            .marks
            .extend(is_slow.then_some((statement.origin, Mark::Recursion)));
        let call = Expression::Call {
            function: self
                .context
                .reverse_derivative(self.builder.names, source, &positions),
            arguments: all,
        };
        let adjoints = self
            .builder
            .bind_all("adjoint", self.builder.types_of(&active), call);
        for (argument, adjoint) in active.into_iter().zip(adjoints) {
            self.add(argument, Adjoint::Owned(adjoint.into()));
        }
    }
}
