//! Expressions, by precedence climbing.

use super::*;
use ExpressionKind as E;
use arrc_values::ScalarType;

const RANGE: u8 = 1;
const BACKTICK: u8 = 2;
const WITH: u8 = 3;
const PIPE_LEFT: u8 = 5;

/// An operator binds like the longest built-in one that it starts with.
fn precedence(operator: &str) -> u8 {
    match operator.as_bytes() {
        [b'|', b'>', ..] => 4,
        [b'<', b'|', ..] => PIPE_LEFT,
        [b'|', b'|', ..] => 6,
        [b'&', b'&', ..] => 7,
        [b'<', b'<', ..] | [b'>', b'>', ..] => 10,
        [b'<' | b'>' | b'=' | b'!', ..] => 8,
        [b'&' | b'^' | b'|', ..] => 9,
        [b'+' | b'-', ..] => 11,
        [b'*', b'*', ..] => 13,
        _ => 12,
    }
}

pub(super) fn negated(literal: Literal) -> Literal {
    let number = match literal.number {
        Number::Integer(value) => Number::Integer(-value),
        Number::Float(value) => Number::Float(-value),
    };
    Literal { number, ..literal }
}

fn shape(kind: &E) -> Shape {
    match kind {
        E::Literal(_) | E::Access(..) | E::Negate(_) | E::Not(_) | E::Open(..) => Shape::Tight,
        E::Record(_)
        | E::Array(_)
        | E::Name(_)
        | E::LeftSection(..)
        | E::RightSection(..)
        | E::AccessSection(_) => Shape::Brackets,
        E::Apply(..) | E::Constructor(..) => Shape::Application,
        E::Infix(..) | E::Assert(..) | E::Attribute(..) => Shape::Aligned,
        E::Range(_) => Shape::Range,
        E::Lambda(_) => Shape::Lambda,
        E::Let(..) => Shape::Let,
        E::If(..) => Shape::If,
        E::Match(..) => Shape::Match,
        E::Loop(_) => Shape::Loop,
        E::Text(_) | E::Hole | E::Update(..) | E::Ascription(..) | E::Coercion(..) => Shape::Phrase,
    }
}

