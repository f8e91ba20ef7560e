//! The host code that runs a job.
//!
//! Some kernels need an amount of room that only running them reveals. The host guesses, launches, and reads
//! back what was wanted; if that was more, it undoes the kernel's accumulations and launches it again.

use crate::imperative::{Kernel, Step, for_each_step_mut};
use crate::job::{Allocation, Failure, Formula, Job, Quantity, Room, Scratch, Storage};
use crate::rewrite::{SIZE_LIMIT, TOO_WIDE};
use arrc_ir::{Name, Operator, Origin, Scalar, ScalarType, Statement, Tiled};
use arrc_loops::{Launcher, Lowering, Value};
use arrc_plan::CheckKind;
use arrc_plan::loops::{Argument, Builder, Home, Operand, Routine, Structure, View};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const TOO_MANY_TURNS: &str = "a loop runs too long for a kernel, which cannot be stopped";
const LOOP_CUT: &str = "this driver ended a long loop early, as lavapipe 22 does after 65,535 iterations; use a newer Mesa, another adapter or the processor";

pub struct Launches<'a> {
    pub jobs: &'a IndexMap<Name, Job<Room>>,
    /// Those that have been launched so far, by their numbers in the plan.
    pub kernels: RefCell<Vec<Kernel>>,
}

impl Launcher<Tiled> for Launches<'_> {
    fn launch(&self, host: &mut Lowering<Tiled>, statement: &Statement<Tiled>) {
        Dispatcher::new(
            host,
            &self.kernels,
            &self.jobs[&statement.key()],
            IndexMap::new(),
        )
        .run();
    }
}

struct Dispatcher<'d, 'a> {
    host: &'d mut Lowering<'a, Tiled>,
    kernels: &'d RefCell<Vec<Kernel>>,
    job: &'d Job<Room>,
    /// Nothing is evaluated under a branch, so a value stays good.
    evaluated: FxHashMap<Quantity, Operand>,
    capacities: Vec<Operand>,
    /// The job's own, and those of the job that it follows.
    scratch: IndexMap<Scratch, View>,
}

impl Structure for Dispatcher<'_, '_> {
    fn code(&mut self) -> &mut Builder {
        &mut self.host.code
    }
}

impl<'d, 'a> Dispatcher<'d, 'a> {
    fn new(
        host: &'d mut Lowering<'a, Tiled>,
        kernels: &'d RefCell<Vec<Kernel>>,
        job: &'d Job<Room>,
        scratch: IndexMap<Scratch, View>,
    ) -> Self {
        Self {
            host,
            kernels,
            job,
            evaluated: FxHashMap::default(),
            capacities: Vec::new(),
            scratch,
        }
    }

    fn run(mut self) {
        let Job {
            call, memory: room, ..
        } = self.job;
        for width in self.evaluate_all(&call.widths) {
            let (fits, check) = (
                self.code().binary(Operator::Less, width, SIZE_LIMIT),
                self.too_wide(self.host.origin),
            );
            self.code().check(fits, check, vec![width]);
        }
        for &name in &call.outputs {
            let array = self.host.allocate_for(name);
            self.host.bind(name, Value::Array(array));
        }
        for (&name, elements) in &call.constants {
            let (shape, elements) = (
                self.host.shape(name),
                elements
                    .iter()
                    .copied()
                    .map(Operand::from)
                    .collect::<Vec<_>>(),
            );
            let array =
                self.host
                    .code
                    .literal(self.host.names.ty(name).element(), &shape, &elements);
            self.host.bind(name, Value::Array(array));
        }
        if room.guesses.is_empty() {
            self.launch();
            self.follow();
        } else {
            self.launch_until_there_is_room();
        }
    }

    fn follow(&mut self) {
        if !self.job.call.traces.is_empty() {
            let journal = [Scratch::JournalCounts, Scratch::JournalWords]
                .map(|scratch| Argument::Array(self.scratch[&scratch].clone()));
            let print = Routine::Journal(self.job.call.traces.clone());
            self.code().routine(print, journal.into(), &[]);
        }
        self.job.followers.iter().for_each(|job| {
            Dispatcher::new(self.host, self.kernels, job, self.scratch.clone()).run()
        });
    }

    fn launch(&mut self) {
        let Job {
            call, memory: room, ..
        } = self.job;
        room.allocations
            .iter()
            .for_each(|allocation| drop(self.allocate(allocation)));
        let scalars = [
            vec![self.evaluate(room.workgroups)],
            self.evaluate_all(&call.scalars),
        ]
        .concat();
        let array = |storage: &Storage| match storage {
            Storage::Array(array) => Argument::Array(self.host.array(*array)),
            Storage::Scratch(scratch) => Argument::Array(self.scratch[scratch].clone()),
        };
        let arguments = scalars
            .into_iter()
            .map(Argument::Scalar)
            .chain(call.arrays.iter().map(array))
            .collect();
        let kernel = self.add_kernel();
        self.code().routine(Routine::Launch(kernel), arguments, &[]);
    }

