//! The host code that runs a job.
//!
//! Some kernels need an amount of room that only running them reveals. The host guesses, launches, and reads
//! back what was wanted; if that was more, it undoes the kernel's accumulations and launches it again.

use super::host::{Host, size};
use crate::imperative::{Step, for_each_step_mut};
use crate::job::{Allocation, Failure, Formula, Job, Quantity, Room, Scratch, Storage};
use arrc_ir::{Name, Operator, Scalar, ScalarType};
use arrc_plan::{CheckKind, Instruction, Operand, Register};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

const LOOP_CUT: &str = "this driver ended a long loop early, as lavapipe 22 does after 65,535 iterations; use a newer Mesa, another adapter or the interpreter";

impl Host<'_> {
    pub fn dispatch(&mut self, job: &Job<Room>) {
        Dispatcher::new(self, job, IndexMap::new()).run();
    }
}

struct Dispatcher<'d, 'a> {
    host: &'d mut Host<'a>,
    job: &'d Job<Room>,
    /// Nothing is evaluated under a branch, so a value stays good.
    evaluated: FxHashMap<Quantity, Operand>,
    capacities: Vec<Register>,
    /// The job's own, and those of the job that it follows.
    scratch: IndexMap<Scratch, Register>,
}

impl<'d, 'a> Dispatcher<'d, 'a> {
    fn new(host: &'d mut Host<'a>, job: &'d Job<Room>, scratch: IndexMap<Scratch, Register>) -> Self {
        Self { host, job, evaluated: FxHashMap::default(), capacities: Vec::new(), scratch }
    }

    fn run(mut self) {
        let Job { call, memory: room, followers, .. } = self.job;
        for width in self.evaluate_all(&call.widths) {
            self.host.check_width(width);
        }
        call.outputs.iter().for_each(|&array| self.host.allocate_for(array));
        for (&array, elements) in &call.constants {
            self.host.literal(array, elements.iter().copied().map(Operand::Constant).collect());
        }
        let scratch = if room.guesses.is_empty() { self.launch() } else { self.launch_until_there_is_room() };
        followers.iter().for_each(|job| Dispatcher::new(self.host, job, self.scratch.clone()).run());
        self.host.release_registers(scratch);
    }

    /// Gives the arrays that it allocates.
    fn launch(&mut self) -> Vec<Register> {
        let Job { call, memory: room, .. } = self.job;
        let allocated = room.allocations.iter().map(|allocation| self.allocate(allocation)).collect();
        let (workgroups, scalars) = (self.evaluate(room.workgroups), self.evaluate_all(&call.scalars));
        let register = |storage: &Storage| match storage {
            Storage::Array(array) => self.host.register(*array),
            Storage::Scratch(scratch) => self.scratch[scratch],
        };
        let arrays = call.arrays.iter().map(register).collect();
        let kernel = self.add_kernel();
        self.host.push(Instruction::Launch { kernel, workgroups, scalars, arrays });
        allocated
    }

    fn launch_until_there_is_room(&mut self) -> Vec<Register> {
        let Job { call, memory: room, .. } = self.job;
        for guess in self.evaluate_all(&room.guesses) {
            self.capacities.push(self.host.temporary());
            self.host.set(self.capacities[self.capacities.len() - 1], guess);
        }
        let is_in_doubt = self.evaluate(room.is_in_doubt);
        let backups: Vec<Register> = call.combined.iter().map(|&array| self.back_up(array, is_in_doubt)).collect();
        let shape = vec![(room.guesses.len() as i64).into()];
        let wanted = Allocation { scratch: Scratch::Wanted, element: ScalarType::U32, shape, is_zeroed: false };

        let again = self.host.here();
        let wanted = self.allocate(&wanted);
        self.when(is_in_doubt, |this| this.zero(wanted, ScalarType::U32));
        let scratch = [self.launch(), vec![wanted]].concat();
        self.when(is_in_doubt, |this| {
            let is_short = this.raise_capacities(wanted);
            this.when(is_short, |this| {
                for (&array, &backup) in call.combined.iter().zip(&backups) {
                    let destination = this.host.register(array);
                    this.host.push(Instruction::Copy { destination, source: Operand::Register(backup) });
                }
                this.host.release_registers(scratch.clone());
                this.host.push(Instruction::Jump(again));
            });
        });
        [scratch, backups].concat()
    }

