//! Top-level definitions: attempts at inference, generalisation, and the rules for entry points.
//!
//! Types and sizes are inferred together, which suffices for nearly every definition. But a size rule can
//! be stricter than it need be when it meets a type that is not known yet: a loop cannot see that a parameter
//! is an array that may grow. So a definition whose sizes fail is inferred without sizes, and then once more
//! with the shapes of the types known from the start.

use super::*;
use crate::typed::{Child, Definition, Expression, Function, Global, Kind};
use arrc_syntax::Class;
use arrc_syntax::tree;

#[derive(Default)]
pub struct Attempt {
    pub ignore_sizes: bool,
    pub defining: Option<Id>,
    /// Whether the definition has mentioned itself.
    pub recursive: bool,
    /// The types of parameters and constructors: noted while sizes are ignored, and used afterwards.
    hints: FxHashMap<Span, Type>,
    pub effort: Effort,
    /// The first size variable that does not belong to the definition's own parameters.
    pub first_in_body: Option<usize>,
    /// Whether two branches were taken to differ in a size of the body that was not yet inferred.
    pub undecided_branches: bool,
}

/// What a later attempt does differently.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Effort {
    /// Uses the hints for named functions and constructors.
    #[default]
    Parameters,
    /// Uses those for lambdas too, although a lambda is usually best left to take its sizes from its arguments.
    Lambdas,
    /// Takes the sizes of two branches to be equal if one is still undecided.
    Branches,
}

