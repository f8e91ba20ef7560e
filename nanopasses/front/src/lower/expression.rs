//! The translation of each form of expression, or the way to it.

use super::frame::Meaning;
use super::value::TAG;
use super::*;
use crate::sized::{Attribute, Binding, Expression, Kind, Literal, Range, Step};
use arrc_syntax::tree::Number;
use arrc_values::ValueType;

/// Inlining nests the bodies of functions inside each other, each as deep as the parser allows.
const MAX_DEPTH: usize = 10 * arrc_syntax::MAX_NESTING;

pub fn constant(literal: &Literal, ty: &Type) -> Lowered<Atom> {
    let Type::Scalar(ty) = *ty else { return Err(ill_typed("a scalar")) };
    Ok(Atom::Constant(match literal.number {
        Number::Integer(value) if ty == ScalarType::F32 => Scalar::from_bits(ty, (value as f32).to_bits().into()),
        Number::Integer(value) if ty.is_float() => Scalar::from_f64(ty, value as f64),
        Number::Integer(value) => Scalar::from_bits(ty, value as u64),
        Number::Float(value) => Scalar::from_f64(ty, value),
    }))
}

/// The tag of a constructor of a sum.
pub fn tag(sum: &Type, constructor: &str) -> Lowered<Atom> {
    let position = crate::fields::position(sum.fields(), constructor).ok_or_else(|| ill_typed("a sum"))?;
    Ok(Scalar::from_bits(ValueType::TAG, position as u64).into())
}

