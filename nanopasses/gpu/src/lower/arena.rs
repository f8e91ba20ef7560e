//! Memory for the arrays that a thread builds, since a kernel cannot allocate.
//!
//! A small array of constant size is private to the thread. The others are slices of one block, the
//! *arena*, which is sized for a bounded number of threads. An array whose size the host knows has a fixed
//! place in its thread's slice. The rest go on a stack above those; a thread that runs out of stack says
//! how much it wanted and stops, and the host launches the kernel again with more.
//!
//! There is one arena of 32-bit words and one of 64-bit words.

use super::{
    host::size,
    thread::Thread,
    view::{Source, View},
};
use crate::{
    imperative::{self, Cell, MemoryId, Space, Step, Value, Writer},
    rewrite::SIZE_LIMIT,
};
use arrc_ir::*;
use arrc_plan::{Instruction, Operand, Register};

const MOST_PRIVATE_ELEMENTS: i128 = 16;
/// Fewer threads run if an arena would have more elements than this.
const BUDGET: i64 = 1 << 23;

pub struct Arenas {
    arenas: [Option<Arena>; 2],
    /// How much of each stack is in use.
    tops: [Cell; 2],
    allocations: u32,
    /// Whether a slice belongs to a workgroup, which then counts as one thread.
    pub by_workgroups: bool,
}

#[derive(Clone, Copy)]
struct Arena {
    memory: MemoryId,
    buffer: Register,
    /// Where this thread's slice starts, and how far apart its elements lie.
    base: Value,
    stride: Value,
    /// The elements of a slice, and how many of those have fixed places.
    length: Register,
    fixed: Operand,
    stack: Option<Stack>,
}

#[derive(Clone, Copy)]
struct Stack {
    /// The number of its capacity among the dispatch's demands.
    demand: usize,
    /// Where it starts in a slice, for the host and for the kernel.
    start: (Register, Value),
}

impl Arenas {
    pub fn new(code: &mut Writer) -> Self {
        Self {
            arenas: [None; 2],
            tops: [(); 2].map(|()| code.cell(ScalarType::I32)),
            allocations: 0,
            by_workgroups: false,
        }
    }

    pub fn in_use(&self) -> bool {
        self.arenas.iter().any(Option::is_some)
    }
}

fn class(element: ScalarType) -> usize {
    usize::from(element.bytes() == 8)
}

const WORDS: [ScalarType; 2] = [ScalarType::U32, ScalarType::U64];

impl Thread<'_, '_> {
    pub fn allocate_for(&mut self, name: Name) -> View {
        self.destinations.remove(&name).unwrap_or_else(|| self.allocate(self.names.ty(name)))
    }

    pub fn allocate(&mut self, ty: &Type) -> View {
        let (element, sizes) = (ty.element(), self.sizes(ty.shape()));
        self.arenas.allocations += 1;
        let allocation = Some(self.arenas.allocations);
        let count = ty.shape().iter().try_fold(1i128, |count, size| count.checked_mul(size.integer()?));
        if let Some(count) =
            count.filter(|count| (0..=MOST_PRIVATE_ELEMENTS).contains(count) && !self.arenas.by_workgroups)
        {
            let memory = self.code.memory(element, Space::Private { length: count.max(1) as u32 });
            return View::row_major(
                &mut self.code,
                element,
                Source::Memory { memory, allocation },
                0.into(),
                &sizes,
                1.into(),
            );
        }
        if ty.shape().iter().any(|size| size.name().is_some_and(|size| self.locals.contains_key(&size))) {
            return self.push_array(element, &sizes);
        }
        let (arena, shape) = (self.arena(element), self.host.operands(ty.shape()));
        let count = self.host.volume(&shape);
        let count = self.host.binary(Operator::Min, count, size(SIZE_LIMIT));
        self.arenas.arenas[class(element)] =
            Some(Arena { fixed: self.host.binary(Operator::Add, arena.fixed, count), ..arena });
        let start = self.pass_size(arena.fixed);
        let offset = self.code.advance(arena.base, start, arena.stride);
        self.arena_view(element, offset, &sizes, allocation)
    }

