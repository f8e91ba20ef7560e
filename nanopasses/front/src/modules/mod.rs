//! The module language: declarations, and the application of parametric modules.
//!
//! A parametric module is checked where it is written, against a parameter that is wholly abstract. Each
//! application then elaborates the body again, to make its own definitions. The parameter's types are just
//! as abstract that time, so it cannot fail. What they stand for is recorded for lowering, and replaces
//! them only in the result.

mod matching;
mod signature;

pub(crate) use signature::Signature;

use crate::infer::scope::{as_structure, distinct};
use crate::infer::{Abbreviation, Checked, Checker, Module, Structure, Term, Value};
use crate::typed::Global;
use crate::types::*;
use arrc_syntax::tree::{self, DeclarationKind, ModuleKind};
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::ScalarType;
use std::rc::Rc;

/// Parametric modules can apply each other exponentially often.
const MAX_INSTANTIATIONS: usize = 50_000;

#[derive(Clone, Debug)]
pub struct Functor {
    parameter: Option<Name>,
    signature: Rc<tree::ModuleType>,
    body: Body,
    scopes: Vec<Rc<Structure>>,
    /// What has become of the abstract types in `scopes`, oldest first.
    substitutions: Vec<Rc<Substitution>>,
}

#[derive(Clone, Debug)]
enum Body {
    Module(Rc<tree::Module>),
    /// All that is known is the result's type. The module behind it is there unless it is a parameter being checked.
    Sealed(Rc<tree::ModuleType>, Option<Module>),
}

fn substitute(module: &Module, substitution: &Rc<Substitution>) -> Module {
    let scheme =
        |scheme: &Scheme| Scheme { parameters: scheme.parameters.clone(), body: substitution.apply(&scheme.body) };
    let structure = match module {
        _ if substitution.sizes.is_empty() && substitution.types.is_empty() => return module.clone(),
        Module::Structure(structure) => structure,
        Module::Functor(functor) => {
            let mut functor = (**functor).clone();
            functor.substitutions.push(substitution.clone());
            return Module::Functor(functor.into());
        }
    };
    let mut structure = (**structure).clone();
    for term in structure.terms.values_mut() {
        *term = match term {
            Term::Value(value) => {
                Term::Value(Value { id: substitution.rename(value.id), scheme: scheme(&value.scheme) }.into())
            }
            Term::Module(inner) => Term::Module(substitute(inner, substitution)),
        };
    }
    for ty in structure.types.values_mut() {
        let (was_abstract, scheme) = (matches!(ty.scheme.body, Type::Named(..)), scheme(&ty.scheme));
        // An abstract type that turns out to be plain data is no longer lifted.
        let mut plain = was_abstract;
        scheme.body.walk(&mut |part| {
            plain &= !matches!(part, Part::Type(Type::Named(..) | Type::Function(_) | Type::Exists(..)))
        });
        *ty = Abbreviation { scheme, lifting: if plain { Lifting::Unlifted } else { ty.lifting } }.into();
    }
    for signature in structure.signatures.values_mut() {
        *signature = Signature { module: substitute(&signature.module, substitution), ..(**signature).clone() }.into();
    }
    Module::Structure(structure.into())
}

fn only_term(name: &Name, term: Term) -> Structure {
    Structure { terms: [(name.clone(), term)].into(), ..Structure::default() }
}

