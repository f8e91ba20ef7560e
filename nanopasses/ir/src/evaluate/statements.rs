//! Calls, blocks, and the statements that are not parallel.

use super::value::{Axis, Cut, Value};
use super::walk::{Values, Walk, read};
use crate::*;
use arrc_values::{Failure, FailureKind};

const MOST_CALLS: usize = 20_000;

impl<'a, L: Language> Walk<'a, L> {
    pub fn call(&mut self, id: FunctionId, arguments: Vec<Value>) -> Values {
        if let Some(known) = self.constants.get(&id) {
            return Ok(known.clone());
        }
        if self.depth == MOST_CALLS {
            return Err(Failure::new(
                FailureKind::Limit,
                "The recursion is too deep for the reference evaluator.",
            ));
        }
        let (function, caller) = (self.program.function(id), std::mem::take(&mut self.values));
        self.depth += 1;
        let results = self.block(&function.body, arguments)?;
        (self.values, self.depth) = (caller, self.depth - 1);
        if function.kind == FunctionKind::Constant {
            self.constants.insert(id, results.clone());
        }
        Ok(results)
    }

    pub fn block(&mut self, block: &'a Block<L>, arguments: Vec<Value>) -> Values {
        self.values
            .extend(block.parameters.iter().copied().zip(arguments));
        for statement in &block.statements {
            self.spend(self.operations(statement))?;
            let results = self.statement(statement).map_err(|failure| {
                let is_call = matches!(statement.expression, Expression::Call { .. });
                let is_placed = is_call || failure.trace.is_empty();
                failure.at(self
                    .program
                    .origins
                    .chain(statement.origin)
                    .into_iter()
                    .filter(|_| is_placed))
            })?;
            self.values
                .extend(statement.names.iter().copied().zip(results));
        }
        Ok(self.all(&block.results))
    }

    /// What a statement costs by the language's rules, apart from the blocks inside it.
    fn operations(&self, statement: &Statement<L>) -> u64 {
        use Expression::*;
        let is_fresh = match &statement.expression {
            Literal(_) | Iota { .. } | Replicate(_) | Copy(_) | Concat(_) => true,
            Map(map) => !map.outputs.iter().any(|output| {
                matches!(
                    output,
                    crate::Output::Write(_) | crate::Output::Accumulator(_)
                )
            }),
            _ => false,
        };
        let elements = |&name| {
            let sizes = self.sizes(self.program.names.shape(name)).into_iter();
            sizes.fold(1u64, |count, size| count.saturating_mul(size.max(0) as u64))
        };
        statement
            .names
            .iter()
            .filter(|_| is_fresh && self.fuel.is_some())
            .map(elements)
            .fold(1, u64::saturating_add)
    }

