//! The application of closures.

use super::specialiser::{Meaning, Specialiser};
use super::value::{Callee, FrameId, Value, Written, ill_typed};
use crate::sized::{Argument, Expression, Function};
use crate::symbols::Role;
use crate::types::{Size, Type};
use arrc_ir::ScalarType;
use arrc_syntax::Span;

impl<'p> Specialiser<'p> {
    /// Evaluates an argument, and notes it as the size that the result's type calls it.
    pub fn argument(&mut self, argument: &'p Argument, frame: FrameId) -> Written<Value<'p>> {
        let value = self.expression(&argument.value, frame)?;
        match (&argument.size, &argument.value.ty) {
            (Some(size), Type::Scalar(ScalarType::I64)) => {
                self.remember(size, value.data()?, frame)
            }
            (Some(Size::Name(id)), _)
                if matches!(self.program.symbols[*id].role, Role::Unknown(_)) =>
            {
                self.enter(*id, Meaning::Value(value.clone()), frame)
            }
            _ => {}
        }
        Ok(value)
    }

    pub fn application(
        &mut self,
        function: &'p Expression,
        arguments: &'p [Argument],
        infix: bool,
        span: Span,
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let ordered = (0..arguments.len())
            .map(|at| &arguments[if infix { at } else { arguments.len() - 1 - at }]);
        let mut values = ordered
            .map(|argument| self.argument(argument, frame))
            .collect::<Written<Vec<_>>>()?;
        if !infix {
            values.reverse();
        }
        self.locate(span, frame);
        let origin = self.writer.origin;
        let function = self.expression(function, frame)?;
        self.writer.origin = origin;
        self.apply(&function, &values)
    }

    pub fn apply(&mut self, function: &Value<'p>, arguments: &[Value<'p>]) -> Written<Value<'p>> {
        let Value::Closure(callee, earlier) = function else {
            return Err(ill_typed("a function"));
        };
        let arity = match &**callee {
            Callee::Local(function, _) => function.parameters.len(),
            Callee::Definition(definition, _) => definition.function.parameters.len(),
            Callee::Itself(recursive, _) => recursive.definition.function.parameters.len(),
            Callee::Intrinsic(intrinsic) => intrinsic.parameters.len(),
            Callee::Section(..) | Callee::Guarded(..) | Callee::Hole(..) => 1,
        };
        let all = [earlier, arguments].concat();
        let Some((now, later)) = all.split_at_checked(arity) else {
            return Ok(Value::Closure(callee.clone(), all));
        };
        let origin = self.writer.origin;
        let result = match &**callee {
            Callee::Local(function, home) => self
                .new_frame(Some(*home))
                .and_then(|frame| self.inline(function, now, frame)),
            Callee::Definition(definition, instance) => self.call(definition, *instance, now),
            Callee::Itself(recursive, instance) => self.call_recursive(recursive, *instance, now),
            Callee::Intrinsic(intrinsic) => self.intrinsic(intrinsic, now),
            Callee::Section(operator, right) => {
                self.apply(operator, &[now[0].clone(), right.clone()])
            }
            Callee::Guarded(inner, token) => self
                .apply(inner, now)
                .map(|result| self.guard(&result, *token)),
            Callee::Hole(result, frame) => self.hole(result, *frame),
        }?;
        self.writer.origin = origin;
        if later.is_empty() {
            Ok(result)
        } else {
            self.apply(&result, later)
        }
    }

    /// Writes the function's body here.
    pub fn inline(
        &mut self,
        function: &'p Function,
        arguments: &[Value<'p>],
        frame: FrameId,
    ) -> Written<Value<'p>> {
        function
            .parameters
            .iter()
            .zip(arguments)
            .try_for_each(|(parameter, argument)| self.bind(parameter, argument, frame))?;
        self.expression(&function.body, frame)
    }
}
