//! A tiled kernel. A workgroup covers a tile of the last two dimensions, and each thread keeps the running
//! values of some rows and columns of it in registers.
//!
//! The reductions run for all of a thread's points at once, and a statement is evaluated once for the
//! points that differ only in an index that it does not vary with. Then the whole body runs for each
//! point with the reductions' results known, so that what follows them has everything in scope.

use super::{
    state::Carried,
    thread::Thread,
    tile::{Points, Tile},
    view::{View, unflatten},
};
use crate::{
    imperative::{Source, Step, Value},
    job::{Grid, Job, Needs, Quantity},
    products::{COLUMN, Products, ROW},
    tuning::SUM_BLOCK,
};
use arrc_ir::*;

/// A whole round is written out step by step, so that its reads need no arithmetic, if a step has no more than
/// this many statements for each point.
const LONGEST_UNROLLED: usize = 3;

impl<'a> Thread<'a> {
    pub fn tiles(
        mut self,
        names: &[Name],
        launch: &'a Map<Tiled>,
        tiling: TileShape,
    ) -> Result<Job<Needs>, PassError> {
        let Some(mut products) = Products::of(self.names, launch) else {
            return self.points(names, launch);
        };
        let TileShape {
            threads,
            registers,
            staged,
        } = tiling;
        self.code.kernel.threads = threads[ROW] * threads[COLUMN];
        self.code.kernel.summary = format!(
            "register-tiled, {}x{} points for each of {}x{} threads",
            registers[ROW], registers[COLUMN], threads[ROW], threads[COLUMN]
        );
        if staged == 0 {
            products.turned.clear();
        } else {
            self.code.kernel.summary += &format!(", staging {staged} steps in workgroup memory");
        }
        let (arrays, depth) = (self.outputs(names), launch.space.len() - 2);
        let points = self.width_of(&launch.space);
        let mut grid: Vec<Quantity> = launch.space.iter().map(|&size| size.into()).collect();
        [ROW, COLUMN].into_iter().for_each(|side| {
            grid[depth + side] = self
                .call
                .formulas
                .pieces(grid[depth + side], threads[side] * registers[side])
        });
        let groups = self.call.formulas.volume(&grid);

        let grid: Vec<Value> = grid.into_iter().map(|size| self.pass_size(size)).collect();
        let group = self.code.define(ScalarType::U32, Source::Group);
        let position = unflatten(&mut self.code, group, &grid);
        self.bind_indices(launch.indices(), &position[..depth]);
        let lane = self.lane();
        // With one row of threads the row is the same for all, and saying so lets a driver load it only once.
        let row = if threads[ROW] == 1 {
            0.into()
        } else {
            self.code
                .binary(Operator::Quotient, lane, threads[COLUMN] as i32)
        };
        let place = [
            row,
            self.code
                .binary(Operator::Remainder, lane, threads[COLUMN] as i32),
        ];
        let sizes = [ROW, COLUMN].map(|side| self.import_size(launch.space[depth + side]));
        let corner = [ROW, COLUMN].map(|side| {
            self.code.binary(
                Operator::Multiply,
                position[depth + side],
                (threads[side] * registers[side]) as i32,
            )
        });
        let tile = Tile {
            launch,
            products,
            tiling,
            sizes,
            corner,
            place,
            lane,
        };

        let totals: Vec<_> = tile
            .products
            .reductions
            .iter()
            .map(|(statement, reduction)| self.reduce_tile(&tile, statement, reduction))
            .collect();
        let arrays = self.rows(&arrays, &position[..depth]);
        let turned = self.turn(&tile);
        self.postlude(&tile, &totals, &turned, &arrays);
        self.finish(points, Grid::Groups(groups))
    }

