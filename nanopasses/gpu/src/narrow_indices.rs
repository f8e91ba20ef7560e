//! Uses the ranges analysis to compute with 32 bits what the program computes with 64, and to drop the
//! comparisons whose outcome is known, which takes proven bounds checks with them.
//!
//! ```text
//! let i: i64 = to_i64(lane)           let j: i32 = add(lane, 1)
//! let j: i64 = add(i, 1)        =>    load m[j]
//! load m[to_i32(j)]
//! ```
//!
//! Every `i64` gets a twin that holds its low word. Sums and products of twins are right whatever the
//! range; anything else uses the twins only where its operands are known to fit them. What is left over
//! goes with `drop-dead-steps`.

use crate::imperative::*;
use arrc_analyses::{
    Name,
    ranges::{Facts, Interval, Operation},
};
use arrc_ir::{Operator, Pass, PassError, Scalar, ScalarType};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

pub struct NarrowIndices;

impl Pass for NarrowIndices {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "narrow-indices";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for kernel in &mut program.kernels {
            let (ranges, body) = (ranges(kernel), std::mem::take(&mut kernel.body));
            let code = Writer::new(std::mem::take(kernel));
            let mut narrower = Narrower {
                code,
                ranges,
                replaced: FxHashMap::default(),
                twins: FxHashMap::default(),
            };
            narrower.steps(body);
            *kernel = narrower.code.finish();
        }
        Ok(program)
    }
}

fn whole(ty: ScalarType) -> Interval {
    match ty {
        ScalarType::Bool => Interval::new(0, 1),
        ty if ty.is_signed() => Interval::new(-(1 << (ty.bits() - 1)), (1 << (ty.bits() - 1)) - 1),
        ty => Interval::new(0, (1 << ty.bits()) - 1),
    }
}

fn operation(operator: Operator) -> Option<Operation> {
    Some(match operator {
        Operator::Convert(to) if to != ScalarType::Bool => Operation::Convert,
        Operator::Select => Operation::Either,
        Operator::Add => Operation::Add,
        Operator::Subtract => Operation::Subtract,
        Operator::Multiply => Operation::Multiply,
        Operator::Divide | Operator::Quotient => Operation::Divide,
        Operator::Modulo => Operation::Modulo,
        Operator::Remainder => Operation::Remainder,
        Operator::Min => Operation::Min,
        Operator::Max => Operation::Max,
        Operator::And => Operation::And,
        Operator::Or => Operation::Or,
        Operator::ShiftRight => Operation::ShiftRight,
        Operator::Less => Operation::Less,
        Operator::LessEqual => Operation::LessEqual,
        Operator::Equal => Operation::Equal,
        _ => return None,
    })
}

/// The interval of every variable and constant that is not a float.
fn ranges(kernel: &Kernel) -> FxHashMap<Value, Interval> {
    let natural: FxHashMap<Variable, i64> = kernel.natural.iter().copied().collect();
    let (mut facts, mut values) = (Facts::default(), IndexSet::new());
    let mut name = |value: Value| Name(values.insert_full(value).0 as u32);
    for_each_step(&kernel.body, &mut |step| {
        let (variable, computation) = match step {
            Step::Define(variable, Source::Apply(operator, operands))
                if !kernel.type_of(operands[0]).is_float() =>
            {
                (
                    *variable,
                    operation(*operator).map(|operation| {
                        (
                            operation,
                            [operands[0], operands[operands.len().min(2) - 1]],
                        )
                    }),
                )
            }
            Step::For {
                counter,
                start,
                end,
                ..
            } => (*counter, Some((Operation::Count, [*start, *end]))),
            Step::Define(variable, _) | Step::Exchange { old: variable, .. } => (*variable, None),
            _ => return,
        };
        let (ty, result) = (kernel.type_of(variable.into()), name(variable.into()));
        match (natural.get(&variable), computation) {
            _ if ty.is_float() => {}
            (Some(most), _) => facts.given(result, Interval::new(0, (*most).into())),
            (None, Some((operation, operands))) => {
                facts.computed(result, operation, operands.map(&mut name), whole(ty))
            }
            (None, None) => facts.given(result, whole(ty)),
        }
    });
    for (number, value) in values.iter().enumerate() {
        value.integer().into_iter().for_each(|constant| {
            facts.given(Name(number as u32), Interval::new(constant, constant))
        });
    }
    facts
        .solve()
        .into_iter()
        .map(|(name, interval)| (values[name.0 as usize], interval))
        .collect()
}

struct Narrower {
    code: Writer,
    ranges: FxHashMap<Value, Interval>,
    replaced: FxHashMap<Value, Value>,
    /// The low word of each original `i64`.
    twins: FxHashMap<Value, Value>,
}

impl Narrower {
    fn range(&self, value: Value) -> Interval {
        let constant = value
            .integer()
            .map(|constant| Interval::new(constant, constant));
        constant
            .or_else(|| self.ranges.get(&value).copied())
            .unwrap_or(whole(ScalarType::I64))
    }

    fn fits(&self, value: Value) -> bool {
        whole(ScalarType::I32).contains(self.range(value))
    }

    fn is_wide(&self, value: Value) -> bool {
        self.code.kernel.type_of(value) == ScalarType::I64
    }

    fn current(&self, value: Value) -> Value {
        self.replaced.get(&value).copied().unwrap_or(value)
    }

