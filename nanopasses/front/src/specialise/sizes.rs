//! Gives the sizes in types their values: by reading them off an array where there is one, else by evaluating them.

use super::expression::constant;
use super::specialiser::{Meaning, Specialiser};
use super::value::{Callee, FrameId, Value, Written, ill_typed};
use crate::first_order::{Fallible, Nested, Operand, Range, Simple};
use crate::symbols::{Id, Role};
use crate::types::{Aside, Form, Size, Type};

impl<'p> Specialiser<'p> {
    /// Learns the sizes that `ty` mentions from a value of that type.
    pub fn witness(&mut self, ty: &Type, value: &Value<'p>, frame: FrameId) {
        self.witness_rows(ty, value, 0, frame);
    }

    fn witness_rows(&mut self, ty: &Type, value: &Value<'p>, depth: usize, frame: FrameId) {
        match (ty, value) {
            (Type::Array(size, row), Value::Data(array)) => {
                if self.remembered(size, frame).is_none() {
                    self.remember(size, array.length(depth), frame);
                }
                self.witness_rows(row, value, depth + 1, frame);
            }
            (Type::Record(fields) | Type::Sum(fields), _) => {
                for (name, ty) in fields
                    .iter()
                    .filter(|field| !matches!(field.1, Type::Scalar(_)))
                {
                    value
                        .part(name)
                        .into_iter()
                        .for_each(|part| self.witness_rows(ty, &part, depth, frame));
                }
            }
            _ => self
                .look_through(ty, frame)
                .into_iter()
                .for_each(|(inner, frame)| self.witness_rows(&inner, value, depth, frame)),
        }
    }

    /// The size's value, if it is at hand without looking into a caller.
    pub fn remembered(&self, size: &Size, frame: FrameId) -> Option<Operand> {
        if let Size::Constant(value) = size {
            return Some((*value).into());
        }
        for frame in self.chain(frame) {
            let meaning = if let Size::Name(id) = size {
                frame.names.get(id)
            } else {
                None
            };
            let defined = if let Some(Meaning::Value(value)) = meaning {
                value.as_data()
            } else {
                None
            };
            let found = defined.or_else(|| frame.sizes.get(size));
            if found.is_some() || meaning.is_some() {
                return found.cloned();
            }
        }
        None
    }

    /// The size's value, unless it depends on something that does not exist here.
    pub fn size(&mut self, size: &Size, frame: FrameId) -> Written<Option<Operand>> {
        let origin = self.writer.origin;
        let value = self.term(size, frame)?;
        self.writer.origin = origin;
        let Some(Value::Data(operand)) = value else {
            return Ok(None);
        };
        if matches!(size, Size::Term(_)) {
            self.remember(size, operand.clone(), frame);
        }
        Ok(Some(operand))
    }

    fn term(&mut self, size: &Size, frame: FrameId) -> Written<Option<Value<'p>>> {
        if let Some(operand) = self.remembered(size, frame) {
            return Ok(Some(operand.into()));
        }
        match size {
            Size::Name(id) => self.name_in_size(*id, frame),
            Size::Term(term) => self.compound(&term.0, &term.1, frame),
            Size::Constant(_) | Size::Variable(_) => Err(ill_typed("a size")),
        }
    }

    fn name_in_size(&mut self, id: Id, frame: FrameId) -> Written<Option<Value<'p>>> {
        let type_of = |id| {
            self.program
                .definition(id)
                .map(|definition| &definition.function.scheme.body)
        };
        match (
            self.meaning(id, frame).cloned(),
            self.program.symbols[id].role,
        ) {
            (Some(Meaning::Size(size, caller)), _) => {
                Ok(self.size(&size, caller)?.map(Value::from))
            }
            (Some(_), _) => self.variable(id, &Type::SIZE, frame).map(Some),
            (None, Role::Global) if type_of(id).is_some_and(|ty| ty.spine().0.is_empty()) => {
                self.variable(id, &Type::SIZE, frame).map(Some)
            }
            (None, Role::SizeOf(owner)) if let Some(ty) = type_of(owner) => {
                let value = self.variable(owner, ty, frame)?;
                self.witness(ty, &value, frame);
                Ok(self.remembered(&Size::Name(id), frame).map(Value::from))
            }
            _ => Ok(None),
        }
    }

    fn terms(&mut self, sizes: &[Size], frame: FrameId) -> Written<Option<Vec<Value<'p>>>> {
        sizes.iter().map(|size| self.term(size, frame)).collect()
    }

    fn conditional_term(
        &mut self,
        [condition, arms @ ..]: &[Size; 3],
        frame: FrameId,
    ) -> Written<Option<Value<'p>>> {
        let names: Vec<Size> = arms
            .iter()
            .flat_map(Size::free_names)
            .map(Size::Name)
            .collect();
        let (Some(condition), Some(_)) = (self.term(condition, frame)?, self.terms(&names, frame)?)
        else {
            return Ok(None);
        };
        let mut arm =
            |arm| self.block(|this, []| this.term(arm, frame)?.ok_or_else(|| ill_typed("at hand")));
        let arms = [arm(&arms[0])?, arm(&arms[1])?];
        Ok(Some(
            self.writer
                .bind(Nested::If {
                    condition: condition.data()?,
                    arms,
                    ty: None,
                })
                .into(),
        ))
    }

    fn compound(
        &mut self,
        form: &Form,
        operands: &[Size],
        frame: FrameId,
    ) -> Written<Option<Value<'p>>> {
        if let (Form::If, Ok(parts)) = (form, operands.try_into()) {
            return self.conditional_term(parts, frame);
        }
        let Some(values) = self.terms(operands, frame)? else {
            return Ok(None);
        };
        Ok(Some(match (form, &values[..]) {
            (Form::Literal(_, Aside((literal, ty))), _) => {
                Operand::from(constant(literal, ty)?).into()
            }
            (Form::Instance(id, Aside(ty)), _) => self.variable(*id, ty, frame)?,
            (Form::Apply, [function, arguments @ ..]) => self.apply(function, arguments)?,
            (Form::Section, [operator, operand]) => {
                Callee::Section(operator.clone(), operand.clone()).into()
            }
            (Form::Record(names), _) => Value::record(names.iter().cloned().zip(values).collect()),
            (Form::Field(name), [record]) => record.field(name)?,
            (Form::Index(subscripts), [array, ..]) => {
                let subscripts = subscripts.iter().map(|subscript| {
                    subscript.try_map(|at| values[*at].data().map(|part| self.widened(part)))
                });
                let subscripts = subscripts.collect::<Written<_>>()?;
                self.fallible(Fallible::Index(array.data()?, subscripts))
                    .into()
            }
            (Form::Range(kind, Aside(element)), [start, end, second @ ..]) => {
                let second = second.first().map(Value::data).transpose()?;
                self.fallible(Fallible::Range(
                    *element,
                    Range {
                        start: start.data()?,
                        second,
                        end: end.data()?,
                        kind: *kind,
                    },
                ))
                .into()
            }
            (Form::Array, [_, ..]) => self
                .writer
                .bind(Simple::Array(
                    values.iter().map(Value::data).collect::<Written<_>>()?,
                ))
                .into(),
            _ => return Err(ill_typed("a size")),
        }))
    }
}
