//! Inference variables: a union-find forest, with what is known of each class at its root.

use crate::symbols::{Lifting, Name};
use crate::typed::Skeleton;
use arrc_syntax::Span;
use arrc_values::ScalarType;
use ena::unify::{InPlaceUnificationTable, NoError, UnifyKey, UnifyValue};
use std::rc::Rc;

/// A type while it is inferred.
pub type Type = Skeleton<Variable>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(u32);

#[derive(Clone, Debug)]
pub enum Knowledge {
    /// It is never a variable.
    Solved(Type),
    Unsolved(Bounds),
}

/// What an unsolved variable may become.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub form: Form,
    /// The most that the type may hide.
    pub lifting: Lifting,
    pub comparable: bool,
    /// It may mention the type parameters of this many functions around it.
    pub level: u32,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Any,
    OneOf(Scalars),
    /// A record with at least these fields.
    Fields(Rc<Vec<(Name, Type)>>),
    /// A sum with at least these constructors.
    Constructors(Rc<Vec<(Name, Type)>>),
}

impl Form {
    pub fn known(&self) -> &[(Name, Type)] {
        if let Self::Fields(known) | Self::Constructors(known) = self {
            known
        } else {
            &[]
        }
    }
}

/// A set of scalar types, for overloading.
#[derive(Clone, Copy, Debug)]
pub struct Scalars(u16);

impl Scalars {
    pub fn such_that(test: impl Fn(ScalarType) -> bool) -> Self {
        Self(
            ScalarType::ALL
                .into_iter()
                .filter(|ty| test(*ty))
                .map(|ty| 1 << ty as u16)
                .sum(),
        )
    }

    pub fn contains(self, ty: ScalarType) -> bool {
        self.0 & 1 << ty as u16 != 0
    }

    /// The types in both, if there are any.
    pub fn and(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|both| both.0 != 0)
    }

    /// The type that an undecided choice takes.
    pub fn default_type(self) -> Option<ScalarType> {
        [ScalarType::I32, ScalarType::F64]
            .into_iter()
            .chain(ScalarType::ALL)
            .find(|ty| self.contains(*ty))
    }

    pub fn describe(self) -> &'static str {
        use ScalarType::{Bool, F32, I32, U32};
        match [Bool, I32, U32, F32].map(|ty| self.contains(ty)) {
            [true, _, _, true] => "scalar",
            [true, ..] => "integer or bool",
            [_, true, true, true] => "number",
            [_, true, true, false] => "integer",
            [_, true, ..] => "signed integer",
            _ => "float",
        }
    }
}

impl UnifyKey for Variable {
    type Value = Knowledge;

    fn index(&self) -> u32 {
        self.0
    }

    fn from_index(index: u32) -> Self {
        Self(index)
    }

    fn tag() -> &'static str {
        "type variable"
    }
}

/// Combining knowledge may solve other variables, which the table cannot do. So it is told the outcome.
impl UnifyValue for Knowledge {
    type Error = NoError;

    fn unify_values(_: &Self, later: &Self) -> Result<Self, NoError> {
        Ok(later.clone())
    }
}

#[derive(Default)]
pub struct Variables(InPlaceUnificationTable<Variable>);

impl Variables {
    pub fn add(&mut self, bounds: Bounds) -> Type {
        Type::Variable(self.0.new_key(Knowledge::Unsolved(bounds)))
    }

    pub fn all(&self) -> impl Iterator<Item = Variable> + use<> {
        (0..self.0.len() as u32).map(Variable)
    }

    pub fn bounds(&mut self, variable: Variable) -> Option<Bounds> {
        if let Knowledge::Unsolved(bounds) = self.0.probe_value(variable) {
            Some(bounds)
        } else {
            None
        }
    }

    /// Changes the bounds of a variable, unless it is solved.
    pub fn narrow(&mut self, variable: Variable, change: impl FnOnce(&mut Bounds)) {
        if let Some(mut bounds) = self.bounds(variable) {
            change(&mut bounds);
            self.0.union_value(variable, Knowledge::Unsolved(bounds));
        }
    }

    pub fn solve(&mut self, variable: Variable, ty: Type) {
        self.0.union_value(variable, Knowledge::Solved(ty));
    }

    pub fn merge(&mut self, left: Variable, right: Variable, bounds: Bounds) {
        self.0.union(left, right);
        self.0.union_value(left, Knowledge::Unsolved(bounds));
    }

    /// The type with its outermost form known, or else the variable that stands for its class.
    pub fn head(&mut self, ty: &Type) -> Type {
        let Type::Variable(variable) = ty else {
            return ty.clone();
        };
        match self.0.probe_value(*variable) {
            Knowledge::Solved(solution) => solution,
            Knowledge::Unsolved(_) => Type::Variable(self.0.find(*variable)),
        }
    }

    /// The type with all solutions filled in, and with what is given for each variable that has none.
    pub fn resolve<V: Copy>(
        &mut self,
        ty: &Type,
        unsolved: &impl Fn(Variable) -> Skeleton<V>,
    ) -> Skeleton<V> {
        let mut variable = |variable| match self.head(&Type::Variable(variable)) {
            Type::Variable(root) => unsolved(root),
            solution => self.resolve(&solution, unsolved),
        };
        ty.rebuild(&mut variable, &Skeleton::Named)
    }

    /// Visits the head of every part of a type, even through what is known of its unsolved variables.
    pub fn walk(&mut self, ty: &Type, visit: &mut impl FnMut(&Type)) {
        let ty = self.head(ty);
        visit(&ty);
        match &ty {
            Type::Variable(variable) => {
                let bounds = self.bounds(*variable);
                bounds
                    .iter()
                    .flat_map(|bounds| bounds.form.known())
                    .for_each(|part| self.walk(&part.1, visit));
            }
            known => known.parts().for_each(|part| self.walk(part, visit)),
        }
    }
}
