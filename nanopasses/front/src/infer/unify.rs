//! Makes an actual type fit an expected one, by solving variables.
//!
//! The two sides differ only under arrows and existential sizes. An actual existential size is some fixed
//! size, while an expected one may be whatever fits. Function parameters swap the sides.

use super::mismatch::Mismatch;
use super::variables::Shape;
use super::*;
use arrc_syntax::Class;

type Fit = Result<(), Mismatch>;

struct Unifier<'c, 'a> {
    checker: &'c mut Checker<'a>,
    span: Span,
    ignore_sizes: bool,
    /// Parameters and existential sizes of the function types that unification is inside.
    bound: Vec<Id>,
    in_result: bool,
}

impl Checker<'_> {
    pub fn fit(&mut self, expected: &Type, actual: &Type, span: Span, ignore_sizes: bool) -> Fit {
        let ignore_sizes = ignore_sizes || self.attempt.ignore_sizes;
        Unifier { checker: self, span, ignore_sizes, bound: vec![], in_result: false }.types(expected, actual)
    }

    /// `subject` names the thing that has the actual type, as in "the condition".
    pub fn expect(&mut self, expected: &Type, actual: &Type, span: Span, subject: &str) -> Checked<()> {
        self.fit(expected, actual, span, false)
            .map_err(|mismatch| self.explain(mismatch, expected, actual, span, subject))
    }

    pub fn expect_shape(&mut self, expected: &Type, actual: &Type, span: Span, subject: &str) -> Checked<()> {
        self.fit(expected, actual, span, true)
            .map_err(|mismatch| self.explain(mismatch, expected, actual, span, subject))
    }

    /// Demands that `ty` hides no more than `most`. `what` is a plural, as in "array elements".
    pub fn limit_lifting(&mut self, ty: &Type, most: Lifting, span: Span, what: &str) -> Checked<()> {
        self.restrict(ty, most, false).map_err(|_| {
            let functional = self.restrict(ty, Lifting::Sizes, false).is_err();
            let fault = if functional { "may be or contain a function" } else { "may hide sizes" };
            let message = format!("{what} cannot have the type `{}`, which {fault}", self.show(ty));
            Diagnostic::error(Class::Type, span, message).into()
        })
    }

    fn restrict(&mut self, ty: &Type, most: Lifting, comparable: bool) -> Fit {
        let ty = self.head(ty);
        let parts = match &ty {
            Type::Function(_) | Type::Named(..) if comparable => return Err(Mismatch::NotComparable(ty)),
            Type::Function(_) if most < Lifting::Functions => return Err(Mismatch::Lifted(ty)),
            Type::Named(id, _) if most < self.program.symbols.lifting(*id) => return Err(Mismatch::Lifted(ty)),
            Type::Exists(..) if most == Lifting::Unlifted && !self.attempt.ignore_sizes => {
                return Err(Mismatch::Irregular(ty));
            }
            Type::Exists(_, inner) => return self.restrict(inner, most, comparable),
            Type::Array(_, row) if comparable => return self.restrict(row, most, comparable),
            Type::Variable(index) => {
                let variable = &mut self.variables.types[*index];
                variable.lifting = variable.lifting.min(most);
                variable.comparable |= comparable;
                return Ok(());
            }
            other => other.fields(),
        };
        parts.iter().try_for_each(|part| self.restrict(&part.1, most, comparable))
    }

    /// Keeps the variables in `ty` from mentioning, or being generalised at, anything deeper than `level`.
    pub fn lower_levels(&mut self, (types, sizes): &(Vec<usize>, Vec<usize>), level: u32) {
        let variables = &mut self.variables;
        types.iter().for_each(|&index| variables.types[index].level = variables.types[index].level.min(level));
        sizes.iter().for_each(|&index| variables.sizes[index].level = variables.sizes[index].level.min(level));
    }
}