    /// Runs a reduction for all of this thread's points, and gives the values at each.
    fn reduce_tile(
        &mut self,
        tile: &Tile,
        statement: &Statement<Tiled>,
        reduction: &Map<Tiled>,
    ) -> Vec<Vec<Carried>> {
        let mut points: Points = tile.points().map(|_| self.locals.clone()).collect();
        for side in [ROW, COLUMN] {
            self.jam(
                tile,
                &mut points,
                &[tile.products.indices[side]],
                |thread, point| {
                    let place = thread.place_of(tile, side, (point[side] as i32).into());
                    thread.bind_place(tile, side, place);
                },
            );
        }
        let prelude = tile.products.prelude(tile.launch, statement);
        tile.points()
            .for_each(|point| self.statements_at(tile, &mut points, point, &prelude));
        let monoids = || {
            reduction
                .shares()
                .filter_map(|(output, taken, _)| Some((output.monoid()?, taken)))
        };
        let start = |thread: &mut Self| {
            monoids()
                .flat_map(|(monoid, _)| thread.carry_neutral(monoid))
                .collect::<Vec<_>>()
        };
        let totals: Vec<Vec<Carried>> = points
            .iter_mut()
            .map(|point| self.at_point(point, start))
            .collect();

        let width = self.width_of(&[reduction.width()]);
        let width = self.pass_size(width);
        let sides =
            [ROW, COLUMN].map(|side| self.staging(tile, side, (reduction, width), &prelude));
        let results: Vec<Name> = reduction
            .body
            .results
            .iter()
            .filter_map(|result| result.name())
            .collect();
        let unstaged = tile.products.needed(
            &reduction.body,
            &results,
            &[&sides[ROW].operands[..], &sides[COLUMN].operands].concat(),
        );
        let step = |thread: &mut Self, points: &mut Points, index: Value| {
            thread.jam(tile, points, &[reduction.index()], |thread, _| {
                thread.bind_indices(&[reduction.index()], &[index])
            });
            // One point is finished before the next begins, so that few values are live at once.
            for (point, totals) in tile.points().zip(&totals) {
                thread.statements_at(tile, points, point, &unstaged);
                thread.at_point(&mut points[tile.number(point)], |thread| {
                    let values = thread.views(&reduction.body.results);
                    monoids().for_each(|(monoid, taken)| {
                        thread.fold(monoid, &totals[taken.clone()], &values[taken])
                    });
                });
            }
        };
        let folds = totals
            .iter()
            .flat_map(|totals| monoids().map(|(monoid, taken)| (monoid, &totals[taken])));
        let sums: Vec<_> = folds
            .flat_map(|(monoid, totals)| self.sums(monoid, totals, reduction.width()))
            .collect();
        if tile.tiling.staged == 0 {
            self.in_blocks(
                &sums,
                [0.into(), width],
                SUM_BLOCK,
                |thread, [start, end]| {
                    thread.for_range(start, end, 1.into(), |thread, index| {
                        step(thread, &mut points, index)
                    })
                },
            );
            return totals;
        }
        let steps = tile.tiling.staged as i32;
        let fetch_ahead = |thread: &mut Self, first: Value| {
            sides
                .iter()
                .for_each(|side| thread.fetch_ahead(tile, side, first))
        };
        let has_steps = self.code.binary(Operator::Less, 0, width);
        self.when(has_steps, |thread| fetch_ahead(thread, 0.into()));
        let round = |thread: &mut Self, first: Value| {
            sides
                .iter()
                .for_each(|side| thread.stage(tile, side, first));
            thread.code.push(Step::Barrier);
            let next = thread.code.binary(Operator::Add, first, steps);
            fetch_ahead(thread, next);
            let left = thread.code.binary(Operator::Subtract, width, first);
            let count = thread.code.binary(Operator::Min, left, steps);
            let mut take_step = |thread: &mut Self, offset: Value| {
                for (side, staging) in sides.iter().enumerate() {
                    thread.jam(tile, &mut points, &staging.operands, |thread, point| {
                        let values = thread.staged(tile, staging, offset, point[side]);
                        thread.bind(&staging.operands, values);
                    });
                }
                let index = thread.code.binary(Operator::Add, first, offset);
                thread.code.below(index, width);
                step(thread, &mut points, index);
            };
            let is_light = tile.tiling.registers[COLUMN] >= 4
                && tile.products.shared_work(reduction) <= LONGEST_UNROLLED;
            let is_whole = if is_light {
                thread.code.binary(Operator::Equal, count, steps)
            } else {
                false.into()
            };
            let written_out = if is_light { 0..steps } else { 0..0 };
            let whole = thread
                .nested(|thread| written_out.for_each(|offset| take_step(thread, offset.into())));
            let part =
                thread.nested(|thread| thread.for_range(0.into(), count, 1.into(), take_step));
            thread.code.branch(is_whole, whole, part);
            thread.code.push(Step::Barrier);
        };
        self.in_blocks(
            &sums,
            [0.into(), width],
            SUM_BLOCK.next_multiple_of(tile.tiling.staged),
            |thread, [start, end]| thread.for_range(start, end, steps.into(), round),
        );
        totals
    }

