//! The resolved language as text, without the prelude. Names that are spelt alike are numbered.

use super::tree::*;
use crate::fields::{map_fields, show_record};
use crate::symbols::{Id, Name, Parameter, mark};
use crate::words::{joined, spaced, subscript};
use arrc_syntax::{hanging, indented};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

/// What a later pass has found out about the program, to be shown in it.
pub trait Annotations {
    /// The type at a node, written with the listing's names.
    fn ty(&self, node: Node, name: &mut dyn FnMut(Id) -> String) -> Option<String>;
    /// The type parameters that a definition has without declaring them.
    fn parameters(&self, definition: Id) -> &[Id];
}

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&listing(self, None))
    }
}

pub fn listing(program: &Program, annotations: Option<&dyn Annotations>) -> String {
    let mut writer = Writer {
        program,
        annotations,
        spellings: FxHashMap::default(),
        names: FxHashMap::default(),
    };
    joined(
        program.items.iter().filter(|item| !item.in_prelude),
        "\n",
        |item| writer.item(item) + "\n",
    )
}

struct Writer<'a> {
    program: &'a Program,
    annotations: Option<&'a dyn Annotations>,
    /// How many names have had each spelling.
    spellings: FxHashMap<Name, usize>,
    names: FxHashMap<Id, String>,
}

