//! The translation of each form of expression, or the way to it.

use super::specialiser::{Meaning, Specialiser};
use super::value::{Callee, FrameId, Value, Written, ill_typed};
use crate::fields::{field, numbered, try_map_fields};
use crate::first_order::{Fallible, Filling, Operand, Simple};
use crate::sized::{Attribute, Binding, Expression, Kind, Literal, Step};
use crate::symbols::Name;
use crate::types::Type;
use arrc_ir::{Operator, Parallelism, PassError, Scalar, ScalarType};
use arrc_syntax::tree::Number;
use arrc_values::Declaration;

/// Past this, strips of two or four iterations already cover any loop that can be run.
const MOST_LOOP_LEVELS: u64 = 16;

/// Inlining nests the bodies of functions inside each other, each as deep as the parser allows.
const MAX_DEPTH: usize = 10 * arrc_syntax::MAX_NESTING;

pub fn constant(literal: &Literal, ty: &Type) -> Written<Scalar> {
    let Type::Scalar(ty) = *ty else {
        return Err(ill_typed("a scalar"));
    };
    Ok(match literal.number {
        Number::Integer(value) if ty == ScalarType::F32 => {
            Scalar::from_bits(ty, (value as f32).to_bits().into())
        }
        Number::Integer(value) if ty.is_float() => Scalar::from_f64(ty, value as f64),
        Number::Integer(value) => Scalar::from_bits(ty, value as u64),
        Number::Float(value) => Scalar::from_f64(ty, value),
    })
}

