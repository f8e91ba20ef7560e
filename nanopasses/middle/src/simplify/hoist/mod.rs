//! Moves a statement out of a loop or a map when every iteration would compute the same value.
//!
//! ```text
//! loop (x) for i < n {              let c = multiply(a, b)
//!   let c = multiply(a, b)    =>    loop (x) for i < n {
//!   yield add(x, c)                   yield add(x, c)
//! }                                 }
//! ```
//!
//! There may be no iterations, and then nothing that has moved may fail, hang or allocate much. What is
//! [evidently harmless](harmless) moves as it is. Anything else is [shielded](shield), so that it runs only
//! if the loop does. Out of other blocks, only sizes and constants move, which makes their results regular,
//! and arithmetic that can go on to leave the loop around them.

mod harmless;
mod shield;

use super::algebra::is_cheap;
use crate::calls::may_call_given_rule;
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use harmless::Surroundings;
use rustc_hash::FxHashSet;
use shield::Runs;

/// What moving a statement risks or costs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Constant,
    Arithmetic,
    Check,
    /// It costs next to nothing where it is, so it is never shielded: it stays, and a shield gets a copy.
    View,
    /// Out of a map, a read would have the host wait for the device. It moves only for another's sake.
    Read,
    Work,
    Fixed,
}

/// What becomes of the statements of a block, by their keys.
#[derive(Default)]
struct Plan {
    leaving: FxHashSet<Name>,
    /// Those of the leaving ones that need a shield, each with the arrays of the block that it takes along.
    shielded: Vec<(Name, Vec<Name>)>,
}

struct Hoister<'a, L: Language> {
    names: &'a mut Names,
    functions: &'a [Function<L>],
    /// About the function as it was, and so good for a block in which nothing has moved yet.
    scopes: Scopes,
    aliases: Aliases,
    surroundings: Surroundings,
    /// The variables that are the size of something.
    sizes: FxHashSet<Name>,
    /// What is free in the innermost loop or map around the block at hand, sorted.
    steady: Vec<Name>,
}

/// Tells whether anything changed.
pub(crate) fn hoist<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    let (mut sizes, mut is_flat) = (FxHashSet::default(), true);
    program.functions[function]
        .body
        .for_each_statement(&mut |statement| {
            is_flat = is_flat && statement.expression.blocks().is_empty();
            let space = statement
                .expression
                .as_map()
                .map_or(&[][..], |map| &map.space);
            let shapes = statement
                .names
                .iter()
                .flat_map(|&name| program.names.shape(name));
            sizes.extend(shapes.chain(space).filter_map(|size| size.name()));
        });
    if is_flat {
        return false;
    }
    let aliases = Aliases::of(program, &program.functions[function]);
    let mut body = std::mem::take(&mut program.functions[function].body);
    let (scopes, surroundings) = (
        Scopes::of(&program.names, &body),
        Surroundings::new(&program.names, &body.parameters),
    );
    let Program {
        names, functions, ..
    } = program;
    let changed = Hoister {
        names,
        functions,
        scopes,
        aliases,
        surroundings,
        sizes,
        steady: Vec::new(),
    }
    .block(&mut body);
    program.functions[function].body = body;
    changed
}

