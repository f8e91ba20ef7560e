//! Decides what becomes of each statement when a nest is distributed over a block.

use super::facts::Facts;
use crate::rewrite::has_loops;
use arrc_ir::{query::LastNeeds, *};
use rustc_hash::FxHashMap;

/// A chain of scalar operations longer than this is stored, not recomputed.
const RECOMPUTATION_LIMIT: usize = 32;
/// A map of a constant width up to this is never worth distributing.
const SMALL_WIDTH: i128 = 8;

pub enum Role {
    /// The same at every point of the nest: the host evaluates it once.
    Invariant,
    /// Cheap: every launch that needs it evaluates it again.
    Recomputed,
    /// Runs in one launch, together with its sequential neighbours.
    Sequential,
    /// Is sequential, and begins a new launch.
    Leading,
    /// Gets launches of its own. Holds the layouts of its body or branches.
    Parallel(Vec<Layout>),
}

/// A map that holds more parallelism.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deep {
    /// It reduces, scans or scatters, so a product in it has to be stored to get tiles.
    Combining,
    Collecting,
}

pub struct Layout {
    pub roles: Vec<Role>,
    last_needs: LastNeeds,
    /// The key of the map whose body this is, or is within.
    owner: Name,
}

impl Layout {
    /// For the map in the statement with this key.
    pub fn of_map(names: &Names, facts: &Facts, key: Name, map: &Map<Kernels>) -> Self {
        Planner {
            names,
            facts,
            costs: FxHashMap::default(),
            owner: key,
        }
        .map_body(key, map)
    }

    /// For the body of the outermost map, with nothing distributed and nothing left to the host.
    pub fn sequential(names: &Names, facts: &Facts, body: &Block<Kernels>) -> Self {
        let owner = facts.outermost.key();
        let mut planner = Planner {
            names,
            facts,
            costs: FxHashMap::default(),
            owner,
        };
        let role = |statement| match planner.is_recomputed(statement) {
            true => Role::Recomputed,
            false => Role::Sequential,
        };
        Self::new(
            facts,
            owner,
            body,
            body.statements.iter().map(role).collect(),
        )
    }

    fn new(facts: &Facts, owner: Name, block: &Block<Kernels>, roles: Vec<Role>) -> Self {
        let is_recomputed = |position: usize| matches!(roles[position], Role::Recomputed);
        let last_needs = LastNeeds::of(&facts.function.scopes, block, is_recomputed);
        Self {
            roles,
            last_needs,
            owner,
        }
    }

    pub fn is_parallel(&self) -> bool {
        self.roles
            .iter()
            .any(|role| matches!(role, Role::Parallel(_)))
    }

    pub fn is_needed_from(&self, name: Name, position: usize) -> bool {
        self.last_needs.position(name) >= Some(position)
    }