impl<'p> Specialiser<'p> {
    pub fn expression(&mut self, expression: &'p Expression, frame: FrameId) -> Written<Value<'p>> {
        if self.depth > MAX_DEPTH {
            return Err(PassError::unsupported(format!(
                "calls and expressions nest more than {MAX_DEPTH} deep"
            )));
        }
        self.depth += 1;
        let value = self
            .translate(expression, frame)
            .map_err(|error| error.or_at(self.writer.origin));
        self.depth -= 1;
        value
    }

    pub fn operand(&mut self, expression: &'p Expression, frame: FrameId) -> Written<Operand> {
        self.expression(expression, frame)?.data()
    }

    /// The forms through which calls nest. Their stack frames are kept small by leaving the others to [`Self::data`].
    fn translate(&mut self, expression: &'p Expression, frame: FrameId) -> Written<Value<'p>> {
        let (ty, span) = (&expression.ty, expression.span);
        match &expression.kind {
            Kind::Literal(literal) => Ok(Operand::from(constant(literal, ty)?).into()),
            Kind::Variable(id) => self.variable(*id, ty, frame),
            Kind::Lambda(function) => Ok(Callee::Local(function, frame).into()),
            Kind::Apply {
                function,
                arguments,
                infix,
            } => self.application(function, arguments, *infix, span, frame),
            Kind::Let(bindings, body) => {
                bindings
                    .iter()
                    .try_for_each(|binding| self.binding(binding, frame))?;
                self.expression(body, frame)
            }
            Kind::If(condition, yes, no) => {
                self.conditional(expression, [condition, yes, no], frame)
            }
            Kind::Match(subject, cases) => self.cases(expression, subject, cases, frame),
            Kind::Loop(parts) => self.sequential_loop(parts, span, frame),
            Kind::Attribute(attribute, inner) => self.attributed(attribute, inner, frame),
            Kind::Unpack(_, inner) => self
                .expression(inner, frame)
                .inspect(|value| self.witness(ty, value, frame)),
            _ => self.data(expression, frame),
        }
    }

    /// The forms that build, take apart or check data.
    fn data(&mut self, expression: &'p Expression, frame: FrameId) -> Written<Value<'p>> {
        let (ty, span) = (&expression.ty, expression.span);
        Ok(match &expression.kind {
            Kind::Text(text) => {
                self.locate(span, frame);
                self.writer
                    .bind(Simple::Bytes(text.clone().into_bytes()))
                    .into()
            }
            Kind::Record(fields) => Value::record(try_map_fields(fields, |value| {
                self.expression(value, frame)
            })?),
            Kind::Array(rows) => {
                let rows = rows
                    .iter()
                    .map(|row| self.operand(row, frame))
                    .collect::<Written<Vec<_>>>()?;
                self.locate(span, frame);
                let array = if rows.is_empty() {
                    Simple::Blank(self.concrete(ty, frame)?, Filling::Unspecified)
                } else {
                    Simple::Array(rows)
                };
                self.writer.bind(array).into()
            }
            Kind::Constructor(name, payload) => {
                let payload = payload
                    .iter()
                    .map(|part| self.expression(part, frame))
                    .collect::<Written<_>>()?;
                self.locate(span, frame);
                self.constructor(ty, name, payload, frame)?
            }
            Kind::Range(range) => {
                let (element, range) = (
                    self.scalar_type(&range.start.ty, frame)?,
                    range.try_map(|bound| self.operand(bound, frame))?,
                );
                self.locate(span, frame);
                self.witnessed(Fallible::Range(element, range), ty, frame)
            }
            Kind::Access(target, step) => {
                match (self.expression(target, frame)?, self.step(step, frame)?) {
                    (record, Step::Field(field)) => record.field(&field.name)?,
                    (array, Step::Index(subscripts)) => {
                        self.locate(span, frame);
                        self.witnessed(Fallible::Index(array.data()?, subscripts), ty, frame)
                    }
                }
            }
            Kind::Update(target, steps, value) => {
                let steps = steps
                    .iter()
                    .map(|step| self.step(step, frame))
                    .collect::<Written<Vec<_>>>()?;
                let (value, target) = (
                    self.expression(value, frame)?,
                    self.expression(target, frame)?,
                );
                self.locate(span, frame);
                self.update(&target, ty, &steps, value)?
            }
            Kind::Section(operator, operand) => {
                let operand = self.argument(operand, frame)?;
                Callee::Section(self.expression(operator, frame)?, operand).into()
            }
            Kind::Coerce(inner) => {
                let value = self.expression(inner, frame)?;
                self.witness(&inner.ty, &value, frame);
                self.locate(span, frame);
                self.coercion(&value, ty, frame)?
            }
            Kind::Assert(condition, body) => {
                let holds = self.operand(condition, frame)?;
                self.locate(span, frame);
                let text = self
                    .session
                    .sources
                    .borrow()
                    .text(condition.span)
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ");
                let (token, value) = (
                    self.fallible(Fallible::Assert(holds, text)),
                    self.expression(body, frame)?,
                );
                self.guard(&value, token)
            }
            _ => {
                self.locate(span, frame);
                self.hole(ty, frame)?
            }
        })
    }

    fn witnessed(&mut self, fallible: Fallible, ty: &Type, frame: FrameId) -> Value<'p> {
        let value = self.fallible(fallible).into();
        self.witness(ty, &value, frame);
        value
    }

    pub fn widened(&mut self, index: Operand) -> Operand {
        self.writer
            .scalar(Operator::Convert(ScalarType::I64), [index])
    }

    fn step(&mut self, step: &'p Step<Expression>, frame: FrameId) -> Written<Step<Operand>> {
        step.try_map(|part| {
            let index = self.operand(part, frame)?;
            Ok(if let Type::Scalar(ScalarType::I64) = part.ty {
                index
            } else {
                self.widened(index)
            })
        })
    }

    fn update(
        &mut self,
        target: &Value<'p>,
        ty: &Type,
        steps: &[Step<Operand>],
        value: Value<'p>,
    ) -> Written<Value<'p>> {
        match steps.split_first() {
            None => Ok(value),
            Some((Step::Field(step), rest)) => {
                let part = field(ty.fields(), &step.name).ok_or_else(|| ill_typed("a record"))?;
                target.with_field(
                    ty,
                    &step.name,
                    &self.update(&target.field(&step.name)?, part, rest, value)?,
                )
            }
            Some((Step::Index(_), _)) => Ok(self
                .fallible(Fallible::Update {
                    array: target.data()?,
                    steps: steps.to_vec(),
                    value: value.data()?,
                })
                .into()),
        }
    }

    /// The sizes in the types of functions are not checked.
    fn coercion(&mut self, value: &Value<'p>, ty: &Type, frame: FrameId) -> Written<Value<'p>> {
        if let Some((inner, frame)) = self.look_through(ty, frame) {
            return self.coercion(value, &inner, frame);
        }
        let mut part = |name: &Name, part: &Value<'p>| {
            self.coercion(
                part,
                field(ty.fields(), name).ok_or_else(|| ill_typed("a record"))?,
                frame,
            )
        };
        Ok(match value {
            Value::Closure(..) => value.clone(),
            Value::Variant(name, payload) => {
                Value::Variant(name.clone(), part(name, payload)?.into())
            }
            Value::Record(fields) => Value::Record(
                fields
                    .iter()
                    .map(|(name, own)| Ok((name.clone(), part(name, own)?)))
                    .collect::<Written<_>>()?,
            ),
            Value::Data(value) => {
                let complaint =
                    "An array of shape SHAPE cannot be coerced to the shape SHAPE.".into();
                let ty = self.concrete(ty, frame)?;
                let token = self.fallible(Fallible::Fit {
                    value: value.clone(),
                    ty: ty.clone(),
                    complaint,
                });
                self.writer
                    .guarded(&[token], Simple::Coerce(value.clone(), ty))
                    .into()
            }
        })
    }

    pub fn hole(&mut self, ty: &Type, frame: FrameId) -> Written<Value<'p>> {
        let text = "The program reached a typed hole, `???`.".into();
        let token = self.writer.guarded(
            &[],
            Simple::Check {
                condition: false.into(),
                text,
                values: vec![],
            },
        );
        self.any_value(ty, frame)
            .map(|value| self.guard(&value, token))
    }

