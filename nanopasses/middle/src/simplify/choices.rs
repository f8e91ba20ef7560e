//! Reads an element of an array that a branch chooses by reading it in each arm.
//!
//! ```text
//! let row = if c { yield a[i] } else { yield b }    =>    let x = if c { yield a[i, k] } else { yield b[k] }
//! let x = row[k]
//! ```
//!
//! Only a derivative gains from this: the chosen array would have an adjoint as large as itself. The rule
//! copies code, and choices among choices would double it at each step, so it has a budget.

use super::drop_dead_code::drop_dead_statements;
use super::known::Choice;
use super::rewriter::Rewriter;
use arrc_ir::*;

/// The most branches that one read may become.
const BRANCHES: usize = 8;
/// The most statements in an arm that is looked into.
const ARM: usize = 48;

fn is_repeatable<L: Language>(statement: &Statement<L>) -> bool {
    use Expression::*;
    matches!(
        statement.expression,
        Atom(_)
            | Scalar(..)
            | Check { .. }
            | Index { .. }
            | Transpose { .. }
            | Reshape(_)
            | Coerce(_)
    )
}

impl<L: Language> Rewriter<'_, L> {
    fn branches(&self, value: Atom) -> usize {
        value
            .name()
            .and_then(|name| self.choices.branches.get(&name))
            .map_or(0, |&count| count)
    }

    pub fn note_choices(&mut self, statement: &Statement<L>) {
        if !self.choices.are_wanted {
            return;
        }
        for (position, &array) in statement.names.iter().enumerate() {
            if !self.names.ty(array).is_array() {
                continue;
            }
            let mut branches = 0;
            if let Expression::If {
                condition,
                then,
                otherwise,
            } = &statement.expression
            {
                branches = 1
                    + self.branches(then.results[position])
                    + self.branches(otherwise.results[position]);
                let views = || {
                    self.view_in(then, position)
                        .zip(self.view_in(otherwise, position))
                };
                let Some(arms) = (branches <= BRANCHES).then(views).flatten() else {
                    continue;
                };
                let choice = Choice {
                    condition: *condition,
                    arms: arms.into(),
                    guards: statement.guards.clone(),
                };
                self.choices.of_array.insert(array, choice);
            } else if statement.expression.blocks().is_empty() {
                statement.expression.for_each_operand(&mut |operand| {
                    branches = branches.max(self.branches(operand))
                });
            }
            self.choices.branches.insert(array, branches);
        }
    }

    /// The part of an arm that gives one result, if that builds no array.
    fn view_in(&self, arm: &Block<L>, position: usize) -> Option<Block<L>> {
        let result = arm.results[position];
        let mut view = Block {
            results: vec![result],
            ..Block::default()
        };
        let Some(last) = arm
            .statements
            .iter()
            .rposition(|inner| atoms(&inner.names).contains(&result))
        else {
            return Some(view);
        };
        let mut size = 0..ARM;
        let is_large = arm.statements[..=last]
            .iter()
            .any(|inner| inner.any(&mut |_| size.next().is_none()));
        if is_large || !is_repeatable(&arm.statements[last]) {
            return None;
        }
        view.statements = arm.statements[..=last].to_vec();
        drop_dead_statements(self.names, &mut view);
        view.statements.iter().all(is_repeatable).then_some(view)
    }

    /// `(if c then a else b)[i]` = `if c then a[i] else b[i]`.
    pub fn read_chosen(
        &mut self,
        array: Name,
        slice: &[Dimension],
        ty: &Type,
    ) -> Option<Expression<L>> {
        let Choice {
            condition,
            arms,
            guards,
        } = self.choices.of_array.get(&array)?.clone();
        let mut is_intact = true;
        for arm in &arms {
            is_intact &= self.is_intact(arm.results[0]);
            for inner in &arm.statements {
                inner.expression.for_each_operand(&mut |operand| {
                    is_intact &= operand
                        .name()
                        .is_none_or(|name| !self.names.ty(name).is_array() || self.is_intact(name));
                });
            }
        }
        if !is_intact {
            return None;
        }
        let mut builder = Builder::new(self.names, self.origin);
        let [then, otherwise] = arms.map(|arm| {
            builder.block(Vec::new(), |builder| {
                let view = builder.inline(&arm, &[])[0].name();
                view.map(|view| builder.slice(view, slice.to_vec()).into())
                    .into_iter()
                    .collect()
            })
        });
        let element = self.names.fresh("chosen", ty.clone());
        self.emit(
            element,
            Expression::If {
                condition,
                then,
                otherwise,
            },
            &[guards, self.guards.clone()].concat(),
        );
        Some(Expression::Atom(element.into()))
    }
}
