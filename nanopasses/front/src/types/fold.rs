//! The two traversals of types: one that visits every part, and one that rebuilds them.

use super::tree::*;
use crate::fields::{Fields, map_fields};
use crate::symbols::{Id, Name};
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Type(&'a Type),
    Size(&'a Size),
}

impl<'a> Part<'a> {
    /// Visits this part and everything in it, outermost first.
    pub fn walk(self, visit: &mut impl FnMut(Part<'a>)) {
        visit(self);
        match self {
            Part::Type(Type::Array(size, row)) => {
                Part::Size(size).walk(visit);
                row.walk(visit);
            }
            Part::Type(Type::Record(fields) | Type::Sum(fields)) => {
                fields.iter().for_each(|field| field.1.walk(visit))
            }
            Part::Type(Type::Function(arrow)) => {
                arrow.parameter.walk(visit);
                arrow.result.walk(visit);
            }
            Part::Type(Type::Named(_, arguments)) => {
                arguments.iter().for_each(|argument| match argument {
                    Argument::Size(size) => Part::Size(size).walk(visit),
                    Argument::Type(ty) => ty.walk(visit),
                })
            }
            Part::Type(Type::Exists(_, body)) => body.walk(visit),
            Part::Size(Size::Term(term)) => term
                .1
                .iter()
                .for_each(|operand| Part::Size(operand).walk(visit)),
            _ => {}
        }
    }

    /// The variables that sizes mention, without those that the part itself binds. Some may repeat.
    pub fn free_names(self) -> Vec<Id> {
        let (mut free, mut bound) = (vec![], vec![]);
        self.walk(&mut |part| match part {
            Part::Type(Type::Function(arrow)) => bound.extend(arrow.name),
            Part::Type(Type::Exists(sizes, _)) => bound.extend(sizes.iter()),
            Part::Size(Size::Name(id)) if !bound.contains(id) => free.push(*id),
            _ => {}
        });
        free
    }
}

/// Rebuilds types. An implementation lists the cases that it changes, and folds the parts of the others.
pub trait Fold: Sized {
    fn ty(&mut self, ty: &Type) -> Type {
        ty.fold_parts(self)
    }

    fn size(&mut self, size: &Size) -> Size {
        size.fold_parts(self)
    }
}

impl Type {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Part<'a>)) {
        Part::Type(self).walk(visit);
    }

    pub fn free_names(&self) -> Vec<Id> {
        Part::Type(self).free_names()
    }

    pub fn fold_parts(&self, folder: &mut impl Fold) -> Type {
        let mut fields = |fields: &Fields<Type>| map_fields(fields, |ty| folder.ty(ty));
        match self {
            Self::Scalar(_) | Self::Variable(_) => self.clone(),
            Self::Record(parts) => Self::Record(fields(parts)),
            Self::Sum(parts) => Self::Sum(fields(parts)),
            Self::Array(size, row) => Self::array(folder.size(size), folder.ty(row)),
            Self::Function(arrow) => {
                let (parameter, result) = (folder.ty(&arrow.parameter), folder.ty(&arrow.result));
                Self::Function(
                    Arrow {
                        parameter,
                        result,
                        unique: arrow.unique.clone(),
                        ..**arrow
                    }
                    .into(),
                )
            }
            Self::Named(_, arguments) if arguments.is_empty() => self.clone(),
            Self::Named(id, arguments) => Self::Named(*id, fold_arguments(arguments, folder)),
            Self::Exists(sizes, body) => Self::Exists(sizes.clone(), folder.ty(body).into()),
        }
    }

    pub fn replace(&self, name: Id, size: Size) -> Type {
        Substitution::of_sizes([(name, size)]).apply(self)
    }

    /// Replaces the existential sizes of a value's type by what `fresh` gives for each.
    pub fn open(&self, fresh: &mut impl FnMut(Id) -> Size) -> Type {
        match self {
            Self::Record(parts) => Self::Record(map_fields(parts, |part| part.open(fresh))),
            Self::Sum(parts) => Self::Sum(map_fields(parts, |part| part.open(fresh))),
            Self::Exists(sizes, body) => {
                Substitution::of_sizes(sizes.iter().map(|id| (*id, fresh(*id))))
                    .apply(body)
                    .open(fresh)
            }
            other => other.clone(),
        }
    }

    /// Changes each whole size.
    pub fn map_sizes(&self, change: impl FnMut(&Size) -> Size) -> Type {
        struct Sizes<F>(F);
        impl<F: FnMut(&Size) -> Size> Fold for Sizes<F> {
            fn size(&mut self, size: &Size) -> Size {
                self.0(size)
            }
        }
        Sizes(change).ty(self)
    }
}

/// Rebuilds `left` with `choose` of each pair of sizes at the same place in two types of one skeleton.
pub fn zip_sizes(left: &Type, right: &Type, choose: &mut impl FnMut(&Size, &Size) -> Size) -> Type {
    let mut fields = |left: &[(Name, Type)], right: &[(Name, Type)]| {
        left.iter()
            .zip(right)
            .map(|(left, right)| (left.0.clone(), zip_sizes(&left.1, &right.1, choose)))
            .collect()
    };
    match (left, right) {
        (Type::Record(left), Type::Record(right)) => Type::Record(fields(left, right)),
        (Type::Sum(left), Type::Sum(right)) => Type::Sum(fields(left, right)),
        (Type::Array(left_size, left), Type::Array(right_size, right)) => Type::array(
            choose(left_size, right_size),
            zip_sizes(left, right, choose),
        ),
        (Type::Named(id, left), Type::Named(_, right)) => {
            let argument = |pair: (&Argument, &Argument)| match pair {
                (Argument::Size(left), Argument::Size(right)) => {
                    Argument::Size(choose(left, right))
                }
                (Argument::Type(left), Argument::Type(right)) => {
                    Argument::Type(zip_sizes(left, right, choose))
                }
                (left, _) => left.clone(),
            };
            Type::Named(*id, left.iter().zip(right.iter()).map(argument).collect())
        }
        _ => left.clone(),
    }
}

fn fold_arguments(arguments: &[Argument], folder: &mut impl Fold) -> Rc<[Argument]> {
    let fold = |argument: &Argument| match argument {
        Argument::Size(size) => Argument::Size(folder.size(size)),
        Argument::Type(ty) => Argument::Type(folder.ty(ty)),
    };
    arguments.iter().map(fold).collect()
}

impl Size {
    pub fn free_names(&self) -> Vec<Id> {
        Part::Size(self).free_names()
    }

    pub fn fold_parts(&self, folder: &mut impl Fold) -> Size {
        let Self::Term(term) = self else {
            return self.clone();
        };
        let form = match &term.0 {
            Form::Instance(id, Aside(ty)) => Form::Instance(*id, Aside(folder.ty(ty))),
            Form::Literal(bits, Aside((literal, ty))) => match (literal.number, folder.ty(ty)) {
                (arrc_syntax::tree::Number::Integer(value), Type::Scalar(ScalarType::I64)) => {
                    return Self::Constant(value as i64);
                }
                (_, ty) => Form::Literal(*bits, Aside((*literal, ty))),
            },
            other => other.clone(),
        };
        Self::term(
            form,
            term.1.iter().map(|operand| folder.size(operand)).collect(),
        )
    }

    /// Replaces the outermost subterms for which `change` has an answer.
    pub fn rewrite(&self, change: &mut impl FnMut(&Size) -> Option<Size>) -> Size {
        change(self).unwrap_or_else(|| match self {
            Self::Term(term) => Self::term(
                term.0.clone(),
                term.1.iter().map(|part| part.rewrite(change)).collect(),
            ),
            _ => self.clone(),
        })
    }
}

/// Replaces names by sizes, and type parameters by types.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    pub sizes: FxHashMap<Id, Size>,
    pub types: FxHashMap<Id, Type>,
}

