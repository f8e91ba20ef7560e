//! The sized language as text. The prelude is left out.

use super::tree::*;
use crate::fields::show_record;
use crate::symbols::{Id, Symbols};
use crate::types::{Marks, Printer};
use arrc_syntax::{hanging, indented};
use std::fmt::{self, Display, Formatter};

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let definition = |definition: &Definition| {
            let mut writer = Writer {
                printer: Printer::new(&self.symbols),
                symbols: &self.symbols,
            };
            format!(
                "{} {}\n",
                if definition.entry { "entry" } else { "def" },
                writer.binding(definition.id, &definition.function)
            )
        };
        formatter.write_str(
            &self.definitions[self.prelude_definitions..]
                .iter()
                .map(definition)
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

struct Writer<'a> {
    printer: Printer<'a>,
    symbols: &'a Symbols,
}

impl Writer<'_> {
    fn name(&mut self, id: Id) -> String {
        let name = self.printer.name(id);
        if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            name
        } else {
            format!("({name})")
        }
    }

    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        show: impl Fn(&mut Self, T) -> String,
    ) -> String {
        items
            .into_iter()
            .map(|item| show(self, item))
            .collect::<Vec<_>>()
            .join(separator)
    }

    fn binding(&mut self, id: Id, function: &Function) -> String {
        let (name, sizes) = (
            self.name(id),
            self.printer.parameters(&function.scheme.parameters),
        );
        let parameters = self.each(&function.parameters, "", |this, parameter| {
            format!(" {}", this.typed_pattern(parameter))
        });
        let result = self.printer.marked(
            function.result(),
            function.unique.as_ref().unwrap_or(&Marks::None),
        );
        format!(
            "{name}{sizes}{parameters} : {result} ={}",
            hanging(self.expression(&function.body))
        )
    }

    fn typed_pattern(&mut self, pattern: &Pattern) -> String {
        format!(
            "({}: {})",
            self.pattern(pattern),
            self.printer
                .marked(&pattern.ty, pattern.marks.as_ref().unwrap_or(&Marks::None))
        )
    }

    fn pattern(&mut self, pattern: &Pattern) -> String {
        match &pattern.kind {
            PatternKind::Wildcard => "_".into(),
            PatternKind::Name(id) => self.name(*id),
            PatternKind::Literal(literal) => literal.to_string(),
            PatternKind::Record(fields) => show_record(
                fields
                    .iter()
                    .map(|(name, part)| (name.clone(), self.pattern(part)))
                    .collect(),
                " =",
            ),
            PatternKind::Constructor(name, payload) => {
                format!(
                    "(#{name}{})",
                    self.each(payload, "", |this, part| format!(" {}", this.pattern(part)))
                )
            }
        }
    }

    fn atom(&mut self, expression: &Expression) -> String {
        match &expression.kind {
            Kind::Unpack(_, inner) => self.atom(inner),
            Kind::Literal(_)
            | Kind::Text(_)
            | Kind::Variable(_)
            | Kind::Record(_)
            | Kind::Array(_)
            | Kind::Access(..)
            | Kind::Section(..) => self.expression(expression),
            _ => format!("({})", self.expression(expression)),
        }
    }

    fn operator(&mut self, operator: &Expression) -> String {
        match operator.bare().kind {
            Kind::Variable(id) if !self.symbols[id].name.starts_with(char::is_alphabetic) => {
                self.symbols[id].name.to_string()
            }
            _ => format!("`{}`", self.atom(operator)),
        }
    }

    fn step(&mut self, step: &Step<Expression>) -> String {
        step.show(|part| self.atom(part))
    }

    fn expression(&mut self, expression: &Expression) -> String {
        match &expression.kind {
            Kind::Literal(literal) if literal.ty.is_none() => {
                format!("{literal}{}", self.printer.ty(&expression.ty))
            }
            Kind::Literal(literal) => literal.to_string(),
            Kind::Text(text) => format!("{text:?}"),
            Kind::Hole => format!("??? : {}", self.printer.ty(&expression.ty)),
            Kind::Variable(id) => self.name(*id),
            Kind::Record(fields) => show_record(
                fields
                    .iter()
                    .map(|(name, part)| (name.clone(), self.expression(part)))
                    .collect(),
                " =",
            ),
            Kind::Array(rows) => format!("[{}]", self.each(rows, ", ", Self::expression)),
            Kind::Range(range) => {
                let start = self.each(
                    [&range.start].into_iter().chain(&range.second),
                    "..",
                    Self::atom,
                );
                format!("{start}{}{}", range.kind, self.atom(&range.end))
            }
            Kind::Constructor(name, payload) => {
                format!(
                    "#{name}{}",
                    self.each(payload, "", |this, part| format!(" {}", this.atom(part)))
                )
            }
            Kind::Access(target, step) => self.atom(target) + &self.step(step),
            Kind::Update(target, steps, value) => {
                format!(
                    "{} with {} = {}",
                    self.atom(target),
                    self.each(steps, "", Self::step).trim_start_matches('.'),
                    self.atom(value)
                )
            }
            Kind::Apply {
                function,
                arguments,
                infix: true,
            } if let [left, right] = &arguments[..] => {
                format!(
                    "{} {} {}",
                    self.atom(&left.value),
                    self.operator(function),
                    self.atom(&right.value)
                )
            }
            Kind::Apply {
                function,
                arguments,
                ..
            } => self.each(
                [&**function]
                    .into_iter()
                    .chain(arguments.iter().map(|argument| &argument.value)),
                " ",
                Self::atom,
            ),
            Kind::Section(operator, operand) => format!(
                "({} {})",
                self.operator(operator),
                self.atom(&operand.value)
            ),
            Kind::Lambda(function) => {
                format!(
                    "\\{} ->{}",
                    self.each(&function.parameters, " ", Self::typed_pattern),
                    hanging(self.expression(&function.body))
                )
            }
            Kind::Let(bindings, body) => {
                let bindings = self.each(bindings, "", |this, binding| match binding {
                    Binding::Function(id, function) => {
                        format!("let {}\n", this.binding(*id, function))
                    }
                    Binding::Value {
                        sizes,
                        pattern,
                        value,
                    } => {
                        let sizes =
                            this.each(sizes, "", |this, size| format!("[{}] ", this.name(*size)));
                        format!(
                            "let {sizes}{} ={}\n",
                            this.typed_pattern(pattern),
                            hanging(this.expression(value))
                        )
                    }
                });
                format!("{bindings}in{}", hanging(self.expression(body)))
            }
            Kind::If(condition, yes, no) => {
                format!(
                    "if {}\nthen{}\nelse{}",
                    self.expression(condition),
                    hanging(self.expression(yes)),
                    hanging(self.expression(no))
                )
            }
            Kind::Match(subject, cases) => {
                let case = |this: &mut Self, (pattern, body): &(Pattern, Expression)| {
                    format!(
                        "\ncase {} ->{}",
                        this.pattern(pattern),
                        hanging(this.atom(body))
                    )
                };
                format!("match {}{}", self.atom(subject), self.each(cases, "", case))
            }
            Kind::Loop(parts) => {
                let head = format!(
                    "loop {} = {}",
                    self.typed_pattern(&parts.pattern),
                    self.atom(&parts.initial)
                );
                let form = match &parts.form {
                    LoopForm::Count(variable, bound) => {
                        format!(
                            "for {} < {}",
                            self.pattern(variable),
                            self.expression(bound)
                        )
                    }
                    LoopForm::Each(variable, source) => {
                        format!(
                            "for {} in {}",
                            self.pattern(variable),
                            self.expression(source)
                        )
                    }
                    LoopForm::While(condition) => format!("while {}", self.expression(condition)),
                };
                format!("{head} {form} do{}", indented(self.expression(&parts.body)))
            }
            Kind::Coerce(inner) => format!(
                "{} :> {}",
                self.atom(inner),
                self.printer.ty(&expression.ty)
            ),
            Kind::Assert(condition, body) => {
                format!("assert {} {}", self.atom(condition), self.atom(body))
            }
            Kind::Attribute(attribute, inner) => {
                format!("#[{attribute}] {}", self.expression(inner))
            }
            Kind::Unpack(_, inner) => self.expression(inner),
        }
    }
}