    fn when(&mut self, condition: Operand, write: impl FnOnce(&mut Self)) {
        if condition == Operand::Constant(true.into()) {
            return write(self);
        }
        let skip = self.host.jump_unless(condition);
        write(self);
        self.host.land(skip);
    }

    /// Adds the kernel to the plan, with the plan's numbers for its failures.
    fn add_kernel(&mut self) -> u32 {
        let around = self.host.origin;
        let check = |(failure, origin): &(Failure, _)| {
            self.host.origin = *origin;
            match failure {
                Failure::Check(kind, message) => self.host.describe(*kind, message).0,
                Failure::TooWide => self.host.too_wide(),
                Failure::LoopCut => self.host.add_check(CheckKind::Limit, vec![LOOP_CUT.into()]),
            }
        };
        let checks: Vec<u32> = self.job.call.failures.iter().map(check).collect();
        self.host.origin = around;
        let mut kernel = self.job.kernel.clone();
        for_each_step_mut(&mut kernel.body, &mut |step| {
            if let Step::Fail { check, .. } = step {
                *check = checks[*check as usize];
            }
        });
        self.host.output.kernels.push(kernel);
        self.host.output.kernels.len() as u32 - 1
    }

    fn allocate(&mut self, allocation: &Allocation) -> Register {
        let (to, shape) = (self.host.temporary(), self.evaluate_all(&allocation.shape));
        self.host.push(Instruction::Allocate { to, element: allocation.element, shape });
        if allocation.is_zeroed {
            self.zero(to, allocation.element);
        }
        self.scratch.insert(allocation.scratch, to);
        to
    }

    fn zero(&mut self, destination: Register, element: ScalarType) {
        self.host.push(Instruction::Copy { destination, source: Operand::Constant(Scalar::zero(element)) });
    }

    /// A copy of the array, or if none is needed an array with no rows.
    fn back_up(&mut self, array: Name, is_needed: Operand) -> Register {
        let (ty, original, backup) = (self.host.names.ty(array), self.host.register(array), self.host.temporary());
        let mut shape = self.host.operands(ty.shape());
        shape[0] = self.host.apply(Operator::Select, vec![shape[0], size(0), is_needed]);
        self.host.push(Instruction::Allocate { to: backup, element: ty.element(), shape });
        let copy = Instruction::Copy { destination: backup, source: Operand::Register(original) };
        self.when(is_needed, |this| this.host.push(copy));
        backup
    }

    /// Reads what the threads wanted, raises each capacity that fell short, and gives whether any did.
    fn raise_capacities(&mut self, wanted: Register) -> Operand {
        let (host, mut any) = (&mut *self.host, Operand::Constant(false.into()));
        for (demand, &capacity) in self.capacities.iter().enumerate() {
            let (to, offered) = (host.temporary(), Operand::Register(capacity));
            host.push(Instruction::Read { to, array: wanted, indices: vec![size(demand as i64)] });
            let wanted = host.apply(Operator::Convert(ScalarType::I64), vec![Operand::Register(to)]);
            let is_short = host.binary(Operator::Less, offered, wanted);
            let doubled = host.binary(Operator::Multiply, offered, size(2));
            let raised = host.binary(Operator::Max, doubled, wanted);
            let next = host.apply(Operator::Select, vec![raised, offered, is_short]);
            host.set(capacity, next);
            any = host.binary(Operator::Or, any, is_short);
        }
        any
    }

    fn evaluate_all(&mut self, quantities: &[Quantity]) -> Vec<Operand> {
        quantities.iter().map(|&quantity| self.evaluate(quantity)).collect()
    }

    fn evaluate(&mut self, quantity: Quantity) -> Operand {
        if let Some(&operand) = self.evaluated.get(&quantity) {
            return operand;
        }
        let job = self.job;
        let operand = match quantity {
            Quantity::Atom(atom) => self.host.operand(atom),
            Quantity::Capacity(demand) => Operand::Register(self.capacities[demand]),
            Quantity::Decided(decision) => self.evaluate(job.memory.decisions[&decision]),
            Quantity::Computed(number) => match &job.call.formulas.0[number] {
                Formula::Apply(operator, operands) => {
                    let operands = self.evaluate_all(operands);
                    self.host.apply(*operator, operands)
                }
                Formula::Volume(sizes) => {
                    let sizes = self.evaluate_all(sizes);
                    self.host.volume(&sizes)
                }
            },
        };
        self.evaluated.insert(quantity, operand);
        operand
    }
}
