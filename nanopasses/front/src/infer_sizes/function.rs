//! Functions: lambdas, local functions and the right-hand sides of definitions.
//!
//! A result's size may mention a parameter that has a name as a whole. Any other size that arises inside the
//! function is existential in its type.

use super::annotation::Annotation;
use super::checker::Checker;
use super::variables::{Placeholder, SizeKind, SizeVariable};
use crate::resolved::{self, Definition};
use crate::session::Checked;
use crate::sized::{Binding, Function, Pattern};
use crate::symbols::{Id, Lifting, Parameter, Role};
use crate::typed::Skeleton;
use crate::types::{Arrow, Marks, Printer, Scheme, Size, Type};
use arrc_syntax::{Class, Diagnostic, Span};

#[derive(Clone, Copy)]
pub enum Place<'d> {
    Lambda,
    Local,
    Top(&'d Definition),
}

fn curried(parameters: &[Pattern], result: Type, unique: Option<Marks>) -> Type {
    let arrow = |(result, unique), parameter: &Pattern| {
        let consumes = parameter.marks.as_ref().is_some_and(Marks::any);
        let arrow = Arrow {
            name: parameter.name(),
            parameter: parameter.ty.clone(),
            consumes,
            result,
            unique,
        };
        (Type::Function(arrow.into()), Some(Marks::None))
    };
    parameters.iter().rev().fold((result, unique), arrow).0
}

