//! Statements, branches and loops.

use super::state::*;
use crate::support::{self, CallSite, Fault};
use arrc_machine::local_buffers;
use arrc_plan::loops::{Block, Expression, Operand, Statement, Type, Variable, operands};
use arrc_values::ScalarType;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, Value, types::*};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use std::collections::BTreeSet;

/// How many iterations of an innermost loop may pass before it sees a cancellation.
const POLL_PERIOD: u32 = 1 << 16;

/// Writes a unit, and adds the bodies of its tasks to `units`.
pub fn emit<'a>(
    unit: &Unit<'a>,
    processor: &dyn TargetIsa,
    (function, scratch): (&mut ir::Function, &mut FunctionBuilderContext),
    units: &mut Vec<Unit<'a>>,
    tables: &mut Tables,
) {
    let mut code = FunctionBuilder::new(function, scratch);
    let [entry, failed, faulted] = [(); 3].map(|()| code.create_block());
    code.append_block_params_for_function_params(entry);
    code.append_block_param(faulted, I64);
    [failed, faulted]
        .into_iter()
        .for_each(|block| code.set_cold_block(block));
    code.switch_to_block(entry);
    let [context, words, task] = [0, 1, 2].map(|position| code.block_params(entry)[position]);
    let mut emitter = Emitter {
        scratch: code.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            8,
            3,
        )),
        support: code.import_signature(words_signature(processor, 4)),
        code,
        processor,
        function: unit.function,
        units,
        tables,
        held: Default::default(),
        local: local_buffers(unit.body, &unit.function.types),
        context,
        failed,
        faulted,
        leave: None,
        is_committed: false,
        derived: Default::default(),
        places: Default::default(),
    };
    match &unit.captures {
        None => emitter.load_words(words, 0, &unit.body.parameters),
        Some(captures) => {
            emitter.take_captures(words, captures);
            emitter.define(unit.body.parameters[0], task);
        }
    }
    emitter.statements(unit.body);
    let results: Vec<Value> = unit
        .body
        .results
        .iter()
        .map(|result| emitter.scalar(*result))
        .collect();
    emitter.store_words(words, &results);
    let status = emitter.word(0);
    emitter.code.ins().return_(&[status]);
    emitter.finish_failures();
    emitter.code.seal_all_blocks();
    emitter.code.finalize(processor.frontend_config());
}