impl<L: Language> Hoister<'_, L> {
    /// Tells whether anything changed.
    fn block(&mut self, block: &mut Block<L>) -> bool {
        let mut changed = false;
        for mut statement in std::mem::take(&mut block.statements) {
            let (runs, levels) = (
                Runs::of(&statement.expression, &self.surroundings),
                harmless::levels(&statement.expression),
            );
            let (is_map, is_launch) = (
                statement.expression.as_map().is_some(),
                matches!(statement.expression, Expression::Launch(..)),
            );
            let steady = runs
                .as_ref()
                .map(|_| self.scopes.free_in_statement(&statement).to_vec());
            let outer = steady.map(|steady| std::mem::replace(&mut self.steady, steady));
            for (position, inner) in statement.expression.blocks_mut().into_iter().enumerate() {
                let (runs, levels) = if position == 0 {
                    (runs.as_ref(), &levels[..])
                } else {
                    (None, &[][..])
                };
                self.surroundings.enter(levels);
                let is_stale = self.block(inner);
                self.surroundings.leave(levels);
                let fresh = is_stale.then(|| Scopes::of(self.names, inner));
                let plan = self.plan(
                    fresh.as_ref().unwrap_or(&self.scopes),
                    inner,
                    runs,
                    is_map,
                    is_launch,
                );
                changed |= is_stale || !plan.leaving.is_empty();
                block
                    .statements
                    .extend(self.carry_out(plan, inner, runs, &statement.guards));
            }
            outer.into_iter().for_each(|outer| self.steady = outer);
            block.statements.push(statement);
        }
        changed
    }

    fn kind(&self, statement: &Statement<L>) -> Kind {
        use Expression::*;
        let ty = self.names.ty(statement.key());
        let is_pinned = |&name: &Name| {
            self.names.ty(name).accumulator().is_some() || self.aliases.is_ever_consumed(name)
        };
        let mut has_effect = |inner: &Statement<L>| {
            matches!(inner.expression, Trace { .. }) || may_call_given_rule(self.functions, inner)
        };
        match statement.expression {
            Call { function, .. }
                if self.functions[function.index()].kind == FunctionKind::Constant =>
            {
                Kind::Constant
            }
            Index { .. } if ty.is_scalar() => Kind::Read,
            Atom(_) if ty.accumulator().is_some() => Kind::Fixed,
            Atom(_) | Scalar(..) if !ty.is_array() => Kind::Arithmetic,
            Atom(_) | Index { .. } | Transpose { .. } | Reshape(_) | Coerce(_) => Kind::View,
            Check { .. } => Kind::Check,
            Blank | Opaque(_) => Kind::Fixed,
            _ if statement.names.iter().any(is_pinned) || statement.any(&mut has_effect) => {
                Kind::Fixed
            }
            _ => Kind::Work,
        }
    }

    /// Cheap arithmetic on indices stays, where the branch's condition may yet decide it.
    fn is_steady(&self, scopes: &Scopes, statement: &Statement<L>) -> bool {
        let is_float = self.names.ty(statement.key()).element().is_float();
        matches!(statement.expression, Expression::Scalar(operator, _) if is_float || !is_cheap(operator))
            && scopes
                .free_in_statement(statement)
                .iter()
                .all(|name| self.steady.binary_search(name).is_ok())
    }

    /// `runs` is given if the block repeats.
    fn plan(
        &self,
        scopes: &Scopes,
        block: &Block<L>,
        runs: Option<&Runs>,
        is_map: bool,
        is_launch: bool,
    ) -> Plan {
        let may_move = |statement: &&Statement<L>| match self.kind(statement) {
            Kind::Constant | Kind::Arithmetic => true,
            Kind::Check | Kind::View => runs.is_some(),
            Kind::Read | Kind::Work => runs.is_some() && !is_launch,
            Kind::Fixed => false,
        };
        let (movable, fixed): (Vec<_>, Vec<_>) = block.statements.iter().partition(may_move);
        if movable.is_empty() {
            return Plan::default();
        }
        let varying = block.parameters.iter().copied().chain(bound_by(&fixed));
        let invariants = scopes.independent_statements(movable, varying);
        if invariants.is_empty() {
            return Plan::default();
        }
        let is_wanted = |statement: &&Statement<L>| {
            matches!(self.kind(statement), Kind::Constant | Kind::Work)
                || statement.names.iter().any(|name| self.sizes.contains(name))
                || runs.is_none() && self.is_steady(scopes, statement)
        };
        let wanted: Vec<_> = invariants.iter().copied().filter(is_wanted).collect();
        let wanted = scopes.needed_statements(invariants.iter().copied(), bound_by(&wanted), &[]);
        let Some(runs) = runs else {
            return Plan {
                leaving: keys(&wanted),
                shielded: Vec::new(),
            };
        };
        let wanted = keys(&wanted);
        let (idle_reads, invariants): (Vec<_>, Vec<_>) =
            invariants.into_iter().partition(|statement| {
                is_map && self.kind(statement) == Kind::Read && !wanted.contains(&statement.key())
            });
        let invariants = scopes.independent_statements(invariants, bound_by(&idle_reads));
        if runs.is_certain() {
            return Plan {
                leaving: keys(&invariants),
                shielded: Vec::new(),
            };
        }
        self.plan_shields(scopes, &invariants)
    }

    fn plan_shields(&self, scopes: &Scopes, invariants: &[&Statement<L>]) -> Plan {
        // `inside` holds the arrays that exist only in the block: views that stay, and what a shield gives.
        let (mut plan, mut staying, mut inside) =
            (Plan::default(), Vec::new(), FxHashSet::<Name>::default());
        for &statement in invariants {
            let (kind, free) = (self.kind(statement), scopes.free_in_statement(statement));
            let is_harmless = matches!(kind, Kind::Constant | Kind::Arithmetic | Kind::Check)
                || !free.iter().any(|name| inside.contains(name))
                    && self.surroundings.is_harmless(self.names, statement);
            if !is_harmless {
                inside.extend(
                    statement
                        .names
                        .iter()
                        .filter(|&&name| self.names.ty(name).is_array()),
                );
                let is_view = kind == Kind::View
                    || matches!(
                        statement.expression,
                        Expression::Iota { .. } | Expression::Replicate(_)
                    );
                if is_view {
                    staying.push(statement);
                    continue;
                }
                let views =
                    scopes.needed_statements(staying.iter().copied(), free.iter().copied(), &[]);
                let used = views
                    .into_iter()
                    .chain([statement])
                    .flat_map(|user| scopes.free_in_statement(user));
                plan.shielded.push((
                    statement.key(),
                    used.copied().filter(|name| inside.contains(name)).collect(),
                ));
            }
            plan.leaving.insert(statement.key());
        }
        plan
    }

    /// Gives the statements that go before the one around the block, which has these guards.
    fn carry_out(
        &mut self,
        plan: Plan,
        block: &mut Block<L>,
        runs: Option<&Runs>,
        guards: &[Name],
    ) -> Vec<Statement<L>> {
        let mut builder = Builder::new(self.names, Origin::default());
        let mut shielded = plan.shielded.into_iter().peekable();
        for mut statement in std::mem::take(&mut block.statements) {
            if !plan.leaving.contains(&statement.key()) {
                block.statements.push(statement);
                continue;
            }
            builder.origin = statement.origin;
            let is_free = matches!(
                statement.expression,
                Expression::Atom(_) | Expression::Scalar(..) | Expression::Check { .. }
            );
            statement
                .guards
                .extend(guards.iter().filter(|_| !is_free && runs.is_some()));
            match (runs, shielded.next_if(|(key, _)| *key == statement.key())) {
                (Some(runs), Some((_, views))) => {
                    let views = block
                        .statements
                        .iter()
                        .filter(|view| views.contains(&view.key()))
                        .collect();
                    let stand_ins = runs.shield(&mut builder, statement, views);
                    block.statements.extend(stand_ins);
                }
                (Some(runs), None) => runs.weaken(&mut builder, statement),
                (None, _) => builder.push(statement),
            }
        }
        builder.finish()
    }
}

fn bound_by<L: Language>(statements: &[&Statement<L>]) -> impl Iterator<Item = Name> {
    statements
        .iter()
        .flat_map(|statement| statement.names.iter().copied())
}

fn keys<L: Language>(statements: &[&Statement<L>]) -> FxHashSet<Name> {
    statements.iter().map(|statement| statement.key()).collect()
}
