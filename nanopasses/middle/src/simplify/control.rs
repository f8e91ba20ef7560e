//! Rules for the forms that hold blocks: what is known of a branch, a loop or a map leaves it.
//!
//! This is also how sizes stop being existential. A size is an ordinary result, so when every path gives
//! the same one, it is replaced like any other, and the types that mention it follow.

use super::algebra::is_cheap;
use super::drop_dead_code::retain;
use super::rewriter::Rewriter;
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The most statements in the arms of a branch that becomes a selection.
const SPECULATED: usize = 6;

impl<L: Language> Rewriter<'_, L> {
    pub fn control(&mut self, mut statement: Statement<L>) {
        if self.rules.fold {
            if let Some((block, arguments)) = Self::sole_run(&mut statement.expression) {
                return self.splice(&statement, block, &arguments);
            }
            if self.run_single_point(&mut statement) {
                return;
            }
            self.drop_invariant_parameters(&mut statement);
        }
        let enclosing = self.bounds.indices.len();
        match &mut statement.expression {
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                self.block_assuming(then, *condition, true);
                self.block_assuming(otherwise, *condition, false);
            }
            Expression::Loop {
                form: LoopForm::For(count),
                body,
                ..
            } => {
                self.bounds.indices.push((body.parameters[0], *count));
                self.block(body);
            }
            Expression::Derivative { function, .. } => {
                let outer = std::mem::replace(&mut self.choices.are_wanted, true);
                self.block(function);
                self.choices.are_wanted = outer;
            }
            other => {
                if let Some(map) = other.as_map() {
                    self.bounds
                        .indices
                        .extend(map.indices().iter().copied().zip(map.space.iter().copied()));
                }
                other
                    .blocks_mut()
                    .into_iter()
                    .for_each(|block| self.block(block));
            }
        }
        self.bounds.indices.truncate(enclosing);
        let mut repeats = Vec::new();
        if self.rules.fold {
            self.drop_agreed_results(&mut statement);
            repeats = self.drop_known_outputs(&mut statement);
            repeats.splice(0..0, self.reshape_afterwards(&mut statement));
            repeats.extend(self.drop_repeated_results(&mut statement));
            self.drop_idle_targets(&mut statement);
            if let Some((block, arguments)) = Self::sole_run(&mut statement.expression) {
                self.splice(&statement, block, &arguments);
                return self.bind_repeats(repeats);
            }
            if self.select(&mut statement) {
                return self.bind_repeats(repeats);
            }
        }
        if !statement.names.is_empty() {
            self.forward_types(&statement.names, &mut Vec::new());
            self.finish(statement);
        }
        self.bind_repeats(repeats);
    }

    fn bind_repeats(&mut self, repeats: Vec<(Name, Expression<L>)>) {
        repeats
            .into_iter()
            .for_each(|(name, expression)| self.emit(name, expression, &[]));
    }

    /// The block and its arguments, if the expression is known to run exactly one, once.
    fn sole_run(expression: &mut Expression<L>) -> Option<(Block<L>, Vec<Atom>)> {
        let giving = |results: &[Atom]| {
            Some((
                Block {
                    results: results.to_vec(),
                    ..Block::default()
                },
                Vec::new(),
            ))
        };
        match expression {
            Expression::If {
                condition,
                then,
                otherwise,
            } => Some((
                std::mem::take(if condition.integer()? != 0 {
                    then
                } else {
                    otherwise
                }),
                Vec::new(),
            )),
            Expression::Loop {
                form: LoopForm::While,
                initial,
                ..
            } if initial.first() == Some(&false.into()) => giving(initial),
            Expression::Loop {
                form: LoopForm::For(Atom::Constant(count)),
                initial,
                body,
            } => match count.integer()? {
                ..=0 => giving(initial),
                1 => Some((
                    std::mem::take(body),
                    [&[Scalar::zero(count.ty()).into()], &initial[..]].concat(),
                )),
                _ => None,
            },
            Expression::WithAccumulators { targets, body } if targets.is_empty() => {
                Some((std::mem::take(body), Vec::new()))
            }
            _ => None,
        }
    }

    fn splice(&mut self, statement: &Statement<L>, block: Block<L>, arguments: &[Atom]) {
        self.changed = true;
        block
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(&parameter, &argument)| self.replace(parameter, argument, &[]));
        for mut inner in block.statements {
            inner.guards.extend(&statement.guards);
            self.statement(inner);
        }
        self.replace_all(statement, &block.results);
    }

    /// A parameter that each iteration hands on, or sets to its initial value, is that value.
    fn drop_invariant_parameters(&mut self, statement: &mut Statement<L>) {
        let Expression::Loop {
            form,
            initial,
            body,
        } = &mut statement.expression
        else {
            return;
        };
        let carried = body.parameters[form.counters()..].to_vec();
        let is_size = |parameter: Name| {
            carried
                .iter()
                .any(|&other| self.names.shape(other).contains(&parameter.into()))
        };
        let unguarded = |value: Atom| match body
            .statements
            .iter()
            .rfind(|inner| value == inner.key().into())
        {
            Some(Statement {
                expression: Expression::Atom(value),
                ..
            }) => *value,
            _ => value,
        };
        let is_fixed = |position: usize| {
            let (parameter, next) = (carried[position], body.results[position]);
            let next = if is_size(parameter) {
                self.resolve(unguarded(next))
            } else {
                next
            };
            (next == parameter.into() || next == initial[position])
                && (position > 0 || *form != LoopForm::While)
        };
        let sizes_are_fixed = |position: usize| {
            let shape = self.names.shape(carried[position]);
            shape.is_empty()
                || (0..carried.len())
                    .all(|other| !shape.contains(&carried[other].into()) || is_fixed(other))
        };
        let keep: Vec<bool> = (0..carried.len())
            .map(|position| !(is_fixed(position) && sizes_are_fixed(position)))
            .collect();
        let mut fixed: Vec<usize> = (0..carried.len())
            .filter(|&position| !keep[position])
            .collect();
        fixed.sort_by_key(|&position| !self.names.ty(carried[position]).is_scalar());
        for position in fixed {
            self.replace(carried[position], initial[position], &[]);
            self.replace(
                statement.names[position],
                initial[position],
                &statement.guards,
            );
        }
        retain(
            &mut body.parameters,
            &[&vec![true; form.counters()], &keep[..]].concat(),
        );
        retain(&mut body.results, &keep);
        retain(initial, &keep);
        retain(&mut statement.names, &keep);
    }

    /// A result on which both arms agree does not depend on the branch.
    fn drop_agreed_results(&mut self, statement: &mut Statement<L>) {
        let Expression::If {
            then, otherwise, ..
        } = &mut statement.expression
        else {
            return;
        };
        let mut keep = vec![true; statement.names.len()];
        let mut order: Vec<usize> = (0..keep.len()).collect();
        order.sort_by_key(|&position| !self.names.ty(statement.names[position]).is_scalar());
        for position in order {
            let (name, a, b) = (
                statement.names[position],
                then.results[position],
                otherwise.results[position],
            );
            // The array that has a size is guarded by whatever guards the size.
            let is_size = || {
                statement
                    .names
                    .iter()
                    .any(|&other| self.names.shape(other).contains(&name.into()))
            };
            if a == b || self.resolve(a) == self.resolve(b) && is_size() {
                self.replace(
                    name,
                    if a == b { a } else { self.resolve(a) },
                    &statement.guards,
                );
                (keep[position], self.changed) = (false, true);
            }
        }
        retain(&mut then.results, &keep);
        retain(&mut otherwise.results, &keep);
        retain(&mut statement.names, &keep);
    }

    /// A branch need not give one float twice. This gives each such name with the one that it repeats.
    fn drop_repeated_results(
        &mut self,
        statement: &mut Statement<L>,
    ) -> Vec<(Name, Expression<L>)> {
        let Expression::If {
            then, otherwise, ..
        } = &mut statement.expression
        else {
            return Vec::new();
        };
        let (mut first, mut repeats, mut keep) = (FxHashMap::default(), Vec::new(), Vec::new());
        for ((&name, &a), &b) in statement
            .names
            .iter()
            .zip(&then.results)
            .zip(&otherwise.results)
        {
            let ty = self.names.ty(name);
            let earlier = if ty.is_scalar() && ty.element().is_float() {
                *first.entry((a, b)).or_insert(name)
            } else {
                name
            };
            repeats.extend((earlier != name).then_some((name, Expression::Atom(earlier.into()))));
            keep.push(earlier == name);
        }
        self.changed |= !repeats.is_empty();
        retain(&mut then.results, &keep);
        retain(&mut otherwise.results, &keep);
        retain(&mut statement.names, &keep);
        repeats
    }

    /// `if c then a + 1 else b` = `select(a + 1, b, c)`, when the arms are cheap and cannot fail.
    fn select(&mut self, statement: &mut Statement<L>) -> bool {
        let Expression::If {
            condition,
            then,
            otherwise,
        } = &mut statement.expression
        else {
            return false;
        };
        let is_free = |inner: &Statement<L>| match inner.expression {
            Expression::Scalar(operator, _) => is_cheap(operator) && inner.guards.is_empty(),
            _ => false,
        };
        let is_selection = then.statements.len() + otherwise.statements.len() <= SPECULATED
            && then
                .statements
                .iter()
                .chain(&otherwise.statements)
                .all(is_free)
            && statement
                .names
                .iter()
                .all(|&name| self.names.ty(name).is_scalar());
        if is_selection {
            self.changed = true;
            then.statements
                .drain(..)
                .chain(otherwise.statements.drain(..))
                .for_each(|inner| self.statement(inner));
            for ((&name, &a), &b) in statement
                .names
                .iter()
                .zip(&then.results)
                .zip(&otherwise.results)
            {
                self.emit(
                    name,
                    Expression::Scalar(Operator::Select, vec![a, b, *condition]),
                    &statement.guards,
                );
            }
        }
        is_selection
    }
}