impl Writer<'_> {
    fn name(&mut self, id: Id) -> String {
        let name = self.names.entry(id).or_insert_with(|| {
            let spelling = &self.program.symbols[id].name;
            let count = *self
                .spellings
                .entry(spelling.clone())
                .and_modify(|count| *count += 1)
                .or_insert(1);
            match &**spelling {
                "" => format!("x{}", subscript(count)),
                _ if count == 1 => spelling.to_string(),
                _ => format!("{spelling}{}", subscript(count)),
            }
        });
        if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            name.clone()
        } else {
            format!("({name})")
        }
    }

    fn declared(&mut self, id: Id, parameters: &[Parameter]) -> String {
        let inferred = self
            .annotations
            .into_iter()
            .flat_map(|notes| notes.parameters(id))
            .copied();
        let (name, parameters) = (
            self.name(id),
            parameters
                .iter()
                .copied()
                .chain(inferred.map(Parameter::Type)),
        );
        name + &spaced(parameters, |parameter| {
            parameter.show(&self.name(parameter.id()), &self.program.symbols)
        })
    }

    /// What stands behind a name that a module type declares.
    fn behind(&mut self, table: &FxHashMap<Id, Id>, id: Id) -> String {
        joined(table.get(&id), "", |actual| {
            format!(" -- is {}", self.name(*actual))
        })
    }

    fn item(&mut self, item: &Item) -> String {
        let Program {
            modules, symbols, ..
        } = self.program;
        match &item.kind {
            ItemKind::Type(TypeDefinition {
                id,
                parameters,
                body,
            }) => {
                let head = format!(
                    "type{} {}",
                    mark(symbols.lifting(*id)),
                    self.declared(*id, parameters)
                );
                match body {
                    TypeBody::Abstract => head + &self.behind(&modules.representations, *id),
                    TypeBody::Abbreviation(_, ty) | TypeBody::Refinement(ty) => {
                        format!("{head} = {}", self.ty(ty))
                    }
                }
            }
            ItemKind::Specification(Specification {
                id, parameters, ty, ..
            }) => {
                let (name, ty) = (self.declared(*id, parameters), self.ty(ty));
                format!("val {name} : {ty}{}", self.behind(&modules.suppliers, *id))
            }
            ItemKind::Definition(Definition {
                id,
                function,
                entry,
                ..
            }) => {
                format!(
                    "{} {}",
                    if *entry { "entry" } else { "def" },
                    self.binding(*id, function)
                )
            }
            ItemKind::Match(Match {
                abstracts,
                types,
                values,
                ..
            }) => {
                let pairs = abstracts.iter().chain(types).chain(values);
                let pair = |pair: &Pair| {
                    format!("{} as {}", self.name(pair.given), self.name(pair.wanted))
                };
                format!("match {}", joined(pairs, ", ", pair))
            }
        }
    }

    fn inferred(&mut self, node: Node) -> Option<String> {
        self.annotations?.ty(node, &mut |id| self.name(id))
    }

    fn binding(&mut self, id: Id, function: &Function) -> String {
        let name = self.declared(id, &function.type_parameters);
        format!(
            "{name}{} ={}",
            self.head(function),
            hanging(self.expression(&function.body))
        )
    }

    fn head(&mut self, function: &Function) -> String {
        let parameters = spaced(&function.parameters, |parameter| self.pattern(parameter));
        let result = function
            .result
            .as_ref()
            .map(|result| self.ty(result))
            .or_else(|| self.inferred(function.node));
        parameters + &joined(result, "", |result| format!(" : {result}"))
    }

    fn size(&mut self, size: &Size) -> String {
        if let Size::Stated(size) = size {
            format!("[{}]", self.expression(size))
        } else {
            "[]".into()
        }
    }

    fn type_atom(&mut self, ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Scalar(_)
            | TypeKind::Record(_)
            | TypeKind::Array(..)
            | TypeKind::Unique(_) => self.ty(ty),
            TypeKind::Named(_, arguments) if arguments.is_empty() => self.ty(ty),
            _ => format!("({})", self.ty(ty)),
        }
    }

    fn ty(&mut self, ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Scalar(scalar) => scalar.to_string(),
            TypeKind::Named(id, arguments) => {
                self.name(*id)
                    + &spaced(arguments, |argument| match argument {
                        TypeArgument::Size(size) => self.size(size),
                        TypeArgument::Type(
                            ty @ Type {
                                kind: TypeKind::Array(..),
                                ..
                            },
                        ) => format!("({})", self.ty(ty)),
                        TypeArgument::Type(ty) => self.type_atom(ty),
                    })
            }
            TypeKind::Array(size, row) => self.size(size) + &self.type_atom(row),
            TypeKind::Record(fields) => show_record(map_fields(fields, |ty| self.ty(ty)), ":"),
            TypeKind::Sum(constructors) => joined(constructors, " | ", |(name, payload)| {
                format!("#{name}{}", spaced(payload, |ty| self.type_atom(ty)))
            }),
            TypeKind::Function(Some(name), parameter, result) => {
                format!(
                    "({}: {}) -> {}",
                    self.name(*name),
                    self.ty(parameter),
                    self.ty(result)
                )
            }
            TypeKind::Function(None, parameter, result) => {
                format!("{} -> {}", self.type_atom(parameter), self.ty(result))
            }
            TypeKind::Unique(inner) => format!("*{}", self.type_atom(inner)),
            TypeKind::Exists(sizes, body) => {
                format!("?{}.{}", self.size_binders(sizes), self.ty(body))
            }
        }
    }

    fn size_binders(&mut self, sizes: &[Id]) -> String {
        joined(sizes, "", |size| format!("[{}]", self.name(*size)))
    }

    fn pattern(&mut self, pattern: &Pattern) -> String {
        let text = match &pattern.kind {
            PatternKind::Wildcard => "_".into(),
            PatternKind::Name(id) => self.name(*id),
            PatternKind::Literal(literal) => literal.to_string(),
            PatternKind::Record(fields) => {
                show_record(map_fields(fields, |part| self.pattern(part)), " =")
            }
            PatternKind::Constructor(name, payload) => {
                format!("(#{name}{})", spaced(payload, |part| self.pattern(part)))
            }
            PatternKind::Ascription(inner, ty) => {
                return format!("({}: {})", self.pattern(inner), self.ty(ty));
            }
        };
        self.inferred(pattern.node)
            .map_or(text.clone(), |ty| format!("({text}: {ty})"))
    }

    fn atom(&mut self, expression: &Expression) -> String {
        use Kind::*;
        match &expression.kind {
            Literal(_) | Text(_) | Hole | Variable(_) | Record(_) | Array(_) | Access(..)
            | Section(..) => self.expression(expression),
            _ => format!("({})", self.expression(expression)),
        }
    }

    fn step(&mut self, step: &Step<Expression>) -> String {
        step.show(|part| self.atom(part))
    }

    fn expression(&mut self, expression: &Expression) -> String {
        match &expression.kind {
            Kind::Literal(literal) => {
                literal.to_string() + &joined(self.inferred(expression.node), "", |ty| ty)
            }
            Kind::Text(text) => format!("{text:?}"),
            Kind::Hole => "???".into(),
            Kind::Variable(id) => self.name(*id),
            Kind::Record(fields) => {
                show_record(map_fields(fields, |part| self.expression(part)), " =")
            }
            Kind::Array(rows) => format!("[{}]", joined(rows, ", ", |row| self.expression(row))),
            Kind::Range(range) => {
                let start = joined(
                    [&range.start].into_iter().chain(&range.second),
                    "..",
                    |part| self.atom(part),
                );
                format!("{start}{}{}", range.kind, self.atom(&range.end))
            }
            Kind::Constructor(name, payload) => {
                format!("#{name}{}", spaced(payload, |part| self.atom(part)))
            }
            Kind::Access(target, step) => self.atom(target) + &self.step(step),
            Kind::Update(target, steps, value) => {
                let (target, steps) =
                    (self.atom(target), joined(steps, "", |step| self.step(step)));
                format!(
                    "{target} with {} = {}",
                    steps.trim_start_matches('.'),
                    self.atom(value)
                )
            }
            Kind::Apply {
                function,
                arguments,
                ..
            } => self.atom(function) + &spaced(arguments, |argument| self.atom(argument)),
            Kind::Section(operator, operand) => {
                format!("(`{}` {})", self.atom(operator), self.atom(operand))
            }
            Kind::ShortCircuit { decides, operands } => joined(
                &**operands,
                if *decides { " || " } else { " && " },
                |operand| self.atom(operand),
            ),
            Kind::Lambda(function) => {
                format!(
                    "\\{} ->{}",
                    self.head(function).trim_start(),
                    hanging(self.expression(&function.body))
                )
            }
            Kind::Let(bindings, body) => {
                let bindings = joined(bindings, "", |binding| match binding {
                    Binding::Function(id, function) => {
                        format!("let {}\n", self.binding(*id, function))
                    }
                    Binding::Value {
                        sizes,
                        pattern,
                        value,
                    } => {
                        let (value, sizes) =
                            (hanging(self.expression(value)), self.size_binders(sizes));
                        format!("let {sizes}{} ={value}\n", self.pattern(pattern))
                    }
                });
                format!("{bindings}in{}", hanging(self.expression(body)))
            }
            Kind::If(parts) => {
                let [condition, yes, no] =
                    parts.each_ref().map(|part| hanging(self.expression(part)));
                format!("if{condition}\nthen{yes}\nelse{no}")
            }
            Kind::Match(subject, cases) => {
                let subject = self.atom(subject);
                let case = |(pattern, body): &(Pattern, Expression)| {
                    format!(
                        "\ncase {} ->{}",
                        self.pattern(pattern),
                        hanging(self.atom(body))
                    )
                };
                format!("match {subject}{}", joined(cases, "", case))
            }
            Kind::Loop(parts) => {
                let (initial, pattern) = (self.atom(&parts.initial), self.pattern(&parts.pattern));
                let form = match &parts.form {
                    LoopForm::Count(counter, bound) => {
                        format!("for {} < {}", self.pattern(counter), self.atom(bound))
                    }
                    LoopForm::Each(row, source) => {
                        format!("for {} in {}", self.pattern(row), self.atom(source))
                    }
                    LoopForm::While(condition) => format!("while {}", self.expression(condition)),
                };
                format!(
                    "loop {pattern} = {initial} {form} do{}",
                    indented(self.expression(&parts.body))
                )
            }
            Kind::Ascription(inner, ty) => format!("{} : {}", self.atom(inner), self.ty(ty)),
            Kind::Coercion(inner, ty) => format!("{} :> {}", self.atom(inner), self.ty(ty)),
            Kind::Assert(condition, body) => {
                format!("assert {} {}", self.atom(condition), self.atom(body))
            }
            Kind::Attribute(attribute, inner) => {
                format!("#[{attribute}] {}", self.expression(inner))
            }
        }
    }
}