impl<'p> Lowering<'p> {
    pub fn expression(&mut self, expression: &'p Expression, frame: FrameId) -> Lowered<Value<'p>> {
        if self.depth > MAX_DEPTH {
            return Err(PassError::unsupported(format!("calls and expressions nest more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let value = self.translate(expression, frame).map_err(|error| error.or_at(self.builder.origin));
        self.depth -= 1;
        value
    }

    pub fn atom(&mut self, expression: &'p Expression, frame: FrameId) -> Lowered<Atom> {
        self.expression(expression, frame)?.atom()
    }

    fn expressions(&mut self, all: &'p [Expression], frame: FrameId) -> Lowered<Vec<Value<'p>>> {
        all.iter().map(|expression| self.expression(expression, frame)).collect()
    }

    fn translate(&mut self, expression: &'p Expression, frame: FrameId) -> Lowered<Value<'p>> {
        match &expression.kind {
            Kind::Literal(literal) => constant(literal, &expression.ty).map(Value::from),
            Kind::Variable(id) => self.variable(*id, &expression.ty, frame),
            Kind::Lambda(function) => Ok(Callee::Local(function, frame).into()),
            Kind::Apply { function, arguments, infix } => {
                self.application(expression, function, arguments, *infix, frame)
            }
            Kind::Let(bindings, body) => {
                bindings.iter().try_for_each(|binding| self.binding(binding, frame))?;
                self.expression(body, frame)
            }
            Kind::If(condition, yes, no) => {
                let condition = self.atom(condition, frame)?;
                self.locate(expression.span, frame);
                self.branch(
                    condition,
                    Some((&expression.ty, frame)),
                    |this| this.expression(yes, frame),
                    |this| this.expression(no, frame),
                )
            }
            Kind::Match(subject, cases) => self.cases(expression, subject, cases, frame),
            Kind::Loop(parts) => self.sequential_loop(parts, expression.span, frame),
            Kind::Attribute(attribute, inner) => self.attributed(attribute, inner, frame),
            Kind::Unpack(_, inner) => {
                self.expression(inner, frame).inspect(|value| self.witness(&expression.ty, value, frame))
            }
            _ => self.data(expression, frame),
        }
    }

    /// The forms that build, take apart or check data.
    fn data(&mut self, expression: &'p Expression, frame: FrameId) -> Lowered<Value<'p>> {
        let (ty, span) = (&expression.ty, expression.span);
        match &expression.kind {
            Kind::Text(text) => {
                let bytes = text.bytes().map(|byte| Scalar::from_bits(ScalarType::U8, byte.into())).collect();
                self.locate(span, frame);
                Ok(self.constants(ScalarType::U8, vec![(text.len() as i64).into()], bytes).into())
            }
            Kind::Record(fields) => {
                let fields = fields.iter().map(|(name, value)| Ok((name.clone(), self.expression(value, frame)?)));
                fields.collect::<Lowered<_>>().map(Value::record)
            }
            Kind::Array(rows) => {
                let rows = self.expressions(rows, frame)?;
                self.locate(span, frame);
                if rows.is_empty() { self.blank(&self.layout(ty, frame), false) } else { Ok(self.array_literal(&rows)) }
            }
            Kind::Constructor(name, payload) => {
                let payload = Value::tuple(self.expressions(payload, frame)?);
                self.locate(span, frame);
                self.constructor(ty, name, payload, frame)
            }
            Kind::Range(range) => {
                let (start, second) =
                    (self.atom(&range.start, frame)?, range.second.as_ref().map(|second| self.atom(second, frame)));
                let range =
                    Range { start, second: second.transpose()?, end: self.atom(&range.end, frame)?, kind: range.kind };
                self.locate(span, frame);
                Ok(Value::from(self.range(&range))).inspect(|value| self.witness(ty, value, frame))
            }
            Kind::Access(record, Step::Field(field)) => self.expression(record, frame)?.field(&field.name),
            Kind::Access(array, Step::Index(subscripts)) => {
                let (array, subscripts) = (self.expression(array, frame)?, self.subscripts(subscripts, frame)?);
                self.locate(span, frame);
                self.index(&array, &subscripts).inspect(|value| self.witness(ty, value, frame))
            }
            Kind::Update(target, steps, value) => {
                let step = |step: &'p Step<Expression>| match step {
                    Step::Field(name) => Ok(Step::Field(name.clone())),
                    Step::Index(subscripts) => self.subscripts(subscripts, frame).map(Step::Index),
                };
                let steps = steps.iter().map(step).collect::<Lowered<Vec<_>>>()?;
                let (value, target) = (self.expression(value, frame)?, self.expression(target, frame)?);
                self.locate(span, frame);
                self.update(&target, &steps, &value, Default::default())
            }
            Kind::Section(operator, operand) => {
                let operand = self.argument(operand, frame)?;
                Ok(Callee::Section(self.expression(operator, frame)?, operand).into())
            }
            Kind::Coerce(inner) => {
                let value = self.expression(inner, frame)?;
                self.witness(&inner.ty, &value, frame);
                self.locate(span, frame);
                self.conform(
                    &value,
                    &self.layout(ty, frame),
                    Some("An array of shape SHAPE cannot be coerced to the shape SHAPE."),
                )
                .map(|(value, _)| value)
            }
            Kind::Assert(condition, body) => {
                let holds = self.atom(condition, frame)?;
                self.locate(span, frame);
                let text =
                    self.session.sources.borrow().text(condition.span).split_whitespace().collect::<Vec<_>>().join(" ");
                let tokens = self.check(holds, &format!("Assertion is false: {text}"), &[]);
                self.expression(body, frame).map(|value| self.guard(&value, &tokens))
            }
            _ => {
                self.locate(span, frame);
                self.hole(ty, frame)
            }
        }
    }

    pub fn hole(&mut self, ty: &Type, frame: FrameId) -> Lowered<Value<'p>> {
        let token = self.builder.check(false.into(), emit::message("The program reached a typed hole, `???`.", &[]));
        self.blank(&self.layout(ty, frame), true).map(|value| self.guard(&value, &[token]))
    }

    fn binding(&mut self, binding: &'p Binding, frame: FrameId) -> Lowered<()> {
        match binding {
            Binding::Function(id, function) => {
                drop(self.frame(frame).names.insert(*id, Meaning::Function(function, frame)))
            }
            Binding::Value { pattern, value, .. } => {
                self.expression(value, frame).and_then(|value| self.bind(pattern, &value, frame))?
            }
        }
        Ok(())
    }

    fn constructor(&mut self, ty: &Type, name: &str, payload: Value<'p>, frame: FrameId) -> Lowered<Value<'p>> {
        let (Layout::Record(parts), Some(own)) = (self.layout(ty, frame), crate::fields::field(ty.fields(), name))
        else {
            return Err(ill_typed("a sum"));
        };
        self.witness(own, &payload, frame);
        let part = |(part, layout): (crate::symbols::Name, Layout)| match &*part {
            TAG => Ok((part, tag(ty, name)?.into())),
            present if present == name => Ok((part, payload.clone())),
            _ => Ok((part, self.blank(&layout, true)?)),
        };
        parts.into_iter().map(part).collect::<Lowered<_>>().map(Value::Record)
    }

    fn attributed(&mut self, attribute: &Attribute, inner: &'p Expression, frame: FrameId) -> Lowered<Value<'p>> {
        let (outer, argument) = (self.advice, attribute.arguments.first().map(|argument| &*argument.name));
        match (&*attribute.name, argument) {
            ("unsafe", _) => self.advice.unchecked = true,
            ("noinline", _) => self.advice.no_inline = true,
            ("sequential", _) => self.advice.parallelism = ir::Parallelism::Sequential,
            ("sequential_outer", _) => self.advice.parallelism = ir::Parallelism::SequentialOuter,
            ("sequential_inner", _) => self.advice.parallelism = ir::Parallelism::SequentialInner,
            ("warn", Some("safety_checks")) => self.advice.warn_of_checks = true,
            ("param", Some(name))
                if let (Some(value), Type::Scalar(ScalarType::I64)) =
                    (self.session.parameters.get(name), &inner.ty) =>
            {
                return Ok(Atom::from(*value).into());
            }
            _ => {}
        }
        let value = self.expression(inner, frame)?;
        self.advice = outer;
        self.locate(inner.span, frame);
        Ok(match &*attribute.name {
            "opaque" => value.map(&mut |leaf| {
                self.builder.bind("opaque", self.builder.names.type_of(leaf), Form::Opaque(leaf)).into()
            }),
            "blank" | "scratch" => value
                .map(&mut |leaf| self.blank_leaf(self.element(leaf), &self.shape(leaf), &*attribute.name == "blank")),
            "trace" => {
                let place = || self.origins.location(self.builder.origin).unwrap_or_default().to_string();
                let (label, values) = (argument.map_or_else(place, String::from).into(), value.leaves());
                value.with_leaves(self.builder.bind_all(
                    "traced",
                    self.builder.types_of(&values),
                    Form::Trace { label, values },
                ))
            }
            _ => value,
        })
    }
}
