//! The rule for each kind of item: generalisation, what a type must declare, and what an entry point may be.

use super::checker::Checker;
use super::function::Place;
use crate::declaration::declare;
use crate::resolved::{self, ItemKind, Specification, TypeBody, TypeDefinition};
use crate::session::Checked;
use crate::sized::{Definition, Function, Global};
use crate::symbols::{Id, Lifting, Parameter, Role, mark};
use crate::types::{Argument, Part, Scheme, Size, Type};
use arrc_syntax::{Class, Diagnostic};

impl Checker<'_> {
    pub fn item(&mut self) -> Checked<()> {
        let (id, scheme) = match &self.item.kind {
            ItemKind::Type(definition) => (definition.id, self.type_definition(definition)?),
            ItemKind::Specification(Specification {
                id,
                parameters,
                ty,
                intrinsic,
            }) => {
                let (scheme, _) = self.standalone(parameters, ty)?;
                self.found
                    .program
                    .globals
                    .extend(intrinsic.then(|| (*id, Global::Intrinsic(scheme.clone()))));
                (*id, scheme)
            }
            ItemKind::Definition(definition) => (definition.id, self.definition(definition)?),
            ItemKind::Match(_) if self.item.faulty => return Ok(()),
            ItemKind::Match(parts) => return self.matches(parts),
        };
        self.found.schemes.insert(id, scheme);
        Ok(())
    }

    /// A type that stands outside any definition, and the least lifting that it needs.
    fn standalone(
        &mut self,
        parameters: &[Parameter],
        ty: &resolved::Type,
    ) -> Checked<(Scheme, Lifting)> {
        self.bind_sizes(parameters.iter().filter_map(|parameter| parameter.size()));
        let annotation = self.closed_annotation(ty)?;
        self.sizes_are_used(parameters, &annotation.ty)?;
        self.close_variables();
        let hidden = if annotation.anonymous.is_empty() {
            Lifting::Unlifted
        } else {
            Lifting::Sizes
        };
        Ok((
            Scheme {
                parameters: parameters.to_vec(),
                body: self.resolve(&annotation.ty),
            },
            annotation.lifting.max(hidden),
        ))
    }

    /// As in Futhark, a `*` inside an abbreviation means nothing.
    fn type_definition(
        &mut self,
        TypeDefinition {
            id,
            parameters,
            body,
        }: &TypeDefinition,
    ) -> Checked<Scheme> {
        match body {
            TypeBody::Abstract => {
                let body = Type::Named(
                    *id,
                    parameters.iter().copied().map(Argument::from).collect(),
                );
                Ok(Scheme {
                    parameters: parameters.clone(),
                    body,
                })
            }
            TypeBody::Abbreviation(declared, ty) => {
                let (scheme, needed) = self.standalone(parameters, ty)?;
                if needed <= *declared || self.item.trusted {
                    return Ok(scheme);
                }
                let fault = if needed == Lifting::Sizes {
                    "hides sizes"
                } else {
                    "may contain functions"
                };
                let message = format!(
                    "the type `{}` {fault}, but is not declared so",
                    self.name(*id)
                );
                let error = Diagnostic::error(Class::Type, self.symbols()[*id].span, message);
                Err(error
                    .hint(format!("declare it with `type{}`", mark(needed)))
                    .into())
            }
            TypeBody::Refinement(ty) => {
                let (scheme, needed) = self.standalone(parameters, ty)?;
                if matches!(scheme.body, Type::Exists(..)) && !self.item.trusted {
                    let error = Diagnostic::error(
                        Class::Size,
                        ty.span,
                        "a type after `with` cannot have unknown sizes",
                    );
                    return Err(error.hint("give the abstract type a size parameter").into());
                }
                self.found.liftings.insert(*id, needed);
                Ok(scheme)
            }
        }
    }

    fn definition(&mut self, definition: &resolved::Definition) -> Checked<Scheme> {
        let &resolved::Definition {
            id,
            entry,
            recursive,
            ..
        } = definition;
        let mut function = self.function(&definition.function, Place::Top(definition))?;
        let inferred = self.typed.types.parameters.get(&id).into_iter().flatten();
        function
            .scheme
            .parameters
            .extend(inferred.copied().map(Parameter::Type));
        self.expand_fully(&function.scheme.body);
        self.generalise_sizes(&mut function.scheme);
        self.close_variables();
        self.variables.resolve_function(&mut function);
        self.settle_result(id, &mut function)?;
        let mut declaration = Box::default();
        if entry {
            self.check_entry(id, &function.scheme)?;
            let (name, sources) = (self.symbols()[id].span, self.session.sources.borrow());
            *declaration = declare(definition, name, &self.typed.resolved, &sources);
        }
        let (scheme, program) = (function.scheme.clone(), &mut self.found.program);
        let (attributes, trusted, faulty) = (
            definition.attributes.clone(),
            self.item.trusted,
            self.item.faulty,
        );
        program
            .globals
            .insert(id, Global::Definition(program.definitions.len()));
        program.definitions.push(Definition {
            id,
            function,
            attributes,
            entry,
            declaration,
            recursive,
            trusted,
            faulty,
        });
        program.prelude_definitions += usize::from(self.item.in_prelude);
        Ok(scheme)
    }

    /// Deals with the existential sizes of a definition's result.
    fn settle_result(&mut self, id: Id, function: &mut Function) -> Checked<()> {
        let Type::Exists(sizes, result) = function.result().clone() else {
            return Ok(());
        };
        let span = self.symbols()[id].span;
        if function.parameters.is_empty() && function.scheme.parameters.is_empty() {
            // A constant's unknown sizes are the same wherever it is used.
            sizes
                .iter()
                .for_each(|size| self.found.program.symbols[*size].role = Role::SizeOf(id));
            function.scheme.body = (*result).clone();
        } else if function.parameters.is_empty() && function.scheme.has_size_parameters() {
            let message = "a value with size parameters cannot also have a size that is not known";
            return Err(Diagnostic::error(Class::Size, span, message)
                .hint("make it a function")
                .into());
        } else if sizes
            .iter()
            .any(|size| !result.witnesses(*size) && demands(&result, *size))
        {
            let message = format!(
                "the result has the type `{}`, which needs a size that no caller can know",
                self.show(&result)
            );
            let hint = "coerce the size with `:>`, or give an array of that size too";
            return Err(Diagnostic::error(Class::Size, span, message)
                .hint(hint)
                .into());
        }
        Ok(())
    }

    fn check_entry(&mut self, id: Id, scheme: &Scheme) -> Checked<()> {
        let (arrows, result) = scheme.body.spine();
        let mut passed = arrows.iter().map(|arrow| &arrow.parameter).chain([result]);
        let given: Vec<&Size> = arrows
            .iter()
            .flat_map(|arrow| arrow.parameter.witnessed())
            .collect();
        let is_read = |size: &Id| {
            given.contains(&&Size::Name(*size))
                || self.name(*size).is_empty()
                    && arrows
                        .iter()
                        .any(|arrow| arrow.parameter.may_witness(*size))
        };
        let (message, hint) = if scheme
            .parameters
            .iter()
            .any(|parameter| parameter.ty().is_some())
        {
            (
                "an entry point cannot be polymorphic".into(),
                "annotate its parameters with concrete types",
            )
        } else if passed.any(|ty| ty.is_functional(self.symbols())) {
            (
                "an entry point cannot take or give functions".into(),
                "wrap it in an entry point that passes the function",
            )
        } else if let Some(size) = scheme
            .parameters
            .iter()
            .map(|size| size.id())
            .find(|size| !is_read(size))
        {
            let size = if self.name(size).is_empty() {
                "a size".into()
            } else {
                format!("the size `{}`", self.name(size))
            };
            (
                format!("{size} of this entry point cannot be read from any argument"),
                "pass it as a parameter of type `i64`",
            )
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(Class::Entry, self.symbols()[id].span, message);
        Err(error
            .note(format!("its type is `{}`", self.show(&scheme.body)))
            .hint(hint)
            .into())
    }
}

/// Whether `size` is in the type of a function's parameter, or in an abstract type's argument, which may be one.
fn demands(ty: &Type, size: Id) -> bool {
    let mut found = ty.may_witness(size);
    ty.walk(&mut |part| {
        found |= matches!(part, Part::Type(Type::Function(arrow)) if arrow.parameter.free_names().contains(&size))
    });
    found
}
