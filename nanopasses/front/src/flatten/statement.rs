//! Blocks, and the translation of each operation or the way to it.

use super::flattener::{Flattener, Form, Source};
use super::value::{Flat, Value, ill_typed};
use crate::first_order::{Guarded, Nested, Operation, Simple, Statement};
use arrc_ir::Operator::{And, Convert, Equal, Not, NotEqual};
use arrc_ir::{self as ir, Atom, MessagePart, Name};

/// A message in which each `{}` stands for the next value.
fn message(text: &str, values: &[Atom]) -> Vec<MessagePart> {
    let mut parts = vec![];
    for (position, piece) in text.splitn(values.len() + 1, "{}").enumerate() {
        parts.extend((!piece.is_empty()).then(|| MessagePart::Text(piece.into())));
        parts.extend(values.get(position).copied().map(MessagePart::Value));
    }
    parts
}

impl<'p> Flattener<'p> {
    /// Writes a block's statements here, and gives its result.
    pub fn run(
        &mut self,
        block: &'p Source,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Flat<Value> {
        let outer = self.builder.origin;
        block
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(parameter, argument)| self.define(*parameter, argument));
        for statement in &block.statements {
            self.builder.origin = statement.origin;
            let value = self
                .statement(statement)
                .map_err(|error| error.or_at(statement.origin))?;
            self.define(statement.variable, value);
        }
        self.builder.origin = outer;
        self.value(&block.result)
    }

    fn statement(
        &mut self,
        Statement {
            operation, guards, ..
        }: &'p Statement<Guarded>,
    ) -> Flat<Value> {
        let mut tokens = vec![];
        for guard in guards {
            let Value::Tokens(own) = self.value(&(*guard).into())? else {
                return Err(ill_typed("a token"));
            };
            tokens.extend(own);
        }
        match operation {
            Operation::Simple(simple) if tokens.is_empty() => self.simple(simple, &tokens),
            Operation::Simple(simple) => {
                self.builder.enter();
                let value = self.simple(simple, &tokens);
                let statements = self.builder.leave(vec![], vec![]).statements;
                self.builder
                    .guarded(&tokens, |builder| builder.extend(statements));
                value
            }
            Operation::Nested(nested) => match &**nested {
                Nested::If {
                    condition,
                    arms,
                    ty,
                } => self.branch(self.atom(condition)?, arms, ty.as_ref()),
                Nested::Loop {
                    form,
                    initial,
                    ty,
                    body,
                    levels,
                } => self.sequential_loop(form, &self.value(initial)?, ty, body, *levels),
                Nested::Map {
                    count,
                    body,
                    output,
                    parallelism,
                } => self.map(self.atom(count)?, body, output, *parallelism, &tokens),
                Nested::WithAccumulator { target, body } => self.with_accumulator(target, body),
                Nested::Derivative {
                    mode,
                    function,
                    point,
                    seed,
                    ty,
                } => self.derivative(*mode, function, &self.value(point)?, &self.value(seed)?, ty),
                Nested::CustomRule {
                    function,
                    rule,
                    point,
                    ty,
                } => self.custom_rule(function, rule, &self.value(point)?, ty),
            },
            Operation::Match { gate, .. } | Operation::Fallible(gate, ..) => match *gate {},
        }
    }

    /// A statement of its own for the atom.
    fn restate(&mut self, hint: &str, atom: Atom, form: fn(Atom) -> Form) -> Atom {
        self.builder
            .bind(hint, self.builder.names.type_of(atom), form(atom))
            .into()
    }

    /// The caller makes every statement that this writes wait for the tokens.
    fn simple(&mut self, simple: &Simple, tokens: &[Name]) -> Flat<Value> {
        Ok(match simple {
            Simple::Operand(operand) | Simple::Anchor(operand) | Simple::Regroup(operand)
                if tokens.is_empty() =>
            {
                self.value(operand)?
            }
            Simple::Operand(operand) | Simple::Regroup(operand) => self
                .value(operand)?
                .map(&mut |leaf| self.restate("checked", leaf, Form::Atom)),
            Simple::Anchor(operand) => {
                let value = self.value(operand)?;
                value.with_leaves(
                    value
                        .first_leaf()
                        .map(|leaf| self.restate("checked", leaf, Form::Atom)),
                )
            }
            Simple::Scalar(operator, operands) => match (*operator, &self.atoms(operands)?[..]) {
                (Convert(to), &[only]) if to == self.element(only) => only.into(),
                (operator, operands) => self.builder.scalar(operator, operands).into(),
            },
            Simple::Compare {
                equal,
                operands: [left, right],
            } => self
                .compare(*equal, &self.value(left)?, &self.value(right)?)
                .into(),
            Simple::Check {
                condition,
                text,
                values,
            } => match self.atom(condition)? {
                holds if holds == true.into() => Value::Tokens(vec![]),
                condition => Value::Tokens(vec![
                    self.builder
                        .check(condition, message(text, &self.atoms(values)?)),
                ]),
            },
            Simple::Token => Value::Tokens(tokens.to_vec()),
            Simple::Construct {
                ty,
                constructor,
                payload,
            } => self.construct(ty, constructor, &self.values(payload)?)?,
            Simple::Blank(ty, filling) => self.blank(ty, *filling)?,
            Simple::BlankLike(model, filling) => self
                .value(model)?
                .map(&mut |leaf| self.blank_leaf(self.element(leaf), &self.shape(leaf), *filling)),
            Simple::Coerce(value, ty) => self.conform(&self.value(value)?, ty)?,
            Simple::Copy(value) => self.value(value)?.map(&mut |leaf| self.builder.copy(leaf)),
            Simple::Opaque(value) => self
                .value(value)?
                .map(&mut |leaf| self.restate("opaque", leaf, Form::Opaque)),
            Simple::Trace(caption, value) => {
                let (value, caption) = (self.value(value)?, caption.clone().into());
                let values = value.leaves();
                value.with_leaves(self.builder.bind_all(
                    "traced",
                    self.builder.types_of(&values),
                    Form::Trace { caption, values },
                ))
            }
            Simple::Bytes(bytes) => self.bytes(bytes).into(),
            Simple::Array(rows) => self.array_literal(&self.values(rows)?)?,
            Simple::Iota { start, step, count } => self
                .iota(self.atom(start)?, self.atom(step)?, self.atom(count)?)
                .into(),
            Simple::SensitiveIota(count) => self.sensitive_iota(self.atom(count)?).into(),
            Simple::Replicate { count, row } => {
                let count = self.atom(count)?;
                self.value(row)?
                    .map(&mut |leaf| self.builder.replicate(&[count], leaf).into())
            }
            Simple::Concat([left, right]) => {
                self.concatenate(&self.value(left)?, &self.value(right)?)?
            }
            Simple::Transpose(array) => self.value(array)?.map_arrays(|leaf| {
                let rank = self.builder.names.shape(leaf).len();
                self.builder
                    .transpose(leaf, [1, 0].into_iter().chain(2..rank).collect())
            })?,
            Simple::Reshape {
                array,
                dimensions,
                outer,
            } => {
                let outer = self.atoms(outer)?;
                self.value(array)?.map_arrays(|leaf| {
                    let shape = [&outer, &self.builder.names.shape(leaf)[*dimensions..]].concat();
                    self.builder.reshape(leaf, &shape)
                })?
            }
            Simple::Index(array, slice) => self.index(&self.value(array)?, slice)?,
            Simple::Update {
                array,
                fields,
                slice,
                value,
            } => self
                .value(array)?
                .change_part(fields, |part| self.update(part, slice, &self.value(value)?))?,
            Simple::Accumulate {
                accumulator,
                place,
                value,
            } => self
                .accumulate(self.atom(accumulator)?, place, &self.value(value)?)?
                .into(),
            Simple::Call {
                function,
                sizes,
                arguments,
            } => self.call(*function, &self.atoms(sizes)?, &self.values(arguments)?)?,
        })
    }

    /// Absent payloads are zeros, so sums too are equal when all their leaves are.
    fn compare(&mut self, equal: bool, left: &Value, right: &Value) -> Atom {
        if let (false, &Value::Leaf(left), &Value::Leaf(right)) = (equal, left, right)
            && self.shape(left).is_empty()
        {
            return self.builder.scalar(NotEqual, &[left, right]);
        }
        let pairs = left.leaves().into_iter().zip(right.leaves());
        let leaves: Vec<Atom> = pairs
            .map(|(left, right)| self.equal_leaves(left, right))
            .collect();
        let all = leaves
            .into_iter()
            .reduce(|all, next| self.builder.scalar(And, &[all, next]))
            .unwrap_or(true.into());
        if equal {
            all
        } else {
            self.builder.scalar(Not, &[all])
        }
    }

    fn equal_leaves(&mut self, left: Atom, right: Atom) -> Atom {
        let (Some(rows), Atom::Name(left), Atom::Name(right)) =
            (self.shape(left).first().copied(), left, right)
        else {
            return self.builder.scalar(Equal, &[left, right]);
        };
        self.builder.enter();
        let index = self.fresh("i", ir::Type::SIZE);
        let [left, right] =
            [left, right].map(|array| self.builder.index(array, &[index.into()]).into());
        let equal = self.equal_leaves(left, right);
        let (body, all) = (
            self.builder.leave(vec![index], vec![equal]),
            self.builder.monoid(And, true.into()),
        );
        let map = ir::Map {
            space: vec![rows],
            body,
            outputs: vec![ir::Output::Reduce(all)],
            parallelism: Default::default(),
        };
        self.builder
            .bind("equal", ir::Type::BOOL, Form::Map(map))
            .into()
    }
}
