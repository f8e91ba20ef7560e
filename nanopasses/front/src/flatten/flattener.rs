//! The state of flattening: what each variable has become, and the core functions so far.

use super::value::{Flat, TAG, Value, ill_typed};
use crate::fields::try_map_fields;
use crate::first_order::{self as fo, Guarded, Operand, Variable};
use arrc_ir::{
    self as ir, Atom, Builder, Differentiable, FunctionId, Name, Origin, Scalar, ScalarType,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

pub type Source = fo::Block<Guarded>;
pub type Block = ir::Block<Differentiable>;
pub type Form = ir::Expression<Differentiable>;

/// The shapes with which a function is called. Its atoms are constants, or names that number the parameters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Shapes {
    pub parameters: Vec<ir::Type>,
    pub sizes: Vec<Atom>,
    pub leaves: Vec<Atom>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Recursive,
    Entry,
}

pub struct Flattener<'p> {
    pub program: &'p fo::Program<Guarded>,
    pub builder: Builder<'p, Differentiable>,
    /// By variable. A function that is flattened again overwrites its own.
    values: Vec<Option<Value>>,
    pub functions: Vec<ir::Function<Differentiable>>,
    /// The core functions in the order in which they were finished, so callees come first.
    pub finished: Vec<(FunctionId, Role)>,
    /// The core function for each way of calling a plain one, and its result in terms of its declared names.
    pub instances: FxHashMap<(fo::FunctionId, Shapes), (FunctionId, Value)>,
    /// The recursive functions whose bodies are being flattened.
    pub recursing: FxHashMap<fo::FunctionId, FunctionId>,
    /// What the calls of top-level constants give.
    pub constants: FxHashSet<Name>,
    /// The elements of arrays of constants.
    pub literals: FxHashMap<Name, Arc<[Scalar]>>,
    /// Sizes that cannot be negative, whichever checks are later dropped.
    pub natural: FxHashSet<Atom>,
    /// The names whose hints come from the source.
    named: FxHashSet<Name>,
}

impl<'p> Flattener<'p> {
    pub fn new(program: &'p fo::Program<Guarded>, names: &'p mut ir::Names) -> Self {
        let (builder, values) = (
            Builder::new(names, Origin::default()),
            vec![None; program.names.len()],
        );
        let (functions, finished, instances, recursing, constants, literals, natural, named) =
            Default::default();
        Self {
            program,
            builder,
            values,
            functions,
            finished,
            instances,
            recursing,
            constants,
            literals,
            natural,
            named,
        }
    }

    pub fn define(&mut self, variable: Variable, value: Value) {
        let plain = |name: &&str| {
            name.chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '\'')
        };
        if let Some(name) = self.program.names[variable.index()]
            .as_deref()
            .filter(plain)
        {
            for leaf in value
                .leaves()
                .into_iter()
                .filter_map(Atom::name)
                .filter(|leaf| self.named.insert(*leaf))
            {
                self.builder.names.set_hint(leaf, name.replace('\'', "_"));
            }
        }
        self.values[variable.index()] = Some(value);
    }

    pub fn value(&self, operand: &Operand) -> Flat<Value> {
        match operand {
            Operand::Constant(value) => Ok((*value).into()),
            Operand::Variable(variable) => self.values[variable.index()]
                .clone()
                .ok_or_else(|| ill_typed("in scope")),
            Operand::Record(fields) => {
                try_map_fields(fields, |part| self.value(part)).map(Value::record)
            }
            Operand::Field(record, name) => self.value(record)?.field(name).cloned(),
            Operand::Tag(sum) => self.value(sum)?.field(TAG).cloned(),
            Operand::Length(array, dimension) => self
                .extent(&self.value(array)?, *dimension)
                .map(Value::Leaf),
        }
    }

    pub fn values(&self, operands: &[Operand]) -> Flat<Vec<Value>> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    pub fn atom(&self, operand: &Operand) -> Flat<Atom> {
        self.value(operand)?.atom()
    }

    pub fn atoms(&self, operands: &[Operand]) -> Flat<Vec<Atom>> {
        operands.iter().map(|operand| self.atom(operand)).collect()
    }

    pub fn fresh(&mut self, hint: &str, ty: ir::Type) -> Name {
        self.builder.names.fresh(hint, ty)
    }

    /// New names with the types of a value's leaves.
    pub fn fresh_like(&mut self, hint: &str, value: &Value) -> Vec<Name> {
        self.builder
            .types_of(&value.leaves())
            .into_iter()
            .map(|ty| self.fresh(hint, ty))
            .collect()
    }

    pub fn shape(&self, atom: Atom) -> Vec<Atom> {
        atom.name()
            .map_or(vec![], |name| self.builder.names.shape(name).to_vec())
    }

    pub fn element(&self, atom: Atom) -> ScalarType {
        self.builder.names.element_of(atom)
    }

    /// The size of one dimension of an array.
    pub fn extent(&self, array: &Value, dimension: usize) -> Flat<Atom> {
        let shape = array
            .first_leaf()
            .and_then(Atom::name)
            .map(|leaf| self.builder.names.shape(leaf));
        shape
            .and_then(|shape| shape.get(dimension).copied())
            .ok_or_else(|| ill_typed("an array"))
    }

    /// The array under other names for its sizes.
    pub fn coerce(&mut self, value: Atom, shape: &[Atom]) -> Atom {
        let Some(array) = value
            .name()
            .filter(|array| self.builder.names.shape(*array) != shape)
        else {
            return value;
        };
        let (hint, ty) = (
            self.builder.names.hint(array).clone(),
            ir::Type::array(self.element(value), shape),
        );
        self.builder.bind(hint, ty, Form::Coerce(array)).into()
    }

    /// A value's leaves, with the shapes that those of `model` have after `skipped` dimensions.
    pub fn coerce_like(
        &mut self,
        value: &Value,
        model: &[Atom],
        skipped: usize,
    ) -> Flat<Vec<Atom>> {
        let coerce = |(leaf, model): (Atom, &Atom)| {
            Ok(self.coerce(
                leaf,
                self.shape(*model)
                    .get(skipped..)
                    .ok_or_else(|| ill_typed("of a high enough rank"))?,
            ))
        };
        value.leaves().into_iter().zip(model).map(coerce).collect()
    }

    /// Coerces a result of a finished block.
    pub fn coerce_result(&mut self, block: &mut Block, position: usize, shape: &[Atom]) {
        self.builder.enter();
        block.results[position] = self.coerce(block.results[position], shape);
        block
            .statements
            .extend(self.builder.leave(vec![], vec![]).statements);
    }
}