impl Checker<'_> {
    /// `let same x = x` has one type, but may be used at `[2]i32` and at `[3]i32`. So each placeholder that the
    /// body never looked into becomes a type parameter, whose arguments all have one skeleton.
    pub fn local_function(&mut self, id: Id, syntax: &resolved::Function) -> Checked<Binding> {
        let mut function = self.function(syntax, Place::Local)?;
        let declared = |part: &Skeleton| matches!(part, Skeleton::Named(id, _) if syntax.type_parameters.contains(&Parameter::Type(*id)));
        for index in self.variables.unsolved(&function.scheme.body).types {
            let Placeholder {
                solution,
                skeleton,
                regular,
                level,
                span,
            } = self.variables.types[index].clone();
            if skeleton.any(&declared) {
                self.expand_fully(&Type::Variable(index));
            } else if solution.is_none() && level > self.level {
                let parameter = self.invent(
                    span,
                    Role::Type(if regular {
                        Lifting::Unlifted
                    } else {
                        Lifting::Sizes
                    }),
                );
                self.variables.types[index].solution = Some(Type::named(parameter));
                self.skeletons.insert(parameter, skeleton);
                function.scheme.parameters.push(Parameter::Type(parameter));
            }
        }
        self.generalise_sizes(&mut function.scheme);
        self.level += 1;
        self.bind(id, function.scheme.clone());
        Ok(Binding::Function(id, function))
    }

    /// Turns the unsolved sizes that belong to a function alone into parameters.
    pub fn generalise_sizes(&mut self, scheme: &mut Scheme) {
        for index in self.variables.unsolved(&scheme.body).sizes {
            if let SizeVariable {
                solution: None,
                level,
                span,
                ..
            } = self.variables.sizes[index]
                && level > self.level
            {
                let id = self.invent(span, Role::Local);
                self.variables.sizes[index].solution = Some(Size::Name(id));
                scheme.parameters.push(Parameter::Size(id));
            }
        }
        scheme.body = self.resolve(&scheme.body);
    }

    pub fn function(&mut self, syntax: &resolved::Function, place: Place) -> Checked<Function> {
        self.deeper(|checker| checker.inside_function(syntax, place))
    }

    fn inside_function(&mut self, syntax: &resolved::Function, place: Place) -> Checked<Function> {
        let (first, start, level) = (self.now(), self.progress(), self.level);
        let sizes: Vec<Id> = syntax
            .type_parameters
            .iter()
            .filter_map(|parameter| parameter.size())
            .collect();
        self.bind_sizes(sizes.iter().copied());
        let kind = if let Place::Top(_) = place {
            SizeKind::Stated
        } else {
            SizeKind::Ordinary
        };
        let parameters = self.making(kind, |checker| checker.parameters(&syntax.parameters))?;
        let taken = Type::tuple(parameters.iter().map(|parameter| parameter.ty.clone()));
        let visible: Vec<Id> = sizes
            .iter()
            .copied()
            .chain(parameters.iter().filter_map(Pattern::name))
            .collect();
        let annotation = syntax
            .result
            .as_ref()
            .map(|result| self.annotation(result))
            .transpose()?;
        let unique = annotation
            .as_ref()
            .map(|annotation| annotation.marks.clone());
        let assumed = match place {
            Place::Top(definition) if definition.recursive => {
                self.bind_itself(definition, &parameters, annotation.as_ref())?
            }
            _ => None,
        };
        let body = self.expression(&syntax.body)?;
        let result = match annotation.zip(syntax.result.as_ref()) {
            Some((Annotation { ty, anonymous, .. }, written)) => {
                let mut parts = parameters
                    .iter()
                    .flat_map(Pattern::names)
                    .filter(|name| !visible.contains(&name.0));
                if let Some((part, _)) = parts.find(|name| ty.free_names().contains(&name.0)) {
                    return Err(self.inaccessible(part, written.span));
                }
                let stated = self.with_any_sizes(&anonymous, &ty, written.span);
                self.expect(&stated, &body.ty, body.tail(), "the body")
                    .map_err(|error| {
                        error.label(written.span, "the result's type is stated here")
                    })?;
                stated
            }
            None => body.ty.clone(),
        };

        if let Place::Top(_) = place {
            self.decide_unexamined(&result);
        }
        if !matches!(place, Place::Lambda) {
            self.settle_leftovers(start, &taken, level);
        }
        self.decide_agreeing(start);
        let is_inner = |checker: &Self, name: Id| {
            checker.binder(name).time >= first && !visible.contains(&name)
        };
        for parameter in &parameters {
            while let Some(name) = self
                .resolve(&parameter.ty)
                .free_names()
                .into_iter()
                .find(|name| is_inner(self, *name))
            {
                if !self.decide(name) {
                    return Err(self.inaccessible(name, parameter.span));
                }
            }
        }
        let inner: Vec<Id> = self
            .resolve(&result)
            .free_names()
            .into_iter()
            .filter(|name| is_inner(self, *name))
            .collect();
        let (existential, result) = self.hide(&result, |name| inner.contains(&name), body.span);
        for size in &existential {
            self.confine_choice(*size, |checker, name| {
                checker.binder(name).time >= first && !sizes.contains(&name)
            });
        }
        let result = Type::exists(existential, result);
        if let Some(assumed) = assumed {
            self.expect(
                &assumed,
                &result,
                body.span,
                "the body of this recursive function",
            )?;
        }
        let scheme = Scheme {
            parameters: syntax.type_parameters.clone(),
            body: curried(&parameters, result, unique.clone()),
        };
        self.sizes_are_used(&scheme.parameters, &scheme.body)?;
        Ok(Function {
            scheme,
            parameters,
            unique,
            body,
        })
    }

    fn parameters(&mut self, syntax: &[resolved::Pattern]) -> Checked<Vec<Pattern>> {
        syntax
            .iter()
            .map(|pattern| {
                self.free_pattern(pattern)
                    .inspect(|pattern| self.bind_pattern(pattern))
            })
            .collect()
    }

    /// Lets the body call the function, at any sizes for its declared size parameters. Without an annotation,
    /// this gives the type that such calls assume for the result.
    fn bind_itself(
        &mut self,
        definition: &Definition,
        parameters: &[Pattern],
        annotation: Option<&Annotation>,
    ) -> Checked<Option<Type>> {
        let result = match annotation {
            Some(stated) => Type::exists(stated.anonymous.clone(), stated.ty.clone()),
            None => self.type_at(
                definition.function.node,
                false,
                self.symbols()[definition.id].span,
            )?,
        };
        let ty = self.resolve(&curried(
            parameters,
            result.clone(),
            annotation.map(|stated| stated.marks.clone()),
        ));
        let sizes = definition
            .function
            .type_parameters
            .iter()
            .copied()
            .filter(|parameter| parameter.size().is_some());
        let body = self.rename_parameters(&ty);
        self.locals.insert(
            definition.id,
            Scheme {
                parameters: sizes.collect(),
                body,
            },
        );
        Ok(annotation.is_none().then_some(result))
    }

    /// Gives a function type's parameters new names, so that they cannot capture the arguments of a recursive call.
    fn rename_parameters(&mut self, ty: &Type) -> Type {
        let Type::Function(arrow) = ty else {
            return ty.clone();
        };
        let (mut name, mut result) = (None, arrow.result.clone());
        if let Some(old) = arrow.name {
            let symbol = self.symbols()[old].clone();
            let new = self
                .found
                .program
                .symbols
                .add(&symbol.name, symbol.span, symbol.role);
            (name, result) = (Some(new), result.replace(old, Size::Name(new)));
        }
        Type::Function(
            Arrow {
                name,
                result: self.rename_parameters(&result),
                ..(**arrow).clone()
            }
            .into(),
        )
    }

    fn inaccessible(&self, size: Id, span: Span) -> Box<Diagnostic> {
        let (name, symbol) = (
            Printer::new(self.symbols()).name(size),
            &self.symbols()[size],
        );
        let error = Diagnostic::error(
            Class::Size,
            span,
            format!("this type depends on `{name}`, which a caller cannot refer to"),
        );
        let (source, hint) = match symbol.role {
            Role::Unknown(source) => (source, "coerce the size inside the function, with `:>`"),
            _ => (
                "only a part of a parameter",
                "make it a parameter of its own",
            ),
        };
        error
            .label(symbol.span, format!("`{name}` is {source}"))
            .hint(hint)
            .into()
    }
}
