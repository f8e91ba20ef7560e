//! Writes the instructions of format 1 as Loops. Its compiler made jumps in two shapes only:
//!
//! ```text
//!       jump else unless c            again: HEAD
//!       THEN                                 jump end unless c
//!       jump end                             TAIL
//! else: OTHERWISE                            jump again
//! end:                                end:
//! ```
//!
//! The second becomes `HEAD; while c do TAIL; HEAD`. A register that changes in either is carried out of it.

use super::format::{self as old, Instruction, Register};
use super::typing::{Kind, Kinds};
use crate::loops::*;
use crate::{Entry, Malformed};
use arrc_values::{Operator, Scalar};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::Range;

type Registers = BTreeMap<Register, Argument>;

/// Why the code that follows is not translated.
enum Stop {
    /// It comes after a call that never returns.
    Unreachable,
    Damaged(&'static str),
}

type Step<T = ()> = Result<T, Stop>;

/// A value crosses a call or a jump as a scalar, or as an array's shape and then its parts.
fn flatten(value: &Argument) -> Vec<Operand> {
    match value {
        Argument::Scalar(scalar) => vec![*scalar],
        Argument::Array(view) => view.shape().into_iter().chain(view.parts()).collect(),
    }
}

fn flat_types(kinds: &[Kind]) -> Vec<Type> {
    let types = |&Kind { element, rank }: &Kind| match rank {
        0 => vec![Type::Scalar(element)],
        _ => std::iter::repeat_n(Type::INDEX, rank)
            .chain(View::part_types(element, rank))
            .collect(),
    };
    kinds.iter().flat_map(types).collect()
}

fn unflatten(kinds: &[Kind], mut flat: &[Operand]) -> Step<Vec<Argument>> {
    let value = |kind: &Kind| match kind.rank {
        0 => flat.split_off_first().copied().map(Argument::Scalar),
        rank => flat
            .split_off(..2 * rank + 2)
            .and_then(|own| View::from_parts(&own[rank..], &own[..rank]))
            .map(Argument::Array),
    };
    kinds
        .iter()
        .map(value)
        .collect::<Option<_>>()
        .ok_or(Stop::Damaged("values do not fit their registers"))
}

fn kind_of(code: &Builder, value: &Argument) -> Kind {
    match value {
        Argument::Scalar(scalar) => Kind {
            element: code.ty(*scalar).element(),
            rank: 0,
        },
        Argument::Array(view) => Kind {
            element: code.ty(view.buffer).element(),
            rank: view.axes.len(),
        },
    }
}

/// Values of these types, for a place that is never reached.
fn blanks(code: &mut Builder, types: &[Type]) -> Vec<Operand> {
    let blank = |ty: &Type| match ty {
        Type::Buffer(element) => code
            .allocate(*element, &[0.into()], Home::Host)
            .buffer
            .into(),
        _ => Scalar::zero(ty.element()).into(),
    };
    types.iter().map(blank).collect()
}

fn reached<T>(step: Step<T>) -> Step<Option<T>> {
    match step {
        Err(Stop::Unreachable) => Ok(None),
        step => step.map(Some),
    }
}

fn damaged(stop: Stop) -> Malformed {
    Malformed(
        if let Stop::Damaged(what) = stop {
            what
        } else {
            "code is unreachable"
        }
        .into(),
    )
}

pub fn function(
    functions: &[old::Function],
    kinds: &[Kinds],
    position: usize,
) -> Result<Function, Malformed> {
    let (old, own, mut code) = (&functions[position], &kinds[position], Builder::default());
    let Some(given) = &own.parameters else {
        return Ok(code.finish(old.name.clone(), false, Vec::new(), Vec::new()));
    };
    let parameters = code.fresh_all(&flat_types(given));
    let values = unflatten(given, &operands(&parameters)).map_err(damaged)?;
    let mut registers = Registers::new();
    registers.extend(old.parameters.iter().copied().zip(values));
    let Some(Instruction::Return(values)) = old.code.last() else {
        return Err(Malformed("a function has no end".into()));
    };
    let mut loops = vec![Vec::new(); old.code.len()];
    for (at, instruction) in old.code.iter().enumerate() {
        if let Instruction::Jump(target) = *instruction
            && target as usize <= at
        {
            loops[target as usize].push(at);
        }
    }
    let mut translator = Translator {
        old: &old.code,
        loops,
        kinds,
        code,
        registers,
    };
    let results = reached(
        translator
            .run(0..old.code.len() - 1)
            .and_then(|()| translator.flat(values)),
    )
    .map_err(damaged)?;
    let mut code = translator.code;
    let results = results.unwrap_or_else(|| {
        blanks(
            &mut code,
            &flat_types(own.results.as_deref().unwrap_or(&[])),
        )
    });
    Ok(code.finish(old.name.clone(), old.constant, parameters, results))
}

/// A function with today's convention, which calls the entry point's. That one takes every shape twice.
pub fn entry(entry: &Entry, kinds: &[Kinds]) -> Result<Function, Malformed> {
    let kinds_of = |leaves: Vec<arrc_values::Leaf>| {
        leaves
            .iter()
            .map(|leaf| Kind {
                element: leaf.element,
                rank: leaf.sizes.len(),
            })
            .collect::<Vec<_>>()
    };
    let given = kinds_of(
        entry
            .signature
            .parameters
            .iter()
            .flat_map(|parameter| parameter.ty.leaves())
            .collect(),
    );
    let (wanted, mut code) = (
        kinds_of(entry.signature.result.leaves()),
        Builder::default(),
    );
    let parameters = code.fresh_all(&flat_types(&given));
    let mut arguments = Vec::new();
    for value in unflatten(&given, &operands(&parameters)).map_err(damaged)? {
        if let Argument::Array(view) = &value {
            arguments.extend(view.shape());
        }
        arguments.extend(flatten(&value));
    }
    let returned = kinds[entry.function as usize].results.as_deref();
    let call = Expression::Call {
        function: entry.function,
        arguments,
        site: Site::default(),
    };
    let flat = operands(&code.push(&flat_types(returned.unwrap_or(&[])), call));
    let results = match returned {
        None => blanks(&mut code, &flat_types(&wanted)),
        Some(returned) => {
            let mut values = unflatten(returned, &flat).map_err(damaged)?.into_iter();
            wanted
                .iter()
                .filter_map(|kind| values.nth(kind.rank))
                .flat_map(|value| flatten(&value))
                .collect()
        }
    };
    Ok(code.finish(entry.name.clone(), false, parameters, results))
}

struct Translator<'a> {
    old: &'a [Instruction],
    /// For each instruction, where the loops that start there jump back from, in order.
    loops: Vec<Vec<usize>>,
    kinds: &'a [Kinds],
    code: Builder,
    registers: Registers,
}

