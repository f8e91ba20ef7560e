//! A type as the flat arrays that hold its values.

use super::flattener::{Block, Flattener, Form};
use super::value::{Flat, TAG, Value};
use crate::fields::map_fields;
use crate::first_order::{Extent, Filling, Type};
use crate::symbols::Name as Field;
use arrc_ir::query::Scopes;
use arrc_ir::{self as ir, Atom, Name, Operator, PassError, Scalar, ScalarType};
use arrc_values::ValueType;

/// One of the flat arrays of a type.
pub struct Leaf<'t> {
    pub element: ScalarType,
    pub shape: Vec<Size<'t>>,
}

#[derive(Clone, Copy)]
pub struct Size<'t> {
    pub extent: &'t Extent,
    /// It is in a payload, which may be absent because this size would be negative.
    in_payload: bool,
}

pub fn leaves(ty: &Type) -> Vec<Leaf<'_>> {
    fn gather<'t>(ty: &'t Type, outer: &[Size<'t>], in_payload: bool, leaves: &mut Vec<Leaf<'t>>) {
        let mut leaf = |element| {
            leaves.push(Leaf {
                element,
                shape: outer.to_vec(),
            })
        };
        match ty {
            Type::Scalar(element) => leaf(*element),
            Type::Array(extent, row) => gather(
                row,
                &[outer, &[Size { extent, in_payload }]].concat(),
                in_payload,
                leaves,
            ),
            Type::Record(fields) if !fields.is_empty() => fields
                .iter()
                .for_each(|field| gather(&field.1, outer, in_payload, leaves)),
            Type::Record(_) | Type::Accumulator => leaf(ScalarType::Bool),
            Type::Sum(constructors) => {
                leaf(ValueType::TAG);
                let parts = constructors
                    .iter()
                    .flat_map(|constructor| constructor.1.fields());
                parts.for_each(|part| gather(&part.1, outer, true, leaves));
            }
        }
    }
    let mut all = vec![];
    gather(ty, &[], false, &mut all);
    all
}

/// The value of a type that has these leaves.
pub fn assemble(ty: &Type, leaves: Vec<Atom>) -> Value {
    fn tree(ty: &Type) -> Value {
        match ty {
            Type::Scalar(_) | Type::Accumulator => false.into(),
            Type::Array(_, row) => tree(row),
            Type::Record(fields) => Value::record(map_fields(fields, tree)),
            Type::Sum(constructors) => {
                let payloads: Vec<_> = map_fields(constructors, |payload| {
                    Value::Record(map_fields(payload.fields(), tree))
                });
                Value::Record(
                    [(TAG.into(), false.into())]
                        .into_iter()
                        .chain(payloads)
                        .collect(),
                )
            }
        }
    }
    tree(ty).with_leaves(leaves)
}