impl Unifier<'_, '_> {
    fn types(&mut self, expected: &Type, actual: &Type) -> Fit {
        let (expected, actual) = (self.checker.head(expected), self.checker.head(actual));
        match (&expected, &actual) {
            (Type::Variable(left), Type::Variable(right)) if left == right => Ok(()),
            (Type::Variable(left), Type::Variable(right)) => self.merge(*left.min(right), *left.max(right)),
            (Type::Variable(variable), other) => self.solve_opened(*variable, other, false),
            (other, Type::Variable(variable)) => self.solve_opened(*variable, other, true),
            (_, Type::Exists(sizes, body)) => {
                let fixed: Vec<Id> =
                    sizes.iter().map(|_| self.checker.unknown(self.span, "a size that this computes")).collect();
                if self.in_result {
                    self.bound.extend(&fixed);
                }
                let renaming = Substitution::of_sizes(sizes.iter().copied().zip(fixed.into_iter().map(Size::Name)));
                self.types(&expected, &renaming.apply(body))
            }
            (Type::Exists(sizes, body), _) => {
                let first = self.checker.variables.sizes.len();
                let body = self.checker.with_any_sizes(sizes, body, self.span);
                self.checker.variables.sizes[first..]
                    .iter_mut()
                    .for_each(|size| (size.existential, size.level) = (true, u32::MAX));
                self.types(&body, &actual)
            }
            (Type::Scalar(left), Type::Scalar(right)) if left == right => Ok(()),
            (Type::Array(left_size, left), Type::Array(right_size, right)) => {
                self.types(left, right)?;
                self.whole_sizes(left_size, right_size)
            }
            (Type::Record(left), Type::Record(right)) | (Type::Sum(left), Type::Sum(right)) => {
                if !left.iter().map(|field| &field.0).eq(right.iter().map(|field| &field.0)) {
                    let positional = |fields: &[(Name, Type)]| field(fields, "0").is_some();
                    let lacking = |ty: &Type, other: &[(Name, Type)]| {
                        let missing =
                            other.iter().find(|part| field(ty.fields(), &part.0).is_none() && !positional(other))?;
                        Some(Mismatch::Lacks(ty.clone(), missing.0.clone()))
                    };
                    let lacks = lacking(&expected, right).or_else(|| lacking(&actual, left));
                    return Err(lacks.unwrap_or(Mismatch::Types(expected.clone(), actual.clone())));
                }
                let sum = matches!(expected, Type::Sum(_));
                left.iter()
                    .zip(right.iter())
                    .try_for_each(|((name, left), (_, right))| self.parts(sum, name, left, right))
            }
            (Type::Function(left), Type::Function(right)) => self.functions(left, right),
            (Type::Named(left, left_arguments), Type::Named(right, right_arguments)) if left == right => {
                left_arguments.iter().zip(right_arguments.iter()).try_for_each(|pair| match pair {
                    (Argument::Size(left), Argument::Size(right)) => self.whole_sizes(left, right),
                    (Argument::Type(left), Argument::Type(right)) => self.types(left, right),
                    _ => Err(Mismatch::Types(expected.clone(), actual.clone())),
                })
            }
            _ => Err(Mismatch::Types(expected, actual)),
        }
    }

    /// Two fields, or the payloads of two constructors, with the same name.
    fn parts(&mut self, sum: bool, name: &Name, expected: &Type, actual: &Type) -> Fit {
        if sum && expected.fields().len() != actual.fields().len() {
            return Err(Mismatch::Payloads(name.clone()));
        }
        self.types(expected, actual)
    }

    fn functions(&mut self, expected: &Arrow, actual: &Arrow) -> Fit {
        if actual.consumes && !expected.consumes {
            return Err(Mismatch::Consumes);
        }
        let in_result = std::mem::replace(&mut self.in_result, false);
        self.types(&actual.parameter, &expected.parameter)?;
        self.in_result = true;
        self.bound.extend(expected.name.into_iter().chain(actual.name));
        match (expected.name, actual.name) {
            (Some(left), Some(right)) if left != right => {
                self.types(&self.checker.resolve(&expected.result).replace(left, Size::Name(right)), &actual.result)?;
            }
            _ => self.types(&expected.result, &actual.result)?,
        }
        self.in_result = in_result;
        match (&expected.unique, &actual.unique) {
            (Some(wanted), Some(given))
                if wanted.any() && !given.cover(wanted, &self.checker.resolve(&actual.result)) =>
            {
                Err(Mismatch::NotUnique)
            }
            _ => Ok(()),
        }
    }

