//! Type expressions, and the declarations of types.

use super::lookup::dotted;
use super::resolver::{Resolver, distinct_names};
use super::scope::{Meaning, Space};
use crate::fields::sorted;
use crate::resolved::{ItemKind, Size, Type, TypeArgument, TypeBody, TypeDefinition, TypeKind};
use crate::session::Checked;
use crate::symbols::{Id, Name, Parameter, Role};
use crate::words::{counted, joined, spaced};
use arrc_syntax::tree::{self, Identifier, TypeParameter};
use arrc_syntax::{Class, Diagnostic, Span};

/// Futhark's own limit.
const MAX_CONSTRUCTORS: usize = 256;

impl Resolver<'_> {
    pub fn type_binding(&mut self, binding: &tree::TypeBinding) -> Checked<Id> {
        let tree::TypeBinding {
            name,
            lifting,
            parameters,
            definition,
        } = binding;
        let (shown, parameters, body) = match definition {
            Some(definition) => {
                let (parameters, ty) = self.parameterised(parameters, definition)?;
                (
                    name.name.clone(),
                    parameters,
                    TypeBody::Abbreviation(*lifting, ty),
                )
            }
            None => {
                let qualified = joined(self.module_path.iter().chain([&name.name]), ".", |part| {
                    part.to_string()
                });
                (
                    qualified.into(),
                    self.scoped(|resolver| resolver.type_parameters(parameters))?,
                    TypeBody::Abstract,
                )
            }
        };
        let id = self
            .program
            .symbols
            .add(&shown, name.span, Role::Type(*lifting));
        self.add_item(ItemKind::Type(TypeDefinition {
            id,
            parameters,
            body,
        }));
        Ok(id)
    }

    pub fn parameterised(
        &mut self,
        parameters: &[TypeParameter],
        ty: &tree::Type,
    ) -> Checked<(Vec<Parameter>, Type)> {
        self.scoped(|resolver| Ok((resolver.type_parameters(parameters)?, resolver.ty(ty)?)))
    }

    /// Brings parameters into scope.
    pub fn type_parameters(&mut self, parameters: &[TypeParameter]) -> Checked<Vec<Parameter>> {
        let declare = |parameter: &TypeParameter| match parameter {
            TypeParameter::Size(name) => Parameter::Size(self.symbol(name, Role::Local)),
            TypeParameter::Type(name, lifting) => {
                Parameter::Type(self.symbol(name, Role::Type(*lifting)))
            }
        };
        let declared: Vec<Parameter> = parameters.iter().map(declare).collect();
        let [sizes, types]: [Vec<Id>; 2] = [Parameter::size, Parameter::ty]
            .map(|kind| declared.iter().copied().filter_map(kind).collect());
        if !types.is_empty() {
            self.distinct_symbols("parameter", &types)?;
            self.nest(None);
            types
                .into_iter()
                .for_each(|id| self.define(&self.name(id).clone(), Meaning::Type(id)));
        }
        self.bind_distinct("parameter", &sizes)?;
        Ok(declared)
    }

    /// Resolves the parts of a record or sum, whose names must differ. They stay in the order written.
    pub fn fields<'s, S, T>(
        &mut self,
        what: &str,
        fields: &'s [(Identifier, S)],
        mut part: impl FnMut(&mut Self, &'s S) -> Checked<T>,
    ) -> Checked<Vec<(Name, T)>> {
        distinct_names(what, fields.iter().map(|field| &field.0))?;
        fields
            .iter()
            .map(|(name, syntax)| Ok((name.name.clone(), part(self, syntax)?)))
            .collect()
    }

    pub fn ty(&mut self, syntax: &tree::Type) -> Checked<Type> {
        let span = syntax.span;
        let kind = match &syntax.kind {
            tree::TypeKind::Named(path, arguments) => {
                self.type_application(path, arguments, span)?
            }
            tree::TypeKind::Unique(inner) => TypeKind::Unique(self.ty(inner)?.into()),
            tree::TypeKind::Array(size, row) => {
                TypeKind::Array(self.size(size.as_deref(), span)?, self.ty(row)?.into())
            }
            tree::TypeKind::Record(fields) => {
                TypeKind::Record(sorted(self.fields("field", fields, Self::ty)?))
            }
            tree::TypeKind::Sum(constructors) if constructors.len() > MAX_CONSTRUCTORS => {
                let message =
                    format!("a sum type may have at most {MAX_CONSTRUCTORS} constructors");
                return Err(Diagnostic::error(Class::Type, span, message).into());
            }
            tree::TypeKind::Sum(constructors) => {
                let payload = |resolver: &mut Self, parts: &Vec<_>| {
                    parts.iter().map(|ty| resolver.ty(ty)).collect()
                };
                TypeKind::Sum(sorted(self.fields("constructor", constructors, payload)?))
            }
            tree::TypeKind::Exists(names, body) => self.scoped(|resolver| -> Checked<_> {
                let sizes: Vec<Id> = names
                    .iter()
                    .map(|name| resolver.symbol(name, Role::Local))
                    .collect();
                resolver.bind_distinct("size", &sizes)?;
                Ok(TypeKind::Exists(sizes, resolver.ty(body)?.into()))
            })?,
            tree::TypeKind::Function(name, parameter, result) => {
                distinct_names(
                    "parameter",
                    name.iter()
                        .flat_map(|name| [name].into_iter().chain(named(result))),
                )?;
                let parameter = self.ty(parameter)?.into();
                let name = name.as_ref().map(|name| self.symbol(name, Role::Local));
                let result = self.scoped(|resolver| {
                    name.into_iter().for_each(|name| resolver.bind(name));
                    resolver.ty(result)
                })?;
                TypeKind::Function(name, parameter, result.into())
            }
        };
        Ok(Type { kind, span })
    }

    fn size(&mut self, syntax: Option<&tree::Expression>, span: Span) -> Checked<Size> {
        syntax.map_or(Ok(Size::Anonymous(span)), |size| {
            Ok(Size::Stated(self.expression(size)?.into()))
        })
    }

    fn type_application(
        &mut self,
        path: &[Identifier],
        given: &[tree::TypeArgument],
        span: Span,
    ) -> Checked<TypeKind> {
        let meaning = self.look_up("type", Space::Types, path)?;
        let parameters = if let Meaning::Type(id) = meaning {
            self.parameters_of(id).to_vec()
        } else {
            vec![]
        };
        let misapplied = |resolver: &Self, message: &str| {
            let symbols = &resolver.program.symbols;
            let parameters = spaced(&parameters, |parameter| {
                parameter.show(resolver.name(parameter.id()), symbols)
            });
            Diagnostic::error(Class::Type, span, message)
                .note(format!("it is declared as `{}{parameters}`", dotted(path)))
        };
        if parameters.len() != given.len() {
            let (name, count) = (dotted(path), counted(parameters.len(), "argument"));
            return Err(misapplied(
                self,
                &format!(
                    "the type `{name}` takes {count}, but is given {}",
                    given.len()
                ),
            )
            .into());
        }
        let argument = |pair| match pair {
            (&Parameter::Size(_), &tree::TypeArgument::Size(ref size, span)) => {
                self.size(size.as_ref(), span).map(TypeArgument::Size)
            }
            (Parameter::Type(_), tree::TypeArgument::Type(ty)) => {
                self.ty(ty).map(TypeArgument::Type)
            }
            (Parameter::Size(_), _) => {
                Err(misapplied(self, "a type is given where a size is expected").into())
            }
            (Parameter::Type(_), _) => {
                let error = misapplied(self, "a size is given where a type is expected");
                Err(error.hint("an array type needs parentheses here").into())
            }
        };
        let arguments = parameters
            .iter()
            .zip(given)
            .map(argument)
            .collect::<Checked<_>>()?;
        match meaning {
            Meaning::Scalar(scalar) => Ok(TypeKind::Scalar(scalar)),
            Meaning::Type(id) => Ok(TypeKind::Named(id, arguments)),
            _ => Err(Diagnostic::error(Class::Internal, span, "this is no type").into()),
        }
    }
}

/// The names of the parameters of a curried function type.
fn named(ty: &tree::Type) -> impl Iterator<Item = &Identifier> {
    fn arrow(ty: &tree::Type) -> Option<(Option<&Identifier>, &tree::Type)> {
        if let tree::TypeKind::Function(name, _, result) = &ty.kind {
            Some((name.as_ref(), result))
        } else {
            None
        }
    }
    std::iter::successors(arrow(ty), |(_, result)| arrow(result)).filter_map(|(name, _)| name)
}
