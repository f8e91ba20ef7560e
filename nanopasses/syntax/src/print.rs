//! Syntax trees as source text, with the grouping that the parser chose made plain by parentheses.

use crate::tree::*;
use std::fmt::{self, Display, Formatter};

fn joined<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

/// Each item after a space.
fn spaced<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!(" {item}")).collect()
}

fn optional<T: Display>(prefix: &str, item: &Option<T>) -> String {
    item.as_ref()
        .map_or(String::new(), |item| format!("{prefix}{item}"))
}

/// Text on a new line, one step further in.
pub fn indented(text: impl Display) -> String {
    format!("\n{text}").replace('\n', "\n  ")
}

/// Text after a space if it is one line, else indented below.
pub fn hanging(text: impl Display) -> String {
    let text = text.to_string();
    if text.contains('\n') {
        indented(text)
    } else {
        format!(" {text}")
    }
}

fn record<T: Display>(fields: &[(Identifier, T)], sign: &str) -> String {
    if fields.len() != 1
        && fields
            .iter()
            .enumerate()
            .all(|(index, field)| *field.0.name == index.to_string())
    {
        return format!("({})", joined(fields.iter().map(|field| &field.1), ", "));
    }
    format!(
        "{{{}}}",
        joined(
            fields
                .iter()
                .map(|(name, item)| format!("{name}{sign} {item}")),
            ", "
        )
    )
}

fn is_symbol(path: &[Identifier]) -> bool {
    path.last().is_some_and(|last| {
        !last
            .name
            .starts_with(|c: char| c.is_alphabetic() || c == '_')
    })
}

fn prefix(path: &[Identifier]) -> String {
    if is_symbol(path) {
        format!("({})", joined(path, "."))
    } else {
        joined(path, ".")
    }
}

fn infix(path: &[Identifier]) -> String {
    if is_symbol(path) {
        joined(path, ".")
    } else {
        format!("`{}`", joined(path, "."))
    }
}

fn atom(expression: &Expression) -> String {
    use ExpressionKind::*;
    match &expression.kind {
        Literal(literal) if !literal.to_string().starts_with('-') => literal.to_string(),
        Text(_) | Hole | Name(_) | Record(_) | Array(_) | Access(..) | Open(..)
        | LeftSection(..) | RightSection(..) | AccessSection(_) => expression.to_string(),
        _ => format!("({expression})"),
    }
}

fn type_atom(ty: &Type) -> String {
    match &ty.kind {
        TypeKind::Named(_, arguments) if arguments.is_empty() => ty.to_string(),
        TypeKind::Record(_) => ty.to_string(),
        _ => format!("({ty})"),
    }
}

fn type_term(ty: &Type) -> String {
    if matches!(ty.kind, TypeKind::Array(..) | TypeKind::Unique(_)) {
        ty.to_string()
    } else {
        type_atom(ty)
    }
}

impl Expression {
    /// The expression as it is written as an argument.
    pub fn as_atom(&self) -> String {
        atom(self)
    }
}

impl<E> Subscript<E> {
    pub fn show(&self, mut part: impl FnMut(&E) -> String) -> String {
        match self {
            Self::At(index) => part(index),
            Self::Slice(parts) => {
                let shown = if parts[2].is_some() {
                    &parts[..]
                } else {
                    &parts[..2]
                };
                joined(
                    shown
                        .iter()
                        .map(|each| each.as_ref().map_or(String::new(), &mut part)),
                    ":",
                )
            }
        }
    }
}

impl<E> Step<E> {
    pub fn show(&self, mut part: impl FnMut(&E) -> String) -> String {
        match self {
            Self::Field(name) => format!(".{name}"),
            Self::Index(subscripts) => {
                format!(
                    "[{}]",
                    joined(subscripts.iter().map(|each| each.show(&mut part)), ", ")
                )
            }
        }
    }
}

fn steps(steps: &[Step<Expression>]) -> String {
    joined(steps.iter().map(|step| step.show(atom)), "")
        .trim_start_matches('.')
        .into()
}

/// Implements `Display` by an expression that gives the text.
macro_rules! display {
    ($($ty:ty, |$this:ident| $text:expr;)*) => {$(
        impl Display for $ty {
            fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
                let $this = self;
                formatter.write_str(&$text)
            }
        }
    )*};
}

