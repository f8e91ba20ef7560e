//! The table that holds the types of variables.

use crate::types::{Atom, Name, Type};
use arrc_values::ScalarType;
use std::sync::Arc;

/// The type of every variable in a program, and a hint for printing it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    entries: Vec<(Arc<str>, Type)>,
}

impl Names {
    pub fn fresh(&mut self, hint: impl Into<Arc<str>>, ty: Type) -> Name {
        self.entries.push((hint.into(), ty));
        Name(self.entries.len() as u32 - 1)
    }

    /// A new variable with the hint and type of `name`.
    pub fn fresh_like(&mut self, name: Name) -> Name {
        self.fresh(self.hint(name).clone(), self.ty(name).clone())
    }

    pub fn hint(&self, name: Name) -> &Arc<str> {
        &self.entries[name.index()].0
    }

    pub fn set_hint(&mut self, name: Name, hint: impl Into<Arc<str>>) {
        self.entries[name.index()].0 = hint.into();
    }

    pub fn ty(&self, name: Name) -> &Type {
        &self.entries[name.index()].1
    }

    pub fn ty_mut(&mut self, name: Name) -> &mut Type {
        &mut self.entries[name.index()].1
    }

    pub fn shape(&self, name: Name) -> &[Atom] {
        self.ty(name).shape()
    }

    pub fn type_of(&self, atom: Atom) -> Type {
        match atom {
            Atom::Name(name) => self.ty(name).clone(),
            Atom::Constant(value) => Type::scalar(value.ty()),
        }
    }

    pub fn element_of(&self, atom: Atom) -> ScalarType {
        match atom {
            Atom::Name(name) => self.ty(name).element(),
            Atom::Constant(value) => value.ty(),
        }
    }

    /// One more than the largest index of a name, for tables indexed by names.
    pub fn count(&self) -> usize {
        self.entries.len()
    }
}
