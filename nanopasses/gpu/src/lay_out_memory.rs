//! Decides how much memory each kernel gets, where its threads' arrays lie in it, and so how many threads run.
//!
//! ```text
//! needs threads for n points           slice_length = m + k
//! needs a place of m in arena    =>    threads = min(n, budget / slice_length)
//! needs a place of k in arena          gets arena: [threads * slice_length]u32
//! ```
//!
//! Nothing large is allocated on the chance that a thread wants it. A large place is withheld until a thread
//! reaches it, which may be never, and stacks and logs start at a guess.

use crate::{job::*, rewrite::SIZE_LIMIT, tuning::Tuning};
use arrc_ir::{Operator::*, Pass, PassError, ScalarType};
use indexmap::IndexMap;

/// Fewer threads run if an arena would have more elements than this.
const BUDGET: i64 = 1 << 23;

pub struct LayOutMemory(pub Tuning);

impl Pass for LayOutMemory {
    type From = Jobs<Needs>;
    type To = Jobs<Room>;
    const NAME: &'static str = "lay-out-memory";

    fn run(
        &self,
        Jobs {
            program,
            hardware,
            jobs,
        }: Self::From,
    ) -> Result<Self::To, PassError> {
        Ok(Jobs {
            program,
            hardware,
            jobs: jobs
                .into_iter()
                .map(|(key, job)| (key, self.job(job)))
                .collect(),
        })
    }
}

impl LayOutMemory {
    fn job(
        &self,
        Job {
            kernel,
            mut call,
            memory: needs,
            followers,
        }: Job<Needs>,
    ) -> Job<Room> {
        let room = Room {
            guesses: vec![0.into(); needs.scratch.demands],
            is_in_doubt: false.into(),
            decisions: IndexMap::new(),
            allocations: Vec::new(),
            workgroups: 0.into(),
        };
        let mut planner = Planner {
            tuning: &self.0,
            needs: &needs,
            formulas: &mut call.formulas,
            room,
        };
        planner.arenas(kernel.threads);
        planner.logs();
        planner.claims();
        if !call.traces.is_empty() {
            planner.journal();
        }
        let memory = planner.room;
        Job {
            kernel,
            call,
            memory,
            followers: followers.into_iter().map(|job| self.job(job)).collect(),
        }
    }
}

struct Planner<'a> {
    tuning: &'a Tuning,
    needs: &'a Needs,
    formulas: &'a mut Formulas,
    room: Room,
}

