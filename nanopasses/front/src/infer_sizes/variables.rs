//! Inference variables, and their solutions.
//!
//! A *placeholder* stands for a type whose skeleton is known, but none of whose sizes are. It waits for a whole
//! type, which may have existential sizes or asterisks. Only a rule that must look inside expands it, into its
//! outermost form with variables for the parts.

use crate::sized::{Child, Expression, Function, Kind, Pattern, PatternKind};
use crate::symbols::Id;
use crate::typed::Skeleton;
use crate::types::{Fold, Part, Size, Type};
use arrc_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Clone, Debug)]
pub struct Placeholder {
    pub solution: Option<Type>,
    pub skeleton: Skeleton,
    /// It may not have existential sizes.
    pub regular: bool,
    pub level: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SizeVariable {
    pub solution: Option<Size>,
    pub level: u32,
    pub kind: SizeKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SizeKind {
    Ordinary,
    /// An anonymous size that the parameters of the definition state.
    Stated,
    /// It stands for an existential size, so it may be solved by a name that a function type binds.
    Existential,
    /// Only a branch has looked at the type that it is in.
    Unexamined,
}

#[derive(Default)]
pub struct Variables {
    pub types: Vec<Placeholder>,
    pub sizes: Vec<SizeVariable>,
    /// The unknown sizes that are one of several, and may yet turn out to be known. See [`choices`](super::choices).
    pub choices: IndexMap<Id, Vec<Size>, FxBuildHasher>,
    pub decided: FxHashMap<Id, Size>,
    /// Each size that an update gives a field, and the one that the field had before.
    pub replaced: Vec<[Size; 2]>,
}

/// The unsolved variables in a type. Some may repeat.
#[derive(Default)]
pub struct Unsolved {
    pub types: Vec<usize>,
    pub sizes: Vec<usize>,
}

impl Unsolved {
    /// `part` has no solved variables.
    pub fn of(part: Part) -> Self {
        let mut unsolved = Self::default();
        part.walk(&mut |part| match part {
            Part::Type(Type::Variable(index)) => unsolved.types.push(*index),
            Part::Size(Size::Variable(index)) => unsolved.sizes.push(*index),
            _ => {}
        });
        unsolved
    }
}

impl Variables {
    /// Follows solutions until the outermost form is known, or is an unsolved placeholder.
    pub fn head<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Variable(index) = ty
            && let Some(solution) = &self.types[*index].solution
        {
            ty = solution;
        }
        ty
    }

    fn size_head<'a>(&'a self, size: &'a Size) -> &'a Size {
        let solution = |size: &&'a Size| match size {
            Size::Variable(index) => self.sizes[*index].solution.as_ref(),
            Size::Name(id) => self.decided.get(id),
            _ => None,
        };
        std::iter::successors(Some(size), solution)
            .last()
            .unwrap_or(size)
    }

    pub fn resolve(&self, ty: &Type) -> Type {
        { self }.ty(ty)
    }

    pub fn resolve_size(&self, size: &Size) -> Size {
        { self }.size(size)
    }

    pub fn unsolved(&self, ty: &Type) -> Unsolved {
        Unsolved::of(Part::Type(&self.resolve(ty)))
    }

    /// Keeps variables from mentioning, or being generalised at, anything deeper than `level`.
    pub fn lower_levels(&mut self, Unsolved { types, sizes }: &Unsolved, level: u32) {
        types
            .iter()
            .for_each(|&index| self.types[index].level = self.types[index].level.min(level));
        sizes
            .iter()
            .for_each(|&index| self.sizes[index].level = self.sizes[index].level.min(level));
    }

    pub fn resolve_function(&self, function: &mut Function) {
        function.scheme.body = self.resolve(&function.scheme.body);
        function
            .parameters
            .iter_mut()
            .for_each(|parameter| self.resolve_pattern(parameter));
        self.resolve_expression(&mut function.body);
    }

    fn resolve_pattern(&self, pattern: &mut Pattern) {
        pattern.ty = self.resolve(&pattern.ty);
        match &mut pattern.kind {
            PatternKind::Record(fields) => fields
                .iter_mut()
                .for_each(|field| self.resolve_pattern(&mut field.1)),
            PatternKind::Constructor(_, payload) => payload
                .iter_mut()
                .for_each(|part| self.resolve_pattern(part)),
            _ => {}
        }
    }

    fn resolve_expression(&self, expression: &mut Expression) {
        expression.ty = self.resolve(&expression.ty);
        let arguments = match &mut expression.kind {
            Kind::Apply { arguments, .. } => &mut arguments[..],
            Kind::Section(_, operand) => std::slice::from_mut(&mut **operand),
            _ => &mut [],
        };
        for size in arguments
            .iter_mut()
            .filter_map(|argument| argument.size.as_mut())
        {
            *size = self.resolve_size(size);
        }
        expression.children_mut(&mut |child| match child {
            Child::Expression(inner) => self.resolve_expression(inner),
            Child::Pattern(pattern) => self.resolve_pattern(pattern),
            Child::Function(function) => self.resolve_function(function),
        });
    }
}

impl Fold for &Variables {
    fn ty(&mut self, ty: &Type) -> Type {
        let variables = *self;
        variables.head(ty).fold_parts(self)
    }

    fn size(&mut self, size: &Size) -> Size {
        let variables = *self;
        variables.size_head(size).fold_parts(self)
    }
}
