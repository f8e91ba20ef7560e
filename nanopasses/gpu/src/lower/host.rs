//! Lowers the statements outside launches to the plan's instructions. Every name gets a register, which
//! is released at the name's last use, so that the executor can reuse the buffer.

use crate::imperative::Imperative;
use crate::job::{Job, Jobs, Room};
use arrc_ir::{query::Liveness, *};
use arrc_plan::{self as plan, Instruction, Operand, Register};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub struct Host<'a> {
    pub program: &'a Program<Tiled>,
    pub names: &'a Names,
    jobs: &'a IndexMap<Name, Job<Room>>,
    liveness: &'a Liveness,
    pub output: &'a mut Imperative,
    /// The origin of the statement being lowered.
    pub origin: Origin,
    pub error: Option<PassError>,
    pub assigned: FxHashMap<Name, Register>,
    pub registers: u32,
    pub code: Vec<Instruction>,
}

pub fn lower(
    Jobs { program, jobs, .. }: &Jobs<Room>,
    function: &Function<Tiled>,
    output: &mut Imperative,
) -> Result<plan::Function, PassError> {
    let mut host = Host {
        program,
        names: &program.names,
        jobs,
        liveness: &Liveness::of(&program.names, &function.body),
        output,
        origin: function.origin,
        error: None,
        assigned: FxHashMap::default(),
        registers: 0,
        code: Vec::new(),
    };
    let parameters = function.body.parameters.iter().map(|name| host.register(*name)).collect();
    host.statements(&function.body);
    let results = host.operands(&function.body.results);
    host.push(Instruction::Return(results));
    let constant = function.kind == FunctionKind::Constant;
    let lowered = plan::Function {
        name: function.name.to_string(),
        constant,
        registers: host.registers,
        parameters,
        code: host.code,
    };
    host.error.map_or(Ok(lowered), Err)
}

pub fn size(value: i64) -> Operand {
    Operand::Constant(value.into())
}

impl<'a> Host<'a> {
    fn statements(&mut self, block: &'a Block<Tiled>) {
        for statement in &block.statements {
            self.origin = statement.origin;
            self.statement(statement);
            self.release(self.liveness.last_used_in(statement).iter().copied());
        }
    }

    /// Runs the block and moves the results into `to`.
    fn block(&mut self, block: &'a Block<Tiled>, results: &[Atom], to: &[Name]) {
        self.statements(block);
        self.assign(to, results);
        let bound = block.statements.iter().flat_map(|statement| &statement.names);
        self.release(bound.copied().filter(|name| results.contains(&(*name).into())));
    }

