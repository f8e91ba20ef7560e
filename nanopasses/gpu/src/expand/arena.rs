//! Memory for the arrays that a thread builds, since a kernel cannot allocate.
//!
//! A small array of constant size is private to the thread. The others lie in the thread's slice of one block,
//! the *arena*. An array whose size the host knows has a fixed *place* in the slice, and the rest go on a stack
//! above those. A thread that finds its place withheld, or runs out of stack, says so and stops, and the host
//! launches the kernel again with more.
//!
//! There is one arena of 32-bit words and one of 64-bit words.

use super::state::Slice;
use super::thread::Thread;
use super::view::{Source, View};
use crate::imperative::{self, Space, Step, Value};
use crate::job::{ARENA_WORDS, Decision, Place, Quantity, Scratch};
use crate::rewrite::SIZE_LIMIT;
use arrc_ir::*;

const MOST_PRIVATE_ELEMENTS: i128 = 16;

fn arena_for(element: ScalarType) -> usize {
    usize::from(element.bytes() == 8)
}

impl Thread<'_> {
    pub fn allocate_for(&mut self, name: Name) -> View {
        self.destinations
            .remove(&name)
            .unwrap_or_else(|| self.allocate(self.names.ty(name)))
    }

    pub fn allocate(&mut self, ty: &Type) -> View {
        let (element, sizes) = (ty.element(), self.sizes(ty.shape()));
        let count = ty
            .shape()
            .iter()
            .try_fold(1i128, |count, size| count.checked_mul(size.integer()?));
        if let Some(count) = count.filter(|count| {
            (0..=MOST_PRIVATE_ELEMENTS).contains(count) && !self.arenas.by_workgroups
        }) {
            let memory = self.code.memory(
                element,
                Space::Private {
                    length: count.max(1) as u32,
                },
            );
            return View::row_major(
                &mut self.code,
                element,
                Source::Memory(memory),
                0.into(),
                &sizes,
                1.into(),
            );
        }
        if !ty
            .shape()
            .iter()
            .all(|size| size.name().is_none_or(|size| self.is_argument(size)))
        {
            return self.push_array(element, &sizes);
        }
        // A thread cannot stop between barriers, but there every array is built for every point.
        let is_small =
            count.is_some_and(|count| count <= self.tuning.longest_unasked_place().into());
        let demand = (!is_small && !self.arenas.by_workgroups).then(|| self.new_demand());
        let (place, length) = (
            self.needs.places.len(),
            self.call.formulas.volume(ty.shape()),
        );
        self.needs.places.push(Place {
            arena: arena_for(element),
            length,
            demand,
        });
        if let Some(demand) = demand {
            let is_withheld = self.pass_scalar(ScalarType::Bool, Decision::IsWithheld(place));
            self.when(is_withheld, |thread| thread.stop_for(demand, 1u32.into()));
        }
        let (slice, start) = (
            self.slice_of_arena(element),
            self.pass_size(Decision::PlaceStart(place)),
        );
        let offset = self.code.advance(slice.base, start, slice.stride);
        self.arena_view(element, offset, &sizes)
    }

    /// Allocates on the thread's stack.
    pub fn push_array(&mut self, element: ScalarType, sizes: &[Value]) -> View {
        let (arena, slice) = (arena_for(element), self.slice_of_arena(element));
        let demand = self.needs.stacks[arena].unwrap_or_else(|| self.new_demand());
        self.needs.stacks[arena] = Some(demand);
        let mut count = 1i64.into();
        for size in sizes {
            let size = self.code.convert(ScalarType::I64, *size);
            let product = self.code.binary(Operator::Multiply, count, size);
            count = self.code.binary(Operator::Min, product, SIZE_LIMIT);
        }
        let (top, capacity) = (
            self.code.get(self.arenas.tops[arena]),
            self.pass_size(Quantity::Capacity(demand)),
        );
        // The count is at most 2^31 and the top is less, so their sum fits.
        let [used, count, capacity] =
            [top, count, capacity].map(|size| self.code.convert(ScalarType::U32, size));
        let wanted = self.code.binary(Operator::Add, used, count);
        let is_short = self.code.binary(Operator::Less, capacity, wanted);
        self.when(is_short, |thread| thread.stop_for(demand, wanted));
        let wanted = self.code.convert(ScalarType::I32, wanted);
        self.code.set(self.arenas.tops[arena], wanted);
        let bottom = self.pass_size(Decision::StackStart(arena));
        let start = self.code.binary(Operator::Add, bottom, top);
        let offset = self.code.advance(slice.base, start, slice.stride);
        self.arena_view(element, offset, sizes)
    }

    /// Ends the thread, and asks for this much room unless a failure may have made that nonsense.
    fn stop_for(&mut self, demand: usize, wanted: Value) {
        let failed = self
            .code
            .define(ScalarType::Bool, imperative::Source::Failed);
        let (value, (memory, position)) = (
            self.code.select(failed, 0u32, wanted),
            self.demand_place(demand),
        );
        self.code.push(Step::Atomic {
            operator: Operator::Max,
            memory,
            position,
            value,
        });
        self.code.push(Step::Return);
    }

    pub fn arena_view(&mut self, element: ScalarType, offset: Value, sizes: &[Value]) -> View {
        let Slice { memory, stride, .. } = self.slice_of_arena(element);
        View::row_major(
            &mut self.code,
            element,
            Source::Memory(memory),
            offset,
            sizes,
            stride,
        )
    }

    pub fn stack_mark(&mut self) -> [Value; 2] {
        self.arenas.tops.map(|top| self.code.get(top))
    }

    pub fn free_to(&mut self, mark: [Value; 2]) {
        self.arenas
            .tops
            .into_iter()
            .zip(mark)
            .for_each(|(top, mark)| self.code.set(top, mark));
    }

    fn slice_of_arena(&mut self, element: ScalarType) -> Slice {
        let arena = arena_for(element);
        if let Some(slice) = self.arenas.slices[arena] {
            return slice;
        }
        let whole = self.pass_scratch(Scratch::Arena(arena), ARENA_WORDS[arena], &[]);
        let (memory, offset) = self.place(&whole);
        // On a GPU the slices interleave, so that neighbouring threads touch neighbouring words.
        let (apart, stride) = match self.tuning.for_gpu() && !self.arenas.by_workgroups {
            true => (1.into(), self.pass_size(Decision::Threads)),
            false => (self.pass_size(Decision::SliceLength(arena)), 1.into()),
        };
        let number = match self.arenas.by_workgroups {
            true => self
                .code
                .define_at_start(ScalarType::U32, imperative::Source::Group),
            false => self.thread_number(),
        };
        let base = self.code.at_start(|code| {
            let number = code.convert(ScalarType::I32, number);
            code.advance(offset, number, apart)
        });
        *self.arenas.slices[arena].insert(Slice {
            memory,
            base,
            stride,
        })
    }
}