    fn launch_until_there_is_room(&mut self) {
        let Job {
            call, memory: room, ..
        } = self.job;
        let (guesses, is_in_doubt) = (
            self.evaluate_all(&room.guesses),
            self.evaluate(room.is_in_doubt),
        );
        let backups: Vec<[View; 2]> = call
            .combined
            .iter()
            .map(|&array| self.back_up(array, is_in_doubt))
            .collect();
        let shape = vec![(room.guesses.len() as i64).into()];
        let wanted = Allocation {
            scratch: Scratch::Wanted,
            element: ScalarType::U32,
            shape,
            is_zeroed: false,
        };
        self.repeat([vec![true.into()], guesses].concat(), |this, state| {
            this.capacities = state[1..].to_vec();
            let wanted = this.allocate(&wanted);
            this.when(is_in_doubt, |this| this.zero(&wanted));
            this.launch();
            let next = this.branch(is_in_doubt, |this, is_in_doubt| match is_in_doubt {
                true => this.raise_capacities(&wanted),
                false => [&[false.into()], &state[1..]].concat(),
            });
            this.branch(next[0], |this, is_short| {
                match is_short {
                    true => backups.iter().for_each(|[array, backup]| {
                        this.code().copy(array, Argument::Array(backup.clone()))
                    }),
                    false => this.follow(),
                }
                Vec::new()
            });
            next
        });
    }

    fn too_wide(&mut self, origin: Origin) -> u32 {
        self.host.add_check_at(
            origin,
            CheckKind::Limit,
            vec![TOO_WIDE.into(), String::new()],
        )
    }

    /// Adds the kernel to the plan, with the plan's numbers for its failures.
    fn add_kernel(&mut self) -> u32 {
        let (job, mut kernels) = (self.job, self.kernels.borrow_mut());
        let check = |&(ref failure, origin): &(Failure, _)| match failure {
            Failure::Check(kind, message) => self.host.describe(origin, *kind, message).0,
            Failure::TooWide => self.too_wide(origin),
            Failure::TooManyTurns => {
                self.host
                    .add_check_at(origin, CheckKind::Limit, vec![TOO_MANY_TURNS.into()])
            }
            Failure::LoopCut => {
                self.host
                    .add_check_at(origin, CheckKind::Limit, vec![LOOP_CUT.into()])
            }
        };
        let checks: Vec<u32> = job.call.failures.iter().map(check).collect();
        for_each_step_mut(
            &mut kernels.push_mut(job.kernel.clone()).body,
            &mut |step| {
                if let Step::Fail { check, .. } = step {
                    *check = checks[*check as usize];
                }
            },
        );
        kernels.len() as u32 - 1
    }

    fn allocate(&mut self, allocation: &Allocation) -> View {
        let shape = self.evaluate_all(&allocation.shape);
        let array = self
            .code()
            .allocate(allocation.element, &shape, Home::Undecided);
        if allocation.is_zeroed {
            self.zero(&array);
        }
        self.scratch.insert(allocation.scratch, array.clone());
        array
    }

    fn zero(&mut self, array: &View) {
        let zero = Scalar::zero(self.code().ty(array.buffer).element());
        self.code().copy(array, Argument::Scalar(zero.into()));
    }

    /// The array and a copy of it, which has no rows if none is needed.
    fn back_up(&mut self, name: Name, is_needed: Operand) -> [View; 2] {
        let (array, element) = (self.host.array(name), self.host.names.ty(name).element());
        let mut shape = array.shape();
        shape[0] = self.code().select(is_needed, shape[0], 0);
        let backup = self.code().allocate(element, &shape, Home::Undecided);
        self.when(is_needed, |this| {
            this.code().copy(&backup, Argument::Array(array.clone()))
        });
        [array, backup]
    }

    /// Reads what the threads wanted. Gives whether any capacity fell short, and then each one raised if it did.
    fn raise_capacities(&mut self, wanted: &View) -> Vec<Operand> {
        let (code, mut next) = (&mut self.host.code, vec![false.into()]);
        code.fetch(wanted, false);
        for (demand, &offered) in (0i64..).zip(&self.capacities) {
            let wanted = code.load(wanted.buffer, demand.into());
            let wanted = code.unary(Operator::Convert(ScalarType::I64), wanted);
            let (is_short, doubled) = (
                code.binary(Operator::Less, offered, wanted),
                code.multiply(offered, 2),
            );
            let raised = code.binary(Operator::Max, doubled, wanted);
            next.push(code.select(is_short, raised, offered));
            next[0] = code.binary(Operator::Or, next[0], is_short);
        }
        next
    }

    fn evaluate_all(&mut self, quantities: &[Quantity]) -> Vec<Operand> {
        quantities
            .iter()
            .map(|&quantity| self.evaluate(quantity))
            .collect()
    }

    fn evaluate(&mut self, quantity: Quantity) -> Operand {
        if let Some(&operand) = self.evaluated.get(&quantity) {
            return operand;
        }
        let job = self.job;
        let operand = match quantity {
            Quantity::Atom(atom) => self.host.scalar(atom),
            Quantity::Capacity(demand) => self.capacities[demand],
            Quantity::Decided(decision) => self.evaluate(job.memory.decisions[&decision]),
            Quantity::Computed(number) => match &job.call.formulas.0[number] {
                Formula::Apply(operator, operands) => {
                    let operands = self.evaluate_all(operands);
                    self.code().apply(*operator, &operands)
                }
                Formula::Volume(sizes) => {
                    let sizes = self.evaluate_all(sizes);
                    self.code().volume(&sizes)
                }
            },
        };
        self.evaluated.insert(quantity, operand);
        operand
    }
}
