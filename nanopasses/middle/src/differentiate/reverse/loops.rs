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
use super::checkpoints::{Checkpoints, strip_length};
use super::in_place::InPlace;
use super::state::{Adjoint, Reverse};
use super::tape::{self, Ring, Tapes};
use super::undo::History;
use crate::arrays::Arrays;
use arrc_ir::*;

/// What the forward sweep of a loop leaves for its return sweep.
pub(super) struct Recording {
    count: Atom,
    tapes: Tapes,
    ring: Option<Ring>,
    histories: Vec<(usize, History)>,
    checkpoints: Option<Checkpoints>,
}

/// The positions of the carried values that are sizes of others.
fn sizes(names: &Names, carried: &[Name]) -> Vec<usize> {
    let is_size = |&position: &usize| {
        carried
            .iter()
            .any(|&other| names.shape(other).contains(&carried[position].into()))
    };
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
        for (operator, operand) in sizes
            .iter()
            .map(|&size| (Operator::Max, carried[size].into()))
            .chain([(Operator::Add, Atom::from(1))])
        {
            let so_far = self.builder.names.fresh("so_far", Type::SIZE);
            body.parameters.push(so_far);
            body.results
                .push(self.builder.binary(operator, so_far, operand));
            initial.push(0.into());
            names.push(self.builder.names.fresh("most", Type::SIZE));
        }
        body.statements
            .extend(self.builder.leave(Vec::new(), Vec::new()).statements);
        let found = atoms(&names[carried.len()..]);
        self.builder.guarded(&statement.guards, |builder| {
            builder.bind_to(
                names,
                Expression::Loop {
                    form,
                    initial,
                    body,
                },
            )
        });
        (
            if let LoopForm::For(count) = form {
                count
            } else {
                found[sizes.len()]
            },
            sizes.into_iter().zip(found).collect(),
        )
    }

    /// The body with a counter, as a `for` loop has.
    fn counted(&mut self, form: LoopForm, body: &Block<L>) -> Block<L> {
        let mut body = body.clone();
        if form == LoopForm::While {
            body.parameters
                .insert(0, self.builder.names.fresh("i", Type::SIZE));
        }
        body
    }

    /// Whether a loop's tapes may outgrow the budget. One that carries only scalars, inside another, is short.
    fn is_bounded(&self, carried: &[Name], count: Atom, budget: i64) -> bool {
        let bytes = |&name: &Name| {
            let (ty, mut bytes) = (self.ty(name), count.integer()?);
            for size in ty.shape() {
                bytes = bytes.checked_mul(size.integer()?)?;
            }
            bytes.checked_mul(ty.element().bytes() as i128)
        };
        let known = carried
            .iter()
            .try_fold(0i128, |all, name| all.checked_add(bytes(name)?));
        if known.is_some_and(|bytes| bytes <= budget.into()) {
            return false;
        }
        let carries = |test: fn(&Type) -> bool| {
            carried
                .iter()
                .any(|&name| test(self.builder.names.ty(name)))
        };
        !carries(|ty| ty.accumulator().is_some())
            && (self.enclosing_loops == 0 || carries(Type::is_array))
    }

    pub fn record(
        &mut self,
        statement: &Statement<L>,
        form: LoopForm,
        initial: &[Atom],
        body: &Block<L>,
    ) -> Recording {
        let (count, greatest) = self.survey(statement, form, initial, body);
        let initial = self.copy_consumed(statement).atoms(initial);
        let mut body = self.counted(form, body);
        let carried = body.parameters[1..].to_vec();
        let InPlace {
            mut reads,
            histories,
            spared,
            copied,
        } = InPlace::of(self.builder.names, &self.facts, statement, &body);
        let is_copied =
            !copied.is_empty() && !self.context.derived.journalled.contains(&statement.origin);
        self.context
            .derived
            .marks
            .push((statement.origin, Mark::Tape));
        self.context
            .derived
            .marks
            .extend(is_copied.then_some((statement.origin, Mark::CopiedInPlace)));
        histories
            .iter()
            .for_each(|(_, history)| history.log(&mut body, &mut reads));
        let is_undone = |name: Name| {
            histories
                .iter()
                .any(|&(position, _)| carried[position] == name)
        };
        let taped: Vec<Name> = carried
            .iter()
            .copied()
            .filter(|&name| self.ty(name).accumulator().is_none() && !is_undone(name))
            .collect();
        let expression = Expression::Loop {
            form: LoopForm::For(count),
            initial,
            body,
        };
        let mut recorded = Statement {
            expression,
            ..statement.clone()
        };

        let budget = self
            .context
            .tape_bytes
            .filter(|&budget| self.is_bounded(&carried, count, budget));
        let builder = &mut *self.builder;
        let [rows, mask] = ["rows", "mask"].map(|hint| builder.names.fresh(hint, Type::SIZE));
        let layout = tape::Layout {
            lengths: tape::lengths(builder, &recorded, &reads),
            greatest: greatest
                .iter()
                .map(|&(position, size)| (carried[position], size))
                .collect(),
            ring: budget.map(|_| Ring {
                rows: rows.into(),
                mask: mask.into(),
            }),
        };
        // The size of a row decides how many there are, so the tapes are made after they are measured.
        builder.enter();
        let tapes = tape::record(builder, &mut recorded, &taped, &reads, &layout);
        let blanks = builder.leave(Vec::new(), Vec::new()).statements;
        let strips = budget.map(|budget| {
            let mut live: Vec<Name> = tapes
                .iter()
                .filter(|(key, _)| !spared.contains(key))
                .map(|(_, &it)| it)
                .collect();
            live.sort_unstable();
            let row: Vec<Type> = live
                .iter()
                .map(|&tape| builder.names.ty(tape).peel(1))
                .collect();
            let state: Vec<Type> = carried
                .iter()
                .map(|&name| layout.greatest.ty(builder.names.ty(name)))
                .collect();
            let (total, [row, state]) = (
                layout.lengths[&count],
                [row, state].map(|types| builder.bytes(types)),
            );
            let length = strip_length(builder, total, row, state, budget);
            builder.bind_to(
                vec![rows],
                Expression::Scalar(Operator::Min, vec![length, total]),
            );
            builder.bind_to(
                vec![mask],
                Expression::Scalar(Operator::Subtract, vec![length, 1.into()]),
            );
            builder.strips(total, length)
        });
        builder.extend(blanks);
        let checkpoints = strips
            .map(|it| Checkpoints::keep(builder, &mut recorded, it, carried.len(), &greatest));
        builder.push(recorded);
        Recording {
            count,
            tapes,
            ring: layout.ring,
            histories,
            checkpoints,
        }
    }

    pub fn unwind(
        &mut self,
        statement: &Statement<L>,
        form: LoopForm,
        initial: &[Atom],
        body: &Block<L>,
        Recording {
            count,
            tapes,
            ring,
            histories,
            checkpoints,
        }: Recording,
    ) {
        let body = self.counted(form, body);
        let carried = &body.parameters[1..];
        let sizes = sizes(self.builder.names, carried);
        let is_value = |position: usize| self.ty(carried[position]).accumulator().is_none();
        let active: Vec<usize> = (0..carried.len())
            .filter(|&position| self.is_active(carried[position]) && is_value(position))
            .collect();
        let free = self.active_in(statement, 0..1);

        // The return loop carries the sizes that the adjoints have, those adjoints, and the free variables'.
        let mut first: Vec<Atom> = sizes
            .iter()
            .map(|&size| statement.names[size].into())
            .collect();
        first.extend(
            active
                .iter()
                .map(|&position| statement.names[position])
                .chain(free.iter().copied())
                .map(|name| self.take_owned(name)),
        );
        let mut renaming = Substitution::default();
        let mut parameters = renaming.copy_binders(
            self.builder.names,
            &sizes.iter().map(|&size| carried[size]).collect::<Vec<_>>(),
        );
        parameters.extend(active.iter().map(|&position| {
            self.declare(carried[position], renaming.ty(&self.ty(carried[position])))
        }));
        let outer = parameters.len();
        parameters.extend(
            free.iter()
                .zip(&first[outer..])
                .map(|(&name, &value)| self.declare(name, self.ty(value))),
        );
        // After those come the arrays whose writes it undoes.
        let adjoints = parameters.len();
        for &(position, _) in &histories {
            first.push(self.builder.copy(statement.names[position].into()));
            parameters.push(self.builder.names.fresh_like(carried[position]));
        }
        let step = self.builder.names.fresh("step", self.ty(count));
        self.enclosing_loops += 1;

        let backwards = self.block([&[step], &parameters[..]].concat(), |this| {
            let counter = this.builder.mirror(count, step.into());
            let row = tape::row(this.builder, counter, ring);
            let replayed = tape::replay(this.builder, &body, &tapes, row);
            let iteration = this.again(&replayed, Substitution::default());
            this.builder
                .bind_to(vec![iteration.parameters[0]], Expression::Atom(counter));
            let values = iteration.parameters[1..].to_vec();
            tape::restore(this.builder, row, carried, &values, &tapes);
            for ((position, history), &array) in histories.iter().zip(&parameters[adjoints..]) {
                let before = history.undo(this.builder, array, &tapes, &[row]);
                this.builder
                    .bind_to(vec![values[*position]], Expression::Atom(before.into()));
            }
            let mut seeds = vec![None; carried.len()];
            active
                .iter()
                .zip(&parameters[sizes.len()..])
                .for_each(|(&position, &seed)| seeds[position] = Some(Adjoint::Owned(seed.into())));
            free.iter()
                .zip(&parameters[outer..])
                .for_each(|(&name, &adjoint)| this.put(name, adjoint));
            let inputs: Vec<Name> = active
                .iter()
                .map(|&position| values[position])
                .chain(free.iter().copied())
                .collect();
            this.sweep(iteration, &inputs, seeds);
            sizes
                .iter()
                .map(|&size| values[size].into())
                .chain(inputs.into_iter().map(|input| this.take_owned(input)))
                .chain(
                    histories
                        .iter()
                        .map(|&(position, _)| values[position].into()),
                )
                .collect()
        });
        self.enclosing_loops -= 1;
        let mut returning = Statement {
            names: Substitution::default().copy_binders(self.builder.names, &parameters),
            expression: Expression::Loop {
                form: LoopForm::For(count),
                initial: first,
                body: backwards,
            },
            guards: Vec::new(),
            origin: self.builder.origin,
        };
        checkpoints
            .into_iter()
            .for_each(|checkpoints| checkpoints.rewind(self.builder, &mut returning));
        let results = self.bind_owned(returning.names, returning.expression);
        free.iter()
            .zip(&results[outer..])
            .for_each(|(&name, &adjoint)| self.put(name, adjoint));
        for (&position, &adjoint) in active.iter().zip(&results[sizes.len()..]) {
            self.add(initial[position], Adjoint::Owned(adjoint.into()));
        }
    }
}
