//! Loops. The forward sweep keeps the carried values of each iteration. The return sweep is a loop that
//! goes through the iterations backwards, running each again from those values.
//!
//! ```text
//! loop (x, xs) for i < n { yield f(x), xs[i] <- x }
//! loop (dx) for j < n { let x = xs[n - 1 - j]; yield dx * f'(x) }
//! ```
//!
//! The tape needs a length and a shape. A `while` loop, or one that changes its sizes, is therefore run
//! once beforehand, to count its iterations and to find its greatest sizes.

use super::super::context::L;
use super::state::{Adjoint, Reverse};
use super::tape::{self, Tapes};
use crate::arrays::Arrays;
use arrc_ir::*;

/// What the forward sweep of a loop leaves for its return sweep.
pub(super) struct Recording {
    count: Atom,
    tapes: Tapes,
}

/// The positions of the carried values that are sizes of others.
fn sizes(names: &Names, carried: &[Name]) -> Vec<usize> {
    let is_size =
        |&position: &usize| carried.iter().any(|&other| names.shape(other).contains(&carried[position].into()));
    (0..carried.len()).filter(is_size).collect()
}

impl Reverse<'_, '_, '_> {
    /// Gives the number of iterations, and the greatest value of each carried size.
    fn survey(
        &mut self,
        statement: &Statement<L>,
        form: LoopForm,
        initial: &[Atom],
        body: &Block<L>,
    ) -> (Atom, Vec<(usize, Atom)>) {
        let sizes = sizes(self.builder.names, &body.parameters[form.counters()..]);
        if let (LoopForm::For(count), []) = (form, &sizes[..]) {
            return (count, Vec::new());
        }
        let mut copies = self.copy_consumed(statement);
        let mut initial = copies.atoms(initial);
        let mut body = self.again(body, Substitution::default());
        let carried = body.parameters[form.counters()..].to_vec();
        let mut names = copies.copy_binders(self.builder.names, &statement.names);
        self.builder.enter();
        for (operator, operand) in
            sizes.iter().map(|&size| (Operator::Max, carried[size].into())).chain([(Operator::Add, Atom::from(1))])
        {
            let so_far = self.builder.names.fresh("so_far", Type::SIZE);
            body.parameters.push(so_far);
            body.results.push(self.builder.binary(operator, so_far, operand));
            initial.push(0.into());
            names.push(self.builder.names.fresh("most", Type::SIZE));
        }
        body.statements.extend(self.builder.leave(Vec::new(), Vec::new()).statements);
        let found = atoms(&names[carried.len()..]);
        self.builder
            .guarded(&statement.guards, |builder| builder.bind_to(names, Expression::Loop { form, initial, body }));
        (
            if let LoopForm::For(count) = form { count } else { found[sizes.len()] },
            sizes.into_iter().zip(found).collect(),
        )
    }

    /// The body with a counter, as a `for` loop has.
    fn counted(&mut self, form: LoopForm, body: &Block<L>) -> Block<L> {
        let mut body = body.clone();
        if form == LoopForm::While {
            body.parameters.insert(0, self.builder.names.fresh("i", Type::SIZE));
        }
        body
    }

    pub fn record(&mut self, statement: &Statement<L>, form: LoopForm, initial: &[Atom], body: &Block<L>) -> Recording {
        let (count, greatest) = self.survey(statement, form, initial, body);
        let initial = self.copy_consumed(statement).atoms(initial);
        let body = self.counted(form, body);
        let greatest = greatest.into_iter().map(|(position, size)| (body.parameters[1 + position], size)).collect();
        let reads = tape::reads_to_keep(self.builder.names, &self.facts, statement, &body);
        let mut recorded = Statement {
            expression: Expression::Loop { form: LoopForm::For(count), initial, body },
            ..statement.clone()
        };
        let tapes = tape::record(self.builder, &mut recorded, &reads, &greatest);
        self.builder.push(recorded);
        Recording { count, tapes }
    }

    pub fn unwind(
        &mut self,
        statement: &Statement<L>,
        form: LoopForm,
        initial: &[Atom],
        body: &Block<L>,
        Recording { count, tapes }: Recording,
    ) {
        let body = self.counted(form, body);
        let carried = &body.parameters[1..];
        let sizes = sizes(self.builder.names, carried);
        let is_value = |position: usize| self.ty(carried[position]).accumulator().is_none();
        let active: Vec<usize> =
            (0..carried.len()).filter(|&position| self.is_active(carried[position]) && is_value(position)).collect();
        let free = self.active_in(statement, 0..1);

        // The return loop carries the sizes that the adjoints have, those adjoints, and the free variables'.
        let mut first: Vec<Atom> = sizes.iter().map(|&size| statement.names[size].into()).collect();
        first.extend(
            active
                .iter()
                .map(|&position| statement.names[position])
                .chain(free.iter().copied())
                .map(|name| self.take_owned(name)),
        );
        let mut renaming = Substitution::default();
        let mut parameters =
            renaming.copy_binders(self.builder.names, &sizes.iter().map(|&size| carried[size]).collect::<Vec<_>>());
        parameters.extend(
            active.iter().map(|&position| self.declare(carried[position], renaming.ty(&self.ty(carried[position])))),
        );
        let outer = parameters.len();
        parameters.extend(free.iter().zip(&first[outer..]).map(|(&name, &value)| self.declare(name, self.ty(value))));
        let step = self.builder.names.fresh("step", self.ty(count));

        let backwards = self.block([&[step], &parameters[..]].concat(), |this| {
            let counter = this.builder.mirror(count, step.into());
            let replayed = tape::replay(this.builder, &body, &tapes);
            let iteration = this.again(&replayed, Substitution::default());
            this.builder.bind_to(vec![iteration.parameters[0]], Expression::Atom(counter));
            let values = iteration.parameters[1..].to_vec();
            tape::restore(this.builder, counter, carried, &values, &tapes);
            let mut seeds = vec![None; carried.len()];
            active
                .iter()
                .zip(&parameters[sizes.len()..])
                .for_each(|(&position, &seed)| seeds[position] = Some(Adjoint::Owned(seed.into())));
            free.iter().zip(&parameters[outer..]).for_each(|(&name, &adjoint)| this.put(name, adjoint));
            let inputs: Vec<Name> =
                active.iter().map(|&position| values[position]).chain(free.iter().copied()).collect();
            this.sweep(iteration, &inputs, seeds);
            sizes
                .iter()
                .map(|&size| values[size].into())
                .chain(inputs.into_iter().map(|input| this.take_owned(input)))
                .collect()
        });
        let results = Substitution::default().copy_binders(self.builder.names, &parameters);
        let results =
            self.bind_owned(results, Expression::Loop { form: LoopForm::For(count), initial: first, body: backwards });
        free.iter().zip(&results[outer..]).for_each(|(&name, &adjoint)| self.put(name, adjoint));
        for (&position, &adjoint) in active.iter().zip(&results[sizes.len()..]) {
            self.add(initial[position], Adjoint::Owned(adjoint.into()));
        }
    }
}
