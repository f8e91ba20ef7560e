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

use crate::products::{COLUMN, Products, ROW};
use crate::{operators::combines, rewrite::*, tuning::Tuning};
use arrc_ir::*;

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
                return Kept(statement.into());
            };
            self.tile(builder, map)
                .map_or_else(|| Kept(statement.into()), Replaced)
        });
        Ok(program)
    }
}

/// Two versions of a launch, of which the first is tiled.
pub fn tiled_if(
    builder: &mut Builder<Tiled>,
    condition: Atom,
    map: &Map<Tiled>,
    tiling: Tiling,
) -> Vec<Name> {
    let version = |builder: &mut Builder<Tiled>, tiling| {
        let map = Map {
            body: map.body.renamed(builder.names),
            ..map.clone()
        };
        atoms(&builder.bind_all(
            "launched",
            builder.map_types(&map),
            Expression::Launch(Present, Launch { map, tiling }),
        ))
    };
    builder.branch(
        condition,
        |builder| version(builder, Some((Present, tiling))),
        |builder| version(builder, None),
    )
}

impl Tile {
    fn tile(&self, builder: &mut Builder<Tiled>, map: &Map<Tiled>) -> Option<Vec<Name>> {
        if map.outputs.iter().any(combines) || has_traces(&map.body) {
            return None;
        }
        if map.space.len() == 1 {
            // All the points of a flat launch are one row, and share whatever does not vary between them.
            let row = (self.0.for_gpu() && has_loops(&map.body))
                .then(|| with_unit_dimension(builder, map))?;
            return self
                .tile(builder, &row)
                .map(|results| without_unit_dimension(builder, results));
        }
        let shape = self.choose(builder.names, &Products::of(builder.names, map)?)?;
        // A tile costs as much however little of it the space covers, so it must cover a quarter.
        let extents =
            [ROW, COLUMN].map(|side| i64::from(shape.threads[side] * shape.registers[side]));
        let [rows, columns] = [ROW, COLUMN].map(|side| {
            builder.binary(
                Operator::Min,
                map.space[map.space.len() - 2 + side],
                extents[side],
            )
        });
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
                return Some(TileShape {
                    threads: [1, 8],
                    registers: [64, 4],
                    staged: 0,
                });
            }
            let bytes: usize = products
                .turned
                .iter()
                .map(|read| names.ty(read.key()).element().bytes().max(4))
                .sum();
            return (bytes as u32 * 32 * 33 <= room).then_some(TileShape {
                threads: [8, 32],
                registers: [4, 1],
                staged: 1,
            });
        }
        let words = |name: &Name| names.ty(*name).element().bytes().div_ceil(4) as u32;
        let running: u32 = products
            .reductions
            .iter()
            .flat_map(|(statement, _)| &statement.names)
            .map(words)
            .sum();
        // Unrolling multiplies the code, and a driver's compile time with it.
        let work: usize = products
            .reductions
            .iter()
            .map(|(_, map)| products.shared_work(map))
            .sum();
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
            return (!products.is_one_row).then_some(TileShape {
                threads: [1, 8],
                registers,
                staged: 0,
            });
        }
        let side = if heavy { 2 } else { 4 };
        let staged_words: u32 = products
            .reductions
            .iter()
            .flat_map(|(_, map)| [ROW, COLUMN].map(|side| products.frontier(names, map, side)))
            .flatten()
            .map(|name| words(&name))
            .sum();
        let (threads, registers, most) = if products.is_one_row {
            ([1, 128], [1, 1], 128)
        } else {
            ([16, 16], [side, side], 16)
        };
        let bytes_per_step = staged_words * 4 * (threads[ROW] + 1) * registers[ROW];
        let staged = [most, most / 2, most / 4]
            .into_iter()
            .find(|steps| steps * bytes_per_step <= room)?;
        Some(TileShape {
            threads,
            registers,
            staged,
        })
    }
}
