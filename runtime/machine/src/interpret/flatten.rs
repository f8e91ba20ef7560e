//! Turns a function's blocks into the interpreter's code.

use super::code::{Call, Code, Instruction, Label, Register};
use crate::routines::RoutineCall;
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};
use rustc_hash::FxHashMap;

pub fn flatten(function: &Function) -> Code {
    let mut flattener = Flattener {
        types: &function.types,
        assigned: vec![None; function.types.len()],
        constants: FxHashMap::default(),
        registers: 0,
        instructions: Vec::new(),
        leaving: Vec::new(),
        is_committed: false,
    };
    let parameters = flattener.all(&operands(&function.body.parameters));
    let results = flattener.block(&function.body);
    let Flattener {
        mut instructions,
        registers,
        constants,
        ..
    } = flattener;
    instructions.push(Instruction::Return);
    let constants = constants
        .into_iter()
        .map(|(bits, register)| (register, bits))
        .collect();
    Code {
        instructions,
        registers: registers as usize,
        constants,
        parameters,
        results,
    }
}

struct Flattener<'a> {
    types: &'a [Type],
    assigned: Vec<Option<Register>>,
    constants: FxHashMap<u64, Register>,
    registers: Register,
    instructions: Vec<Instruction>,
    /// The jumps that leave the sweep being written.
    leaving: Vec<Label>,
    is_committed: bool,
}