impl<'a> Emitter<'a, '_> {
    fn statements(&mut self, block: &'a Block) {
        stacker::maybe_grow(1 << 17, 1 << 22, || {
            block
                .statements
                .iter()
                .for_each(|statement| self.statement(statement))
        });
    }

    fn statement(
        &mut self,
        Statement {
            results,
            expression,
        }: &'a Statement,
    ) {
        match expression {
            Expression::Apply(operator, operands) => {
                let ty = self.ty(operands[0]).element();
                let held = match self.ty(results[0]).lanes() {
                    Some(lanes) => Held::Vector(self.apply_to_vectors(*operator, operands, lanes)),
                    None => {
                        let values: Vec<Value> = operands
                            .iter()
                            .map(|operand| self.scalar(*operand))
                            .collect();
                        Held::Scalar(self.apply(*operator, ty, &values))
                    }
                };
                self.held.insert(results[0], held);
            }
            Expression::Pack(lanes) => {
                let registers = self.pack_operands(lanes);
                self.held.insert(results[0], Held::Vector(registers));
            }
            Expression::Lane(vector, lane) => {
                let held = match self.ty(results[0]).lanes() {
                    Some(count) => Held::Vector(self.part(*vector, *lane..*lane + count)),
                    None => Held::Scalar(self.lane((*vector).into(), *lane)),
                };
                self.held.insert(results[0], held);
            }
            Expression::Prefixes(operator, vector) => {
                let registers = self.prefixes(*operator, *vector);
                self.held.insert(results[0], Held::Vector(registers));
            }
            Expression::Seldom => {}
            Expression::Commit => self.is_committed = true,
            Expression::Any(mask) => {
                let value = self.any(*mask);
                self.define(results[0], value);
            }
            Expression::Length(buffer) => self.define(results[0], self.buffer(*buffer).length),
            Expression::Load { buffer, index } => self.load(results[0], *buffer, *index),
            Expression::Store {
                buffer,
                index,
                value,
                combine,
            } => self.store(*buffer, *index, *value, *combine),
            Expression::Check {
                condition,
                check,
                values,
            } => {
                let (condition, types) = (
                    self.scalar(*condition),
                    values.iter().map(|value| self.ty(*value).element()),
                );
                self.require(condition, Fault::Check(*check, types.collect()), values);
            }
            Expression::Assume(condition) => {
                let condition = self.scalar(*condition);
                self.assume(condition);
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => self.branch(*condition, [then, otherwise], results),
            Expression::For {
                start,
                end,
                initial,
                body,
                ..
            } => self.count([*start, *end], initial, body, results),
            Expression::While { initial, body } => self.repeat(initial, body, results),
            Expression::Sweep {
                start,
                end,
                lanes,
                initial,
                body,
                ..
            } => self.sweep([*start, *end], *lanes, initial, body, results),
            Expression::Parallel { tasks, body, .. } => self.parallel(*tasks, body),
            Expression::Call {
                function,
                arguments,
                site,
            } => {
                let values: Vec<Value> = arguments
                    .iter()
                    .map(|argument| self.scalar(*argument))
                    .collect();
                let site = keep(
                    &mut self.tables.calls,
                    CallSite {
                        function: *function,
                        results: results.len(),
                        site: *site,
                    },
                );
                let (site, words) = (self.word(site), self.pass(&values, results.len()));
                self.try_support(support::call as _, [site, words, words]);
                self.load_words(words, 0, results);
            }
            Expression::Routine {
                routine,
                arguments,
                site,
            } => self.routine(expression, (routine, arguments, *site), results),
            Expression::Release(buffer) => self.release(*buffer),
            Expression::Retain(buffer) => {
                self.call_support(support::retain as _, &[self.buffer(*buffer).slot]);
            }
        }
    }

    /// A block with a parameter for each register of these variables.
    fn meeting(&mut self, variables: &[Variable]) -> ir::Block {
        let block = self.code.create_block();
        for ty in variables
            .iter()
            .flat_map(|variable| register_types(self.function.types[variable.index()]))
        {
            self.code.append_block_param(block, ty);
        }
        block
    }

    /// Goes on in a [meeting](Self::meeting), whose parameters the variables now are.
    fn meet(&mut self, block: ir::Block, variables: &[Variable]) -> Vec<Value> {
        self.code.switch_to_block(block);
        let all = self.code.block_params(block).to_vec();
        let mut rest = &all[..];
        for variable in variables {
            let own;
            (own, rest) = rest.split_at(register_types(self.ty(*variable)).len());
            match self.ty(*variable) {
                Type::Vector(..) => drop(self.held.insert(*variable, Held::Vector(own.to_vec()))),
                _ => self.define(*variable, own[0]),
            }
        }
        all
    }

    /// The registers that take these operands to a meeting.
    fn carry(&mut self, operands: &[Operand]) -> Vec<Value> {
        let registers = |operand: &Operand| match self.ty(*operand) {
            Type::Vector(element, lanes) => self.registers(*operand, lanes, element.bytes().max(4)),
            _ => vec![self.scalar(*operand)],
        };
        operands.iter().flat_map(registers).collect()
    }

    fn run(&mut self, block: &'a Block) -> Vec<Value> {
        self.statements(block);
        self.carry(&block.results)
    }

    fn branch(&mut self, condition: Operand, arms: [&'a Block; 2], results: &[Variable]) {
        let (condition, end) = (self.scalar(condition), self.meeting(results));
        let starts = arms.map(|arm| match arm {
            _ if arm.statements.is_empty() && results.is_empty() => end,
            _ if arm.runs_seldom() => self.cold_block(),
            _ => self.code.create_block(),
        });
        self.code
            .ins()
            .brif(condition, starts[0], &[], starts[1], &[]);
        for (arm, start) in arms
            .into_iter()
            .zip(starts)
            .filter(|(_, start)| *start != end)
        {
            self.code.switch_to_block(start);
            let values = self.run(arm);
            self.code.ins().jump(end, &arguments(&values));
        }
        self.meet(end, results);
    }

    fn poll(&mut self) {
        let context = self.context;
        let flag = self.derived(context, Derived::Flag, |code| {
            code.ins().load(I64, FIXED, context, 0)
        });
        let flag = self.parked(flag);
        let cancelled = self.code.ins().atomic_load(I8, TRUSTED, flag);
        let goes_on = self.code.ins().icmp_imm_u(IntCC::Equal, cancelled, 0);
        self.require(goes_on, Fault::Cancelled, &[]);
    }

    /// An innermost loop polls only when its counter passes a round number, which takes no register to tell.
    /// But a routine, such as a copy or a launch, may take any time.
    fn poll_now_and_then(&mut self, body: &Block, counter: Value, step: u8) {
        if body.any(&|own| own.is_loop() || matches!(own, Expression::Routine { .. })) {
            return self.poll();
        }
        if self.type_of(counter).bits() > 16 {
            let low = self.code.ins().band_imm_u(
                counter,
                i64::from(POLL_PERIOD - u32::from(step).next_power_of_two()),
            );
            self.usually(low, |_| (), Self::poll);
        }
    }

    /// A loop with its test at the bottom, and a copy of that before it. `test` and `step` see its state.
    fn rotated(
        &mut self,
        (first, body, results): (&[Operand], &Block, &[Variable]),
        test: impl Fn(&mut Self, &[Value]) -> Value,
        step: impl FnOnce(&mut Self, &[Value], ir::Block) -> Vec<Value>,
    ) {
        let (head, exit) = (self.meeting(&body.parameters), self.meeting(results));
        let given = self.code.block_params(exit).len();
        let decide = |this: &mut Self, state: &[Value]| {
            let goes_on = test(this, state);
            this.code.ins().brif(
                goes_on,
                head,
                &arguments(state),
                exit,
                &arguments(&state[state.len() - given..]),
            );
        };
        let first = self.carry(first);
        decide(self, &first);
        let state = self.meet(head, &body.parameters);
        let next = step(self, &state, exit);
        decide(self, &next);
        self.meet(exit, results);
    }

    fn count(
        &mut self,
        [start, end]: [Operand; 2],
        initial: &[Operand],
        body: &'a Block,
        results: &[Variable],
    ) {
        let is_short = matches!((start.integer(), end.integer()), (Some(start), Some(end)) if end - start < POLL_PERIOD.into());
        let less = if self.ty(start).element().is_signed() {
            IntCC::SignedLessThan
        } else {
            IntCC::UnsignedLessThan
        };
        let end = self.scalar(end);
        let step = |this: &mut Self, state: &[Value], _| {
            let next = this.run(body);
            let counter = this.code.ins().iadd_imm_u(state[0], 1);
            if !is_short || body.any(&Expression::is_loop) {
                this.poll_now_and_then(body, counter, 1);
            }
            [vec![counter], next].concat()
        };
        self.rotated(
            (&[&[start], initial].concat(), body, results),
            |this, state| this.code.ins().icmp(less, state[0], end),
            step,
        );
    }

    fn repeat(&mut self, initial: &[Operand], body: &'a Block, results: &[Variable]) {
        let step = |this: &mut Self, _: &[Value], _| {
            this.poll();
            this.run(body)
        };
        self.rotated((initial, body, results), |_, state| state[0], step);
    }

    fn sweep(
        &mut self,
        [start, end]: [Operand; 2],
        lanes: u8,
        initial: &[Operand],
        body: &'a Block,
        results: &[Variable],
    ) {
        let (end, least) = (self.scalar(end), self.word(i64::MIN + i64::from(lanes)));
        let end = self.code.ins().smax(end, least);
        let last = self.code.ins().iadd_imm_s(end, -i64::from(lanes));
        let step = |this: &mut Self, state: &[Value], exit| {
            let (leave, inside) = (this.cold_block(), this.code.create_block());
            this.code.ins().jump(inside, &[]);
            this.code.switch_to_block(leave);
            this.code.ins().jump(exit, &arguments(state));
            this.code.switch_to_block(inside);
            (this.leave, this.is_committed) = (Some(leave), false);
            let next = this.run(body);
            let counter = this.code.ins().iadd_imm_u(state[0], i64::from(lanes));
            this.poll_now_and_then(body, counter, lanes);
            [vec![counter], next].concat()
        };
        let fits = |this: &mut Self, state: &[Value]| {
            this.code
                .ins()
                .icmp(IntCC::SignedLessThanOrEqual, state[0], last)
        };
        self.rotated((&[&[start], initial].concat(), body, results), fits, step);
    }

    fn parallel(&mut self, tasks: Operand, body: &'a Block) {
        let mut captures = BTreeSet::new();
        body.for_each_use(&mut |operand| {
            captures.extend(
                operand
                    .variable()
                    .filter(|used| self.held.contains_key(used)),
            )
        });
        let captures: Vec<Variable> = captures.into_iter().collect();
        let mut values = Vec::new();
        for operand in operands(&captures) {
            match self.get(operand) {
                Held::Scalar(value) => values.push(value),
                Held::Buffer(Buffer { slot, data, length }) => values.extend([slot, data, length]),
                Held::Vector(_) => values.extend(
                    (0..self.ty(operand).lanes().unwrap_or(0)).map(|lane| self.lane(operand, lane)),
                ),
            }
        }
        let (position, words, tasks) = (
            self.word(self.units.len() as i64),
            self.pass(&values, 0),
            self.scalar(tasks),
        );
        self.units.push(Unit {
            function: self.function,
            body,
            captures: Some(captures),
        });
        self.try_support(support::parallel as _, [position, words, tasks]);
    }

    fn take_captures(&mut self, words: Value, captures: &[Variable]) {
        let mut offset = -8;
        let mut next = |this: &mut Self, ty: ScalarType| {
            offset += 8;
            this.code.ins().load(machine_type(ty), FIXED, words, offset)
        };
        for variable in captures {
            let held = match self.ty(*variable) {
                Type::Scalar(element) => Held::Scalar(next(self, element)),
                Type::Buffer(_) => {
                    let [slot, data, length] = [(); 3].map(|()| next(self, ScalarType::I64));
                    Held::Buffer(Buffer { slot, data, length })
                }
                Type::Vector(element, lanes) => {
                    let lanes: Vec<Value> = (0..lanes).map(|_| next(self, element)).collect();
                    Held::Vector(self.pack(element, &lanes))
                }
            };
            self.held.insert(*variable, held);
        }
    }
}

/// The registers in which a value of this type meets others. A mask then has lanes of 32 bits.
fn register_types(ty: Type) -> Vec<ir::Type> {
    match ty {
        Type::Scalar(element) => vec![machine_type(element)],
        Type::Buffer(_) => vec![I64],
        Type::Vector(element, lanes) => {
            let register = register_type(element);
            vec![register; usize::from(lanes) / register.lane_count() as usize]
        }
    }
}