impl Translator<'_> {
    fn value(&self, operand: &old::Operand) -> Step<Argument> {
        match operand {
            old::Operand::Constant(value) => Ok(Argument::Scalar(Scalar::from(*value).into())),
            old::Operand::Register(register) => self
                .registers
                .get(register)
                .cloned()
                .ok_or(Stop::Damaged("a register is empty")),
        }
    }

    fn values(&self, operands: &[old::Operand]) -> Step<Vec<Argument>> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    fn flat(&self, operands: &[old::Operand]) -> Step<Vec<Operand>> {
        Ok(self.values(operands)?.iter().flat_map(flatten).collect())
    }

    fn scalar(&self, operand: &old::Operand) -> Step<Operand> {
        if let Argument::Scalar(scalar) = self.value(operand)? {
            Ok(scalar)
        } else {
            Err(Stop::Damaged("a scalar is missing"))
        }
    }

    fn scalars(&self, operands: &[old::Operand]) -> Step<Vec<Operand>> {
        operands
            .iter()
            .map(|operand| self.scalar(operand))
            .collect()
    }

    fn array(&self, register: &Register) -> Step<View> {
        match self.registers.get(register) {
            Some(Argument::Array(view)) => Ok(view.clone()),
            _ => Err(Stop::Damaged("an array is missing")),
        }
    }

    fn run(&mut self, Range { start: mut at, end }: Range<usize>) -> Step {
        while at < end {
            at = match (
                self.loops[at].iter().rfind(|back| **back < end),
                &self.old[at],
            ) {
                (Some(&back), _) => self.repeat(at, back).map(|()| back + 1)?,
                (_, Instruction::JumpUnless { condition, target }) => {
                    let middle = *target as usize;
                    match self.old.get(middle.wrapping_sub(1)) {
                        Some(&Instruction::Jump(last))
                            if at + 1 < middle && (middle..=end).contains(&(last as usize)) =>
                        {
                            self.branch(
                                self.scalar(condition)?,
                                [at + 1..middle - 1, middle..last as usize],
                            )?;
                            last as usize
                        }
                        _ => return Err(Stop::Damaged("a jump is no branch")),
                    }
                }
                (_, instruction) => self.instruction(instruction).map(|()| at + 1)?,
            };
        }
        Ok(())
    }

    fn branch(&mut self, condition: Operand, ranges: [Range<usize>; 2]) -> Step {
        let (before, mut arms) = (self.registers.clone(), Vec::new());
        for range in ranges {
            self.code.enter(Frame::Branch);
            let outcome = reached(self.run(range))?;
            let after = std::mem::replace(&mut self.registers, before.clone());
            arms.push((
                self.code.leave(Vec::new(), Vec::new()),
                outcome.map(|()| after),
            ));
        }
        let ends: Vec<&Registers> = arms
            .iter()
            .filter_map(|(_, after)| after.as_ref())
            .collect();
        let merges = |(register, _): &(&Register, &Argument)| {
            ends.iter().all(|after| after.contains_key(register))
                && ends
                    .iter()
                    .any(|after| after.get(register) != before.get(register))
        };
        let (changed, kinds): (Vec<Register>, Vec<Kind>) =
            (ends.iter().take(1).copied().flatten().filter(merges))
                .map(|(register, value)| (*register, kind_of(&self.code, value)))
                .unzip();
        let (types, returns) = (flat_types(&kinds), !ends.is_empty());
        let mut blocks = arms.into_iter().map(|(block, after)| {
            let results = match after {
                Some(after) => changed
                    .iter()
                    .flat_map(|register| flatten(&after[register]))
                    .collect(),
                None => blanks(&mut self.code, &types),
            };
            Block { results, ..block }
        });
        let (then, otherwise) = (
            blocks.next().unwrap_or_default(),
            blocks.next().unwrap_or_default(),
        );
        let merged = operands(&self.code.push(
            &types,
            Expression::If {
                condition,
                then,
                otherwise,
            },
        ));
        self.registers
            .extend(changed.into_iter().zip(unflatten(&kinds, &merged)?));
        if returns {
            Ok(())
        } else {
            Err(Stop::Unreachable)
        }
    }

    fn repeat(&mut self, start: usize, back: usize) -> Step {
        let exit = (start..back).find_map(|at| match &self.old[at] {
            Instruction::JumpUnless { condition, target } if *target as usize == back + 1 => {
                Some((at, condition))
            }
            _ => None,
        });
        let (exit, condition) = exit.ok_or(Stop::Damaged("a loop has no exit"))?;
        self.run(start..exit)?;
        let written: FxHashSet<&Register> = self.old[start..back]
            .iter()
            .flat_map(destinations)
            .collect();
        let known = self.registers.keys().copied();
        let carried: Vec<Register> = known.filter(|own| written.contains(own)).collect();
        let state: Vec<old::Operand> = [*condition]
            .into_iter()
            .chain(carried.iter().copied().map(old::Operand::Register))
            .collect();
        let kinds: Vec<Kind> = self
            .values(&state)?
            .iter()
            .map(|value| kind_of(&self.code, value))
            .collect();
        let (initial, types, before) = (
            self.flat(&state)?,
            flat_types(&kinds),
            self.registers.clone(),
        );

        self.code.enter(Frame::Repeated);
        let parameters = self.code.fresh_all(&types);
        self.registers.extend(
            carried
                .iter()
                .copied()
                .zip(unflatten(&kinds, &operands(&parameters))?.split_off(1)),
        );
        let next = reached(
            self.run(exit + 1..back)
                .and_then(|()| self.run(start..exit))
                .and_then(|()| self.flat(&state)),
        )?;
        let body = self.code.leave(parameters, next.unwrap_or(initial.clone()));

        let last = operands(&self.code.push(&types, Expression::While { initial, body }));
        self.registers = before;
        self.registers.extend(
            carried
                .into_iter()
                .zip(unflatten(&kinds, &last)?.split_off(1)),
        );
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Step {
        let results = match instruction {
            Instruction::Move { from, .. } => self.values(from)?,
            // The machine finds last uses for itself. Forgetting these keeps them from being carried.
            Instruction::Release(registers) => {
                registers
                    .iter()
                    .for_each(|register| drop(self.registers.remove(register)));
                Vec::new()
            }
            Instruction::Call {
                function,
                arguments,
                ..
            } => {
                let (arguments, kinds) = (
                    self.flat(arguments)?,
                    self.kinds[*function as usize].results.as_deref(),
                );
                let call = Expression::Call {
                    function: *function,
                    arguments,
                    site: Site::default(),
                };
                let flat = operands(&self.code.push(&flat_types(kinds.unwrap_or(&[])), call));
                unflatten(kinds.ok_or(Stop::Unreachable)?, &flat)?
            }
            other => self.operation(other)?.into_iter().collect(),
        };
        self.registers
            .extend(destinations(instruction).iter().copied().zip(results));
        Ok(())
    }

    fn operation(&mut self, instruction: &Instruction) -> Step<Option<Argument>> {
        use Argument::{Array, Scalar};
        Ok(Some(match instruction {
            Instruction::Scalar {
                operator, operands, ..
            } => {
                let (operator, operands) = (Operator::from(*operator), self.scalars(operands)?);
                if operands.len() != operator.arity() {
                    return Err(Stop::Damaged(
                        "an operator has the wrong number of operands",
                    ));
                }
                Scalar(self.code.apply(operator, &operands))
            }
            Instruction::Volume { sizes, .. } => Scalar(self.code.volume(&self.scalars(sizes)?)),
            Instruction::Allocate { element, shape, .. } => Array(self.code.allocate(
                (*element).into(),
                &self.scalars(shape)?,
                Home::Undecided,
            )),
            Instruction::Literal {
                element,
                shape,
                elements,
                ..
            } => Array(self.code.literal(
                (*element).into(),
                &self.scalars(shape)?,
                &self.scalars(elements)?,
            )),
            Instruction::Slice { array, slice, .. } => {
                let cut = |dimension: &old::Dimension| match dimension {
                    old::Dimension::At(index) => self.scalar(index).map(Cut::At),
                    old::Dimension::Range { start, count, step } => Ok(Cut::Range {
                        start: self.scalar(start)?,
                        count: self.scalar(count)?,
                        step: self.scalar(step)?,
                    }),
                };
                let cuts = slice.iter().map(cut).collect::<Step<Vec<_>>>()?;
                Array(self.code.slice(&self.array(array)?, &cuts))
            }
            Instruction::Transpose {
                array, permutation, ..
            } => {
                let array = self.array(array)?;
                let axes = permutation
                    .iter()
                    .map(|dimension| array.axes.get(*dimension as usize).copied());
                Array(View {
                    axes: axes
                        .collect::<Option<_>>()
                        .ok_or(Stop::Damaged("a dimension is missing"))?,
                    ..array
                })
            }
            Instruction::Reshape { array, shape, .. } => {
                let (array, shape) = (self.array(array)?, self.scalars(shape)?);
                Array(reshape(
                    &mut self.code,
                    &array,
                    &shape,
                    Home::Undecided,
                    |code, copy| code.copy(copy, Array(array.clone())),
                ))
            }
            Instruction::Read { array, indices, .. } => {
                let (element, inside) = self.element(array, indices)?;
                self.code.fetch(&element, false);
                let value = self.code.load(element.buffer, element.offset);
                let zero = arrc_values::Scalar::zero(self.code.ty(value).element());
                Scalar(self.code.select(inside, value, zero))
            }
            other => return self.effect(other).map(|()| None),
        }))
    }

    /// One element, and whether it is in bounds. If not, it lies outside the buffer too.
    fn element(&mut self, array: &Register, indices: &[old::Operand]) -> Step<(View, Operand)> {
        let (array, indices) = (self.array(array)?, self.scalars(indices)?);
        let (element, inside) = (
            self.code.row(&array, &indices),
            self.code.contains(&array, &indices),
        );
        Ok((
            View {
                offset: self.code.select(inside, element.offset, -1),
                ..element
            },
            inside,
        ))
    }

    fn effect(&mut self, instruction: &Instruction) -> Step {
        match instruction {
            Instruction::Check {
                condition,
                check,
                values,
            } => self
                .code
                .check(self.scalar(condition)?, *check, self.scalars(values)?),
            Instruction::Trace { label, values } => drop(self.code.routine(
                Routine::Trace(arrc_values::Caption::untyped(label)),
                self.values(values)?,
                &[],
            )),
            Instruction::Write {
                array,
                indices,
                value,
            } => {
                let (element, _) = self.element(array, indices)?;
                self.code.copy(&element, self.value(value)?);
            }
            Instruction::Copy {
                destination,
                source,
            } => self
                .code
                .copy(&self.array(destination)?, self.value(source)?),
            Instruction::Launch {
                kernel,
                workgroups,
                scalars,
                arrays,
            } => {
                let arrays = arrays.iter().copied().map(old::Operand::Register);
                let all: Vec<old::Operand> = [*workgroups]
                    .into_iter()
                    .chain(scalars.iter().copied())
                    .chain(arrays)
                    .collect();
                self.code
                    .routine(Routine::Launch(*kernel), self.values(&all)?, &[]);
            }
            _ => return Err(Stop::Damaged("a jump belongs to no branch or loop")),
        }
        Ok(())
    }
}

fn destinations(instruction: &Instruction) -> &[Register] {
    use Instruction::*;
    match instruction {
        Move { to, .. } | Call { results: to, .. } => to,
        Scalar { to, .. }
        | Volume { to, .. }
        | Allocate { to, .. }
        | Literal { to, .. }
        | Slice { to, .. }
        | Transpose { to, .. }
        | Reshape { to, .. }
        | Read { to, .. } => std::slice::from_ref(to),
        _ => &[],
    }
}
