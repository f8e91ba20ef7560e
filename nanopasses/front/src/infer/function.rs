//! Functions: lambdas, local functions and the right-hand sides of definitions.
//!
//! A result's size may mention a parameter that has a name as a whole. Any other size that arises inside the
//! function is existential in its type.

use super::annotation::Annotation;
use super::*;
use crate::typed::{Expression, Function, Kind, Pattern};
use arrc_syntax::Class;
use arrc_syntax::tree;

fn curried(parameters: &[Pattern], result: Type, unique: Option<Marks>) -> Type {
    let arrow = |(result, unique), parameter: &Pattern| {
        let consumes = parameter.marks.as_ref().is_some_and(Marks::any);
        let arrow = Arrow { name: parameter.name(), parameter: parameter.ty.clone(), consumes, result, unique };
        (Type::Function(arrow.into()), Some(Marks::None))
    };
    parameters.iter().rev().fold((result, unique), arrow).0
}

impl Checker<'_> {
    pub fn lambda(&mut self, syntax: &tree::Function, span: Span) -> Checked<Expression> {
        let function = self.function(syntax, None, true)?;
        Ok(Expression { ty: function.scheme.body.clone(), kind: Kind::Lambda(function.into()), span })
    }

    /// Turns the unsolved sizes that belong to a function alone into parameters.
    pub fn generalise_sizes(&mut self, scheme: &mut Scheme) {
        for index in self.variables.unsolved(&scheme.body).1 {
            let variables::SizeVariable { level, span, .. } = self.variables.sizes[index];
            if level > self.level {
                let id = self.symbol(&"".into(), span, Role::Local);
                self.variables.sizes[index].solution = Some(Size::Name(id));
                scheme.parameters.push(Parameter::Size(id));
            }
        }
        scheme.body = self.resolve(&scheme.body);
    }

    /// `itself` is the name under which the body may call the function.
    pub fn function(&mut self, syntax: &tree::Function, itself: Option<Id>, lambda: bool) -> Checked<Function> {
        self.scoped(|checker| {
            let first = checker.program.symbols.next();
            let declared = checker.type_parameters(&syntax.type_parameters)?;
            let parameters = checker.parameters(&syntax.parameters, &declared, lambda)?;
            checker.attempt.first_in_body.get_or_insert(checker.variables.sizes.len());
            let annotation = syntax.result.as_ref().map(|result| checker.annotation(result)).transpose()?;
            let unique = annotation.as_ref().map(|annotation| annotation.marks.clone());
            let visible: Vec<Id> = declared
                .iter()
                .map(|parameter| parameter.id())
                .chain(parameters.iter().filter_map(Pattern::name))
                .collect();
            let bound: Vec<Id> = parameters.iter().flat_map(Pattern::names).map(|name| name.0).collect();
            let inferred =
                itself.map(|id| checker.bind_itself(id, &declared, &parameters, annotation.as_ref(), &bound));
            let body = checker.expression(&syntax.body)?;
            let result = match (annotation, &syntax.result) {
                (Some(Annotation { ty, anonymous, .. }), Some(written)) => {
                    if let Some(part) =
                        ty.free_names().into_iter().find(|name| bound.contains(name) && !visible.contains(name))
                    {
                        return Err(checker.inaccessible(part, written.span));
                    }
                    let stated = checker.with_any_sizes(&anonymous, &ty, written.span);
                    checker
                        .expect(&stated, &body.ty, tail(&body), "the body")
                        .map_err(|error| error.label(written.span, "the result's type is stated here"))?;
                    stated
                }
                _ => body.ty.clone(),
            };
            let in_parameters =
                checker.resolve(&Type::tuple(parameters.iter().map(|parameter| parameter.ty.clone()))).free_names();
            let inner = |name: Id| name >= first && !visible.contains(&name);
            if let Some(name) = in_parameters.iter().find(|name| inner(**name) && !checker.attempt.ignore_sizes) {
                let mentions = |parameter: &&Pattern| checker.resolve(&parameter.ty).free_names().contains(name);
                return Err(checker.inaccessible(
                    *name,
                    parameters.iter().find(mentions).map_or(body.span, |parameter| parameter.span),
                ));
            }
            let (existential, result) = checker.hide(&result, inner, body.span);
            let result = Type::exists(existential, result);
            if let Some(Some(assumed)) = inferred.filter(|_| checker.attempt.recursive) {
                checker.expect(&assumed, &result, body.span, "the body of this recursive function")?;
            }
            let scheme = Scheme { parameters: declared, body: curried(&parameters, result, unique.clone()) };
            checker
                .sizes_are_used(if checker.attempt.ignore_sizes { &[] } else { &scheme.parameters }, &scheme.body)?;
            Ok(Function { scheme, parameters, unique, body })
        })
    }

    fn parameters(&mut self, syntax: &[tree::Pattern], declared: &[Parameter], lambda: bool) -> Checked<Vec<Pattern>> {
        let mut parameters = vec![];
        for pattern in syntax {
            let ty = self.any_type(pattern.span);
            let parameter = self.pattern(pattern, &ty)?;
            self.use_hint(&ty, pattern.span, lambda)?;
            self.bind_pattern(&parameter)?;
            parameters.push(parameter);
        }
        let sizes = declared.iter().filter(|parameter| matches!(parameter, Parameter::Size(_))).map(|size| size.id());
        self.distinct_symbols("parameter", sizes.chain(parameters.iter().flat_map(Pattern::names).map(|name| name.0)))?;
        Ok(parameters)
    }

    /// Lets the body call the function, at any sizes for its declared size parameters. Without an annotation,
    /// this gives the type that such calls assume for the result.
    fn bind_itself(
        &mut self,
        id: Id,
        declared: &[Parameter],
        parameters: &[Pattern],
        annotation: Option<&Annotation>,
        bound: &[Id],
    ) -> Option<Type> {
        let span = self.program.symbols[id].span;
        let result = annotation
            .map_or_else(|| self.any_type(span), |stated| Type::exists(stated.anonymous.clone(), stated.ty.clone()));
        let sizes: Vec<Parameter> =
            declared.iter().copied().filter(|parameter| matches!(parameter, Parameter::Size(_))).collect();
        if !bound
            .iter()
            .copied()
            .chain(sizes.iter().map(|size| size.id()))
            .any(|other| self.name(other) == self.name(id))
        {
            let ty = self.resolve(&curried(parameters, result.clone(), annotation.map(|stated| stated.marks.clone())));
            let body = self.rename_parameters(&ty);
            self.bind(id, Scheme { parameters: sizes, body });
        }
        annotation.is_none().then_some(result)
    }

    /// Gives a function type's parameters new names, so that they cannot capture the arguments of a recursive call.
    fn rename_parameters(&mut self, ty: &Type) -> Type {
        let Type::Function(arrow) = ty else { return ty.clone() };
        let name = arrow.name.map(|old| self.program.symbols.add(self.program.symbols[old].clone()));
        let result =
            arrow.name.zip(name).map_or(arrow.result.clone(), |(old, new)| arrow.result.replace(old, Size::Name(new)));
        Type::Function(Arrow { name, result: self.rename_parameters(&result), ..(**arrow).clone() }.into())
    }

    fn inaccessible(&self, size: Id, span: Span) -> Box<Diagnostic> {
        let (name, symbol) = (self.print(|printer| printer.name(size)), &self.program.symbols[size]);
        let error = Diagnostic::error(
            Class::Size,
            span,
            format!("this type depends on `{name}`, which a caller cannot refer to"),
        );
        match symbol.role {
            Role::Unknown(source) => error
                .label(symbol.span, format!("`{name}` is {source}"))
                .hint("coerce the size inside the function, with `:>`"),
            _ => error
                .label(symbol.span, format!("`{name}` is only a part of a parameter"))
                .hint("make it a parameter of its own"),
        }
        .into()
    }
}

/// Where the value of an expression is finally given.
pub fn tail(expression: &Expression) -> Span {
    if let Kind::Let(_, body) = &expression.bare().kind { tail(body) } else { expression.span }
}
