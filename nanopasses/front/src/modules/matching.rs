//! Matches a module against a module type.
//!
//! Sealing finds what the module type's names stand for, and is all that checked code needs when it is
//! elaborated again. Verifying then compares the two, part by part.

use super::signature::{same_kinds, type_at};
use super::*;

fn qualified(path: &[Name], name: &Name) -> String {
    path.iter().chain([name]).map(|part| &**part).collect::<Vec<_>>().join(".")
}

fn missing(what: &str, name: &str, span: Span) -> Box<Diagnostic> {
    Diagnostic::error(
        Class::Module,
        span,
        format!("the module type demands {what} `{name}`, which the module does not define"),
    )
    .into()
}

/// Pairs the values of a module type with those of a module, and puts the module's functors behind the type's.
fn link(expected: &Module, actual: &Module, values: &mut Substitution) -> Module {
    match (expected, actual) {
        (Module::Functor(functor), _) if let Body::Sealed(result, _) = &functor.body => Module::Functor(
            Functor { body: Body::Sealed(result.clone(), Some(actual.clone())), ..(**functor).clone() }.into(),
        ),
        (Module::Structure(expected), Module::Structure(actual)) => {
            let mut linked = (**expected).clone();
            for (name, term) in &mut linked.terms {
                match (term, actual.terms.get(name)) {
                    (Term::Value(wanted), Some(Term::Value(given))) => {
                        drop(values.sizes.insert(wanted.id, Size::Name(given.id)))
                    }
                    (Term::Module(wanted), Some(Term::Module(given))) => *wanted = link(wanted, given, values),
                    _ => {}
                }
            }
            Module::Structure(linked.into())
        }
        _ => expected.clone(),
    }
}

