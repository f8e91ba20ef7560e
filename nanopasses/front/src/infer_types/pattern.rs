//! The rules for what binds names: patterns, functions and type expressions.

use super::checker::{Checker, Scheme};
use super::variables::{Form, Type};
use crate::fields::{field, map_fields, numbered, try_map_fields};
use crate::resolved::{self, Function, Pattern, PatternKind, Size, TypeArgument, TypeKind};
use crate::session::Checked;
use crate::symbols::{Id, Lifting, Name, Parameter};
use arrc_syntax::{Diagnostic, Span};

impl Checker<'_> {
    /// Checks a pattern against the type of what it matches, and gives its names their types.
    pub fn pattern(&mut self, pattern: &Pattern, ty: &Type) -> Checked<()> {
        let span = pattern.span;
        let matches = |checker: &mut Self, own: &Type| {
            // An edit that suits an expression would spoil a pattern.
            let outcome = checker.expect(own, ty, span, "the value that this pattern matches");
            outcome.map_err(|error| {
                Box::new(Diagnostic {
                    edits: vec![],
                    ..*error
                })
            })
        };
        match &pattern.kind {
            PatternKind::Wildcard => Ok(()),
            PatternKind::Name(id) => {
                self.locals.insert(*id, ty.clone().into());
                Ok(())
            }
            PatternKind::Literal(literal) => {
                let own = self.literal_type(literal, span);
                matches(self, &own)
            }
            PatternKind::Ascription(inner, annotation) => {
                let stated = self.annotation(annotation)?;
                matches(self, &stated)?;
                self.pattern(inner, &stated)
            }
            PatternKind::Record(fields) => {
                let known = self.variables.head(ty);
                let own = self.record_like(fields, &known, span);
                matches(self, &own)?;
                fields
                    .iter()
                    .zip(own.parts())
                    .try_for_each(|(field, ty)| self.pattern(&field.1, ty))
            }
            PatternKind::Constructor(name, payload) => {
                let known = field(self.variables.head(ty).fields(), name)
                    .cloned()
                    .unwrap_or_else(|| Type::tuple([]));
                let own = self.record_like(&numbered(payload), &known, span);
                let sum = self.sum_with(name, own.clone(), span);
                matches(self, &sum)?;
                payload
                    .iter()
                    .zip(own.parts())
                    .try_for_each(|(part, ty)| self.pattern(part, ty))
            }
        }
    }

    /// A record of these fields, with the types that they have in `known`, or else with fresh variables.
    fn record_like<T>(&mut self, fields: &[(Name, T)], known: &Type, span: Span) -> Type {
        let known = if let Type::Record(fields) = known {
            &fields[..]
        } else {
            &[]
        };
        let ty = |(name, _): &(Name, T)| {
            (
                name.clone(),
                field(known, name)
                    .cloned()
                    .unwrap_or_else(|| self.any_type(span)),
            )
        };
        Type::Record(fields.iter().map(ty).collect())
    }

    /// Some sum that has this constructor.
    pub fn sum_with(&mut self, name: &Name, payload: Type, span: Span) -> Type {
        self.constrained(
            span,
            Form::Constructors(vec![(name.clone(), payload)].into()),
            Lifting::Functions,
        )
    }

    pub fn declare_sizes(&mut self, sizes: impl IntoIterator<Item = Id>) {
        self.locals
            .extend(sizes.into_iter().map(|size| (size, Type::SIZE.into())));
    }

    /// Gives the type parameters among these.
    pub fn declare(&mut self, parameters: &[Parameter]) -> Vec<Id> {
        self.declare_sizes(parameters.iter().filter_map(|parameter| parameter.size()));
        let types: Vec<Id> = parameters
            .iter()
            .filter_map(|parameter| parameter.ty())
            .collect();
        self.levels.extend(types.iter().map(|id| (*id, self.level)));
        types
    }

    /// `itself` is the name under which the body calls the function, at the same types.
    pub fn function(&mut self, function: &Function, itself: Option<Id>) -> Checked<Scheme<Type>> {
        self.level += 1;
        let parameters = self.declare(&function.type_parameters);
        let mut types = vec![];
        for pattern in &function.parameters {
            let ty = self.any_type(pattern.span);
            self.pattern(pattern, &ty)?;
            if !matches!(pattern.kind, PatternKind::Ascription(..)) {
                self.note(pattern.node, ty.clone());
            }
            types.push(ty);
        }
        let result = match &function.result {
            Some(stated) => self.annotation(stated)?,
            None => self.any_type(function.body.span),
        };
        self.note(function.node, result.clone());
        let whole = types
            .into_iter()
            .rev()
            .fold(result.clone(), |result, parameter| {
                Type::function(parameter, result)
            });
        self.locals
            .extend(itself.map(|id| (id, whole.clone().into())));
        let body = self.expression(&function.body)?;
        let subject = if function.result.is_none() && itself.is_some() {
            "the body of this recursive function"
        } else {
            "the body"
        };
        self.expect(&result, &body, function.body.tail(), subject)
            .map_err(|error| match &function.result {
                Some(stated) => error
                    .label(stated.span, "the result's type is stated here")
                    .into(),
                None => error,
            })?;
        self.level -= 1;
        // An instance must find the type parameters, also where variables stand for them.
        let body = if parameters.is_empty() {
            whole
        } else {
            self.variables.resolve(&whole, &Type::Variable)
        };
        Ok(Scheme { parameters, body })
    }

    fn size(&mut self, size: &Size) -> Checked<()> {
        if let Size::Stated(size) = size {
            self.expression_of(&Type::SIZE, size, "the size")
        } else {
            Ok(())
        }
    }

    pub fn annotation(&mut self, annotation: &resolved::Type) -> Checked<Type> {
        Ok(match &annotation.kind {
            TypeKind::Scalar(scalar) => Type::Scalar(*scalar),
            TypeKind::Named(id, given) => {
                let mut arguments = vec![];
                for argument in given {
                    match argument {
                        TypeArgument::Size(size) => self.size(size)?,
                        TypeArgument::Type(ty) => arguments.push(self.annotation(ty)?),
                    }
                }
                self.global(*id)?.map_or(Type::named(*id), |scheme| {
                    scheme.body.substitute(&scheme.parameters, &arguments)
                })
            }
            TypeKind::Array(size, row) => {
                self.size(size)?;
                Type::array(self.annotation(row)?)
            }
            TypeKind::Record(fields) => {
                Type::Record(try_map_fields(fields, |ty| self.annotation(ty))?)
            }
            TypeKind::Sum(constructors) => {
                let payload = |parts: &Vec<_>| {
                    parts
                        .iter()
                        .map(|ty| self.annotation(ty))
                        .collect::<Checked<Vec<_>>>()
                };
                let payloads: Vec<_> = try_map_fields(constructors, payload)?;
                Type::Sum(map_fields(&payloads, |parts| {
                    Type::tuple(parts.iter().cloned())
                }))
            }
            TypeKind::Function(name, parameter, result) => {
                let parameter = self.annotation(parameter)?;
                self.locals
                    .extend(name.map(|name| (name, parameter.clone().into())));
                Type::function(parameter, self.annotation(result)?)
            }
            TypeKind::Unique(inner) => self.annotation(inner)?,
            TypeKind::Exists(sizes, body) => {
                self.declare_sizes(sizes.iter().copied());
                self.annotation(body)?
            }
        })
    }
}