    fn parallel<'a>(
        &'a self,
        block: &'a Block<Kernels>,
    ) -> impl Iterator<Item = (&'a Statement<Kernels>, &'a [Layout])> {
        block
            .statements
            .iter()
            .zip(&self.roles)
            .filter_map(|(statement, role)| match role {
                Role::Parallel(layouts) => Some((statement, &layouts[..])),
                _ => None,
            })
    }

    /// Whether the map only passes on the results of one inner map, so that distributing it stores at most a few scalars for each row.
    pub fn is_perfect(&self, names: &Names, map: &Map<Kernels>) -> bool {
        let mut others = map
            .body
            .statements
            .iter()
            .zip(&self.roles)
            .filter(|(statement, role)| match role {
                Role::Recomputed => false,
                Role::Sequential => statement
                    .names
                    .iter()
                    .any(|name| !names.ty(*name).is_scalar()),
                Role::Invariant | Role::Leading | Role::Parallel(_) => true,
            });
        let (Some((inner, Role::Parallel(_))), None) = (others.next(), others.next()) else {
            return false;
        };
        only_collects(map)
            && inner.expression.as_map().is_some_and(only_collects)
            && inner
                .names
                .iter()
                .all(|name| map.body.results.contains(&(*name).into()))
    }

    /// Of the maps in the block that hold more parallelism, the kind that gains most from being distributed.
    pub fn deep_maps(&self, block: &Block<Kernels>) -> Option<Deep> {
        let kind =
            |(statement, layouts): (&Statement<Kernels>, &[Layout])| match &statement.expression {
                Expression::Map(_) if !layouts.iter().any(Self::is_parallel) => None,
                Expression::Map(map) => Some(if only_collects(map) {
                    Deep::Collecting
                } else {
                    Deep::Combining
                }),
                other => other
                    .blocks()
                    .into_iter()
                    .zip(layouts)
                    .filter_map(|(block, own)| own.deep_maps(block))
                    .max(),
            };
        self.parallel(block).filter_map(kind).max()
    }

    /// Computes the most parallelism in the block, down to a depth of maps, if that is known before it runs.
    pub fn inner_width(
        &self,
        builder: &mut Builder<Kernels>,
        facts: &Facts,
        block: &Block<Kernels>,
        depth: usize,
    ) -> Option<Atom> {
        self.width_unless(builder, block, depth, &|width| {
            facts.function.scopes.is_bound_within_key(self.owner, width)
        })
    }

    fn width_unless(
        &self,
        builder: &mut Builder<Kernels>,
        block: &Block<Kernels>,
        depth: usize,
        comes_later: &dyn Fn(Atom) -> bool,
    ) -> Option<Atom> {
        let mut most = None;
        for (statement, layouts) in self.parallel(block).filter(|_| depth > 0) {
            let own = statement.expression.as_map().map(Map::width);
            if own.is_some_and(comes_later) {
                return None;
            }
            for (inner, layout) in statement.expression.blocks().into_iter().zip(layouts) {
                let below = layout.width_unless(
                    builder,
                    inner,
                    depth - usize::from(own.is_some()),
                    comes_later,
                )?;
                let width = own.map_or(below, |own| builder.binary(Operator::Multiply, own, below));
                most = Some(most.map_or(width, |most: Atom| {
                    builder.binary(Operator::Max, most, width)
                }));
            }
        }
        Some(most.unwrap_or(1.into()))
    }
}

pub fn only_collects(map: &Map<Kernels>) -> bool {
    map.outputs
        .iter()
        .all(|output| matches!(output, Output::Collect | Output::Accumulator(_)))
}

struct Planner<'a> {
    names: &'a Names,
    facts: &'a Facts<'a>,
    /// The key of the innermost map around the statements.
    owner: Name,
    /// For each recomputed name, how many operations that takes.
    costs: FxHashMap<Name, usize>,
}