display! {
    Identifier, |this| this.name;
    Lifting, |this| ["", "~", "^"][*this as usize];
    RangeEnd, |this| ["...", "..<", "..>"][*this as usize];
    Literal, |this| literal(this);
    Attribute, |this| if this.arguments.is_empty() { this.name.to_string() } else { format!("{}({})", this.name, joined(&this.arguments, ", ")) };
    TypeParameter, |this| type_parameter(this);
    Type, |this| ty(&this.kind);
    Pattern, |this| pattern(&this.kind);
    Expression, |this| expression(&this.kind);
    Function, |this| format!("{}{}{} ={}", spaced(&this.type_parameters), spaced(&this.parameters), optional(" : ", &this.result), hanging(&this.body));
    TypeBinding, |this| format!("type{} {}{}{}", this.lifting, this.name, spaced(&this.parameters), optional(" = ", &this.definition));
    Declaration, |this| declaration(this);
    Module, |this| module(&this.kind);
    ModuleType, |this| module_type(&this.kind);
    File, |this| joined(this.declarations.iter().map(|declaration| format!("{declaration}\n")), "\n");
}

fn literal(Literal { number, ty }: &Literal) -> String {
    match number {
        Number::Integer(value) if *ty == Some(arrc_values::ScalarType::Bool) => {
            (*value != 0).to_string()
        }
        Number::Integer(value) => format!("{value}{}", optional("", ty)),
        Number::Float(value) => format!("{value:?}{}", optional("", ty)),
    }
}

fn type_parameter(parameter: &TypeParameter) -> String {
    match parameter {
        TypeParameter::Size(name) => format!("[{name}]"),
        TypeParameter::Type(name, lifting) => format!("'{lifting}{name}"),
    }
}

fn ty(kind: &TypeKind) -> String {
    let argument = |argument: &TypeArgument| match argument {
        TypeArgument::Size(size, _) => format!("[{}]", optional("", size)),
        TypeArgument::Type(ty) => type_atom(ty),
    };
    match kind {
        TypeKind::Named(path, arguments) => {
            joined(path, ".") + &spaced(arguments.iter().map(argument))
        }
        TypeKind::Array(size, row) => format!("[{}]{}", optional("", size), type_term(row)),
        TypeKind::Record(fields) => record(fields, ":"),
        TypeKind::Sum(all) => joined(
            all.iter()
                .map(|(name, payload)| format!("#{name}{}", spaced(payload.iter().map(type_atom)))),
            " | ",
        ),
        TypeKind::Function(Some(name), parameter, result) => {
            format!("({name}: {parameter}) -> {result}")
        }
        TypeKind::Function(None, parameter, result) => {
            format!("{} -> {result}", type_term(parameter))
        }
        TypeKind::Unique(inner) => format!("*{}", type_term(inner)),
        TypeKind::Exists(sizes, body) => format!("?[{}].{}", joined(sizes, "]["), type_term(body)),
    }
}

fn pattern(kind: &PatternKind) -> String {
    match kind {
        PatternKind::Wildcard => "_".into(),
        PatternKind::Name(name) => prefix(&[Identifier {
            name: name.clone(),
            span: Default::default(),
        }]),
        PatternKind::Literal(literal) => literal.to_string(),
        PatternKind::Record(fields) => record(fields, " ="),
        PatternKind::Constructor(name, payload) => format!("(#{name}{})", spaced(payload)),
        PatternKind::Ascription(inner, ty) => format!("({inner}: {ty})"),
    }
}

