//! Checks what the machine takes for granted of a plan:
//!
//! - Each variable is bound once, and used only in its scope.
//! - Every operand has the type that its place wants.
//! - What leaves a sweep is in one, and a sweep holds nothing that would have to be released or undone.
//! - A task involves no device and no trace.
//! - Entry points take and give what their signatures say.

use crate::Plan;
use crate::loops::*;
use arrc_values::{Leaf, Operator, ScalarType};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

type Verdict<T = ()> = Result<T, &'static str>;

fn require(condition: bool, fault: &'static str) -> Verdict {
    if condition { Ok(()) } else { Err(fault) }
}

pub fn verify(plan: &Plan) -> Result<(), Malformed> {
    for function in &plan.functions {
        let mut verifier = Verifier {
            plan,
            function,
            states: vec![State::Unbound; function.types.len()],
            within: Within::Function,
        };
        verifier
            .function()
            .map_err(|fault| Malformed(format!("in `{}`, {fault}", function.name)))?;
    }
    for entry in &plan.entries {
        let flat = |leaves: Vec<Leaf>| leaves.iter().flat_map(leaf_types).collect::<Vec<_>>();
        let parameters = entry
            .signature
            .parameters
            .iter()
            .flat_map(|parameter| parameter.ty.leaves())
            .collect();
        if signature(plan, entry.function)
            != Ok((flat(parameters), flat(entry.signature.result.leaves())))
        {
            return Err(Malformed(format!(
                "the entry point `{}` does not fit its signature",
                entry.name
            )));
        }
    }
    plan.placement
        .iter()
        .filter_map(|placement| placement.device.as_deref())
        .try_for_each(verify)
}

fn leaf_types(leaf: &Leaf) -> Vec<Type> {
    match leaf.sizes.len() {
        0 => vec![Type::Scalar(leaf.element)],
        rank => std::iter::repeat_n(Type::INDEX, rank)
            .chain(View::part_types(leaf.element, rank))
            .collect(),
    }
}

fn types_of(function: &Function, operands: &[Operand]) -> Verdict<Vec<Type>> {
    let ty = |operand: &Operand| match operand {
        Operand::Constant(value) => Ok(Type::Scalar(value.ty())),
        Operand::Variable(variable) => function
            .types
            .get(variable.index())
            .copied()
            .ok_or("a variable has no type"),
    };
    operands.iter().map(ty).collect()
}

fn signature(plan: &Plan, function: u32) -> Verdict<(Vec<Type>, Vec<Type>)> {
    let function = plan
        .functions
        .get(function as usize)
        .ok_or("a call names no function")?;
    Ok((
        types_of(function, &operands(&function.body.parameters))?,
        types_of(function, &function.body.results)?,
    ))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unbound,
    InScope,
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Function,
    Task,
    Sweep,
}

struct Verifier<'a> {
    plan: &'a Plan,
    function: &'a Function,
    states: Vec<State>,
    within: Within,
}