impl Planner<'_> {
    fn guess(&mut self, demand: usize, guess: Quantity, may_fall_short: Quantity) -> Quantity {
        self.room.guesses[demand] = guess;
        self.room.is_in_doubt = match (self.room.is_in_doubt, may_fall_short) {
            (sure, _) | (_, sure) if sure == true.into() => sure,
            (never, other) if never == false.into() => other,
            (before, own) => self.formulas.binary(Or, before, own),
        };
        Quantity::Capacity(demand)
    }

    fn allocate(
        &mut self,
        scratch: Scratch,
        element: ScalarType,
        shape: Vec<Quantity>,
        is_zeroed: bool,
    ) {
        self.room.allocations.push(Allocation {
            scratch,
            element,
            shape,
            is_zeroed,
        });
    }

    fn arenas(&mut self, workgroup: u32) {
        let slices = [0, 1].map(|arena| self.slice(arena));
        let mut threads = self.needs.points;
        for length in slices.into_iter().flatten() {
            let affordable = self.formulas.binary(Quotient, BUDGET, length);
            let most = self
                .formulas
                .binary(Min, affordable, self.tuning.resident_threads);
            let most = self.formulas.binary(Max, most, 1);
            threads = self.formulas.binary(Min, threads, most);
        }
        let threads = self.threads(threads, workgroup.into());
        self.room.decisions.insert(Decision::Threads, threads);
        self.room.workgroups = match self.needs.grid {
            Grid::Threads | Grid::FewThreads => self.formulas.pieces(threads, workgroup),
            Grid::Groups(groups) => groups,
        };
        for (arena, length) in slices
            .into_iter()
            .enumerate()
            .filter_map(|(arena, length)| Some((arena, length?)))
        {
            let length = self.formulas.binary(Multiply, threads, length);
            self.allocate(
                Scratch::Arena(arena),
                ARENA_WORDS[arena],
                vec![length],
                false,
            );
        }
    }

    /// The length of a thread's slice of an arena, if that is used: the places, and then the stack.
    fn slice(&mut self, arena: usize) -> Option<Quantity> {
        let ScratchNeeds { places, stacks, .. } = &self.needs.scratch;
        let mut end = None;
        for (number, place) in places
            .iter()
            .enumerate()
            .filter(|(_, place)| place.arena == arena)
        {
            self.room
                .decisions
                .insert(Decision::PlaceStart(number), end.unwrap_or(0.into()));
            let length = self.place(number, place);
            end = Some(end.map_or(length, |start: Quantity| {
                self.formulas.binary(Add, start, length)
            }));
        }
        let mut length = self
            .formulas
            .binary(Max, end.or(stacks[arena].map(|_| 0.into()))?, 1);
        if let Some(demand) = stacks[arena] {
            self.room
                .decisions
                .insert(Decision::StackStart(arena), length);
            let threads =
                self.formulas
                    .binary(Min, self.needs.points, self.tuning.resident_threads);
            let threads = self.formulas.binary(Max, threads, 1);
            let share = self.formulas.binary(Quotient, BUDGET / 8, threads);
            let guess = self.formulas.binary(Max, share, 64);
            let capacity = self.guess(demand, guess, true.into());
            length = self.formulas.binary(Add, length, capacity);
        }
        self.room
            .decisions
            .insert(Decision::SliceLength(arena), length);
        Some(length)
    }

    /// The room that a place gets.
    fn place(&mut self, number: usize, place: &Place) -> Quantity {
        let length = self.formulas.binary(Min, place.length, SIZE_LIMIT);
        let Some(demand) = place.demand else {
            return length;
        };
        let is_large = self
            .formulas
            .binary(Less, self.tuning.longest_unasked_place(), length);
        let guess = self.formulas.select(is_large, 0, 1);
        let capacity = self.guess(demand, guess, is_large);
        let is_withheld = self.formulas.binary(Equal, capacity, 0);
        self.room
            .decisions
            .insert(Decision::IsWithheld(number), is_withheld);
        self.formulas.select(is_withheld, 0, length)
    }

    /// How many threads run, given how many there is work and room for.
    fn threads(&mut self, most: Quantity, workgroup: i64) -> Quantity {
        if !self.tuning.takes_runs() && !matches!(self.needs.grid, Grid::FewThreads) {
            return most;
        }
        let most = self
            .formulas
            .binary(Min, most, self.tuning.resident_threads);
        if !self.tuning.takes_runs() {
            return most;
        }
        // A run is shared by a whole workgroup, unless there are too few threads for one.
        let spare = self.formulas.binary(Remainder, most, workgroup);
        let (whole, few) = (
            self.formulas.binary(Subtract, most, spare),
            self.formulas.binary(Min, most, workgroup),
        );
        self.formulas.binary(Max, whole, few)
    }

    /// The guess is one update for each point, as far as the budget goes.
    fn logs(&mut self) {
        for (number, log) in self.needs.scratch.logs.iter().enumerate() {
            let mut guess = self.formulas.binary(Min, self.needs.points, 1 << 20);
            for row in log.fields.iter().filter(|field| field.is_array()) {
                let length = self.formulas.volume(row.shape());
                let length = self.formulas.binary(Max, length, 1);
                let affordable = self.formulas.binary(Quotient, BUDGET, length);
                guess = self.formulas.binary(Min, guess, affordable);
            }
            let nodes = self.guess(log.demand, guess, true.into());
            self.allocate(
                Scratch::LogHeads(number),
                ScalarType::U32,
                vec![log.bins],
                true,
            );
            self.allocate(
                Scratch::LogLinks(number),
                ScalarType::U32,
                vec![nodes],
                false,
            );
            for (field, ty) in log.fields.iter().enumerate() {
                let shape = [nodes]
                    .into_iter()
                    .chain(ty.shape().iter().map(|&size| size.into()))
                    .collect();
                self.allocate(Scratch::LogField(number, field), ty.element(), shape, false);
            }
        }
    }

    fn journal(&mut self) {
        let words = i64::from(arrc_plan::journal::WORDS);
        for (scratch, length) in [(Scratch::JournalCounts, 2), (Scratch::JournalWords, words)] {
            self.allocate(scratch, ScalarType::U32, vec![length.into()], true);
        }
    }

    fn claims(&mut self) {
        for (number, &words) in self.needs.scratch.claims.iter().enumerate() {
            self.allocate(Scratch::Claims(number), ScalarType::U32, vec![words], true);
        }
    }
}