fn expression(kind: &ExpressionKind) -> String {
    use ExpressionKind as E;
    let binding = |binding: &Binding| match binding {
        Binding::Value {
            sizes,
            pattern,
            value,
        } => {
            format!(
                "let{} {pattern} ={}\n",
                spaced(sizes.iter().map(|size| format!("[{size}]"))),
                hanging(value)
            )
        }
        Binding::Function(name, function) => {
            format!("let {}{function}\n", prefix(std::slice::from_ref(name)))
        }
    };
    match kind {
        E::Literal(literal) => literal.to_string(),
        E::Text(text) => format!("{text:?}"),
        E::Hole => "???".into(),
        E::Name(path) => prefix(path),
        E::Record(fields) => record(fields, " ="),
        E::Array(rows) => format!("[{}]", joined(rows, ", ")),
        E::Range(range) => format!(
            "{}{}{}{}",
            atom(&range.start),
            optional("..", &range.second.as_ref().map(atom)),
            range.kind,
            atom(&range.end)
        ),
        E::Constructor(name, payload) if payload.is_empty() => format!("#{name}"),
        E::Constructor(name, payload) => format!("#{name}{}", spaced(payload.iter().map(atom))),
        E::Access(target, step) => atom(target) + &step.show(atom),
        E::Update(target, path, value) => {
            format!("{} with {} = {}", atom(target), steps(path), atom(value))
        }
        E::Apply(function, arguments) => atom(function) + &spaced(arguments.iter().map(atom)),
        E::Infix(operator, left, right) => {
            format!("{} {} {}", atom(left), infix(operator), atom(right))
        }
        E::Negate(operand) => format!("-{}", atom(operand)),
        E::Not(operand) => format!("!{}", atom(operand)),
        E::LeftSection(left, operator) => format!("({} {})", atom(left), infix(operator)),
        E::RightSection(operator, right) => format!("({} {})", infix(operator), atom(right)),
        E::AccessSection(path) => format!("(.{})", steps(path)),
        E::Lambda(function) => {
            let result = optional(" : ", &function.result.as_ref().map(type_term));
            format!(
                "\\{}{result} ->{}",
                joined(&function.parameters, " "),
                hanging(&function.body)
            )
        }
        E::Let(bindings, body) => format!(
            "{}in{}",
            joined(bindings.iter().map(binding), ""),
            hanging(body)
        ),
        E::If(condition, yes, no) => {
            format!("if {condition}\nthen{}\nelse{}", hanging(yes), hanging(no))
        }
        E::Match(subject, cases) => {
            format!(
                "match {}{}",
                atom(subject),
                joined(
                    cases.iter().map(|(pattern, body)| format!(
                        "\ncase {pattern} ->{}",
                        hanging(atom(body))
                    )),
                    ""
                )
            )
        }
        E::Loop(parts) => {
            let form = match &parts.form {
                LoopForm::Count(variable, bound) => format!("for {variable} < {bound}"),
                LoopForm::Each(variable, source) => format!("for {variable} in {source}"),
                LoopForm::While(condition) => format!("while {condition}"),
            };
            format!(
                "loop {}{} {form} do{}",
                parts.pattern,
                optional(" = ", &parts.initial),
                indented(&parts.body)
            )
        }
        E::Ascription(inner, ty) => format!("{} : {ty}", atom(inner)),
        E::Coercion(inner, ty) => format!("{} :> {ty}", atom(inner)),
        E::Assert(condition, body) => format!("assert {} {}", atom(condition), atom(body)),
        E::Attribute(attribute, inner) => format!("#[{attribute}] {inner}"),
        E::Open(path, inner) => format!("{}.({inner})", joined(path, ".")),
    }
}

fn declaration(declaration: &Declaration) -> String {
    let attributes = joined(
        declaration
            .attributes
            .iter()
            .map(|attribute| format!("#[{attribute}] ")),
        "",
    );
    let text = match &declaration.kind {
        DeclarationKind::Value {
            name,
            entry,
            function,
        } => {
            format!(
                "{} {}{function}",
                if *entry { "entry" } else { "def" },
                prefix(std::slice::from_ref(name))
            )
        }
        DeclarationKind::Type(binding) => binding.to_string(),
        DeclarationKind::Module(name, module) => format!("module {name} = {module}"),
        DeclarationKind::ModuleType(name, signature) => format!("module type {name} = {signature}"),
        DeclarationKind::Open(module) => format!("open {module}"),
        DeclarationKind::Lost(name) => format!("def {name} = ???"),
    };
    format!(
        "{attributes}{}{text}",
        if declaration.local { "local " } else { "" }
    )
}

fn module(kind: &ModuleKind) -> String {
    match kind {
        ModuleKind::Name(path) => joined(path, "."),
        ModuleKind::Import(path) => format!("import {path:?}"),
        ModuleKind::Structure(declarations) => {
            format!("{{{}\n}}", joined(declarations.iter().map(indented), ""))
        }
        ModuleKind::Ascription(inner, signature) => format!("({inner} : {signature})"),
        ModuleKind::Lambda(name, signature, body) => format!("(\\({name}: {signature}) -> {body})"),
        ModuleKind::Apply(function, argument) => format!("{function} ({argument})"),
    }
}

fn module_type(kind: &ModuleTypeKind) -> String {
    let specification = |specification: &Specification| match specification {
        Specification::Value(name, parameters, ty) => {
            format!("val {name}{} : {ty}", spaced(parameters))
        }
        Specification::Type(binding) => binding.to_string(),
        Specification::Module(name, signature) => format!("module {name} : {signature}"),
        Specification::Include(signature) => format!("include {signature}"),
    };
    match kind {
        ModuleTypeKind::Name(path) => joined(path, "."),
        ModuleTypeKind::Signature(all) => format!(
            "{{{}\n}}",
            joined(all.iter().map(specification).map(indented), "")
        ),
        ModuleTypeKind::With(inner, path, parameters, ty) => {
            format!(
                "{inner} with {}{} = {}",
                joined(path, "."),
                spaced(parameters),
                type_term(ty)
            )
        }
        ModuleTypeKind::Function(Some(name), parameter, result) => {
            format!("(({name}: {parameter}) -> {result})")
        }
        ModuleTypeKind::Function(None, parameter, result) => format!("({parameter} -> {result})"),
    }
}
