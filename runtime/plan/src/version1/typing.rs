//! Finds what each register of format 1 holds. The compiler gave a register one type for all its life,
//! so types spread from the entry points and the constants until nothing changes.

use super::format::{Dimension, Function, Instruction, Operand, Register};
use crate::{Entry, Malformed};
use arrc_values::{Operator, ScalarType};
use rustc_hash::FxHashMap;

/// A scalar has rank 0.
#[derive(Clone, Copy, PartialEq)]
pub struct Kind {
    pub element: ScalarType,
    pub rank: usize,
}

const SIZE: Kind = Kind {
    element: ScalarType::I64,
    rank: 0,
};

#[derive(Default)]
pub struct Kinds {
    registers: FxHashMap<Register, Kind>,
    /// `None` for a function that nothing calls, as is `results` for one that never returns.
    pub parameters: Option<Vec<Kind>>,
    pub results: Option<Vec<Kind>>,
}

impl Kinds {
    fn of(&self, operand: &Operand) -> Option<Kind> {
        match operand {
            Operand::Register(register) => self.registers.get(register).copied(),
            Operand::Constant(value) => Some(Kind {
                element: value.ty.into(),
                rank: 0,
            }),
        }
    }

    fn of_all(&self, operands: &[Operand]) -> Option<Vec<Kind>> {
        operands.iter().map(|operand| self.of(operand)).collect()
    }

    fn learn(&mut self, registers: &[Register], kinds: impl IntoIterator<Item = Option<Kind>>) {
        self.registers.extend(
            registers
                .iter()
                .zip(kinds)
                .filter_map(|(register, kind)| Some((*register, kind?))),
        );
    }

    fn progress(&self) -> usize {
        self.registers.len()
            + usize::from(self.parameters.is_some())
            + usize::from(self.results.is_some())
    }

    /// What an instruction with one result gives.
    fn result(&self, instruction: &Instruction) -> Option<(Register, Kind)> {
        use Instruction::*;
        let like = |array, rank| self.registers.get(array).map(|kind| Kind { rank, ..*kind });
        Some(match instruction {
            Scalar {
                to,
                operator,
                operands,
            } => {
                let element =
                    Operator::from(*operator).result_type(self.of(operands.first()?)?.element);
                (*to, Kind { element, rank: 0 })
            }
            Volume { to, .. } => (*to, SIZE),
            Allocate { to, element, shape }
            | Literal {
                to, element, shape, ..
            } => (
                *to,
                Kind {
                    element: (*element).into(),
                    rank: shape.len(),
                },
            ),
            Slice { to, array, slice } => (
                *to,
                like(
                    array,
                    slice
                        .iter()
                        .filter(|cut| matches!(cut, Dimension::Range { .. }))
                        .count(),
                )?,
            ),
            Transpose {
                to,
                array,
                permutation,
            } => (*to, like(array, permutation.len())?),
            Reshape { to, array, shape } => (*to, like(array, shape.len())?),
            Read { to, array, .. } => (*to, like(array, 0)?),
            _ => return None,
        })
    }
}

pub fn infer(functions: &[Function], entries: &[Entry]) -> Result<Vec<Kinds>, Malformed> {
    let mut all: Vec<Kinds> = functions.iter().map(|_| Kinds::default()).collect();
    let missing = || Malformed("a call names no function".into());
    for entry in entries {
        let leaves = entry
            .signature
            .parameters
            .iter()
            .flat_map(|parameter| parameter.ty.leaves());
        let kinds = leaves.flat_map(|leaf| {
            let rank = leaf.sizes.len();
            std::iter::repeat_n(SIZE, rank).chain([Kind {
                element: leaf.element,
                rank,
            }])
        });
        all.get_mut(entry.function as usize)
            .ok_or_else(missing)?
            .parameters = Some(kinds.collect());
    }
    let mut known = 0;
    loop {
        for (own, function) in functions.iter().enumerate() {
            let Some(parameters) = all[own].parameters.clone() else {
                continue;
            };
            all[own].learn(&function.parameters, parameters.into_iter().map(Some));
            for instruction in &function.code {
                match instruction {
                    Instruction::Move { to, from } => {
                        let kinds: Vec<_> =
                            from.iter().map(|operand| all[own].of(operand)).collect();
                        all[own].learn(to, kinds);
                    }
                    Instruction::Call {
                        function,
                        arguments,
                        results,
                    } => {
                        let given = all[own].of_all(arguments);
                        let callee = all.get_mut(*function as usize).ok_or_else(missing)?;
                        callee.parameters = callee.parameters.take().or(given);
                        let kinds = callee.results.clone();
                        all[own].learn(results, kinds.into_iter().flatten().map(Some));
                    }
                    Instruction::Return(values) => all[own].results = all[own].of_all(values),
                    other => {
                        let result = all[own].result(other);
                        all[own].registers.extend(result);
                    }
                }
            }
        }
        let before = std::mem::replace(&mut known, all.iter().map(Kinds::progress).sum());
        if known <= before {
            return Ok(all);
        }
    }
}
