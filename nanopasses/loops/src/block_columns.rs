//! Reduces the columns of an array a block of rows at a time. One long walk down a column uses a few bytes of each
//! line of memory that it fetches, and the next column fetches them all again. A block stays in the cache.
//!
//! ```text
//! map j < d do                       let parts = map block do map j < d do sum i in block do a[i, j]
//!   let s = sum i < n do a[i, j]  => let totals = map j < d do sum block do parts[block, j]
//!   f(s)                             map j < d do f(totals[j])
//! ```
//!
//! The threads then share out the blocks, which are many even where the columns are few.

use crate::operators::can_nest;
use crate::place::Placed;
use arrc_ir::query::{Footprints, Motion, Scopes, Variance};
use arrc_ir::*;

const ROWS_IN_A_BLOCK: i64 = 64;
/// Shorter columns stay in the cache as they are.
const FEWEST_ROWS: i64 = 4 * ROWS_IN_A_BLOCK;

pub struct BlockColumns;

impl Pass for BlockColumns {
    type From = Placed;
    type To = Placed;
    const NAME: &'static str = "block-columns";

    fn run(&self, mut placed: Placed) -> Result<Placed, PassError> {
        let Program {
            names, functions, ..
        } = &mut placed.program;
        for function in functions {
            rewrite(
                &mut Builder::new(names, function.origin),
                &mut function.body,
            );
        }
        Ok(placed)
    }
}

/// Rewrites the outermost maps.
fn rewrite(builder: &mut Builder<Core>, block: &mut Block<Core>) {
    builder.enter();
    for mut statement in std::mem::take(&mut block.statements) {
        if statement.expression.as_map().is_none() {
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|inner| rewrite(builder, inner));
        }
        // The statement keeps its names, by which `place` knows it.
        if let Some(rows) = Column::first_in(builder.names, &statement).map(|own| own.map.width()) {
            builder.origin = statement.origin;
            let condition = builder.binary(Operator::LessEqual, FEWEST_ROWS, rows);
            let results = atoms(&statement.names);
            let blocked = builder.block(Vec::new(), |builder| {
                take_out(builder, statement.clone());
                results.clone()
            });
            let plain = Block {
                parameters: Vec::new(),
                statements: vec![statement.clone()],
                results,
            };
            let [then, otherwise] = [blocked, plain].map(|arm| arm.renamed(builder.names));
            statement.expression = Expression::If {
                condition,
                then,
                otherwise,
            };
        }
        builder.push(statement);
    }
    block.statements = builder.leave(Vec::new(), Vec::new()).statements;
}

/// Adds the totals of a map's columns, and then the map with reads of those.
fn take_out(builder: &mut Builder<Core>, mut statement: Statement<Core>) {
    while let Some(column) = Column::first_in(builder.names, &statement) {
        builder.origin = column.reduction.origin;
        let guards = [&statement.guards[..], &column.reduction.guards].concat();
        let totals = builder.guarded(&guards, |builder| column.totals(builder));
        let (key, reads) = (column.reduction.key(), column.reads_of(&totals));
        statement.expression.blocks_mut()[0].for_each_block_mut(&mut |block| {
            if let Some(position) = block.statements.iter().position(|own| own.key() == key) {
                block
                    .statements
                    .splice(position..=position, reads.iter().cloned());
            }
        });
    }
    builder.push(statement);
}

/// A reduction that walks down a column at each point of a nest.
struct Column<'a> {
    /// The maps around it, from the outermost in.
    around: Vec<&'a Map<Core>>,
    /// What it needs of those maps' bodies.
    prelude: Vec<&'a Statement<Core>>,
    reduction: &'a Statement<Core>,
    map: &'a Map<Core>,
}

/// Whether a statement only computes scalars, and so may run early, and more often than it did.
fn is_plain(names: &Names, statement: &Statement<Core>) -> bool {
    use Expression::*;
    !statement.any(&mut |own| {
        let is_view = matches!(own.expression, Atom(_) | Index { .. } | Coerce(_));
        let is_scalar = matches!(own.expression, Scalar(..) | If { .. })
            && own.names.iter().all(|&name| names.ty(name).is_scalar());
        !(is_view || is_scalar)
    })
}

