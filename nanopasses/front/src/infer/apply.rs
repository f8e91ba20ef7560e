//! Applications, operators and sections.
//!
//! A result's type may depend on an argument. The argument then takes the parameter's place in that type,
//! or an unknown size does, if the argument cannot be written as a size.

use super::sizes::unpacking;
use super::*;
use crate::typed::{self, Expression, Kind, Literal};
use arrc_syntax::Class;
use arrc_syntax::tree::{self, ExpressionKind as E, Number};
use arrc_values::ScalarType;

impl Checker<'_> {
    pub fn call(
        &mut self,
        function: &tree::Expression,
        arguments: &[tree::Expression],
        span: Span,
    ) -> Checked<Expression> {
        let (function, arguments) = (self.expression(function)?, self.expressions(arguments)?);
        self.apply(function, arguments, false, span)
    }

    pub fn infix(
        &mut self,
        operator: &[tree::Identifier],
        operands: &[&tree::Expression],
        span: Span,
    ) -> Checked<Expression> {
        let operator = self.variable(operator)?;
        if let (Kind::Variable(id), [left, right]) = (&operator.kind, operands)
            && let name @ ("&&" | "||") = &**self.name(*id)
        {
            let decides = name == "||";
            let literal = Literal { number: Number::Integer(decides.into()), ty: Some(ScalarType::Bool) };
            let early = Box::new(Expression { kind: Kind::Literal(literal), ty: Type::BOOL, span });
            let left = self.expression_of(&Type::BOOL, left, "the operand")?.into();
            let right = self.expression_of(&Type::BOOL, right, "the operand")?.into();
            let kind = if decides { Kind::If(left, early, right) } else { Kind::If(left, right, early) };
            return Ok(Expression { kind, ty: Type::BOOL, span });
        }
        let operands = operands.iter().map(|operand| self.expression(operand)).collect::<Checked<_>>()?;
        self.apply(operator, operands, true, span)
    }

    pub fn prefix(&mut self, intrinsic: &str, operand: &tree::Expression, span: Span) -> Checked<Expression> {
        let Some(Term::Value(value)) = self.intrinsics.terms.get(intrinsic).cloned() else {
            return Err(Diagnostic::error(Class::Internal, span, format!("there is no intrinsic `{intrinsic}`")).into());
        };
        let (operator, operand) =
            (self.instance(&value, Span { end: span.start + 1, ..span })?, self.expression(operand)?);
        self.apply(operator, vec![operand], true, span)
    }

    pub fn right_section(
        &mut self,
        operator: &[tree::Identifier],
        right: &tree::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let (operator, right) = (self.variable(operator)?, self.expression(right)?);
        let first = self.arrow(&operator.ty, &operator, 0, right.span)?;
        let second = self.arrow(&first.result, &operator, 1, right.span)?;
        let mut unknowns = vec![];
        let (right, result) = self.pass(&second, right, &operator, &mut unknowns)?;
        let arrow = Arrow { result, unique: second.unique.clone(), parameter: first.parameter.clone(), ..*first };
        Ok(unpacking(unknowns, Kind::Section(operator.into(), right.into()), Type::Function(arrow.into()), span))
    }

    pub fn access_section(&mut self, steps: &[tree::Step<tree::Expression>], span: Span) -> Checked<Expression> {
        let name: Name = "the section's argument".into();
        let start = tree::Expression { kind: E::Name(vec![tree::Identifier { name: name.clone(), span }]), span };
        let body = steps
            .iter()
            .fold(start, |target, step| tree::Expression { kind: E::Access(target.into(), step.clone()), span });
        let parameters = vec![tree::Pattern { kind: tree::PatternKind::Name(name), span }];
        self.lambda(&tree::Function { type_parameters: vec![], parameters, result: None, body }, span)
    }

    fn apply(&mut self, function: Expression, values: Vec<Expression>, infix: bool, span: Span) -> Checked<Expression> {
        let (mut ty, mut arguments, mut unknowns) = (function.ty.clone(), vec![], vec![]);
        for value in values {
            let arrow = self.arrow(&ty, &function, arguments.len(), value.span)?;
            let (argument, result) = self.pass(&arrow, value, &function, &mut unknowns)?;
            self.reject_existential_parameter(&result, &function, argument.value.span)?;
            arguments.push(argument);
            ty = self.unpack(&result, span, &mut unknowns);
        }
        Ok(unpacking(unknowns, Kind::Apply { function: function.into(), arguments, infix }, ty, span))
    }

    fn describe_function(&self, function: &Expression) -> String {
        let sources = self.session.sources.borrow();
        let text = sources.text(function.span).trim_matches(['(', ')']);
        if matches!(function.bare().kind, Kind::Variable(_)) { format!("`{text}`") } else { "this function".into() }
    }

    /// `ty` as a function type. It is the type of `function` after it has been given `given` arguments.
    fn arrow(&mut self, ty: &Type, function: &Expression, given: usize, argument: Span) -> Checked<Rc<Arrow>> {
        if let Type::Function(arrow) = self.head(ty) {
            return Ok(arrow);
        }
        let (parameter, result) = (self.any_type(argument), self.any_type(argument));
        let arrow = Rc::new(Arrow { name: None, parameter, consumes: false, result, unique: Some(Marks::None) });
        if self.fit(&Type::Function(arrow.clone()), ty, argument, false).is_ok() {
            return Ok(arrow);
        }
        let message = match given {
            0 => format!("this has the type `{}`, so it cannot be applied as a function", self.show(ty)),
            _ => format!(
                "{} takes {}, but is given more",
                self.describe_function(function),
                crate::counted(given, "argument")
            ),
        };
        let error =
            Diagnostic::error(Class::Type, function.span, message).label(argument, "this argument is left over");
        let indexing =
            matches!(self.head(ty), Type::Array(..)) && self.session.sources.borrow().text(argument).starts_with('[');
        Err(if indexing { error.hint("to index an array, leave no space before `[`") } else { error }.into())
    }

    /// Passes one argument, and gives the type of the result.
    fn pass(
        &mut self,
        arrow: &Arrow,
        value: Expression,
        function: &Expression,
        unknowns: &mut Vec<Id>,
    ) -> Checked<(typed::Argument, Type)> {
        if let Err(mismatch) = self.fit(&arrow.parameter, &value.ty, value.span, false) {
            let subject = format!("this argument of {}", self.describe_function(function));
            return Err(self.explain(mismatch, &arrow.parameter, &value.ty, value.span, &subject));
        }
        let Some(name) = arrow.name else { return Ok((typed::Argument { value, size: None }, arrow.result.clone())) };
        let result = self.resolve(&arrow.result);
        if !result.free_names().contains(&name) {
            return Ok((typed::Argument { value, size: None }, result));
        }
        let size = self.as_size(&value).unwrap_or_else(|| {
            unknowns.push(self.unknown(value.span, "the value of this argument"));
            Size::Name(unknowns[unknowns.len() - 1])
        });
        Ok((typed::Argument { value, size: Some(size.clone()) }, result.replace(name, size)))
    }

    /// A type parameter that has turned out to hide sizes cannot be the parameter of a function that is still
    /// to be passed, as in `filter p >-> length`: that function would need a size that does not exist yet.
    fn reject_existential_parameter(&self, rest: &Type, function: &Expression, span: Span) -> Checked<()> {
        let Type::Function(next) = rest else { return Ok(()) };
        if let Type::Function(callback) = &next.parameter
            && let Type::Exists(..) = self.head(&callback.parameter)
            && let Some(declared) = function.ty.spine().0.iter().rev().nth(rest.spine().0.len() - 1)
            && matches!(&declared.parameter, Type::Function(declared) if matches!(declared.parameter, Type::Variable(_)))
            && !self.attempt.ignore_sizes
        {
            let message = format!(
                "{} cannot pass on a result whose size is not known beforehand",
                self.describe_function(function)
            );
            return Err(Diagnostic::error(Class::Size, span, message)
                .hint("apply the functions one at a time, with `|>`")
                .into());
        }
        Ok(())
    }
}