    /// The workgroup does the reads that cross rows with its threads along the tile's other side, into
    /// arrays of a padded row for each column.
    fn turn(&mut self, tile: &Tile) -> Vec<View> {
        let ([rows, columns], reads) = (
            [ROW, COLUMN].map(|side| tile.extent(side)),
            tile.products
                .turned
                .iter()
                .map(|read| read.key())
                .collect::<Vec<_>>(),
        );
        if reads.is_empty() {
            return Vec::new();
        }
        self.code.kernel.summary = format!("turning {rows}x{columns} tiles in workgroup memory");
        let arrays = self.workgroup_arrays(&reads, (rows + 1) * columns);
        self.for_range(
            tile.lane,
            (rows * columns).into(),
            (self.code.kernel.threads as i32).into(),
            |thread, element| {
                let places = [Operator::Remainder, Operator::Quotient]
                    .map(|operator| thread.code.binary(operator, element, rows));
                [ROW, COLUMN]
                    .into_iter()
                    .for_each(|side| thread.bind_place(tile, side, places[side]));
                tile.products
                    .needed(&tile.launch.body, &reads, &[])
                    .into_iter()
                    .for_each(|statement| thread.statement(statement));
                let position = thread.code.advance(places[ROW], places[COLUMN], rows + 1);
                thread.store_at(&arrays, &[position], &reads);
            },
        );
        self.code.push(Step::Barrier);
        arrays
    }

    fn workgroup_arrays(&mut self, scalars: &[Name], length: i32) -> Vec<View> {
        scalars
            .iter()
            .map(|name| self.workgroup_array(self.names.ty(*name).element(), length as u32))
            .collect()
    }

    fn store_at(&mut self, arrays: &[View], indices: &[Value], scalars: &[Name]) {
        for (name, place) in scalars.iter().zip(self.all_at(arrays, indices)) {
            let value = self.view(*name);
            self.copy(&place, &value);
        }
    }

    /// Loops over the thread's rows, each time moving the next row's results into the first row's registers.
    fn postlude(
        &mut self,
        tile: &Tile,
        totals: &[Vec<Vec<Carried>>],
        turned: &[View],
        arrays: &[Option<View>],
    ) {
        let [rows, columns] = tile.tiling.registers;
        let reductions = &tile.products.reductions;
        let rest = tile.launch.body.statements.iter().filter(|statement| {
            reductions
                .iter()
                .map(|(reduction, _)| reduction)
                .chain(&tile.products.turned)
                .all(|done| done.key() != statement.key())
        });
        let rest = Map {
            body: Block {
                statements: rest.cloned().collect(),
                ..tile.launch.body.clone()
            },
            ..tile.launch.clone()
        };
        self.for_range(0.into(), (rows as i32).into(), 1.into(), |thread, row| {
            for column in 0..columns as usize {
                let registers = [row, (column as i32).into()];
                let places = [ROW, COLUMN].map(|side| thread.place_of(tile, side, registers[side]));
                let indices = [ROW, COLUMN].map(|side| {
                    thread
                        .code
                        .binary(Operator::Add, tile.corner[side], places[side])
                });
                let [above, left] = [ROW, COLUMN].map(|side| {
                    thread
                        .code
                        .binary(Operator::Less, indices[side], tile.sizes[side])
                });
                let inside = thread.code.binary(Operator::And, above, left);
                thread.when(inside, |thread| {
                    // A range is declared for a variable wherever it is used, so it must not be the one that was tested.
                    let indices = [ROW, COLUMN].map(|side| {
                        let same =
                            Source::Apply(Operator::Convert(ScalarType::I32), vec![indices[side]]);
                        let inside = thread.code.define(ScalarType::I32, same);
                        thread.code.below(inside, tile.sizes[side])
                    });
                    thread.bind_indices(&tile.products.indices, &indices);
                    for ((statement, _), totals) in reductions.iter().zip(totals) {
                        let values = thread.all_current(&totals[column]);
                        thread.bind(&statement.names, values);
                    }
                    let position =
                        thread
                            .code
                            .advance(places[ROW], places[COLUMN], tile.extent(ROW) + 1);
                    let values = thread.settled_at(turned, position);
                    thread.locals.extend(
                        tile.products
                            .turned
                            .iter()
                            .map(|read| read.key())
                            .zip(values),
                    );
                    let places = thread.rows(arrays, &indices);
                    thread.collect(&rest, &places);
                });
            }
            for totals in totals {
                for (this, below) in totals.iter().zip(&totals[columns as usize..]) {
                    let values = thread.all_current(below);
                    thread.assign(this, &values);
                }
            }
        });
    }
}
