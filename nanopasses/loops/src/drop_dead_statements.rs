//! Drops what no result, failure or visible store depends on: statements, the values that branches and
//! loops pass on, and private buffers that nothing loads from.
//!
//! ```text
//! v = allocate(2)
//! v[0] <- x            =>   give x
//! give x
//! ```

use crate::rewrite::{function_pass, private_buffers};
use arrc_analyses::{Name, liveness};
use arrc_plan::loops::*;
use rustc_hash::FxHashSet;

function_pass!(DropDeadStatements "drop-dead-statements" = |mut function| {
    let count = function.types.len() as u32;
    let always = Name(count);
    let mut facts = Facts { private: private_buffers(&function), requires: Vec::new(), always, last: count };
    facts.block(&function.body, always);
    facts.need_all(always, &function.body.results);
    let mut sweeper = Sweeper { needed: liveness::needed([always], facts.requires), last: count };
    sweeper.block(&mut function.body);
    function
});

/// A variable's node is its number. After those come one for what is always needed, and those of statements.
struct Facts {
    private: FxHashSet<Variable>,
    requires: Vec<(Name, Name)>,
    always: Name,
    last: u32,
}

fn node(variable: &Variable) -> Name {
    Name(variable.0)
}

/// Most statements are needed just when their one result is, and share its node.
fn statement_node(last: &mut u32, results: &[Variable], expression: &Expression) -> Name {
    if let ([only], None) = (results, expression.blocks().next()) {
        return node(only);
    }
    *last += 1;
    Name(*last)
}

impl Facts {
    fn need_all(&mut self, user: Name, operands: &[Operand]) {
        self.requires.extend(
            operands
                .iter()
                .filter_map(|operand| Some((user, node(&operand.variable()?)))),
        );
    }

    /// `owner` is the statement that the block belongs to.
    fn block(&mut self, block: &Block, owner: Name) {
        for Statement {
            results,
            expression,
        } in &block.statements
        {
            let own = statement_node(&mut self.last, results, expression);
            self.requires.push((own, owner));
            let others = results.iter().map(node).filter(|result| *result != own);
            self.requires.extend(others.map(|result| (result, own)));
            match expression {
                Expression::Store { buffer, .. } if self.private.contains(buffer) => {
                    self.requires.push((node(buffer), own))
                }
                Expression::Routine {
                    routine: Routine::Allocate(_) | Routine::Constants(_) | Routine::Volume,
                    ..
                } => {}
                Expression::Seldom => self.requires.push((owner, own)),
                Expression::Store { .. }
                | Expression::Check { .. }
                | Expression::Assume(_)
                | Expression::Commit
                | Expression::While { .. }
                | Expression::Call { .. }
                | Expression::Routine { .. } => self.requires.push((self.always, own)),
                _ => {}
            }
            self.operands(own, results, expression);
            expression.blocks().for_each(|inner| self.block(inner, own));
        }
    }

    fn operands(&mut self, own: Name, results: &[Variable], expression: &Expression) {
        match expression {
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                self.need_all(own, &[*condition]);
                (0..results.len()).for_each(|at| {
                    self.need_all(
                        node(&results[at]),
                        &[then.results[at], otherwise.results[at]],
                    )
                });
            }
            Expression::For { start, end, .. } | Expression::Sweep { start, end, .. } => {
                self.need_all(own, &[*start, *end])
            }
            Expression::While { body, .. } => self.need_all(own, &[body.parameters[0].into()]),
            other => other.for_each_operand(&mut |operand| self.need_all(own, &[operand])),
        }
        let Some((initial, parameters, body)) = expression.carried() else {
            return;
        };
        for (at, (parameter, result)) in parameters
            .iter()
            .zip(&results[results.len() - parameters.len()..])
            .enumerate()
        {
            self.need_all(node(result), &[(*parameter).into()]);
            self.need_all(node(parameter), &[initial[at], body.results[at]]);
            if let Expression::For {
                combine: Some(combine),
                ..
            } = expression
                && !combine.results.is_empty()
            {
                self.need_all(node(parameter), &[combine.results[at]]);
                let sides = [at, at + parameters.len()]
                    .map(|side| (node(&combine.parameters[side]), node(parameter)));
                self.requires.extend(sides);
            }
        }
    }
}

struct Sweeper {
    needed: FxHashSet<Name>,
    last: u32,
}

/// Keeps the items whose flags are set. The flags are for the last ones, and any before those stay.
fn keep<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags =
        std::iter::repeat_n(&true, items.len().saturating_sub(flags.len())).chain(flags);
    items.retain(|_| flags.next().is_some_and(|flag| *flag));
}

impl Sweeper {
    fn flags(&self, variables: &[Variable]) -> Vec<bool> {
        variables
            .iter()
            .map(|variable| self.needed.contains(&node(variable)))
            .collect()
    }

    fn block(&mut self, block: &mut Block) {
        block.statements.retain_mut(
            |Statement {
                 results,
                 expression,
             }| {
                let own = statement_node(&mut self.last, results, expression);
                let is_needed = self.needed.contains(&own);
                expression.blocks_mut().for_each(|inner| self.block(inner));
                if expression.blocks().next().is_none() {
                    return is_needed;
                }
                let flags = self.flags(
                    expression
                        .carried()
                        .map_or(results, |(_, parameters, _)| parameters),
                );
                match expression {
                    Expression::For { initial, body, .. }
                    | Expression::Sweep { initial, body, .. }
                    | Expression::While { initial, body } => {
                        keep(initial, &flags);
                        keep(&mut body.parameters, &flags);
                    }
                    Expression::If { .. } => {}
                    _ => return is_needed,
                }
                if let Expression::For {
                    combine: Some(combine),
                    ..
                } = expression
                {
                    keep(&mut combine.parameters, &flags.repeat(2));
                }
                expression
                    .blocks_mut()
                    .for_each(|inner| keep(&mut inner.results, &flags));
                keep(results, &flags);
                is_needed
            },
        );
    }
}
