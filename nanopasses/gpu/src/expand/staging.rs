//! One side of a tile's operands, which the workgroup computes for some steps at a time, into tables by step, thread
//! and register.
//!
//! A read from the device's memory takes as long as several hundred multiply-adds. So where the operands are cheap to
//! write out, each thread fetches its share of the next round into registers before it works on this one.

use super::{
    state::Carried,
    thread::Thread,
    tile::Tile,
    view::{self, View},
};
use crate::imperative::{Source, Space, Value};
use arrc_ir::*;

/// The most statements that are written out to fetch one side's operands ahead. A device without `i64` may have
/// FXC, which is slow over long code, and gets an eighth of that.
const MOST_FETCHING_STATEMENTS: usize = 160;

pub struct Staging<'t> {
    side: usize,
    /// The index of the reduction, and its width.
    step: (Name, Value),
    pub operands: Vec<Name>,
    statements: Vec<&'t Statement<Tiled>>,
    /// Whether addresses follow the steps. Neighbouring threads should read neighbouring ones.
    follows_steps: bool,
    tables: Vec<View>,
    /// For each of the thread's turns, the operands that it has fetched ahead. Empty if it does not.
    ahead: Vec<Vec<Carried>>,
}

impl Thread<'_> {
    pub fn staging<'t>(
        &mut self,
        tile: &Tile,
        side: usize,
        (reduction, width): (&'t Map<Tiled>, Value),
        prelude: &[&'t Statement<Tiled>],
    ) -> Staging<'t> {
        let TileShape {
            threads,
            registers,
            staged,
        } = tile.tiling;
        let products = &tile.products;
        let operands = if staged > 0 {
            products.frontier(self.names, reduction, side)
        } else {
            Vec::new()
        };
        let own = products.needed(&reduction.body, &operands, &[]);
        let follows_steps = own.iter().any(|statement| match &statement.expression {
            Expression::Index { slice, .. } => matches!(slice.last(), Some(Dimension::At(Atom::Name(last))) if products.varies_with(*last, reduction.index())),
            _ => false,
        });
        let before = prelude
            .iter()
            .copied()
            .filter(|statement| !products.varies_with(statement.key(), products.indices[1 - side]));
        let statements: Vec<_> = before.chain(own).collect();

        let elements: Vec<ScalarType> = operands
            .iter()
            .map(|name| self.names.ty(*name).element())
            .collect();
        // Room for one thread more keeps the steps in different banks.
        let shape = [staged, threads[side] + 1, registers[side]];
        let tables = elements
            .iter()
            .map(|&element| self.table(element, shape))
            .collect();
        let (count, lanes) = (tile.extent(side) as u32 * staged, self.code.kernel.threads);
        let turns = count / lanes;
        let is_cheap = statements
            .iter()
            .map(|statement| cost(statement))
            .sum::<usize>()
            * turns as usize
            <= if self.tuning.hardware.native_i64 {
                MOST_FETCHING_STATEMENTS
            } else {
                MOST_FETCHING_STATEMENTS / 8
            };
        let turns = if is_cheap && count % lanes == 0 && !operands.is_empty() {
            turns
        } else {
            0
        };
        let mut cells = |_| {
            elements
                .iter()
                .map(|&element| Carried::Scalar(self.code.cell(element)))
                .collect()
        };
        Staging {
            side,
            step: (reduction.index(), width),
            ahead: (0..turns).map(&mut cells).collect(),
            operands,
            statements,
            follows_steps,
            tables,
        }
    }

    /// Fetches the operands of the round that starts at `first`, if they are fetched ahead.
    pub fn fetch_ahead(&mut self, tile: &Tile, staging: &Staging, first: Value) {
        let outside = self.locals.clone();
        for (turn, cells) in staging.ahead.iter().enumerate() {
            let element = self.element_of_turn(tile, turn);
            let values = self.operands(tile, staging, first, element);
            self.assign(cells, &values);
        }
        self.locals = outside;
    }

    /// Fills the tables for the round that starts at `first`.
    pub fn stage(&mut self, tile: &Tile, staging: &Staging, first: Value) {
        for (turn, cells) in staging.ahead.iter().enumerate() {
            let (element, values) = (self.element_of_turn(tile, turn), self.all_current(cells));
            self.put(tile, staging, element, &values);
        }
        if staging.ahead.is_empty() && !staging.operands.is_empty() {
            let count = tile.extent(staging.side) * tile.tiling.staged as i32;
            let lanes = self.code.kernel.threads as i32;
            self.for_range(tile.lane, count.into(), lanes.into(), |thread, element| {
                let values = thread.operands(tile, staging, first, element);
                thread.put(tile, staging, element, &values);
            });
        }
    }

    /// What the tables have for one of this thread's registers at a step.
    pub fn staged(
        &mut self,
        tile: &Tile,
        staging: &Staging,
        step: Value,
        register: usize,
    ) -> Vec<View> {
        let (lane, first) = (
            tile.place[staging.side],
            step.integer().map(|step| step as u32),
        );
        let read = |whole: &View| {
            let space = Space::Section {
                table: self.place(whole).0,
                first,
                last: register as u32,
            };
            let section = self.code.memory(whole.element, space);
            let position = if first.is_some() {
                lane
            } else {
                self.code.advance(lane, step, 256)
            };
            View::scalar(
                whole.element,
                self.code
                    .define(whole.element, Source::Load(section, position)),
            )
        };
        staging.tables.iter().map(read).collect()
    }

    fn element_of_turn(&mut self, tile: &Tile, turn: usize) -> Value {
        let before = turn as i32 * self.code.kernel.threads as i32;
        self.code.binary(Operator::Add, tile.lane, before)
    }

    /// The place in the tile and the step of one of a round's elements.
    fn locate(&mut self, tile: &Tile, staging: &Staging, element: Value) -> [Value; 2] {
        let (inner, parts) = if staging.follows_steps {
            (
                tile.tiling.staged as i32,
                [Operator::Quotient, Operator::Remainder],
            )
        } else {
            (
                tile.extent(staging.side),
                [Operator::Remainder, Operator::Quotient],
            )
        };
        parts.map(|part| self.code.binary(part, element, inner))
    }

    fn operands(
        &mut self,
        tile: &Tile,
        staging: &Staging,
        first: Value,
        element: Value,
    ) -> Vec<View> {
        let ([place, step], (index, width)) = (self.locate(tile, staging, element), staging.step);
        self.bind_place(tile, staging.side, place);
        self.bind_clamped(index, first, step, width);
        staging
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
        staging
            .operands
            .iter()
            .map(|name| self.view(*name))
            .collect()
    }

    fn put(&mut self, tile: &Tile, staging: &Staging, element: Value, values: &[View]) {
        let [place, step] = self.locate(tile, staging, element);
        let threads = tile.tiling.threads[staging.side] as i32;
        let [lane, register] = [Operator::Remainder, Operator::Quotient]
            .map(|part| self.code.binary(part, place, threads));
        for (place, value) in self
            .all_at(&staging.tables, &[step, lane, register])
            .iter()
            .zip(values)
        {
            self.copy(place, value);
        }
    }

    fn table(&mut self, element: ScalarType, shape: [u32; 3]) -> View {
        let source = view::Source::Memory(self.code.memory(element, Space::Table { shape }));
        View::row_major(
            &mut self.code,
            element,
            source,
            0.into(),
            &[256.into(); 3],
            1.into(),
        )
    }
}

/// The statements in a statement. A loop is too much to write out.
fn cost(statement: &Statement<Tiled>) -> usize {
    if matches!(
        statement.expression,
        Expression::Map(_) | Expression::Loop { .. }
    ) {
        return MOST_FETCHING_STATEMENTS + 1;
    }
    let inner = statement
        .expression
        .blocks()
        .into_iter()
        .flat_map(|block| &block.statements);
    1 + inner.map(cost).sum::<usize>()
}
