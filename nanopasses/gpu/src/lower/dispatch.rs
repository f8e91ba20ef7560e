//! The host code around a kernel.
//!
//! Some kernels need an amount of room that only running them reveals: a stack of arrays, or a log of
//! updates. Each such need is a *demand*. The host guesses, launches, and reads back what was wanted; if
//! that was more, it undoes the kernel's accumulations and launches it again.

use super::{
    accumulate::Sink,
    host::{Host, size},
    log::Log,
    thread::Thread,
    view::View,
};
use crate::imperative::{MemoryId, Source, Step, Value, any_step};
use arrc_ir::*;
use arrc_plan::{CheckKind, Instruction, Operand, Register};
use std::rc::Rc;

const LOOP_CUT: &str = "this driver ended a long loop early, as lavapipe 22 does after 65,535 iterations; use a newer Mesa, another adapter or the interpreter";

pub struct Dispatch<'a> {
    pub scalars: Vec<Operand>,
    pub arrays: Vec<Register>,
    /// How many threads run, where each takes points until none are left.
    pub threads: Register,
    pub demands: Vec<Demand>,
    /// The array of what was wanted for each demand.
    wanted: Option<(Register, View)>,
    /// The arrays whose old contents the kernel combines with.
    pub combined: Vec<Name>,
    pub logs: Vec<Log<'a>>,
    /// The sinks that have bins in workgroup memory.
    pub binned: Vec<Rc<Sink>>,
    number: Option<Value>,
}

#[derive(Clone, Copy)]
pub struct Demand {
    /// The room on offer, for the host and for the kernel.
    pub capacity: (Register, Value),
}

impl Dispatch<'_> {
    pub fn new(host: &mut Host) -> Self {
        let (scalars, arrays, demands, combined, logs, binned) = Default::default();
        Self { scalars, arrays, threads: host.temporary(), demands, wanted: None, combined, logs, binned, number: None }
    }
}

/// How many workgroups a kernel gets.
#[derive(Clone, Copy)]
pub enum Grid {
    /// Enough for a thread for each point, or as many of those as the arenas have room for.
    Threads,
    Groups(Operand),
}

impl Thread<'_, '_> {
    pub fn new_demand(&mut self) -> usize {
        let register = self.host.temporary();
        let capacity = (register, self.pass_size(Operand::Register(register)));
        self.dispatch.demands.push(Demand { capacity });
        self.dispatch.demands.len() - 1
    }

    /// The `u32` in which threads record what they wanted for a demand.
    pub fn demand_place(&mut self, demand: usize) -> (MemoryId, Value) {
        let (register, view) = self.dispatch.wanted.take().unwrap_or_else(|| {
            let register = self.host.temporary();
            (register, self.pass_array(register, ScalarType::U32, &[0.into()], true))
        });
        let element = view.at(&mut self.code, &[(demand as i32).into()]);
        self.dispatch.wanted = Some((register, view));
        self.place(&element)
    }

    /// The number of this thread in the whole launch, a `u32`.
    pub fn thread_number(&mut self) -> Value {
        *self.dispatch.number.get_or_insert_with(|| {
            self.code.at_start(|code| {
                let (group, lane) =
                    (code.define(ScalarType::U32, Source::Group), code.define(ScalarType::U32, Source::Lane));
                code.advance(lane, group, code.kernel.threads)
            })
        })
    }

    /// Allocates the arrays that a launch gives, and passes them to the kernel.
    pub fn outputs(&mut self, names: &[Name]) -> Vec<Option<View>> {
        let output = |name: &Name| {
            self.names.ty(*name).is_array().then(|| {
                self.host.allocate_for(*name);
                self.import(*name)
            })
        };
        names.iter().map(output).collect()
    }

