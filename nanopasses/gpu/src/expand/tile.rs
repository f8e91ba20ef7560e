//! A tile, and the points of it that one thread has. What is the same at several of them is evaluated once.

use super::{thread::Thread, view::View};
use crate::imperative::Value;
use crate::products::{COLUMN, Products, ROW};
use arrc_ir::*;
use rustc_hash::FxHashMap;

pub struct Tile<'a> {
    pub launch: &'a Map<Tiled>,
    pub products: Products<'a>,
    pub tiling: TileShape,
    /// For rows and for columns: the size of the space, where the workgroup's tile starts, and this thread's place in it.
    pub sizes: [Value; 2],
    pub corner: [Value; 2],
    pub place: [Value; 2],
    pub lane: Value,
}

/// The names in scope at each of a thread's points, row by row.
pub type Points = Vec<FxHashMap<Name, View>>;

impl Tile<'_> {
    pub fn extent(&self, side: usize) -> i32 {
        (self.tiling.threads[side] * self.tiling.registers[side]) as i32
    }

    pub fn points(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let [rows, columns] = self.tiling.registers.map(|count| count as usize);
        (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
    }

    pub fn number(&self, [row, column]: [usize; 2]) -> usize {
        row * self.tiling.registers[COLUMN] as usize + column
    }
}

impl Thread<'_> {
    /// The place in the tile of one of this thread's rows or columns. Neighbouring threads have neighbouring places.
    pub fn place_of(&mut self, tile: &Tile, side: usize, register: Value) -> Value {
        self.code
            .advance(tile.place[side], register, tile.tiling.threads[side] as i32)
    }

    /// Binds the index of a place in the tile. One past the edge repeats the last, so that reads need no guard.
    pub fn bind_place(&mut self, tile: &Tile, side: usize, place: Value) {
        self.bind_clamped(
            tile.products.indices[side],
            tile.corner[side],
            place,
            tile.sizes[side],
        );
    }

    pub fn bind_clamped(&mut self, name: Name, start: Value, offset: Value, size: Value) {
        let (index, last) = (
            self.code.binary(Operator::Add, start, offset),
            self.code.binary(Operator::Subtract, size, 1),
        );
        let index = self.code.binary(Operator::Min, index, last);
        self.code.below(index, size);
        self.bind_indices(&[name], &[index]);
    }

    /// Runs `write`, which binds `names`, once for each set of points that agree on the indices that `names` vary with.
    pub fn jam(
        &mut self,
        tile: &Tile,
        points: &mut Points,
        names: &[Name],
        mut write: impl FnMut(&mut Self, [usize; 2]),
    ) {
        tile.points().for_each(|point| {
            self.share_or_write(tile, points, point, names, |thread| write(thread, point))
        });
    }

    /// Binds `names` at a point: as an earlier point did, if they are the same there, and else by running `write`.
    fn share_or_write(
        &mut self,
        tile: &Tile,
        points: &mut Points,
        point: [usize; 2],
        names: &[Name],
        write: impl FnOnce(&mut Self),
    ) {
        let varies = tile.products.indices.map(|index| {
            names
                .iter()
                .any(|name| tile.products.varies_with(*name, index))
        });
        let (own, model) = (
            tile.number(point),
            tile.number([ROW, COLUMN].map(|side| if varies[side] { point[side] } else { 0 })),
        );
        if own == model {
            self.at_point(&mut points[own], write);
        } else {
            let shared: Vec<_> = names
                .iter()
                .filter_map(|name| Some((*name, points[model].get(name)?.clone())))
                .collect();
            points[own].extend(shared);
        }
    }

    pub fn at_point<T>(
        &mut self,
        point: &mut FxHashMap<Name, View>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        std::mem::swap(&mut self.locals, point);
        let written = write(self);
        std::mem::swap(&mut self.locals, point);
        written
    }

    pub fn statements_at(
        &mut self,
        tile: &Tile,
        points: &mut Points,
        point: [usize; 2],
        statements: &[&Statement<Tiled>],
    ) {
        for statement in statements {
            self.share_or_write(tile, points, point, &statement.names, |thread| {
                thread.statement(statement)
            });
        }
    }
}