impl Checker<'_> {
    /// Checks the prelude and then every file.
    pub fn files(&mut self) -> Checked<()> {
        let parsed = self.parsed;
        let scalar = |ty: ScalarType| {
            let abbreviation = Abbreviation { scheme: Type::Scalar(ty).into(), lifting: Lifting::Unlifted };
            (ty.name().into(), abbreviation.into())
        };
        let mut visible = Structure { types: ScalarType::ALL.map(scalar).into(), ..Structure::default() };
        self.scopes = vec![visible.clone().into()];
        self.intrinsics = self.built_in(&parsed.built_in[0], true)?;
        let operators = self.intrinsics.terms.iter().filter(|(name, _)| !name.starts_with(char::is_alphabetic));
        visible.terms.extend(operators.map(|(name, term)| (name.clone(), term.clone())));
        visible.terms.insert("intrinsics".into(), Term::Module(Module::Structure(self.intrinsics.clone())));
        self.scopes = vec![visible.into()];
        let primitive =
            only_term(&"primitive".into(), Term::Module(Module::Structure(self.built_in(&parsed.built_in[1], false)?)));
        self.scopes.extend([primitive.into(), Rc::default()]);
        self.trusted = !self.session.distrust_prelude;
        for file in &parsed.prelude {
            let exported = self.declarations(&file.declarations, Place::Imported)?;
            self.extend_scope(&exported);
        }
        self.prelude = self.scopes[2].clone();
        self.scopes.remove(1);
        self.program.prelude_definitions = self.program.definitions.len();
        self.trusted = false;
        for (position, (_, file)) in parsed.files.iter().enumerate() {
            let place = if position + 1 == parsed.files.len() { Place::Main } else { Place::Imported };
            let exported = self.declarations(&file.declarations, place)?;
            self.files.push(exported.into());
        }
        Ok(())
    }

    /// Declares what the compiler provides. In `overloaded` code, a type parameter's name may restrict it.
    fn built_in(&mut self, syntax: &Rc<tree::ModuleType>, overloaded: bool) -> Checked<Rc<Structure>> {
        let mut structure = (*as_structure(&self.signature(syntax)?.module, syntax.span)?).clone();
        for term in structure.terms.values_mut() {
            let Term::Value(value) = term else { continue };
            let Value { id, scheme } = Rc::make_mut(value);
            for parameter in scheme.parameters.iter_mut().filter(|_| overloaded) {
                let one_of = |test: fn(ScalarType) -> bool| Parameter::OneOf(parameter.id(), Scalars::such_that(test));
                *parameter = match &**self.name(parameter.id()) {
                    "scalar" => one_of(|_| true),
                    "number" => one_of(|ty| ty != ScalarType::Bool),
                    "integer" => one_of(ScalarType::is_integer),
                    "bits" => one_of(|ty| !ty.is_float()),
                    "comparable" => Parameter::Comparable(parameter.id()),
                    _ => *parameter,
                };
            }
            self.program.globals.insert(*id, Global::Intrinsic(scheme.clone()));
        }
        Ok(structure.into())
    }

    /// Gives what the declarations export.
    fn declarations(&mut self, declarations: &[tree::Declaration], place: Place) -> Checked<Structure> {
        if !self.trusted {
            reject_duplicates(declarations)?;
        }
        let depth = self.scopes.len();
        self.scopes.push(Rc::default());
        let mut exported = Structure::default();
        let outcome = declarations.iter().try_for_each(|declaration| {
            let bound = self.declaration(declaration, place).or_else(|error| match &declaration.kind {
                DeclarationKind::Type(tree::TypeBinding { name, .. })
                | DeclarationKind::Module(name, _)
                | DeclarationKind::ModuleType(name, _)
                    if place == Place::Main && error.class != Class::Limit =>
                {
                    self.session.report((*error).clone());
                    self.lost.insert(name.name.clone(), *error);
                    Ok(Structure::default())
                }
                _ => Err(error),
            })?;
            self.extend_scope(&bound);
            if !declaration.local {
                exported.include(&bound);
            }
            Ok(())
        });
        self.scopes.truncate(depth);
        outcome.map(|()| exported)
    }

    /// Gives what the declaration binds.
    fn declaration(&mut self, declaration: &tree::Declaration, place: Place) -> Checked<Structure> {
        let mut bound = Structure::default();
        match &declaration.kind {
            DeclarationKind::Value { name, entry, function } => {
                if *entry && place == Place::Module {
                    let error =
                        Diagnostic::error(Class::Entry, name.span, "an entry point cannot be declared inside a module");
                    self.session
                        .report(error.hint("use `def` here, and call it from an entry point outside the module"));
                }
                let entry = place == Place::Main && (*entry || &*name.name == "main");
                let value = self.definition(name, function, &declaration.attributes, entry);
                bound = only_term(&name.name, Term::Value(value.into()));
            }
            DeclarationKind::Type(binding) => {
                drop(bound.types.insert(binding.name.name.clone(), self.type_binding(binding)?.0))
            }
            DeclarationKind::ModuleType(name, syntax) => {
                drop(bound.signatures.insert(name.name.clone(), self.signature(syntax)?.into()))
            }
            DeclarationKind::Module(name, syntax) => {
                bound = only_term(&name.name, Term::Module(self.within(&name.name, |checker| checker.module(syntax))?))
            }
            DeclarationKind::Open(syntax) => {
                bound = Rc::unwrap_or_clone(as_structure(&self.module(syntax)?, syntax.span)?)
            }
        }
        Ok(bound)
    }

    /// Runs `inside` with abstract types named after the module `name`.
    fn within<T>(&mut self, name: &Name, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.module_path.push(name.clone());
        let result = inside(self);
        self.module_path.pop();
        result
    }

    fn module(&mut self, syntax: &Rc<tree::Module>) -> Checked<Module> {
        match &syntax.kind {
            ModuleKind::Name(path) => match self.module_at(path)? {
                Module::Structure(structure) if Rc::ptr_eq(&structure, &self.intrinsics) => {
                    Err(Diagnostic::error(Class::Module, syntax.span, "`intrinsics` cannot be used as a module").into())
                }
                module => Ok(module),
            },
            ModuleKind::Import(path) => {
                let file = self.parsed.imports.get(&(syntax.span.file, path.clone()));
                Ok(Module::Structure(file.map_or(&self.prelude, |position| &self.files[*position]).clone()))
            }
            ModuleKind::Structure(declarations) => {
                Ok(Module::Structure(self.declarations(declarations, Place::Module)?.into()))
            }
            ModuleKind::Ascription(inner, signature) => {
                let (actual, expected) = (self.module(inner)?, self.signature(signature)?);
                let (sealed, realisation) = self.seal(&expected, &actual, signature.span)?;
                if !self.trusted {
                    self.verify(&substitute(&expected.module, &realisation), &actual, &[], signature.span)?;
                    self.reject_hidden_sizes(&expected.module, &realisation, signature.span)?;
                }
                Ok(sealed)
            }
            ModuleKind::Lambda(name, signature, body) => {
                if !self.trusted {
                    let parameter = self.parameter_signature(Some(&name.name), signature)?.module;
                    self.with_parameter(Some(&name.name), parameter, |checker| checker.module(body))?;
                }
                Ok(self.functor(Some(name), signature, Body::Module(body.clone())))
            }
            ModuleKind::Apply(function, argument) => {
                let Module::Functor(functor) = self.module(function)? else {
                    return Err(Diagnostic::error(
                        Class::Module,
                        function.span,
                        "this module has no parameters, so it cannot be applied",
                    )
                    .into());
                };
                let module = self.module(argument)?;
                Ok(self.apply_functor(&functor, &module, argument.span)?.module)
            }
        }
    }

    fn functor(&self, parameter: Option<&tree::Identifier>, signature: &Rc<tree::ModuleType>, body: Body) -> Module {
        let (parameter, scopes) = (parameter.map(|name| name.name.clone()), self.scopes.clone());
        Module::Functor(Functor { parameter, signature: signature.clone(), body, scopes, substitutions: vec![] }.into())
    }

    fn parameter_signature(&mut self, name: Option<&Name>, syntax: &Rc<tree::ModuleType>) -> Checked<Signature> {
        let path = std::mem::replace(&mut self.module_path, name.into_iter().cloned().collect());
        let signature = self.signature(syntax);
        self.module_path = path;
        signature
    }

    fn with_parameter<T>(&mut self, name: Option<&Name>, module: Module, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.push(name.map(|name| only_term(name, Term::Module(module))).unwrap_or_default().into());
        let result = inside(self);
        self.scopes.pop();
        result
    }

    /// Runs `inside` where the functor was written, on code that was checked there.
    fn inside_functor<T>(&mut self, functor: &Functor, inside: impl FnOnce(&mut Self) -> T) -> T {
        let scopes = std::mem::replace(&mut self.scopes, functor.scopes.clone());
        let trusted = std::mem::replace(&mut self.trusted, true);
        let result = inside(self);
        (self.scopes, self.trusted) = (scopes, trusted);
        result
    }

    /// The functor's parameter with fresh abstract types: as the body sees it, and as a caller does.
    fn expected_argument(&mut self, functor: &Functor) -> Checked<(Signature, Module)> {
        let inner = self.inside_functor(functor, |checker| {
            checker.parameter_signature(functor.parameter.as_ref(), &functor.signature)
        })?;
        let outer = functor.substitutions.iter().fold(inner.module.clone(), |module, next| substitute(&module, next));
        Ok((inner, outer))
    }

    /// The result is still abstract if nothing but the functor's type is known.
    fn apply_functor(&mut self, functor: &Functor, argument: &Module, span: Span) -> Checked<Signature> {
        self.instantiations += 1;
        if self.instantiations > MAX_INSTANTIATIONS {
            let message = format!("the program applies parametric modules more than {MAX_INSTANTIATIONS} times");
            return Err(Diagnostic::error(Class::Limit, span, message).into());
        }
        let (inner, outer) = self.expected_argument(functor)?;
        let (parameter, realisation) = self.seal(&inner, argument, span)?;
        if !self.trusted {
            self.verify(&substitute(&outer, &realisation), argument, &[], span)?;
        }
        let body = |checker: &mut Self| match &functor.body {
            Body::Module(body) => checker.module(body).map(Signature::from),
            Body::Sealed(result, None) => checker.signature(result),
            Body::Sealed(result, Some(hidden)) => {
                let expected = checker.signature(result)?;
                let Module::Functor(hidden) = hidden else { return Ok(expected) };
                let actual = checker.apply_functor(hidden, argument, span)?.module;
                Ok(checker.seal(&expected, &actual, span)?.0.into())
            }
        };
        let result = self
            .inside_functor(functor, |checker| checker.with_parameter(functor.parameter.as_ref(), parameter, body))?;
        let module = functor
            .substitutions
            .iter()
            .chain([&realisation])
            .fold(result.module.clone(), |module, next| substitute(&module, next));
        Ok(Signature { module, ..result })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The top level of the file that the user named.
    Main,
    Imported,
    Module,
}

fn reject_duplicates(declarations: &[tree::Declaration]) -> Checked<()> {
    let named =
        declarations.iter().filter(|declaration| !declaration.local).filter_map(|declaration| {
            match &declaration.kind {
                DeclarationKind::Value { name, .. } | DeclarationKind::Module(name, _) => Some(("definition of", name)),
                DeclarationKind::Type(binding) => Some(("type", &binding.name)),
                DeclarationKind::ModuleType(name, _) => Some(("module type", name)),
                DeclarationKind::Open(_) => None,
            }
        });
    ["definition of", "type", "module type"].into_iter().try_for_each(|space| {
        distinct(space, named.clone().filter(|named| named.0 == space).map(|(_, name)| (&name.name, name.span)))
    })
}
