//! Types as the user would write them.
//!
//! What has no name in the source gets one that counts from 1 within a message: `t₁`, `d₁`.

use super::tree::*;
use crate::fields::show_record;
use crate::symbols::{Id, Name, Parameter, Role, Symbols};
use crate::words::{joined, ordinal, spaced};

pub struct Printer<'a> {
    symbols: &'a Symbols,
    /// The types and the sizes without a source name, in the order met.
    types: Vec<Id>,
    sizes: Vec<Size>,
}

impl<'a> Printer<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self {
            symbols,
            types: vec![],
            sizes: vec![],
        }
    }

    pub fn name(&mut self, id: Id) -> String {
        match (&*self.symbols[id].name, self.symbols[id].role) {
            ("", Role::Type(_)) => format!("t{}", ordinal(&mut self.types, id)),
            ("", _) => format!("d{}", ordinal(&mut self.sizes, Size::Name(id))),
            (name, _) => name.into(),
        }
    }

    pub fn parameters(&mut self, parameters: &[Parameter]) -> String {
        spaced(parameters, |parameter| {
            parameter.show(&self.name(parameter.id()), self.symbols)
        })
    }

    pub fn ty(&mut self, ty: &Type) -> String {
        self.marked(ty, &Marks::None)
    }

    pub fn marked(&mut self, ty: &Type, marks: &Marks) -> String {
        match ty {
            Type::Exists(sizes, body) => {
                let sizes: String = sizes
                    .iter()
                    .map(|size| format!("[{}]", self.name(*size)))
                    .collect();
                format!("?{sizes}.{}", self.marked(body, marks))
            }
            _ if *marks == Marks::All => format!("*{}", self.row(ty)),
            Type::Scalar(scalar) => scalar.to_string(),
            Type::Array(size, row) => format!("[{}]{}", self.size(size), self.row(row)),
            Type::Record(fields) => {
                let field =
                    |(name, ty): &(Name, Type)| (name.clone(), self.marked(ty, &marks.field(name)));
                show_record(fields.iter().map(field).collect(), ":")
            }
            Type::Sum(constructors) => joined(constructors.iter(), " | ", |(name, payload)| {
                format!(
                    "#{name}{}",
                    spaced(payload.fields(), |part| self.atom(&part.1))
                )
            }),
            Type::Function(arrow) => {
                let star = if arrow.consumes { "*" } else { "" };
                let parameter = match arrow
                    .name
                    .filter(|name| arrow.result.free_names().contains(name))
                {
                    Some(name) => {
                        format!("({}: {star}{})", self.name(name), self.ty(&arrow.parameter))
                    }
                    None => format!("{star}{}", self.row(&arrow.parameter)),
                };
                format!(
                    "{parameter} -> {}",
                    self.marked(&arrow.result, arrow.unique.as_ref().unwrap_or(&Marks::None))
                )
            }
            Type::Named(id, arguments) => {
                arguments
                    .iter()
                    .fold(self.name(*id), |text, argument| match argument {
                        Argument::Size(size) => format!("{text} [{}]", self.size(size)),
                        Argument::Type(ty) => format!("{text} {}", self.atom(ty)),
                    })
            }
            Type::Variable(_) => "_".into(),
        }
    }

    fn row(&mut self, ty: &Type) -> String {
        if matches!(ty, Type::Array(..)) {
            self.ty(ty)
        } else {
            self.atom(ty)
        }
    }

    fn atom(&mut self, ty: &Type) -> String {
        match ty {
            Type::Scalar(_) | Type::Record(_) | Type::Variable(_) => self.ty(ty),
            Type::Named(_, arguments) if arguments.is_empty() => self.ty(ty),
            _ => format!("({})", self.ty(ty)),
        }
    }

    pub fn size(&mut self, size: &Size) -> String {
        let term = match size {
            Size::Constant(value) => return value.to_string(),
            Size::Name(id) => return self.name(*id),
            Size::Variable(_) => return format!("d{}", ordinal(&mut self.sizes, size.clone())),
            Size::Term(term) => term,
        };
        let mut operand = |operand: &Size| match operand {
            Size::Term(inner) if matches!(inner.0, Form::Apply | Form::If | Form::Range(..)) => {
                format!("({})", self.size(operand))
            }
            _ => self.size(operand),
        };
        let parts: Vec<String> = term.1.iter().map(&mut operand).collect();
        match (&term.0, &parts[..]) {
            (Form::Literal(_, Aside((literal, _))), _) => literal.to_string(),
            (Form::Instance(id, _), _) => self.name(*id),
            (Form::Apply, [operator, left, right])
                if !operator.starts_with(|c: char| c.is_alphabetic() || c == '(') =>
            {
                format!("{left} {operator} {right}")
            }
            (Form::Section, _) => format!("({})", parts.join(" ")),
            (Form::Record(names), _) => {
                show_record(names.iter().cloned().zip(parts).collect(), " =")
            }
            (Form::Field(name), [record]) => format!("{record}.{name}"),
            (Form::Index(subscripts), [array, ..]) => {
                let subscripts: Vec<_> = subscripts
                    .iter()
                    .map(|each| each.show(|at| parts[*at].clone()))
                    .collect();
                format!("{array}[{}]", subscripts.join(", "))
            }
            (Form::Range(kind, _), [start, end, second @ ..]) => {
                format!(
                    "{start}{}{kind}{end}",
                    second
                        .iter()
                        .map(|second| format!("..{second}"))
                        .collect::<String>()
                )
            }
            (Form::Array, _) => format!("[{}]", parts.join(", ")),
            (Form::If, [condition, yes, no]) => format!("if {condition} then {yes} else {no}"),
            _ => parts.join(" "),
        }
    }
}