impl Flattener<'_> {
    fn lanes(&self, operand: impl Into<Operand>) -> u8 {
        operand.into().ty(self.types).lanes().unwrap_or(1)
    }

    fn fresh(&mut self, count: u8) -> Register {
        self.registers += Register::from(count);
        self.registers - Register::from(count)
    }

    /// The first of an operand's registers.
    fn register(&mut self, operand: impl Into<Operand>) -> Register {
        let operand = operand.into();
        let known = match operand {
            Operand::Variable(variable) => self.assigned[variable.index()],
            Operand::Constant(value) => self.constants.get(&value.bits()).copied(),
        };
        let register = known.unwrap_or_else(|| self.fresh(self.lanes(operand)));
        match operand {
            Operand::Variable(variable) => self.assigned[variable.index()] = Some(register),
            Operand::Constant(value) => drop(self.constants.insert(value.bits(), register)),
        }
        register
    }

    /// Every register of each operand.
    fn all(&mut self, operands: &[Operand]) -> Vec<Register> {
        let registers =
            |operand: &Operand| (self.register(*operand)..).take(self.lanes(*operand).into());
        operands.iter().flat_map(registers).collect()
    }

    fn push(&mut self, instruction: Instruction) -> Label {
        self.instructions.push(instruction);
        self.instructions.len() as Label - 1
    }

    /// Makes a jump end here.
    fn land(&mut self, jump: Label) {
        let here = self.instructions.len() as Label;
        if let Instruction::Jump(target)
        | Instruction::JumpUnless { target, .. }
        | Instruction::JumpUnlessInside { target, .. } = &mut self.instructions[jump as usize]
        {
            *target = here;
        }
    }

    fn apply(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        to: Register,
        operands: [Register; 3],
    ) -> Register {
        let [left, right, _] = operands;
        self.push(match (operator, ty) {
            (Operator::Add, ScalarType::I64) => Instruction::Add { to, left, right },
            (Operator::Multiply, ScalarType::I64) => Instruction::Multiply { to, left, right },
            _ => Instruction::Apply {
                function: operator.resolve(ty),
                to,
                operands,
            },
        });
        to
    }

    fn jump_unless(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        left: Register,
        right: Register,
    ) -> Label {
        let condition = self.fresh(1);
        self.apply(operator, ty, condition, [left, right, right]);
        self.push(Instruction::JumpUnless {
            condition,
            target: 0,
        })
    }

    /// Reads all the sources, and then writes all the destinations.
    fn assign(&mut self, destinations: &[Register], mut sources: Vec<Register>) {
        let positions: FxHashMap<Register, usize> = destinations.iter().copied().zip(0..).collect();
        for (position, source) in sources.iter_mut().enumerate() {
            if positions
                .get(source)
                .is_some_and(|written| *written < position)
            {
                let to = self.fresh(1);
                self.push(Instruction::Move {
                    to,
                    from: std::mem::replace(source, to),
                });
            }
        }
        let moves = destinations
            .iter()
            .zip(sources)
            .filter(|(to, from)| *to != from);
        self.instructions
            .extend(moves.map(|(&to, from)| Instruction::Move { to, from }));
    }

    fn block(&mut self, block: &Block) -> Vec<Register> {
        block
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
        self.all(&block.results)
    }

    /// Gives a loop's parameters their first values, and makes its results their last.
    fn begin(&mut self, body: &Block, first: &[Operand], results: &[Variable]) -> Vec<Register> {
        let (parameters, first) = (self.all(&operands(&body.parameters)), self.all(first));
        self.assign(&parameters, first);
        for (result, parameter) in results.iter().rev().zip(body.parameters.iter().rev()) {
            self.assigned[result.index()] = self.assigned[parameter.index()];
        }
        parameters
    }

    fn count(
        &mut self,
        [start, end]: [Operand; 2],
        initial: &[Operand],
        body: &Block,
        results: &[Variable],
    ) {
        let state = self.begin(body, &[&[start], initial].concat(), results);
        let (ty, counter, end) = (start.ty(self.types).element(), state[0], self.register(end));
        let exit = self.jump_unless(Operator::Less, ty, counter, end);
        let next = self.block(body);
        self.assign(&state[1..], next);
        if ty == ScalarType::I64 {
            self.push(Instruction::Next {
                counter,
                end,
                target: exit + 1,
            });
        } else {
            let one = self.register(Scalar::from_i64(ty, 1));
            self.apply(Operator::Add, ty, counter, [counter, one, one]);
            self.push(Instruction::Jump(exit - 1));
        }
        self.land(exit);
    }

    fn sweep(
        &mut self,
        [start, end]: [Operand; 2],
        lanes: u8,
        initial: &[Operand],
        body: &Block,
        results: &[Variable],
    ) {
        let state = self.begin(body, &[&[start], initial].concat(), results);
        let (counter, end, lanes, left) = (
            state[0],
            self.register(end),
            self.register(i64::from(lanes)),
            self.fresh(1),
        );
        let again = self.instructions.len() as Label;
        self.apply(
            Operator::Subtract,
            ScalarType::I64,
            left,
            [end, counter, counter],
        );
        self.is_committed = false;
        self.leaving = vec![
            self.jump_unless(Operator::Less, ScalarType::I64, counter, end),
            self.jump_unless(Operator::LessEqual, ScalarType::I64, lanes, left),
        ];
        let next = self.block(body);
        self.assign(&state[1..], next);
        self.apply(
            Operator::Add,
            ScalarType::I64,
            counter,
            [counter, lanes, lanes],
        );
        self.push(Instruction::Jump(again));
        std::mem::take(&mut self.leaving)
            .into_iter()
            .for_each(|jump| self.land(jump));
    }

    /// The index of each element that a value of this many lanes covers.
    fn places(&mut self, buffer: Register, index: Operand, lanes: u8) -> Vec<Register> {
        let index = self.register(index);
        if lanes > 1 && !self.is_committed {
            let jump = self.push(Instruction::JumpUnlessInside {
                buffer,
                index,
                lanes,
                target: 0,
            });
            self.leaving.push(jump);
        }
        let later = (1..i64::from(lanes)).map(|lane| {
            let (to, lane) = (self.fresh(1), self.register(lane));
            self.apply(Operator::Add, ScalarType::I64, to, [index, lane, lane])
        });
        [index].into_iter().chain(later).collect()
    }

    fn statement(
        &mut self,
        Statement {
            results,
            expression,
        }: &Statement,
    ) {
        match expression {
            Expression::For {
                start,
                end,
                initial,
                body,
                ..
            } => self.count([*start, *end], initial, body, results),
            Expression::Parallel { tasks, body, .. } => {
                self.count([0.into(), *tasks], &[], body, results)
            }
            Expression::Sweep {
                start,
                end,
                lanes,
                initial,
                body,
                ..
            } => self.sweep([*start, *end], *lanes, initial, body, results),
            Expression::While { initial, body } => {
                let state = self.begin(body, initial, results);
                let exit = self.push(Instruction::JumpUnless {
                    condition: state[0],
                    target: 0,
                });
                let next = self.block(body);
                self.assign(&state, next);
                self.push(Instruction::Jump(exit));
                self.land(exit);
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                let (condition, merged) = (self.register(*condition), self.all(&operands(results)));
                let skip = self.push(Instruction::JumpUnless {
                    condition,
                    target: 0,
                });
                let values = self.block(then);
                self.assign(&merged, values);
                let end = self.push(Instruction::Jump(0));
                self.land(skip);
                let values = self.block(otherwise);
                self.assign(&merged, values);
                self.land(end);
            }
            Expression::Lane(vector, lane) => {
                self.assigned[results[0].index()] =
                    Some(self.register(*vector) + Register::from(*lane))
            }
            _ => self.operation(results, expression),
        }
    }

    fn operation(&mut self, results: &[Variable], expression: &Expression) {
        let (to, mut given) = (self.all(&operands(results)), Vec::new());
        expression.for_each_operand(&mut |operand| given.push(self.register(operand)));
        let instruction =
            match expression {
                Expression::Apply(operator, operands) => {
                    let padded = [0, 1, 2].map(|position| position.min(given.len() - 1));
                    let (ty, registers) = (
                        operands[0].ty(self.types).element(),
                        padded.map(|position| given[position]),
                    );
                    if let [to] = to[..] {
                        self.apply(*operator, ty, to, registers);
                        return;
                    }
                    let (lanes, steps) = (
                        to.len() as u8,
                        padded.map(|position| u8::from(self.lanes(operands[position]) > 1)),
                    );
                    Instruction::ApplyToLanes {
                        function: operator.resolve(ty),
                        lanes,
                        to: to[0],
                        operands: registers,
                        steps,
                    }
                }
                Expression::Pack(_) => return self.assign(&to, given),
                Expression::Seldom => return,
                Expression::Commit => return self.is_committed = true,
                Expression::Prefixes(operator, vector) => {
                    let ty = self.types[vector.index()].element();
                    for (to, from) in to[1..].iter().zip(given[0] + 1..) {
                        let before = if from == given[0] + 1 {
                            given[0]
                        } else {
                            to - 1
                        };
                        self.apply(*operator, ty, *to, [before, from, from]);
                    }
                    Instruction::Move {
                        to: to[0],
                        from: given[0],
                    }
                }
                Expression::Any(mask) => Instruction::Any {
                    to: to[0],
                    mask: given[0],
                    lanes: self.lanes(*mask),
                },
                Expression::Length(_) => Instruction::Length {
                    to: to[0],
                    buffer: given[0],
                },
                Expression::Load { buffer, index } => {
                    let (width, buffer) =
                        (self.types[buffer.index()].element().bytes() as u8, given[0]);
                    let places = self.places(buffer, *index, to.len() as u8);
                    return self.instructions.extend(to.into_iter().zip(places).map(
                        |(to, index)| Instruction::Load {
                            width,
                            to,
                            buffer,
                            index,
                        },
                    ));
                }
                Expression::Store {
                    index,
                    value,
                    combine,
                    ..
                } => {
                    let (element, buffer) = (value.ty(self.types).element(), given[0]);
                    let (width, combine) = (
                        element.bytes() as u8,
                        combine.map(|operator| operator.resolve(element)),
                    );
                    let stores = self
                        .places(buffer, *index, self.lanes(*value))
                        .into_iter()
                        .zip(given[2]..);
                    return self.instructions.extend(stores.map(|(index, value)| {
                        Instruction::Store {
                            width,
                            buffer,
                            index,
                            value,
                            combine,
                        }
                    }));
                }
                Expression::Check { check, values, .. } => {
                    let values = values
                        .iter()
                        .zip(&given[1..])
                        .map(|(value, register)| (value.ty(self.types).element(), *register));
                    Instruction::Check {
                        condition: given[0],
                        check: *check,
                        values: values.collect(),
                    }
                }
                Expression::Assume(_) => {
                    self.leaving.push(self.instructions.len() as Label);
                    Instruction::JumpUnless {
                        condition: given[0],
                        target: 0,
                    }
                }
                Expression::Call { function, site, .. } => Instruction::Call(
                    Call {
                        function: *function,
                        arguments: given,
                        results: to,
                        site: *site,
                    }
                    .into(),
                ),
                Expression::Routine {
                    routine,
                    arguments,
                    site,
                } => Instruction::Routine(
                    (
                        RoutineCall::new(routine, arguments, results, *site, self.types),
                        given,
                        to,
                    )
                        .into(),
                ),
                Expression::Retain(_) => Instruction::Retain(given[0]),
                Expression::Release(_) => Instruction::Release(given[0]),
                Expression::Lane(..)
                | Expression::If { .. }
                | Expression::For { .. }
                | Expression::While { .. }
                | Expression::Sweep { .. }
                | Expression::Parallel { .. } => unreachable!("`statement` writes these"),
            };
        self.push(instruction);
    }
}