impl Substitution {
    pub fn of_sizes(pairs: impl IntoIterator<Item = (Id, Size)>) -> Self {
        Self {
            sizes: pairs.into_iter().collect(),
            types: Default::default(),
        }
    }

    pub fn apply(&self, ty: &Type) -> Type {
        { self }.ty(ty)
    }

    pub fn of_arguments(scheme: &Scheme, arguments: &[Argument]) -> Self {
        let mut substitution = Self::default();
        for (parameter, argument) in scheme.parameters.iter().zip(arguments) {
            match argument.clone() {
                Argument::Size(size) => drop(substitution.sizes.insert(parameter.id(), size)),
                Argument::Type(ty) => drop(substitution.types.insert(parameter.id(), ty)),
            }
        }
        substitution
    }
}

impl Scheme {
    pub fn apply(&self, arguments: &[Argument]) -> Type {
        if arguments.is_empty() {
            self.body.clone()
        } else {
            Substitution::of_arguments(self, arguments).apply(&self.body)
        }
    }
}

impl Fold for &Substitution {
    fn ty(&mut self, ty: &Type) -> Type {
        match ty {
            Type::Named(id, _) if let Some(argument) = self.types.get(id) => argument.clone(),
            _ => ty.fold_parts(self),
        }
    }

    fn size(&mut self, size: &Size) -> Size {
        match size {
            Size::Name(id) => self.sizes.get(id).unwrap_or(size).clone(),
            _ => size.fold_parts(self),
        }
    }
}
