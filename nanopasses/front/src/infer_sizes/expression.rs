//! The rule for each form of expression, or the way to it.

use super::checker::{Checker, ill_typed};
use super::function::Place;
use super::sizes::unpacking;
use crate::fields::{field, map_fields, sorted, try_map_fields};
use crate::resolved::{self, Kind as R, Node};
use crate::session::Checked;
use crate::sized::{Binding, Expression, Kind, Literal};
use crate::symbols::{Id, Name, Role};
use crate::types::{Size, Type};
use arrc_syntax::tree::Number;
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::ScalarType;

impl Checker<'_> {
    pub fn expressions(&mut self, all: &[resolved::Expression]) -> Checked<Vec<Expression>> {
        all.iter().map(|syntax| self.expression(syntax)).collect()
    }

    pub fn expression(&mut self, syntax: &resolved::Expression) -> Checked<Expression> {
        let (span, node) = (syntax.span, syntax.node);
        let typed = |ty, kind| Ok(Expression { kind, ty, span });
        match &syntax.kind {
            R::Literal(literal @ Literal { ty: Some(ty), .. }) => {
                typed(Type::Scalar(*ty), Kind::Literal(*literal))
            }
            R::Literal(literal) => typed(self.type_at(node, true, span)?, Kind::Literal(*literal)),
            R::Text(text) => {
                let ty = Type::array(
                    Size::Constant(text.len() as i64),
                    Type::Scalar(ScalarType::U8),
                );
                typed(ty, Kind::Text(text.clone()))
            }
            R::Hole => typed(self.type_at(node, false, span)?, Kind::Hole),
            R::Variable(id) => self.variable(*id, node, span),
            R::Record(fields) => {
                let fields: Vec<_> = try_map_fields(fields, |value| self.expression(value))?;
                let types: Vec<_> = map_fields(&fields, |value| value.ty.clone());
                typed(Type::Record(sorted(types).into()), Kind::Record(fields))
            }
            R::Constructor(name, payload) => self.constructor(name, payload, node, span),
            R::Array(rows) => self.array(rows, node, span),
            R::Range(range) => self.range(range, span),
            R::Access(target, step) => self.access(target, step, span),
            R::Update(target, steps, value) => self.update(target, steps, value, span),
            R::Apply {
                function,
                arguments,
                infix,
            } => self.apply(function, arguments, *infix, span),
            R::Section(operator, operand) => self.section(operator, operand, span),
            R::ShortCircuit { decides, operands } => {
                let literal = Literal {
                    number: Number::Integer((*decides).into()),
                    ty: Some(ScalarType::Bool),
                };
                let early = Box::new(Expression {
                    kind: Kind::Literal(literal),
                    ty: Type::BOOL,
                    span,
                });
                let (left, right) = (
                    self.expression(&operands[0])?.into(),
                    self.expression(&operands[1])?.into(),
                );
                typed(
                    Type::BOOL,
                    if *decides {
                        Kind::If(left, early, right)
                    } else {
                        Kind::If(left, right, early)
                    },
                )
            }
            R::Lambda(function) => {
                let function = self.function(function, Place::Lambda)?;
                typed(function.scheme.body.clone(), Kind::Lambda(function.into()))
            }
            R::Let(bindings, body) => self.let_chain(bindings, body, span),
            R::If(parts) => self.conditional(parts, span),
            R::Match(subject, cases) => self.cases(subject, cases, span),
            R::Loop(parts) => self.sequential_loop(parts, span),
            R::Ascription(inner, annotation) => {
                let (inner, (stated, _)) = (
                    self.expression(inner)?,
                    self.inferred_annotation(annotation)?,
                );
                self.expect(&stated, &inner.ty, inner.span, "this expression")
                    .map(|()| inner)
            }
            R::Coercion(inner, annotation) => self.coercion(inner, annotation, span),
            R::Assert(condition, body) => {
                let (condition, body) = (self.expression(condition)?, self.expression(body)?);
                typed(body.ty.clone(), Kind::Assert(condition.into(), body.into()))
            }
            R::Attribute(attribute, inner) => {
                let inner = self.expression(inner)?;
                typed(
                    inner.ty.clone(),
                    Kind::Attribute(attribute.clone(), inner.into()),
                )
            }
        }
    }

    fn variable(&mut self, id: Id, node: Node, span: Span) -> Checked<Expression> {
        let scheme = self
            .locals
            .get(&id)
            .cloned()
            .map_or_else(|| self.declared(id), Ok)?;
        let (ty, mut unknowns) = (self.instantiate(&scheme, node, span)?, vec![]);
        let ty = self.unpack(&ty, span, &mut unknowns);
        Ok(unpacking(
            unknowns,
            Kind::Variable(self.typed.resolved.modules.supplier(id)),
            ty,
            span,
        ))
    }

    fn constructor(
        &mut self,
        name: &Name,
        payload: &[resolved::Expression],
        node: Node,
        span: Span,
    ) -> Checked<Expression> {
        let (payload, ty) = (self.expressions(payload)?, self.type_at(node, true, span)?);
        let own = field(self.expand(&ty).fields(), name)
            .cloned()
            .ok_or_else(|| ill_typed("a sum", span))?;
        self.expect(
            &own,
            &Type::tuple(payload.iter().map(|part| part.ty.clone())),
            span,
            "the payload",
        )?;
        Ok(Expression {
            kind: Kind::Constructor(name.clone(), payload),
            ty,
            span,
        })
    }

    fn coercion(
        &mut self,
        inner: &resolved::Expression,
        annotation: &resolved::Type,
        span: Span,
    ) -> Checked<Expression> {
        let (inner, stated) = (self.expression(inner)?, self.annotation(annotation)?);
        // An anonymous size keeps what it was, and the others may have been anything.
        let first = self.variables.sizes.len();
        let ty = self.with_any_sizes(&stated.anonymous, &stated.ty, span);
        let before = ty.map_sizes(|size| match size {
            Size::Variable(index) if *index >= first => size.clone(),
            _ => self.any_size(span),
        });
        self.expect(&before, &inner.ty, inner.span, "the coerced expression")?;
        Ok(Expression {
            kind: Kind::Coerce(inner.into()),
            ty,
            span,
        })
    }

    fn let_chain(
        &mut self,
        bindings: &[resolved::Binding],
        body: &resolved::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let first = self.now();
        let (bindings, body) = self.deeper(|checker| -> Checked<_> {
            let bindings = bindings
                .iter()
                .map(|binding| checker.binding(binding))
                .collect::<Checked<Vec<_>>>()?;
            Ok((bindings, checker.expression(body)?))
        })?;
        // A size that is a plain `i64` variable outlives its scope as the expression that defined it.
        let (mut ty, mut unknowns) = (self.resolve(&body.ty), vec![]);
        let mut mentioned = ty.free_names();
        for binding in bindings.iter().rev() {
            if let Binding::Value { pattern, value, .. } = binding
                && let Some(name) = pattern.name().filter(|name| mentioned.contains(name))
                && let Type::Scalar(ScalarType::I64) = pattern.ty
                && let Some(size) = self.as_size(value)
            {
                let (oversized, rest) = self.hide(&ty.replace(name, size), |_| false, span);
                unknowns.extend(oversized);
                (mentioned, ty) = (rest.free_names(), rest);
            }
        }
        mentioned
            .retain(|id| self.binder(*id).time >= first && self.symbols()[*id].role == Role::Local);
        let (hidden, ty) = self.hide(&ty, |name| mentioned.contains(&name), span);
        unknowns.extend(hidden);
        Ok(unpacking(
            unknowns,
            Kind::Let(bindings, body.into()),
            ty,
            span,
        ))
    }

    fn binding(&mut self, binding: &resolved::Binding) -> Checked<Binding> {
        let (sizes, pattern, value) = match binding {
            resolved::Binding::Function(id, function) => return self.local_function(*id, function),
            resolved::Binding::Value {
                sizes,
                pattern,
                value,
            } => (sizes.clone(), pattern, self.expression(value)?),
        };
        let pattern = if sizes.is_empty() {
            self.pattern(pattern, &value.ty)?
        } else {
            // The pattern's type mentions the new sizes, and fits the value's whatever they are.
            self.level += 1;
            self.bind_sizes(sizes.iter().copied());
            let pattern = self.free_pattern(pattern)?;
            let ty = self.resolve(&pattern.ty);
            if let Some(size) = sizes.iter().find(|size| !ty.witnesses(**size)) {
                let message = format!(
                    "`[{}]` is not the size of any array in the pattern",
                    self.name(*size)
                );
                let mut error = Diagnostic::error(Class::Size, self.symbols()[*size].span, message);
                error.notes.extend(
                    ty.may_witness(*size)
                        .then(|| "an abstract type need not hold its argument".into()),
                );
                return Err(error.into());
            }
            let general = self.with_any_sizes(&sizes, &ty, pattern.span);
            self.expect(
                &general,
                &value.ty,
                pattern.span,
                "the value that this pattern matches",
            )?;
            pattern
        };
        self.bind_pattern(&pattern);
        Ok(Binding::Value {
            sizes,
            pattern,
            value,
        })
    }
}
