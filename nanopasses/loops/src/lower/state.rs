//! What the lowering of a function knows: the value of each name, and how values cross into blocks.

use super::tables::{Side, Tables};
use crate::place::Nest;
use arrc_ir::query::{Aliases, Layouts, Scopes};
use arrc_ir::{
    Atom, Function, Language, Name, Names, Operator, Origin, PassError, Program, Statement, Target,
};
use arrc_plan::loops::{Argument, Builder, Home, Operand, Structure, Type, View};
use arrc_plan::{Check, CheckKind};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

#[derive(Clone, PartialEq)]
pub enum Value {
    Scalar(Operand),
    Array(View),
    /// Tokens and accumulators have no value at run time.
    Nothing,
}

/// Writes the host's part of a launch, and binds the statement's names.
pub trait Launcher<L: Language> {
    fn launch(&self, host: &mut Lowering<L>, statement: &Statement<L>);
}

/// The arrays that a target's updates go to.
#[derive(Clone)]
pub struct Bins<'a, L: Language> {
    pub target: &'a Target<L>,
    pub arrays: Vec<View>,
    /// The operator for each array, where the target's is that simple.
    pub primitives: Option<Vec<Operator>>,
}

pub struct Lowering<'a, L: Language> {
    pub code: Builder,
    pub names: &'a Names,
    /// The origin of the statement being lowered.
    pub origin: Origin,
    pub(super) program: &'a Program<L>,
    pub(super) function: &'a Function<L>,
    pub(super) scopes: &'a Scopes,
    pub(super) layouts: &'a Layouts,
    pub(super) aliases: OnceCell<Aliases>,
    pub(super) tables: &'a mut Tables,
    pub(super) nests: &'a FxHashMap<Name, (u32, &'a Nest)>,
    pub(super) launcher: Option<&'a dyn Launcher<L>>,
    /// Whether any function has a trace, which must run in order.
    pub(super) traces: bool,
    /// Whether copies within loops are written out, so that they are cheap to start and can run in lanes.
    pub(super) copies_by_loops: bool,
    pub(super) side: Side,
    pub(super) timing: super::tables::Timing,
    /// Whether a map may be split into tasks: not inside one, nor inside an operator.
    pub(super) may_split: bool,
    pub(super) values: FxHashMap<Name, Value>,
    /// Where an array that is yet to be made will have to end up, so that it can be made there.
    pub(super) destinations: FxHashMap<Name, View>,
    /// By the root of their accumulator.
    pub(super) bins: FxHashMap<Name, Bins<'a, L>>,
    pub(super) error: Option<PassError>,
}

impl<L: Language> Structure for Lowering<'_, L> {
    fn code(&mut self) -> &mut Builder {
        &mut self.code
    }
}

impl Value {
    pub fn argument(&self) -> Option<Argument> {
        match self {
            Self::Scalar(operand) => Some(Argument::Scalar(*operand)),
            Self::Array(view) => Some(Argument::Array(view.clone())),
            Self::Nothing => None,
        }
    }

    /// The operands that carry it across a block's edge. A dense array's strides follow from its shape.
    pub(super) fn parts(&self, dense: bool) -> Vec<Operand> {
        match self {
            Self::Scalar(operand) => vec![*operand],
            Self::Array(view) => view
                .parts()
                .take(if dense { 2 } else { usize::MAX })
                .collect(),
            Self::Nothing => Vec::new(),
        }
    }
}