impl Flattener<'_> {
    /// The size, if the type states it.
    pub fn stated(&mut self, size: Size) -> Flat<Option<Atom>> {
        let Extent::Known(operand) = size.extent else {
            return Ok(None);
        };
        let atom = self.atom(operand)?;
        let clamp = size.in_payload && !self.natural.contains(&atom);
        Ok(Some(if clamp {
            self.builder.scalar(Operator::Max, &[atom, 0.into()])
        } else {
            atom
        }))
    }

    fn blank_like(&mut self, leaf: &Leaf, filling: Filling) -> Flat<Atom> {
        let shape = leaf
            .shape
            .iter()
            .map(|size| Ok(self.stated(*size)?.unwrap_or(0.into())))
            .collect::<Flat<Vec<_>>>()?;
        Ok(self.blank_leaf(leaf.element, &shape, filling))
    }

    pub fn blank(&mut self, ty: &Type, filling: Filling) -> Flat<Value> {
        let leaves = leaves(ty)
            .into_iter()
            .map(|leaf| self.blank_like(&leaf, filling));
        Ok(assemble(ty, leaves.collect::<Flat<_>>()?))
    }

    pub fn blank_leaf(&mut self, element: ScalarType, shape: &[Atom], filling: Filling) -> Atom {
        let zero = Scalar::zero(element).into();
        match (shape, filling) {
            ([], _) => zero,
            (_, Filling::Zeros) => self.builder.replicate(shape, zero).into(),
            (_, Filling::Unspecified) => self
                .builder
                .bind("blank", ir::Type::array(element, shape), Form::Blank)
                .into(),
        }
    }

    pub fn construct(&mut self, ty: &Type, constructor: &Field, payload: &[Value]) -> Flat<Value> {
        let (mut tag, mut flat) = (0, vec![]);
        for (position, (name, parts)) in ty.fields().iter().enumerate() {
            if name == constructor {
                tag = position;
                flat.extend(payload.iter().flat_map(Value::leaves));
                continue;
            }
            for mut leaf in parts.fields().iter().flat_map(|part| leaves(&part.1)) {
                leaf.shape
                    .iter_mut()
                    .for_each(|size| size.in_payload = true);
                flat.push(self.blank_like(&leaf, Filling::Zeros)?);
            }
        }
        flat.insert(0, Scalar::from_bits(ValueType::TAG, tag as u64).into());
        Ok(assemble(ty, flat))
    }

    /// Gives a value the sizes that the type states.
    pub fn conform(&mut self, value: &Value, ty: &Type) -> Flat<Value> {
        let conform = |(atom, leaf): (Atom, Leaf)| {
            let sizes = leaf
                .shape
                .into_iter()
                .zip(self.shape(atom))
                .map(|(size, own)| Ok(self.stated(size)?.unwrap_or(own)));
            let shape = sizes.collect::<Flat<Vec<_>>>()?;
            Ok(self.coerce(atom, &shape))
        };
        Ok(value.with_leaves(
            value
                .leaves()
                .into_iter()
                .zip(leaves(ty))
                .map(conform)
                .collect::<Flat<Vec<_>>>()?,
        ))
    }

    /// Ends a block whose results' sizes must be bound outside it, as a map's are. Those that the block computes for
    /// itself are replaced by the ones that the type states.
    pub fn leave_regular(
        &mut self,
        parameters: Vec<Name>,
        result: &Value,
        ty: &Type,
    ) -> Flat<Block> {
        let (mut block, mut scopes) = (self.builder.leave(parameters, result.leaves()), None);
        for (position, leaf) in leaves(ty).into_iter().enumerate().take(block.results.len()) {
            let mut shape = self.shape(block.results[position]);
            for (own, size) in shape.iter_mut().zip(leaf.shape) {
                let agrees =
                    matches!(size.extent, Extent::Known(stated) if self.atom(stated)? == *own);
                if !agrees
                    && scopes
                        .get_or_insert_with(|| Scopes::of(self.builder.names, &block))
                        .binds(*own)
                {
                    let message =
                        "the size of this function's result cannot be computed before it is called";
                    *own = self
                        .stated(size)?
                        .ok_or_else(|| PassError::unsupported(message))?;
                }
            }
            self.coerce_result(&mut block, position, &shape);
        }
        Ok(block)
    }

    /// Each leaf after its sizes.
    pub fn with_sizes(&self, value: &Value) -> Vec<Atom> {
        value
            .leaves()
            .into_iter()
            .flat_map(|leaf| self.shape(leaf).into_iter().chain([leaf]))
            .collect()
    }

    /// A value of the type, in new names: each leaf after a name for each of its sizes.
    pub fn receive(&mut self, ty: &Type, names: &mut Vec<Name>) -> Value {
        let mut flat = vec![];
        for Leaf { element, shape } in leaves(ty) {
            let sizes: Vec<Name> = shape
                .iter()
                .map(|_| self.fresh("size", ir::Type::SIZE))
                .collect();
            let leaf = self.fresh("value", ir::Type::array(element, ir::atoms(&sizes)));
            self.natural.extend(ir::atoms(&sizes));
            names.extend(sizes.into_iter().chain([leaf]));
            flat.push(leaf.into());
        }
        assemble(ty, flat)
    }
}
