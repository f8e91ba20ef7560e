//! Makes a derivative fail where its function would.
//!
//! A check runs only if something needs it, and a derivative needs little of its function: the gradient of
//! a sum does not read the terms. So the checks that the function's results need, and the derivative does
//! not, get a *witness*: a `bool` that is always true, but is computed after them. The derivative waits for that.
//!
//! ```text
//! let ys = map i < n { let ok = check(...); yield xs[i + 1] after ok } collect
//!   =>   let seen = map i < n { let ok = check(...); yield true after ok } reduce(true) and
//!        let ok = witness(seen)
//! ```
//!
//! A witness computes only what its checks need, and vanishes once the simplifier has proved them.

use super::context::{Builder, L};
use super::reverse::Twins;
use super::sequential::silence;
use crate::arrays::Arrays;
use crate::calls::reachable;
use crate::reads::only_collects;
use crate::simplify::drop_dead_statements;
use arrc_ir::query::Needs;
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// What may fail in a function, by the keys of its statements.
pub(super) struct Checks {
    /// The checks that its results need, and the calls that they need of functions with checks.
    needed: FxHashSet<Name>,
    /// Its outermost statements, except for nests of maps that only collect. Fusion may compute those just
    /// where they are read, and a return sweep may read less of them than the function did.
    whole: FxHashSet<Name>,
    /// The maps that give their own witness, since they run the function's code anyway.
    hosts: Vec<Name>,
}

fn is_check(statement: &Statement<L>) -> bool {
    matches!(statement.expression, Expression::Check { .. })
}

impl Checks {
    pub fn of(names: &Names, functions: &[Function<L>], function: &Block<L>) -> Self {
        let calls_a_check = |statement: &Statement<L>| {
            let call = || Block {
                statements: vec![statement.clone()],
                ..Block::default()
            };
            matches!(statement.expression, Expression::Call { .. })
                && reachable(functions, &call())
                    .into_iter()
                    .any(|callee| functions[callee].body.any(&mut is_check))
        };
        let mut failing = Vec::new();
        function.for_each_statement(&mut |statement| {
            failing.extend((is_check(statement) || calls_a_check(statement)).then_some(statement));
        });
        if failing.is_empty() {
            return Self {
                needed: FxHashSet::default(),
                whole: FxHashSet::default(),
                hosts: Vec::new(),
            };
        }
        let needs = Needs::of(names, function);
        let combines = |inner: &Statement<L>| {
            inner
                .expression
                .as_map()
                .is_some_and(|map| !only_collects(map))
        };
        let is_whole = |statement: &&Statement<L>| {
            !statement.expression.blocks().is_empty() && statement.expression.as_map().is_none()
                || matches!(statement.expression, Expression::Call { .. })
                || statement.any(&mut |inner| combines(inner))
        };
        Self {
            needed: failing
                .into_iter()
                .map(Statement::key)
                .filter(|&key| needs.runs(key))
                .collect(),
            whole: function
                .statements
                .iter()
                .filter(is_whole)
                .map(Statement::key)
                .collect(),
            hosts: Vec::new(),
        }
    }

    /// `code` holds the function's statements under their own names, and gives what is used of it and its
    /// derivative. `values` are the former. This adds witnesses for the checks that it would lose, and gives their tokens.
    pub fn keep(
        mut self,
        builder: &mut Builder,
        mode: Mode,
        code: &mut Block<L>,
        values: &[Atom],
        twins: &Twins,
    ) -> Vec<Name> {
        if self.needed.is_empty() {
            return Vec::new();
        }
        let mut needs = Needs::of(builder.names, code);
        if mode == Mode::Reverse {
            let whole = code
                .statements
                .iter()
                .filter(|statement| self.whole.contains(&statement.key()));
            let mut certain: Vec<Name> = whole
                .flat_map(|statement| &statement.names)
                .copied()
                .filter(|&name| needs.is_needed(name))
                .collect();
            certain.extend(values.iter().filter_map(|result| result.name()));
            needs = Needs::of_names(builder.names, code, certain);
        }
        let lost = self
            .needed
            .iter()
            .filter(|&&key| !needs.runs(key))
            .map(|&key| twins.of.name(key));
        (self.needed, self.hosts) = (
            lost.filter(|&twin| !needs.runs(twin)).collect(),
            twins.hosts.clone(),
        );
        if self.needed.is_empty() {
            Vec::new()
        } else {
            self.block(builder, code)
        }
    }

    fn holds_one(&self, block: &Block<L>) -> bool {
        block.any(&mut |statement| self.needed.contains(&statement.key()))
    }

