//! Steps through a plan's instructions, with calls on a stack of its own.

use crate::view::{Cut, View, element_count};
use crate::{Fallible, Program, malformed};
use arrc_plan::{CheckKind, Dimension, Function, Instruction, Operand, Plan, Register};
use arrc_values::{Array, Failure, FailureKind, Scalar};

/// Deep enough for any recursion that ends, and reached quickly by one that does not.
const MOST_LIVE_REGISTERS: usize = 1 << 24;

/// What a register holds.
#[derive(Clone, Default)]
pub enum Held {
    #[default]
    Nothing,
    Scalar(Scalar),
    Array(View),
}

struct Frame<'a> {
    index: usize,
    function: &'a Function,
    next: usize,
    registers: Vec<Held>,
    /// Where the caller wants the results.
    results: &'a [Register],
}

impl<'a> Frame<'a> {
    fn new(plan: &'a Plan, index: usize, arguments: Vec<Held>, results: &'a [Register]) -> Fallible<Self> {
        let function = plan.functions.get(index).ok_or_else(|| malformed("a call names no function"))?;
        let registers = vec![Held::Nothing; (function.registers as usize).min(MOST_LIVE_REGISTERS)];
        let mut frame = Self { index, function, next: 0, registers, results };
        frame.set_all(&function.parameters, arguments)?;
        Ok(frame)
    }

    fn set(&mut self, register: Register, value: Held) -> Fallible {
        *self.registers.get_mut(register.0 as usize).ok_or_else(|| malformed("a register is out of range"))? = value;
        Ok(())
    }

    fn set_all(&mut self, registers: &[Register], values: Vec<Held>) -> Fallible {
        if registers.len() != values.len() {
            return Err(malformed("a list of registers does not match its values"));
        }
        registers.iter().zip(values).try_for_each(|(&register, value)| self.set(register, value))
    }

    fn get(&self, operand: &Operand) -> Held {
        match operand {
            Operand::Constant(value) => Held::Scalar(*value),
            Operand::Register(register) => self.registers.get(register.0 as usize).cloned().unwrap_or_default(),
        }
    }

    fn get_all(&self, operands: &[Operand]) -> Vec<Held> {
        operands.iter().map(|operand| self.get(operand)).collect()
    }

    fn scalar(&self, operand: &Operand) -> Fallible<Scalar> {
        match operand {
            Operand::Constant(value) => Ok(*value),
            Operand::Register(register) => match self.registers.get(register.0 as usize) {
                Some(Held::Scalar(value)) => Ok(*value),
                _ => Err(malformed("a scalar is missing")),
            },
        }
    }

    fn scalars(&self, operands: &[Operand]) -> Fallible<Vec<Scalar>> {
        operands.iter().map(|operand| self.scalar(operand)).collect()
    }

    fn integer(&self, operand: &Operand) -> Fallible<i64> {
        self.scalar(operand).map(|value| value.bits() as i64)
    }

    fn integers(&self, operands: &[Operand]) -> Fallible<Vec<i64>> {
        operands.iter().map(|operand| self.integer(operand)).collect()
    }

    fn array(&self, register: &Register) -> Fallible<&View> {
        match self.registers.get(register.0 as usize) {
            Some(Held::Array(view)) => Ok(view),
            _ => Err(malformed("an array is missing")),
        }
    }

    fn cut(&self, dimension: &Dimension) -> Fallible<Cut> {
        Ok(match dimension {
            Dimension::At(index) => Cut::At(self.integer(index)?),
            Dimension::Range { start, count, step } => {
                Cut::Range { start: self.integer(start)?, count: self.integer(count)?, step: self.integer(step)? }
            }
        })
    }
}

