//! The rule for each form of expression, or the way to it.

use super::scope::{distinct_fields, dotted, span_of};
use super::sizes::unpacking;
use super::variables::Shape;
use super::*;
use crate::typed::{Binding, Expression, Kind, Literal};
use arrc_syntax::Class;
use arrc_syntax::tree::{self, ExpressionKind as E, Number};
use arrc_values::ScalarType;

impl Checker<'_> {
    pub fn expression_of(&mut self, expected: &Type, syntax: &tree::Expression, subject: &str) -> Checked<Expression> {
        let expression = self.expression(syntax)?;
        self.expect(expected, &expression.ty, syntax.span, subject)?;
        Ok(expression)
    }

    pub fn expressions(&mut self, all: &[tree::Expression]) -> Checked<Vec<Expression>> {
        all.iter().map(|syntax| self.expression(syntax)).collect()
    }

    pub fn expression(&mut self, syntax: &tree::Expression) -> Checked<Expression> {
        let span = syntax.span;
        let node = |kind, ty| Ok(Expression { kind, ty, span });
        match &syntax.kind {
            E::Literal(literal) => node(Kind::Literal(*literal), self.literal_type(literal, span)),
            E::Text(text) => node(
                Kind::Text(text.clone()),
                Type::array(Size::Constant(text.len() as i64), Type::Scalar(ScalarType::U8)),
            ),
            E::Hole => node(Kind::Hole, self.any_type(span)),
            E::Name(path) => self.variable(path),
            E::Record(fields) => self.record(fields, span),
            E::Constructor(name, payload) => self.constructor(name, payload, span),
            E::Array(rows) => self.array(rows, span),
            E::Range(range) => self.range(range, span),
            E::Access(target, step) => self.expression(target).and_then(|target| self.access(target, step, span)),
            E::Update(target, steps, value) => self.update(target, steps, value, span),
            E::Apply(function, arguments) => self.call(function, arguments, span),
            E::Infix(operator, left, right) => self.infix(operator, &[left, right], span),
            E::LeftSection(left, operator) => self.infix(operator, &[left], span),
            E::RightSection(operator, right) => self.right_section(operator, right, span),
            E::AccessSection(steps) => self.access_section(steps, span),
            E::Negate(operand) => self.prefix("negate", operand, span),
            E::Not(operand) => self.prefix("!", operand, span),
            E::Lambda(function) => self.lambda(function, span),
            E::Let(bindings, body) => self.let_chain(bindings, body, span),
            E::If(condition, yes, no) => self.conditional(condition, yes, no, span),
            E::Match(subject, cases) => self.cases(subject, cases, span),
            E::Loop(parts) => self.sequential_loop(parts, span),
            E::Ascription(inner, annotation) => self.ascription(inner, annotation),
            E::Coercion(inner, annotation) => self.coercion(inner, annotation, span),
            E::Assert(condition, body) => {
                let (condition, body) =
                    (self.expression_of(&Type::BOOL, condition, "the condition")?, self.expression(body)?);
                let ty = body.ty.clone();
                node(Kind::Assert(condition.into(), body.into()), ty)
            }
            E::Attribute(attribute, inner) => {
                let inner = self.expression(inner)?;
                let ty = inner.ty.clone();
                node(Kind::Attribute(attribute.clone(), inner.into()), ty)
            }
            E::Open(path, inner) => {
                let structure = self.structure_at(path)?;
                self.scoped(|checker| {
                    checker.scopes.push(structure);
                    checker.expression(inner)
                })
            }
        }
    }

    pub fn literal_type(&mut self, literal: &Literal, span: Span) -> Type {
        match (literal.ty, literal.number) {
            (Some(ty), _) => Type::Scalar(ty),
            (None, Number::Integer(_)) => self.one_of(span, |ty| ty != ScalarType::Bool),
            (None, Number::Float(_)) => self.one_of(span, ScalarType::is_float),
        }
    }

    pub fn variable(&mut self, path: &[tree::Identifier]) -> Checked<Expression> {
        let (term, fields) = self.term(path)?;
        let named = &path[..path.len() - fields.len()];
        let span = span_of(named);
        let Term::Value(value) = term else {
            return Err(
                Diagnostic::error(Class::Name, span, format!("`{}` is a module, not a value", dotted(named))).into()
            );
        };
        if named[named.len() - 1].name.starts_with('_') {
            let message = format!("`{}` cannot be used, since its name starts with an underscore", dotted(named));
            return Err(Diagnostic::error(Class::Name, span, message).into());
        }
        let start = self.instance(&value, span)?;
        fields.iter().try_fold(start, |record, field| {
            self.access(record, &tree::Step::Field(field.clone()), span.to(field.span))
        })
    }

    pub fn instance(&mut self, value: &Value, span: Span) -> Checked<Expression> {
        if let Some(cause) = self.broken.get(&value.id) {
            return Err(cause.clone().into());
        }
        self.attempt.recursive |= self.attempt.defining == Some(value.id);
        let mut unknowns = vec![];
        let ty = self.instantiate(&value.scheme, span);
        let ty = self.unpack(&ty, span, &mut unknowns);
        Ok(unpacking(unknowns, Kind::Variable(value.id), ty, span))
    }

    fn record(&mut self, fields: &[(tree::Identifier, tree::Expression)], span: Span) -> Checked<Expression> {
        distinct_fields("field", fields)?;
        let fields = fields.iter().map(|(field, value)| Ok((field.name.clone(), self.expression(value)?)));
        let fields = fields.collect::<Checked<Vec<_>>>()?;
        let ty = Type::Record(sorted(fields.iter().map(|(name, value)| (name.clone(), value.ty.clone()))).into());
        Ok(Expression { kind: Kind::Record(fields), ty, span })
    }

    fn constructor(&mut self, name: &Name, payload: &[tree::Expression], span: Span) -> Checked<Expression> {
        let payload = self.expressions(payload)?;
        let known = vec![(name.clone(), Type::tuple(payload.iter().map(|part| part.ty.clone())))];
        let ty = self.constrained(span, Shape::Constructors(known), Lifting::Functions);
        self.use_hint(&ty, span, false)?;
        Ok(Expression { kind: Kind::Constructor(name.clone(), payload), ty, span })
    }

    fn ascription(&mut self, inner: &tree::Expression, annotation: &tree::Type) -> Checked<Expression> {
        let (inner, (stated, _)) = (self.expression(inner)?, self.inferred_annotation(annotation)?);
        self.expect(&stated, &inner.ty, inner.span, "this expression")?;
        Ok(inner)
    }

    fn coercion(&mut self, inner: &tree::Expression, annotation: &tree::Type, span: Span) -> Checked<Expression> {
        let inner = self.expression(inner)?;
        let annotation::Annotation { ty, anonymous, .. } = self.annotation(annotation)?;
        // An anonymous size keeps what it was, and the others may have been anything.
        let ty = self.with_any_sizes(&anonymous, &ty, span);
        let newest = self.variables.sizes.len() - anonymous.len();
        let before = ty.map_sizes(|size| match size {
            Size::Variable(index) if *index >= newest => size.clone(),
            _ => self.any_size(span),
        });
        self.expect(&before, &inner.ty, inner.span, "the coerced expression")?;
        Ok(Expression { kind: Kind::Coerce(inner.into()), ty, span })
    }

    fn let_chain(&mut self, bindings: &[tree::Binding], body: &tree::Expression, span: Span) -> Checked<Expression> {
        let first = self.program.symbols.next();
        let (bindings, body) = self.scoped(|checker| -> Checked<_> {
            let bindings = bindings.iter().map(|binding| checker.binding(binding)).collect::<Checked<Vec<_>>>()?;
            Ok((bindings, checker.expression(body)?))
        })?;
        // A size that is a plain `i64` variable outlives its scope as the expression that defined it.
        let (mut ty, mut unknowns) = (self.resolve(&body.ty), vec![]);
        let mut mentioned = ty.free_names();
        for binding in bindings.iter().rev() {
            if let Binding::Value { pattern, value, .. } = binding
                && let Some(name) = pattern.name().filter(|name| mentioned.contains(name))
                && let Type::Scalar(ScalarType::I64) = self.head(&pattern.ty)
                && let Some(size) = self.as_size(value)
            {
                let (oversized, rest) = self.hide(&ty.replace(name, size), |_| false, span);
                unknowns.extend(oversized);
                (mentioned, ty) = (rest.free_names(), rest);
            }
        }
        let local: Vec<Id> =
            mentioned.into_iter().filter(|id| *id >= first && self.program.symbols[*id].role == Role::Local).collect();
        let (hidden, ty) = self.hide(&ty, |name| local.contains(&name), span);
        unknowns.extend(hidden);
        Ok(unpacking(unknowns, Kind::Let(bindings, body.into()), ty, span))
    }

    fn binding(&mut self, binding: &tree::Binding) -> Checked<Binding> {
        let (names, pattern, value) = match binding {
            tree::Binding::Function(name, function) => return self.local_function(name, function),
            tree::Binding::Value { sizes, pattern, value } => (sizes, pattern, self.expression(value)?),
        };
        if names.is_empty() {
            let pattern = self.pattern(pattern, &value.ty)?;
            self.bind_pattern(&pattern)?;
            return Ok(Binding::Value { sizes: vec![], pattern, value });
        }
        // The pattern's type mentions the new sizes, and fits the value's whatever they are.
        self.level += 1;
        let sizes: Vec<Id> = names.iter().map(|name| self.symbol(&name.name, name.span, Role::Local)).collect();
        sizes.iter().for_each(|size| self.bind(*size, Type::SIZE));
        let ty = self.any_type(pattern.span);
        let pattern = self.pattern(pattern, &ty)?;
        let ty = self.resolve(&ty);
        if let Some(size) = sizes.iter().find(|size| !ty.witnesses(**size)) {
            let message = format!("`[{}]` is not the size of any array in the pattern", self.name(*size));
            return Err(Diagnostic::error(Class::Size, self.program.symbols[*size].span, message).into());
        }
        let general = self.with_any_sizes(&sizes, &ty, pattern.span);
        self.expect(&general, &value.ty, pattern.span, "the value that this pattern matches")?;
        self.distinct_symbols("name", sizes.iter().copied().chain(pattern.names().into_iter().map(|name| name.0)))?;
        self.bind_pattern(&pattern)?;
        Ok(Binding::Value { sizes, pattern, value })
    }
}