    fn statement(&mut self, statement: &'a Statement<Tiled>) {
        let (names, name) = (&statement.names[..], statement.key());
        let (to, ty) = (self.register(name), self.names.ty(name));
        match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.assign_view(name, *value),
            Expression::Coerce(array) => self.assign_view(name, (*array).into()),
            Expression::Trace { label, values } => {
                let operands = self.operands(values);
                self.push(Instruction::Trace { label: label.to_string(), values: operands });
                self.assign(names, values);
            }
            Expression::Scalar(operator, operands) => {
                let operands = self.operands(operands);
                self.push(Instruction::Scalar { to, operator: *operator, operands });
            }
            Expression::Check { kind, condition, message } => {
                let (check, values) = self.describe(*kind, message);
                let (condition, values) = (self.operand(*condition), self.operands(&values));
                self.push(Instruction::Check { condition, check, values });
            }
            Expression::Literal(rows) if ty.rank() == 1 => {
                let elements = self.operands(rows);
                self.literal(name, elements);
            }
            Expression::Constants(values) => {
                self.literal(name, values.iter().copied().map(Operand::Constant).collect())
            }
            Expression::Literal(rows) => {
                self.allocate_for(name);
                for (position, row) in rows.iter().enumerate() {
                    let slice = self.slice(&Dimension::prefix(&[(position as i64).into()], ty.shape()));
                    self.overwrite(to, slice, *row);
                }
            }
            Expression::Blank => self.allocate_for(name),
            Expression::Replicate(value) => self.fill(name, *value),
            Expression::Copy(array) => self.fill(name, (*array).into()),
            Expression::Concat(arrays) => {
                self.allocate_for(name);
                let mut start = size(0);
                for array in arrays {
                    let mut slice = self.slice(&Dimension::prefix(&[], self.names.shape(*array)));
                    let count = self.operand(self.names.shape(*array)[0]);
                    slice[0] = plan::Dimension::Range { start, count, step: size(1) };
                    self.overwrite(to, slice, (*array).into());
                    start = self.binary(Operator::Add, start, count);
                }
            }
            Expression::Index { array, slice } => {
                let (array, slice) = (self.register(*array), self.slice(slice));
                self.push(match positions(&slice) {
                    Some(indices) => Instruction::Read { to, array, indices },
                    None => Instruction::Slice { to, array, slice },
                });
            }
            Expression::Transpose { array, permutation } => {
                let array = self.register(*array);
                self.push(Instruction::Transpose {
                    to,
                    array,
                    permutation: permutation.iter().map(|d| *d as u32).collect(),
                });
            }
            Expression::Reshape(array) => {
                let (array, shape) = (self.register(*array), self.operands(ty.shape()));
                self.push(Instruction::Reshape { to, array, shape });
            }
            Expression::Update { array, slice, value } => {
                self.assign_view(name, (*array).into());
                let slice = self.slice(slice);
                self.overwrite(to, slice, *value);
            }
            Expression::If { condition, then, otherwise } => {
                let condition = self.operand(*condition);
                let skip = self.jump_unless(condition);
                self.block(then, &then.results, names);
                let end = self.here();
                self.push(Instruction::Jump(0));
                self.land(skip);
                self.block(otherwise, &otherwise.results, names);
                self.land(end);
            }
            Expression::Loop { form, initial, body } => self.repeat(*form, initial, body, names),
            Expression::Call { function, arguments } => {
                let (arguments, results) =
                    (self.operands(arguments), names.iter().map(|name| self.register(*name)).collect());
                self.push(Instruction::Call { function: function.0, arguments, results });
            }
            Expression::WithAccumulators { targets, body } => {
                let arrays: Vec<Name> = targets.iter().flat_map(|target| target.arrays.clone()).collect();
                self.block(body, &body.results[targets.len()..], &names[arrays.len()..]);
                names.iter().zip(arrays).for_each(|(name, array)| self.assign_view(*name, array.into()));
            }
            Expression::Launch(..) => self.dispatch(&self.jobs[&name]),
            Expression::Iota { .. } | Expression::Map(_) | Expression::Accumulate { .. } => {
                self.fault("a parallel operation got no launch")
            }
            Expression::Derivative { gate, .. } | Expression::CustomRule { gate, .. } => match *gate {},
        }
    }

    fn repeat(&mut self, form: LoopForm, initial: &[Atom], body: &'a Block<Tiled>, names: &[Name]) {
        let (counter, carried) = body.parameters.split_at(form.counters());
        let constant = |host: &Self, value| Scalar::from_i64(host.names.ty(counter[0]).element(), value);
        self.assign(carried, initial);
        if let LoopForm::For(_) = form {
            self.assign(counter, &[constant(self, 0).into()]);
        }
        let (start, first) = (self.here(), self.register(body.parameters[0]));
        let condition = match form {
            LoopForm::For(bound) => {
                let bound = self.operand(bound);
                self.binary(Operator::Less, Operand::Register(first), bound)
            }
            LoopForm::While => Operand::Register(first),
        };
        let exit = self.jump_unless(condition);
        self.block(body, &body.results, carried);
        if let LoopForm::For(_) = form {
            let operands = vec![Operand::Register(first), Operand::Constant(constant(self, 1))];
            self.push(Instruction::Scalar { to: first, operator: Operator::Add, operands });
        }
        self.push(Instruction::Jump(start));
        self.land(exit);
        self.assign(names, &atoms(carried));
        self.release(carried.iter().copied());
    }

    fn assign_view(&mut self, name: Name, value: Atom) {
        self.assign(&[name], &[value]);
    }

    /// Accumulators and tokens have no value at run time.
    fn assign(&mut self, names: &[Name], values: &[Atom]) {
        let types = self.names;
        let pairs = names.iter().zip(values).filter(|(name, _)| matches!(types.ty(**name), Type::Value { .. }));
        let (to, from): (Vec<_>, Vec<_>) =
            pairs.map(|(name, value)| (self.register(*name), self.operand(*value))).unzip();
        if !to.is_empty() {
            self.push(Instruction::Move { to, from });
        }
    }

    fn release(&mut self, names: impl Iterator<Item = Name>) {
        let types = self.names;
        let registers = names.filter(|name| types.ty(*name).is_array()).map(|name| self.register(name)).collect();
        self.release_registers(registers);
    }

    pub fn release_registers(&mut self, registers: Vec<Register>) {
        if !registers.is_empty() {
            self.push(Instruction::Release(registers));
        }
    }

    pub fn literal(&mut self, name: Name, elements: Vec<Operand>) {
        let (to, shape) = (self.register(name), self.operands(self.names.shape(name)));
        self.push(Instruction::Literal { to, element: self.names.ty(name).element(), shape, elements });
    }

    pub fn allocate_for(&mut self, name: Name) {
        let (to, shape) = (self.register(name), self.operands(self.names.shape(name)));
        self.push(Instruction::Allocate { to, element: self.names.ty(name).element(), shape });
    }

    fn fill(&mut self, name: Name, value: Atom) {
        self.allocate_for(name);
        let (destination, source) = (self.register(name), self.operand(value));
        self.push(Instruction::Copy { destination, source });
    }

    fn overwrite(&mut self, array: Register, slice: Vec<plan::Dimension>, value: Atom) {
        let value = self.operand(value);
        if let Some(indices) = positions(&slice) {
            return self.push(Instruction::Write { array, indices, value });
        }
        let destination = self.temporary();
        self.push(Instruction::Slice { to: destination, array, slice });
        self.push(Instruction::Copy { destination, source: value });
        self.release_registers(vec![destination]);
    }

    fn slice(&mut self, slice: &[Dimension]) -> Vec<plan::Dimension> {
        let lower = |dimension: &Dimension| match *dimension {
            Dimension::At(index) => plan::Dimension::At(self.operand(index)),
            Dimension::Range { start, count, step } => plan::Dimension::Range {
                start: self.operand(start),
                count: self.operand(count),
                step: self.operand(step),
            },
        };
        slice.iter().map(lower).collect()
    }
}

/// The indices of a slice that is one element.
fn positions(slice: &[plan::Dimension]) -> Option<Vec<Operand>> {
    slice.iter().map(|dimension| if let plan::Dimension::At(index) = dimension { Some(*index) } else { None }).collect()
}