    fn statement(&mut self, statement: &'a Statement<L>) -> Values {
        match &statement.expression {
            Expression::Trace { values, .. } => Ok(self.all(values)),
            Expression::If {
                condition,
                then,
                otherwise,
            } => self.block(
                if self.integer(*condition) != 0 {
                    then
                } else {
                    otherwise
                },
                Vec::new(),
            ),
            Expression::Loop {
                form: LoopForm::For(bound),
                initial,
                body,
            } => {
                let ty = self.program.names.element_of(*bound);
                let mut counters = (0..self.integer(*bound))
                    .map(|step| Value::scalar(Scalar::from_i64(ty, step as i64)));
                counters.try_fold(self.all(initial), |carried, own| {
                    self.block(body, [vec![own], carried].concat())
                })
            }
            Expression::Loop {
                form: LoopForm::While,
                initial,
                body,
            } => {
                let mut carried = self.all(initial);
                while carried[0].get() == true.into() {
                    carried = self.block(body, carried)?;
                }
                Ok(carried)
            }
            Expression::Call {
                function,
                arguments,
            } => self.call(*function, self.all(arguments)),
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
                self.map(map, &statement.names)
            }
            Expression::WithAccumulators { targets, body } => self.with_accumulators(targets, body),
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => self.accumulate(*accumulator, slice, values),
            Expression::CustomRule {
                function,
                arguments,
                ..
            } => Ok(self
                .block(function, self.all(arguments))?
                .iter()
                .map(Value::copy)
                .collect()),
            Expression::Derivative { .. } => Err(Failure::new(
                FailureKind::Usage,
                "A derivative is not expanded.",
            )),
            single => Ok(vec![self.single(single, statement.key())?]),
        }
    }

    /// The forms that have one result and no blocks.
    fn single(&self, expression: &Expression<L>, name: Name) -> Result<Value, Failure> {
        let shape = || self.sizes(self.program.names.shape(name));
        Ok(match expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.get(*value),
            Expression::Scalar(operator, operands) => Value::scalar(
                operator.apply(
                    &self
                        .all(operands)
                        .iter()
                        .map(Value::get)
                        .collect::<Vec<_>>(),
                ),
            ),
            Expression::Check { condition, .. } if self.integer(*condition) != 0 => {
                Value::nothing()
            }
            Expression::Check { kind, message, .. } => {
                let piece = |part: &MessagePart| match part {
                    MessagePart::Text(text) => text.to_string(),
                    MessagePart::Value(value) => self.get(*value).get().unsuffixed(),
                };
                let kind = if *kind == CheckKind::Limit {
                    FailureKind::Limit
                } else {
                    FailureKind::Program
                };
                return Err(Failure::new(
                    kind,
                    message.iter().map(piece).collect::<String>(),
                ));
            }
            Expression::Copy(array) => self.get(*array).copy(),
            Expression::Index { array, slice } => read(self.get(*array).slice(&self.cuts(slice))),
            Expression::Update {
                array,
                slice,
                value,
            } => {
                self.get(*array)
                    .slice(&self.cuts(slice))
                    .assign(&self.get(*value));
                self.get(*array)
            }
            Expression::Transpose { array, permutation } => {
                let mut view = self.get(*array);
                view.axes = permutation
                    .iter()
                    .map(|dimension| view.axes[*dimension])
                    .collect();
                view
            }
            Expression::Reshape(array) => self.get(*array).reshape(&shape()),
            Expression::Coerce(array) => {
                let mut view = self.get(*array);
                view.axes = view
                    .axes
                    .iter()
                    .zip(shape())
                    .map(|(axis, size)| Axis {
                        extent: size.max(0),
                        ..*axis
                    })
                    .collect();
                view
            }
            constructor => {
                let array = self.allocate(name)?;
                self.fill(&array, constructor);
                array
            }
        })
    }

    fn fill(&self, array: &Value, constructor: &Expression<L>) {
        match constructor {
            Expression::Replicate(value) => array.assign(&self.get(*value)),
            Expression::Literal(rows) => (0..)
                .zip(rows)
                .for_each(|(index, row)| array.row(&[index]).assign(&self.get(*row))),
            Expression::Constants(values) => {
                let flat = array.reshape(&[values.len() as i64]);
                (0..)
                    .zip(values.iter())
                    .for_each(|(index, value)| flat.row(&[index]).assign(&Value::scalar(*value)));
            }
            Expression::Iota { start, step } => {
                let (mut next, step) = (self.get(*start).get(), self.get(*step).get());
                for index in 0..array.shape()[0] {
                    array.row(&[index]).assign(&Value::scalar(next));
                    next = Operator::Add.apply(&[next, step]);
                }
            }
            Expression::Concat(pieces) => {
                let mut start = 0;
                for piece in pieces.iter().map(|piece| self.get(*piece)) {
                    array
                        .slice(&[Cut::Range([start, piece.shape()[0], 1])])
                        .assign(&piece);
                    start += piece.shape()[0];
                }
            }
            _ => {}
        }
    }
}