impl Checker<'_> {
    pub fn use_hint(&mut self, ty: &Type, span: Span, lambda: bool) -> Checked<()> {
        if self.attempt.ignore_sizes {
            self.attempt.hints.insert(span, ty.clone());
        } else if let Some(hint) =
            self.attempt.hints.get(&span).filter(|_| !lambda || self.attempt.effort == Effort::Lambdas).cloned()
        {
            let shape = self.shape_of(&hint, span);
            self.expect(&shape, ty, span, "this")?;
        }
        Ok(())
    }

    /// A type from an earlier attempt, with fresh variables for its sizes and for all that belonged to that attempt.
    fn shape_of(&mut self, ty: &Type, span: Span) -> Type {
        struct Shape<'c, 'a>(&'c mut Checker<'a>, Span);
        impl Fold for Shape<'_, '_> {
            fn ty(&mut self, ty: &Type) -> Type {
                match ty {
                    Type::Named(id, _) if Some(*id) > self.0.attempt.defining => self.0.any_type(self.1),
                    Type::Variable(_) | Type::Function(_) => self.0.any_type(self.1),
                    Type::Exists(_, body) => self.ty(body),
                    _ => ty.fold_parts(self),
                }
            }

            fn size(&mut self, _: &Size) -> Size {
                self.0.any_size(self.1)
            }
        }
        Shape(self, span).ty(ty)
    }

    /// Checks a definition and adds it to the program. After an error, its name is still defined.
    pub fn definition(
        &mut self,
        name: &tree::Identifier,
        syntax: &tree::Function,
        attributes: &[tree::Attribute],
        entry: bool,
    ) -> Value {
        let id = self.symbol(&name.name, name.span, Role::Global);
        let checked = self.infer_definition(id, syntax).and_then(|function| {
            if ["&&", "||"].contains(&&*name.name) {
                let message =
                    format!("`{}` cannot be redefined, since no other operator can skip its right operand", name.name);
                return Err(Diagnostic::error(Class::Name, name.span, message).into());
            }
            if entry {
                self.check_entry(name, &function.scheme)?;
            }
            Ok(function)
        });
        let recursive = std::mem::take(&mut self.attempt).recursive;
        match checked {
            Ok(function) => {
                let scheme = function.scheme.clone();
                self.program.globals.insert(id, Global::Definition(self.program.definitions.len()));
                let (attributes, trusted) = (attributes.to_vec(), self.trusted);
                self.program.definitions.push(Definition { id, function, attributes, entry, recursive, trusted });
                Value { id, scheme }
            }
            Err(error) => {
                self.session.report((*error).clone());
                self.broken.insert(id, *error);
                Value { id, scheme: Type::tuple([]).into() }
            }
        }
    }

    fn infer_definition(&mut self, id: Id, syntax: &tree::Function) -> Checked<Function> {
        let may_recurse = !syntax.parameters.is_empty();
        let first = self.attempts(id, syntax, may_recurse);
        // Code from before the language had recursion may mean an earlier function of the same name. It must,
        // if as a recursive function it is ill-typed or never returns.
        let shadows = self.attempt.recursive && self.scopes.iter().any(|scope| scope.terms.contains_key(self.name(id)));
        if shadows && !first.as_ref().is_ok_and(|function| !always_reaches(&function.body, id)) {
            let second = self.attempts(id, syntax, false);
            self.attempt.recursive = second.is_err();
            return second.or(first);
        }
        first
    }

    fn attempts(&mut self, id: Id, syntax: &tree::Function, may_recurse: bool) -> Checked<Function> {
        let itself = may_recurse.then_some(id);
        let attempt = |checker: &mut Self, attempt: Attempt| {
            (checker.variables, checker.attempt) = (Variables::default(), Attempt { defining: Some(id), ..attempt });
            let function = checker.function(syntax, itself, false)?;
            checker.reconcile_instances()?;
            checker.apply_defaults()?;
            checker.specialise_local_functions();
            if checker.attempt.ignore_sizes { Ok(function) } else { checker.generalise(id, function) }
        };
        let error = match attempt(self, Attempt::default()) {
            Err(error) if matches!(error.class, Class::Size | Class::Type) => error,
            // Branches that were taken to differ may not, as when one gives a loop's parameter back. It is better
            // to know that, as long as it asks nothing more of the callers.
            Ok(function) if self.attempt.undecided_branches && matches!(function.result(), Type::Exists(..)) => {
                let (recursive, count) = (self.attempt.recursive, function.scheme.parameters.len());
                let precise = attempt(self, Attempt { effort: Effort::Branches, ..Attempt::default() });
                self.attempt.recursive = recursive;
                return Ok(precise.ok().filter(|precise| precise.scheme.parameters.len() == count).unwrap_or(function));
            }
            other => return other,
        };
        if let Err(plain) = attempt(self, Attempt { ignore_sizes: true, ..Attempt::default() }) {
            return Err(if plain.class == Class::Size || error.class == Class::Type { error } else { plain });
        }
        let hints: FxHashMap<Span, Type> =
            self.attempt.hints.iter().map(|(span, ty)| (*span, self.resolve(ty))).collect();
        let efforts = [Effort::Parameters, Effort::Lambdas, Effort::Branches];
        efforts
            .into_iter()
            .find_map(|effort| attempt(self, Attempt { hints: hints.clone(), effort, ..Attempt::default() }).ok())
            .ok_or(error)
    }

    fn generalise(&mut self, id: Id, mut function: Function) -> Checked<Function> {
        for index in self.variables.unsolved(&function.scheme.body).0 {
            let variables::TypeVariable { lifting, span, .. } = self.variables.types[index];
            let parameter = self.symbol(&"".into(), span, Role::Type(lifting));
            self.variables.types[index].solution = Some(Type::named(parameter));
            function.scheme.parameters.push(Parameter::Type(parameter));
        }
        self.generalise_sizes(&mut function.scheme);
        self.close_variables();
        self.variables.resolve_function(&mut function);
        let span = self.program.symbols[id].span;
        if let Type::Exists(sizes, result) = function.result().clone() {
            if function.parameters.is_empty() && function.scheme.parameters.is_empty() {
                // A constant's unknown sizes are the same wherever it is used.
                sizes.iter().for_each(|size| self.program.symbols[*size].role = Role::SizeOf(id));
                function.scheme.body = (*result).clone();
            } else if function.parameters.is_empty() && function.scheme.has_size_parameters() {
                let message = "a value with size parameters cannot also have a size that is not known";
                return Err(Diagnostic::error(Class::Size, span, message).hint("make it a function").into());
            } else if sizes.iter().any(|size| !result.witnesses(*size) && demands(&result, *size)) {
                let message = format!(
                    "the result has the type `{}`, which takes an array of a size that no caller can know",
                    self.show(&result)
                );
                return Err(Diagnostic::error(Class::Size, span, message)
                    .hint("coerce the size inside the function, with `:>`")
                    .into());
            }
        }
        Ok(function)
    }

    fn check_entry(&self, name: &tree::Identifier, scheme: &Scheme) -> Checked<()> {
        let refuse = |message: String, hint: &str| {
            let error = Diagnostic::error(Class::Entry, name.span, message)
                .note(format!("its type is `{}`", self.show(&scheme.body)));
            Err(error.hint(hint).into())
        };
        let (arrows, result) = scheme.body.spine();
        if scheme.parameters.iter().any(|parameter| !matches!(parameter, Parameter::Size(_))) {
            return refuse(
                "an entry point cannot be polymorphic".into(),
                "annotate its parameters with concrete types",
            );
        }
        if arrows.iter().map(|arrow| &arrow.parameter).chain([result]).any(|ty| ty.is_functional(&self.program.symbols))
        {
            return refuse(
                "an entry point cannot take or give functions".into(),
                "wrap it in an entry point that passes the function",
            );
        }
        let given: Vec<&Size> = arrows.iter().flat_map(|arrow| arrow.parameter.witnessed(false)).collect();
        let hopeful = |id: Id| self.name(id).is_empty() && arrows.iter().any(|arrow| arrow.parameter.witnesses(id));
        match scheme.parameters.iter().find(|size| !given.contains(&&Size::Name(size.id())) && !hopeful(size.id())) {
            Some(size) => {
                let size = if self.name(size.id()).is_empty() {
                    "a size".into()
                } else {
                    format!("the size `{}`", self.name(size.id()))
                };
                refuse(
                    format!("{size} of this entry point cannot be read from any argument"),
                    "pass it as a parameter of type `i64`",
                )
            }
            None => Ok(()),
        }
    }
}

/// Whether some function in `ty` takes an argument whose type mentions `size`.
fn demands(ty: &Type, size: Id) -> bool {
    let mut found = false;
    ty.walk(&mut |part| {
        found |= matches!(part, Part::Type(Type::Function(arrow)) if arrow.parameter.free_names().contains(&size))
    });
    found
}

/// Whether the name is mentioned outside every branch.
fn always_reaches(expression: &Expression, id: Id) -> bool {
    match &expression.kind {
        Kind::Variable(other) => *other == id,
        Kind::If(head, ..) | Kind::Match(head, _) => always_reaches(head, id),
        _ => {
            let mut found = false;
            expression
                .children(&mut |child| found |= matches!(child, Child::Expression(part) if always_reaches(part, id)));
            found
        }
    }
}
