//! Tiles launches like a matrix product, whose points share what their inner reductions read.
//!
//! ```text
//! launch i < n, j < m do                  the same, tiled: a thread computes several rows and columns,
//!   map k < p reduce (+) do         =>    and reads a[i, k] once for all its columns and b[k, j] once
//!     a[i, k] * b[k, j]                   for all its rows
//! ```
//!
//! On a GPU a workgroup also stages those reads in its own memory. There the same goes for a flat launch
//! whose points all read the same values, and for a transposition, whose tile is read along one side and
//! written along the other. The pass only decides: the variance analysis finds the shared reads, and
//! `expand-kernels` lays out the loops.

use crate::{Tuning, rewrite::*, variance::Variance};

use arrc_ir::{query::Scopes, *};
use rustc_hash::FxHashSet;

/// Enters the language in which launches may be tiled, so that tiling itself can be rolled back.
pub struct AdmitTiles;

impl Pass for AdmitTiles {
    type From = Program<Kernels>;
    type To = Program<Tiled>;
    const NAME: &'static str = "admit-tiles";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        program.translate()
    }
}

pub struct Tile(pub Tuning);

impl Pass for Tile {
    type From = Program<Tiled>;
    type To = Program<Tiled>;
    const NAME: &'static str = "tile";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, statement| {
            let Expression::Launch(_, Launch { map, tiling: None }) = &statement.expression else {
                return Err(statement.into());
            };
            self.tile(builder, map).ok_or_else(|| statement.into())
        });
        Ok(program)
    }
}

/// Two versions of a launch, of which the first is tiled.
pub fn tiled_if(builder: &mut Builder<Tiled>, condition: Atom, map: &Map<Tiled>, tiling: Tiling) -> Vec<Name> {
    let version = |builder: &mut Builder<Tiled>, tiling| {
        let map = Map { body: map.body.renamed(builder.names), ..map.clone() };
        atoms(&builder.bind_all(
            "launched",
            builder.map_types(&map),
            Expression::Launch(Present, Launch { map, tiling }),
        ))
    };
    builder.branch(condition, |builder| version(builder, Some((Present, tiling))), |builder| version(builder, None))
}

impl Tile {
    fn tile(&self, builder: &mut Builder<Tiled>, map: &Map<Tiled>) -> Option<Vec<Name>> {
        if map.space.len() == 1 {
            // All the points of a flat launch are one row, and share whatever does not vary between them.
            let row = (self.0.for_gpu() && has_loops(&map.body)).then(|| with_unit_dimension(builder, map))?;
            return self.tile(builder, &row).map(|results| without_unit_dimension(builder, results));
        }
        let scopes = Scopes::of(builder.names, &map.body);
        let shape = self.choose(builder.names, &Products::of(builder.names, &scopes, map)?)?;
        // A tile costs as much however little of it the space covers, so it must cover a quarter.
        let extents = [ROW, COLUMN].map(|side| i64::from(shape.threads[side] * shape.registers[side]));
        let [rows, columns] = [ROW, COLUMN]
            .map(|side| builder.binary(Operator::Min, map.space[map.space.len() - 2 + side], extents[side]));
        let covered = builder.binary(Operator::Multiply, rows, columns);
        let least = self.0.threshold(extents[ROW] * extents[COLUMN] / 4);
        let fills = builder.binary(Operator::LessEqual, least, covered);
        Some(tiled_if(builder, fills, map, Tiling::Tiles(shape)))
    }