impl Verifier<'_> {
    fn function(&mut self) -> Verdict {
        let body = &self.function.body;
        let (parameters, results) = (
            self.types(&operands(&body.parameters))?,
            self.types(&body.results)?,
        );
        require(
            parameters
                .iter()
                .chain(&results)
                .all(|ty| ty.lanes().is_none()),
            "a vector crosses a call",
        )?;
        require(
            !self.function.constant || parameters.is_empty(),
            "a constant has parameters",
        )?;
        self.block(body, &parameters, &results)
    }

    fn types(&self, operands: &[Operand]) -> Verdict<Vec<Type>> {
        types_of(self.function, operands)
    }

    fn ty(&self, operand: impl Into<Operand>) -> Type {
        operand.into().ty(&self.function.types)
    }

    fn is_in_scope(&self, operand: Operand) -> bool {
        operand
            .variable()
            .is_none_or(|variable| self.states.get(variable.index()) == Some(&State::InScope))
    }

    fn bind(&mut self, variables: &[Variable]) -> Verdict {
        variables.iter().try_for_each(|variable| {
            require(
                self.states.get(variable.index()) == Some(&State::Unbound),
                "a variable is bound twice",
            )?;
            self.states[variable.index()] = State::InScope;
            let is_valid = match self.ty(*variable) {
                Type::Scalar(_) => true,
                Type::Vector(element, lanes) => {
                    has_vectors(element) && lanes % 4 == 0 && (4..=MOST_LANES).contains(&lanes)
                }
                Type::Buffer(_) => self.within != Within::Sweep,
            };
            require(is_valid, "a variable has a type that it cannot have")
        })
    }

    fn block(&mut self, block: &Block, parameters: &[Type], results: &[Type]) -> Verdict {
        self.bind(&block.parameters)?;
        require(
            self.types(&operands(&block.parameters))? == parameters,
            "a block has the wrong parameters",
        )?;
        for statement in &block.statements {
            let mut in_scope = true;
            statement
                .expression
                .for_each_operand(&mut |operand| in_scope &= self.is_in_scope(operand));
            require(in_scope, "a variable is out of scope")?;
            self.expression(
                &statement.expression,
                &self.types(&operands(&statement.results))?,
            )?;
            self.bind(&statement.results)?;
        }
        require(
            block.results.iter().all(|result| self.is_in_scope(*result)),
            "a result is out of scope",
        )?;
        let bound = block.parameters.iter().chain(
            block
                .statements
                .iter()
                .flat_map(|statement| &statement.results),
        );
        bound.for_each(|variable| self.states[variable.index()] = State::Gone);
        require(
            self.types(&block.results)? == results,
            "a block has the wrong results",
        )
    }

    fn block_within(
        &mut self,
        within: Within,
        block: &Block,
        parameters: &[Type],
        results: &[Type],
    ) -> Verdict {
        require(
            self.within != Within::Sweep,
            "a sweep holds a sweep or tasks",
        )?;
        let outer = std::mem::replace(&mut self.within, within);
        self.block(block, parameters, results)?;
        self.within = outer;
        Ok(())
    }

    fn expression(&mut self, expression: &Expression, results: &[Type]) -> Verdict {
        use Expression::*;
        let is_scalar = |operand: &Operand| matches!(self.ty(*operand), Type::Scalar(_));
        let fits = match expression {
            Apply(operator, operands) => self.applies(*operator, operands, results),
            Pack(lanes) => matches!(results, &[Type::Vector(element, count)]
                if self.types(lanes)? == vec![Type::Scalar(element); count.into()]),
            Lane(vector, first) => match (self.ty(*vector), results) {
                (Type::Vector(element, count), &[Type::Scalar(own)]) => {
                    own == element && *first < count
                }
                (Type::Vector(element, count), &[Type::Vector(own, lanes)]) => {
                    own == element
                        && first % 4 == 0
                        && first.checked_add(lanes).is_some_and(|end| end <= count)
                }
                _ => false,
            },
            Prefixes(operator, vector) => {
                let ty = self.ty(*vector);
                let is_numeric = ty.lanes().is_some() && ty.element() != ScalarType::Bool;
                is_numeric
                    && is_associative(*operator)
                    && self.applies(*operator, &[(*vector).into(); 2], &[ty])
                    && results == [ty]
            }
            Seldom => results.is_empty(),
            Commit => self.within == Within::Sweep && results.is_empty(),
            Any(mask) => {
                matches!(self.ty(*mask), Type::Vector(ScalarType::Bool, _))
                    && results == [Type::BOOL]
            }
            Length(buffer) => self.ty(*buffer).is_buffer() && results == [Type::INDEX],
            Load { buffer, index } => {
                matches!(results, &[ty] if self.accesses(*buffer, *index, ty))
            }
            Store {
                buffer,
                index,
                value,
                combine,
            } => {
                let ty = self.ty(*value);
                let combines =
                    |operator: Operator| self.applies(operator, &[*value, *value], &[ty]);
                self.accesses(*buffer, *index, ty)
                    && combine.is_none_or(combines)
                    && results.is_empty()
            }
            Check {
                condition, values, ..
            } => {
                self.ty(*condition) == Type::BOOL
                    && values.iter().all(is_scalar)
                    && results.is_empty()
            }
            Assume(condition) => {
                self.within == Within::Sweep
                    && self.ty(*condition) == Type::BOOL
                    && results.is_empty()
            }
            If {
                condition,
                then,
                otherwise,
            } => {
                [then, otherwise]
                    .into_iter()
                    .try_for_each(|arm| self.block(arm, &[], results))?;
                self.ty(*condition) == Type::BOOL
            }
            For {
                start,
                end,
                initial,
                body,
                combine,
                ..
            } => {
                let counter = self.ty(*start);
                self.block(body, &[&[counter], results].concat(), results)?;
                combine
                    .iter()
                    .filter(|own| **own != Block::default())
                    .try_for_each(|combine| self.block(combine, &results.repeat(2), results))?;
                let counts = matches!(counter, Type::Scalar(ty) if ty.is_integer())
                    && self.ty(*end) == counter;
                counts && self.types(initial)? == results
            }
            While { initial, body } => {
                self.block(body, results, results)?;
                self.types(initial)? == results && results.first() == Some(&Type::BOOL)
            }
            Sweep {
                start,
                end,
                lanes,
                initial,
                body,
                ..
            } => {
                let carried = self.types(initial)?;
                self.block_within(Within::Sweep, body, results, &carried)?;
                self.types(&[*start, *end])? == [Type::INDEX; 2]
                    && *lanes > 0
                    && results == [&[Type::INDEX], &carried[..]].concat()
            }
            Parallel { tasks, body, .. } => {
                self.block_within(Within::Task, body, &[Type::INDEX], &[])?;
                self.ty(*tasks) == Type::INDEX && results.is_empty()
            }
            Call {
                function,
                arguments,
                ..
            } => signature(self.plan, *function)? == (self.types(arguments)?, results.to_vec()),
            Routine {
                routine, arguments, ..
            } => self.routine(routine, arguments, results)?,
            Retain(_) | Release(_) => false,
        };
        require(
            fits,
            "a statement's operands or results have the wrong types",
        )
    }

    fn applies(&self, operator: Operator, operands: &[Operand], results: &[Type]) -> bool {
        let ([first, ..], &[result]) = (operands, results) else {
            return false;
        };
        let own = self.ty(*first).element();
        let fits = |(position, operand): (usize, &Operand)| match self.ty(*operand) {
            Type::Buffer(_) => false,
            ty => {
                ty.element() == operator.operand_type(own, position)
                    && [None, result.lanes()].contains(&ty.lanes())
            }
        };
        operands.len() == operator.arity()
            && operator.accepts(own)
            && operands.iter().enumerate().all(fits)
            && !result.is_buffer()
            && result.element() == operator.result_type(own)
    }

    fn accesses(&self, buffer: Variable, index: Operand, ty: Type) -> bool {
        self.ty(buffer) == Type::Buffer(ty.element())
            && self.ty(index) == Type::INDEX
            && match ty {
                Type::Scalar(_) => true,
                Type::Vector(..) => self.within == Within::Sweep,
                Type::Buffer(_) => false,
            }
    }

    fn routine(
        &self,
        routine: &Routine,
        arguments: &[Argument],
        results: &[Type],
    ) -> Verdict<bool> {
        // The element of each argument, and an array's rank.
        let kind = |argument: &Argument| match argument {
            Argument::Scalar(operand) => match self.ty(*operand) {
                Type::Scalar(element) => Ok((element, None)),
                _ => Err("a routine's scalar is not one"),
            },
            Argument::Array(View {
                buffer,
                offset,
                axes,
            }) => {
                let mut indices = axes
                    .iter()
                    .flat_map(|axis| [axis.extent, axis.stride])
                    .chain([*offset]);
                let is_view = self.ty(*buffer).is_buffer()
                    && indices.all(|index| self.ty(index) == Type::INDEX);
                require(is_view, "a view has the wrong types")
                    .map(|()| (self.ty(*buffer).element(), Some(axes.len())))
            }
        };
        let kinds = arguments.iter().map(kind).collect::<Verdict<Vec<_>>>()?;
        let (size, weight) = ((ScalarType::I64, None), (ScalarType::F64, None));
        let (all_sizes, leads) = (
            kinds.iter().all(|kind| *kind == size),
            self.within == Within::Function,
        );
        Ok(match (routine, &kinds[..], results) {
            (Routine::Allocate(_), _, [Type::Buffer(_)]) | (Routine::Volume, _, [Type::INDEX]) => {
                all_sizes
            }
            (Routine::Constants(array), [], [ty]) => *ty == Type::Buffer(array.element()),
            (Routine::Copy, [(to, Some(rank)), (from, other)], []) => {
                to == from && other.unwrap_or(0) <= *rank
            }
            (
                Routine::Product { .. },
                [
                    to @ (ScalarType::F32 | ScalarType::F64, Some(2)),
                    left,
                    right,
                ],
                [],
            ) => to == left && to == right,
            (Routine::Fetch { .. }, [(_, Some(_))], []) | (Routine::Trace(_), _, []) => leads,
            (Routine::Journal(_), [counts @ (ScalarType::U32, Some(1)), words], []) => {
                leads && counts == words
            }
            (Routine::Enter(_) | Routine::Leave, [], []) => leads,
            (Routine::Launch(_), [groups, ..], []) => leads && *groups == size,
            (Routine::Offload(_), _, [Type::BOOL, rest @ ..]) => {
                leads
                    && kinds.starts_with(&[weight; 3])
                    && rest.iter().all(|ty| ty.lanes().is_none())
            }
            _ => false,
        })
    }
}