    /// Finishes the kernel and launches it over this many points.
    pub fn dispatch(mut self, points: Operand, grid: Grid) {
        if matches!(grid, Grid::Groups(_)) && self.arenas.in_use() && !self.arenas.by_workgroups {
            self.host.fault("threads that work together need arrays of their own");
        }
        self.watch_for_cut_loops();
        self.guess_stacks(points);
        self.guess_logs(points);
        let backups: Vec<(Register, Register)> = match self.dispatch.demands.is_empty() {
            true => Vec::new(),
            false => self.dispatch.combined.clone().into_iter().map(|array| self.back_up(array)).collect(),
        };
        let again = self.host.here();
        let mut temporaries = self.allocate_arenas(points);
        temporaries.extend(self.allocate_logs());
        let wanted = self.dispatch.wanted.as_ref().map(|(register, _)| *register);
        if let Some(to) = wanted {
            self.host.zeros(to, size(self.dispatch.demands.len() as i64));
        }
        let workgroups = match grid {
            Grid::Threads => self.host.pieces(Operand::Register(self.dispatch.threads), self.code.kernel.threads),
            Grid::Groups(groups) => groups,
        };
        let Self { host, code, dispatch, span, .. } = self;
        let kernel = host.output.kernels.len() as u32;
        host.output.kernels.push(code.finish());
        host.push(Instruction::Launch { kernel, workgroups, scalars: dispatch.scalars, arrays: dispatch.arrays });
        if let Some(wanted) = wanted {
            let short = raise_capacities(host, wanted, &dispatch.demands);
            let done = host.jump_unless(short);
            backups.iter().for_each(|(array, backup)| {
                host.push(Instruction::Copy { destination: *array, source: Operand::Register(*backup) })
            });
            host.release_registers(temporaries.clone());
            host.push(Instruction::Jump(again));
            host.land(done);
        }
        dispatch.logs.iter().for_each(|log| Thread::new(host, span.clone()).apply_log(log));
        temporaries.extend(backups.into_iter().map(|(_, backup)| backup).chain(wanted));
        host.release_registers(temporaries);
    }

    fn back_up(&mut self, array: Name) -> (Register, Register) {
        let (original, backup, shape) =
            (self.host.register(array), self.host.temporary(), self.host.operands(self.names.shape(array)));
        self.host.push(Instruction::Allocate { to: backup, element: self.names.ty(array).element(), shape });
        self.host.push(Instruction::Copy { destination: backup, source: Operand::Register(original) });
        (original, backup)
    }

    /// A driver that caps the iterations of a kernel runs this last loop only once when the cap was reached.
    fn watch_for_cut_loops(&mut self) {
        let loops = |step: &Step| matches!(step, Step::For { .. } | Step::Loop(_) | Step::Exchange { .. });
        let hardware = self.host.tuning.hardware;
        // Operations on 64 bits may have loops of their own.
        if hardware.cuts_loops
            && (any_step(&self.code.kernel.body, loops) || self.code.kernel.variables.contains(&ScalarType::F64))
        {
            let (runs, zero) = (self.code.cell_with(0u32.into()), self.code.define(ScalarType::U32, Source::Zero));
            let bound = self.code.binary(Operator::Add, zero, 3u32);
            self.for_range(0u32.into(), bound, 1u32.into(), |thread, counter| thread.code.set(runs, counter));
            let last = self.code.get(runs);
            let (whole, check) = (
                self.code.binary(Operator::Equal, last, 2u32),
                self.host.add_check(CheckKind::Limit, vec![LOOP_CUT.into()]),
            );
            self.require(whole, check, &[]);
        }
    }
}

/// Reads what the threads wanted, raises each capacity that fell short, and gives whether any did.
fn raise_capacities(host: &mut Host, wanted: Register, demands: &[Demand]) -> Operand {
    let mut any = Operand::Constant(false.into());
    for (position, Demand { capacity: (capacity, _) }) in demands.iter().enumerate() {
        let (to, offered) = (host.temporary(), Operand::Register(*capacity));
        host.push(Instruction::Read { to, array: wanted, indices: vec![size(position as i64)] });
        let wanted = host.apply(Operator::Convert(ScalarType::I64), vec![Operand::Register(to)]);
        let short = host.binary(Operator::Less, offered, wanted);
        let doubled = host.binary(Operator::Multiply, offered, size(2));
        let raised = host.binary(Operator::Max, doubled, wanted);
        let next = host.apply(Operator::Select, vec![raised, offered, short]);
        host.set(*capacity, next);
        any = host.binary(Operator::Or, any, short);
    }
    any
}

impl Host<'_> {
    /// Allocates an array of `u32` zeros.
    pub fn zeros(&mut self, to: Register, length: Operand) {
        self.push(Instruction::Allocate { to, element: ScalarType::U32, shape: vec![length] });
        self.push(Instruction::Copy { destination: to, source: Operand::Constant(Scalar::zero(ScalarType::U32)) });
    }
}