    fn choose(&self, names: &Names, products: &Products) -> Option<TileShape> {
        let room = self.0.hardware.workgroup_bytes;
        if products.reductions.is_empty() {
            if !self.0.for_gpu() {
                // A cache does the turning, if a thread reads on along the lines that it has fetched.
                return Some(TileShape { threads: [1, 8], registers: [64, 4], staged: 0 });
            }
            let bytes: usize = products.turned.iter().map(|read| names.ty(read.key()).element().bytes().max(4)).sum();
            return (bytes as u32 * 32 * 33 <= room).then_some(TileShape {
                threads: [8, 32],
                registers: [4, 1],
                staged: 1,
            });
        }
        let words = |name: &Name| names.ty(*name).element().bytes().div_ceil(4) as u32;
        let running: u32 = products.reductions.iter().flat_map(|(statement, _)| &statement.names).map(words).sum();
        // Unrolling multiplies the code, and a driver's compile time with it.
        let work: usize = products.reductions.iter().map(|(_, map)| products.shared_work(map)).sum();
        let emulated = !self.0.hardware.native_f64
            && products
                .reductions
                .iter()
                .flat_map(|(statement, _)| &statement.names)
                .any(|name| names.ty(*name).element() == ScalarType::F64);
        let heavy = emulated || running > 4 || work > 12;
        if !self.0.for_gpu() {
            let registers = if heavy {
                [4, 1]
            } else if running > 2 {
                [8, 2]
            } else if running > 1 {
                [12, 2]
            } else {
                [16, 3]
            };
            return (!products.is_one_row).then_some(TileShape { threads: [1, 8], registers, staged: 0 });
        }
        let side = if heavy { 2 } else { 4 };
        let staged_words: u32 = products
            .reductions
            .iter()
            .flat_map(|(_, map)| [ROW, COLUMN].map(|side| products.frontier(names, map, side)))
            .flatten()
            .map(|name| words(&name))
            .sum();
        let (threads, registers, most) =
            if products.is_one_row { ([1, 128], [1, 1], 128) } else { ([16, 16], [side, side], 16) };
        let bytes_per_step = staged_words * 4 * (threads[ROW] * registers[ROW] + 1);
        let staged = [most, most / 2, most / 4].into_iter().find(|steps| steps * bytes_per_step <= room)?;
        Some(TileShape { threads, registers, staged })
    }
}

pub const ROW: usize = 0;
pub const COLUMN: usize = 1;

/// The reductions of a launch that can be computed for a whole tile at once.
pub struct Products<'a> {
    pub reductions: Vec<(&'a Statement<Tiled>, &'a Map<Tiled>)>,
    /// In a launch without loops, the reads that cross the rows of their array, as in a transposition.
    pub turned: Vec<&'a Statement<Tiled>>,
    is_one_row: bool,
    /// The indices of the launch's rows and columns.
    pub indices: [Name; 2],
    scopes: &'a Scopes,
    variance: Variance,
}

impl<'a> Products<'a> {
    /// `scopes` covers the launch's body.
    pub fn of(names: &Names, scopes: &'a Scopes, launch: &'a Map<Tiled>) -> Option<Self> {
        let ([.., row, column], false) = (launch.indices(), allocates(names, &launch.body)) else { return None };
        let inner =
            || launch.body.statements.iter().filter_map(|statement| Some((statement, statement.expression.as_map()?)));
        let indices = launch.body.parameters.iter().copied().chain(inner().map(|(_, map)| map.index()));
        let variance = Variance::of(scopes, &launch.body, indices);
        let is_one_row = launch.space[launch.space.len() - 2].integer() == Some(1);
        let mut products =
            Self { reductions: Vec::new(), turned: Vec::new(), is_one_row, indices: [*row, *column], scopes, variance };
        let local = |name: Name| {
            launch.body.parameters.contains(&name)
                || launch.body.statements.iter().any(|statement| statement.names.contains(&name))
        };
        for (statement, map) in inner() {
            let reads = |side| {
                map.body.statements.iter().any(|read| {
                    matches!(read.expression, Expression::Index { .. }) && products.is_shared(read.key(), map, side)
                })
            };
            let prelude = products.needed(&launch.body, scopes.free_in_statement(statement), &[]);
            let is_plain = |before: &&Statement<Tiled>| {
                !before.any(&mut |inner| matches!(inner.expression, Expression::Map(_) | Expression::Accumulate { .. }))
            };
            // All threads of a workgroup must take the same number of steps.
            let uniform = !map.width().name().is_some_and(local);
            if uniform
                && map.outputs.iter().all(|output| matches!(output, Output::Reduce(_)))
                && prelude.iter().all(is_plain)
                && reads(ROW)
                && (is_one_row || reads(COLUMN))
            {
                products.reductions.push((statement, map));
            }
        }
        if !has_loops(&launch.body) && !is_one_row && launch.accumulators().is_empty() {
            products.turned = launch.body.statements.iter().filter(|read| products.is_turned(names, read)).collect();
        }
        (products.reductions.len() + products.turned.len() > 0
            && launch.outputs.iter().all(|output| !crate::split_segments::combines(output)))
        .then_some(products)
    }

