//! Applications and sections.
//!
//! A result's type may depend on an argument. The argument then takes the parameter's place in that type,
//! or an unknown size does, if the argument cannot be written as a size.

use super::checker::{Checker, ill_typed};
use super::sizes::unpacking;
use crate::resolved;
use crate::session::Checked;
use crate::sized::{Argument, Expression, Kind};
use crate::symbols::Id;
use crate::types::{Arrow, Type};
use arrc_syntax::{Class, Diagnostic, Span};
use std::rc::Rc;

impl Checker<'_> {
    pub fn apply(
        &mut self,
        callee: &resolved::Expression,
        values: &[resolved::Expression],
        infix: bool,
        span: Span,
    ) -> Checked<Expression> {
        let (function, values) = (self.expression(callee)?, self.expressions(values)?);
        let (mut ty, mut arguments, mut unknowns) = (function.ty.clone(), vec![], vec![]);
        for value in values {
            let arrow = self.arrow(&ty, span)?;
            let (argument, result) = self.pass(&arrow, value, callee, &mut unknowns)?;
            if self.passes_on_existential(&result, &function.ty) {
                let callee = self.session.describe(callee);
                let message =
                    format!("{callee} cannot pass on a result whose size is not known beforehand");
                let error = Diagnostic::error(Class::Size, argument.value.span, message);
                return Err(error
                    .hint("apply the functions one at a time, with `|>`")
                    .into());
            }
            arguments.push(argument);
            ty = self.unpack(&result, span, &mut unknowns);
        }
        Ok(unpacking(
            unknowns,
            Kind::Apply {
                function: function.into(),
                arguments,
                infix,
            },
            ty,
            span,
        ))
    }

    pub fn section(
        &mut self,
        callee: &resolved::Expression,
        right: &resolved::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let (operator, right, mut unknowns) =
            (self.expression(callee)?, self.expression(right)?, vec![]);
        let first = self.arrow(&operator.ty, span)?;
        let second = self.arrow(&first.result, span)?;
        let (right, result) = self.pass(&second, right, callee, &mut unknowns)?;
        let arrow = Arrow {
            result,
            unique: second.unique.clone(),
            parameter: first.parameter.clone(),
            ..*first
        };
        Ok(unpacking(
            unknowns,
            Kind::Section(operator.into(), right.into()),
            Type::Function(arrow.into()),
            span,
        ))
    }

    fn arrow(&mut self, ty: &Type, span: Span) -> Checked<Rc<Arrow>> {
        match self.expand(ty) {
            Type::Function(arrow) => Ok(arrow),
            Type::Exists(..) => {
                let message =
                    "this operator's type has a size that exists only once it has its left operand";
                Err(Diagnostic::error(Class::Size, span, message)
                    .hint("write the section as a lambda")
                    .into())
            }
            _ => Err(ill_typed("a function", span)),
        }
    }

    /// Passes one argument, and gives the type of the result.
    fn pass(
        &mut self,
        arrow: &Arrow,
        value: Expression,
        callee: &resolved::Expression,
        unknowns: &mut Vec<Id>,
    ) -> Checked<(Argument, Type)> {
        if let Err(mismatch) = self.fit(&arrow.parameter, &value.ty, value.span) {
            let subject = format!("this argument of {}", self.session.describe(callee));
            return Err(self.explain(
                mismatch,
                [&arrow.parameter, &value.ty],
                value.span,
                &subject,
            ));
        }
        let Some(name) = arrow.name else {
            return Ok((Argument { value, size: None }, arrow.result.clone()));
        };
        let result = self.resolve(&arrow.result);
        if !result.free_names().contains(&name) {
            return Ok((Argument { value, size: None }, result));
        }
        let size = self.as_size(&value);
        let size = size.unwrap_or_else(|| {
            self.unknown_among(unknowns, value.span, "the value of this argument")
        });
        Ok((
            Argument {
                value,
                size: Some(size.clone()),
            },
            result.replace(name, size),
        ))
    }

    /// A type parameter that has turned out to hide sizes cannot be the parameter of a function that is still
    /// to be passed, as in `filter p >-> length`: that function would need a size that does not exist yet.
    /// `rest` is what is left of the type `whole`.
    fn passes_on_existential(&self, rest: &Type, whole: &Type) -> bool {
        let Type::Function(next) = rest else {
            return false;
        };
        let Type::Function(callback) = &next.parameter else {
            return false;
        };
        matches!(self.variables.head(&callback.parameter), Type::Exists(..))
            && whole.spine().0.iter().rev().nth(rest.spine().0.len() - 1).is_some_and(|declared| {
                matches!(&declared.parameter, Type::Function(declared) if matches!(declared.parameter, Type::Variable(_)))
            })
    }
}
