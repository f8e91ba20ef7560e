//! Expressions and patterns. Operators and sections become applications and lambdas on the way.

use super::lookup::{as_structure, dotted, span_of};
use super::resolver::Resolver;
use super::scope::Meaning;
use crate::fields::sorted;
use crate::resolved::{
    Binding, Expression, Function, Kind, Loop, LoopForm, Pattern, PatternKind, Step,
};
use crate::session::Checked;
use crate::symbols::{Id, Role};
use arrc_syntax::tree::{self, ExpressionKind as E, Identifier, PatternKind as P};
use arrc_syntax::{Class, Diagnostic, Span};

impl Resolver<'_> {
    fn at(&mut self, span: Span, kind: Kind) -> Expression {
        Expression {
            kind,
            span,
            node: self.node(),
        }
    }

    fn boxed(&mut self, syntax: &tree::Expression) -> Checked<Box<Expression>> {
        self.expression(syntax).map(Box::new)
    }

    fn expressions<'s>(
        &mut self,
        all: impl IntoIterator<Item = &'s tree::Expression>,
    ) -> Checked<Vec<Expression>> {
        all.into_iter()
            .map(|syntax| self.expression(syntax))
            .collect()
    }

    pub fn expression(&mut self, syntax: &tree::Expression) -> Checked<Expression> {
        let span = syntax.span;
        let kind = match &syntax.kind {
            E::Literal(literal) => Kind::Literal(*literal),
            E::Text(text) => Kind::Text(text.clone()),
            E::Hole => Kind::Hole,
            E::Name(path) => return self.variable(path),
            E::Record(fields) => Kind::Record(self.fields("field", fields, Self::expression)?),
            E::Array(rows) => Kind::Array(self.expressions(rows)?),
            E::Range(range) => Kind::Range(range.try_map(|bound| self.expression(bound))?.into()),
            E::Constructor(name, payload) => {
                Kind::Constructor(name.clone(), self.expressions(payload)?)
            }
            E::Access(target, step) => Kind::Access(self.boxed(target)?, self.step(step)?),
            E::Update(target, steps, value) => {
                let target = self.boxed(target)?;
                let steps = steps
                    .iter()
                    .map(|step| self.step(step))
                    .collect::<Checked<_>>()?;
                Kind::Update(target, steps, self.boxed(value)?)
            }
            E::Apply(function, arguments) => {
                let mut function = self.boxed(function)?;
                self.upgrade_unflatten(&mut function, arguments, span);
                Kind::Apply {
                    function,
                    arguments: self.expressions(arguments)?,
                    infix: false,
                }
            }
            E::Infix(operator, left, right) => self.infix(operator, left, right)?,
            E::LeftSection(left, operator) => {
                let function = self.variable(operator)?.into();
                Kind::Apply {
                    function,
                    arguments: vec![self.expression(left)?],
                    infix: true,
                }
            }
            E::RightSection(operator, right) => {
                Kind::Section(self.variable(operator)?.into(), self.boxed(right)?)
            }
            E::AccessSection(steps) => self.access_section(steps, span)?,
            E::Negate(operand) => self.prefix("negate", operand, span)?,
            E::Not(operand) => self.prefix("!", operand, span)?,
            E::Lambda(function) => Kind::Lambda(self.function(function, None)?.into()),
            E::Let(bindings, body) => self.scoped(|resolver| -> Checked<_> {
                let bindings = bindings
                    .iter()
                    .map(|binding| resolver.binding(binding))
                    .collect::<Checked<_>>()?;
                Ok(Kind::Let(bindings, resolver.boxed(body)?))
            })?,
            E::If(condition, yes, no) => Kind::If(
                [
                    self.expression(condition)?,
                    self.expression(yes)?,
                    self.expression(no)?,
                ]
                .into(),
            ),
            E::Match(subject, cases) => {
                let subject = self.boxed(subject)?;
                let case = |(pattern, body): &(tree::Pattern, tree::Expression)| {
                    self.scoped(|resolver| {
                        Ok((resolver.bound_pattern(pattern)?, resolver.expression(body)?))
                    })
                };
                Kind::Match(subject, cases.iter().map(case).collect::<Checked<_>>()?)
            }
            E::Loop(parts) => Kind::Loop(self.scoped(|resolver| resolver.sequential_loop(parts))?),
            E::Ascription(inner, ty) => Kind::Ascription(self.boxed(inner)?, self.ty(ty)?.into()),
            E::Coercion(inner, ty) => Kind::Coercion(self.boxed(inner)?, self.ty(ty)?.into()),
            E::Assert(condition, body) => Kind::Assert(self.boxed(condition)?, self.boxed(body)?),
            E::Attribute(attribute, inner) => {
                Kind::Attribute(attribute.clone(), self.boxed(inner)?)
            }
            E::Open(path, inner) => {
                let structure = as_structure(&self.module_at(path)?, span_of(path))?;
                return self.scoped(|resolver| {
                    resolver.nest(Some(structure));
                    resolver.expression(inner)
                });
            }
        };
        Ok(self.at(span, kind))
    }

    fn mention(&mut self, id: Id, span: Span) -> Expression {
        if self.program.symbols[id].role == Role::Global {
            self.mentions.push(id);
        }
        self.at(span, Kind::Variable(id))
    }

    /// In a definition, a name that means no value becomes a hole.
    fn variable(&mut self, path: &[Identifier]) -> Checked<Expression> {
        match self.known_variable(path) {
            Err(error) if self.condition.is_some() => {
                self.tolerate(*error);
                Ok(self.at(span_of(path), Kind::Hole))
            }
            outcome => outcome,
        }
    }

    fn known_variable(&mut self, path: &[Identifier]) -> Checked<Expression> {
        let (term, fields) = self.term(path)?;
        let named = &path[..path.len() - fields.len()];
        let span = span_of(named);
        let refuse = |fault| {
            Err(Diagnostic::error(Class::Name, span, format!("`{}` {fault}", dotted(named))).into())
        };
        let Meaning::Value(id) = term else {
            return refuse("is a module, not a value");
        };
        if self.name(id).starts_with('_') {
            return refuse("cannot be used, since its name starts with an underscore");
        }
        let start = self.mention(id, span);
        Ok(fields.iter().fold(start, |record, field| {
            self.at(
                span.to(field.span),
                Kind::Access(record.into(), Step::Field(field.clone())),
            )
        }))
    }

    fn step(&mut self, step: &Step<tree::Expression>) -> Checked<Step<Expression>> {
        step.try_map(|part| self.expression(part))
    }

    fn infix(
        &mut self,
        operator: &[Identifier],
        left: &tree::Expression,
        right: &tree::Expression,
    ) -> Checked<Kind> {
        let (function, operands) = (
            self.variable(operator)?,
            [self.expression(left)?, self.expression(right)?],
        );
        Ok(match &*operator[operator.len() - 1].name {
            name @ ("&&" | "||") => Kind::ShortCircuit {
                decides: name == "||",
                operands: operands.into(),
            },
            _ => Kind::Apply {
                function: function.into(),
                arguments: operands.into(),
                infix: true,
            },
        })
    }

    fn prefix(&mut self, intrinsic: &str, operand: &tree::Expression, span: Span) -> Checked<Kind> {
        let function = self
            .mention(
                self.program.intrinsics[intrinsic],
                Span {
                    end: span.start + 1,
                    ..span
                },
            )
            .into();
        Ok(Kind::Apply {
            function,
            arguments: vec![self.expression(operand)?],
            infix: true,
        })
    }

    fn access_section(&mut self, steps: &[Step<tree::Expression>], span: Span) -> Checked<Kind> {
        let id = self.program.symbols.add(&"x".into(), span, Role::Implicit);
        let mut body = self.at(span, Kind::Variable(id));
        for step in steps {
            let step = self.step(step)?;
            body = self.at(span, Kind::Access(body.into(), step));
        }
        let parameters = vec![Pattern {
            kind: PatternKind::Name(id),
            span,
            node: self.node(),
        }];
        Ok(Kind::Lambda(
            Function {
                type_parameters: vec![],
                parameters,
                result: None,
                body,
                node: self.node(),
            }
            .into(),
        ))
    }

    /// `itself` is the name under which the body may call the function.
    pub fn function(&mut self, syntax: &tree::Function, itself: Option<Id>) -> Checked<Function> {
        self.scoped(|resolver| {
            let type_parameters = resolver.type_parameters(&syntax.type_parameters)?;
            let mut bound: Vec<Id> = type_parameters
                .iter()
                .filter_map(|parameter| parameter.size())
                .collect();
            let mut parameters = vec![];
            for pattern in &syntax.parameters {
                let first = bound.len();
                parameters.push(resolver.pattern(pattern, &mut bound)?);
                resolver.bind_distinct("name", &bound[first..])?;
            }
            resolver.distinct_symbols("parameter", &bound)?;
            let result = syntax
                .result
                .as_ref()
                .map(|result| resolver.ty(result))
                .transpose()?;
            if let Some(id) = itself.filter(|id| {
                bound
                    .iter()
                    .all(|other| resolver.name(*other) != resolver.name(*id))
            }) {
                resolver.bind(id);
            }
            let body = resolver.expression(&syntax.body)?;
            Ok(Function {
                type_parameters,
                parameters,
                result,
                body,
                node: resolver.node(),
            })
        })
    }

    fn binding(&mut self, binding: &tree::Binding) -> Checked<Binding> {
        match binding {
            tree::Binding::Function(name, function) => {
                let (function, id) = (
                    self.function(function, None)?,
                    self.symbol(name, Role::Local),
                );
                self.bind(id);
                Ok(Binding::Function(id, function))
            }
            tree::Binding::Value {
                sizes,
                pattern,
                value,
            } => {
                let value = self.expression(value)?;
                let sizes: Vec<Id> = sizes
                    .iter()
                    .map(|name| self.symbol(name, Role::Local))
                    .collect();
                sizes.iter().for_each(|size| self.bind(*size));
                let mut bound = sizes.clone();
                let pattern = self.pattern(pattern, &mut bound)?;
                self.bind_distinct("name", &bound)?;
                Ok(Binding::Value {
                    sizes,
                    pattern,
                    value,
                })
            }
        }
    }

    fn sequential_loop(&mut self, syntax: &tree::Loop) -> Checked<Box<Loop>> {
        let initial = match &syntax.initial {
            Some(initial) => self.expression(initial)?,
            None => self.expression(&initial_value(&syntax.pattern)?)?,
        };
        let (mut carried, mut counted) = (vec![], vec![]);
        let pattern = self.pattern(&syntax.pattern, &mut carried)?;
        // The source of a `for` loop is outside the scope of the loop's parameters.
        let form = match &syntax.form {
            LoopForm::Count(counter, bound) => LoopForm::Count(
                self.pattern(counter, &mut counted)?,
                self.expression(bound)?,
            ),
            LoopForm::Each(row, source) => {
                LoopForm::Each(self.pattern(row, &mut counted)?, self.expression(source)?)
            }
            LoopForm::While(condition) => LoopForm::While(self.scoped(|resolver| {
                resolver.bind_distinct("name", &carried)?;
                resolver.expression(condition)
            })?),
        };
        self.bind_distinct("name", &carried)?;
        self.bind_distinct("name", &counted)?;
        Ok(Loop {
            pattern,
            initial,
            form,
            body: self.expression(&syntax.body)?,
        }
        .into())
    }

    fn bound_pattern(&mut self, syntax: &tree::Pattern) -> Checked<Pattern> {
        let mut bound = vec![];
        let pattern = self.pattern(syntax, &mut bound)?;
        self.bind_distinct("name", &bound).map(|()| pattern)
    }

    /// Adds the pattern's names to `bound`, but does not bring them into scope.
    fn pattern(&mut self, syntax: &tree::Pattern, bound: &mut Vec<Id>) -> Checked<Pattern> {
        let kind = match &syntax.kind {
            P::Wildcard => PatternKind::Wildcard,
            P::Literal(literal) => PatternKind::Literal(*literal),
            P::Name(name) => {
                let id = self.program.symbols.add(name, syntax.span, Role::Local);
                bound.push(id);
                PatternKind::Name(id)
            }
            P::Record(fields) => {
                PatternKind::Record(sorted(self.fields("field", fields, |resolver, part| {
                    resolver.pattern(part, bound)
                })?))
            }
            P::Constructor(name, payload) => {
                let payload = payload.iter().map(|part| self.pattern(part, bound));
                PatternKind::Constructor(name.clone(), payload.collect::<Checked<_>>()?)
            }
            P::Ascription(inner, ty) => {
                PatternKind::Ascription(self.pattern(inner, bound)?.into(), self.ty(ty)?)
            }
        };
        Ok(Pattern {
            kind,
            span: syntax.span,
            node: self.node(),
        })
    }
}

/// The expression that a loop without an initial value starts from.
fn initial_value(pattern: &tree::Pattern) -> Checked<tree::Expression> {
    let span = pattern.span;
    let kind = match &pattern.kind {
        P::Name(name) => E::Name(vec![Identifier {
            name: name.clone(),
            span,
        }]),
        P::Ascription(inner, _) => return initial_value(inner),
        P::Record(fields) => {
            let fields = fields
                .iter()
                .map(|(name, part)| Ok((name.clone(), initial_value(part)?)));
            E::Record(fields.collect::<Checked<_>>()?)
        }
        P::Constructor(name, payload) => E::Constructor(
            name.clone(),
            payload.iter().map(initial_value).collect::<Checked<_>>()?,
        ),
        P::Literal(literal) => E::Literal(*literal),
        P::Wildcard => {
            let message = "a loop with `_` in its pattern needs an initial value";
            return Err(Diagnostic::error(Class::Name, span, message).into());
        }
    };
    Ok(tree::Expression { kind, span })
}
