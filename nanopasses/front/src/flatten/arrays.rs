//! The operations that make, read and write arrays, each done once for every leaf.

use super::flattener::{Flattener, Form};
use super::value::{Flat, Value, ill_typed};
use crate::first_order as fo;
use arrc_ir::{self as ir, Atom, Dimension, Name, Operator, PassError, Scalar, ScalarType};
use std::sync::Arc;

impl Flattener<'_> {
    fn constants(&mut self, ty: ir::Type, elements: Arc<[Scalar]>) -> Name {
        let array = self
            .builder
            .bind("constants", ty, Form::Constants(elements.clone()));
        self.literals.insert(array, elements);
        array
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Name {
        let elements = bytes
            .iter()
            .map(|byte| Scalar::from_bits(ScalarType::U8, (*byte).into()))
            .collect();
        self.constants(
            ir::Type::array(ScalarType::U8, [(bytes.len() as i64).into()]),
            elements,
        )
    }

    pub fn array_literal(&mut self, rows: &[Value]) -> Flat<Value> {
        let first = rows
            .first()
            .ok_or_else(|| ill_typed("an array with a row"))?;
        let model = first.leaves();
        let flat = rows
            .iter()
            .map(|row| self.coerce_like(row, &model, 0))
            .collect::<Flat<Vec<_>>>()?;
        let column = |(position, first): (usize, &Atom)| {
            let column: Vec<Atom> = flat.iter().map(|row| row[position]).collect();
            let ty = self
                .builder
                .names
                .type_of(*first)
                .within(&[(rows.len() as i64).into()]);
            let elements = column.iter().map(|row| match row {
                Atom::Constant(element) => Some(std::slice::from_ref(element)),
                Atom::Name(array) => self.literals.get(array).map(|elements| &**elements),
            });
            match elements.collect::<Option<Vec<_>>>() {
                Some(elements) => self.constants(ty, elements.concat().into()),
                None => self.builder.bind("rows", ty, Form::Literal(column)),
            }
        };
        Ok(first.with_leaves(model.iter().enumerate().map(column)))
    }

    pub fn iota(&mut self, start: Atom, step: Atom, count: Atom) -> Name {
        self.builder.bind(
            "iota",
            ir::Type::array(self.element(start), [count]),
            Form::Iota { start, step },
        )
    }

    /// As in Futhark, the count gets the adjoints of all the elements, as if each grew with it.
    pub fn sensitive_iota(&mut self, count: Atom) -> Name {
        if count.name().is_none() {
            return self.iota(0.into(), 1.into(), count);
        }
        let ty = ir::Type::SIZE.within(&[count]);
        let [ignored, result, seed] =
            [&ir::Type::SIZE, &ty, &ty].map(|ty| self.fresh("x", ty.clone()));
        self.builder.enter();
        let iota = self.iota(0.into(), 1.into(), count);
        let function = self.builder.leave(vec![ignored], vec![iota.into()]);
        let adjoint = self.builder.block(vec![result, seed], |builder| {
            let sum = ir::Output::Reduce(builder.monoid(Operator::Add, 0.into()));
            ir::atoms(&builder.map(count, vec![sum], |builder, index, _| {
                vec![builder.index(seed, &[index]).into()]
            }))
        });
        let rule = Form::CustomRule {
            gate: ir::Present,
            kind: ir::RuleKind::Count,
            function,
            adjoint,
            arguments: vec![count],
        };
        self.builder.bind("iota", ty, rule)
    }

    pub fn concatenate(&mut self, left: &Value, right: &Value) -> Flat<Value> {
        let sizes = [self.extent(left, 0)?, self.extent(right, 0)?];
        let total = self.builder.scalar(Operator::Add, &sizes);
        let join = |(first, second): (Name, Name)| {
            let row = self.builder.names.ty(first).peel(1);
            let parts = [first, second].into_iter().zip(sizes);
            let parts = parts
                .filter_map(|(part, size)| {
                    self.coerce(part.into(), row.within(&[size]).shape()).name()
                })
                .collect();
            self.builder
                .bind("joined", row.within(&[total]), Form::Concat(parts))
        };
        Ok(left.with_leaves(left.arrays()?.into_iter().zip(right.arrays()?).map(join)))
    }

    fn slice(&self, slice: &[fo::Dimension]) -> Flat<Vec<Dimension>> {
        let dimension = |dimension: &fo::Dimension| match dimension {
            fo::Dimension::At(index) => self.atom(index).map(Dimension::At),
            fo::Dimension::Range { start, count, step } => Ok(Dimension::Range {
                start: self.atom(start)?,
                count: self.atom(count)?,
                step: self.atom(step)?,
            }),
        };
        slice.iter().map(dimension).collect()
    }

    /// The slice, with a leaf's remaining dimensions whole.
    fn completed(&self, slice: &[Dimension], leaf: Name) -> Vec<Dimension> {
        let rest = self.builder.names.shape(leaf).iter().skip(slice.len());
        slice
            .iter()
            .copied()
            .chain(rest.copied().map(Dimension::all))
            .collect()
    }

    pub fn index(&mut self, array: &Value, slice: &[fo::Dimension]) -> Flat<Value> {
        let slice = self.slice(slice)?;
        array.map_arrays(|leaf| self.builder.slice(leaf, self.completed(&slice, leaf)))
    }

    pub fn update(&mut self, array: &Value, slice: &[fo::Dimension], value: &Value) -> Flat<Value> {
        let slice = self.slice(slice)?;
        let write = |(array, part): (Name, Atom)| {
            let slice = self.completed(&slice, array);
            let part = self.coerce(part, &Dimension::shape(&slice));
            self.builder.update(array, slice, part)
        };
        Ok(array.with_leaves(array.arrays()?.into_iter().zip(value.leaves()).map(write)))
    }

    pub fn accumulate(
        &mut self,
        accumulator: Atom,
        place: &fo::Dimension,
        value: &Value,
    ) -> Flat<Name> {
        let found = accumulator.name().and_then(|name| {
            Some((
                name,
                self.builder.names.ty(name).accumulator()?.arrays.clone(),
            ))
        });
        let (name, arrays) = found.ok_or_else(|| {
            PassError::unsupported(
                "an accumulator must come from `scatter_stream` or `hist_stream`",
            )
        })?;
        let slice = self.slice(std::slice::from_ref(place))?;
        let covered = Dimension::shape(&slice);
        let parts = value.leaves().into_iter().zip(arrays);
        let values = parts
            .map(|(leaf, array)| self.coerce(leaf, array.peel(1).within(&covered).shape()))
            .collect();
        Ok(self.builder.accumulate(name, slice, values))
    }
}