impl<L: Language> Lowering<'_, L> {
    pub fn fault(&mut self, message: &str) {
        self.error
            .get_or_insert(PassError::internal(message).or_at(self.origin));
    }

    pub fn value(&mut self, atom: impl Into<Atom>) -> Value {
        match atom.into() {
            Atom::Constant(value) => Value::Scalar(value.into()),
            Atom::Name(name) => self.values.get(&name).cloned().unwrap_or(Value::Nothing),
        }
    }

    pub(super) fn values(&mut self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|atom| self.value(*atom)).collect()
    }

    pub(super) fn as_scalar(&mut self, value: &Value) -> Operand {
        if let Value::Scalar(operand) = value {
            return *operand;
        }
        self.fault("a scalar has no value");
        0.into()
    }

    pub(super) fn as_array(&mut self, value: &Value) -> View {
        if let Value::Array(view) = value {
            return view.clone();
        }
        self.fault("an array has no value");
        self.code
            .allocate(arrc_ir::ScalarType::Bool, &[], Home::Host)
    }

    pub fn scalar(&mut self, atom: impl Into<Atom>) -> Operand {
        let value = self.value(atom);
        self.as_scalar(&value)
    }

    pub fn scalars(&mut self, atoms: &[Atom]) -> Vec<Operand> {
        atoms.iter().map(|atom| self.scalar(*atom)).collect()
    }

    pub fn array(&mut self, name: Name) -> View {
        let value = self.value(name);
        self.as_array(&value)
    }

    pub fn shape(&mut self, name: Name) -> Vec<Operand> {
        self.scalars(self.names.shape(name))
    }

    pub fn bind(&mut self, name: Name, value: Value) {
        self.values.insert(name, value);
    }

    pub(super) fn bind_all(&mut self, names: &[Name], values: Vec<Value>) {
        self.values.extend(names.iter().copied().zip(values));
    }

    pub(super) fn home(&self) -> Home {
        if self.side == Side::Host {
            Home::Host
        } else {
            Home::Undecided
        }
    }

    /// The number of a check that fails with this message.
    pub fn add_check_at(&mut self, origin: Origin, kind: CheckKind, pieces: Vec<String>) -> u32 {
        self.tables.check(Check {
            kind,
            pieces,
            types: Vec::new(),
            locations: self.program.origins.chain(origin),
        })
    }

    /// The parts of values that are on their way to these names.
    pub(super) fn parts(&self, names: &[Name], values: &[Value]) -> Vec<Operand> {
        names
            .iter()
            .zip(values)
            .flat_map(|(name, value)| value.parts(self.layouts.is_dense(*name)))
            .collect()
    }

    pub(super) fn part_types(&self, name: Name, dense: bool) -> Vec<Type> {
        match self.names.ty(name) {
            arrc_ir::Type::Value { element, shape } if shape.is_empty() => {
                vec![Type::Scalar(*element)]
            }
            arrc_ir::Type::Value { element, shape } => {
                View::part_types(*element, if dense { 0 } else { shape.len() }).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The inverse of [`Self::parts`].
    pub(super) fn bind_parts(&mut self, names: &[Name], parts: &[Operand]) {
        let layouts = self.layouts;
        self.bind_parts_by(names, parts, |name| layouts.is_dense(name));
    }

    pub(super) fn bind_parts_by(
        &mut self,
        names: &[Name],
        mut parts: &[Operand],
        is_dense: impl Fn(Name) -> bool,
    ) {
        let mut arrays = Vec::new();
        for &name in names {
            match parts.split_off(..self.part_types(name, is_dense(name)).len()) {
                None => return self.fault("values do not fit their names"),
                Some([]) => {}
                Some([scalar]) => self.bind(name, Value::Scalar(*scalar)),
                Some(own) => arrays.push((name, own)),
            }
        }
        // The scalars come first, since they may be the arrays' sizes.
        for (name, own) in arrays {
            let shape = self.shape(name);
            let Some(view) = View::from_parts(own, &shape) else {
                return self.fault("an array has no buffer");
            };
            let view = if is_dense(name) {
                self.code.dense(view.buffer, view.offset, &shape)
            } else {
                view
            };
            self.bind(name, Value::Array(view));
        }
    }

    /// Runs `lower` with [`Self::may_split`] off.
    pub(super) fn unsplit<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.may_split, false);
        let lowered = lower(self);
        self.may_split = before;
        lowered
    }
}