impl Parser<'_> {
    fn node(&mut self, start: Span, kind: E) -> Expression {
        self.mark(shape(&kind), start);
        Expression {
            kind,
            span: self.since(start),
        }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let (start, depth) = (self.here(), self.depth);
        let mut expression = self.operation(RANGE)?;
        while self.at(":>") || self.at(":") && !self.in_index {
            self.deepen()?;
            let form = if &*self.take().name == ":" {
                E::Ascription
            } else {
                E::Coercion
            };
            let ty = self.ty()?;
            expression = self.node(start, form(expression.into(), ty.into()));
        }
        self.depth = depth;
        Ok(expression)
    }

    /// The precedence of the infix operator that comes next, and how many tokens spell it.
    fn next_operator(&self) -> Option<(u8, usize)> {
        let quoted = self.at("`");
        let mut length = usize::from(quoted);
        while self.ahead(length).kind == Kind::Name && self.ahead(length + 1).is(".") {
            length += 2;
        }
        let last = self.ahead(length);
        if quoted {
            return Some((BACKTICK, length + 2));
        }
        (last.kind == Kind::Symbol && last.text != "!").then(|| (precedence(last.text), length + 1))
    }

    fn operator(&mut self) -> Parsed<Path> {
        let opening = self.here();
        if self.accept("`") {
            let path = self.path()?;
            self.close("`", opening);
            self.mark(Shape::Tight, opening);
            return Ok(path);
        }
        let mut path = vec![self.take()];
        while self.tokens[self.position - 1].kind == Kind::Name && self.accept(".") {
            path.push(self.take());
        }
        self.mark(Shape::Tight, opening);
        Ok(path)
    }

    /// An expression whose operators all bind at least as tightly as `least`.
    fn operation(&mut self, least: u8) -> Parsed<Expression> {
        let (start, depth) = (self.here(), self.depth);
        self.deepen()?;
        let mut left = self.operand()?;
        loop {
            let kind = match self.next_operator() {
                // An operator before `)` belongs to a section.
                Some((level, length)) if level >= least && !self.ahead(length).is(")") => {
                    let operator = self.operator()?;
                    let right =
                        self.operation(if level == PIPE_LEFT { level } else { level + 1 })?;
                    E::Infix(operator, left.into(), right.into())
                }
                None if least <= WITH && self.accept("with") => {
                    let steps = self.steps()?;
                    self.expect("=")?;
                    E::Update(left.into(), steps, self.operation(WITH + 1)?.into())
                }
                None if least <= RANGE && self.at_any(&["..", "...", "..<", "..>"]) => {
                    self.range(left)?
                }
                _ => break,
            };
            left = self.node(start, kind);
            self.deepen()?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn range(&mut self, start: Expression) -> Parsed<E> {
        let second = self.after("..", |parser| parser.operation(RANGE + 1))?;
        let ends = [
            ("...", RangeEnd::Inclusive),
            ("..<", RangeEnd::Below),
            ("..>", RangeEnd::Above),
        ];
        let Some((_, kind)) = ends.into_iter().find(|(mark, _)| self.accept(mark)) else {
            let hint = "write `a..<b` to stop before `b`, or `a...b` to include it";
            return Err(self.expected("`...`, `..<` or `..>`").hint(hint).into());
        };
        Ok(E::Range(
            Range {
                start,
                second,
                end: self.operation(RANGE + 1)?,
                kind,
            }
            .into(),
        ))
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let start = self.here();
        let token = self.peek();
        let kind = match (&token.kind, token.text) {
            (Kind::Fixed, "let") => self.let_chain(),
            (Kind::Fixed, "if") => self.conditional(),
            (Kind::Fixed, "loop") => self.sequential_loop(),
            (Kind::Fixed, "match") => self.cases(),
            (Kind::Fixed, "assert" | "#[") | (Kind::Symbol, "-" | "!") => self.prefixed(),
            (Kind::Constructor, _) => {
                let name = self.constructor().name;
                self.arguments()
                    .map(|payload| E::Constructor(name, payload))
            }
            _ => {
                let function = self.atom()?;
                let arguments = self.arguments()?;
                if arguments.is_empty() {
                    return Ok(function);
                }
                Ok(E::Apply(function.into(), arguments))
            }
        }?;
        Ok(self.node(start, kind))
    }

    fn prefixed(&mut self) -> Parsed<E> {
        if self.at("#[") {
            return Ok(E::Attribute(self.attribute()?, self.expression()?.into()));
        }
        if self.accept("assert") {
            return Ok(E::Assert(self.atom()?.into(), self.expression()?.into()));
        }
        let not = &*self.take().name == "!";
        let operand = self.nested(Self::operand)?;
        Ok(match operand.kind {
            _ if not => E::Not(operand.into()),
            // As an integer, zero would lose its sign.
            E::Literal(literal)
                if literal.number != Number::Integer(0) && literal.ty != Some(ScalarType::Bool) =>
            {
                E::Literal(negated(literal))
            }
            _ => E::Negate(operand.into()),
        })
    }

    fn arguments(&mut self) -> Parsed<Vec<Expression>> {
        let starts = |parser: &Self| match parser.peek().kind {
            Kind::Name => parser.next_operator().is_none(),
            Kind::Constructor | Kind::Literal(_) | Kind::Text(_) => true,
            _ => parser.at_any(&["(", "[", "{", "???", "!", "\\"]),
        };
        self.repeat(starts, Self::atom)
    }

    fn conditional(&mut self) -> Parsed<E> {
        let opening = self.take().span;
        let condition = self.expression()?;
        self.close("then", opening);
        let yes = self.expression()?;
        self.close("else", opening);
        Ok(E::If(
            condition.into(),
            yes.into(),
            self.expression()?.into(),
        ))
    }

    fn cases(&mut self) -> Parsed<E> {
        let opening = self.take().span;
        let subject = self.expression()?;
        if !self.accept("case") {
            self.close("case", opening);
            return Ok(subject.kind);
        }
        let mut cases = vec![];
        while cases.is_empty() || self.accept("case") {
            let start = self.tokens[self.position - 1].span;
            let pattern = self.pattern_with(Self::type_term)?;
            self.expect("->")?;
            cases.push((pattern, self.expression()?));
            self.mark(Shape::Case, start);
        }
        Ok(E::Match(subject.into(), cases))
    }

    fn lambda(&mut self) -> Parsed<E> {
        let opening = self.take().span;
        let mut parameters = vec![self.pattern_atom()?];
        parameters.extend(self.parameters()?);
        let result = self.after(":", Self::type_term)?;
        self.close("->", opening);
        Ok(E::Lambda(
            Function {
                type_parameters: vec![],
                parameters,
                result,
                body: self.expression()?,
            }
            .into(),
        ))
    }

    fn sequential_loop(&mut self) -> Parsed<E> {
        let opening = self.take().span;
        let pattern = self.pattern()?;
        let initial = self.after("=", Self::expression)?;
        let form = if self.accept("while") {
            LoopForm::While(self.expression()?)
        } else if self.accept("for") {
            let variable = self.pattern()?;
            if self.accept("<") {
                LoopForm::Count(variable, self.expression()?)
            } else if self.accept("in") {
                LoopForm::Each(variable, self.expression()?)
            } else {
                return Err(self.expected("`<` or `in`"));
            }
        } else {
            return Err(self.expected("`for` or `while`"));
        };
        self.close("do", opening);
        Ok(E::Loop(
            Loop {
                pattern,
                initial,
                form,
                body: self.expression()?,
            }
            .into(),
        ))
    }

    fn let_chain(&mut self) -> Parsed<E> {
        let mut bindings = vec![];
        while self.at("let") {
            let opening = self.take().span;
            bindings.push(self.binding()?);
            self.mark(Shape::Binding, opening);
            if !self.at("let") {
                self.close("in", opening);
            }
        }
        Ok(E::Let(bindings, self.expression()?.into()))
    }

    /// Whether `[n]` comes after the next token as a function's size parameter, and not as an index.
    fn size_parameter_follows(&self) -> bool {
        let mut distance = 1;
        while self.ahead(distance).is("[") && self.ahead(distance + 2).is("]") {
            distance += 3;
        }
        distance > 1
            && !["=", ".", "["]
                .iter()
                .any(|mark| self.ahead(distance).is(mark))
    }

    fn binding(&mut self) -> Parsed<Binding> {
        let start = self.position;
        if self.peek().kind == Kind::Name || self.at_operator_name() {
            let sized = self.size_parameter_follows();
            let name = self.binder()?;
            if self.at_any(&["[", "."]) && !sized {
                self.accept(".");
                let steps = self.steps()?;
                self.mark(Shape::Tight, name.span);
                self.expect("=")?;
                let target = Expression {
                    kind: E::Name(vec![name.clone()]),
                    span: name.span,
                };
                let update = E::Update(target.into(), steps, self.expression()?.into());
                let pattern = Pattern {
                    kind: PatternKind::Name(name.name),
                    span: name.span,
                };
                return Ok(Binding::Value {
                    sizes: vec![],
                    pattern,
                    value: Expression {
                        kind: update,
                        span: self.since(name.span),
                    },
                });
            }
            if self.at_type_parameter() || self.at_pattern() {
                return Ok(Binding::Function(name, self.function()?));
            }
            self.position = start;
        }
        let (sizes, pattern) = (self.size_binders()?, self.pattern()?);
        self.expect("=")?;
        Ok(Binding::Value {
            sizes,
            pattern,
            value: self.expression()?,
        })
    }

    /// What follows the name in a definition.
    pub(super) fn function(&mut self) -> Parsed<Function> {
        let (type_parameters, parameters) = self.marked(Shape::Parameters, |parser| {
            Ok((parser.type_parameters()?, parser.parameters()?))
        })?;
        let result = self.after(":", Self::ty)?;
        self.expect("=")?;
        Ok(Function {
            type_parameters,
            parameters,
            result,
            body: self.expression()?,
        })
    }

    /// `field[i].field`, as after `with`.
    fn steps(&mut self) -> Parsed<Vec<Step<Expression>>> {
        let (mut steps, start) = (vec![], self.here());
        if let Kind::Literal(_) = self.peek().kind
            && let Some((outer, inner)) = self.peek().text.split_once('.')
        {
            // The fields `0.1` look like a number.
            let span = self.take().span;
            steps.extend([outer, inner].map(|name| {
                Step::Field(Identifier {
                    name: name.into(),
                    span,
                })
            }));
        }
        while steps.is_empty() || self.at("[") || self.accept(".") {
            steps.push(self.step()?);
        }
        self.mark(Shape::Tight, start);
        Ok(steps)
    }

    fn step(&mut self) -> Parsed<Step<Expression>> {
        if self.at("[") {
            return self
                .list("]", |parser| parser.marked(Shape::Tight, Self::subscript))
                .map(Step::Index);
        }
        Ok(Step::Field(self.field().unwrap_or_else(|error| {
            self.complain(*error);
            Identifier {
                name: "".into(),
                span: self.gap(),
            }
        })))
    }

    fn subscript(&mut self) -> Parsed<Subscript<Expression>> {
        self.in_index = true;
        let part = |parser: &mut Self| {
            (!parser.at_any(&[":", ",", "]"]))
                .then(|| parser.expression())
                .transpose()
        };
        let start = part(self)?;
        if !self.accept(":") {
            return start
                .map(Subscript::At)
                .ok_or_else(|| self.expected("an index"));
        }
        Ok(Subscript::Slice([
            start,
            part(self)?,
            self.after(":", part)?.flatten(),
        ]))
    }

    fn atom(&mut self) -> Parsed<Expression> {
        let (start, depth) = (self.here(), self.depth);
        let mut atom = self.primary()?;
        while self.at("[") && !self.peek().is_spaced() || self.accept(".") {
            self.deepen()?;
            let kind = match atom.kind {
                E::Name(path) if self.at("(") => E::Open(path, self.primary()?.into()),
                kind => E::Access(
                    Expression {
                        kind,
                        span: atom.span,
                    }
                    .into(),
                    self.step()?,
                ),
            };
            atom = self.node(start, kind);
        }
        self.depth = depth;
        Ok(atom)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let start = self.here();
        let kind = match self.peek().kind.clone() {
            Kind::Name => E::Name(self.path()?),
            Kind::Constructor => E::Constructor(self.constructor().name, vec![]),
            Kind::Literal(literal) => {
                self.position += 1;
                E::Literal(literal)
            }
            Kind::Text(text) => {
                self.position += 1;
                E::Text(text)
            }
            _ if self.at("(") => {
                let in_index = std::mem::replace(&mut self.in_index, false);
                let inner = self.parenthesised();
                self.in_index = in_index;
                return inner;
            }
            _ if self.at("[") => E::Array(self.list("]", Self::expression)?),
            _ if self.at("{") => E::Record(self.list("}", Self::field_expression)?),
            _ if self.at("\\") => self.lambda()?,
            _ if self.accept("???") => E::Hole,
            _ if self.accept("!") => E::Not(self.nested(Self::atom)?.into()),
            _ => return Ok(self.missing_expression()),
        };
        Ok(self.node(start, kind))
    }

    fn field_expression(&mut self) -> Parsed<(Identifier, Expression)> {
        let field = self.field()?;
        let implicit = || Expression {
            kind: E::Name(vec![field.clone()]),
            span: field.span,
        };
        let value = self.after("=", Self::expression)?.unwrap_or_else(implicit);
        Ok((field, value))
    }

    /// A tuple, a section, or an expression in parentheses.
    fn parenthesised(&mut self) -> Parsed<Expression> {
        let opening = self.take().span;
        let kind = if self.at(")") {
            E::Record(vec![])
        } else if self.accept(".") {
            E::AccessSection(self.steps()?)
        } else if self.next_operator().is_some() && (!self.at("-") || self.ahead(1).is(")")) {
            let operator = self.operator()?;
            if self.at(")") {
                E::Name(operator)
            } else {
                E::RightSection(operator, self.expression()?.into())
            }
        } else if self.at("!") && self.ahead(1).is(")") {
            E::Name(vec![self.take()])
        } else {
            let first = self.expression()?;
            if self.accept(")") {
                self.mark(Shape::Brackets, opening);
                return Ok(first);
            } else if self.next_operator().is_some() {
                E::LeftSection(first.into(), self.operator()?)
            } else {
                let mut parts = vec![first];
                while self.accept(",") && (parts.len() == 1 || !self.at(")")) {
                    parts.push(self.expression()?);
                }
                E::Record(positional(parts, |part| part.span))
            }
        };
        self.close(")", opening);
        Ok(self.node(opening, kind))
    }
}
