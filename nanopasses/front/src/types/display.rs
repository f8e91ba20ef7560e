//! Types as the user would write them.
//!
//! What has no name in the source gets one that counts from 1 within a message: `t₁`, `d₁`.

use super::*;

pub struct Printer<'a> {
    symbols: &'a Symbols,
    type_variables: Vec<usize>,
    /// The sizes without a source name, in the order met.
    unnamed: Vec<Size>,
    /// How to print the inference variables that are known in part.
    pub partial: &'a dyn Fn(usize, &mut Printer) -> Option<String>,
}

fn number<T: PartialEq>(seen: &mut Vec<T>, item: T) -> String {
    let index = seen.iter().position(|other| *other == item).unwrap_or_else(|| {
        seen.push(item);
        seen.len() - 1
    });
    (index + 1).to_string().chars().filter_map(|digit| char::from_u32(digit as u32 - '0' as u32 + '₀' as u32)).collect()
}

pub fn is_tuple<T>(fields: &[(Name, T)]) -> bool {
    fields.len() != 1 && fields.iter().enumerate().all(|(index, field)| *field.0 == index.to_string())
}

impl<'a> Printer<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        Self { symbols, type_variables: vec![], unnamed: vec![], partial: &|_, _| None }
    }

    /// Fields as a tuple if they are one, else in braces with `sign` after each name.
    pub fn record(fields: Vec<(Name, String)>, sign: &str) -> String {
        if is_tuple(&fields) {
            return format!("({})", fields.into_iter().map(|field| field.1).collect::<Vec<_>>().join(", "));
        }
        format!(
            "{{{}}}",
            fields.iter().map(|(name, text)| format!("{name}{sign} {text}")).collect::<Vec<_>>().join(", ")
        )
    }

    pub fn name(&mut self, id: Id) -> String {
        match (&*self.symbols[id].name, self.symbols[id].role) {
            ("", Role::Type(_)) => format!("t{}", number(&mut self.type_variables, usize::MAX - id.0 as usize)),
            ("", _) => format!("d{}", number(&mut self.unnamed, Size::Name(id))),
            (name, _) => name.into(),
        }
    }

    pub fn parameters(&mut self, parameters: &[Parameter]) -> String {
        let parameter = |parameter: &Parameter| match (parameter, self.symbols.lifting(parameter.id())) {
            (Parameter::Size(id), _) => format!(" [{}]", self.name(*id)),
            (_, lifting) => format!(" '{}{}", ["", "~", "^"][lifting as usize], self.name(parameter.id())),
        };
        parameters.iter().map(parameter).collect()
    }

    pub fn ty(&mut self, ty: &Type) -> String {
        self.marked(ty, &Marks::None)
    }

    pub fn marked(&mut self, ty: &Type, marks: &Marks) -> String {
        match ty {
            Type::Exists(sizes, body) => {
                let sizes: String = sizes.iter().map(|size| format!("[{}]", self.name(*size))).collect();
                format!("?{sizes}.{}", self.marked(body, marks))
            }
            _ if *marks == Marks::All => format!("*{}", self.row(ty)),
            Type::Scalar(scalar) => scalar.to_string(),
            Type::Array(size, row) => format!("[{}]{}", self.size(size), self.row(row)),
            Type::Record(fields) => Self::record(
                fields.iter().map(|(name, ty)| (name.clone(), self.marked(ty, &marks.field(name)))).collect(),
                ":",
            ),
            Type::Sum(constructors) => self.constructors(constructors),
            Type::Function(arrow) => {
                let star = if arrow.consumes { "*" } else { "" };
                let parameter = match arrow.name.filter(|name| arrow.result.free_names().contains(name)) {
                    Some(name) => format!("({}: {star}{})", self.name(name), self.ty(&arrow.parameter)),
                    None => format!("{star}{}", self.row(&arrow.parameter)),
                };
                format!("{parameter} -> {}", self.marked(&arrow.result, &arrow.unique.clone().unwrap_or_default()))
            }
            Type::Named(id, arguments) => arguments.iter().fold(self.name(*id), |text, argument| match argument {
                Argument::Size(size) => format!("{text} [{}]", self.size(size)),
                Argument::Type(ty) => format!("{text} {}", self.atom(ty)),
            }),
            Type::Variable(index) => {
                (self.partial)(*index, self).unwrap_or_else(|| format!("t{}", number(&mut self.type_variables, *index)))
            }
        }
    }

    pub fn constructors(&mut self, constructors: &[(Name, Type)]) -> String {
        let constructor = |(name, payload): &(Name, Type)| {
            payload.fields().iter().fold(format!("#{name}"), |text, part| format!("{text} {}", self.atom(&part.1)))
        };
        constructors.iter().map(constructor).collect::<Vec<_>>().join(" | ")
    }

    fn row(&mut self, ty: &Type) -> String {
        if matches!(ty, Type::Array(..)) { self.ty(ty) } else { self.atom(ty) }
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
            Size::Variable(_) => return format!("d{}", number(&mut self.unnamed, size.clone())),
            Size::Term(term) => term,
        };
        let mut operand = |operand: &Size| match operand {
            Size::Term(inner) if matches!(inner.0, Form::Apply | Form::If | Form::Range(_)) => {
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
            (Form::Record(names), _) => Self::record(names.iter().cloned().zip(parts).collect(), " ="),
            (Form::Field(name), [record]) => format!("{record}.{name}"),
            (Form::Index(subscripts), [array, ..]) => {
                let subscripts: Vec<_> = subscripts.iter().map(|each| each.show(|at| parts[*at].clone())).collect();
                format!("{array}[{}]", subscripts.join(", "))
            }
            (Form::Range(kind), [start, end, second @ ..]) => {
                format!("{start}{}{kind}{end}", second.iter().map(|second| format!("..{second}")).collect::<String>())
            }
            (Form::Array, _) => format!("[{}]", parts.join(", ")),
            (Form::If, [condition, yes, no]) => format!("if {condition} then {yes} else {no}"),
            _ => parts.join(" "),
        }
    }
}
