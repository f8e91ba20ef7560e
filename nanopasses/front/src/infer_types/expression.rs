//! The rule for each form of expression.

use super::checker::Checker;
use super::variables::{Form, Type};
use crate::fields::{field, sorted, try_map_fields};
use crate::index::{Candidate, CandidateKind};
use crate::resolved::{Binding, Expression, Kind, Literal, Loop, LoopForm, Step, Subscript};
use crate::session::Checked;
use crate::symbols::{Id, Lifting, Name};
use crate::words::counted;
use arrc_syntax::tree::{Identifier, Number};
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::ScalarType;

impl Checker<'_> {
    pub fn expression_of(
        &mut self,
        expected: &Type,
        expression: &Expression,
        subject: &str,
    ) -> Checked<()> {
        let actual = self.expression(expression)?;
        self.expect(expected, &actual, expression.span, subject)
    }

    fn expressions(&mut self, all: &[Expression]) -> Checked<Vec<Type>> {
        all.iter()
            .map(|expression| self.expression(expression))
            .collect()
    }

    pub fn expression(&mut self, expression: &Expression) -> Checked<Type> {
        let Expression { kind, span, node } = expression;
        let (span, node) = (*span, *node);
        Ok(match kind {
            Kind::Literal(Literal { ty: Some(ty), .. }) => Type::Scalar(*ty),
            Kind::Literal(literal) => {
                let ty = self.literal_type(literal, span);
                self.note(node, ty)
            }
            Kind::Text(_) => Type::array(Type::Scalar(ScalarType::U8)),
            Kind::Hole => {
                let ty = self.any_type(span);
                self.note(node, ty)
            }
            Kind::Variable(id) => self.variable(*id, expression)?,
            Kind::Record(fields) => Type::Record(
                sorted(try_map_fields::<_, _, _, Vec<_>>(fields, |value| {
                    self.expression(value)
                })?)
                .into(),
            ),
            Kind::Array(rows) => {
                let Some((first, others)) = rows.split_first() else {
                    let row = self.any_row(span);
                    return Ok(Type::array(self.note(node, row)));
                };
                let row = self.expression(first)?;
                self.limit_lifting(&row, Lifting::Unlifted, span, "array elements")?;
                others
                    .iter()
                    .try_for_each(|other| self.expression_of(&row, other, "this element"))?;
                Type::array(row)
            }
            Kind::Range(range) => {
                let ty = self.one_of(span, ScalarType::is_signed);
                let mut bounds = [&range.start]
                    .into_iter()
                    .chain(&range.second)
                    .chain([&range.end]);
                bounds.try_for_each(|bound| {
                    self.expression_of(&ty, bound, "this bound of the range")
                })?;
                Type::array(ty)
            }
            Kind::Constructor(name, payload) => {
                let payload = Type::tuple(self.expressions(payload)?);
                let ty = self.sum_with(name, payload, span);
                self.note(node, ty)
            }
            Kind::Access(target, step) => {
                let ty = self.expression(target)?;
                self.step(&ty, step, target.span)?
            }
            Kind::Update(target, steps, value) => {
                let ty = self.expression(target)?;
                let part = steps
                    .iter()
                    .try_fold(ty.clone(), |part, step| self.step(&part, step, target.span))?;
                self.expression_of(&part, value, "the new value")?;
                ty
            }
            Kind::Apply {
                function,
                arguments,
                ..
            } => {
                let (mut ty, types) = (self.expression(function)?, self.expressions(arguments)?);
                for (given, (argument, actual)) in arguments.iter().zip(types).enumerate() {
                    let [parameter, result] = self.arrow(&ty, function, given, argument.span)?;
                    self.pass(&parameter, &actual, function, argument)?;
                    ty = result;
                }
                ty
            }
            Kind::Section(operator, operand) => {
                let (ty, actual) = (self.expression(operator)?, self.expression(operand)?);
                let [left, rest] = self.arrow(&ty, operator, 0, operand.span)?;
                let [right, result] = self.arrow(&rest, operator, 1, operand.span)?;
                self.pass(&right, &actual, operator, operand)?;
                Type::function(left, result)
            }
            Kind::ShortCircuit { operands, .. } => {
                operands.iter().try_for_each(|operand| {
                    self.expression_of(&Type::BOOL, operand, "the operand")
                })?;
                Type::BOOL
            }
            Kind::Lambda(function) => self.function(function, None)?.body,
            Kind::Let(bindings, body) => {
                bindings
                    .iter()
                    .try_for_each(|binding| self.binding(binding))?;
                self.expression(body)?
            }
            Kind::If(parts) => {
                self.expression_of(&Type::BOOL, &parts[0], "the condition")?;
                self.branches(parts[1..].iter(), span)?
            }
            Kind::Match(subject, cases) => {
                let ty = self.expression(subject)?;
                cases
                    .iter()
                    .try_for_each(|case| self.pattern(&case.0, &ty))?;
                self.branches(cases.iter().map(|case| &case.1), span)?
            }
            Kind::Loop(parts) => self.sequential_loop(parts)?,
            Kind::Ascription(inner, annotation) | Kind::Coercion(inner, annotation) => {
                let (actual, stated) = (self.expression(inner)?, self.annotation(annotation)?);
                self.expect(&stated, &actual, inner.span, "this expression")?;
                stated
            }
            Kind::Assert(condition, body) => {
                self.expression_of(&Type::BOOL, condition, "the condition")?;
                self.expression(body)?
            }
            Kind::Attribute(_, inner) => self.expression(inner)?,
        })
    }

    pub fn literal_type(&mut self, literal: &Literal, span: Span) -> Type {
        match (literal.ty, literal.number) {
            (Some(ty), _) => Type::Scalar(ty),
            (None, Number::Integer(_)) => self.one_of(span, |ty| ty != ScalarType::Bool),
            (None, Number::Float(_)) => self.one_of(span, ScalarType::is_float),
        }
    }

    fn variable(&mut self, id: Id, Expression { node, span, .. }: &Expression) -> Checked<Type> {
        let scheme = match self.locals.get(&id) {
            Some(local) => local.clone(),
            None => self.global(id)?.ok_or_else(|| {
                Diagnostic::error(Class::Internal, *span, "this name has no type")
            })?,
        };
        let (ty, symbol) = (
            self.instantiate(&scheme, *node, *span),
            &self.found.symbols[id],
        );
        if &*symbol.name == "copy" && self.session.sources.borrow().in_prelude(symbol.span) {
            self.copied.extend(
                ty.parts()
                    .next()
                    .map(|parameter| (parameter.clone(), *span)),
            );
        }
        Ok(ty)
    }

    fn binding(&mut self, binding: &Binding) -> Checked<()> {
        match binding {
            Binding::Function(id, function) => {
                let scheme = self.function(function, None)?;
                self.locals.insert(*id, scheme);
                Ok(())
            }
            Binding::Value {
                sizes,
                pattern,
                value,
            } => {
                let ty = self.expression(value)?;
                if !sizes.is_empty() {
                    self.declare_sizes(sizes.iter().copied());
                    self.note(pattern.node, ty.clone());
                }
                self.pattern(pattern, &ty)
            }
        }
    }

    /// The type of a part of a value.
    fn step(&mut self, whole: &Type, step: &Step<Expression>, span: Span) -> Checked<Type> {
        let subscripts = match step {
            Step::Field(name) => return self.field_type(whole, name, span),
            Step::Index(subscripts) => subscripts,
        };
        let (mut row, mut sliced) = (whole.clone(), 0);
        for subscript in subscripts {
            if let Subscript::At(index) = subscript {
                let ty = self.one_of(index.span, ScalarType::is_signed);
                self.expression_of(&ty, index, "the index")?;
            } else {
                let mut bounds = subscript.parts().into_iter();
                bounds.try_for_each(|bound| {
                    self.expression_of(&Type::SIZE, bound, "this bound of the slice")
                })?;
                sliced += 1;
            }
            row = self.row_type(&row, span).ok_or_else(|| {
                let count = counted(subscripts.len(), "dimension");
                let message = format!(
                    "a value of type `{}` cannot be indexed in {count}",
                    self.show(whole)
                );
                Diagnostic::error(Class::Type, span, message)
            })?;
        }
        Ok((0..sliced).fold(row, |row, _| Type::array(row)))
    }

    fn row_type(&mut self, array: &Type, span: Span) -> Option<Type> {
        if let Type::Array(row) = self.variables.head(array) {
            return Some((*row).clone());
        }
        let row = self.any_row(span);
        self.unify(&Type::array(row.clone()), array)
            .is_ok()
            .then_some(row)
    }

    fn field_type(&mut self, record: &Type, name: &Identifier, span: Span) -> Checked<Type> {
        let head = self.variables.head(record);
        let bounds = if let Type::Variable(variable) = head {
            self.variables.bounds(variable)
        } else {
            None
        };
        let known = match (&head, bounds.as_ref().map(|bounds| &bounds.form)) {
            (Type::Record(fields), _) => &fields[..],
            (_, Some(Form::Fields(fields))) => fields,
            _ => &[],
        };
        if let Some(ty) = field(known, &name.name) {
            return Ok(ty.clone());
        }
        let ty = self.any_type(name.span);
        let wanted = self.constrained(
            span,
            Form::Fields(vec![(name.name.clone(), ty.clone())].into()),
            Lifting::Functions,
        );
        if self.unify(&wanted, record).is_ok() {
            return Ok(ty);
        }
        let session = self.session;
        session.note(|index| {
            let candidate = |(name, ty): &(Name, Type)| Candidate {
                name: name.to_string(),
                kind: CandidateKind::Field(self.show(ty)),
            };
            index
                .candidates
                .insert(name.span, known.iter().map(candidate).collect());
        });
        let message = format!(
            "a value of type `{}` has no field `{}`",
            self.show(record),
            name.name
        );
        Err(Diagnostic::error(Class::Type, name.span, message)
            .suggest(&name.name, name.span, known.iter().map(|field| &*field.0))
            .into())
    }

    /// The sides of `ty`, which is the type of `function` after it has been given `given` arguments.
    fn arrow(
        &mut self,
        ty: &Type,
        function: &Expression,
        given: usize,
        argument: Span,
    ) -> Checked<[Type; 2]> {
        let head = self.variables.head(ty);
        if let Type::Function(sides) = &head {
            return Ok((**sides).clone());
        }
        let sides = [self.any_type(argument), self.any_type(argument)];
        if self
            .unify(&Type::Function(sides.clone().into()), ty)
            .is_ok()
        {
            return Ok(sides);
        }
        let message = match given {
            0 => format!(
                "this has the type `{}`, so it cannot be applied as a function",
                self.show(ty)
            ),
            _ => format!(
                "{} takes {}, but is given more",
                self.session.describe(function),
                counted(given, "argument")
            ),
        };
        let error = Diagnostic::error(Class::Type, function.span, message)
            .label(argument, "this argument is left over");
        let indexing = matches!(head, Type::Array(_))
            && self
                .session
                .sources
                .borrow()
                .text(argument)
                .starts_with('[');
        if !indexing {
            return Err(error.into());
        }
        let space = Span {
            start: function.span.end.min(argument.start),
            end: argument.start,
            ..argument
        };
        let error = error.hint("to index an array, leave no space before `[`");
        Err(
            if self.session.sources.borrow().text(space).trim().is_empty() {
                error.edit(space, "")
            } else {
                error
            }
            .into(),
        )
    }

    fn pass(
        &mut self,
        parameter: &Type,
        actual: &Type,
        function: &Expression,
        argument: &Expression,
    ) -> Checked<()> {
        self.unify(parameter, actual).map_err(|mismatch| {
            let subject = format!("this argument of {}", self.session.describe(function));
            let error = self.explain(mismatch, [parameter, actual], argument.span, &subject);
            self.advise(*error, function, argument, [parameter, actual])
                .into()
        })
    }

    fn branches<'e>(
        &mut self,
        arms: impl Iterator<Item = &'e Expression>,
        span: Span,
    ) -> Checked<Type> {
        let (joined, mut first) = (self.any_type(span), None);
        for arm in arms {
            let (ty, first) = (self.expression(arm)?, *first.get_or_insert(arm.span));
            self.expect(&joined, &ty, arm.span, "this branch")
                .map_err(|error| error.label(first, "the first branch decides the type"))?;
        }
        self.limit_lifting(&joined, Lifting::Sizes, span, "branches")?;
        Ok(joined)
    }

    fn sequential_loop(
        &mut self,
        Loop {
            pattern,
            initial,
            form,
            body,
        }: &Loop,
    ) -> Checked<Type> {
        let carried = self.expression(initial)?;
        self.limit_lifting(&carried, Lifting::Sizes, initial.span, "loop parameters")?;
        self.pattern(pattern, &carried)?;
        match form {
            LoopForm::While(condition) => {
                self.expression_of(&Type::BOOL, condition, "the condition")?
            }
            LoopForm::Count(counter, bound) => {
                let ty = self.one_of(bound.span, ScalarType::is_signed);
                self.expression_of(&ty, bound, "the loop's bound")?;
                self.pattern(counter, &ty)?;
            }
            LoopForm::Each(row, source) => {
                let ty = self.any_row(source.span);
                self.expression_of(&Type::array(ty.clone()), source, "what the loop runs over")?;
                self.pattern(row, &ty)?;
            }
        }
        self.expression_of(&carried, body, "the loop's body")?;
        Ok(carried)
    }
}