    fn any_value(&mut self, ty: &Type, frame: FrameId) -> Written<Value<'p>> {
        if self.outline(ty, frame).is_some() {
            let ty = self.concrete(ty, frame)?;
            return Ok(self.writer.bind(Simple::Blank(ty, Filling::Zeros)).into());
        }
        match ty.unpacked() {
            Type::Function(arrow) => Ok(Callee::Hole(arrow.result.clone(), frame).into()),
            Type::Record(fields) => {
                try_map_fields(fields, |part| self.any_value(part, frame)).map(Value::record)
            }
            Type::Sum(constructors) if let [(name, payload), ..] = &constructors[..] => Ok(
                Value::Variant(name.clone(), self.any_value(payload, frame)?.into()),
            ),
            named => {
                let (inner, frame) = self
                    .look_through(named, frame)
                    .ok_or_else(|| ill_typed("free of functions"))?;
                self.any_value(&inner, frame)
            }
        }
    }

    fn binding(&mut self, binding: &'p Binding, frame: FrameId) -> Written<()> {
        match binding {
            Binding::Function(id, function) => {
                self.enter(*id, Meaning::Function(function, frame), frame)
            }
            Binding::Value { pattern, value, .. } => {
                let value = self.expression(value, frame)?;
                self.bind(pattern, &value, frame)?;
            }
        }
        Ok(())
    }

    fn constructor(
        &mut self,
        ty: &Type,
        name: &Name,
        payload: Vec<Value<'p>>,
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let whole = Value::record(numbered(payload.iter().cloned()));
        self.witness(
            field(ty.fields(), name).ok_or_else(|| ill_typed("a sum"))?,
            &whole,
            frame,
        );
        if self.outline(ty, frame).is_none() {
            return Ok(Value::Variant(name.clone(), whole.into()));
        }
        let (ty, payload) = (
            self.concrete(ty, frame)?,
            payload.iter().map(Value::data).collect::<Written<_>>()?,
        );
        Ok(self
            .writer
            .bind(Simple::Construct {
                ty,
                constructor: name.clone(),
                payload,
            })
            .into())
    }

    fn attributed(
        &mut self,
        attribute: &Attribute,
        inner: &'p Expression,
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let (outer, argument) = (
            self.advice,
            attribute.arguments.first().map(|argument| &*argument.name),
        );
        match (&*attribute.name, argument, &inner.ty) {
            ("unsafe", ..) => self.advice.unchecked = true,
            ("noinline", ..) => self.advice.no_inline = true,
            ("sequential", ..) => self.advice.parallelism = Parallelism::Sequential,
            ("sequential_outer", ..) => self.advice.parallelism = Parallelism::SequentialOuter,
            ("sequential_inner", ..) => self.advice.parallelism = Parallelism::SequentialInner,
            ("stripmine", Some(levels), _) if let Ok(levels) = levels.parse::<u64>() => {
                self.advice.loop_levels = levels.min(MOST_LOOP_LEVELS) as u8
            }
            ("warn", Some("safety_checks"), _) => self.advice.watched = true,
            ("param", Some(name), Type::Scalar(ScalarType::I64))
                if self
                    .session
                    .parameters
                    .contains_key(Declaration::OPEN_TUNING) =>
            {
                return self.open_parameter(name, inner, frame);
            }
            ("param", Some(name), Type::Scalar(ScalarType::I64))
                if let Some(value) = self.session.parameters.get(name) =>
            {
                return Ok(Operand::from(*value).into());
            }
            _ => {}
        }
        let value = self.expression(inner, frame)?;
        self.advice = outer;
        self.locate(inner.span, frame);
        Ok(value.map_data(|operand| {
            let place = || {
                self.writer
                    .origins
                    .location(self.writer.origin)
                    .map(|place| place.to_string())
            };
            let operation = match &*attribute.name {
                "opaque" => Simple::Opaque(operand),
                "blank" => Simple::BlankLike(operand, Filling::Zeros),
                "scratch" => Simple::BlankLike(operand, Filling::Unspecified),
                "trace" => {
                    let label = argument.map(String::from).or_else(place);
                    let outline = self.outline(&inner.ty, frame);
                    let caption = arrc_values::Caption {
                        label: label.unwrap_or("trace".into()),
                        ty: outline.and_then(|outline| outline.printable()),
                    };
                    Simple::Trace(caption, operand)
                }
                _ => return operand,
            };
            self.writer.bind(operation)
        }))
    }
}
