//! Inference variables: what is known of a type or a size before it is solved.

use super::*;
use crate::typed::{self, Child, Kind, PatternKind};
use arrc_syntax::Class;

#[derive(Clone, Debug)]
pub enum Shape {
    Any,
    OneOf(Scalars),
    /// A record with at least these fields.
    Fields(Vec<(Name, Type)>),
    /// A sum with at least these constructors.
    Constructors(Vec<(Name, Type)>),
}

#[derive(Clone, Debug)]
pub struct TypeVariable {
    pub solution: Option<Type>,
    pub shape: Shape,
    /// The most that the type may hide.
    pub lifting: Lifting,
    pub comparable: bool,
    pub level: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SizeVariable {
    pub solution: Option<Size>,
    pub level: u32,
    /// It stands for an existential size, so it may be solved by a name that a function type binds.
    pub existential: bool,
    pub span: Span,
}

#[derive(Default)]
pub struct Variables {
    pub types: Vec<TypeVariable>,
    pub sizes: Vec<SizeVariable>,
    pub shared: Vec<local::Shared>,
}

impl Variables {
    /// Follows solutions until the outermost form is known, or is an unsolved variable.
    pub fn head<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Variable(index) = ty
            && let Some(solution) = &self.types[*index].solution
        {
            ty = solution;
        }
        ty
    }

    pub fn size_head<'a>(&'a self, mut size: &'a Size) -> &'a Size {
        while let Size::Variable(index) = size
            && let Some(solution) = &self.sizes[*index].solution
        {
            size = solution;
        }
        size
    }

    pub fn resolve(&self, ty: &Type) -> Type {
        { self }.ty(ty)
    }

    pub fn resolve_size(&self, size: &Size) -> Size {
        { self }.size(size)
    }

    /// The unsolved type and size variables that `ty` mentions, even through what is known of them.
    pub fn unsolved(&self, ty: &Type) -> (Vec<usize>, Vec<usize>) {
        let (mut types, mut sizes, mut pending) = (vec![], vec![], vec![ty.clone()]);
        while let Some(ty) = pending.pop() {
            self.resolve(&ty).walk(&mut |part| match part {
                Part::Type(Type::Variable(index)) if !types.contains(index) => {
                    types.push(*index);
                    if let Shape::Fields(known) | Shape::Constructors(known) = &self.types[*index].shape {
                        pending.extend(known.iter().map(|part| part.1.clone()));
                    }
                }
                Part::Size(Size::Variable(index)) if !sizes.contains(index) => sizes.push(*index),
                _ => {}
            });
        }
        (types, sizes)
    }

    pub fn resolve_function(&self, function: &mut typed::Function) {
        function.scheme.body = self.resolve(&function.scheme.body);
        function.parameters.iter_mut().for_each(|parameter| self.resolve_pattern(parameter));
        self.resolve_expression(&mut function.body);
    }

    fn resolve_pattern(&self, pattern: &mut typed::Pattern) {
        pattern.ty = self.resolve(&pattern.ty);
        match &mut pattern.kind {
            PatternKind::Record(fields) => fields.iter_mut().for_each(|field| self.resolve_pattern(&mut field.1)),
            PatternKind::Constructor(_, payload) => payload.iter_mut().for_each(|part| self.resolve_pattern(part)),
            _ => {}
        }
    }

    fn resolve_expression(&self, expression: &mut typed::Expression) {
        expression.ty = self.resolve(&expression.ty);
        let arguments = match &mut expression.kind {
            Kind::Apply { arguments, .. } => &mut arguments[..],
            Kind::Section(_, operand) => std::slice::from_mut(&mut **operand),
            _ => &mut [],
        };
        arguments
            .iter_mut()
            .filter_map(|argument| argument.size.as_mut())
            .for_each(|size| *size = self.resolve_size(size));
        expression.children_mut(&mut |child| match child {
            Child::Expression(inner) => self.resolve_expression(inner),
            Child::Pattern(pattern) => self.resolve_pattern(pattern),
            Child::Function(function) => self.resolve_function(function),
        });
    }
}

impl Fold for &Variables {
    fn ty(&mut self, ty: &Type) -> Type {
        let variables = *self;
        variables.head(ty).fold_parts(self)
    }

    fn size(&mut self, size: &Size) -> Size {
        let variables = *self;
        variables.size_head(size).fold_parts(self)
    }
}