impl Planner<'_> {
    fn map_body(&mut self, key: Name, map: &Map<Kernels>) -> Layout {
        let around = std::mem::replace(&mut self.owner, key);
        let sequential = matches!(
            map.parallelism,
            Parallelism::Sequential | Parallelism::SequentialInner
        );
        let mut layout = self.block(&map.body, !sequential);
        self.owner = around;
        if !layout.is_parallel() {
            // Nothing will check that the nest is not empty, so nothing may leave it.
            layout
                .roles
                .iter_mut()
                .filter(|role| matches!(role, Role::Invariant))
                .for_each(|role| *role = Role::Sequential);
        }
        layout
    }

    fn block(&mut self, block: &Block<Kernels>, distributes: bool) -> Layout {
        let roles: Vec<Role> = block
            .statements
            .iter()
            .map(|statement| self.role(statement, distributes))
            .collect();
        let mut layout = Layout::new(self.facts, self.owner, block, roles);
        // Values of a size that varies cannot be stored in one array, so no cut may part them from their uses.
        let mut uncuttable_until = None;
        for (position, statement) in block.statements.iter().enumerate() {
            if matches!(layout.roles[position], Role::Parallel(_))
                && uncuttable_until >= Some(position)
            {
                layout.roles[position] = Role::Sequential;
            }
            if matches!(layout.roles[position], Role::Sequential) {
                let irregular = statement
                    .names
                    .iter()
                    .filter(|name| !self.is_regular(**name));
                uncuttable_until = irregular
                    .map(|name| layout.last_needs.position(*name))
                    .fold(uncuttable_until, Ord::max);
            }
        }
        layout
    }

    fn role(&mut self, statement: &Statement<Kernels>, distributes: bool) -> Role {
        if self.is_invariant(statement.key().into()) {
            return Role::Invariant;
        }
        if self.is_recomputed(statement) {
            return Role::Recomputed;
        }
        let regular = distributes && statement.names.iter().all(|name| self.is_regular(*name));
        regular
            .then(|| self.inner_layouts(statement))
            .flatten()
            .map_or(Role::Sequential, Role::Parallel)
    }

    fn is_recomputed(&mut self, statement: &Statement<Kernels>) -> bool {
        let free = self.facts.function.scopes.free_in_statement(statement);
        let cost = self.recomputation_cost(statement, free);
        self.costs.extend(cost.map(|cost| (statement.key(), cost)));
        cost.is_some()
    }

    fn recomputation_cost(&self, statement: &Statement<Kernels>, free: &[Name]) -> Option<usize> {
        use {Expression as E, Operator::*};
        let inherited: usize = free.iter().filter_map(|name| self.costs.get(name)).sum();
        let own = match &statement.expression {
            // A token cannot be stored.
            E::Check { .. } => return Some(0),
            E::Atom(_) if *self.names.ty(statement.key()) == Type::Token => return Some(0),
            _ if self.names.ty(statement.key()).accumulator().is_some() => return None,
            E::Scalar(
                Add | Subtract | Multiply | ChainMultiply | Negate | Divide | Min | Max | Abs
                | Less | LessEqual | Equal | NotEqual | Select | Convert(_),
                _,
            ) => 1,
            E::Scalar(_, operands) if !self.names.element_of(operands[0]).is_float() => 1,
            E::Literal(_) if self.names.ty(statement.key()).rank() == 1 => 1,
            E::Atom(_)
            | E::Opaque(_)
            | E::Index { .. }
            | E::Transpose { .. }
            | E::Reshape(_)
            | E::Coerce(_) => 0,
            E::Iota { .. } | E::Replicate(_) | E::Copy(_) | E::Blank | E::Constants(_) => 0,
            _ => return None,
        };
        // An array that one launch builds and then overwrites is not there for the next to read.
        let lost = |name: &Name| self.facts.is_consumed(*name) && !self.costs.contains_key(name);
        (own == 0 || inherited < RECOMPUTATION_LIMIT)
            .then_some(inherited.min(RECOMPUTATION_LIMIT) + own)
            .filter(|_| !free.iter().any(lost))
    }

    /// The layouts of a statement's blocks, if it holds parallelism that can leave the nest.
    fn inner_layouts(&mut self, statement: &Statement<Kernels>) -> Option<Vec<Layout>> {
        let blocks = statement.expression.blocks();
        let operators_are_invariant = |planner: &Self| {
            (1..blocks.len())
                .flat_map(|position| {
                    planner
                        .facts
                        .function
                        .scopes
                        .free_in_block(statement, position)
                })
                .all(|name| planner.is_invariant((*name).into()))
        };
        let layouts = match &statement.expression {
            Expression::Map(map) => {
                let neutral = map
                    .outputs
                    .iter()
                    .filter_map(Output::monoid)
                    .flat_map(|monoid| &monoid.neutral);
                let wanted = matches!(
                    map.parallelism,
                    Parallelism::Any | Parallelism::SequentialInner
                );
                let small = map
                    .width()
                    .integer()
                    .is_some_and(|width| width <= SMALL_WIDTH)
                    && !has_loops(&map.body);
                let possible = self.is_invariant(map.width())
                    && operators_are_invariant(self)
                    && neutral.into_iter().all(|atom| self.is_invariant(*atom));
                return (wanted && possible && !small)
                    .then(|| vec![self.map_body(statement.key(), map)]);
            }
            Expression::Loop {
                form: LoopForm::For(bound),
                body,
                ..
            } if self.is_invariant(*bound) => body
                .parameters
                .iter()
                .all(|name| self.is_regular(*name))
                .then(|| vec![self.block(body, true)])?,
            Expression::If {
                condition,
                then,
                otherwise,
            } if self.is_invariant(*condition) => {
                vec![self.block(then, true), self.block(otherwise, true)]
            }
            Expression::WithAccumulators { targets, body } if operators_are_invariant(self) => {
                let mut neutral = targets
                    .iter()
                    .flat_map(|target| &target.combine)
                    .flat_map(|monoid| &monoid.neutral);
                neutral
                    .all(|atom| self.is_invariant(*atom))
                    .then(|| vec![self.block(body, true)])?
            }
            _ => return None,
        };
        layouts.iter().any(Layout::is_parallel).then_some(layouts)
    }

    fn is_invariant(&self, value: Atom) -> bool {
        !self.facts.variance.varies(value)
    }

    fn is_regular(&self, name: Name) -> bool {
        let mut regular = true;
        self.names
            .ty(name)
            .for_each_size(&mut |size| regular &= self.is_invariant(size));
        regular
    }
}