impl Checker<'_> {
    /// The module as its type shows it, and the substitution that undoes the abstraction.
    pub(super) fn seal(
        &mut self,
        expected: &Signature,
        actual: &Module,
        span: Span,
    ) -> Checked<(Module, Rc<Substitution>)> {
        let mut realisation = Substitution::default();
        let linked = link(&expected.module, actual, &mut realisation);
        let sealed = substitute(&linked, &realisation.clone().into());
        for (path, id) in &expected.abstracts {
            let name = path.join(".");
            let given = type_at(actual, path).ok_or_else(|| missing("a type", &name, span))?;
            if !self.trusted {
                self.check_realisation(&name, *id, type_at(&expected.module, path).as_deref(), &given, span)?;
            }
            realisation.types.insert(*id, given.scheme.clone());
            self.program.representations.insert(*id, given.scheme.clone());
        }
        Ok((sealed, realisation.into()))
    }

    fn check_realisation(
        &self,
        name: &str,
        id: Id,
        wanted: Option<&Abbreviation>,
        given: &Abbreviation,
        span: Span,
    ) -> Checked<()> {
        let Scheme { parameters, body } = &given.scheme;
        let fault = if wanted.is_some_and(|wanted| !same_kinds(&wanted.scheme.parameters, parameters)) {
            "has other parameters than the module type gives it".into()
        } else if given.lifting > self.program.symbols.lifting(id) {
            format!(
                "is declared with `{}`, which the module type does not allow",
                if given.lifting == Lifting::Sizes { '~' } else { '^' }
            )
        } else if let Some(size) =
            parameters.iter().find(|size| matches!(size, Parameter::Size(id) if !body.witnesses(*id)))
        {
            format!("is abstract, so its parameter `[{}]` must be the size of some array in it", self.name(size.id()))
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(Class::Module, span, format!("the module's type `{name}` {fault}"));
        Err(error.label(self.program.symbols[id].span, "the module type declares it here").into())
    }

    /// A constant of an abstract type would have sizes that are the same at each use, but have no names.
    pub(super) fn reject_hidden_sizes(&self, expected: &Module, realisation: &Substitution, span: Span) -> Checked<()> {
        fn hides(ty: &Type, realisation: &Substitution) -> bool {
            matches!(ty, Type::Named(id, _) if realisation.types.get(id).is_some_and(|given| matches!(given.body, Type::Exists(..))))
                || ty.fields().iter().any(|field| hides(&field.1, realisation))
        }
        let Module::Structure(structure) = expected else { return Ok(()) };
        structure.terms.iter().try_for_each(|(name, term)| match term {
            Term::Module(inner) => self.reject_hidden_sizes(inner, realisation, span),
            Term::Value(value) if hides(&value.scheme.body, realisation) => {
                let message = format!("the constant `{name}` cannot have an abstract type that hides sizes");
                Err(Diagnostic::error(Class::Module, span, message).hint("make it a function that takes `()`").into())
            }
            Term::Value(_) => Ok(()),
        })
    }

    /// `expected` has no abstract types of its own left. `path` leads to both from the modules being matched.
    pub(super) fn verify(&mut self, expected: &Module, actual: &Module, path: &[Name], span: Span) -> Checked<()> {
        let (expected, actual) = match (expected, actual) {
            (Module::Structure(expected), Module::Structure(actual)) => (expected, actual),
            (Module::Functor(expected), Module::Functor(actual)) => {
                let argument = self.expected_argument(expected)?.1;
                let given = self.apply_functor(actual, &argument, span)?.module;
                let wanted = self.apply_functor(expected, &argument, span)?;
                let realisation = self.seal(&wanted, &given, span)?.1;
                return self.verify(&substitute(&wanted.module, &realisation), &given, path, span);
            }
            _ => {
                let name = if path.is_empty() { "the module".into() } else { format!("`{}`", path.join(".")) };
                let fault = if matches!(actual, Module::Functor(_)) {
                    "is parametric, but its module type is not"
                } else {
                    "must be parametric"
                };
                return Err(Diagnostic::error(Class::Module, span, format!("{name} {fault}")).into());
            }
        };
        for (name, wanted) in &expected.types {
            let given = actual.types.get(name).ok_or_else(|| missing("a type", &qualified(path, name), span))?;
            self.verify_type(&wanted.scheme, &given.scheme, &qualified(path, name), span)?;
        }
        expected.terms.iter().try_for_each(|(name, wanted)| match (wanted, actual.terms.get(name)) {
            (Term::Value(wanted), Some(Term::Value(given))) => {
                self.verify_value(wanted, given, &qualified(path, name), span)
            }
            (Term::Module(wanted), Some(Term::Module(given))) => {
                self.verify(wanted, given, &[path, std::slice::from_ref(name)].concat(), span)
            }
            (Term::Value(value), _) => {
                let declared = format!("it must have the type `{}`", self.show(&value.scheme.body));
                Err(missing("a value", &qualified(path, name), span).note(declared).into())
            }
            (Term::Module(_), _) => Err(missing("a module", &qualified(path, name), span)),
        })
    }

    /// Runs a comparison in which any parameter may be mentioned.
    fn comparing<T>(&mut self, compare: impl FnOnce(&mut Self) -> T) -> T {
        self.variables = Default::default();
        self.scoped(|checker| {
            checker.level = u32::MAX / 2;
            compare(checker)
        })
    }

    fn verify_type(&mut self, wanted: &Scheme, given: &Scheme, name: &str, span: Span) -> Checked<()> {
        let renamed = given.apply(&wanted.parameters.iter().map(|parameter| parameter.argument()).collect::<Vec<_>>());
        let equal = |checker: &mut Self| {
            checker.fit(&wanted.body, &renamed, span, false).is_ok()
                && checker.fit(&renamed, &wanted.body, span, false).is_ok()
        };
        if same_kinds(&wanted.parameters, &given.parameters) && self.comparing(equal) {
            return Ok(());
        }
        let [wanted, given] = [wanted, given].map(|scheme| {
            self.print(|printer| {
                format!("type {name}{} = {}", printer.parameters(&scheme.parameters), printer.ty(&scheme.body))
            })
        });
        Err(Diagnostic::error(
            Class::Module,
            span,
            format!("the module has `{given}`, but its module type demands `{wanted}`"),
        )
        .into())
    }

    fn verify_value(&mut self, wanted: &Value, given: &Value, name: &str, span: Span) -> Checked<()> {
        if self.broken.contains_key(&given.id) {
            return Ok(());
        }
        let fit = self.comparing(|checker| {
            let actual = checker.instantiate(&given.scheme, span);
            let fit = checker.fit(&wanted.scheme.body, &actual, span, false);
            fit.map_err(|mismatch| checker.explain(mismatch, &wanted.scheme.body, &actual, span, ""))
        });
        if let Err(mismatch) = fit {
            let [wanted, found] = [wanted, given].map(|value| self.print(|printer| printer.ty(&value.scheme.body)));
            let message =
                format!("the module's `{name}` has the type `{found}`, but its module type demands `{wanted}`");
            let error = Diagnostic { notes: mismatch.notes, ..Diagnostic::error(Class::Module, span, message) };
            self.session.report(error.label(self.program.symbols[given.id].span, "it is defined here"));
        } else if wanted.scheme.body.spine().0.iter().any(|arrow| arrow.unique.as_ref().is_some_and(Marks::any)) {
            self.program.promises.push((given.id, wanted.scheme.body.clone(), span));
        }
        Ok(())
    }
}
