//! Module expressions, and the application of parametric modules.

use super::declarations::Place;
use super::resolver::Resolver;
use super::scope::{Body, Context, Functor, Meaning, Module, Signature};
use crate::resolved::Application;
use crate::session::Checked;
use crate::symbols::Name;
use arrc_syntax::tree::{self, ModuleKind};
use arrc_syntax::{Class, Diagnostic, Span};
use std::sync::Arc;

/// Parametric modules and module types can use each other exponentially often.
const MAX_EXPANSIONS: usize = 200_000;

impl Resolver<'_> {
    pub fn module(&mut self, syntax: &Arc<tree::Module>) -> Checked<Module> {
        match &syntax.kind {
            ModuleKind::Name(path) => match self.module_at(path)? {
                Module::Structure(structure) if Arc::ptr_eq(&structure, &self.intrinsics) => {
                    Err(Diagnostic::error(
                        Class::Module,
                        syntax.span,
                        "`intrinsics` cannot be used as a module",
                    )
                    .into())
                }
                module => Ok(module),
            },
            ModuleKind::Import(path) => {
                let file = self.parsed.imports.get(&(syntax.span.file, path.clone()));
                Ok(Module::Structure(
                    file.map_or(&self.prelude, |position| &self.files[*position])
                        .clone(),
                ))
            }
            ModuleKind::Structure(declarations) => Ok(Module::Structure(
                self.declarations(declarations, Place::Module)?.into(),
            )),
            ModuleKind::Ascription(inner, signature) => {
                let (actual, expected) = (self.module(inner)?, self.signature(signature)?);
                self.matched(&expected, &actual, true, signature.span)
            }
            ModuleKind::Lambda(name, signature, body) => {
                self.functor(Some(name), signature, Body::Module(body.clone()))
            }
            ModuleKind::Apply(function, argument) => {
                let Module::Functor(functor) = self.module(function)? else {
                    let message = "this module has no parameters, so it cannot be applied";
                    return Err(Diagnostic::error(Class::Module, function.span, message).into());
                };
                let module = self.module(argument)?;
                Ok(self.apply_functor(&functor, &module, argument.span)?.module)
            }
        }
    }

    /// Runs `inside` with abstract types named after the module `name`.
    pub fn under<T>(&mut self, name: &Name, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.module_path.push(name.clone());
        let result = inside(self);
        self.module_path.pop();
        result
    }

    /// Runs `inside` where a closure was written, on code that was checked there.
    pub fn revisit<T>(&mut self, home: Context, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (
            std::mem::replace(&mut self.context, home),
            std::mem::replace(&mut self.trusted, true),
        );
        let result = inside(self);
        (self.context, self.trusted) = outer;
        result
    }

    /// Counts one more copy of the items in a closure, and gives its number.
    pub fn expand(&mut self, span: Span) -> Checked<usize> {
        self.expansions += 1;
        if self.expansions > MAX_EXPANSIONS {
            let message = format!(
                "the program uses parametric modules and module types over {MAX_EXPANSIONS} times"
            );
            return Err(Diagnostic::error(Class::Limit, span, message).into());
        }
        Ok(self.expansions)
    }

    /// Makes a parametric module, and the copy of its body that is checked.
    pub fn functor(
        &mut self,
        parameter: Option<&tree::Identifier>,
        signature: &Arc<tree::ModuleType>,
        body: Body,
    ) -> Checked<Module> {
        let (parameter, home) = (parameter.cloned(), self.context.clone());
        let functor = Functor {
            parameter,
            signature: signature.clone(),
            body,
            home,
        };
        if !self.trusted {
            let application = Application(self.expand(signature.span)?);
            let parameter = self.parameter(&functor, application)?.module;
            self.body(&functor, parameter.clone(), &parameter, signature.span)?;
        }
        Ok(Module::Functor(functor.into()))
    }

    /// Starts an application: gives its parameter, with fresh abstract types, and the context of its body.
    pub fn start_application(
        &mut self,
        functor: &Functor,
        span: Span,
    ) -> Checked<(Signature, Context)> {
        let application = Application(self.expand(span)?);
        let within = functor
            .home
            .within
            .iter()
            .copied()
            .chain([application])
            .collect();
        let inside = Context {
            within,
            ..functor.home
        };
        Ok((
            self.revisit(inside.clone(), |resolver| {
                resolver.parameter(functor, application)
            })?,
            inside,
        ))
    }

    fn parameter(&mut self, functor: &Functor, application: Application) -> Checked<Signature> {
        let path = std::mem::replace(
            &mut self.module_path,
            functor
                .parameter
                .iter()
                .map(|name| name.name.clone())
                .collect(),
        );
        let signature = self.signature(&functor.signature);
        self.module_path = path;
        let abstracts = signature.iter().flat_map(|signature| &signature.abstracts);
        self.program
            .modules
            .parameter_types
            .extend(abstracts.map(|(_, id)| (*id, application)));
        signature
    }

    /// The result is still abstract if nothing but the functor's type is known.
    pub fn apply_functor(
        &mut self,
        functor: &Functor,
        argument: &Module,
        span: Span,
    ) -> Checked<Signature> {
        let (expected, inside) = self.start_application(functor, span)?;
        let parameter = self.matched(&expected, argument, false, span)?;
        self.revisit(inside, |resolver| {
            resolver.body(functor, parameter, argument, span)
        })
    }

    /// `parameter` is the argument as the body sees it.
    fn body(
        &mut self,
        functor: &Functor,
        parameter: Module,
        argument: &Module,
        span: Span,
    ) -> Checked<Signature> {
        self.scoped(|resolver| {
            resolver.nest(None);
            if let Some(name) = &functor.parameter {
                resolver.define(&name.name, Meaning::Module(parameter, name.span));
            }
            match &functor.body {
                Body::Module(body) => resolver.module(body).map(Signature::from),
                Body::Sealed(result, None) => resolver.signature(result),
                Body::Sealed(result, Some(hidden)) => {
                    let actual = resolver.apply_functor(hidden, argument, span)?.module;
                    let expected = resolver.signature(result)?;
                    resolver
                        .matched(&expected, &actual, true, span)
                        .map(Signature::from)
                }
            }
        })
    }
}
