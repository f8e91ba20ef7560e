//! The values of names, and the calls that are under way.

use super::value::{Cut, Value};
use crate::{Atom, Dimension, FunctionId, Language, Name, Program, Target};
use arrc_values::{Failure, FailureKind};
use rustc_hash::FxHashMap;

pub type Values = Result<Vec<Value>, Failure>;

pub struct Walk<'a, L: Language> {
    pub program: &'a Program<L>,
    /// Those of the innermost call.
    pub values: FxHashMap<Name, Value>,
    /// What each accumulator's root stands for.
    pub targets: FxHashMap<Name, &'a Target<L>>,
    pub constants: FxHashMap<FunctionId, Vec<Value>>,
    pub depth: usize,
    /// How many more statements it may run, and elements it may build, if those are counted.
    pub fuel: Option<u64>,
}

impl<'a, L: Language> Walk<'a, L> {
    pub fn new(program: &'a Program<L>) -> Self {
        let (values, targets, constants) = Default::default();
        Self {
            program,
            values,
            targets,
            constants,
            depth: 0,
            fuel: None,
        }
    }

    pub fn spend(&mut self, operations: u64) -> Result<(), Failure> {
        let spent = || {
            Failure::new(
                FailureKind::Limit,
                "The evaluation takes too many operations.",
            )
        };
        if let Some(fuel) = &mut self.fuel {
            *fuel = fuel.checked_sub(operations).ok_or_else(spent)?;
        }
        Ok(())
    }

    /// The verifier has seen that the name is in scope.
    pub fn get(&self, atom: impl Into<Atom>) -> Value {
        match atom.into() {
            Atom::Constant(value) => Value::scalar(value),
            Atom::Name(name) => self.values[&name].clone(),
        }
    }

    pub fn all(&self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|atom| self.get(*atom)).collect()
    }

    pub fn integer(&self, atom: Atom) -> i128 {
        self.get(atom).get().integer().unwrap_or(0)
    }

    pub fn sizes(&self, atoms: &[Atom]) -> Vec<i64> {
        atoms
            .iter()
            .map(|atom| self.integer(*atom) as i64)
            .collect()
    }

    pub fn cuts(&self, slice: &[Dimension]) -> Vec<Cut> {
        let cut = |dimension: &Dimension| match *dimension {
            Dimension::At(index) => Cut::At(self.integer(index) as i64),
            Dimension::Range { start, count, step } => {
                Cut::Range([start, count, step].map(|own| self.integer(own) as i64))
            }
        };
        slice.iter().map(cut).collect()
    }

    /// A new array with the type of `name`.
    pub fn allocate(&self, name: Name) -> Result<Value, Failure> {
        let ty = self.program.names.ty(name);
        Value::zeros(ty.element(), &self.sizes(ty.shape()))
    }
}

/// An element is read now, since its array may change. A larger part stays a view.
pub fn read(part: Value) -> Value {
    if part.axes.is_empty() {
        Value::scalar(part.get())
    } else {
        part
    }
}