    /// An `i64`'s twin, or any other value itself.
    fn low(&mut self, value: Value) -> Value {
        match self.twins.get(&value) {
            Some(twin) => *twin,
            None if self.is_wide(value) => self.code.convert(ScalarType::I32, self.current(value)),
            None => self.current(value),
        }
    }

    fn set_twin(&mut self, variable: Variable, twin: Value) {
        self.twins.insert(variable.into(), twin);
        if self.fits(variable.into()) {
            let wide = self.code.convert(ScalarType::I64, twin);
            self.replaced.insert(variable.into(), wide);
        }
    }

    fn list(&mut self, steps: Vec<Step>) -> Vec<Step> {
        self.code.enter();
        self.steps(steps);
        self.code.leave()
    }

    fn steps(&mut self, steps: Vec<Step>) {
        for step in steps {
            match step {
                Step::Define(variable, Source::Apply(operator, operands)) => {
                    self.apply(variable, operator, &operands)
                }
                Step::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let (then, otherwise) = (self.list(then), self.list(otherwise));
                    self.code.branch(self.current(condition), then, otherwise);
                }
                Step::For {
                    counter,
                    start,
                    end,
                    stride,
                    body,
                } if self.is_wide(end)
                    && self.fits(start)
                    && self.fits(end)
                    && stride.integer() == Some(1) =>
                {
                    let ([start, end, stride], narrow) = (
                        [start, end, stride].map(|value| self.low(value)),
                        self.code.variable(ScalarType::I32),
                    );
                    self.code.enter();
                    self.set_twin(counter, narrow.into());
                    self.steps(body);
                    let body = self.code.leave();
                    self.code.push(Step::For {
                        counter: narrow,
                        start,
                        end,
                        stride,
                        body,
                    });
                }
                mut step => {
                    step.lists_mut()
                        .into_iter()
                        .for_each(|list| *list = self.list(std::mem::take(list)));
                    step.operands_mut()
                        .into_iter()
                        .for_each(|operand| *operand = self.current(*operand));
                    let wide = if let Step::Define(variable, _) = step {
                        Some(variable).filter(|wide| self.is_wide((*wide).into()))
                    } else {
                        None
                    };
                    self.code.push(step);
                    if let Some(variable) = wide {
                        let twin = self.low(variable.into());
                        self.set_twin(variable, twin);
                    }
                }
            }
        }
    }

    fn apply(&mut self, variable: Variable, operator: Operator, operands: &[Value]) {
        use Operator::*;
        let (result, ty) = (Value::from(variable), self.code.kernel.type_of(operands[0]));
        let result_type = self.code.kernel.type_of(result);
        let (a, b, range) = (
            self.range(operands[0]),
            self.range(operands[operands.len().min(2) - 1]),
            self.range(result),
        );
        let same_as = match operator {
            _ if range.low == range.high => {
                Some(Scalar::from_bits(result_type, range.low as u64).into())
            }
            Min | Max if !ty.is_float() && a.high <= b.low => {
                Some(operands[usize::from(operator == Max)])
            }
            Min | Max if !ty.is_float() && b.high <= a.low => {
                Some(operands[usize::from(operator == Min)])
            }
            _ => None,
        };
        if let Some(value) = same_as {
            let (current, twin) = (self.current(value), self.low(value));
            self.replaced.insert(result, current);
            self.twins.insert(result, twin);
            return;
        }
        let all_fit = operands
            .iter()
            .all(|operand| !self.is_wide(*operand) || self.fits(*operand));
        let lows = |narrower: &mut Self| {
            operands
                .iter()
                .map(|operand| narrower.low(*operand))
                .collect::<Vec<_>>()
        };
        let narrow = match operator {
            Divide | Modulo | Quotient | Remainder
                if ty.is_signed() && ty.bytes() >= 4 && all_fit && a.low >= 0 && b.low >= 0 =>
            {
                let unsigned: Vec<Value> = lows(self)
                    .into_iter()
                    .map(|low| self.code.convert(ScalarType::U32, low))
                    .collect();
                let value = self.code.apply(operator, &unsigned);
                Some(self.code.convert(ScalarType::I32, value))
            }
            Convert(ScalarType::I64) if !ty.is_float() => Some(
                self.code
                    .convert(ScalarType::I32, self.current(operands[0])),
            ),
            _ if ty != ScalarType::I64 => None,
            _ => {
                let exact = match operator {
                    Add | Subtract | Multiply | Negate | And | Or | Xor | Not | Select => true,
                    Convert(to) => all_fit || to.is_integer() && to.bytes() <= 4,
                    Min | Max | Less | LessEqual | Equal | NotEqual => all_fit,
                    Divide | Modulo | Quotient | Remainder => all_fit && b.low >= 0,
                    ShiftRight => all_fit && b.low >= 0 && b.high < 32,
                    _ => false,
                };
                exact
                    .then(|| lows(self))
                    .map(|lows| self.code.apply(operator, &lows))
            }
        };
        let current: Vec<Value> = operands
            .iter()
            .map(|operand| self.current(*operand))
            .collect();
        let value = narrow
            .filter(|_| result_type != ScalarType::I64)
            .unwrap_or_else(|| self.code.apply(operator, &current));
        self.replaced.insert(result, value);
        if result_type == ScalarType::I64 {
            let twin = narrow.unwrap_or_else(|| self.low(result));
            self.set_twin(variable, twin);
        }
    }
}
