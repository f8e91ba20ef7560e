//! Gives the sizes in types their values: by reading them off an array where there is one, else by evaluating them.

use super::frame::Meaning;
use super::*;
use crate::sized::{Range, Subscript};
use crate::symbols::Role;
use crate::types::{Aside, Form};

impl<'p> Lowering<'p> {
    /// What an abstract type stands for.
    pub fn representation(&self, ty: &Type) -> Option<Type> {
        let Type::Named(id, arguments) = ty else { return None };
        self.program.representations.get(id).map(|scheme| scheme.apply(arguments))
    }

    /// Learns the sizes that `ty` mentions from a value of that type.
    pub fn witness(&mut self, ty: &Type, value: &Value<'p>, frame: FrameId) {
        self.witness_rows(ty, value, 0, frame);
    }

    fn witness_rows(&mut self, ty: &Type, value: &Value<'p>, depth: usize, frame: FrameId) {
        match ty {
            Type::Array(size, row) => {
                if let (None, Ok(extent)) = (self.remembered(size, frame), self.extent(value, depth)) {
                    self.frame(frame).sizes.insert(size.clone(), extent);
                }
                self.witness_rows(row, value, depth + 1, frame);
            }
            Type::Record(fields) | Type::Sum(fields) => {
                for (name, ty) in fields.iter().filter(|field| !matches!(field.1, Type::Scalar(_))) {
                    value.field(name).into_iter().for_each(|part| self.witness_rows(ty, &part, depth, frame));
                }
            }
            Type::Named(id, _) => match (self.representation(ty), self.meaning(*id, frame)) {
                (Some(inner), _) => self.witness_rows(&inner, value, depth, frame),
                (_, Some(Meaning::Type(inner, caller))) => self.witness_rows(&inner.clone(), value, depth, *caller),
                _ => {}
            },
            _ => {}
        }
    }

    /// The size's value, if it is at hand without looking into a caller.
    pub fn remembered(&self, size: &Size, frame: FrameId) -> Option<Atom> {
        if let Size::Constant(value) = size {
            return Some((*value).into());
        }
        for frame in self.chain(frame) {
            let meaning = if let Size::Name(id) = size { frame.names.get(id) } else { None };
            let defined = if let Some(Meaning::Value(value)) = meaning { value.atom().ok() } else { None };
            let found = defined.into_iter().chain(frame.sizes.get(size).copied()).find(|atom| self.in_scope(*atom));
            if found.is_some() || meaning.is_some() {
                return found;
            }
        }
        None
    }

    /// The size's value, unless it depends on something that does not exist here.
    pub fn size(&mut self, size: &Size, frame: FrameId) -> Lowered<Option<Atom>> {
        let origin = self.builder.origin;
        let Some(value) = self.term(size, frame)? else { return Ok(None) };
        self.builder.origin = origin;
        let Value::Leaf(atom) = value else { return Ok(None) };
        let atom = self.convert(atom, ScalarType::I64);
        if matches!(size, Size::Term(_)) {
            self.frame(frame).sizes.insert(size.clone(), atom);
        }
        Ok(Some(atom))
    }

    fn term(&mut self, size: &Size, frame: FrameId) -> Lowered<Option<Value<'p>>> {
        if let Some(atom) = self.remembered(size, frame) {
            return Ok(Some(atom.into()));
        }
        match size {
            Size::Name(id) => self.name_in_size(*id, frame),
            Size::Term(term) => self.compound(&term.0, &term.1, frame),
            Size::Constant(_) | Size::Variable(_) => Ok(None),
        }
    }

    fn name_in_size(&mut self, id: Id, frame: FrameId) -> Lowered<Option<Value<'p>>> {
        match (self.meaning(id, frame).cloned(), self.program.symbols[id].role) {
            (Some(Meaning::Size(size, caller)), _) => Ok(self.size(&size, caller)?.map(Value::from)),
            (Some(Meaning::Value(value)), _) => Ok(self.is_available(&value).then_some(value)),
            (Some(_), _) => self.variable(id, &Type::SIZE, frame).map(Some),
            (None, Role::Global)
                if self
                    .program
                    .definition(id)
                    .is_some_and(|constant| constant.function.scheme.body.spine().0.is_empty()) =>
            {
                self.variable(id, &Type::SIZE, frame).map(Some)
            }
            (None, Role::SizeOf(owner)) => {
                let Some(ty) = self.program.definition(owner).map(|owner| &owner.function.scheme.body) else {
                    return Ok(None);
                };
                let value = self.variable(owner, ty, frame)?;
                self.witness(ty, &value, frame);
                Ok(self.remembered(&Size::Name(id), frame).map(Value::from))
            }
            _ => Ok(None),
        }
    }

    fn compound(&mut self, form: &Form, operands: &[Size], frame: FrameId) -> Lowered<Option<Value<'p>>> {
        if let (Form::If, [condition, yes, no]) = (form, operands) {
            let Some(condition) = self.term(condition, frame)? else { return Ok(None) };
            let arm = |arm| move |this: &mut Self| this.term(arm, frame)?.ok_or(PassError::Rejected);
            let available = operands
                .iter()
                .flat_map(Size::free_names)
                .map(|id| self.term(&Size::Name(id), frame))
                .collect::<Lowered<Option<Vec<_>>>>()?;
            return available.map(|_| self.branch(condition.atom()?, None, arm(yes), arm(no))).transpose();
        }
        let Some(values) =
            operands.iter().map(|operand| self.term(operand, frame)).collect::<Lowered<Option<Vec<_>>>>()?
        else {
            return Ok(None);
        };
        Ok(Some(match (form, &values[..]) {
            (Form::Literal(_, Aside((literal, ty))), _) => expression::constant(literal, ty)?.into(),
            (Form::Instance(id, Aside(ty)), _) => self.variable(*id, ty, frame)?,
            (Form::Apply, [function, arguments @ ..]) => self.apply(function, arguments)?,
            (Form::Section, [operator, operand]) => Callee::Section(operator.clone(), operand.clone()).into(),
            (Form::Record(names), _) => Value::record(names.iter().cloned().zip(values).collect()),
            (Form::Field(name), [record]) => record.field(name)?,
            (Form::Index(subscripts), [array, ..]) => {
                let subscripts = subscripts.iter().map(|subscript| subscript.try_map(|at| values[*at].atom()));
                self.index(array, &subscripts.collect::<Lowered<Vec<Subscript<Atom>>>>()?)?
            }
            (Form::Range(kind), [start, end, second @ ..]) => {
                let second = second.first().map(Value::atom).transpose()?;
                self.range(&Range { start: start.atom()?, second, end: end.atom()?, kind: *kind }).into()
            }
            (Form::Array, [_, ..]) => self.array_literal(&values),
            _ => return Err(ill_typed("a size")),
        }))
    }
}