impl<'a> Column<'a> {
    fn first_in(names: &Names, statement: &'a Statement<Core>) -> Option<Self> {
        let outermost = statement.expression.as_map()?;
        let mut candidates = Vec::new();
        Self::gather(vec![outermost], statement.key(), &mut candidates);
        let reads_a_matrix = |map: &Map<Core>| {
            map.body.any(&mut |own| matches!(&own.expression, Expression::Index { slice, .. } if slice.len() > 1))
        };
        candidates.retain(|(column, _)| {
            reads_a_matrix(column.map)
                && column
                    .map
                    .body
                    .statements
                    .iter()
                    .all(|own| is_plain(names, own))
        });
        if candidates.is_empty() {
            return None;
        }
        let alone = Block {
            statements: vec![statement.clone()],
            ..Block::default()
        };
        let (scopes, footprints) = (
            Scopes::of(names, &outermost.body),
            Footprints::of(names, &alone),
        );
        candidates.into_iter().find_map(|(mut column, innermost)| {
            let maps = || column.around.iter().chain([&column.map]);
            let variance = Variance::of(&scopes, &outermost.body, maps().map(|map| map.index()));
            let walks_down = column.map.body.any(&mut |read| {
                matches!(&read.expression, Expression::Index { slice, .. }
                    if matches!(slice.last(), Some(&Dimension::At(last))
                        if footprints.motion(last, innermost) == Motion::By(1.into()) && footprints.motion(last, column.reduction.key()) == Motion::Still))
                    && maps().all(|map| variance.varies_with(read.key(), map.index()))
            });
            let is_scalar = column.reduction.names.iter().all(|&name| names.ty(name).is_scalar());
            let is_fixed = maps().all(|map| !scopes.binds(map.width()))
 && !column.reduction.guards.iter().any(|&guard| scopes.binds(guard))
                && column.map.outputs.iter().filter_map(Output::monoid).flat_map(|monoid| &monoid.neutral).all(|&neutral| !scopes.binds(neutral));
            let bodies = column.around.iter().flat_map(|map| &map.body.statements);
            column.prelude = scopes.needed_statements(bodies, scopes.free_in_statement(column.reduction).iter().copied(), &[]);
            (walks_down && is_scalar && is_fixed && column.prelude.iter().all(|own| is_plain(names, own))).then_some(column)
        })
    }

    /// The reductions that may be long, each with the key of the map that it is directly in.
    fn gather(around: Vec<&'a Map<Core>>, key: Name, found: &mut Vec<(Self, Name)>) {
        for reduction in &around[around.len() - 1].body.statements {
            let Some(map) = reduction.expression.as_map() else {
                continue;
            };
            if !map.outputs.iter().all(can_nest) {
                if reduction.guards.is_empty() {
                    Self::gather([&around[..], &[map]].concat(), reduction.key(), found);
                }
            } else if map
                .width()
                .integer()
                .is_none_or(|rows| rows >= FEWEST_ROWS.into())
            {
                found.push((
                    Self {
                        around: around.clone(),
                        prelude: Vec::new(),
                        reduction,
                        map,
                    },
                    key,
                ));
            }
        }
    }

    /// Its results at all points of the nest.
    fn totals(&self, builder: &mut Builder<Core>) -> Vec<Name> {
        let blocks = builder.strips(self.map.width(), ROWS_IN_A_BLOCK.into());
        let parts = builder.tabulate(blocks.count, |builder, block| {
            let (start, count) = builder.strip(blocks, block);
            self.at_each_point(builder, &[], &|builder, point| {
                self.over(builder, point, start, count)
            })
        });
        let totals = self.at_each_point(builder, &[], &|builder, point| {
            self.reduce(builder, blocks.count, |builder, block| {
                let place = [&[block], point].concat();
                parts
                    .iter()
                    .map(|&part| builder.index(part, &place).into())
                    .collect()
            })
        });
        totals.into_iter().filter_map(Atom::name).collect()
    }

    fn at_each_point(
        &self,
        builder: &mut Builder<Core>,
        point: &[Atom],
        body: &dyn Fn(&mut Builder<Core>, &[Atom]) -> Vec<Atom>,
    ) -> Vec<Atom> {
        match self.around.get(point.len()) {
            Some(map) => atoms(&builder.tabulate(map.width(), |builder, index| {
                self.at_each_point(builder, &[point, &[index]].concat(), body)
            })),
            None => body(builder, point),
        }
    }

    /// The reduction of some rows at one point.
    fn over(
        &self,
        builder: &mut Builder<Core>,
        point: &[Atom],
        start: Atom,
        count: Atom,
    ) -> Vec<Atom> {
        let mut renaming: Substitution = self
            .around
            .iter()
            .map(|map| map.index())
            .zip(point.iter().copied())
            .collect();
        for statement in &self.prelude {
            let copy = renaming.copy_statement(builder.names, statement);
            builder.push(copy);
        }
        let body = renaming.copy_block(builder.names, &self.map.body);
        self.reduce(builder, count, |builder, offset| {
            let row = builder.binary(Operator::Add, start, offset);
            builder.inline(&body, &[row])
        })
    }

    fn reduce(
        &self,
        builder: &mut Builder<Core>,
        count: Atom,
        body: impl FnOnce(&mut Builder<Core>, Atom) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let monoids = self.map.outputs.iter().filter_map(Output::monoid);
        let outputs = monoids
            .map(|monoid| Output::Reduce(monoid.renamed(builder.names)))
            .collect();
        atoms(&builder.map(count, outputs, |builder, index, _| body(builder, index)))
    }

    /// The statements that take the reduction's place.
    fn reads_of(&self, totals: &[Name]) -> Vec<Statement<Core>> {
        let slice: Vec<Dimension> = self
            .around
            .iter()
            .map(|map| Dimension::At(map.index().into()))
            .collect();
        let read = |(&name, &array): (&Name, &Name)| Statement {
            names: vec![name],
            expression: Expression::Index {
                array,
                slice: slice.clone(),
            },
            guards: self.reduction.guards.clone(),
            origin: self.reduction.origin,
        };
        self.reduction.names.iter().zip(totals).map(read).collect()
    }
}
