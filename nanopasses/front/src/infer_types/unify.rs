//! Makes two types equal, by solving variables.

use super::checker::Checker;
use super::mismatch::Mismatch;
use super::variables::{Bounds, Form, Type, Variable};
use crate::fields::{field, field_order};
use crate::session::Checked;
use crate::symbols::{Lifting, Name};
use arrc_syntax::{Class, Diagnostic, Span};
use std::rc::Rc;

type Fit = Result<(), Mismatch>;

impl Checker<'_> {
    /// `subject` names the thing that has the actual type, as in "the condition".
    pub fn expect(
        &mut self,
        expected: &Type,
        actual: &Type,
        span: Span,
        subject: &str,
    ) -> Checked<()> {
        self.unify(expected, actual)
            .map_err(|mismatch| self.explain(mismatch, [expected, actual], span, subject))
    }

    /// Demands that `ty` hides no more than `most`. `what` is a plural, as in "array elements".
    pub fn limit_lifting(
        &mut self,
        ty: &Type,
        most: Lifting,
        span: Span,
        what: &str,
    ) -> Checked<()> {
        self.restrict(ty, most, false).map_err(|_| {
            let functional = self.restrict(ty, Lifting::Sizes, false).is_err();
            let fault = if functional {
                "may be or contain a function"
            } else {
                "may hide sizes"
            };
            let message = format!(
                "{what} cannot have the type `{}`, which {fault}",
                self.show(ty)
            );
            Diagnostic::error(Class::Type, span, message).into()
        })
    }

    fn restrict(&mut self, ty: &Type, most: Lifting, comparable: bool) -> Fit {
        if most == Lifting::Functions && !comparable {
            return Ok(());
        }
        let ty = self.variables.head(ty);
        match &ty {
            Type::Function(_) | Type::Named(..) if comparable => Err(Mismatch::NotComparable(ty)),
            Type::Function(_) => Err(Mismatch::Lifted(ty)),
            Type::Named(id, _) if most < self.found.symbols.lifting(*id) => {
                Err(Mismatch::Lifted(ty))
            }
            Type::Array(row) if comparable => self.restrict(row, most, comparable),
            Type::Variable(variable) => {
                self.variables.narrow(*variable, |bounds| {
                    bounds.lifting = bounds.lifting.min(most);
                    bounds.comparable |= comparable;
                });
                Ok(())
            }
            other => other
                .fields()
                .iter()
                .try_for_each(|part| self.restrict(&part.1, most, comparable)),
        }
    }

    pub fn unify(&mut self, expected: &Type, actual: &Type) -> Fit {
        let (expected, actual) = (self.variables.head(expected), self.variables.head(actual));
        match (&expected, &actual) {
            (Type::Variable(left), Type::Variable(right)) if left == right => Ok(()),
            (Type::Variable(left), Type::Variable(right)) => self.merge(*left, *right),
            (Type::Variable(variable), other) | (other, Type::Variable(variable)) => {
                self.solve(*variable, other)
            }
            (Type::Scalar(left), Type::Scalar(right)) if left == right => Ok(()),
            (Type::Record(left), Type::Record(right)) | (Type::Sum(left), Type::Sum(right)) => {
                if Rc::ptr_eq(left, right) {
                    return Ok(());
                }
                if !left
                    .iter()
                    .map(|field| &field.0)
                    .eq(right.iter().map(|field| &field.0))
                {
                    let lacks = lacking(&expected, right).or_else(|| lacking(&actual, left));
                    return Err(lacks.unwrap_or(Mismatch::Types(expected.clone(), actual.clone())));
                }
                let sum = matches!(expected, Type::Sum(_));
                left.iter()
                    .zip(right.iter())
                    .try_for_each(|(left, right)| self.parts(sum, &left.0, &left.1, &right.1))
            }
            (Type::Named(left, _), Type::Named(right, _)) if left != right => {
                Err(Mismatch::Types(expected, actual))
            }
            (Type::Array(_), Type::Array(_))
            | (Type::Function(_), Type::Function(_))
            | (Type::Named(..), Type::Named(..)) => expected
                .parts()
                .zip(actual.parts())
                .try_for_each(|(left, right)| self.unify(left, right)),
            _ => Err(Mismatch::Types(expected, actual)),
        }
    }

    /// Two fields, or the payloads of two constructors, with the same name.
    fn parts(&mut self, sum: bool, name: &Name, expected: &Type, actual: &Type) -> Fit {
        if sum && expected.fields().len() != actual.fields().len() {
            return Err(Mismatch::Payloads(name.clone()));
        }
        self.unify(expected, actual)
    }

    /// Joins two unsolved variables, which learn all that was known of either.
    fn merge(&mut self, left: Variable, right: Variable) -> Fit {
        let differ = || Mismatch::Types(Type::Variable(left), Type::Variable(right));
        let (first, second) = self
            .variables
            .bounds(left)
            .zip(self.variables.bounds(right))
            .ok_or_else(differ)?;
        let (level, mut shared) = (first.level.min(second.level), vec![]);
        for (form, other) in [(&first.form, right), (&second.form, left)] {
            form.known()
                .iter()
                .try_for_each(|part| self.admit(other, level, &part.1))?;
        }
        let mut union = |mut all: Rc<Vec<(Name, Type)>>, more: &[(Name, Type)]| {
            for (name, ty) in more {
                match all.binary_search_by(|known| field_order(&known.0, name)) {
                    Ok(at) => shared.push((name.clone(), all[at].1.clone(), ty.clone())),
                    Err(at) => Rc::make_mut(&mut all).insert(at, (name.clone(), ty.clone())),
                }
            }
            all
        };
        let form = match (first.form, second.form) {
            (Form::Any, form) | (form, Form::Any) => form,
            (Form::OneOf(first), Form::OneOf(second)) => {
                Form::OneOf(first.and(second).ok_or_else(differ)?)
            }
            (Form::Fields(first), Form::Fields(second)) => Form::Fields(union(first, &second)),
            (Form::Constructors(first), Form::Constructors(second)) => {
                Form::Constructors(union(first, &second))
            }
            _ => return Err(differ()),
        };
        let sum = matches!(form, Form::Constructors(_));
        let (lifting, comparable) = (
            first.lifting.min(second.lifting),
            first.comparable || second.comparable,
        );
        self.variables.merge(
            left,
            right,
            Bounds {
                form,
                lifting,
                comparable,
                level,
                span: first.span.min(second.span),
            },
        );
        shared
            .iter()
            .try_for_each(|(name, first, second)| self.parts(sum, name, first, second))
    }

    /// `ty` is not a variable.
    fn solve(&mut self, variable: Variable, ty: &Type) -> Fit {
        let differ = || Mismatch::Types(Type::Variable(variable), ty.clone());
        let Bounds {
            form,
            lifting,
            comparable,
            level,
            ..
        } = self.variables.bounds(variable).ok_or_else(differ)?;
        match (&form, ty) {
            (Form::OneOf(scalars), Type::Scalar(scalar)) if scalars.contains(*scalar) => {}
            (Form::OneOf(scalars), _) => return Err(Mismatch::NotOneOf(ty.clone(), *scalars)),
            (Form::Any, _)
            | (Form::Fields(_), Type::Record(_))
            | (Form::Constructors(_), Type::Sum(_)) => {}
            _ => return Err(differ()),
        }
        self.admit(variable, level, ty)?;
        for (name, known) in form.known() {
            let other = field(ty.fields(), name)
                .ok_or_else(|| Mismatch::Lacks(ty.clone(), name.clone()))?;
            self.parts(matches!(ty, Type::Sum(_)), name, known, other)?;
        }
        self.restrict(ty, lifting, comparable)?;
        self.variables.solve(variable, ty.clone());
        Ok(())
    }

    /// Checks that `ty` may become part of a variable at this level, and keeps it so.
    fn admit(&mut self, variable: Variable, level: u32, ty: &Type) -> Fit {
        let (mut inside, mut escaping) = (vec![], None);
        self.variables.walk(ty, &mut |part| match part {
            Type::Variable(inner) => inside.push(*inner),
            Type::Named(id, _) if self.levels.get(id).is_some_and(|own| *own > level) => {
                escaping = Some(*id)
            }
            _ => {}
        });
        if inside.contains(&variable) {
            return Err(Mismatch::Infinite);
        }
        inside.into_iter().for_each(|inner| {
            self.variables
                .narrow(inner, |bounds| bounds.level = bounds.level.min(level))
        });
        escaping.map_or(Ok(()), |id| Err(Mismatch::Escapes(id)))
    }
}

/// A field or constructor of the other type that this one lacks, unless the other is a tuple.
fn lacking(ty: &Type, other: &[(Name, Type)]) -> Option<Mismatch> {
    let missing = other
        .iter()
        .find(|part| field(ty.fields(), &part.0).is_none() && field(other, "0").is_none())?;
    Some(Mismatch::Lacks(ty.clone(), missing.0.clone()))
}