impl Program {
    pub(crate) async fn execute(&mut self, function: usize, arguments: Vec<Held>) -> Fallible<Vec<Held>> {
        let plan = self.plan.clone();
        let (mut frame, mut callers) = (Frame::new(&plan, function, arguments, &[])?, Vec::<Frame>::new());
        let mut live_registers = 0;
        loop {
            let instruction = frame.function.code.get(frame.next).ok_or_else(|| malformed("a function has no end"))?;
            frame.next += 1;
            match instruction {
                Instruction::Scalar { to, operator, operands } => {
                    let mut values = [Scalar::from(false); 3];
                    for (value, operand) in values.iter_mut().zip(operands) {
                        *value = frame.scalar(operand)?;
                    }
                    frame.set(*to, Held::Scalar(operator.apply(&values)))?;
                }
                Instruction::Volume { to, sizes } => {
                    let grow = |volume: i64, size| {
                        frame.integer(size).map(|size| volume.saturating_mul(size.max(0)).min(1 << 62))
                    };
                    frame.set(*to, Held::Scalar(sizes.iter().try_fold(1, grow)?.into()))?;
                }
                Instruction::Move { to, from } => match (&to[..], &from[..]) {
                    ([to], [from]) => frame.set(*to, frame.get(from))?,
                    _ => frame.set_all(to, frame.get_all(from))?,
                },
                Instruction::Read { to, array, indices } => {
                    let view = frame.array(array)?;
                    let value = match view.locate(indices.iter().map(|index| frame.integer(index))) {
                        Err(failure) if failure.kind == FailureKind::Program => Scalar::zero(view.element),
                        bytes => self.read(view, bytes?).await?,
                    };
                    frame.set(*to, Held::Scalar(value))?;
                }
                Instruction::Write { array, indices, value } => {
                    let view = frame.array(array)?;
                    let bytes = view.locate(indices.iter().map(|index| frame.integer(index)))?;
                    self.write(view, bytes, frame.scalar(value)?).await?;
                }
                Instruction::Release(registers) => {
                    registers.iter().try_for_each(|&register| frame.set(register, Held::Nothing))?;
                }
                Instruction::Check { condition, check, values } => {
                    if frame.integer(condition)? == 0 {
                        return Err(self.failed_check(*check, frame.scalars(values)?.into_iter()));
                    }
                }
                Instruction::Jump(target) => frame.next = *target as usize,
                Instruction::JumpUnless { condition, target } => {
                    if frame.integer(condition)? == 0 {
                        frame.next = *target as usize;
                    }
                }
                Instruction::Call { function, arguments, results } => match self.constants.get(&(*function as usize)) {
                    Some(values) => frame.set_all(results, values.clone())?,
                    None => {
                        let callee = Frame::new(&plan, *function as usize, frame.get_all(arguments), results)?;
                        live_registers += callee.registers.len() + 1;
                        if live_registers > MOST_LIVE_REGISTERS {
                            let message = format!("The recursion is too deep, at {} calls.", callers.len());
                            return Err(Failure::new(FailureKind::Limit, message));
                        }
                        callers.push(std::mem::replace(&mut frame, callee));
                    }
                },
                Instruction::Return(operands) => {
                    let values = frame.get_all(operands);
                    let Some(caller) = callers.pop() else { return Ok(values) };
                    let callee = std::mem::replace(&mut frame, caller);
                    live_registers -= callee.registers.len() + 1;
                    if callee.function.constant {
                        self.constants.insert(callee.index, values.clone());
                    }
                    frame.set_all(callee.results, values)?;
                }
                _ => self.on_arrays(instruction, &mut frame).await?,
            }
        }
    }

    async fn on_arrays(&mut self, instruction: &Instruction, frame: &mut Frame<'_>) -> Fallible {
        let (to, view) = match instruction {
            Instruction::Allocate { to, element, shape } => (to, self.allocate(*element, &frame.integers(shape)?)?),
            Instruction::Literal { to, element, shape, elements } => {
                let (shape, elements) = (frame.integers(shape)?, frame.scalars(elements)?);
                if element_count(&shape)? != elements.len() {
                    return Err(malformed("a literal does not fill its shape"));
                }
                let array = Array::from_fn(*element, vec![elements.len()], |position| elements[position].bits());
                (to, View::from_array(array)?.with_shape(&shape))
            }
            Instruction::Slice { to, array, slice } => {
                let cuts = slice.iter().map(|dimension| frame.cut(dimension)).collect::<Fallible<Vec<_>>>()?;
                (to, frame.array(array)?.slice(&cuts)?)
            }
            Instruction::Transpose { to, array, permutation } => {
                let mut view = frame.array(array)?.clone();
                let rank = view.axes.len();
                if permutation.len() != rank || !(0..rank as u32).all(|dimension| permutation.contains(&dimension)) {
                    return Err(malformed("a transposition is not a permutation"));
                }
                view.axes = permutation.iter().map(|&dimension| view.axes[dimension as usize]).collect();
                (to, view)
            }
            Instruction::Reshape { to, array, shape } => {
                let (view, shape) = (frame.array(array)?, frame.integers(shape)?);
                if element_count(&shape)? > view.count() {
                    return Err(Failure::new(FailureKind::Program, "An array is too small for its new shape."));
                }
                (to, self.row_major(view).await?.with_shape(&shape))
            }
            Instruction::Copy { destination, source } => {
                return self.copy(frame.array(destination)?, &frame.get(source).into_view()?).await;
            }
            Instruction::Launch { kernel, workgroups, scalars, arrays } => {
                let arrays = arrays.iter().map(|array| frame.array(array).cloned()).collect::<Fallible<Vec<_>>>()?;
                return self
                    .launch(*kernel as usize, frame.integer(workgroups)?, &frame.scalars(scalars)?, &arrays)
                    .await;
            }
            Instruction::Trace { label, values } => {
                // Nothing is traced after a failure.
                self.synchronise(None).await?;
                let mut arrays = Vec::new();
                for value in frame.get_all(values) {
                    arrays.push(self.export(&value.into_view()?).await?);
                }
                (self.tracer)(label, &arrays);
                return Ok(());
            }
            _ => return Ok(()),
        };
        frame.set(*to, Held::Array(view))
    }

    pub(crate) fn failed_check(&self, check: u32, mut values: impl Iterator<Item = Scalar>) -> Failure {
        let Some(check) = self.plan.checks.get(check as usize) else { return malformed("a check has no message") };
        let mut message = check.pieces.first().cloned().unwrap_or_default();
        for piece in check.pieces.iter().skip(1) {
            message.extend(values.next().map(Scalar::unsuffixed));
            message.push_str(piece);
        }
        let kind = match check.kind {
            CheckKind::Program => FailureKind::Program,
            CheckKind::Limit => FailureKind::Limit,
        };
        Failure::new(kind, message).at(check.locations.iter().cloned())
    }
}

impl Held {
    /// A scalar becomes an array of rank 0.
    pub fn into_view(self) -> Fallible<View> {
        match self {
            Self::Array(view) => Ok(view),
            Self::Scalar(value) => View::from_array(value.into()),
            Self::Nothing => Err(malformed("a value is missing")),
        }
    }
}
