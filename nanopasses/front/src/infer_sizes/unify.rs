//! Makes an actual type fit an expected one of the same skeleton, by solving variables.
//!
//! The two sides differ only under arrows and existential sizes. An actual existential size is some fixed
//! size, while an expected one may be whatever fits. Function parameters swap the sides.

use super::checker::Checker;
use super::mismatch::Mismatch;
use super::variables::{Placeholder, SizeKind, SizeVariable, Unsolved};
use crate::session::Checked;
use crate::symbols::Id;
use crate::types::{Argument, Arrow, Part, Size, Substitution, Type};
use arrc_syntax::Span;

type Fit = Result<(), Mismatch>;

struct Unifier<'c, 'a> {
    checker: &'c mut Checker<'a>,
    span: Span,
    /// Parameters and existential sizes of the function types that unification is inside.
    bound: Vec<Id>,
    in_result: bool,
}

impl<'a> Checker<'a> {
    fn unifier(&mut self, span: Span) -> Unifier<'_, 'a> {
        Unifier {
            checker: self,
            span,
            bound: vec![],
            in_result: false,
        }
    }

    pub fn fit(&mut self, expected: &Type, actual: &Type, span: Span) -> Fit {
        self.unifier(span).types(expected, actual)
    }

    /// `subject` names the thing that has the actual type, as in "the body".
    pub fn expect(
        &mut self,
        expected: &Type,
        actual: &Type,
        span: Span,
        subject: &str,
    ) -> Checked<()> {
        self.fit(expected, actual, span)
            .map_err(|mismatch| self.explain(mismatch, [expected, actual], span, subject))
    }

    /// Makes two sizes equal, if that can be done.
    pub fn equate(&mut self, left: &Size, right: &Size, span: Span) -> bool {
        self.unifier(span).sizes(left, right).is_ok()
    }

    /// Keeps a value's type free of existential sizes.
    pub fn make_regular(&mut self, ty: &Type) {
        match self.head(ty) {
            Type::Variable(index) => self.variables.types[index].regular = true,
            other => other
                .fields()
                .iter()
                .for_each(|part| self.make_regular(&part.1)),
        }
    }
}

impl Unifier<'_, '_> {
    fn types(&mut self, expected: &Type, actual: &Type) -> Fit {
        let (expected, actual) = (self.checker.head(expected), self.checker.head(actual));
        match (&expected, &actual) {
            (Type::Scalar(_), Type::Scalar(_)) => Ok(()),
            (Type::Variable(left), Type::Variable(right)) => {
                self.merge(*left.min(right), *left.max(right));
                Ok(())
            }
            (Type::Variable(variable), other) => self.solve(*variable, other, false),
            (other, Type::Variable(variable)) => self.solve(*variable, other, true),
            (_, Type::Exists(sizes, body)) => {
                let fixed = Substitution::of_sizes(
                    sizes.iter().map(|size| (*size, self.fixed_size(*size))),
                );
                self.types(&expected, &fixed.apply(&self.checker.resolve(body)))
            }
            (Type::Exists(sizes, body), _) => {
                let fitting =
                    Substitution::of_sizes(sizes.iter().map(|size| (*size, self.fitting_size())));
                self.types(&fitting.apply(&self.checker.resolve(body)), &actual)
            }
            (Type::Array(left_size, left), Type::Array(right_size, right)) => {
                self.types(left, right)?;
                self.whole_sizes(left_size, right_size)
            }
            (Type::Record(left), Type::Record(right)) | (Type::Sum(left), Type::Sum(right)) => left
                .iter()
                .zip(right.iter())
                .try_for_each(|(left, right)| self.types(&left.1, &right.1)),
            (Type::Function(left), Type::Function(right)) => self.functions(left, right),
            (Type::Named(left, expected), Type::Named(right, actual)) if left == right => expected
                .iter()
                .zip(actual.iter())
                .try_for_each(|pair| match pair {
                    (Argument::Size(left), Argument::Size(right)) => self.whole_sizes(left, right),
                    (Argument::Type(left), Argument::Type(right)) => self.types(left, right),
                    _ => Err(Mismatch::Skeletons),
                }),
            _ => Err(Mismatch::Skeletons),
        }
    }

    /// What an actual existential size is, this time.
    fn fixed_size(&mut self, existential: Id) -> Size {
        let id = self.checker.computed_size(existential, self.span);
        self.bound.extend(self.in_result.then_some(id));
        Size::Name(id)
    }

    /// What an expected existential size is, this time.
    fn fitting_size(&mut self) -> Size {
        let sizes = &mut self.checker.variables.sizes;
        sizes.push(SizeVariable {
            solution: None,
            level: u32::MAX,
            kind: SizeKind::Existential,
            span: self.span,
        });
        Size::Variable(sizes.len() - 1)
    }

    fn functions(&mut self, expected: &Arrow, actual: &Arrow) -> Fit {
        if actual.consumes && !expected.consumes {
            return Err(Mismatch::Consumes);
        }
        let in_result = std::mem::replace(&mut self.in_result, false);
        self.types(&actual.parameter, &expected.parameter)?;
        self.in_result = true;
        self.bound
            .extend(expected.name.into_iter().chain(actual.name));
        match (expected.name, actual.name) {
            (Some(left), Some(right)) if left != right => {
                self.types(
                    &self
                        .checker
                        .resolve(&expected.result)
                        .replace(left, Size::Name(right)),
                    &actual.result,
                )?;
            }
            _ => self.types(&expected.result, &actual.result)?,
        }
        self.in_result = in_result;
        match (&expected.unique, &actual.unique) {
            (Some(wanted), Some(given))
                if wanted.any()
                    && !given.satisfy(wanted, &self.checker.resolve(&actual.result)) =>
            {
                Err(Mismatch::NotUnique)
            }
            _ => Ok(()),
        }
    }

