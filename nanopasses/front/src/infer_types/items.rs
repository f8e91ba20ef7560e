//! The rule for each kind of item, and what is settled at its end: defaults and generalisation.

use super::checker::{Checker, Scheme};
use super::variables::{Bounds, Form, Type};
use crate::resolved::{ItemKind, Match, Pair, Specification, TypeBody, TypeDefinition};
use crate::session::Checked;
use crate::symbols::{Id, Lifting, Role};
use crate::typed::Skeleton;
use arrc_syntax::{Class, Diagnostic, Span};

impl Checker<'_> {
    pub fn item(&mut self) -> Checked<()> {
        let outcome = self.infer_item();
        let session = self.session;
        session.note(|index| {
            for (id, scheme) in std::mem::take(&mut self.locals)
                .into_iter()
                .filter(|_| !self.item.trusted)
            {
                if self.found.symbols[id].role != Role::Implicit {
                    index
                        .skeletons
                        .entry(self.found.symbols[id].span)
                        .or_insert_with(|| self.show(&scheme.body));
                }
            }
        });
        outcome
    }

    fn infer_item(&mut self) -> Checked<()> {
        let (id, mut scheme) = match &self.item.kind {
            ItemKind::Type(TypeDefinition {
                id,
                parameters,
                body,
            }) => {
                let parameters = self.declare(parameters);
                let body = match body {
                    TypeBody::Abstract => {
                        Type::Named(*id, parameters.iter().copied().map(Type::named).collect())
                    }
                    TypeBody::Abbreviation(_, ty) | TypeBody::Refinement(ty) => {
                        self.annotation(ty)?
                    }
                };
                (*id, Scheme { parameters, body })
            }
            ItemKind::Specification(Specification {
                id, parameters, ty, ..
            }) => (
                *id,
                Scheme {
                    parameters: self.declare(parameters),
                    body: self.annotation(ty)?,
                },
            ),
            ItemKind::Definition(definition) => (
                definition.id,
                self.function(
                    &definition.function,
                    definition.recursive.then_some(definition.id),
                )?,
            ),
            ItemKind::Match(_) if self.item.faulty => return Ok(()),
            ItemKind::Match(parts) => {
                self.matches(parts)?;
                self.keep_notes();
                return Ok(());
            }
        };
        self.note_defaults(id, &scheme.body);
        self.apply_defaults()?;
        let inferred = self.generalise(&scheme.body);
        scheme.parameters.extend(&inferred);
        self.reject_sealed_copies()?;
        self.found
            .types
            .parameters
            .extend(Some((id, inferred)).filter(|pair| !pair.1.is_empty()));
        self.keep_notes();
        let body = self.settled(&scheme.body);
        self.found.schemes.insert(
            id,
            Scheme {
                parameters: scheme.parameters.clone(),
                body,
            },
        );
        if !matches!(self.item.kind, ItemKind::Type(_)) {
            self.locals.insert(id, scheme);
        }
        Ok(())
    }

    /// Remembers the parameters that are about to get a default type, in case a call does not fit.
    fn note_defaults(&mut self, id: Id, ty: &Type) {
        let Type::Function(sides) = ty else { return };
        if let Type::Variable(variable) = self.variables.head(&sides[0])
            && let Some(Bounds {
                form: Form::OneOf(scalars),
                span,
                ..
            }) = self.variables.bounds(variable)
        {
            self.found
                .defaulted
                .extend(scalars.default_type().map(|ty| ((id, ty), span)));
        }
        self.note_defaults(id, &sides[1]);
    }

    /// Gives overloaded literals and operators their default types, and rejects records and sums known only in part.
    fn apply_defaults(&mut self) -> Checked<()> {
        for variable in self.variables.all() {
            let Some(Bounds {
                form,
                comparable,
                span,
                ..
            }) = self.variables.bounds(variable)
            else {
                continue;
            };
            let hint = match form {
                Form::OneOf(scalars) => {
                    scalars
                        .default_type()
                        .into_iter()
                        .for_each(|ty| self.variables.solve(variable, Type::Scalar(ty)));
                    continue;
                }
                Form::Any if !comparable => continue,
                Form::Any => {
                    "it is compared with `==`, which needs a known type: add a type annotation"
                }
                Form::Fields(_) => "add a type annotation that lists all of the record's fields",
                Form::Constructors(_) => {
                    "add a type annotation that lists all of the sum's constructors"
                }
            };
            let message = format!(
                "the type `{}` is ambiguous",
                self.show(&Type::Variable(variable))
            );
            return Err(Diagnostic::error(Class::Type, span, message)
                .hint(hint)
                .into());
        }
        Ok(())
    }

    /// Solves the variables in a type as new type parameters, and gives those.
    fn generalise(&mut self, ty: &Type) -> Vec<Id> {
        let mut unsolved = vec![];
        self.variables.walk(ty, &mut |part| {
            unsolved.extend(if let Type::Variable(key) = part {
                Some(*key)
            } else {
                None
            })
        });
        let parameter = |variable| {
            let Bounds { lifting, span, .. } = self.variables.bounds(variable)?;
            let id = self.found.symbols.unnamed(span, Role::Type(lifting));
            self.variables.solve(variable, Type::named(id));
            Some(id)
        };
        unsolved.into_iter().filter_map(parameter).collect()
    }

    /// What nothing constrains is `()`.
    fn settled(&mut self, ty: &Type) -> Skeleton {
        self.variables.resolve(ty, &|_| Skeleton::tuple([]))
    }

    fn keep_notes(&mut self) {
        for (node, ty) in std::mem::take(&mut self.nodes) {
            let ty = self.settled(&ty);
            self.found.types.nodes.insert(node, ty);
        }
        for (node, arguments) in std::mem::take(&mut self.instances) {
            let arguments = arguments.iter().map(|ty| self.settled(ty)).collect();
            self.found.types.instances.insert(node, arguments);
        }
    }

    /// Futhark lets `copy` take no size-lifted type. A parametric module may still copy those of its parameter,
    /// since it cannot know that they hide anything.
    fn reject_sealed_copies(&mut self) -> Checked<()> {
        fn hiding(ty: &Skeleton, hides: &impl Fn(Id) -> bool) -> Option<Id> {
            if let Skeleton::Named(id, _) = ty {
                return Some(*id).filter(|id| hides(*id));
            }
            ty.fields().iter().find_map(|field| hiding(&field.1, hides))
        }
        for (ty, span) in std::mem::take(&mut self.copied)
            .into_iter()
            .filter(|_| !self.item.trusted && !self.item.in_prelude)
        {
            let (ty, symbols) = (self.settled(&ty), &self.found.symbols);
            let sealed = |id| {
                !symbols[id].name.is_empty()
                    && !self.program.modules.parameter_types.contains_key(&id)
            };
            if let Some(id) = hiding(&ty, &|id| {
                symbols.lifting(id) > Lifting::Unlifted && sealed(id)
            }) {
                let message = format!(
                    "`copy` cannot take the type `{}`, which may hide sizes",
                    symbols[id].name
                );
                let error = Diagnostic::error(Class::Type, span, message)
                    .label(symbols[id].span, "it is declared here");
                return Err(error
                    .hint("copy it in code that knows what the type is")
                    .into());
            }
        }
        Ok(())
    }

    /// Each value that differs is reported.
    fn matches(
        &mut self,
        Match {
            span,
            types,
            values,
            ..
        }: &Match,
    ) -> Checked<()> {
        for pair in types {
            let [wanted, given] = self.schemes(pair, *span)?;
            let arguments: Vec<Type> = wanted.parameters.iter().copied().map(Type::named).collect();
            if self
                .unify(
                    &wanted.body,
                    &given.body.substitute(&given.parameters, &arguments),
                )
                .is_err()
            {
                let (name, wanted, given) =
                    (&pair.name, self.show(&wanted.body), self.show(&given.body));
                let message = format!(
                    "the module's type `{name}` is `{given}`, but its module type demands `{wanted}`"
                );
                return Err(Diagnostic::error(Class::Module, *span, message).into());
            }
        }
        values.iter().for_each(|pair| {
            _ = self
                .match_values(pair, *span)
                .map_err(|error| self.session.report(*error))
        });
        Ok(())
    }

    fn match_values(&mut self, pair: &Pair, span: Span) -> Checked<()> {
        let [wanted, given] = self.schemes(pair, span)?;
        let actual = self.instantiate(&given, pair.node, span);
        self.expect(&wanted.body, &actual, span, "")
            .map_err(|cause| {
                let types = [self.show(&wanted.body), self.show(&given.body)];
                pair.mismatch(
                    types,
                    cause.notes,
                    span,
                    self.found.symbols[self.program.modules.supplier(pair.given)].span,
                )
            })
    }

    fn schemes(&self, pair: &Pair, span: Span) -> Checked<[Scheme<Type>; 2]> {
        let both = self
            .global(pair.wanted)?
            .zip(self.global(pair.given)?)
            .map(Into::into);
        both.ok_or_else(|| {
            Diagnostic::error(
                Class::Internal,
                span,
                format!("`{}` has no type", pair.name),
            )
            .into()
        })
    }
}