    pub fn varies_with(&self, name: Name, index: Name) -> bool {
        self.variance.varies_with(name, index)
    }

    /// Whether a value changes with the reduction's index and along one side of the tile, but not the other.
    fn is_shared(&self, name: Name, reduction: &Map<Tiled>, side: usize) -> bool {
        let along = if self.is_one_row { side == ROW } else { self.varies_with(name, self.indices[side]) };
        along && self.varies_with(name, reduction.index()) && !self.varies_with(name, self.indices[1 - side])
    }

    fn is_turned(&self, names: &Names, read: &Statement<Tiled>) -> bool {
        let Expression::Index { slice, .. } = &read.expression else { return false };
        let Some(Dimension::At(Atom::Name(last))) = slice.last() else { return false };
        let [row, column] = self.indices;
        names.ty(read.key()).is_scalar()
            && self.varies_with(*last, row)
            && !self.varies_with(*last, column)
            && self.varies_with(read.key(), column)
    }

    /// How many statements a reduction runs for each point of a tile.
    fn shared_work(&self, reduction: &Map<Tiled>) -> usize {
        let own = reduction
            .body
            .statements
            .iter()
            .filter(|statement| self.indices.iter().all(|index| self.varies_with(statement.key(), *index)));
        let cost = |statement: &Statement<Tiled>| {
            1 + statement.expression.blocks().into_iter().map(Block::size).sum::<usize>()
        };
        own.map(cost).sum::<usize>()
            + reduction.outputs.iter().filter_map(Output::monoid).map(|monoid| monoid.operator.size()).sum::<usize>()
    }

    /// The scalars that are shared along one side and used by what is not: the ones worth staging.
    pub fn frontier(&self, names: &Names, reduction: &Map<Tiled>, side: usize) -> Vec<Name> {
        let users =
            reduction.body.statements.iter().filter(|statement| !self.is_shared(statement.key(), reduction, side));
        let used = users.flat_map(|statement| self.scopes.free_in_statement(statement).iter().copied());
        let mut frontier: Vec<Name> =
            used.chain(reduction.body.results.iter().filter_map(|result| result.name())).collect();
        frontier.retain(|name| self.is_shared(*name, reduction, side) && names.ty(*name).is_scalar());
        frontier.sort_unstable();
        frontier.dedup();
        frontier
    }

    /// The statements of a block that it takes to compute `wanted`, when `known` need no computing.
    pub fn needed<'b>(&self, block: &'b Block<Tiled>, wanted: &[Name], known: &[Name]) -> Vec<&'b Statement<Tiled>> {
        let mut wanted: FxHashSet<Name> = wanted.iter().copied().collect();
        let mut needed: Vec<_> = block
            .statements
            .iter()
            .rev()
            .filter(|statement| {
                let is_needed = statement.names.iter().any(|name| wanted.contains(name) && !known.contains(name));
                wanted.extend(self.scopes.free_in_statement(statement).iter().filter(|_| is_needed));
                is_needed
            })
            .collect();
        needed.reverse();
        needed
    }
}