impl Checker<'_> {
    pub fn constrained(&mut self, span: Span, shape: Shape, lifting: Lifting) -> Type {
        let variable = TypeVariable { solution: None, shape, lifting, comparable: false, level: self.level, span };
        self.variables.types.push(variable);
        Type::Variable(self.variables.types.len() - 1)
    }

    pub fn any_type(&mut self, span: Span) -> Type {
        self.constrained(span, Shape::Any, Lifting::Functions)
    }

    pub fn one_of(&mut self, span: Span, test: impl Fn(arrc_values::ScalarType) -> bool) -> Type {
        self.constrained(span, Shape::OneOf(Scalars::such_that(test)), Lifting::Unlifted)
    }

    pub fn any_size(&mut self, span: Span) -> Size {
        self.variables.sizes.push(SizeVariable { solution: None, level: self.level, existential: false, span });
        Size::Variable(self.variables.sizes.len() - 1)
    }

    /// `ty` with a fresh variable for each of `sizes`.
    pub fn with_any_sizes(&mut self, sizes: &[Id], ty: &Type, span: Span) -> Type {
        if sizes.is_empty() {
            return ty.clone();
        }
        Substitution::of_sizes(sizes.iter().map(|id| (*id, self.any_size(span)))).apply(ty)
    }

    pub fn head(&self, ty: &Type) -> Type {
        self.variables.head(ty).clone()
    }

    pub fn resolve(&self, ty: &Type) -> Type {
        self.variables.resolve(ty)
    }

    /// The scheme's type, with a fresh variable for each parameter.
    pub fn instantiate(&mut self, scheme: &Scheme, span: Span) -> Type {
        let argument = |parameter: &Parameter| match *parameter {
            Parameter::Size(_) => Argument::Size(self.any_size(span)),
            Parameter::Type(id) => Argument::Type(self.constrained(span, Shape::Any, self.program.symbols.lifting(id))),
            Parameter::OneOf(_, scalars) => {
                Argument::Type(self.constrained(span, Shape::OneOf(scalars), Lifting::Unlifted))
            }
            Parameter::Comparable(_) => {
                let ty = self.constrained(span, Shape::Any, Lifting::Sizes);
                self.variables.types.last_mut().into_iter().for_each(|variable| variable.comparable = true);
                Argument::Type(ty)
            }
        };
        let arguments: Vec<_> = scheme.parameters.iter().map(argument).collect();
        self.note_instance(scheme, &arguments, span);
        scheme.apply(&arguments)
    }

    /// Gives overloaded literals and operators their default types, and rejects records and sums known only in part.
    pub fn apply_defaults(&mut self) -> Checked<()> {
        for index in 0..self.variables.types.len() {
            let variable = &mut self.variables.types[index];
            let hint = match &variable.shape {
                _ if variable.solution.is_some() => continue,
                Shape::Any if !variable.comparable => continue,
                Shape::OneOf(scalars) => {
                    variable.solution = scalars.default_type().map(Type::Scalar);
                    continue;
                }
                Shape::Any => "it is compared with `==`, which needs a known type: add a type annotation",
                Shape::Fields(_) => "add a type annotation that lists all of the record's fields",
                Shape::Constructors(_) => "add a type annotation that lists all of the sum's constructors",
            };
            let span = variable.span;
            let message =
                self.print(|printer| format!("the type `{}` is ambiguous", printer.ty(&Type::Variable(index))));
            return Err(Diagnostic::error(Class::Type, span, message).hint(hint).into());
        }
        Ok(())
    }

    /// Infers a type that stands outside any definition, and so has variables only in its size expressions.
    pub fn standalone(&mut self, infer: impl FnOnce(&mut Self) -> Checked<Scheme>) -> Checked<Scheme> {
        self.variables = Variables::default();
        let mut scheme = self.scoped(infer)?;
        if !self.variables.types.is_empty() || !self.variables.sizes.is_empty() {
            self.apply_defaults()?;
            self.close_variables();
            scheme.body = self.resolve(&scheme.body);
        }
        Ok(scheme)
    }

    /// Solves what nothing constrains: a type as `()`, and a size as one that is never known.
    pub fn close_variables(&mut self) {
        for variable in &mut self.variables.types {
            variable.solution.get_or_insert_with(|| Type::tuple([]));
        }
        for index in 0..self.variables.sizes.len() {
            if let SizeVariable { solution: None, span, .. } = self.variables.sizes[index] {
                self.variables.sizes[index].solution = Some(Size::Name(self.unknown(span, AMBIGUOUS)));
            }
        }
    }

    /// Writes a message in which types and sizes are named consistently.
    pub fn print<T>(&self, write: impl FnOnce(&mut Printer) -> T) -> T {
        let partial = |index: usize, printer: &mut Printer| {
            let resolved = |known: &[(Name, Type)]| {
                known.iter().map(|(name, ty)| (name.clone(), self.resolve(ty))).collect::<Vec<_>>()
            };
            match &self.variables.types[index].shape {
                Shape::Any => None,
                Shape::OneOf(scalars) => Some(format!("{{{}}}", describe(*scalars))),
                Shape::Fields(known) => {
                    let fields: String =
                        resolved(known).iter().map(|(name, ty)| format!("{name}: {}, ", printer.ty(ty))).collect();
                    Some(format!("{{{fields}...}}"))
                }
                Shape::Constructors(known) => Some(format!("({} | ...)", printer.constructors(&resolved(known)))),
            }
        };
        let mut printer = Printer::new(&self.program.symbols);
        printer.partial = &partial;
        write(&mut printer)
    }

    pub fn show(&self, ty: &Type) -> String {
        self.print(|printer| printer.ty(&self.resolve(ty)))
    }
}

pub fn describe(scalars: Scalars) -> &'static str {
    use arrc_values::ScalarType::{Bool, F32, I32, U32};
    match [Bool, I32, U32, F32].map(|ty| scalars.contains(ty)) {
        [true, _, _, true] => "scalar",
        [true, ..] => "integer or bool",
        [_, true, true, true] => "number",
        [_, true, true, false] => "integer",
        [_, true, ..] => "signed integer",
        _ => "float",
    }
}
