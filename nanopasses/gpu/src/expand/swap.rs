//! Swaps the buffers of the arrays that a thread's loop carries, instead of copying them.
//!
//! A new array is built in a spare buffer, and an array that moves to another parameter keeps its own. In
//! `loop (a, b) for ... do (step a b, a)` three buffers take turns, and no iteration copies.

use super::state::{Carried, Moving};
use super::{thread::Thread, view::View};
use crate::imperative::{Space, Value};
use arrc_ir::*;

/// One carried array.
pub struct Swap {
    /// Among the loop's values.
    position: usize,
    current: Moving,
    next: Next,
}

enum Next {
    /// The buffer of another swap, which no other takes.
    Taken(usize),
    Spare(Moving),
}

impl Thread<'_> {
    fn moving(&mut self, view: View) -> Moving {
        Moving {
            offset: self.code.cell_with(view.offset),
            view,
        }
    }

    pub fn moved(&mut self, buffer: &Moving) -> View {
        View {
            offset: self.code.get(buffer.offset),
            ..buffer.view.clone()
        }
    }

    /// Takes over the carried arrays that are the loop's own copies in an arena.
    pub fn plan_swaps(
        &mut self,
        parameters: &[Name],
        results: &[Atom],
        carried: &mut [Carried],
    ) -> Vec<Swap> {
        let own = |position: usize| {
            let Carried::Array(view, _) = &carried[position] else {
                return None;
            };
            let in_arena = matches!(
                self.code.kernel.memory(view.memory()?).space,
                Space::Device { .. }
            );
            (in_arena && !self.context.aliases.loop_consumes(parameters[position]))
                .then(|| (position, view.clone()))
        };
        let buffers: Vec<(usize, View)> = (0..carried.len()).filter_map(own).collect();
        let mut untaken: Vec<Option<Atom>> = buffers
            .iter()
            .map(|(at, _)| Some(parameters[*at].into()))
            .collect();
        let mut swaps = Vec::new();
        for (position, view) in buffers {
            let next = if let Some(other) = untaken
                .iter()
                .position(|name| *name == Some(results[position]))
            {
                untaken[other] = None;
                Next::Taken(other)
            } else {
                let spare = self.allocate(self.names.ty(parameters[position]));
                Next::Spare(self.moving(spare))
            };
            let current = self.moving(view);
            carried[position] = Carried::Swapped(current.clone());
            swaps.push(Swap {
                position,
                current,
                next,
            });
        }
        swaps
    }

    /// Runs a loop's body, and makes its results the swapped arrays. Gives all of the results.
    pub fn swapping(&mut self, swaps: &[Swap], body: &Block<Tiled>) -> Vec<View> {
        let before: Vec<Value> = swaps
            .iter()
            .map(|swap| self.code.get(swap.current.offset))
            .collect();
        let taker = |buffer| {
            swaps
                .iter()
                .position(|swap| matches!(swap.next, Next::Taken(other) if other == buffer))
        };
        let mut spares = Vec::new();
        for (index, swap) in swaps.iter().enumerate() {
            let next = match &swap.next {
                Next::Taken(other) => before[*other],
                Next::Spare(spare) => {
                    let view = self.moved(spare);
                    self.suggest(body, body.results[swap.position], &view);
                    // Each buffer is handed down a chain of parameters, and the one that drops out is spare.
                    let dropped = std::iter::successors(Some(index), |buffer| taker(*buffer))
                        .last()
                        .unwrap_or(index);
                    self.code.set(spare.offset, before[dropped]);
                    spares.push((view.clone(), swap.position));
                    view.offset
                }
            };
            self.code.set(swap.current.offset, next);
        }
        let results = self.block(body);
        spares
            .iter()
            .for_each(|(spare, position)| self.copy(spare, &results[*position]));
        results
    }
}
