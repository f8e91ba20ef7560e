//! Source types as first-order ones, with type parameters and abstract types looked through.

use super::specialiser::{Meaning, Specialiser};
use super::value::{FrameId, Written, ill_typed};
use crate::first_order::{self as fo, Extent};
use crate::symbols::Id;
use crate::types::{Size, Type};
use arrc_ir::ScalarType;

/// The existential sizes around a part of a type, each with a number for the quantifier that binds it.
#[derive(Default)]
struct Hiding {
    binders: Vec<(Id, usize)>,
    quantifiers: usize,
    /// The hidden sizes so far. One that stands for no size of the source is equal to no other.
    sizes: Vec<Option<(Size, usize)>>,
    /// The sizes that are not hidden, in the order of their extents.
    pending: Vec<(Size, FrameId)>,
}

impl Hiding {
    fn extent(&mut self, size: &Size, frame: FrameId) -> Extent {
        let names = if self.binders.is_empty() {
            vec![]
        } else {
            size.free_names()
        };
        let Some(&(_, quantifier)) = self
            .binders
            .iter()
            .rev()
            .find(|binder| names.contains(&binder.0))
        else {
            self.pending.push((size.clone(), frame));
            return Extent::Unstated;
        };
        let size = Some((size.clone(), quantifier));
        self.sizes
            .iter()
            .position(|known| *known == size)
            .map_or_else(|| self.hide(size), Extent::Hidden)
    }

    fn hide(&mut self, size: Option<(Size, usize)>) -> Extent {
        self.sizes.push(size);
        Extent::Hidden(self.sizes.len() - 1)
    }
}

impl Specialiser<'_> {
    /// What an abstract type stands for.
    pub fn representation(&self, ty: &Type) -> Option<Type> {
        let Type::Named(id, arguments) = ty else {
            return None;
        };
        self.program
            .representations
            .get(id)
            .map(|scheme| scheme.apply(arguments))
    }

    /// What an abstract type or a type parameter stands for, in the terms of some frame.
    pub fn look_through(&self, ty: &Type, frame: FrameId) -> Option<(Type, FrameId)> {
        let Type::Named(id, _) = ty else { return None };
        match (self.representation(ty), self.meaning(*id, frame)) {
            (Some(inner), _) => Some((inner, frame)),
            (_, Some(Meaning::Type(inner, caller))) => Some((inner.clone(), *caller)),
            _ => None,
        }
    }

    /// The type without evaluating any size, unless it has a function in it.
    pub fn outline(&self, ty: &Type, frame: FrameId) -> Option<fo::Type> {
        self.lay_out(ty, frame, &mut Hiding::default())
    }

    /// As [`Self::outline`], if a first-order function can take and give such values.
    pub fn passable(&self, ty: &Type, frame: FrameId) -> Option<fo::Type> {
        self.outline(ty, frame)
            .filter(|outline| !outline.has(&|part| *part == fo::Type::Accumulator))
    }

    pub fn scalar_type(&self, ty: &Type, frame: FrameId) -> Written<ScalarType> {
        if let Some(fo::Type::Scalar(scalar)) = self.outline(ty, frame) {
            Ok(scalar)
        } else {
            Err(ill_typed("a scalar"))
        }
    }

    /// The type with all the sizes that can be computed here.
    pub fn concrete(&mut self, ty: &Type, frame: FrameId) -> Written<fo::Type> {
        let mut hiding = Hiding::default();
        let outline = self
            .lay_out(ty, frame, &mut hiding)
            .ok_or_else(|| ill_typed("free of functions"))?;
        if hiding.pending.is_empty() {
            return Ok(outline);
        }
        let sizes = hiding
            .pending
            .iter()
            .map(|(size, frame)| self.size(size, *frame));
        let mut sizes = sizes.collect::<Written<Vec<_>>>()?.into_iter();
        Ok(outline.map_extents(&mut |extent| match extent {
            Extent::Unstated => sizes
                .next()
                .flatten()
                .map_or(Extent::Unstated, Extent::Known),
            other => other.clone(),
        }))
    }

    fn lay_out(&self, ty: &Type, frame: FrameId, hiding: &mut Hiding) -> Option<fo::Type> {
        let mut fields = || {
            ty.fields()
                .iter()
                .map(|(name, ty)| Some((name.clone(), self.lay_out(ty, frame, hiding)?)))
                .collect::<Option<_>>()
        };
        Some(match ty {
            Type::Scalar(element) => fo::Type::Scalar(*element),
            Type::Record(_) => fo::Type::Record(fields()?),
            Type::Sum(_) => fo::Type::Sum(fields()?),
            Type::Array(size, row) => fo::Type::Array(
                hiding.extent(size, frame),
                self.lay_out(row, frame, hiding)?.into(),
            ),
            Type::Function(_) | Type::Variable(_) => return None,
            Type::Exists(sizes, body) => {
                hiding.quantifiers += 1;
                hiding
                    .binders
                    .extend(sizes.iter().map(|size| (*size, hiding.quantifiers)));
                let outline = self.lay_out(body, frame, hiding);
                hiding.binders.truncate(hiding.binders.len() - sizes.len());
                outline?
            }
            Type::Named(..) if let Some((inner, frame)) = self.look_through(ty, frame) => {
                self.lay_out(&inner, frame, hiding)?
            }
            Type::Named(id, _)
                if let Some(Meaning::Concrete(argument)) = self.meaning(*id, frame) =>
            {
                argument.map_extents(&mut |extent| {
                    if let Extent::Known(_) = extent {
                        extent.clone()
                    } else {
                        hiding.hide(None)
                    }
                })
            }
            // Only `acc` has neither a representation nor a meaning, unless no value has the type.
            Type::Named(_, arguments) if arguments.is_empty() => fo::Type::Record([].into()),
            Type::Named(..) => fo::Type::Accumulator,
        })
    }
}