    /// Solves the younger of two placeholders by the older.
    fn merge(&mut self, older: usize, younger: usize) {
        let types = &mut self.checker.variables.types;
        if older != younger {
            types[younger].solution = Some(Type::Variable(older));
            types[older].level = types[older].level.min(types[younger].level);
            types[older].regular |= types[younger].regular;
        }
    }

    /// Solves a placeholder by a type that is the `expected` one, or else the actual one.
    fn solve(&mut self, index: usize, ty: &Type, expected: bool) -> Fit {
        let Placeholder { regular, level, .. } = self.checker.variables.types[index];
        let mut ty = self.checker.resolve(ty);
        if regular {
            let span = self.span;
            ty = ty.open(&mut |size| {
                if expected {
                    self.checker.any_size(span)
                } else {
                    self.fixed_size(size)
                }
            });
        }
        // A size that is bound under an arrow differs from call to call.
        let varies = |name: &Id| self.bound.contains(name);
        let varying: Vec<Id> = ty.free_names().into_iter().filter(varies).collect();
        if regular && !varying.is_empty() {
            varying
                .iter()
                .for_each(|name| _ = self.checker.decide(*name));
            let decided = self.checker.resolve(&ty);
            if decided.free_names().iter().any(varies) {
                return Err(Mismatch::Irregular(ty));
            }
            ty = decided;
        } else if !varying.is_empty() {
            let (sizes, body) = self
                .checker
                .hide(&ty, |name| varying.contains(&name), self.span);
            ty = Type::exists(sizes, body);
        }
        let inside = Unsolved::of(Part::Type(&ty));
        if inside.types.contains(&index) {
            return Err(Mismatch::Infinite);
        }
        self.admit(Part::Type(&ty), &inside, level)?;
        if regular {
            self.checker.make_regular(&ty);
        }
        self.checker.variables.types[index].solution = Some(ty);
        Ok(())
    }

    /// Checks that a solution mentions nothing deeper than its variable's level, and keeps it so.
    fn admit(&mut self, solution: Part, inside: &Unsolved, level: u32) -> Fit {
        if let Some(name) = solution
            .free_names()
            .into_iter()
            .find(|name| self.checker.binder(*name).level > level)
        {
            return Err(Mismatch::Escapes(name));
        }
        self.checker.variables.lower_levels(inside, level);
        Ok(())
    }

    fn whole_sizes(&mut self, expected: &Size, actual: &Size) -> Fit {
        self.sizes(expected, actual)
            .map_err(|mismatch| match mismatch {
                Mismatch::Sizes(..) => Mismatch::Sizes(expected.clone(), actual.clone()),
                other => other,
            })
    }

    fn sizes(&mut self, expected: &Size, actual: &Size) -> Fit {
        let variables = &self.checker.variables;
        let (expected, actual) = (
            variables.resolve_size(expected),
            variables.resolve_size(actual),
        );
        match (&expected, &actual) {
            _ if expected == actual => Ok(()),
            (Size::Variable(left), Size::Variable(right)) => {
                self.solve_size(*left.max(right), Size::Variable(*left.min(right)))
            }
            (Size::Variable(variable), other) | (other, Size::Variable(variable)) => {
                // In `if p then a else f a`, a size may be asked to be the choice between itself and another.
                let circular = matches!(other, Size::Name(id) if self.checker.may_choose(*id, *variable) && self.checker.decide(*id));
                if circular {
                    self.sizes(&expected, &actual)
                } else {
                    self.solve_size(*variable, other.clone())
                }
            }
            (Size::Term(left), Size::Term(right))
                if left.0 == right.0 && left.1.len() == right.1.len() =>
            {
                left.1
                    .iter()
                    .zip(&right.1)
                    .try_for_each(|(left, right)| self.sizes(left, right))
            }
            (Size::Name(id), _) if self.checker.decide(*id) => self.sizes(&expected, &actual),
            (_, Size::Name(id)) if self.checker.decide(*id) => self.sizes(&expected, &actual),
            _ => Err(Mismatch::Sizes(expected, actual)),
        }
    }

    fn solve_size(&mut self, index: usize, size: Size) -> Fit {
        let SizeVariable { level, kind, .. } = self.checker.variables.sizes[index];
        let inside = Unsolved::of(Part::Size(&size));
        if inside.sizes.contains(&index) {
            return Err(Mismatch::Infinite);
        }
        let varying = size
            .free_names()
            .into_iter()
            .find(|name| self.bound.contains(name));
        match varying.filter(|_| kind != SizeKind::Existential) {
            Some(name) if self.checker.decide(name) => {
                return self.sizes(&Size::Variable(index), &size);
            }
            Some(_) => return Err(Mismatch::Sizes(Size::Variable(index), size)),
            None => self.admit(Part::Size(&size), &inside, level)?,
        }
        self.checker.variables.sizes[index].solution = Some(size);
        Ok(())
    }
}