    /// Allocates on the thread's stack.
    pub fn push_array(&mut self, element: ScalarType, sizes: &[Value]) -> View {
        let mut arena = self.arena(element);
        let stack = *arena.stack.get_or_insert_with(|| {
            let start = self.host.temporary();
            Stack { demand: self.new_demand(), start: (start, self.pass_size(Operand::Register(start))) }
        });
        self.arenas.arenas[class(element)] = Some(arena);
        let mut count = 1i64.into();
        for size in sizes {
            let size = self.code.convert(ScalarType::I64, *size);
            let product = self.code.binary(Operator::Multiply, count, size);
            count = self.code.binary(Operator::Min, product, SIZE_LIMIT);
        }
        let top = self.code.get(self.arenas.tops[class(element)]);
        let (used, capacity) =
            (self.code.convert(ScalarType::I64, top), self.dispatch.demands[stack.demand].capacity.1);
        let (wanted, capacity) =
            (self.code.binary(Operator::Add, used, count), self.code.convert(ScalarType::I64, capacity));
        let short = self.code.binary(Operator::Less, capacity, wanted);
        self.when(short, |thread| {
            let failed = thread.code.define(ScalarType::Bool, imperative::Source::Failed);
            let value = thread.code.convert(ScalarType::U32, wanted);
            let (value, (memory, position)) =
                (thread.code.select(failed, 0u32, value), thread.demand_place(stack.demand));
            thread.code.push(Step::Atomic { operator: Operator::Max, memory, position, value });
            thread.code.push(Step::Return);
        });
        let wanted = self.code.convert(ScalarType::I32, wanted);
        self.code.set(self.arenas.tops[class(element)], wanted);
        let start = self.code.binary(Operator::Add, stack.start.1, top);
        let offset = self.code.advance(arena.base, start, arena.stride);
        self.arenas.allocations += 1;
        self.arena_view(element, offset, sizes, Some(self.arenas.allocations))
    }

    pub fn arena_view(&mut self, element: ScalarType, offset: Value, sizes: &[Value], allocation: Option<u32>) -> View {
        let Arena { memory, stride, .. } = self.arena(element);
        View::row_major(&mut self.code, element, Source::Memory { memory, allocation }, offset, sizes, stride)
    }

    pub fn stack_mark(&mut self) -> [Value; 2] {
        self.arenas.tops.map(|top| self.code.get(top))
    }

    pub fn free_to(&mut self, mark: [Value; 2]) {
        self.arenas.tops.into_iter().zip(mark).for_each(|(top, mark)| self.code.set(top, mark));
    }

    fn arena(&mut self, element: ScalarType) -> Arena {
        if let Some(arena) = self.arenas.arenas[class(element)] {
            return arena;
        }
        let (buffer, length) = (self.host.temporary(), self.host.temporary());
        let whole = self.pass_array(buffer, WORDS[class(element)], &[0.into()], true);
        let (memory, offset) = self.place(&whole);
        // On a GPU the slices interleave, so that neighbouring threads touch neighbouring words.
        let (apart, stride) = match self.host.tuning.for_gpu() && !self.arenas.by_workgroups {
            true => (1.into(), self.pass_size(Operand::Register(self.dispatch.threads))),
            false => (self.pass_size(Operand::Register(length)), 1.into()),
        };
        let number = if self.arenas.by_workgroups {
            self.code.define_at_start(ScalarType::U32, imperative::Source::Group)
        } else {
            self.thread_number()
        };
        let base = self.code.at_start(|code| {
            let number = code.convert(ScalarType::I32, number);
            code.advance(offset, number, apart)
        });
        *self.arenas.arenas[class(element)].insert(Arena {
            memory,
            buffer,
            base,
            stride,
            length,
            fixed: size(0),
            stack: None,
        })
    }

    /// Host code that guesses how much stack a thread needs, when there are this many points.
    pub fn guess_stacks(&mut self, points: Operand) {
        for stack in self.arenas.arenas.into_iter().flatten().filter_map(|arena| arena.stack) {
            let threads = self.host.binary(Operator::Min, points, size(self.host.tuning.resident_threads));
            let share = self.host.binary(Operator::Quotient, size(BUDGET / 8), threads);
            let guess = self.host.binary(Operator::Max, share, size(64));
            self.host.set(self.dispatch.demands[stack.demand].capacity.0, guess);
        }
    }

    /// Host code that decides how many threads run, and allocates the arenas for them.
    pub fn allocate_arenas(&mut self, points: Operand) -> Vec<Register> {
        let mut threads = points;
        for arena in self.arenas.arenas.into_iter().flatten() {
            let mut length = self.host.binary(Operator::Max, arena.fixed, size(1));
            if let Some(Stack { demand, start }) = arena.stack {
                self.host.set(start.0, length);
                length = self.host.binary(
                    Operator::Add,
                    length,
                    Operand::Register(self.dispatch.demands[demand].capacity.0),
                );
            }
            self.host.set(arena.length, length);
            let affordable = self.host.binary(Operator::Quotient, size(BUDGET), length);
            let most = self.host.binary(Operator::Min, affordable, size(self.host.tuning.resident_threads));
            let most = self.host.binary(Operator::Max, most, size(1));
            threads = self.host.binary(Operator::Min, threads, most);
        }
        let threads = self.settle_threads(threads);
        let allocate = |(arena, element): (Option<Arena>, ScalarType)| {
            let Arena { buffer, length, .. } = arena?;
            let shape = vec![self.host.binary(Operator::Multiply, threads, Operand::Register(length))];
            self.host.push(Instruction::Allocate { to: buffer, element, shape });
            Some(buffer)
        };
        self.arenas.arenas.into_iter().zip(WORDS).filter_map(allocate).collect()
    }
}