    /// Gives tokens, in scope at the end of the block, that wait for all the lost checks in it.
    fn block(&self, builder: &mut Builder, block: &mut Block<L>) -> Vec<Name> {
        let (mut tokens, origin) = (Vec::new(), builder.origin);
        builder.enter();
        for statement in std::mem::take(&mut block.statements) {
            builder.origin = statement.origin;
            let (key, blocks) = (statement.key(), statement.expression.blocks());
            let holders: Vec<bool> = blocks
                .into_iter()
                .map(|inner| self.holds_one(inner))
                .collect();
            let seen = match &statement.expression {
                Expression::Check { .. } => {
                    tokens.extend(self.needed.get(&key));
                    builder.push(statement);
                    continue;
                }
                _ if !holders.contains(&true) && !self.needed.contains(&key) => {
                    builder.push(statement);
                    continue;
                }
                Expression::If { .. } | Expression::Loop { .. } => self.extend(builder, statement),
                Expression::WithAccumulators { .. } if !holders[1..].contains(&true) => {
                    self.extend(builder, statement)
                }
                Expression::Map(_) if self.hosts.contains(&key) => self.extend(builder, statement),
                Expression::Map(_) if !holders[1..].contains(&true) => {
                    let seen = self.twin(builder, &statement);
                    builder.push(statement);
                    seen
                }
                _ => {
                    let results = statement.names.clone();
                    builder.push(statement);
                    touch(builder, &results)
                }
            };
            tokens.push(builder.check_of_kind(CheckKind::Witness, seen, Vec::new()));
        }
        block.statements = builder.leave(Vec::new(), Vec::new()).statements;
        builder.origin = origin;
        tokens
    }

    /// Has a block give its witness as a last result.
    fn give(&self, builder: &mut Builder, block: &mut Block<L>) {
        let (guards, seen) = (
            self.block(builder, block),
            builder.names.fresh("seen", Type::BOOL),
        );
        block.statements.push(Statement {
            names: vec![seen],
            expression: Expression::Atom(true.into()),
            guards,
            origin: builder.origin,
        });
        block.results.push(seen.into());
    }

    /// Emits a branch, a loop, a region or a map with a witness as a further result.
    fn extend(&self, builder: &mut Builder, mut statement: Statement<L>) -> Atom {
        let count = if let Expression::If { .. } = statement.expression {
            2
        } else {
            1
        };
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .take(count)
            .for_each(|block| self.give(builder, block));
        if let Expression::Loop { initial, body, .. } = &mut statement.expression {
            initial.push(true.into());
            body.parameters
                .push(builder.names.fresh("seen", Type::BOOL));
        }
        if let Expression::Map(map) = &mut statement.expression {
            map.outputs
                .push(Output::Reduce(builder.monoid(Operator::And, true.into())));
        }
        let seen = builder.names.fresh("seen", Type::BOOL);
        statement.names.push(seen);
        builder.push(statement);
        seen.into()
    }

    /// Emits a copy of a map that gives only a witness. A further output would change how the map itself runs.
    fn twin(&self, builder: &mut Builder, statement: &Statement<L>) -> Atom {
        let (mut twin, seen) = (statement.clone(), builder.names.fresh("seen", Type::BOOL));
        if let Expression::Map(map) = &mut twin.expression {
            self.give(builder, &mut map.body);
            map.outputs
                .push(Output::Reduce(builder.monoid(Operator::And, true.into())));
        }
        twin.names.push(seen);
        let mut twin = Block {
            parameters: Vec::new(),
            statements: vec![twin],
            results: vec![seen.into()],
        };
        silence(builder.names, &mut twin);
        drop_dead_statements(builder.names, &mut twin);
        builder.inline(&twin, &[])[0]
    }
}

/// A truth that needs the values, in a way that the simplifier cannot see through.
fn touch(builder: &mut Builder, values: &[Name]) -> Atom {
    let mut all = Atom::from(true);
    for &value in values {
        let ty = builder.names.ty(value).clone();
        if ty.accumulator().is_none() {
            let hidden = builder.bind("touched", ty.clone(), Expression::Opaque(value.into()));
            let first = builder.at_or_zero(hidden.into(), &vec![0.into(); ty.rank()]);
            let [is, is_not] = [Operator::Equal, Operator::NotEqual]
                .map(|test| builder.binary(test, first, Scalar::zero(ty.element())));
            let either = builder.binary(Operator::Or, is, is_not);
            all = builder.binary(Operator::And, all, either);
        }
    }
    all
}