    /// What is known of a variable has no second copy in which differing sizes could be found later,
    /// so its sizes must agree even where others need not.
    fn known_parts(&mut self, sum: bool, name: &Name, known: &Type, other: &Type) -> Fit {
        let ignore_sizes = std::mem::replace(&mut self.ignore_sizes, self.checker.attempt.ignore_sizes);
        let fit = self.parts(sum, name, known, other);
        self.ignore_sizes = ignore_sizes;
        fit
    }

    /// Solves the younger of two variables by the older, which learns all that was known of either.
    fn merge(&mut self, older: usize, younger: usize) -> Fit {
        let variables = &self.checker.variables;
        let (kept, gone) = (variables.types[older].clone(), variables.types[younger].clone());
        let differ = || Mismatch::Types(Type::Variable(older), Type::Variable(younger));
        let (mut shared, sum) = (vec![], matches!(kept.shape, Shape::Constructors(_)));
        let level = kept.level.min(gone.level);
        let shape = match (kept.shape, gone.shape) {
            (Shape::Any, shape) | (shape, Shape::Any) => shape,
            (Shape::OneOf(left), Shape::OneOf(right)) => {
                Shape::OneOf(left.and(right).default_type().map(|_| left.and(right)).ok_or_else(differ)?)
            }
            (Shape::Fields(mut left), Shape::Fields(right))
            | (Shape::Constructors(mut left), Shape::Constructors(right)) => {
                for (name, ty) in right {
                    match left.binary_search_by(|known| field_order(&known.0, &name)) {
                        Ok(at) => shared.push((name, left[at].1.clone(), ty)),
                        Err(at) => left.insert(at, (name, ty)),
                    }
                }
                if sum { Shape::Constructors(left) } else { Shape::Fields(left) }
            }
            _ => return Err(differ()),
        };
        if let Shape::Fields(known) | Shape::Constructors(known) = &shape {
            let parts = known.iter().map(|part| part.1.clone()).chain(shared.iter().map(|part| part.2.clone()));
            let inside = variables.unsolved(&Type::tuple(parts));
            if inside.0.contains(&older) || inside.0.contains(&younger) {
                return Err(Mismatch::Infinite);
            }
            self.checker.lower_levels(&inside, level);
        }
        let types = &mut self.checker.variables.types;
        types[younger].solution = Some(Type::Variable(older));
        let variable = &mut types[older];
        (variable.shape, variable.level) = (shape, level);
        (variable.lifting, variable.comparable) = (kept.lifting.min(gone.lifting), kept.comparable || gone.comparable);
        shared.iter().try_for_each(|(name, left, right)| self.known_parts(sum, name, left, right))
    }

    /// Where a parametric module has put existential sizes in a parameter's type, one call sees one size.
    fn solve_opened(&mut self, index: usize, ty: &Type, expected: bool) -> Fit {
        if self.in_result || self.checker.variables.types[index].lifting > Lifting::Unlifted {
            return self.solve(index, ty);
        }
        let span = self.span;
        let mut fresh = |checker: &mut Checker| {
            if expected { checker.any_size(span) } else { Size::Name(checker.unknown(span, "a size of this")) }
        };
        let opened = self.checker.open(ty, &mut fresh);
        self.solve(index, &opened)
    }

    fn solve(&mut self, index: usize, ty: &Type) -> Fit {
        let variable = self.checker.variables.types[index].clone();
        match (&variable.shape, ty.unpacked()) {
            (Shape::Any, _) => {}
            (Shape::OneOf(scalars), Type::Scalar(scalar)) if scalars.contains(*scalar) => {}
            (Shape::OneOf(scalars), _) => return Err(Mismatch::NotOneOf(ty.clone(), *scalars)),
            (Shape::Fields(known), Type::Record(all)) | (Shape::Constructors(known), Type::Sum(all)) => {
                for (name, part) in known {
                    let other = field(all, name).ok_or_else(|| Mismatch::Lacks(ty.clone(), name.clone()))?;
                    let other = if let Type::Exists(sizes, _) = ty {
                        &self.checker.with_any_sizes(sizes, other, self.span)
                    } else {
                        other
                    };
                    self.known_parts(matches!(variable.shape, Shape::Constructors(_)), name, part, other)?;
                }
            }
            _ => return Err(Mismatch::Types(Type::Variable(index), ty.clone())),
        }
        if self.checker.variables.types[index].solution.is_some() {
            return self.types(&Type::Variable(index), ty);
        }
        let ty = if matches!(ty, Type::Scalar(_)) { ty.clone() } else { self.admit(index, ty)? };
        self.checker.variables.types[index].solution = Some(ty);
        Ok(())
    }

    /// Checks that a variable may stand for `ty`, and hides the sizes that are bound under an arrow.
    fn admit(&mut self, index: usize, ty: &Type) -> Result<Type, Mismatch> {
        let checker = &mut *self.checker;
        let variables::TypeVariable { lifting, comparable, level, .. } = checker.variables.types[index];
        let mut ty = checker.resolve(ty);
        let inside = checker.variables.unsolved(&ty);
        if inside.0.contains(&index) {
            return Err(Mismatch::Infinite);
        }
        let mut names = if checker.attempt.ignore_sizes { vec![] } else { ty.free_names() };
        if names.iter().any(|name| self.bound.contains(name)) {
            if lifting == Lifting::Unlifted {
                return Err(Mismatch::Irregular(ty));
            }
            let (sizes, body) = checker.hide(&ty, |name| self.bound.contains(&name), self.span);
            ty = Type::exists(sizes, body);
            names = ty.free_names();
        }
        ty.walk(&mut |part| names.extend(if let Part::Type(Type::Named(id, _)) = part { Some(*id) } else { None }));
        if let Some(name) = names.into_iter().find(|name| checker.program.symbols[*name].level > level) {
            return Err(Mismatch::Escapes(name));
        }
        checker.restrict(&ty, lifting, comparable)?;
        checker.lower_levels(&inside, level);
        Ok(ty)
    }

    fn whole_sizes(&mut self, expected: &Size, actual: &Size) -> Fit {
        if self.ignore_sizes {
            return Ok(());
        }
        self.sizes(expected, actual).map_err(|mismatch| match mismatch {
            Mismatch::Sizes(..) => Mismatch::Sizes(expected.clone(), actual.clone()),
            other => other,
        })
    }

    fn sizes(&mut self, expected: &Size, actual: &Size) -> Fit {
        let variables = &self.checker.variables;
        let (expected, actual) = (variables.resolve_size(expected), variables.resolve_size(actual));
        match (&expected, &actual) {
            _ if expected == actual => Ok(()),
            (Size::Variable(left), Size::Variable(right)) => {
                self.solve_size(*left.max(right), Size::Variable(*left.min(right)))
            }
            (Size::Variable(variable), other) | (other, Size::Variable(variable)) => {
                self.solve_size(*variable, other.clone())
            }
            (Size::Term(left), Size::Term(right)) if left.0 == right.0 && left.1.len() == right.1.len() => {
                left.1.iter().zip(&right.1).try_for_each(|(left, right)| self.sizes(left, right))
            }
            _ => Err(Mismatch::Sizes(expected, actual)),
        }
    }

    fn solve_size(&mut self, index: usize, size: Size) -> Fit {
        let variables::SizeVariable { level, existential, .. } = self.checker.variables.sizes[index];
        let mut inside = vec![];
        Part::Size(&size).walk(&mut |part| {
            inside.extend(if let Part::Size(Size::Variable(inner)) = part { Some(*inner) } else { None })
        });
        if inside.contains(&index) {
            return Err(Mismatch::Infinite);
        }
        for name in size.free_names() {
            if self.bound.contains(&name) && !existential {
                return Err(Mismatch::Sizes(Size::Variable(index), size));
            } else if self.checker.program.symbols[name].level > level {
                return Err(Mismatch::Escapes(name));
            }
        }
        self.checker.lower_levels(&(vec![], inside), level);
        self.checker.variables.sizes[index].solution = Some(size);
        Ok(())
    }
}
